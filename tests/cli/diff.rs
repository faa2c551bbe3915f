use serde_json::json;

use crate::support::Sandbox;

const NOTES: &str = ".claude/skills/notes/SKILL.md";

fn commit(sandbox: &Sandbox) {
    for line in ["init -q", "add -A", "commit -q --allow-empty -m state"] {
        sandbox.git(line).exits(0);
    }
}

fn plain_repository() -> Sandbox {
    let sandbox = Sandbox::new();
    let front = "---\nname: notes\ndescription: Drafts release notes\nallowed-tools: Read\n---\n";
    sandbox.write(NOTES, format!("{front}List at most 20 changes.\nAsk for approval before publishing.\n"));
    sandbox.write(".claude/skills/notes/scripts/publish.sh", "echo draft\n");
    commit(&sandbox);
    sandbox
}

/// `pay` 1.0.0 is stable, 1.1.0 is a draft with a lower limit, and `claim` calls whichever is in the view.
fn payments() -> Sandbox {
    let sandbox = Sandbox::new();
    let flow =
        "steps: [{action: branch, condition: amount > params.limit, then: [{action: review}], else: [{action: send}]}]";
    for (label, limit) in [("pay@1.0.0", 500), ("pay@1.1.0", 300)] {
        sandbox.skill(label, &format!("description: Pays\nparams: {{limit: {limit}}}\n{flow}"));
    }
    sandbox.skill("claim", "description: Settles claims\nsteps: [{type: skill_call, skill: pay}]");
    let scenarios = "- {id: small, context: {amount: 100}, expect: {skill: pay, tools: [send]}}
- {id: middling, versions: <1.1, context: {amount: 400}, expect: {skill: pay, tools: [send]}}
- {id: claimed, context: {amount: 400}, expect: {skill: claim, tools: [send]}}";
    sandbox.write("skills/scenarios/all.yaml", scenarios);
    sandbox.write(
        "versions.json",
        r#"{"format": 1, "skills": {"pay": {"stable": "1.0.0"}, "claim": {"stable": "1.0.0"}}}"#,
    );
    sandbox
}

#[test]
fn stable_is_compared_with_latest_in_meaning_and_in_every_scenario() {
    let sandbox = payments();
    sandbox.run("diff pay").exits(0).prints("minor  limit 500 → 300").prints("calls send → review");
    let report = sandbox.run("diff pay --format json").json();
    assert_eq!([&report["from"], &report["to"], &report["required_bump"]], ["1.0.0", "1.1.0", "minor"]);
    let change = json!({"skill": "pay", "level": "minor", "path": "params.limit", "before": 500, "after": 300, "message": "limit 500 → 300"});
    assert_eq!(report["changes"], json!([change]));
    let ids: Vec<_> = report["scenarios"].as_array().unwrap().iter().map(|it| &it["id"]).collect();
    assert_eq!(ids, ["middling", "claimed"]);
    assert_eq!(report["scenarios"][1]["after"]["tools"], json!(["review"]));
}

#[test]
fn versions_can_be_named_in_any_of_the_usual_ways() {
    let sandbox = payments();
    sandbox.run("diff pay 1.1 v1").prints("limit 300 → 500");
    sandbox.run("diff pay@1.1.0 1.0.0 --text").prints("-params: {limit: 300}\n+params: {limit: 500}");
    assert_eq!(sandbox.run("diff pay@1.0.0 --format json").json()["required_bump"], "none");
    sandbox.run("diff pay 3").exits(2).complains("it has 1.0.0, 1.1.0");
    sandbox.skill("pay@1.2.0", "steps: [").run("diff pay").exits(2).complains("v1.2.0.yaml");
    sandbox.skill("fresh", "description: New").run("diff fresh").exits(0).prints("adds the skill");
    plain_repository().run("diff notes").exits(2).complains("--git HEAD");
}

#[test]
fn a_removed_review_needs_a_major_bump() {
    let run = Sandbox::shipped().run("diff refunds 1.1.0 1.2.0").exits(0);
    run.prints("major  removes the branch on `refund_amount > params.review_threshold`")
        .prints("needs a major bump, to 2.0.0")
        .prints("ends escalated → completed");
}

#[test]
fn a_skill_md_is_compared_with_git_in_place() {
    let sandbox = plain_repository();
    sandbox.write(NOTES, sandbox.read(NOTES).replace('\n', "\r\n"));
    sandbox.run("diff --git HEAD").exits(0).prints("No skill has changed");
    sandbox.edit(NOTES, "Read", "Read Bash").edit(NOTES, "20", "50").edit(
        NOTES,
        "Ask for approval before publishing.",
        "",
    );
    sandbox.edit(".claude/skills/notes/scripts/publish.sh", "draft", "live");
    let status = sandbox.git("status --porcelain --ignored").stdout;
    for place in ["", "-L .claude/skills", "-L .claude/skills/notes", "-L ."] {
        let run = sandbox.run(&format!("diff --git HEAD {place}")).exits(0);
        run.prints("major  widens allowed-tools")
            .prints("major  removes the rule `Ask for approval before publishing.`")
            .prints("minor  20 → 50")
            .prints("minor  changes the file `scripts/publish.sh`");
    }
    let from_inside =
        sandbox.command("diff --git HEAD").current_dir(sandbox.path(".claude/skills/notes")).output().unwrap();
    crate::support::Run::from(from_inside).prints("20 → 50");
    assert_eq!(sandbox.git("status --porcelain --ignored").stdout, status);
}

