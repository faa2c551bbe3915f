//! What the steps of a flow do: asking, confirming, looping, and whose values a guard reads.

use serde_json::{Value, json};

use crate::support::Sandbox;

fn library(skill: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.skill("main", &format!("description: Refunds\ntriggers: [refund]\n{}", skill.trim()));
    sandbox
}

/// The verdict on a scenario for `main`.
fn verdict(sandbox: &Sandbox, world: &str, expect: &str) -> Value {
    sandbox.write("skills/scenarios/all.yaml", format!("- {{id: s, expect: {{skill: main, {expect}}}, {world}}}"));
    sandbox.run("replay --format json").json()["scenarios"][0].take()
}

#[track_caller]
fn passes(sandbox: &Sandbox, world: &str, expect: &str) {
    assert_eq!(verdict(sandbox, world, expect)["failures"], json!([]), "{world}");
}

#[track_caller]
fn fails(sandbox: &Sandbox, world: &str, expect: &str, cause: &str) {
    let failures = verdict(sandbox, world, expect)["failures"].to_string();
    assert!(failures.contains(cause), "{failures}");
}

#[test]
fn ask_takes_the_context_then_the_latest_match_then_asks() {
    let sandbox = library(
        r"
inputs: []
steps:
  - {type: ask, message: Which order?, output_key: id, pattern: '(A|B)\d+'}
  - {action: look, input_mapping: {id: id}}",
    );
    let looks_up = |id: &str| format!("tools: [{{tool: look, args: {{id: {id}}}}}]");
    passes(&sandbox, "input: refund A1, context: {id: Z9}", &looks_up("Z9"));
    passes(&sandbox, "input: 'refund A1, I mean B22'", &looks_up("B22"));
    passes(&sandbox, "input: refund, turns: [wait, 是Ａ３这单]", &looks_up("A3"));
    passes(&sandbox, "input: refund", "outcome: waiting, reply: Which order?, tools: []");
    passes(&sandbox, "input: refund, turns: [a, b, c, A1]", "outcome: stopped, tools: []");
    fails(&sandbox, "input: refund", "outcome: completed", "add the user's answer to `turns`");
}

#[test]
fn ask_with_no_pattern_takes_the_next_message_whole() {
    let sandbox =
        library("steps: [{type: ask, message: Why?, output_key: why}, {action: note, input_mapping: {why: why}}]");
    passes(&sandbox, "input: refund, turns: [' ', too small]", "tools: [{tool: note, args: {why: too small}}]");
}

#[test]
fn only_a_plain_yes_gets_past_a_confirm() {
    let sandbox = library("steps: [{type: confirm, message: Pay?, on_fail: Nothing paid}, {action: pay}]");
    passes(&sandbox, "turns: ['Yes, please']", "tools: [pay]");
    passes(&sandbox, "turns: ['yes, but the other order', 好的]", "tools: [pay]");
    passes(&sandbox, "input: 'yes, refund'", "tools: [], outcome: waiting");
    passes(&sandbox, "turns: ['yes, but the other order']", "tools: [], outcome: waiting");
    passes(&sandbox, "turns: [不要, 'yes']", "tools: [], outcome: stopped, reply: Nothing paid");
    passes(&sandbox, "turns: [hm, 好吗, maybe, 'yes']", "tools: [], outcome: stopped");
}

#[test]
fn a_loop_uses_a_judges_answers_in_turn_and_checks_their_shape() {
    let sandbox = library(
        "
steps:
  - type: for_each
    items: skus
    as: sku
    steps:
      - {type: llm_judge, prompt: p, output_key: n, schema: {type: integer, minimum: 1}}
      - {action: pay, input_mapping: {sku: sku, amount: n * 0.1}}",
    );
    let both = "tools: [{tool: pay, args: {sku: a, amount: 0.3}}, {tool: pay, args: {sku: b, amount: 0.7}}]";
    passes(&sandbox, "context: {skus: [a, b]}, judge: {n: [3, 7]}", both);
    passes(&sandbox, "context: {skus: []}", "tools: [], outcome: completed");
    fails(&sandbox, "context: {skus: [a, b]}, judge: {n: [3]}", both, "the loop needs another");
    fails(&sandbox, "context: {skus: [a, b]}, judge: {n: [3, 0]}", both, "does not fit its schema");
    fails(&sandbox, "context: {skus: ab}", both, "needs a list, but `skus` is text");
}

