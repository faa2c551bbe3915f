//! What mining makes of questions, repeats and greetings.

use serde_json::{Value, json};

use super::mine::mined;
use super::{record, refund_run, shop};
use crate::support::Sandbox;

fn kinds(skill: &Value) -> Vec<&str> {
    skill["steps"].as_array().unwrap().iter().map(|step| step["type"].as_str().unwrap()).collect()
}

/// Mines one candidate, which must replay on all its runs, be accepted, and pass its own scenarios.
fn accepted(sandbox: &Sandbox, traces: impl Iterator<Item = Value>) -> Value {
    record(sandbox, traces);
    let [skill] = &mined(sandbox)[..] else { panic!("not one candidate") };
    let name = skill["name"].as_str().unwrap();
    sandbox.run(&format!("evolve review show {name}")).prints("12 replayed, 0 not").prints("break 0 of 12");
    sandbox.run(&format!("evolve review accept {name}")).exits(0);
    assert!(sandbox.read(&format!("skills/scenarios/evolved/{name}-1.0.0.yaml")).contains("outcome: completed"));
    sandbox.run("replay --latest").exits(0);
    skill.clone()
}

fn turn(role: &str, text: &str, after_calls: usize) -> Value {
    json!({"role": role, "text": text, "after_calls": after_calls})
}

fn conversation(number: usize, confirms: bool) -> Value {
    let mut trace = refund_run(number);
    trace["input"] = "Hi there! I want a refund".into();
    let mut turns = vec![turn("assistant", "Which order?", 0), turn("user", &format!("It is A{}.", 1000 + number), 0)];
    if confirms {
        turns.extend([turn("assistant", "Shall I refund it?", 1), turn("user", "Yes, go ahead please", 1)]);
    }
    trace["turns"] = turns.into();
    trace
}

#[test]
fn what_users_were_always_asked_is_asked_and_confirmed() {
    let skill = accepted(&shop(), (0..12).map(|number| conversation(number, true)));
    assert_eq!(kinds(&skill), ["ask", "tool_call", "confirm", "tool_call"]);
    let pattern = regex::Regex::new(skill["steps"][0]["pattern"].as_str().unwrap()).unwrap();
    assert_eq!(pattern.find("订单B77号").unwrap().as_str(), "B77");
    assert_eq!((&skill["inputs"], &skill["triggers"]["examples"]), (&json!([]), &json!(["I want a refund"])));

    let skill = accepted(&shop(), (0..12).map(|number| conversation(number, number % 2 == 0)));
    assert_eq!(kinds(&skill), ["ask", "tool_call", "tool_call"]);
}

/// An order has four items at most, of which the first `refunded` are refunded.
fn by_item(number: usize, refunded: usize) -> Value {
    let skus: Vec<_> = (0..2 + number % 3).map(|item| format!("sku-{number}-{item}")).collect();
    let items: Vec<_> = skus.iter().map(|sku| json!({"sku": sku})).collect();
    let mut calls = vec![json!({"tool": "find_order", "result": {"items": items}})];
    calls.extend(skus.iter().take(refunded).map(|sku| json!({"tool": "refund", "args": {"sku": sku}, "result": "ok"})));
    let mut trace = refund_run(number);
    trace["calls"] = calls.into();
    trace
}

#[test]
fn a_call_for_each_item_is_a_loop() {
    let all = accepted(&shop(), (0..12).map(|number| by_item(number, 4)));
    assert_eq!(all["steps"][1]["items"], "find_order_result.items");
    assert_eq!(all["steps"][1]["steps"][0]["input_mapping"], json!({"sku": "item.sku"}));

    let some = accepted(&shop(), (0..12).map(|number| by_item(number, 2)));
    assert_eq!(kinds(&some), ["tool_call", "llm_judge", "for_each"]);

    let all_but_once = accepted(&shop(), (0..12).map(|number| by_item(number, if number == 2 { 1 } else { 4 })));
    assert_eq!(kinds(&all_but_once), ["tool_call", "llm_judge", "for_each"]);
}

