//! Runs that name no skill, and conversations that hold several.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{led_by, record, refund_run, shop, stored};
use crate::support::{Sandbox, project};

fn flow(sandbox: &Sandbox, label: &str, keyword: &str, tools: [&str; 2]) {
    let steps = tools.map(|tool| json!({"type": "tool_call", "tool": tool}));
    let triggers = json!({"keywords": [keyword], "examples": [format!("please {keyword} it for me")]});
    sandbox.skill(label, &format!("description: Use to {keyword}.\ntriggers: {triggers}\nsteps: {}", json!(steps)));
}

/// Two skills that share a lookup, and one that only reads.
pub fn shop_with_skills() -> Sandbox {
    let sandbox = shop();
    flow(&sandbox, "refund_order@1.0.0", "refund", ["find_order", "refund"]);
    flow(&sandbox, "reserve_item@1.0.0", "reserve", ["check_stock", "reserve"]);
    flow(&sandbox, "track_parcel@1.0.0", "track", ["find_order", "track"]);
    sandbox.run("promote refund_order reserve_item track_parcel --force --reason test").exits(0);
    sandbox
}

/// `>` opens what the user says. Any other item is a call, which fails if it ends in `!`.
fn conversation(script: &[&str]) -> Value {
    let mut messages = Vec::new();
    for item in script {
        if let Some(text) = item.strip_prefix("> ") {
            messages.push(json!({"role": "user", "content": text}));
            continue;
        }
        let call = json!({"id": "c", "function": {"name": item.trim_end_matches('!'), "arguments": "{}"}});
        let answer = if item.ends_with('!') { "Error: declined" } else { "ok" };
        messages.push(json!({"role": "assistant", "content": "One moment.", "tool_calls": [call]}));
        messages.push(json!({"role": "tool", "tool_call_id": "c", "content": answer}));
    }
    json!({"messages": messages, "outcome": "success"})
}

/// Such as `refund_order 2, none 1`.
pub fn uses(sandbox: &Sandbox) -> String {
    let stats = sandbox.run("evolve stats --format json").exits(0).json();
    let mut uses = BTreeMap::<&str, u64>::new();
    for usage in stats["skills"].as_array().unwrap() {
        *uses.entry(usage["skill"].as_str().unwrap()).or_default() += usage["uses"].as_u64().unwrap();
    }
    let runs: u64 = ["successes", "failures", "unknown"].iter().map(|key| stats["traces"][key].as_u64().unwrap()).sum();
    let none = runs - uses.values().sum::<u64>();
    let counts = uses.into_iter().chain([("none", none)]).filter(|(_, uses)| *uses > 0);
    counts.map(|(skill, uses)| format!("{skill} {uses}")).collect::<Vec<_>>().join(", ")
}

fn uses_in(sandbox: &Sandbox, trace: Value) -> String {
    sandbox.write("skills/logs/traces.jsonl", "");
    record(sandbox, [trace]);
    uses(sandbox)
}

#[test]
fn a_conversation_is_cut_into_its_tasks() {
    let cases: [(&[&str], &str); 9] = [
        (
            &["> hello", "> I want a refund", "find_order", "> yes", "refund", "> thanks for the refund"],
            "refund_order 1",
        ),
        (&["> refund A1", "refund", "> now reserve B2", "check_stock", "reserve"], "refund_order 1, reserve_item 1"),
        (&["> refund A1 and reserve B2", "> yes", "refund", "reserve"], "refund_order 1, reserve_item 1"),
        (&["> refund A1", "refund!", "> try my other card", "refund"], "refund_order 1"),
        (&["> refund A1", "refund", "> and refund A2", "refund"], "refund_order 2"),
        (&["> refund A1", "find_order", "> then reserve B2", "reserve"], "refund_order 1, reserve_item 1"),
        (&["> reserve B2", "reserve", "> can you refund A1", "> pity"], "refund_order 1, reserve_item 1"),
        (&["> refund A1", "refund", "> tell my wife", "notify"], "refund_order 1, none 1"),
        (&["> hello", "> it is A1", "find_order", "> bye"], "none 1"),
    ];
    let sandbox = shop_with_skills();
    for (script, expected) in cases {
        assert_eq!(uses_in(&sandbox, conversation(script)), expected, "{script:?}");
    }
    assert_eq!(stored(&sandbox)[0]["skill"], Value::Null, "the log keeps what was recorded");
}

