//! What `show`, `export`, `load`, `diff`, coverage and mutation make of asks, confirms and loops.

use serde_json::{Value, json};

use crate::support::Sandbox;

const REFUND: &str = "
description: Refunds items
triggers: [refund]
steps:
  - {id: which, type: ask, message: 'Which order?', output_key: order_id, pattern: 'A[0-9]+'}
  - {action: look, input_mapping: {id: order_id}, output_key: order}
  - type: for_each
    items: '[line for line in order.lines if line.price > 0]'
    as: item
    steps:
      - {id: sure, type: confirm, message: 'Refund {{item.price}}?', on_fail: Kept}
      - {type: reply, message: Refunding}
      - {action: pay, input_mapping: {amount: item.price}}
constraints:
  - {text: Known orders only., before: [look, pay], require: order_id != ''}";

#[test]
fn show_draws_them() {
    let sandbox = Sandbox::new();
    sandbox.skill("refund", REFUND);
    insta::assert_snapshot!(sandbox.run("show refund").exits(0).stdout, @r#"
    refund@1.0.0  skills/definitions/refund/v1.0.0.yaml
    Refunds items

    keywords   refund

    Flow
    ├─ ask "Which order?" if unknown, matching /A[0-9]+/ → order_id  #which
    ├─ look(id: order_id) → order
    └─ for each item in [line for line in order.lines if line.price > 0]
       ├─ confirm "Refund {{item.price}}?", else stop with "Kept"  #sure
       ├─ reply "Refunding"
       └─ pay(amount: item.price)

    Constraints
    - Known orders only. [before look, pay: order_id != '']
    "#);
}

#[test]
fn a_model_is_told_of_them() {
    let sandbox = Sandbox::new();
    sandbox.skill("refund", REFUND);
    sandbox.run("export out").exits(0);
    let exported = std::fs::read_to_string(sandbox.path("out/refund/SKILL.md")).unwrap();
    for text in [exported, sandbox.run("load refund").exits(0).stdout] {
        for part in ["already know `order_id`", "For each `item`", "only after a plain yes", "   3. Call `pay`"] {
            assert!(text.contains(part), "no {part:?} in {text}");
        }
    }
}

#[test]
fn a_confirm_that_becomes_a_reply_needs_a_major_version() {
    let sandbox = Sandbox::new();
    let next = REFUND.replace("type: confirm", "type: reply").replace(", on_fail: Kept", "");
    sandbox.skill("refund", REFUND);
    sandbox.write("skills/definitions/refund/v1.0.1.yaml", format!("name: refund\nversion: 1.0.1{next}"));
    let report = sandbox.run("diff refund 1.0.0 1.0.1 --format json").exits(0).json();
    assert_eq!(report["required_bump"], "major");
    assert_eq!(report["changes"][0]["path"], "steps[2].steps[0]");
}

#[test]
fn an_export_can_be_imported_with_its_steps_as_instructions() {
    let sandbox = Sandbox::new();
    sandbox.skill("refund", REFUND).run("export out").exits(0);
    let other = Sandbox::new();
    other.skill("other", "description: Greets\ntriggers: [hello]").copy(&sandbox.path("out"), "in");
    other.run("import in").exits(0);
    assert_eq!(other.read("skills/definitions/refund/v1.0.0/SKILL.md"), sandbox.read("out/refund/SKILL.md"));
}

/// A scenario in which the order has lines at these prices.
fn scenario(id: &str, input: &str, turns: &str, prices: &[u32], expect: &str) -> String {
    let lines: Value = prices.iter().map(|price| json!({"price": price})).collect();
    let mocks = format!("{{look: {{returns: {{lines: {lines}}}}}, pay: {{returns: {{}}}}}}");
    format!("- {{id: {id}, input: {input}, turns: {turns}, mocks: {mocks}, expect: {{skill: refund, {expect}}}}}\n")
}

/// The messages of the points that are not covered, and of the edits that are not caught.
fn blind_spots(sandbox: &Sandbox, scenarios: &[String]) -> [Vec<String>; 2] {
    sandbox.write("skills/scenarios/all.yaml", scenarios.concat());
    let report = sandbox.run("replay --coverage --mutate --format json").exits(0).json();
    [&report["coverage"]["uncovered"], &report["mutation"]["missed"]]
        .map(|list| list.as_array().unwrap().iter().map(|spot| spot["message"].as_str().unwrap().into()).collect())
}

#[test]
fn coverage_and_mutation_ask_for_each_answer_and_for_several_items() {
    let sandbox = Sandbox::new();
    sandbox.skill("refund", REFUND.split("constraints:").next().unwrap());

    let mut scenarios = vec![scenario("empty", "refund A1", "[]", &[], "tools: [look]")];
    let [uncovered, missed] = blind_spots(&sandbox, &scenarios);
    assert!(uncovered.contains(&"the loop steps[2] never has an item".into()), "{uncovered:?}");
    assert!(missed.iter().any(|edit| edit.starts_with("looping over only the first")), "{missed:?}");
    assert!(missed.contains(&"dropping the call of pay".into()), "{missed:?}");

    scenarios.push(scenario("one", "refund A1", "['yes']", &[5], "tools: [look, pay]"));
    let [uncovered, missed] = blind_spots(&sandbox, &scenarios);
    assert_eq!(uncovered, ["step `which` never has to ask", "step `sure` never gets a no"]);
    assert_eq!(missed.len(), 4, "{missed:?}");
    assert!(missed[0].starts_with("looping over only the first") && missed[1].contains(">= 0"), "{missed:?}");
    assert_eq!(missed[2..], ["dropping the confirm `sure`", "calling pay before the confirm `sure`"]);

    scenarios.push(scenario("declined", "refund", "[A1, 'no']", &[5], "tools: [look], outcome: stopped"));
    scenarios.push(scenario(
        "several",
        "refund A1",
        "['yes', 'yes']",
        &[5, 0, 7],
        "tools: [look, pay, pay], outcome: completed",
    ));
    assert_eq!(blind_spots(&sandbox, &scenarios), [[""; 0]; 2]);
}

#[test]
fn a_persistent_constraint_is_mutated_tool_by_tool_against_other_skills() {
    let sandbox = Sandbox::new();
    let steps = "[{action: pay, input_mapping: {amount: cash}}, {action: gift, input_mapping: {amount: 1}}]";
    sandbox.skill("refund", &format!("description: Refunds\ntriggers: [refund]\nsteps: {steps}"));
    let rule = "{text: Stay small., before: [pay, gift, uncalled], require: args.amount <= 100}";
    sandbox.skill("limits", &format!("description: Limits\npersistent: true\nconstraints: [{rule}]"));
    let paying = |cash: u32, expect: &str| {
        format!("- {{id: s{cash}, input: refund, context: {{cash: {cash}}}, expect: {{skill: refund, {expect}}}}}\n")
    };
    let unchecked = |tool| format!("dropping the check of `args.amount <= 100` before {tool}");

    let [_, missed] = blind_spots(&sandbox, &[paying(5, "tools: [pay, gift]")]);
    let moved = "requiring `args.amount < 100` for `args.amount <= 100`".to_string();
    assert_eq!(missed, [unchecked("pay"), unchecked("gift"), moved]);

    let [_, missed] =
        blind_spots(&sandbox, &[paying(100, "tools: [pay, gift]"), paying(101, "tools: [], outcome: failed")]);
    assert_eq!(missed, [unchecked("gift")]);
}

#[test]
fn a_constraint_behind_the_flows_own_guard_is_only_negated() {
    let sandbox = Sandbox::new();
    let step = "{action: pay, input_mapping: {amount: amount}, condition: amount < 100, on_fail: Too much}";
    let rule = "{text: Stay small., before: [pay, gift], require: args.amount < 100}";
    sandbox
        .skill("refund", &format!("description: Refunds\ntriggers: [refund]\nsteps: [{step}]\nconstraints: [{rule}]"));
    let refused = "- {id: s, input: refund, context: {amount: 100}, expect: {skill: refund, outcome: stopped}}";
    let [_, missed] = blind_spots(&sandbox, &[refused.into()]);
    assert_eq!(missed, ["dropping the call of pay", "negating `args.amount < 100` before pay"]);
}
