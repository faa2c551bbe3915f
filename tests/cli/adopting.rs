//! A repository of SKILL.md skills as it is: where its skills are found, and `check --since`.

use serde_json::json;

use crate::in_place::{DEPLOY, commit, released, repository, skill_md};
use crate::support::Sandbox;

fn names(sandbox: &Sandbox) -> Vec<String> {
    let listing = sandbox.run("list --format json").exits(0).json();
    listing["skills"].as_array().unwrap().iter().map(|skill| skill["name"].as_str().unwrap().into()).collect()
}

fn add(sandbox: &Sandbox, folder: &str) {
    let name = folder.rsplit('/').next().unwrap();
    sandbox.write(&format!("{folder}/SKILL.md"), skill_md(name, &format!("do {folder}"), folder));
}

#[test]
fn skills_are_found_wherever_hosts_look_and_nowhere_else() {
    let sandbox = Sandbox::new();
    let found = [
        ".claude/skills/a",
        ".github/skills/b",
        ".codex/skills/c",
        "packages/x/.claude/skills/d",
        "plugins/p/skills/e",
    ];
    let others =
        ["docs/f", "dist/.claude/skills/g", ".claude/skills/a-workspace/skill-snapshot", ".claude/skills/tmp-h"];
    found.iter().chain(&others).for_each(|folder| add(&sandbox, folder));
    sandbox.write(".gitignore", "dist/\r\ntmp-*\r\n");
    assert_eq!(names(&sandbox), ["a", "b", "c", "d", "e"]);
    sandbox.write("skillbook.yaml", "exclude: [packages/, '.codex/**', ./plugins]");
    assert_eq!(names(&sandbox), ["a", "b"]);
    sandbox.write("skillbook.yaml", "exclude: ['a{']").run("list").exits(2).complains("skillbook.yaml:1");
}

#[test]
fn a_project_is_found_from_a_subfolder_and_a_wholly_ignored_folder_is_still_read() {
    let sandbox = Sandbox::new();
    add(&sandbox, ".github/skills/a");
    sandbox.write("src/main.rs", "");
    assert!(sandbox.command("show a").current_dir(sandbox.path("src")).output().unwrap().status.success());
    add(&sandbox, ".claude/skills/b");
    sandbox.write(".gitignore", ".claude/**\n");
    assert_eq!(names(&sandbox), ["a", "b"]);
}

#[test]
fn a_library_does_not_read_its_own_export() {
    let sandbox = released();
    for _ in 0..2 {
        sandbox.run("export .claude/skills").exits(0);
        sandbox.run("export . --plugin").exits(0);
    }
    sandbox.edit(DEPLOY, "staging", "production").run("lint --strict").exits(0).prints("Checked 2 files");
    sandbox.run("export skills").exits(2).complains("inside the library's own skills");
}

fn marketplace() -> Sandbox {
    let sandbox = Sandbox::new();
    for plugin in ["a", "b"] {
        sandbox.write(&format!("plugins/{plugin}/.claude-plugin/plugin.json"), json!({"name": plugin}).to_string());
        add(&sandbox, &format!("plugins/{plugin}/skills/review"));
    }
    sandbox
}

#[test]
fn two_plugins_may_have_a_skill_of_one_name() {
    let sandbox = marketplace();
    assert_eq!(names(&sandbox), ["a:review", "b:review"]);
    sandbox.run("lint --strict").exits(0);
    sandbox.run("load --skill b:review").exits(0).prints("plugins/b/skills/review\n");
    sandbox.git("init -q").exits(0);
    commit(&sandbox);
    sandbox.run("init --in-place").exits(0);
    sandbox.git("rm -rq plugins/a").exits(0);
    sandbox.run("load --skill a:review").exits(0).prints("plugins/a/skills/review\n");
    sandbox.run("promote --all").prints("nothing to do");

    let (library, source) = (Sandbox::new(), marketplace());
    library.run("init").exits(0);
    library.run(&format!("import {}", source.path("").display())).exits(0).complains("is imported as `a-review`");
    assert_eq!(names(&library), ["a-review", "b-review"]);
}

#[test]
fn since_fails_only_on_what_is_new() {
    let sandbox = repository();
    sandbox.write("skills/broken/SKILL.md", "No front matter.").edit(DEPLOY, "Push", "[Read](old.md). Push");
    sandbox.write(
        "skills/scenarios/all.yaml",
        "[{id: old, input: hello, expect: {skill: notes}}, {id: ships, input: ship it, expect: {skill: deploy}}]",
    );
    commit(&sandbox);
    sandbox.run("check").exits(1);
    sandbox.edit(DEPLOY, "[Read]", "New first line.\n\n[Read]");
    sandbox.write("skills/old/README.md", "").git("mv skills/broken skills/old").exits(0);
    let result = sandbox.run("check --since HEAD --strict --format json").exits(0).json();
    assert_eq!((&result["since"]["scenarios"], &result["lint"]["findings"]), (&json!(1), &json!([])));

    sandbox.edit(DEPLOY, "old.md", "new.md").run("check --since HEAD --strict").exits(1).prints("new.md");
    sandbox.run("check --since HEAD").exits(0);
    sandbox
        .write(DEPLOY, skill_md("deploy", "roll out", "Push."))
        .run("check --since HEAD")
        .exits(1)
        .prints("FAILED ships");
    sandbox.run("check --since nowhere").exits(2).complains("git knows no revision");
}

#[test]
fn since_wants_a_declared_version_to_rise_enough() {
    let sandbox = repository();
    sandbox.edit(DEPLOY, "name: deploy", "name: deploy\nversion: 1.0.0");
    commit(&sandbox);
    sandbox.edit(DEPLOY, "Never skip the tests.", "").edit("skills/notes/SKILL.md", "List", "Never list");
    sandbox.run("check --since HEAD").exits(1).prints("goes from 1.0.0 to 1.0.0, but has a major change");
    sandbox.edit(DEPLOY, "1.0.0", "1.1.0").run("check --since HEAD").exits(1).prints("make its version 2.0.0");
    sandbox.edit(DEPLOY, "1.1.0", "2.0.0").run("check --since HEAD").exits(0);
}

#[test]
fn the_prompts_of_task_evals_are_replayed_and_only_losing_one_fails_a_check() {
    let sandbox = repository();
    let evals = json!({"skill_name": "deploy", "evals": [
        {"id": 1, "prompt": "please ship it", "expected_output": "Deploys.", "files": []},
        {"id": 2, "prompt": "write notes for me", "expected_output": "Hands over.", "files": []},
    ]});
    sandbox.write("skills/deploy/evals/evals.json", evals.to_string());
    commit(&sandbox);
    sandbox.run("replay").exits(1).prints("1 scenario passed, 1 failed");
    sandbox.run("check").exits(0);
    sandbox.run("check --since HEAD").exits(0);
    sandbox
        .write(DEPLOY, skill_md("deploy", "roll out", "Push."))
        .run("check --since HEAD")
        .exits(1)
        .prints("evals.json#1");
}