#[test]
fn a_request_needs_words_and_calls_that_do_not_disagree() {
    let cases: [(&str, &[&str], &str); 8] = [
        ("refund A1", &["find_order", "refund"], "refund_order 1"),
        ("refund A1", &["mcp__shop__refund"], "refund_order 1"),
        ("refund A1", &["find_order"], "refund_order 1"),
        ("hello", &["find_order", "track"], "track_parcel 1"),
        ("hello", &["read_notes", "refund"], "none 1"),
        ("reserve B2", &["find_order", "refund"], "none 1"),
        ("refund A1", &["find_order", "notify"], "none 1"),
        ("refund A1", &["refund", "reserve"], "none 1"),
    ];
    let sandbox = shop_with_skills();
    for (input, tools, expected) in cases {
        let calls: Vec<_> = tools.iter().map(|tool| json!({"tool": tool})).collect();
        assert_eq!(uses_in(&sandbox, json!({"input": input, "calls": calls})), expected, "{input} {tools:?}");
    }
}

#[test]
fn words_choose_among_skills_that_do_the_same() {
    let sandbox = shop_with_skills();
    flow(&sandbox, "compensate@1.0.0", "compensate", ["find_order", "refund"]);
    sandbox.run("promote compensate --force --reason test").exits(0);
    let asking = |request| conversation(&["> hello", request, "find_order", "refund"]);
    assert_eq!(uses_in(&sandbox, asking("> compensate me")), "compensate 1");
    assert_eq!(uses_in(&sandbox, asking("> refund me")), "refund_order 1");
    assert_eq!(uses_in(&sandbox, asking("> it is A1")), "none 1");
}

#[test]
fn with_no_skills_the_catalogue_tells_where_tasks_end() {
    let sandbox = shop();
    let script = ["> refund A1", "find_order", "refund", "> reserve B2", "check_stock", "reserve", "> bye"];
    record(&sandbox, [conversation(&script)]);
    let stats = sandbox.run("evolve stats --format json").exits(0).json();
    let sequences: Vec<_> = stats["sequences"].as_array().unwrap().iter().map(|it| &it["tools"]).collect();
    assert_eq!(json!(sequences), json!([["find_order", "refund"], ["check_stock", "reserve"]]));
}

#[test]
fn inferred_runs_are_no_evidence_about_a_canary() {
    let sandbox = shop_with_skills();
    sandbox.copy(&project("tests/fixtures/inferred-1"), "skills");
    assert_eq!(uses(&sandbox), "refund_order 1, track_parcel 1");
    flow(&sandbox, "refund_order@1.1.0", "refund", ["find_order", "refund"]);
    sandbox.run("promote refund_order@1.1.0 --canary 10 --force --reason test").exits(0);
    let versioned = |number| {
        let mut trace = refund_run(number);
        trace["version"] = "1.1.0".into();
        trace
    };
    record(&sandbox, (0..5).map(versioned).chain([led_by("refund_order@1.1.0", refund_run(9))]));
    assert_eq!(uses(&sandbox), "refund_order 7, track_parcel 1");
    sandbox.run("promote refund_order@1.1.0 --force --reason test").prints("succeeded in 1 of 1 recorded runs");
}

#[test]
fn odd_turns_and_broken_lines_cost_only_themselves() {
    let sandbox = shop_with_skills();
    let turns = json!([
        {"role": "user", "text": "reserve B2", "after_calls": 99},
        {"role": "user", "text": "é".repeat(5000)},
        {"role": "user", "content": "under another key"},
    ]);
    let trace = json!({"input": "refund A1", "calls": [{"tool": "refund"}], "turns": turns});
    record(&sandbox, [trace]).complains("new.jsonl:1: 1 turn not kept");
    sandbox.write("skills/logs/traces.jsonl", format!("{{\"input\n{}", sandbox.read("skills/logs/traces.jsonl")));
    sandbox.run("evolve stats").exits(0).complains("traces.jsonl:1: the line is cut short");
    assert_eq!(uses(&sandbox), "refund_order 1, reserve_item 1");
    sandbox.write("skills/tools.json", "[").run("evolve stats").exits(0).complains("skills are inferred without");
}