#[test]
fn one_rounds_lookup_never_answers_for_the_next() {
    for (keeps, status) in [(", output_key: order", "order.status"), ("", "status")] {
        let sandbox = library(&format!(
            "
fallback: {{on_tool_failure: skip_and_continue}}
steps:
  - type: for_each
    items: '[1, 2]'
    as: id
    steps: [{{action: look, input_mapping: {{id: id}}{keeps}}}, {{action: pay, condition: \"{status} == 'paid'\"}}]"
        ));
        for second in ["error: down", "returns: {status: void}"] {
            let world = format!("mocks: {{look: [{{returns: {{status: paid}}}}, {{{second}}}]}}");
            assert_eq!(verdict(&sandbox, &world, "never: [x]")["tools"], json!(["look", "pay", "look"]));
        }
    }
}

#[test]
fn nested_loops_meet_the_runs_limits() {
    let nested = (0..8).fold("[]".to_string(), |inner, depth| {
        format!("[{{type: for_each, items: '[1,2,3,4,5,6,7,8,9]', as: x{depth}, steps: {inner}}}]")
    });
    fails(&library(&format!("steps: {nested}")), "judge: {}", "outcome: completed", "limit of 10,000 steps");
}

#[test]
fn the_context_cannot_answer_a_guard_that_is_meant_for_a_tool() {
    for inputs in ["", "inputs: [id]"] {
        for (keeps, status) in [(", output_key: order", "order.status"), ("", "status")] {
            let sandbox = library(&format!(
                "{inputs}
fallback: {{on_tool_failure: skip_and_continue}}
steps:
  - {{action: look, input_mapping: {{id: id}}{keeps}}}
  - {{action: pay, condition: \"{status} == 'paid'\", on_fail: unpaid}}"
            ));
            for answer in ["error: down", "returns: {status: cancelled}"] {
                let world =
                    format!("context: {{id: 1, status: paid, order: {{status: paid}}}}, mocks: {{look: {{{answer}}}}}");
                assert_eq!(verdict(&sandbox, &world, "never: [x]")["tools"], json!(["look"]), "{inputs} {answer}");
            }
        }
    }
}

#[test]
fn an_input_is_not_replaced_by_a_key_of_a_result() {
    let sandbox = library("steps: [{action: look}, {action: pay, input_mapping: {amount: amount}}]");
    let world = "context: {amount: 5}, mocks: {look: {returns: {amount: 900}}}";
    passes(&sandbox, world, "tools: [look, {tool: pay, args: {amount: 5}}]");
}

#[test]
fn time_comes_from_the_scenario_and_never_from_the_clock() {
    let sandbox = library("steps: [{action: pay, condition: \"hours_since('2026-01-04') >= 24\", on_fail: too soon}]");
    passes(&sandbox, "now: 2026-01-05T00:00:00Z", "tools: [pay]");
    passes(&sandbox, "now: 2026-01-05T07:59:00+08:00", "outcome: stopped");
    fails(&sandbox, "judge: {}", "outcome: failed", "needs a `now`");
    sandbox.write("skills/scenarios/all.yaml", "- {id: s, now: tomorrow, expect: {skill: main, tools: []}}");
    sandbox.run("replay").exits(2).complains("`tomorrow` is not a time");
}

#[test]
fn earlier_calls_are_those_of_the_session_and_of_the_run_that_succeeded() {
    let sandbox = library(
        "
fallback: {on_tool_failure: skip_and_continue}
steps:
  - {action: pay, input: {id: 1}}
  - {type: reply, message: \"{{[c.result for c in calls('pay', id=1)]}}\"}",
    );
    let earlier = "earlier_calls: [{tool: pay, args: {id: 1.0}, result: a}, {tool: pay, args: {id: 2}, result: b}]";
    passes(&sandbox, &format!("{earlier}, mocks: {{pay: {{returns: c}}}}"), r#"reply: '["a","c"]'"#);
    passes(&sandbox, &format!("{earlier}, mocks: {{pay: {{error: down}}}}"), r#"reply: '["a"]'"#);
}

#[test]
fn a_persistent_skills_constraints_bind_every_flow() {
    let sandbox = library("steps: [{action: pay, input_mapping: {amount: amount}}]");
    let rule = "constraints: [{before: [refund, pay], require: args.amount <= params.most}]";
    sandbox.skill("house", &format!("description: Rules\npersistent: true\nparams: {{most: 100}}\n{rule}"));
    passes(&sandbox, "context: {amount: 100}", "tools: [pay]");
    fails(&sandbox, "context: {amount: 5000}", "outcome: completed", "`args.amount <= params.most` of house");
}

#[test]
fn a_new_input_that_only_a_constraint_reads_is_a_major_change() {
    let sandbox = library("steps: [{action: pay}]");
    let rule = "constraints: [{before: pay, require: args.amount <= ceiling}]";
    sandbox.skill("main@1.1.0", &format!("description: Refunds\ntriggers: [refund]\nsteps: [{{action: pay}}]\n{rule}"));
    let text = sandbox.run("diff main 1.0.0 1.1.0").stdout;
    assert!(text.lines().any(|line| line.contains("major") && line.contains("ceiling")), "{text}");
}
