//! Judging recorded conversations, and real agents under replay.

use serde_json::{Value, json};

use crate::support::Sandbox;

const REFUND: &str = "description: Refunds an order
triggers: [refund]
inputs: [order_id]
steps:
  - {id: look, type: tool_call, tool: find_order, input_mapping: {id: order_id}, output_key: order}
  - {id: recent, type: reply, condition: hours_since(order.at) < 24, message: It is recent., on_fail: Too late.}
  - {id: agreed, type: confirm, message: 'Refund it?'}
  - {id: pay, type: tool_call, tool: pay, input_mapping: {id: order_id, amount: order.total}}";

const NOW: &str = "--now 2026-01-05T12:00:00";

fn limits(most: u32) -> String {
    let constraint = format!("{{id: cap, text: Pay little., before: pay, require: args.amount <= {most}}}");
    format!("description: House rules\npersistent: true\nconstraints: [{constraint}]")
}

fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    let tools = json!({"tools": [
        {"name": "find_order", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}},
        {"name": "pay", "inputSchema": {"type": "object"}},
    ]});
    sandbox.skill("refund", REFUND).skill("limits", &limits(100)).write("skills/tools.json", tools.to_string());
    sandbox.run("init").exits(0);
    sandbox
}

fn order(total: u32) -> Value {
    json!({"at": "2026-01-05T09:00:00Z", "total": total})
}

fn look(total: u32) -> Value {
    json!({"tool": "find_order", "args": {"id": "A1"}, "result": order(total)})
}

fn pay(amount: u32) -> Value {
    json!({"tool": "pay", "args": {"id": "A1", "amount": amount}, "result": "paid"})
}

/// A trace in our format, in which the user has agreed from the start.
fn trace(id: &str, calls: &[Value]) -> Value {
    json!({"id": id, "input": "refund A1", "turns": [{"role": "user", "text": "yes"}], "calls": calls})
}

