use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{led_by, record, shop};
use crate::support::{Sandbox, project};

const REFUNDS: &str = r"
description: Refund an order.
triggers: {keywords: [refund]}
inputs: []
fallback: {on_tool_failure: reply_and_escalate}
steps:
  - {id: which, type: ask, message: Which order, output_key: order_id, pattern: 'A\d+'}
  - {id: find, type: tool_call, tool: find_order, input_mapping: {order_id: order_id}, output_key: order}
  - {id: small, type: reply, condition: order.paid <= 500, on_fail: That is too much., message: I can do that.}
  - {id: sure, type: confirm, message: Shall I refund it}
  - {id: pay, type: tool_call, tool: refund, input_mapping: {to: order.email, amount: order.paid}}";

const FOLDER: &str = "skills/scenarios/recorded";

fn with_refunds() -> Sandbox {
    let sandbox = shop();
    sandbox.skill("refunds", REFUNDS).run("promote refunds").exits(0);
    sandbox
}

fn refunded(id: &str, input: &str, paid: u32) -> Value {
    let order = json!({"email": "ann@example.org", "paid": paid, "note": "ask bob@example.org"});
    let trace = json!({
        "id": id,
        "input": input,
        "outcome": "success",
        "turns": [
            {"role": "assistant", "text": "Shall I refund it?", "after_calls": 1},
            {"role": "user", "text": "Yes, go ahead and send it to ann@example.org", "after_calls": 1},
        ],
        "calls": [
            {"tool": "find_order", "args": {"order_id": "A1"}, "result": order},
            {"tool": "refund", "args": {"to": "ann@example.org", "amount": paid}, "result": "done"},
        ],
    });
    led_by("refunds@1.0.0", trace)
}

fn turned_down(id: &str) -> Value {
    let mut trace = refunded(id, "refund A1 please", 900);
    trace["calls"].as_array_mut().unwrap().pop();
    trace
}

fn files(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let entries = std::fs::read_dir(sandbox.path(FOLDER)).into_iter().flatten();
    let paths = entries.map(|entry| format!("{FOLDER}/{}", entry.unwrap().file_name().display()));
    paths.map(|path| (path.clone(), sandbox.read(&path))).collect()
}

fn traffic() -> Vec<Value> {
    let copies = (0..30).map(|number| refunded(&format!("copy-{number}"), &format!("refund A1, ticket {number}"), 80));
    copies.chain([refunded("other", "the lamp A1 came broken so I expect a refund", 20), turned_down("rare")]).collect()
}

#[test]
fn what_is_new_comes_first_and_near_copies_are_dropped() {
    let sandbox = with_refunds();
    record(&sandbox, traffic());
    sandbox.run("evolve scenarios --limit 2").exits(0).prints("2 scenarios written; the limit is reached");
    let first = files(&sandbox).into_values().collect::<String>();
    assert!(first.contains("trace: rare") && first.contains("trace: copy-0"), "{first}");

    sandbox.run("evolve scenarios --skill refunds").exits(0).prints("1 scenario written, 2 from before");
    assert!(files(&sandbox).values().any(|text| text.contains("trace: other")));
    assert_eq!(sandbox.run("replay --format json").exits(0).json()["passed"], 3);
    sandbox.run("check").exits(0);

    sandbox.edit("skills/definitions/refunds/v1.0.0.yaml", "<= 500", "<= 5000");
    sandbox.run("replay").exits(1).prints("expected the outcome stopped");
}

#[test]
fn one_value_has_one_stand_in_and_the_same_log_gives_the_same_files() {
    let (sandbox, twin) = (with_refunds(), with_refunds());
    for library in [&sandbox, &twin] {
        record(library, traffic());
        library.run("evolve scenarios").exits(0);
    }
    let written = files(&sandbox);
    assert_eq!(written, files(&twin));
    sandbox.run("evolve scenarios").exits(0).prints("0 scenarios written, 3 from before");
    assert_eq!(written, files(&sandbox));

    record(&sandbox, [refunded("late", "my gift A1 never turned up, refund that", 5)]);
    sandbox.run("evolve scenarios").exits(0).prints("1 scenario written");
    let all: String = files(&sandbox).into_values().collect();
    assert!(!all.contains("example.org"), "{all}");
    let stand_in = regex::Regex::new("<email:[a-z]+>").unwrap();
    let stand_ins: std::collections::HashSet<_> = stand_in.find_iter(&all).map(|it| it.as_str()).collect();
    assert_eq!(stand_ins.len(), 2, "{all}");
}

