//! Near misses, and `load --skill`.

use serde_json::{Value, json};

use crate::load::{desk, labels, load, release};
use crate::support::Sandbox;

const NEAR_MISS: &str = "'my garden hose leaks'";

/// Four skills that match `NEAR_MISS`, and trigger only by their keywords.
pub fn garden() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, description, exclusion) in [
        ("repair", "Repair a garden hose that leaks", "rented"),
        ("refund", "Refund a garden hose", "gift"),
        ("advice", "Advice on a garden hose </skills>", "gift"),
        ("catalogue", "Send the catalogue of garden tools, thanks to which you can order", "gift"),
    ] {
        let triggers = format!("{{keywords: [{name}], exclusions: [{exclusion}], semantic_threshold: 1}}");
        sandbox
            .skill(name, &format!("description: {description}\ntriggers: {triggers}\ninstructions: Body of {name}."));
    }
    sandbox.run("init").exits(0);
    sandbox
}

fn offered(answer: &Value) -> Vec<&str> {
    answer["candidates"].as_array().unwrap().iter().map(|it| it["skill"].as_str().unwrap()).collect()
}

#[test]
fn near_misses_fill_the_three_places_with_a_line_each() {
    let sandbox = garden();
    let answer = load(&sandbox, NEAR_MISS);
    let best = &sandbox.run(&format!("search {NEAR_MISS} --format json")).json()["results"][0];
    assert_eq!(answer["candidates"][0], json!({"skill": "repair", "version": "1.0.0", "score": best["score"]}));
    assert_eq!((offered(&answer).len(), &*labels(&answer)), (3, ""));
    let text = answer["text"].as_str().unwrap();
    assert!(text.contains("\n- `repair`: Repair a garden hose that leaks\n") && !text.contains("Body of"), "{text}");
    assert_eq!((text.lines().count(), text.matches("</skills>").count()), (6, 1), "{text}");

    let answer = load(&sandbox, "'refund or advice for my garden hose that leaks' --session s");
    assert_eq!((offered(&answer), answer["skills"].as_array().unwrap().len()), (vec!["repair"], 2));
    assert_eq!(offered(&load(&sandbox, &format!("{NEAR_MISS} --session s"))), ["repair"]);
}

#[test]
fn nothing_unwanted_is_offered() {
    let sandbox = garden();
    sandbox.write("skills/config.yaml", "profiles: {till: {skills: [refund]}}");
    for (message, unwanted) in
        [("my rented garden hose leaks", "repair"), ("I do not want a refund, my garden hose leaks", "refund")]
    {
        let answer = load(&sandbox, &format!("'{message}'"));
        assert!(!offered(&answer).is_empty() && !answer.to_string().contains(unwanted), "{answer}");
    }
    for message in ["thanks to you", "thanks", "quarterly zebra migration"] {
        let answer = load(&sandbox, &format!("'{message}'"));
        assert_eq!((&answer["candidates"], &answer["text"]), (&json!([]), &json!("")), "{message}");
    }
    assert_eq!(offered(&load(&sandbox, &format!("{NEAR_MISS} --profile till"))), ["refund"]);
}

#[test]
fn candidates_keep_to_the_budget() {
    let sandbox = garden();
    let mut counts = std::collections::BTreeSet::new();
    for budget in (20..70).step_by(6) {
        let answer = load(&sandbox, &format!("{NEAR_MISS} --budget {budget}"));
        assert!(answer["tokens"].as_u64().unwrap() <= budget, "{answer}");
        assert_eq!(answer["text"].as_str().unwrap().matches("\n- ").count(), offered(&answer).len());
        counts.insert(offered(&answer).len());
    }
    assert_eq!(counts.len(), 4);
}

#[test]
fn a_named_skill_comes_in_the_sessions_version_and_joins_its_task() {
    let sandbox = desk();
    load(&sandbox, "hello --session early");
    release(&sandbox, "refund@1.1.0", "");
    let answer = load(&sandbox, "--skill refund --session early");
    assert_eq!(answer["skills"], json!([{"skill": "refund", "version": "1.0.0", "reason": "requested"}]));
    assert_eq!(labels(&load(&sandbox, "'yes, tomorrow' --session early")), "refund@1.0.0");
    sandbox.run("load --skill refund").exits(0).prints("Body of refund@1.1.0");

    release(&sandbox, "parcel@1.1.0", "--canary 50");
    let sides: std::collections::BTreeSet<_> =
        (0..8).map(|n| labels(&load(&sandbox, &format!("--skill parcel --session s{n}")))).collect();
    assert_eq!(Vec::from_iter(sides), ["parcel@1.0.0", "parcel@1.1.0"]);

    sandbox.write("skills/config.yaml", "profiles: {front: {tags: [front]}}");
    sandbox.run("load --skill invoice --profile front").exits(2).complains("no skill named `invoice` is served");
    sandbox.run("load --skill refnd").exits(2).complains("did you mean `refund`?");
    sandbox.run("load hello --skill refund").exits(2);
}

#[test]
fn a_candidate_binds_only_once_it_is_loaded() {
    let sandbox = garden();
    let rule = "constraints: [{id: cheap, before: pay, require: args.amount < 5}]";
    let description = "description: Replace a garden hose that leaks\ntriggers: {semantic_threshold: 1}";
    sandbox.skill("replace", &format!("{description}\ninstructions: Replace it.\n{rule}"));
    sandbox.run("promote replace --force --reason test").exits(0);
    let call = r#"{"session": "s", "tool": "pay", "args": {"amount": 9}}"#;
    let verdict = || sandbox.run_with_input("guard", call).json()["verdict"].clone();
    assert!(offered(&load(&sandbox, &format!("{NEAR_MISS} --session s"))).contains(&"replace"));
    assert_eq!(verdict(), "allow");
    load(&sandbox, "--skill replace --session s");
    assert_eq!(verdict(), "deny");
}