#[test]
fn a_number_is_told_by_its_length_and_a_chinese_noun_is_no_keyword_for_a_change() {
    let run = |number: usize| {
        let order = (770_000 + number).to_string();
        let mut trace = refund_run(number);
        trace["input"] = ["账单，退款", "退款，账单", "麻烦退款。账单"][number % 3].into();
        trace["turns"] = json!([turn("assistant", "哪个订单？", 0), turn("user", &format!("是{order}"), 0)]);
        trace["calls"][0]["args"]["order_id"] = order.into();
        trace
    };
    let skill = accepted(&shop(), (0..12).map(run));
    let pattern = regex::Regex::new(skill["steps"][0]["pattern"].as_str().unwrap()).unwrap();
    assert_eq!(pattern.find("退3件，单号770099").unwrap().as_str(), "770099");
    assert_eq!(skill["triggers"]["keywords"], json!(["退款"]));
}

#[test]
fn several_calls_for_each_item_are_one_loop() {
    let run = |number: usize| {
        let orders: Vec<_> = (0..2 + number % 2).map(|order| refund_run(10 * number + order)).collect();
        let ids: Vec<_> = orders.iter().map(|it| it["calls"][0]["args"]["order_id"].as_str().unwrap()).collect();
        let calls: Vec<_> = orders.iter().flat_map(|it| it["calls"].as_array().unwrap()).collect();
        json!({"id": number, "input": format!("refund {}", ids.join(" and ")), "outcome": "success", "calls": calls})
    };
    let skill = accepted(&shop(), (0..12).map(run));
    assert_eq!(kinds(&skill), ["llm_judge", "for_each"]);
    assert_eq!(skill["steps"][1]["steps"][1]["input_mapping"]["amount"], "find_order_result.paid");
}

#[test]
fn a_retry_or_a_further_page_is_no_loop() {
    let run = |number: usize| {
        let mut trace = refund_run(number);
        let calls = trace["calls"].as_array_mut().unwrap();
        let (mut next_page, mut failed) = (calls[0].clone(), calls[1].clone());
        (next_page["args"]["page"], failed["error"]) = (2.into(), "busy".into());
        calls.splice(1..1, [next_page, failed]);
        trace
    };
    assert_eq!(kinds(&accepted(&shop(), (0..12).map(run))), ["tool_call", "tool_call"]);
}

#[test]
fn the_request_after_a_greeting_is_the_trigger() {
    let run = |number: usize| {
        let mut trace = refund_run(number);
        trace["turns"] = json!([turn("assistant", "Hello", 0), turn("user", trace["input"].as_str().unwrap(), 0)]);
        trace["input"] = "Good morning, how are you?".into();
        trace
    };
    let triggers = accepted(&shop(), (0..12).map(run))["triggers"].to_string();
    assert!(triggers.contains("refund my order") && !triggers.contains("morning"), "{triggers}");
}

#[test]
fn too_little_data_is_told_with_what_it_lacks() {
    let sandbox = shop();
    record(&sandbox, (0..2).map(refund_run));
    sandbox.run("evolve mine").exits(0).prints("1 more success").prints("find_order → refund");
    let failure = |number| {
        let mut trace = refund_run(number);
        trace["outcome"] = "failure".into();
        trace
    };
    record(&sandbox, (2..5).map(failure));
    assert_eq!(sandbox.run("evolve mine --format json").json()["too_few"][0]["successes_needed"], 5);
    record(&sandbox, (5..9).map(refund_run));
    assert!(mined(&sandbox).is_empty());
    record(&sandbox, [refund_run(9)]);
    assert_eq!(mined(&sandbox).len(), 1);
}

#[test]
fn a_request_for_another_job_is_no_trigger() {
    let handed_over = |number: usize| {
        let calls = json!([{"tool": "find_order", "result": "old"}, {"tool": "notify", "args": {"text": format!("case {number}")}}]);
        let turns = [turn("assistant", "It is too late.", 1), turn("user", "I see. Then notify your manager.", 1)];
        json!({"id": number, "input": "I want a refund", "outcome": "success", "calls": calls, "turns": turns})
    };
    let skill = accepted(&shop(), (0..12).map(handed_over).chain([refund_run(0)]));
    assert_eq!(skill["triggers"]["examples"], json!(["Then notify your manager."]));
    assert_eq!((kinds(&skill), &skill["inputs"]), (vec!["tool_call", "llm_judge", "tool_call"], &json!([])));
}
