use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use super::{led_by, outcome, record, refund_run, shop};
use crate::support::Sandbox;

const REFUNDS: &str = "
description: Refund an order.
triggers: {keywords: [refund]}
inputs: [order_id]
fallback: {on_tool_failure: reply_and_escalate}
steps:
  - {type: tool_call, tool: find_order, input_mapping: {order_id: order_id}, output_key: order}
  - {type: tool_call, tool: read_notes, output_key: notes}
  - {type: tool_call, tool: refund, input_mapping: {payment: order.payment, amount: order.paid}}
  - {type: tool_call, tool: reserve}";

pub(super) fn with_refunds() -> Sandbox {
    let sandbox = shop();
    sandbox.skill("refunds", REFUNDS).run("promote refunds").exits(0);
    sandbox
}

/// What an agent may do otherwise than the skill says. Each happens in half of the runs.
#[derive(Clone, Copy)]
struct Habits {
    reserves_first: bool,
    checks_stock: bool,
    uses_v2: bool,
    order_is_open: bool,
}

/// Optimizes over 300 runs that succeed with the given chance, and gives the changes proposed.
fn proposed(sandbox: &Sandbox, seed: u8, chance: impl Fn(Habits) -> f64) -> Vec<String> {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let run = |number| {
        let [reserves_first, checks_stock, uses_v2, order_is_open] = [(); 4].map(|()| random.random_bool(0.5));
        let mut trace = led_by("refunds@1.0.0", refund_run(number));
        let (mut find, mut refund) = (trace["calls"][0].take(), trace["calls"][1].take());
        find["result"]["status"] = if order_is_open { "open" } else { "closed" }.into();
        refund["tool"] = if uses_v2 { "refund_v2" } else { "refund" }.into();
        let call = |tool: &str| json!({"tool": tool, "result": "fine"});
        let mut calls = vec![find];
        calls.extend(checks_stock.then(|| call("check_stock")));
        calls.extend([call("read_notes"), refund]);
        calls.insert(calls.len() - usize::from(reserves_first), call("reserve"));
        trace["calls"] = calls.into();
        let habits = Habits { reserves_first, checks_stock, uses_v2, order_is_open };
        trace["outcome"] = outcome(random.random_bool(chance(habits))).into();
        trace
    };
    record(sandbox, (0..300).map(run));
    let report = sandbox.run("evolve optimize --format json").exits(0).json();
    let change = |it: &Value| it["change"].as_str().unwrap().to_string();
    report["skills"][0]["candidates"].as_array().unwrap().iter().map(change).collect()
}

#[test]
fn each_kind_of_planted_fault_is_found_as_one_change() {
    type IsSound = fn(Habits) -> bool;
    let faults: [(IsSound, &str); 4] = [
        (|it| it.reserves_first, "call reserve before refund, not after"),
        (|it| it.checks_stock, "always call check_stock before read_notes"),
        (|it| it.uses_v2, "call refund_v2 instead of refund"),
        (|it| it.order_is_open, "only if order.status"),
    ];
    for (is_sound, change) in faults {
        let sandbox = with_refunds();
        let found = proposed(&sandbox, 1, |habits| if is_sound(habits) { 0.95 } else { 0.4 });
        assert!(found.first().is_some_and(|first| first.contains(change)), "{change}: {found:?}");
        for candidate in sandbox.run("evolve review --format json").json()["candidates"].as_array().unwrap() {
            let line = format!("evolve review show refunds@{} --format json", candidate["version"].as_str().unwrap());
            let changes = sandbox.run(&line).exits(0).json()["changes"].take();
            let substantial = changes.as_array().unwrap().iter().filter(|it| it["level"] != "patch");
            assert_eq!(substantial.count(), 1, "{changes:#}");
        }
    }
}

#[test]
fn a_step_is_not_moved_into_a_loop() {
    let refund = "{type: tool_call, tool: refund, input_mapping: {payment: order.payment, amount: order.paid}}";
    let looped = REFUNDS.replace(refund, &format!("{{type: for_each, items: '[1]', as: round, steps: [{refund}]}}"));
    let sandbox = shop();
    sandbox.skill("refunds", &looped).run("promote refunds").exits(0);
    let found = proposed(&sandbox, 1, |habits| if habits.reserves_first { 0.95 } else { 0.4 });
    assert_eq!(found[0], "call reserve before refund, not after");
    let report = sandbox.run("evolve review --format json").json();
    let candidate = sandbox.read_json(report["candidates"][0]["file"].as_str().unwrap());
    assert_eq!(candidate["steps"][3]["tool"], "reserve");
    assert_eq!(candidate["constraints"], json!(["Call reserve before refund, not after."]));
}

#[test]
fn random_failures_get_no_fix() {
    for seed in 0..10 {
        assert_eq!(proposed(&with_refunds(), seed, |_| 0.65), [""; 0], "seed {seed}");
    }
}

#[test]
fn a_skill_that_seldom_fails_is_left_alone_but_its_unused_read_is_named() {
    let sandbox = with_refunds();
    assert_eq!(proposed(&sandbox, 1, |habits| if habits.uses_v2 { 1.0 } else { 0.85 }), [""; 0]);
    let run = sandbox.run("evolve optimize refunds").exits(0).prints("the result of read_notes is never used");
    assert!(!run.stdout.contains("find_order"), "{}", run.stdout);
}
