use serde_json::{Value, json};

use super::{REFUND_FILE, assert_mentions, shop, with};
use crate::support::Sandbox;

fn event(name: &str) -> Value {
    json!({"hook_event_name": name, "session_id": "s", "prompt_id": "first"})
}

fn before(id: &str, tool: &str, args: Value) -> Value {
    with(with(with(event("PreToolUse"), "tool_use_id", id), "tool_name", tool), "tool_input", args)
}

fn after(call: Value, response: Value) -> Value {
    with(with(call, "hook_event_name", "PostToolUse"), "tool_response", response)
}

fn refund(id: &str) -> Value {
    before(id, "mcp__shop__process_refund", json!({"order_id": "A", "amount": 50}))
}

/// Null if the hook printed nothing.
#[track_caller]
fn send(sandbox: &Sandbox, event: &Value) -> Value {
    let run = sandbox.run_with_input("guard --hook", &event.to_string()).exits(0);
    if run.stdout.is_empty() { Value::Null } else { run.json() }
}

#[track_caller]
fn permission(sandbox: &Sandbox, event: &Value) -> Value {
    send(sandbox, event)["hookSpecificOutput"]["permissionDecision"].clone()
}

fn shop_after_lookup() -> Sandbox {
    let sandbox = shop();
    let lookup = before("lookup", "mcp__shop__query_order", json!({"order_id": "A"}));
    assert_eq!(send(&sandbox, &lookup), Value::Null);
    assert_eq!(send(&sandbox, &after(lookup, json!([{"type": "text", "text": r#"{"amount": 80}"#}]))), Value::Null);
    sandbox
}

#[test]
fn a_refusal_has_its_reason_and_a_confirm_asks() {
    let sandbox = shop();
    let reply = &send(&sandbox, &refund("1"))["hookSpecificOutput"];
    assert_eq!([&reply["hookEventName"], &reply["permissionDecision"]], ["PreToolUse", "deny"]);
    assert_mentions(&reply["permissionDecisionReason"], "query_order");
    assert_eq!(permission(&sandbox, &before("2", "mcp__shop__cancel_order", json!({"order_id": "A"}))), "ask");
}

#[test]
fn a_call_holds_its_lookup_until_it_is_known_not_to_have_been_made() {
    let failure = with(with(refund("1"), "hook_event_name", "PostToolUseFailure"), "error", "the bank is closed");
    let batch_of = |id: &str| with(event("PostToolBatch"), "tool_calls", json!([{"tool_use_id": id}]));
    for (news, is_released) in [
        (event("Stop"), false),
        (batch_of("2"), false),
        (with(before("3", "Bash", json!({})), "prompt_id", "second"), false),
        (with(failure.clone(), "error", r#"MCP server "shop" tool "process_refund" timed out after 1s"#), false),
        (with(failure.clone(), "error", "Connection closed"), false),
        (with(failure.clone(), "is_interrupt", true), false),
        (failure, true),
        (batch_of("1"), true),
    ] {
        let sandbox = shop_after_lookup();
        assert_eq!(send(&sandbox, &refund("1")), Value::Null);
        assert_eq!(permission(&sandbox, &refund("2")), "deny");
        send(&sandbox, &news);
        assert_eq!(permission(&sandbox, &refund("4")).is_null(), is_released, "{news}");
    }
}

#[test]
fn after_a_call_of_unknown_fate_a_new_lookup_licenses_another() {
    let sandbox = shop_after_lookup();
    send(&sandbox, &refund("1"));
    let later = |event| with(event, "prompt_id", "second");
    assert_mentions(
        &send(&sandbox, &later(refund("2")))["hookSpecificOutput"]["permissionDecisionReason"],
        "query_order",
    );
    let lookup = later(before("3", "mcp__shop__query_order", json!({"order_id": "A"})));
    send(&sandbox, &lookup);
    send(&sandbox, &after(lookup, json!({"amount": 80})));
    assert_eq!(send(&sandbox, &later(refund("4"))), Value::Null);
}

#[test]
fn a_call_that_was_made_stays_made_whatever_its_result() {
    let too_deep = format!("{}{}", "[".repeat(500), "]".repeat(500));
    for response in [r#""ok""#, r#""half a character: \ud83d""#, &too_deep] {
        let sandbox = shop_after_lookup();
        send(&sandbox, &refund("1"));
        let made = after(refund("1"), "RESPONSE".into()).to_string().replace(r#""RESPONSE""#, response);
        sandbox.run_with_input("guard --hook", &made).exits(0);
        send(&sandbox, &with(event("PostToolBatch"), "tool_calls", json!([{"tool_use_id": "1"}])));
        assert_eq!(permission(&sandbox, &with(refund("2"), "prompt_id", "second")), "deny");
    }
}

#[test]
fn a_skill_is_in_use_after_the_skill_tool_a_typed_name_or_the_load_hook() {
    for (command, invocation) in [
        ("guard --hook", before("1", "Skill", json!({"skill": "shop:coupons"}))),
        ("guard --hook", with(event("UserPromptExpansion"), "command_name", "coupons")),
        ("load --hook", with(event("UserPromptSubmit"), "prompt", "a coupon, please")),
    ] {
        let sandbox = shop();
        let coupon = before("2", "give_coupon", json!({"value": 11}));
        assert_eq!(permission(&sandbox, &coupon), Value::Null);
        sandbox.run_with_input(command, &invocation.to_string()).exits(0);
        assert_eq!(permission(&sandbox, &coupon), "deny", "{invocation}");
    }
}

#[test]
fn the_calls_of_a_tool_that_no_skill_names_are_not_stored() {
    let sandbox = shop();
    let read = before("1", "Read", json!({"file_path": "private.txt"}));
    send(&sandbox, &read);
    send(&sandbox, &after(read, "private words".into()));
    assert!(!std::fs::read_to_string(super::sessions::only_file(&sandbox)).unwrap().contains("private"));
}

#[test]
fn every_failure_of_the_hook_refuses() {
    let harmless = before("1", "Bash", json!({}));
    let sandbox = shop();
    for input in ["", "{", "7", "{}"] {
        sandbox.run_with_input("guard --hook", input).exits(2).complains("hook event");
    }
    sandbox.run_with_input("guard --hook --profile load --typo", &harmless.to_string()).exits(2);
    assert_eq!(permission(&sandbox, &event("PreToolUse")), "deny");
    assert_eq!(permission(&sandbox, &with(harmless.clone(), "session_id", "")), "deny");
    assert_eq!(permission(&Sandbox::new(), &harmless), "deny");
    assert_eq!(permission(shop().write("skills/sessions", "a file in the folder's place"), &harmless), "deny");
    assert_eq!(permission(shop().write(REFUND_FILE, "{ ["), &harmless), "deny");
}

#[test]
fn the_user_is_told_when_the_last_good_state_is_used() {
    let sandbox = shop_after_lookup();
    let reply = send(sandbox.write(REFUND_FILE, "{ ["), &refund("1"));
    assert_mentions(&reply["systemMessage"], "last good state");
    assert_eq!(reply["hookSpecificOutput"], Value::Null);
}
