//! Changes to scenarios and settings in `diff --git`, and files that are passed over.

use crate::release::shop;
use crate::support::Sandbox;

const SCENARIOS: &str = "skills/scenarios/all.yaml";

fn committed(sandbox: Sandbox) -> Sandbox {
    for line in ["init -q", "add -A", "commit -q -m state"] {
        sandbox.git(line).exits(0);
    }
    sandbox
}

#[test]
fn a_scenario_that_proves_less_is_reported() {
    let sandbox = shop();
    let original = "- {id: pays, input: a refund, expect: {skill: refund, never: [a, b], outcome: completed, \
                    tools: [check, {tool: pay, args: {n: 1}}]}}\n";
    sandbox.write(SCENARIOS, original);
    let sandbox = committed(sandbox);
    for (old, new, expected) in [
        (original, "", &["removed: the scenario is removed"][..]),
        (", outcome: completed", "", &["weakened: drops expect.outcome (was `completed`)"]),
        ("[a, b]", "[b]", &["weakened: expect.never loses `a`"]),
        ("{tool: pay, args: {n: 1}}", "pay", &["weakened: drops expect.tools[1].args.n (was 1)"]),
        ("completed", "failed", &["changed: expect.outcome `completed` → `failed`"]),
        ("a refund", "refund", &["changed: input `a refund` → `refund`"]),
        (
            "id: pays",
            "id: pays, versions: '>=2'",
            &[
                "weakened: narrows its versions: any → refund >=2",
                "skipped: the stable view now skips it: it is for refund >=2, not 1.0.0",
            ],
        ),
        ("id: pays", "id: renamed, description: Why", &[]),
        ("[a, b]", "[b, a, c], reply: done", &[]),
    ] {
        let report = sandbox.write(SCENARIOS, original.replace(old, new)).run("diff --git HEAD --format json").json();
        let edits = report["scenario_edits"].as_array().unwrap().iter();
        let told: Vec<_> =
            edits.map(|it| format!("{}: {}", it["kind"].as_str().unwrap(), it["message"].as_str().unwrap())).collect();
        assert_eq!(told, expected);
    }
    sandbox.write(SCENARIOS, "").edit("skills/definitions/refund/v1.0.0.yaml", "{action: check}, ", "");
    sandbox.run("diff --git HEAD --format markdown").prints("- **removed** `pays`").prints("calls check, pay → pay");
}

#[test]
fn changed_settings_and_tools_are_reported() {
    let sandbox = shop();
    sandbox.write("skills/config.yaml", "guard: {unlisted: deny}\nprofiles: {desk: {skills: [refund, track]}}");
    sandbox.write("skills/tools.json", r#"[{"name": "pay"}, {"name": "check"}]"#);
    let sandbox = committed(sandbox);
    sandbox.write("skills/config.yaml", "profiles: {desk: {skills: [track, refund]}}\nguard: {unlisted: deny} # same");
    sandbox.run("diff --git HEAD").prints("No skill has changed");
    sandbox.write("skills/config.yaml", "profiles: {desk: {skills: [track]}}\nlint: {rules: {secret: note}}");
    sandbox.write("skills/tools.json", r#"[{"name": "pay", "annotations": {"readOnlyHint": true}}]"#);
    sandbox
        .run("diff --git HEAD")
        .prints("config.yaml: drops guard.unlisted (was `deny`)")
        .prints("profiles.desk.skills loses `refund`")
        .prints("sets lint.rules.secret to `note`")
        .prints("tools.json: pay.readOnlyHint false → true")
        .prints("removes the tool `check`");
}

#[test]
fn each_side_is_routed_with_its_own_settings() {
    let sandbox = shop();
    sandbox.write(SCENARIOS, "- {id: loose, input: my order, expect: {skill: refund}}");
    let sandbox = committed(sandbox);
    sandbox.write("skills/config.yaml", "search: {threshold: 0.99}");
    sandbox.run("diff --git HEAD").prints("goes to `refund` → no skill");
}

const SCENARIO: &str = "- {id: x, input: a refund, expect: {skill: refund}}";
const DEFINITION: &str = "name: x\ndescription: d\nsteps: []";
const SKILL_MD: &str = "---\nname: x\ndescription: d\n---\n";

fn strays(sandbox: &Sandbox) -> usize {
    let report = sandbox.run("lint --format json").json();
    report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == "stray-file").count()
}

#[test]
fn a_file_that_looks_meant_for_us_gets_a_word() {
    let sandbox = shop();
    for (path, text, expected) in [
        ("skills/config.json", "{}", 1),
        ("skills/confg.yaml", "", 1),
        ("skillbook.yaml", "", 1),
        ("config.yaml", "guard: {unlisted: deny}", 1),
        ("skills/tools.yaml", "", 1),
        ("tools.json", r#"[{"name": "a", "inputSchema": {}}]"#, 1),
        ("skills/scenarios/a.yaml.txt", "", 1),
        ("skills/scenarios/more", SCENARIO, 1),
        ("skills/scenario/a.yaml", SCENARIO, 1),
        ("scenarios/a.yaml", SCENARIO, 1),
        ("skills/scenarios.yaml", SCENARIO, 1),
        ("skills/tests/a.yaml", SCENARIO, 1),
        ("skills/x/v1.yaml", DEFINITION, 1),
        ("skills/x/SKILL.md", SKILL_MD, 1),
        ("skills/definitions/x/x.txt", DEFINITION, 1),
        ("skills/definitions/x/v1/SKILLS.md", SKILL_MD, 1),
        ("config.yaml", "port: 80", 0),
        ("tools.json", r#"["hammer"]"#, 0),
        ("skills/config.yml", "", 0),
        ("skills/config.yaml.bak", "", 0),
        ("skills/scenarios/README.md", SCENARIO, 0),
        ("skills/refund/SKILL.md", SKILL_MD, 0),
    ] {
        assert_eq!(strays(sandbox.write(path, text)), expected, "{path}");
        std::fs::remove_file(sandbox.path(path)).unwrap();
    }
    sandbox.write("skills/scenario/a.yaml", SCENARIO).run("replay").complains("seems to hold scenarios");
}

#[test]
fn a_misnamed_file_in_a_plain_folder_gets_a_word() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/skills/x/SKILL.md", SKILL_MD).write("skillbook.yaml", "");
    for (path, text, expected) in [
        (".claude/skills/y/SKILL.md.txt", SKILL_MD, 1),
        (".claude/skills/y.md", SKILL_MD, 1),
        ("skillbook.json", "{}", 1),
        (".claude/skills/SKILLS.md", "# Our skills", 0),
        (".claude/skills/x/skills.md", SKILL_MD, 0),
    ] {
        assert_eq!(strays(sandbox.write(path, text)), expected, "{path}");
        std::fs::remove_file(sandbox.path(path)).unwrap();
    }
}
