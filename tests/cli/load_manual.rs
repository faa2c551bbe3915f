//! Skills that only a person may start.

use serde_json::json;

use crate::load::{labels, load};
use crate::load_hook::prompt;
use crate::support::{Run, Sandbox};

const MESSAGE: &str = "why did the deploy to production fail";
const CODEX_SWITCH: &str = "policy:\n  allow_implicit_invocation: false\n";

/// `deploy` takes the message if it may, and `triage` otherwise. `folder` has `{}` for a skill's name.
fn library(folder: &str, front_matter: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let file = |skill: &str, name: &str| format!("{}/{name}", folder.replace("{}", skill));
    let deploy =
        format!("---\nname: deploy\ndescription: Use to \"deploy to production\".\n{front_matter}\n---\nShip it.");
    sandbox.write(&file("deploy", "SKILL.md"), deploy);
    sandbox.write(&file("deploy", "SKILL.skillbook.yaml"), "priority: 9\ntriggers: {keywords: [production]}");
    sandbox.write(&file("triage", "SKILL.md"), "---\nname: triage\ndescription: Explains errors.\n---\nRead the log.");
    sandbox.write(&file("triage", "SKILL.skillbook.yaml"), "triggers: {keywords: [fail]}\nnext_skills: [deploy]");
    sandbox
}

fn versioned(front_matter: &str) -> Sandbox {
    library("skills/definitions/{}/v1.0.0", front_matter)
}

/// Whether `deploy` is kept out, on which `search` and `load` must agree.
#[track_caller]
fn is_kept_out(sandbox: &Sandbox) -> bool {
    let run = |line: &str| {
        let mut command = sandbox.command(&format!("{line} '{MESSAGE}' --format json"));
        Run::from(command.env("XDG_CACHE_HOME", sandbox.path(".cache")).output().unwrap()).exits(0).json()
    };
    let (found, loaded) = (run("search"), run("load --session s"));
    let is_kept_out = !loaded.to_string().contains("deploy");
    assert_eq!(found["results"][0]["skill"], if is_kept_out { "triage" } else { "deploy" }, "{loaded}");
    is_kept_out
}

#[test]
fn each_switch_in_front_matter_counts() {
    for switch in [
        "disable-model-invocation: true",
        "disable-model-invocation: Yes",
        "disable-model-invocation: 'on'",
        "disable-model-invocation: 1",
        "disableModelInvocation: true",
        "metadata: {opencode/autoinvoke: 'false'}",
        "triggers: [user]",
    ] {
        assert!(is_kept_out(&versioned(switch)), "{switch}");
    }
    for other in ["", "disable-model-invocation: no", "user-invocable: false", "triggers: [user, model]"] {
        assert!(!is_kept_out(&versioned(other)), "{other}");
    }
    let lint = versioned("disable-model-invocation: yes").run("lint");
    assert!(!lint.stdout.contains("wrong-type"), "{}", lint.stdout);
}

#[test]
fn a_switch_in_another_file_holds_from_the_next_message() {
    for folder in ["skills/definitions/{}/v1.0.0", ".claude/skills/{}"] {
        let sandbox = library(folder, "");
        let file = format!("{}/agents/openai.yaml", folder.replace("{}", "deploy"));
        for (text, is_manual) in [
            ("# allow_implicit_invocation: false\n".to_string(), false),
            (format!("\u{feff}{}", CODEX_SWITCH.replace('\n', "\r\n")), true),
            (CODEX_SWITCH.replace("false", "true"), false),
            (format!("interface:\n  default_prompt: a: [b\n{CODEX_SWITCH}"), true),
        ] {
            sandbox.write(&file, &text);
            // Only files that have settled are remembered in the cache.
            std::thread::sleep(std::time::Duration::from_millis(80));
            assert_eq!(is_kept_out(&sandbox), is_manual, "{folder}: {text}");
        }
    }
    let sandbox = library(".claude/skills/{}", "");
    sandbox.write(".claude/settings.json", r#"{"skillOverrides": {"deploy": "user-invocable-only"}}"#);
    assert!(is_kept_out(&sandbox));
    sandbox.write(".claude/settings.local.json", r#"{"skillOverrides": {"deploy": "name-only"}}"#);
    assert!(!is_kept_out(&sandbox));
}

#[test]
fn it_is_given_by_its_exact_name_alone() {
    let sandbox = versioned("disable-model-invocation: true");
    sandbox.write("skills/definitions/deploy/v1.0.0/SKILL.skillbook.yaml", "persistent: true");
    assert!(!prompt(&sandbox, MESSAGE).contains("deploy"));
    sandbox.skill("release", "description: Cuts\ntriggers: [release]\nsteps: [{type: skill_call, skill: deploy}]");
    let answer = load(&sandbox, "release");
    assert_eq!(labels(&answer), "release@1.0.0");
    assert_eq!(answer["degraded"], json!(["deploy is called by a loaded skill, but only a person may start it"]));
    assert!(!sandbox.run("load --skill deplyo").exits(2).stderr.contains("deploy"));
    sandbox.run("load --skill deploy").exits(0).prints("only if the user asked").prints("Ship it.");
}

#[test]
fn once_asked_for_it_stays_in_the_task() {
    let sandbox = versioned("disable-model-invocation: true");
    load(&sandbox, "--skill deploy --session s");
    assert_eq!(labels(&load(&sandbox, "yes --session s")), "deploy@1.0.0");
}

#[test]
fn a_session_keeps_the_switch_of_its_own_version() {
    let sandbox = versioned("disable-model-invocation: true");
    sandbox.run("init").exits(0);
    load(&sandbox, "hello --session early");
    sandbox.copy(&sandbox.path("skills/definitions/deploy/v1.0.0"), "skills/definitions/deploy/v2.0.0");
    sandbox.edit("skills/definitions/deploy/v2.0.0/SKILL.md", "true", "false");
    sandbox.run("promote deploy@2.0.0 --force --reason test").exits(0);
    assert_eq!(labels(&load(&sandbox, &format!("'{MESSAGE}'"))), "deploy@2.0.0 triage@1.0.0");
    assert_eq!(labels(&load(&sandbox, &format!("'{MESSAGE}' --session early"))), "triage@1.0.0");
}

#[test]
fn replay_routes_past_it_and_says_why() {
    let sandbox = library(".claude/skills/{}", "disable-model-invocation: true");
    let evals = |should: bool| json!([{"query": MESSAGE, "should_trigger": should}]).to_string();
    sandbox.write(".claude/skills/deploy/evals/triggers.json", evals(false)).run("replay").exits(0);
    sandbox.write(".claude/skills/deploy/evals/triggers.json", evals(true));
    sandbox.run("replay").exits(1).prints("deploy is manual-only");
}
