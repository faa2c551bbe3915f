//! `stats` and `optimize` on whole conversations that name no skill.

use serde_json::{Value, json};

use super::{outcome, record, shop};
use crate::support::Sandbox;

const ASK: &str = r"{id: which, type: ask, message: Which order, output_key: order_id, pattern: 'A\d+'}";
const FIND: &str = "{id: find, type: tool_call, tool: find_order, input_mapping: {id: order_id}, output_key: order}";
const SMALL: &str = "{id: small, type: reply, condition: order.paid <= 500, on_fail: Too much., message: Fine.}";
const SURE: &str = "{id: sure, type: confirm, message: Shall I}";
const PAY: &str = "{id: pay, type: tool_call, tool: refund, input_mapping: {id: order_id}}";

fn library(steps: &[&str]) -> Sandbox {
    let sandbox = shop();
    let head = "description: Refund an order.\ntriggers: {keywords: [refund]}\ninputs: []";
    sandbox.skill("refunds", &format!("{head}\nsteps: [{}]", steps.join(", ")));
    sandbox.run("promote refunds --force --reason planted").exits(0);
    sandbox
}

/// The agent looks at two orders, asks, and refunds one. Every third run fails.
fn conversation(number: usize) -> Value {
    let id = format!("A{}", 100 + number);
    json!({
        "id": format!("c{number}"),
        "input": format!("I want a refund for {id}"),
        "outcome": outcome(!number.is_multiple_of(3)),
        "turns": [
            {"role": "assistant", "text": "Shall I refund it?", "after_calls": 2},
            {"role": "user", "text": "Yes, go ahead", "after_calls": 2},
        ],
        "calls": [
            {"tool": "find_order", "args": {"id": "A9"}, "result": {"paid": 5}},
            {"tool": "find_order", "args": {"id": id}, "result": {"paid": 80}},
            {"tool": "refund", "args": {"id": id}, "result": "done"},
        ],
    })
}

fn optimized(sandbox: &Sandbox) -> Value {
    sandbox.run("evolve optimize --format json").exits(0).json()["skills"][0].take()
}

#[test]
fn a_dropped_lookup_comes_back_ahead_of_the_guard_that_reads_it() {
    let sandbox = library(&[ASK, SMALL, SURE, PAY]);
    record(&sandbox, (0..12).map(conversation));
    let candidate = optimized(&sandbox)["candidates"][0].take();
    assert_eq!(candidate["change"], "always call find_order before refund");
    let step = sandbox.read_json(candidate["file"].as_str().unwrap())["steps"][1].take();
    assert_eq!(
        json!([step["tool"], step["input_mapping"], step["output_key"]]),
        json!(["find_order", {"id": "order_id"}, "order"])
    );
    sandbox.run("evolve review show refunds").prints("agents did so in 12 of 12 runs");
}

#[test]
fn a_dropped_confirmation_comes_back_and_a_whole_skill_gets_no_fix() {
    let (lacking, whole) = (library(&[ASK, FIND, SMALL, PAY]), library(&[ASK, FIND, SMALL, SURE, PAY]));
    for sandbox in [&lacking, &whole] {
        record(sandbox, (0..12).map(conversation));
    }
    let candidate = optimized(&lacking)["candidates"][0].take();
    assert_eq!(lacking.read_json(candidate["file"].as_str().unwrap())["steps"][3]["type"], "confirm");
    assert_eq!(optimized(&whole)["candidates"], json!([]));
}

#[test]
fn it_says_how_many_more_runs_it_needs_and_learns_nothing_from_unread_calls() {
    let sandbox = library(&[ASK, SURE, PAY]);
    let unread = |number| {
        let mut trace = conversation(number);
        trace["unread_calls"] = json!(["functionCall"]);
        trace
    };
    record(&sandbox, (1..5).map(conversation));
    sandbox.write("unread.jsonl", super::lines((20..40).map(unread))).run("evolve record unread.jsonl");
    let examined = optimized(&sandbox);
    assert_eq!(examined["candidates"], json!([]));
    assert_eq!(examined["shortfall"], json!({"runs": 3, "change": "always call find_order before refund"}));
    sandbox.run("evolve optimize").prints("about 3 more runs").prints("20 runs with calls that could not be read");

    record(&sandbox, (5..8).map(conversation));
    assert_eq!(optimized(&sandbox)["candidates"].as_array().unwrap().len(), 1);
}

#[test]
fn stats_name_the_rule_broken_most_and_the_step_where_runs_fail() {
    let sandbox = library(&[ASK, FIND, SMALL, SURE, PAY]);
    let mut runs: Vec<_> = [0, 3, 6, 1].map(conversation).into();
    for too_large in [0, 1, 3] {
        runs[too_large]["calls"][1]["result"]["paid"] = 900.into();
    }
    runs[2]["calls"][2]["error"] = "500".into();
    record(&sandbox, runs);

    let report = sandbox.run("evolve stats --format json").exits(0).json();
    let broken = json!({"skill": "refunds", "rule": "small", "runs": {"successes": 1, "failures": 2, "unknown": 0}});
    assert_eq!(report["broken_rules"], json!([broken]));
    let steps = report["failing_steps"].as_array().unwrap().iter();
    let steps: Value = steps.map(|it| json!([it["step"], it["cause"], it["runs"]])).collect();
    assert_eq!(steps, json!([["small", "denied", 2], ["pay", "error", 1]]));
    assert_eq!(report["skills"][0]["inferred"], 4);
    sandbox.run("evolve stats").prints("refunds/small").prints("needed: 1 for refunds@1.0.0");
    sandbox.run("evolve optimize").prints("the rule broken most is refunds/small, in 3 runs");
}
