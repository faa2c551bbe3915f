//! What a rollback says about the versions that it returns to, and that it needs no cache.

use std::fs;

use crate::release::{draft, shop};
use crate::support::Sandbox;

const OLD_FILE: &str = "skills/definitions/refund/v1.0.0.yaml";

/// `refund` is stable at 1.1.0, with 1.0.0 behind it.
fn released() -> Sandbox {
    let sandbox = shop();
    draft(&sandbox, "refund@1.1.0");
    sandbox.run("promote refund").exits(0);
    sandbox
}

#[track_caller]
fn warns(sandbox: &Sandbox, warning: &str) {
    sandbox.run("rollback refund").exits(0).prints("→ 1.0.0").complains(warning);
    assert_eq!(sandbox.read_json("versions.json")["skills"]["refund"]["stable"], "1.0.0");
}

#[test]
fn a_sound_rollback_warns_of_nothing() {
    assert_eq!(released().run("rollback refund").exits(0).stderr, "");
}

#[test]
fn an_edited_missing_or_unreadable_target_is_named() {
    let sandbox = released();
    warns(sandbox.edit(OLD_FILE, "pay", "steal"), "`refund@1.0.0` was edited after its release");
    sandbox.run("lint").exits(1).prints("edited-release");
    warns(released().write(OLD_FILE, "name: refund\nsteps: ["), "refund@1.0.0 may not work");
    let sandbox = released();
    fs::remove_file(sandbox.path(OLD_FILE)).unwrap();
    warns(&sandbox, "its file is gone");
}

#[test]
fn a_version_with_neither_record_nor_file_is_no_target() {
    released().run("rollback refund --to 0.9.0").exits(2).complains("0.9.0");
}

#[test]
fn tools_lint_errors_pins_and_scenarios_are_named() {
    warns(
        released().write("skills/tools.json", r#"[{"name": "check"}]"#),
        "calls `pay`, which tools.json does not list",
    );
    warns(released().write("skills/config.yaml", "lint: {rules: {few-keywords: error}}"), "[few-keywords]");
    warns(released().write("skills/config.yaml", "profiles: {desk: {skills: [refund@1.1.0]}}"), "the pin is ignored");
    warns(released().edit("skills/scenarios/all.yaml", "check, pay", "pay"), "the scenario `pays` fails");

    let sandbox = released();
    draft(&sandbox, "refund@1.2.0");
    sandbox.run("promote refund").exits(0);
    sandbox.write("skills/config.yaml", "profiles: {desk: {skills: [refund@1.0.0]}}");
    sandbox.run("rollback refund").exits(0).complains("`desk` pins refund@1.0.0, so its agents do not get 1.1.0");
}

#[test]
fn a_retired_callee_is_named_even_with_its_lint_rule_off() {
    let sandbox = Sandbox::new();
    sandbox.skill("lookup", "description: Looks up\ntriggers: [tier]\nsteps: [{action: get}]");
    sandbox.skill("refund", "description: Refunds\ntriggers: [refund]\nsteps: [{type: skill_call, skill: lookup}]");
    sandbox.run("init").exits(0);
    sandbox.skill("refund@2.0.0", "description: Refunds\ntriggers: [refund]\nsteps: [{action: pay}]");
    sandbox.run("promote refund --retire lookup").exits(0);
    assert_eq!(sandbox.run("rollback refund").exits(0).stderr, "", "the callee returns with it");

    sandbox.run("promote refund@2.0.0").exits(0);
    sandbox.run("retire lookup").exits(0);
    warns(
        sandbox.write("skills/config.yaml", "lint: {rules: {unknown-skill: 'off'}}"),
        "calls lookup, which is not live",
    );
}

#[test]
fn no_command_needs_the_cache() {
    let sandbox = shop();
    fs::remove_dir_all(sandbox.path("skills/cache")).unwrap();
    sandbox
        .write("skills/cache", "not a folder")
        .write("other/SKILL.md", "---\nname: other\ndescription: Other\n---\n");
    draft(&sandbox, "refund@1.1.0");
    for line in ["init", "promote refund", "rollback refund", "retire track", "index", "import other", "evolve mine"] {
        sandbox.run(line).exits(0);
    }
}

#[cfg(unix)]
#[test]
fn writers_take_turns_without_a_cache() {
    let sandbox = shop();
    fs::remove_dir_all(sandbox.path("skills/cache")).unwrap();
    sandbox.write("skills/cache", "not a folder");
    let names: Vec<_> = (0..6).map(|number| format!("skill{number}")).collect();
    for name in &names {
        sandbox.skill(name, &format!("description: About {name}\ntriggers: [{name}]"));
    }
    std::thread::scope(|scope| {
        for name in &names {
            let sandbox = &sandbox;
            scope.spawn(move || sandbox.run(&format!("promote {name} --force --reason test")).exits(0));
        }
    });
    assert_eq!(sandbox.read_json("versions.json")["skills"].as_object().unwrap().len(), 8);
}
