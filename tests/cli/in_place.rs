//! Releases of SKILL.md skills where they stand.

use serde_json::{Value, json};

use crate::support::{Sandbox, project};

pub const DEPLOY: &str = "skills/deploy/SKILL.md";

pub fn skill_md(name: &str, keyword: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: Use when asked to \"{keyword}\".\n---\n{body}\n")
}

pub fn commit(sandbox: &Sandbox) {
    sandbox.git("add -A").exits(0);
    sandbox.git("commit -qm change").exits(0);
}

pub fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(DEPLOY, skill_md("deploy", "ship it", "Push to staging.\n\nNever skip the tests."));
    sandbox.write("skills/deploy/scripts/go.sh", "echo one\n");
    sandbox.write("skills/notes/SKILL.md", skill_md("notes", "write notes", "List the changes."));
    sandbox.git("init -q -b main").exits(0);
    commit(&sandbox);
    sandbox
}

pub fn released() -> Sandbox {
    let sandbox = repository();
    sandbox.run("init --in-place").exits(0).prints("Made 2 skills stable");
    commit(&sandbox);
    sandbox
}

fn release_step(sandbox: &Sandbox, step: &str) {
    sandbox.write(DEPLOY, sandbox.read(DEPLOY) + &format!("\n1. {step}\n"));
    commit(sandbox);
    sandbox.run("promote deploy").exits(0);
    commit(sandbox);
}

fn stable(sandbox: &Sandbox) -> Value {
    sandbox.read_json("versions.json")["skills"]["deploy"]["stable"].clone()
}

#[test]
fn agents_get_the_release_while_the_folder_is_a_draft() {
    let sandbox = released();
    let tree = sandbox.git("rev-parse HEAD:skills/deploy").stdout;
    assert_eq!(sandbox.read_json("versions.json")["skills"]["deploy"]["trees"], json!({"1.0.0": tree.trim()}));
    sandbox.run("check --strict").exits(0);
    sandbox.edit(DEPLOY, "Never skip the tests.", "").write("skills/deploy/scripts/go.sh", "echo two\n");
    for library in ["", "-L skills"] {
        sandbox.run(&format!("load 'ship it' {library}")).exits(0).prints("Never skip the tests.");
    }
    sandbox.run("export out").exits(0);
    assert_eq!(sandbox.read("out/deploy/scripts/go.sh"), "echo one\n");
    sandbox.run("diff deploy").exits(0).prints("deploy 1.0.0 → 2.0.0").prints("major");

    let state = sandbox.read("versions.json");
    sandbox
        .run("promote deploy")
        .exits(2)
        .complains("uncommitted edits: skills/deploy/SKILL.md, skills/deploy/scripts/go.sh");
    assert_eq!(sandbox.read("versions.json"), state);
    commit(&sandbox);
    sandbox.write("skills/deploy/.DS_Store", "litter").write("skills/deploy/scripts/__pycache__/a.pyc", "cache");
    sandbox.run("promote --all").exits(0).prints("promoted deploy 1.0.0 → 2.0.0");
    assert!(!sandbox.run("load 'ship it'").stdout.contains("Never skip"));
    sandbox.run("promote --all").exits(0).prints("nothing to do");
}

#[test]
fn a_declared_version_is_used_and_must_rise_enough() {
    let sandbox = repository();
    sandbox.edit(DEPLOY, "name: deploy", "name: deploy\nmetadata: {version: 3.1.0}");
    commit(&sandbox);
    sandbox.run("init --in-place").exits(0);
    sandbox.edit(DEPLOY, "Never skip the tests.", "");
    commit(&sandbox);
    sandbox.run("promote deploy").exits(1).prints("declares 3.1.0, which is no new version; its changes need 4.0.0");
    sandbox.edit(DEPLOY, "3.1.0", "3.2.0");
    commit(&sandbox);
    sandbox.run("promote deploy").exits(1).prints("needs a major bump");
    sandbox.edit(DEPLOY, "3.2.0", "5.0.0");
    commit(&sandbox);
    sandbox.run("promote deploy").exits(0);
    assert_eq!(stable(&sandbox), "5.0.0");
}