#[test]
fn a_run_that_disagrees_is_reported_and_not_written() {
    let sandbox = with_refunds();
    let mut unasked = refunded("unasked", "refund A1", 80);
    unasked["turns"][1]["text"] = "no, wait".into();
    let mut twice = refunded("extra", "refund A1", 80);
    twice["calls"].as_array_mut().unwrap().push(json!({"tool": "notify", "result": "sent"}));
    let mut failed = refunded("failed", "refund A1", 80);
    failed["outcome"] = "failure".into();
    let mut silent = refunded("silent", "refund A1", 80);
    silent["turns"] = json!([]);
    record(&sandbox, [refunded("large", "refund A1", 900), unasked, twice, failed, silent]);

    let report = sandbox.run("evolve scenarios --format json").exits(0).json();
    let groups = report["disagreements"].as_array().unwrap();
    for (group, (trace, named)) in groups.iter().zip([("large", "small"), ("unasked", "sure"), ("extra", "notify")]) {
        assert_eq!(group["traces"], json!([trace]));
        assert!(group["why"].as_str().unwrap().contains(named), "{group}");
    }
    assert_eq!((groups.len(), &report["failed"]), (3, &json!(1)));
    assert_eq!(report["incomplete"][0]["traces"], json!(["silent"]));
    assert!(files(&sandbox).is_empty());
    sandbox.run("evolve scenarios").exits(0).prints("needs 1 more run that follows its flow: refunds");
}

#[test]
fn a_value_that_the_user_contradicts_is_a_disagreement_and_one_never_said_is_assumed() {
    let sandbox = with_refunds();
    record(&sandbox, [refunded("wrong-order", "refund A2", 80), refunded("unsaid", "refund my lamp", 80)]);
    let report = sandbox.run("evolve scenarios --format json").exits(0).json();
    assert_eq!(report["disagreements"][0]["traces"], json!(["wrong-order"]));
    assert_eq!(report["disagreements"][0]["why"], "the run uses another `order_id` than the user gave");
    let [text] = &Vec::from_iter(files(&sandbox).into_values())[..] else { panic!("not one scenario") };
    let scenarios: Value = serde_yaml::from_str(text).unwrap();
    assert_eq!(scenarios[0]["metadata"]["assumed"][0], "order_id");
}

#[test]
fn an_edited_file_stays_as_it_is() {
    let sandbox = with_refunds();
    record(&sandbox, [turned_down("rare")]);
    sandbox.run("evolve scenarios").exits(0);
    let (path, text) = files(&sandbox).pop_first().unwrap();
    for edited in [text.replace("outcome: stopped", "outcome: completed"), "# Not wanted.\n".into()] {
        assert_ne!(edited, text);
        sandbox.write(&path, &edited).run("evolve scenarios").exits(0).prints("0 scenarios written");
        assert_eq!(files(&sandbox), BTreeMap::from([(path.clone(), edited)]));
    }
}

#[test]
fn a_lookup_from_an_earlier_task_serves_and_a_judges_answer_is_marked_as_assumed() {
    let sandbox = shop();
    let judge = "{id: why, type: llm_judge, prompt: Why, choices: [whim, broken], output_key: why}";
    let guarded = REFUNDS.replace("  - {id: small", &format!("  - {judge}\n  - {{id: small"));
    sandbox.skill("refunds", &guarded.replace("order.paid <= 500", "why == 'broken'")).run("promote refunds").exits(0);
    let mut task = refunded("second", "refund A1", 80);
    let lookup = task["calls"].as_array_mut().unwrap().remove(0);
    task["session"] = "s".into();
    task["turns"].as_array_mut().unwrap().iter_mut().for_each(|turn| turn["after_calls"] = 0.into());
    record(&sandbox, [json!({"session": "s", "input": "hello", "calls": [lookup]}), task]);

    sandbox.run("evolve scenarios").exits(0).prints("1 scenario written");
    let (_, text) = files(&sandbox).pop_first().unwrap();
    assert!(text.contains("why: broken") && text.contains("assumed:"), "{text}");
    sandbox.run("replay").exits(0);
}

#[test]
fn stored_scenarios_and_their_key_keep_working() {
    let sandbox = with_refunds();
    sandbox.copy(&project("tests/fixtures/recorded-1"), "skills");
    let stored = files(&sandbox);
    assert_eq!(sandbox.run("replay --format json").exits(0).json()["passed"], 1);

    record(&sandbox, [turned_down("rare"), refunded("stored", "refund A1", 80)]);
    sandbox.run("evolve scenarios").exits(0).prints("1 scenario written, 1 from before");
    let stand_in = regex::Regex::new("<email:[a-z]+>").unwrap().find(stored.values().next().unwrap()).unwrap();
    assert!(files(&sandbox).values().all(|text| text.contains(stand_in.as_str())));
}