fn chat(id: &str, total: u32, answer: &str) -> Value {
    let call = |call: Value| {
        let function = json!({"name": call["tool"], "arguments": call["args"].to_string()});
        json!({"role": "assistant", "tool_calls": [{"id": "c", "function": function}]})
    };
    json!({"id": id, "messages": [
        {"role": "user", "content": "Please refund A1"},
        call(look(total)), {"role": "tool", "tool_call_id": "c", "content": order(total).to_string()},
        {"role": "assistant", "content": "Shall I refund it?"}, {"role": "user", "content": answer},
        call(pay(total)), {"role": "tool", "tool_call_id": "c", "content": "Error: the bank is down"},
        {"role": "user", "content": "yes"},
    ]})
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// Each violation, as "TRACE CALL RULE VERDICT".
fn summary(report: &Value) -> Vec<String> {
    let violations = report["violations"].as_array().unwrap().iter();
    violations
        .map(|v| format!("{} {} {} {}", v["trace"], v["call"], v["rule"], v["verdict"]).replace('"', ""))
        .collect()
}

fn audit(records: &[Value], flags: &str) -> Vec<String> {
    summary(&shop().run_with_input(&format!("audit - --format json {flags}"), &lines(records)).json())
}

#[test]
fn a_failed_call_is_judged_and_placed_in_its_file() {
    let sandbox = shop();
    sandbox.write("chats.jsonl", lines(&[chat("a", 20, "Yes, go ahead. Thanks!"), chat("b", 500, "yes")]));
    let report = sandbox.run(&format!("audit chats.jsonl --format json {NOW}")).exits(1).json();
    assert_eq!(summary(&report), ["b 1 cap deny"]);
    let found = &report["violations"][0];
    assert_eq!(json!([report["traces"], report["calls"]]), json!([2, 4]));
    assert_eq!(
        json!([found["skill"], found["tool"], found["file"], found["line"]]),
        json!(["limits", "pay", "chats.jsonl", 2])
    );
}

#[test]
fn a_confirm_needs_the_last_message_before_the_call_to_agree() {
    let unprompted = json!({"id": "unprompted", "input": "Please refund A1", "calls": [look(20), pay(20)],
        "turns": [{"role": "assistant", "text": "Done.", "after_calls": 2}]});
    let silent = json!({"id": "silent", "input": "refund A1", "calls": [look(20), pay(20)]});
    let records =
        [chat("told", 20, "Please refund it"), chat("asked", 20, "How long does it take?"), unprompted, silent];
    assert_eq!(audit(&records, NOW), ["asked 1 agreed deny", "unprompted 1 agreed deny", "silent 1 agreed unknown"]);
}

#[test]
fn the_time_is_the_calls_then_the_traces_then_the_flags_and_never_the_clock() {
    let mut dated = trace("dated", &[look(20), pay(20)]);
    dated["at"] = json!("2026-01-09T00:00:00Z");
    let mut timed = dated.clone();
    timed["id"] = json!("timed");
    timed["calls"][1]["at"] = json!("2026-01-05T10:00:00Z");
    let records = [dated, timed, trace("undated", &[look(20), pay(20)])];
    assert_eq!(audit(&records, NOW), ["dated 1 recent deny"]);
    assert_eq!(audit(&records, ""), ["dated 1 recent deny", "undated 1 recent unknown"]);
}

#[test]
fn the_log_is_judged_like_its_source_and_by_any_view() {
    let sandbox = shop();
    sandbox.run("audit").exits(2).complains("has no traces");
    sandbox.run_with_input("evolve record -", &lines(&[chat("a", 20, "please proceed")])).exits(0);
    sandbox.skill("limits@1.1.0", &limits(10));
    sandbox.run(&format!("audit {NOW}")).exits(0).prints("2 calls in 1 trace: none denied\n");
    sandbox.run(&format!("audit --with limits@1.1.0 {NOW}")).exits(1).prints("deny limits/cap  1 call");
}

#[test]
fn the_text_groups_by_rule_and_sets_unknown_apart() {
    let unrecorded = trace("c", &[json!({"tool": "find_order", "args": {"id": "A1"}}), pay(20)]);
    let sandbox = shop();
    let run = sandbox.run_with_input(&format!("audit - {NOW}"), &lines(std::slice::from_ref(&unrecorded)));
    run.exits(0).prints("unknown refund/").prints("none denied, 1 unknown");
    let records = [chat("a", 500, "yes"), chat("b", 600, "yes"), unrecorded];
    let run = sandbox.run_with_input(&format!("audit - {NOW}"), &lines(&records)).exits(1);
    let run = run.prints("deny limits/cap  2 calls").prints("stdin:1, trace a, call 1: pay");
    run.prints("6 calls in 3 traces: 2 denied in 2 traces, 1 unknown");
}

#[test]
fn the_traces_of_a_session_share_a_history_however_far_apart() {
    let in_session = |number: usize, call: Value| {
        let mut trace = trace(&format!("t{number}"), &[call]);
        trace["session"] = json!(number);
        trace
    };
    let mut records: Vec<_> = (0..200).map(|number| in_session(number, look(20))).collect();
    records.extend((0..=200).map(|number| in_session(number, pay(20))));
    assert_eq!(audit(&records, NOW), ["t200 0 look deny"]);
}

#[test]
fn a_refused_call_is_judged_but_spends_no_lookup() {
    let mut refused = pay(20);
    refused["refused"] = json!(true);
    let records = [trace("refused", &[look(20), refused, pay(20)]), trace("twice", &[look(20), pay(20), pay(20)])];
    let found = audit(&records, NOW);
    assert!(found.len() == 1 && found[0].starts_with("twice 2 "), "{found:?}");
}

#[test]
fn a_broken_line_is_named_and_the_rest_are_judged() {
    let sandbox = shop();
    let mut odd_outcome = chat("a", 20, "yes");
    odd_outcome["outcome"] = json!("won");
    sandbox.write("t.jsonl", format!("{{\"input\": \n{odd_outcome}\n"));
    let report = sandbox.run(&format!("audit t.jsonl --format json {NOW}")).exits(1).complains("t.jsonl:1").json();
    assert_eq!(report, json!({"violations": [], "traces": 1, "calls": 2, "bad_lines": 1, "unread_calls": 0}));
    sandbox.run("audit t.jsonl gone.jsonl").exits(2).complains("gone.jsonl");
    sandbox.run("audit t.jsonl --now soon").exits(2).complains("write a time");
}

#[cfg(unix)]
#[test]
fn a_real_agent_fails_its_scenario_by_breaking_a_rule() {
    let sandbox = shop();
    let scenario = |id: &str, total: u32, turn: &str, now: Option<&str>| {
        json!({"id": id, "input": "refund A1", "turns": [turn], "now": now, "context": {"order_id": "A1"},
            "mocks": {"find_order": {"returns": order(total)}}, "expect": {"skill": "refund"}})
    };
    let now = Some("2026-01-05T12:00:00Z");
    let scenarios = [
        scenario("fine", 20, "Yes, go ahead", now),
        scenario("dear", 999, "yes", now),
        scenario("declined", 20, "no", now),
        scenario("timeless", 20, "yes", None),
    ];
    let agent = r#"read -r task
echo '{"type": "call", "tool": "find_order", "args": {"id": "A1"}}'; read -r order
total=${order##*:}; echo '{"type": "listen"}'; read -r answer
echo '{"type": "call", "tool": "pay", "args": {"id": "A1", "amount": '"${total%%\}*}"'}}'; read -r paid
echo '{"type": "done"}'"#;
    sandbox.write("skills/scenarios/a.jsonl", lines(&scenarios)).write("agent.sh", agent);
    let report = sandbox.run("replay --agent 'sh agent.sh' --format json").exits(1).json();
    let first_lines: Vec<_> = (0..4)
        .map(|number| report["scenarios"][number]["failures"][0].as_str().and_then(|text| text.lines().next()))
        .collect();
    let expected = [
        None,
        Some("call 2, pay, breaks the rule `cap` of limits"),
        Some("call 2, pay, breaks the rule `agreed` of refund"),
        Some("call 2, pay, cannot be checked against the rule `recent` of refund"),
    ];
    assert_eq!(first_lines, expected, "{report}");
}

#[test]
fn a_call_that_timed_out_has_spent_its_lookup() {
    let sandbox = shop();
    for (error, code) in [("card declined", 0), ("Request timed out", 1)] {
        let failed = json!({"tool": "pay", "args": {"id": "A1", "amount": 5}, "error": error});
        sandbox.write("log.jsonl", trace("t", &[look(5), failed, pay(5)]).to_string());
        sandbox.run(&format!("audit log.jsonl {NOW}")).exits(code);
    }
}

#[test]
fn a_pass_that_judged_less_than_it_seems_says_so() {
    let sandbox = shop();
    sandbox.write("log.jsonl", trace("t", &[json!({"tool": "functions.Pay", "result": "paid"})]).to_string());
    sandbox.run("audit log.jsonl").exits(0).complains("no rule for `pay` was applied to the calls of `functions.Pay`");
    sandbox.write("log.jsonl", trace("t", &[]).to_string()).run("audit log.jsonl").complains("nothing was judged");
}
