//! SKILL.skillbook.yaml, in a plain folder and in the versioned tree.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Run, Sandbox, project};

const RELEASED: &str = "skills/definitions/deploy/v1.0.0";
const RELEASED_SIDECAR: &str = "skills/definitions/deploy/v1.0.0/SKILL.skillbook.yaml";
const SIDECAR: &str = ".claude/skills/deploy/SKILL.skillbook.yaml";

/// In its recorded hash, the sidecar is a file of the folder like any other.
fn released() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(&project("tests/fixtures/sidecar"), "");
    sandbox
}

fn plain() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(&project("tests/fixtures/sidecar").join(RELEASED), ".claude/skills/deploy");
    sandbox
}

/// Runs with the user's cache and state, which plain folders use, inside the sandbox.
fn run(sandbox: &Sandbox, line: &str, input: &str) -> Run {
    let mut command = sandbox.command(line);
    command.env("XDG_CACHE_HOME", sandbox.path("home/cache")).env("XDG_STATE_HOME", sandbox.path("home/state"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}

fn scale(sandbox: &Sandbox, session: &str, replicas: u32) -> Value {
    let call = json!({"session": session, "tool": "scale", "args": {"replicas": replicas}});
    run(sandbox, "guard", &format!("{call}\n")).exits(0).json()
}

fn before_tool(sandbox: &Sandbox, tool: &str, input: Value) -> Run {
    let event = json!({"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": tool, "tool_input": input});
    run(sandbox, "guard --hook", &event.to_string()).exits(0)
}

fn make_persistent(sandbox: &Sandbox) {
    sandbox.edit(SIDECAR, "params:", "persistent: true\nparams:");
}

#[test]
fn constraints_bind_in_the_sessions_that_loaded_the_skill() {
    for sandbox in [plain(), released()] {
        run(&sandbox, "load 'roll out the new build' --session s", "").exits(0).prints("number of replicas");
        let refusal = scale(&sandbox, "s", 6);
        assert_eq!([&refusal["verdict"], &refusal["skill"], &refusal["rule"]], ["deny", "deploy", "few_replicas"]);
        assert_eq!(scale(&sandbox, "s", 5)["verdict"], "allow");
        assert_eq!(scale(&sandbox, "another", 6)["verdict"], "allow");
    }
}

#[test]
fn persistent_constraints_always_bind_and_an_edit_is_noticed() {
    let sandbox = plain();
    assert_eq!(scale(&sandbox, "s", 6)["verdict"], "allow");
    make_persistent(&sandbox);
    assert_eq!(scale(&sandbox, "s", 6)["verdict"], "deny");
    sandbox.edit(SIDECAR, "most: 5", "most: 6");
    assert_eq!(scale(&sandbox, "s", 6)["verdict"], "allow");
}

#[test]
fn the_hook_binds_a_skill_under_any_name_that_the_host_has_for_it() {
    for invoked in ["Deploy_Service", "ops:Deploy_Service", "deploy", "deploy-service"] {
        let sandbox = plain();
        sandbox.edit(".claude/skills/deploy/SKILL.md", "name: deploy", "name: Deploy_Service");
        let scale = || before_tool(&sandbox, "mcp__cloud__scale", json!({"replicas": 6}));
        before_tool(&sandbox, "Skill", json!({"skill": "another"}));
        assert_eq!(scale().stdout, "");
        before_tool(&sandbox, "Skill", json!({"skill": invoked}));
        scale().prints(r#""permissionDecision":"deny""#).prints("number of replicas");
    }
}

#[test]
fn audit_judges_the_traces_that_used_the_skill() {
    let calls = json!([{"tool": "scale", "args": {"replicas": 6}, "result": "done"}]);
    let used = json!({"id": "used", "input": "go", "skill": "deploy", "calls": calls});
    let log = format!("{used}\n{}\n", json!({"id": "unused", "input": "go", "calls": calls}));
    let violations = |sandbox: &Sandbox| {
        let audit = sandbox.write("log.jsonl", &log).run("audit log.jsonl --format json").exits(1).json();
        audit["violations"].as_array().unwrap().clone()
    };
    for sandbox in [plain(), released()] {
        let [violation] = &violations(&sandbox)[..] else { panic!("one trace used the skill") };
        assert_eq!([&violation["trace"], &violation["rule"]], ["used", "few_replicas"]);
    }
    let sandbox = plain();
    make_persistent(&sandbox);
    assert_eq!(violations(&sandbox).len(), 2);
    sandbox.edit(SIDECAR, "constraints:", "constraint:");
    sandbox.run("audit log.jsonl").exits(2).complains("SKILL.skillbook.yaml");
}

#[test]
fn audit_binds_a_skill_from_where_a_transcript_invokes_it() {
    let sandbox = plain();
    sandbox.edit(".claude/skills/deploy/SKILL.md", "name: deploy", "name: deploy-service");
    let denied_calls = |prompt: &str, calls: &[&(&str, Value)]| {
        let entry = |role: &str, content: Value| {
            let message = json!({"role": role, "content": content});
            json!({"type": role, "sessionId": "s", "timestamp": "2026-01-05T09:00:00Z", "message": message})
        };
        let mut transcript = format!("{}\n", entry("user", prompt.into()));
        for (number, (tool, input)) in calls.iter().enumerate() {
            let block = json!([{"type": "tool_use", "id": format!("call{number}"), "name": tool, "input": input}]);
            transcript += &format!("{}\n", entry("assistant", block));
        }
        let audit = sandbox.write("log.jsonl", transcript).run("audit log.jsonl --format json").json();
        audit["violations"].as_array().unwrap().iter().map(|violation| violation["call"].clone()).collect::<Vec<_>>()
    };
    let scale = ("scale", json!({"replicas": 6}));
    let [another, deploy] = ["another", "ops:deploy"].map(|name| ("Skill", json!({"skill": name})));
    assert_eq!(denied_calls("go", &[&another, &scale, &deploy, &scale]), [1]);
    assert_eq!(denied_calls("<command-name>/deploy</command-name>", &[&scale]), [0]);
}

#[test]
fn a_broken_sidecar_never_drops_a_constraint() {
    let faults: [fn(&Sandbox); 7] = [
        |it| _ = it.edit(SIDECAR, "constraints:", "constraint:"),
        |it| _ = it.edit(SIDECAR, "persistent:", "persistant:"),
        |it| _ = it.edit(SIDECAR, "require:", "requires:"),
        |it| _ = it.edit(SIDECAR, "most: 5", "most: [5"),
        |it| _ = it.write(SIDECAR, it.read(SIDECAR) + "constraints: []\n"),
        |it| _ = it.write(SIDECAR, b"\xff\x00\xfe"),
        |it| fs::rename(it.path(SIDECAR), it.path(SIDECAR).with_extension("yml")).unwrap(),
    ];
    for fault in faults {
        let sandbox = plain();
        make_persistent(&sandbox);
        assert_eq!(scale(&sandbox, "s", 5)["verdict"], "allow");
        fault(&sandbox);
        sandbox.run("lint").exits(1).prints("SKILL.skillbook.y");

        let by_last_good_state = scale(&sandbox, "s", 6);
        assert_eq!(by_last_good_state["rule"], "few_replicas");
        assert!(by_last_good_state["warning"].as_str().unwrap().contains("SKILL.skillbook.y"), "{by_last_good_state}");
        fs::remove_dir_all(sandbox.path("home/cache")).unwrap();
        assert_eq!(scale(&sandbox, "s", 5)["verdict"], "deny");
    }
}

#[test]
fn a_condition_that_does_not_parse_refuses_the_call() {
    let sandbox = plain();
    make_persistent(&sandbox);
    sandbox.edit(SIDECAR, "<= params.most", "<=");
    assert_ne!(scale(&sandbox, "s", 1)["verdict"], "allow");
}

#[test]
fn of_two_copies_for_hosts_the_one_with_a_sidecar_binds() {
    for other in [".agents/skills", "skills"] {
        let sandbox = plain();
        make_persistent(&sandbox);
        sandbox.write(&format!("{other}/deploy/SKILL.md"), sandbox.read(".claude/skills/deploy/SKILL.md"));
        assert_eq!(scale(&sandbox, "s", 6)["rule"], "few_replicas");
    }
}

#[test]
fn a_released_sidecar_cannot_be_edited_or_removed() {
    let sandbox = released();
    run(&sandbox, "load 'ship it' --session s", "").exits(0);
    assert_eq!(scale(&sandbox, "s", 6)["warning"], Value::Null);
    sandbox.edit(RELEASED_SIDECAR, "most: 5", "most: 9").run("lint").exits(1).prints("edited-release");
    assert_eq!(scale(&sandbox, "s", 6)["rule"], "few_replicas");
    fs::remove_file(sandbox.path(RELEASED_SIDECAR)).unwrap();
    assert_eq!(scale(&sandbox, "s", 6)["rule"], "few_replicas");
}

#[test]
fn routing_follows_an_edit_to_the_triggers() {
    let unreleased = released();
    fs::remove_file(unreleased.path("versions.json")).unwrap();
    for (sandbox, file) in [(plain(), SIDECAR), (unreleased, RELEASED_SIDECAR)] {
        // A cache is trusted only once the files have been still for a moment.
        std::thread::sleep(std::time::Duration::from_millis(100));
        let is_loaded = || run(&sandbox, "load 'launch the zeppelin'", "").stdout.contains("name=\"deploy\"");
        let found = || run(&sandbox, "search 'launch the zeppelin' --format json", "").stdout;
        let before = found();
        assert!(!is_loaded());
        sandbox.edit(file, "ship it", "launch the zeppelin");
        assert!(is_loaded());
        assert_ne!(found(), before);
    }
}

#[test]
fn show_has_the_fields_of_both_files() {
    let sandbox = plain();
    sandbox.run("show deploy").exits(0).prints("most = 5").prints("[before scale: args.replicas <= params.most]");
    let shown = sandbox.run("show deploy --format json").json();
    assert_eq!(shown["definition"]["name"], "deploy");
    assert_eq!(shown["definition"]["params"]["most"], 5);
}

#[test]
fn findings_point_at_the_sidecar_and_its_line() {
    for (old, new, line, says) in [
        ("params.most", "params.mots", 11, "unknown-param"),
        ("<= params.most", "<=", 11, "invalid-expression"),
        ("constraints:", "constraint:", 7, "did you mean `constraints`?"),
        ("params:", "description: Mine.\nparams:", 5, "front matter"),
        ("params:", "priority: high\nparams:", 5, "priority"),
        ("params:", "next_skills: [nothing]\nparams:", 5, "unknown-skill"),
    ] {
        let sandbox = plain();
        let text = sandbox.edit(SIDECAR, old, new).read(SIDECAR);
        for command in ["lint".into(), format!("lint {SIDECAR}"), "lint --fix".into()] {
            sandbox.run(&command).prints(&format!("SKILL.skillbook.yaml:{line}:")).prints(says);
        }
        assert_eq!(sandbox.read(SIDECAR), text);
    }
}

#[test]
fn fields_in_the_wrong_place_get_a_word() {
    for name in ["SKILL.skillbook.yml", "skill.skillbook.yaml", "SKILL.md.skillbook.yaml", "SKILL.skilbook.yaml"] {
        let sandbox = plain();
        fs::rename(sandbox.path(SIDECAR), sandbox.path(SIDECAR).with_file_name(name)).unwrap();
        sandbox.run("lint").exits(1).prints("rename it to SKILL.skillbook.yaml");
    }
    for (sandbox, folder) in [(plain(), ".claude/skills"), (released(), "skills/definitions/deploy")] {
        sandbox.write(&format!("{folder}/SKILL.skillbook.yaml"), "priority: 1");
        sandbox.run("lint").prints("there is no SKILL.md beside it");
    }
    let sandbox = plain();
    sandbox.write(&format!("{SIDECAR}.bak"), "[").run("lint").exits(0);
    sandbox.edit(".claude/skills/deploy/SKILL.md", "name:", "constraints: [Be careful.]\nname:");
    sandbox.run("lint").prints("SKILL.md:2:").prints("reads `constraints` only from SKILL.skillbook.yaml");
}

#[test]
fn conflicts_point_at_the_keyword() {
    let sandbox = plain();
    sandbox.write(".claude/skills/post/SKILL.md", "---\nname: post\ndescription: Sends a parcel.\n---\nSend it.");
    sandbox.write(".claude/skills/post/SKILL.skillbook.yaml", "triggers: [ship it]");
    sandbox.run("conflicts").prints("ship it").prints("SKILL.skillbook.yaml:");
}

#[test]
fn diff_reads_the_sidecar_of_both_sides() {
    let sandbox = plain();
    for command in ["init", "add .", "commit -m first"] {
        sandbox.git(command).exits(0);
    }
    sandbox.edit(SIDECAR, "most: 5", "most: 50").run("diff --git HEAD").prints("5 → 50");
    fs::remove_file(sandbox.path(SIDECAR)).unwrap();
    sandbox.run("diff --git HEAD").prints("major").prints("constraint");

    let sandbox = released();
    sandbox.run("new deploy --from").exits(0);
    sandbox.edit(&RELEASED_SIDECAR.replace("v1.0.0", "v1.1.0"), "most: 5", "most: 50");
    sandbox.run("diff deploy").prints("5 → 50");
}

#[test]
fn import_and_export_carry_it_byte_for_byte() {
    let source = plain();
    let sandbox = Sandbox::new();
    sandbox.copy(&source.path(".claude/skills"), "incoming").run("init").exits(0);
    sandbox.run("import incoming").exits(0);
    sandbox.run("export out --latest").exits(0);
    assert_eq!(sandbox.read("out/deploy/SKILL.skillbook.yaml"), source.read(SIDECAR));

    sandbox.edit("incoming/deploy/SKILL.skillbook.yaml", "most: 5", "most: 50").run("import incoming").exits(0);
    sandbox.run("show deploy --format json").exits(0).prints("50");
    sandbox.edit("incoming/deploy/SKILL.skillbook.yaml", "constraints", "constraint").run("import incoming").exits(1);
}

#[test]
fn an_exported_yaml_skill_still_binds() {
    let sandbox = Sandbox::new();
    let rule = "{id: cap, text: Stay small., before: scale, require: args.replicas <= params.most}";
    sandbox.skill(
        "house_rules",
        &format!("description: Rules.\npersistent: true\nparams: {{most: 5}}\nconstraints: [{rule}]"),
    );
    let host = Sandbox::new();
    sandbox.run("export out").exits(0);
    host.copy(&sandbox.path("out"), ".claude/skills");
    assert_eq!(scale(&host, "s", 6)["rule"], "cap");
    assert_eq!(scale(&host, "s", 5)["verdict"], "allow");
}
