//! Other people's skills: importing part of a repository, `update`, and `export --plugin`.

use crate::in_place::{DEPLOY, commit, released, repository};
use crate::support::Sandbox;

fn address(upstream: &Sandbox) -> String {
    format!("file://{}", upstream.path("").display())
}

fn library(init: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git("init -q").exits(0);
    sandbox.run(init).exits(0);
    sandbox
}

#[test]
fn an_import_takes_part_of_a_source_at_a_revision() {
    let upstream = repository();
    let first = upstream.git("rev-parse HEAD").stdout.trim().to_string();
    upstream.git("tag -am first v1").exits(0);
    upstream.edit(DEPLOY, "staging", "production");
    commit(&upstream);
    let url = address(&upstream);
    for flags in ["--ref v1 --skill deploy".to_string(), format!("--ref {first:.8} --path skills/deploy")] {
        let sandbox = library("init");
        let result = sandbox.run(&format!("import {url} {flags} --format json")).exits(0).json();
        assert_eq!((result["commit"].as_str(), result["skills"].as_array().unwrap().len()), (Some(&*first), 1));
        assert!(sandbox.read("skills/definitions/deploy/v1.0.0/SKILL.md").contains("staging"));
        sandbox.run("update --check").exits(0).prints("1 skill up to date");
        sandbox.run(&format!("import {url} --ref main --skill deploy")).exits(0).prints("added deploy");
    }
    let sandbox = library("init");
    for (flags, complaint) in [
        ("--skill deplyo", "did you mean `deploy`?"),
        ("--path ..", "has no folder"),
        ("--ref v9", "no branch, tag or commit"),
    ] {
        sandbox.run(&format!("import {url} {flags}")).exits(2).complains(complaint);
    }
    assert_eq!(std::fs::read_dir(sandbox.path("skills/definitions")).unwrap().count(), 0);
}

#[test]
fn an_update_is_a_draft_beside_the_release() {
    let (upstream, sandbox) = (repository(), library("init"));
    sandbox.run(&format!("import {}", address(&upstream))).exits(0);
    sandbox.run("promote --all").exits(0);
    sandbox.run("new deploy --from").exits(0);
    sandbox.edit("skills/definitions/deploy/v1.1.0/SKILL.md", "Push", "Our words. Push");
    sandbox.run("update --check").exits(0);
    upstream.edit(DEPLOY, "Never skip the tests.", "");
    commit(&upstream);
    commit(&sandbox);
    sandbox.run("update --check").exits(1).prints("outdated deploy");
    assert_eq!(sandbox.git("status --porcelain").stdout, "");
    sandbox.run("update").exits(0).prints("deploy@2.0.0").complains("lacks the local edits in `deploy@1.1.0`");
    sandbox.run("load 'ship it'").prints("Never skip");
    sandbox.run("update --check").exits(0).prints("2 skills up to date");
}

#[test]
fn an_update_in_place_never_overwrites_local_edits() {
    let (upstream, sandbox) = (repository(), library("init --in-place"));
    sandbox.run(&format!("import {}", address(&upstream))).exits(0);
    commit(&sandbox);
    sandbox.run("promote --all").exits(0);
    sandbox.edit("skills/notes/SKILL.md", "List", "Our words. List");
    upstream
        .edit("skills/notes/SKILL.md", "List", "Their words. List")
        .git("rm -q skills/deploy/scripts/go.sh")
        .exits(0);
    commit(&upstream);
    sandbox.run("update").exits(1).prints("deploy@2.0.0").complains("skills/notes has local edits");
    assert!(
        sandbox.read("skills/notes/SKILL.md").contains("Our words") && !sandbox.path("skills/deploy/scripts").exists()
    );
    sandbox.run("diff deploy").prints("go.sh");
}

#[test]
fn a_source_that_cannot_be_reached_changes_nothing() {
    let (kept, lost, sandbox) = (repository(), repository(), library("init"));
    sandbox.run(&format!("import {} --skill deploy", address(&kept))).exits(0);
    sandbox.run(&format!("import {} --skill notes", address(&lost))).exits(0);
    commit(&sandbox);
    kept.edit(DEPLOY, "staging", "production");
    commit(&kept);
    drop(lost);
    sandbox.run("update").exits(2).complains("cannot clone");
    assert_eq!(sandbox.git("status --porcelain").stdout, "");
}

#[test]
fn a_plugins_version_changes_with_each_release_and_rollback() {
    let sandbox = released();
    let export = |flag: &str| {
        sandbox.run(&format!("export market {flag} --check")).exits(1);
        sandbox.run(&format!("export market {flag}")).exits(0);
        sandbox.run("export market --plugin --check").exits(0);
        let version = sandbox.read_json("market/plugins/ops/.claude-plugin/plugin.json")["version"].clone();
        assert_eq!(sandbox.read_json("market/.claude-plugin/marketplace.json")["plugins"][0]["version"], version);
        (version, sandbox.read("market/plugins/ops/skills/deploy/SKILL.md"))
    };
    let first = export("--plugin=ops");
    sandbox.edit("market/.claude-plugin/marketplace.json", "ops-library", "ours").edit(
        DEPLOY,
        "Push",
        "1. Tag.\n\nPush",
    );
    commit(&sandbox);
    sandbox.run("promote deploy").exits(0);
    let second = export("--plugin");
    sandbox.run("rollback deploy").exits(0);
    let third = export("--plugin");
    assert!(first.1 == third.1 && first.0 != third.0 && second.0 != third.0 && first.0 != second.0);
    assert_eq!(sandbox.read_json("market/.claude-plugin/marketplace.json")["name"], "ours");
    sandbox.run("export market --plugin=../x").exits(2).complains("cannot be a plugin's name");
}