#[test]
fn nothing_is_written_outside_git_or_with_uncommitted_skills() {
    let sandbox = Sandbox::new();
    sandbox.write(DEPLOY, skill_md("deploy", "ship it", "Push."));
    sandbox.run("init --in-place").exits(2).complains("is in no repository");
    sandbox.git("init -q").exits(0);
    sandbox.run("init --in-place").exits(2).complains("`deploy` is not committed");
    assert_eq!(sandbox.git("status --porcelain --ignored -uall").stdout, format!("?? {DEPLOY}\n"));
    sandbox.write("registry.json", "{\"items\": []}");
    commit(&sandbox);
    sandbox.run("init --in-place").exits(2).complains("registry.json is another program's");
}

#[test]
fn a_canary_is_read_from_git_too() {
    let sandbox = released();
    sandbox.write(DEPLOY, sandbox.read(DEPLOY) + "\n1. Tag it.\n");
    commit(&sandbox);
    sandbox.run("promote deploy --canary 100").exits(0);
    sandbox.edit(DEPLOY, "Tag it.", "Draft words.");
    sandbox.run("load 'ship it' --session a").exits(0).prints("Tag it.");
    sandbox.run("promote deploy@1.1.0").exits(0);
    assert_eq!(stable(&sandbox), "1.1.0");
}

#[test]
fn restoring_puts_the_folder_back_but_never_over_uncommitted_work() {
    let sandbox = released();
    let first = sandbox.read(DEPLOY);
    sandbox.write("skills/deploy/extra/more.md", "More.");
    release_step(&sandbox, "Tag it.");
    release_step(&sandbox, "Announce it.");
    sandbox.write("skills/deploy/mine.md", "Only here.");
    sandbox.run("rollback deploy --restore").exits(2).complains("mine.md").complains("nothing was written");
    assert_eq!(stable(&sandbox), "1.2.0");
    std::fs::remove_file(sandbox.path("skills/deploy/mine.md")).unwrap();

    sandbox.run("rollback deploy").exits(0).complains("skillbook rollback deploy --to 1.1.0 --restore");
    assert!(sandbox.read(DEPLOY).contains("Announce") && !sandbox.run("load 'ship it'").stdout.contains("Announce"));
    sandbox.run("promote --all").exits(0).prints("nothing to do");
    sandbox.run("rollback deploy --to 1.1.0 --restore").exits(0).prints("restored skills/deploy");
    sandbox.run("rollback deploy --restore").exits(0);
    assert_eq!((sandbox.read(DEPLOY), stable(&sandbox)), (first, json!("1.0.0")));
    assert!(!sandbox.path("skills/deploy/extra").exists());
    release_step(&sandbox, "Try again.");
    assert_eq!(stable(&sandbox), "1.2.1");
}

fn clone_of(origin: &Sandbox, options: &str) -> Sandbox {
    let clone = Sandbox::new();
    clone.git(&format!("clone -q {options} file://{} .", origin.path("").display())).exits(0);
    clone
}

#[test]
fn a_release_outlives_a_squash_merge_and_gc_even_if_it_was_edited_again() {
    let sandbox = released();
    sandbox.git("switch -qc topic").exits(0);
    release_step(&sandbox, "Tag it.");
    sandbox.edit(DEPLOY, "Tag it.", "Draft words.");
    commit(&sandbox);
    for line in ["switch -q main", "merge -q --squash topic", "commit -qm all", "branch -D topic"] {
        sandbox.git(line).exits(0);
    }
    sandbox.git("reflog expire --expire=now --all").exits(0);
    sandbox.git("gc -q --prune=now").exits(0);
    clone_of(&sandbox, "").run("load 'ship it'").exits(0).prints("Tag it.");
    clone_of(&sandbox, "--no-tags").run("check").exits(1).prints("git fetch --tags");
}

