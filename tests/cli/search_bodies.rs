//! What to load is decided from all of a SKILL.md, and what a host would pick from its listing alone.

use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::support::Sandbox;

const RELEASES: &str = "---\nname: releases\ndescription: Helps with shipping.\n---\n\
    # Canary rollouts\n\nStart a canary rollout with Helm, and watch the error budget.\n\n\
    ## Undoing a rollout\n\nRun `helm rollback` when the canary burns the error budget.\n\n\
    ## When not to use\n\nFor a hotfix of the mobile app, ask its team.\n";

const INVOICES: &str = "---\nname: invoices\n\
    description: Writes invoices for customers. Not for payroll taxes. For travel receipts, see expenses.\n---\n\
    # Invoices\n\nNumber each invoice, and add the customer's address. Payroll taxes never go on one.\n";

const IN_THE_BODY: &str = "undo the helm canary rollout";

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("skills/releases/SKILL.md", RELEASES).write("skills/invoices/SKILL.md", INVOICES);
    sandbox
}

fn first(sandbox: &Sandbox, input: &str, flags: &str) -> Value {
    sandbox.run(&format!("search '{input}' --explain --format json {flags}")).exits(0).json()["results"][0].clone()
}

fn routed(sandbox: &Sandbox, input: &str, flags: &str) -> Option<String> {
    let first = first(sandbox, input, flags);
    (first["triggered"] == true).then(|| first["skill"].as_str().unwrap().into())
}

/// Long enough for the files' times to be trusted, so that the next search leaves a shortcut.
fn settle() {
    thread::sleep(Duration::from_millis(120));
}

#[test]
fn a_body_gets_its_skill_loaded_but_a_host_does_not_see_it() {
    let sandbox = project();
    settle();
    for _cached in [false, true] {
        assert_eq!(routed(&sandbox, IN_THE_BODY, "").unwrap(), "releases");
        assert_eq!(routed(&sandbox, IN_THE_BODY, "--as-host"), None);
    }
    assert_eq!(routed(&sandbox, "write an invoice", "--as-host").unwrap(), "invoices");
    sandbox.run(&format!("load '{IN_THE_BODY}'")).exits(0).prints("helm rollback");
}

#[test]
fn a_chinese_body_is_read_too() {
    let sandbox = project();
    let body = "# 灰度发布\n\n先做灰度发布，观察错误率。\n\n## 回滚版本\n\n错误率升高时，立即回滚版本。\n";
    sandbox.write("skills/online/SKILL.md", format!("---\nname: online\ndescription: 上线助手\n---\n{body}"));
    assert_eq!(routed(&sandbox, "灰度出问题了，帮我回滚版本", "").unwrap(), "online");
    assert_eq!(routed(&sandbox, "灰度出问题了，帮我回滚版本", "--as-host"), None);
}

#[test]
fn a_passing_mention_or_a_disclaimed_topic_is_not_enough() {
    let sandbox = project();
    for input in ["watch a film", "hotfix the mobile app", "work out payroll taxes", "file my travel receipts"] {
        assert_eq!(routed(&sandbox, input, ""), None, "{input}");
    }
}

#[test]
fn a_long_task_is_not_diluted() {
    let task = "Our shop in /srv/shop got a new checkout yesterday, written in Go by two contractors who have since left. \
        Put it in front of five percent of visitors as a canary rollout with Helm, keep an eye on the error budget for an \
        hour, and write what you saw to /out/report.txt, with one line a minute and no other text.";
    assert_eq!(routed(&project(), task, "").unwrap(), "releases");
}

#[test]
fn the_explanation_shows_what_the_body_added() {
    let sandbox = project();
    let result = first(&sandbox, IN_THE_BODY, "");
    let parts = result["explain"]["parts"].as_object().unwrap();
    let sum: f64 = parts.values().map(|part| part.as_f64().unwrap()).sum();
    assert!((sum - result["score"].as_f64().unwrap()).abs() < 1e-3, "{result}");
    assert!(parts["body"].as_f64().unwrap() > 0.5, "{result}");
    assert!(result["explain"]["terms"].as_array().unwrap().contains(&json!("helm")), "{result}");
    sandbox.run(&format!("search '{IN_THE_BODY}' --explain")).prints("+ body 0.");
}

#[test]
fn trigger_evals_see_the_listing_and_scenarios_the_whole_skill() {
    let sandbox = project();
    sandbox.write("scenario.yaml", format!("- {{id: a, input: {IN_THE_BODY}, expect: {{skill: releases}}}}"));
    sandbox.run("replay --scenarios scenario.yaml").exits(0);
    sandbox.write("releases.json", json!([{"query": IN_THE_BODY, "should_trigger": true}]).to_string());
    sandbox.run("replay --scenarios releases.json").exits(1).prints("no skill triggered").prints("--as-host");
    sandbox.edit("skills/releases/SKILL.md", "Helps with shipping.", "Starts or undoes a canary rollout with Helm.");
    sandbox.run("replay --scenarios releases.json").exits(0);
}

#[test]
fn a_host_sees_neither_a_sidecars_triggers_nor_the_end_of_an_overlong_listing() {
    let sandbox = project();
    sandbox.write("skills/releases/SKILL.skillbook.yaml", "triggers: {keywords: [go live]}");
    let when_to_use = format!("when_to_use: {} Or \"dunning letter\".\n---\n#", "When billing. ".repeat(120));
    sandbox.edit("skills/invoices/SKILL.md", "---\n#", &when_to_use);
    for (input, skill) in [("go live", "releases"), ("a dunning letter", "invoices")] {
        assert_eq!(routed(&sandbox, input, "").unwrap(), skill);
        assert_eq!(routed(&sandbox, input, "--as-host"), None);
        sandbox.write(&format!("{skill}.json"), json!([{"query": input, "should_trigger": true}]).to_string());
        sandbox.run(&format!("replay --scenarios {skill}.json")).exits(1);
    }
}

#[test]
fn an_edited_body_is_read_again() {
    let sandbox = project();
    settle();
    assert_eq!(routed(&sandbox, "undo the argo bluegreen switch", ""), None);
    sandbox.edit("skills/releases/SKILL.md", "# Canary rollouts", "# Argo bluegreen switch");
    assert_eq!(routed(&sandbox, "undo the argo bluegreen switch", "").unwrap(), "releases");
}

#[test]
fn a_new_version_that_routes_alike_keeps_the_index_and_shows_its_number() {
    let sandbox = Sandbox::new();
    let skill = |reply| {
        format!(
            "description: Grants a discount.\nsteps: [{{type: tool_call, tool: grant, condition: gold, on_fail: {reply}}}]"
        )
    };
    let mut files = Vec::new();
    for (version, reply) in [("1.0.0", "Gold only."), ("1.0.1", "Only gold.")] {
        sandbox.skill(&format!("discount@{version}"), &skill(reply));
        settle();
        for _cached in [false, true] {
            assert_eq!(first(&sandbox, "a discount", "--latest")["version"], version);
        }
        files.push(fs::read_dir(sandbox.path("skills/cache/search")).unwrap().count());
    }
    assert_eq!(files[0], files[1]);
}