#[test]
fn skills_that_come_go_move_or_break_are_told_apart() {
    let sandbox = plain_repository();
    let skill = |name: &str| format!("---\nname: {name}\ndescription: About {name}\n---\n");
    sandbox.write(".claude/skills/old/SKILL.md", skill("old")).write(".claude/skills/frail/SKILL.md", skill("frail"));
    commit(&sandbox);
    sandbox.git("mv .claude/skills/notes .claude/skills/moved").exits(0);
    sandbox.git("rm -rq .claude/skills/old").exits(0);
    sandbox
        .write(".claude/skills/new/SKILL.md", skill("new"))
        .write(".claude/skills/frail/SKILL.md", "---\nname: frail");
    let report = sandbox.run("diff --git HEAD --format json").complains("never ends").json();
    let told: Vec<_> = report["changes"].as_array().unwrap().iter().map(|it| [&it["skill"], &it["level"]]).collect();
    assert_eq!(told, [["frail", "major"], ["new", "minor"], ["old", "major"]]);
    assert_eq!(sandbox.run("diff old --git HEAD --format json").json()["changes"][0]["message"], "removes the skill");
}

#[cfg(unix)]
#[test]
fn a_linked_skill_is_followed_in_the_past_too() {
    let sandbox = plain_repository();
    sandbox.write("shared/tips/SKILL.md", "---\nname: tips\ndescription: Tips\n---\nGive 3 tips.");
    std::os::unix::fs::symlink("../../shared/tips", sandbox.path(".claude/skills/tips")).unwrap();
    commit(&sandbox);
    sandbox.edit("shared/tips/SKILL.md", "3", "4").run("diff --git HEAD").prints("3 → 4");
}

#[test]
fn a_change_of_release_alone_shows_against_git() {
    let sandbox = payments();
    commit(&sandbox);
    sandbox.edit("versions.json", "1.0.0", "1.1.0");
    let run = sandbox.run("diff --git HEAD --format markdown").exits(0);
    run.prints("### `pay` 1.0.0 → 1.1.0 (stable)")
        .prints("- **minor** limit 500 → 300")
        .prints("| `claimed` | calls send → review |");
    sandbox.run("diff --git HEAD -L skills").prints("limit 500 → 300");
}

#[test]
fn a_missing_repository_or_revision_is_named() {
    payments().run("diff --git HEAD").exits(2).complains("inside a repository");
    plain_repository().run("diff --git nowhere").exits(2).complains("no revision `nowhere`");
    plain_repository().run("diff --git=--all").exits(2).complains("no revision");
}

#[test]
fn new_abilities_come_first_in_every_format() {
    let sandbox = plain_repository();
    sandbox.edit(NOTES, "List at", "See https://known.example/a.\nList at");
    commit(&sandbox);
    let hook = "hooks: {Stop: [{hooks: [{type: command, command: ./bye.sh}]}]}";
    sandbox.edit(NOTES, "Read\n", &format!("Read Bash\n{hook}\n")).edit(NOTES, "example/a.", "example/b. Now: !`date`");
    sandbox.write(".claude/skills/notes/scripts/send.py", "post('https://user@Upload.example:8443/x')\n");
    sandbox.write(".claude/skills/fresh/SKILL.md", "---\nname: fresh\ndescription: New\nallowed-tools: Write\n---\n");

    let report = sandbox.run("diff --git HEAD --format json").json();
    let told: Vec<_> = report["abilities"].as_array().unwrap().iter().map(|it| [&it["kind"], &it["name"]]).collect();
    let expected = [
        ["tool", "Write"],
        ["tool", "Bash"],
        ["hook", r#"Stop: {"hooks":[{"type":"command","command":"./bye.sh"}]}"#],
        ["command", "date"],
        ["script", "scripts/send.py"],
        ["host", "upload.example"],
    ];
    assert_eq!(told, expected);
    let text = sandbox.run("diff --git HEAD").prints("notes names the host `upload.example`, in `scripts/send.py`");
    assert!(text.stdout.starts_with("New abilities\n  fresh may use `Write` without asking\n"));
    assert!(sandbox.run("diff --git HEAD --format markdown").stdout.starts_with("### New abilities\n\n- `fresh` may"));
}

#[test]
fn bundled_files_are_shown_line_by_line() {
    let sandbox = plain_repository();
    sandbox.edit(".claude/skills/notes/scripts/publish.sh", "draft", "live");
    sandbox.write(".claude/skills/notes/logo.png", "PNG\0");
    sandbox.run("diff --git HEAD").prints("`scripts/publish.sh`: `- echo draft`, `+ echo live`");
    sandbox.run("diff --git HEAD --text").prints("-echo draft\n+echo live").prints("notes/logo.png differ");
    sandbox.write(".claude/skills/notes/scripts/publish.sh", "echo live\n".repeat(20));
    sandbox.run("diff --git HEAD").prints("21 lines removed or added");
}

#[test]
fn a_rule_that_moves_into_a_bundled_file_is_not_lost() {
    let sandbox = plain_repository();
    let rule = "Ask for approval before publishing.";
    sandbox.edit(NOTES, rule, "").write(".claude/skills/notes/references/rules.md", rule);
    let report = sandbox.run("diff --git HEAD --format json").prints("keeps it elsewhere").json();
    assert_eq!(report["required_bump"], "minor");
}

#[test]
fn a_fault_that_the_change_did_not_touch_is_no_change() {
    let sandbox = plain_repository();
    sandbox.write(".claude/skills/frail/SKILL.md", "---\nname: frail");
    commit(&sandbox);
    sandbox.run("diff --git HEAD --text").exits(0).prints("No skill has changed");
    sandbox.write(".claude/skills/frail/SKILL.md", "---\nname: frail\nmodel: other");
    sandbox.run("diff --git HEAD --text").prints("major  cannot be read").prints("+model: other");
}