#[test]
fn a_shallow_clone_is_told_what_to_run() {
    let sandbox = released();
    sandbox.edit(DEPLOY, "staging", "production");
    commit(&sandbox);
    let clone = clone_of(&sandbox, "--depth 1");
    let command = "git fetch --unshallow --tags";
    clone.run("load 'write notes'").exits(0).prints("List the changes.");
    let answer = clone.run("load 'ship it'").complains(command);
    assert!(!answer.stdout.contains("production"));
    clone.run("export out").exits(2).complains(command);
    clone.run("check --since HEAD").exits(1).prints(command);
    clone.git(command.trim_start_matches("git ")).exits(0);
    clone.run("load 'ship it'").exits(0).prints("staging");
}

#[cfg(unix)]
#[test]
fn a_warm_load_needs_no_git_and_a_damaged_copy_is_read_again() {
    let sandbox = released();
    sandbox.edit(DEPLOY, "staging", "production");
    let text = sandbox.run("load 'ship it'").exits(0).stdout;
    let without_git = sandbox.command("load 'ship it'").env("PATH", "").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&without_git.stdout), text);
    let folder = text.split("folder=\"").nth(1).unwrap().split('"').next().unwrap();
    std::fs::write(format!("{folder}/scripts/go.sh"), "changed").unwrap();
    assert_eq!(sandbox.run("load 'ship it'").stdout, text);
    assert_eq!(std::fs::read_to_string(format!("{folder}/scripts/go.sh")).unwrap(), "echo one\n");
}

#[test]
fn a_skill_at_the_root_is_not_changed_by_its_own_release() {
    let sandbox = Sandbox::new();
    sandbox.write("SKILL.md", skill_md("deploy", "ship it", "Push."));
    sandbox.git("init -q").exits(0);
    commit(&sandbox);
    sandbox.run("init --in-place").exits(0);
    sandbox.write("SKILL.md", skill_md("deploy", "ship it", "Push.\n\n1. Tag it."));
    commit(&sandbox);
    sandbox.run("promote --all").exits(0).prints("1.0.0 → 1.1.0");
    sandbox.run("load 'ship it'").exits(0).prints("Tag it.");
    sandbox.run("promote --all").exits(0).prints("nothing to do");
}

#[test]
fn a_removed_folder_stays_live_until_it_is_retired() {
    let sandbox = released();
    sandbox.git("rm -rq skills/notes").exits(0);
    sandbox.run("lint").exits(0).prints("`notes` is still live, but no folder holds it");
    sandbox.run("load 'write notes'").prints("List the changes.");
    sandbox.run("retire notes").exits(0);
    sandbox.run("lint --strict").exits(0);
    sandbox.run("new triage").exits(0).prints("skills/triage/SKILL.md");
    commit(&sandbox);
    sandbox.run("promote triage").exits(0);
}

#[test]
fn versions_json_cannot_name_a_place_outside() {
    let sandbox = released();
    sandbox.edit("versions.json", "\"skills/deploy\"", "\"../deploy\"");
    sandbox.run("rollback deploy --restore").exits(2).complains("leads out of the library");
}

#[test]
fn a_repository_of_format_2_opens_whole() {
    let sandbox = Sandbox::new();
    sandbox.git(&format!("clone -q -b main {} .", project("tests/fixtures/format-2.bundle").display())).exits(0);
    sandbox.run("check").exits(0);
    sandbox.run("load 'ship it'").prints("Tag it.");
    sandbox.run("rollback deploy --restore").exits(0).prints("deploy 1.1.0 → 1.0.0");
    assert!(!sandbox.read(DEPLOY).contains("Tag it."));
    sandbox.run("update --check").exits(2).complains("cannot clone `file:///upstream`");
}
