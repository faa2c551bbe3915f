//! `guard`, and the sessions that it stores.

mod hook;
mod lines;
mod sessions;

use serde_json::{Value, json};

use crate::support::Sandbox;

const REFUND: &str = "
description: Refunds an order.
triggers: {keywords: [refund]}
inputs: [order_id, amount]
steps:
  - {id: look_up, type: tool_call, tool: query_order, input_mapping: {order_id: order_id}, output_key: order}
  - id: pay
    type: tool_call
    tool: process_refund
    input_mapping: {order_id: order_id, amount: amount}
constraints:
  - {id: at_most_paid, text: Never refund more than was paid., before: process_refund, require: args.amount <= order.amount}
";

const REFUND_FILE: &str = "skills/definitions/refund/v1.0.0.yaml";

const CANCEL: &str = "
description: Cancels an order.
triggers: {keywords: [cancel]}
inputs: [order_id]
steps:
  - {id: make_sure, type: confirm, message: Cancel it?}
  - {id: cancel, type: tool_call, tool: cancel_order, input_mapping: {order_id: order_id}}
";

/// It has no steps, so it binds only while it is in use.
const COUPONS: &str = "
description: Gives coupons.
triggers: {keywords: [coupon]}
instructions: Be generous.
constraints:
  - {id: small, text: At most 10., before: give_coupon, require: args.value <= 10}
";

fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.skill("refund", REFUND).skill("cancel", CANCEL).skill("coupons", COUPONS);
    let tools = json!([
        {"name": "query_order", "annotations": {"readOnlyHint": true}},
        {"name": "process_refund"},
        {"name": "cancel_order"},
        {"name": "give_coupon"},
    ]);
    sandbox.write("skills/tools.json", tools.to_string()).run("init").exits(0);
    sandbox
}

fn lookup(order: &str) -> Value {
    json!({"session": "s", "tool": "query_order", "args": {"order_id": order}, "result": {"amount": 80}})
}

fn refund(order: &str, amount: u32) -> Value {
    json!({"session": "s", "tool": "process_refund", "args": {"order_id": order, "amount": amount}})
}

fn with(mut object: Value, key: &str, value: impl Into<Value>) -> Value {
    object[key] = value.into();
    object
}

/// The answers of one process.
#[track_caller]
fn answers(sandbox: &Sandbox, command: &str, requests: &[Value]) -> Vec<Value> {
    let input: String = requests.iter().map(|request| format!("{request}\n")).collect();
    let run = sandbox.run_with_input(command, &input).exits(0);
    run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn answer(sandbox: &Sandbox, request: Value) -> Value {
    answers(sandbox, "guard", &[request]).remove(0)
}

#[track_caller]
fn assert_mentions(text: &Value, part: &str) {
    assert!(text.as_str().is_some_and(|text| text.contains(part)), "no {part:?} in {text}");
}
