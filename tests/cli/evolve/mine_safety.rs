//! Mining beside live skills.

use serde_json::{Value, json};

use super::mine::mined;
use super::{led_by, record, refund_run, shop};
use crate::support::{Sandbox, project};

const GUARDED: &str = "description: Refunds an order
triggers: {keywords: [refund], examples: [please refund my order]}
inputs: [order_id]
steps:
  - {action: find_order, input_mapping: {order_id: order_id}, output_key: order}
  - {action: refund, input_mapping: {amount: order.paid}, condition: order.paid < 500, on_fail: Too much}";

fn with_live(name: &str, definition: &str) -> Sandbox {
    let sandbox = shop();
    sandbox.skill(name, definition);
    sandbox.run(&format!("promote {name} --force --reason test")).exits(0);
    sandbox
}

fn with_notice(number: usize) -> Value {
    let mut trace = refund_run(number);
    trace["calls"].as_array_mut().unwrap().push(json!({"tool": "notify", "result": "sent"}));
    trace
}

fn run(number: usize, input: &str, tools: [&str; 2]) -> Value {
    let calls = tools.map(|tool| json!({"tool": tool, "result": "ok"}));
    json!({"id": format!("{}-{number}", tools[0]), "input": input, "outcome": "success", "calls": calls})
}

#[test]
fn a_variant_is_the_next_version_and_keeps_the_guard() {
    let sandbox = with_live("refunds", GUARDED);
    record(&sandbox, (0..12).map(with_notice));
    let [next] = &mined(&sandbox)[..] else { panic!("not one candidate") };
    assert_eq!(next["name"], "refunds");
    assert_eq!(
        (&next["steps"][1]["condition"], &next["steps"][2]["tool"]),
        (&json!("order.paid < 500"), &json!("notify"))
    );
    assert!(mined(&sandbox).is_empty(), "it waits already");
    sandbox.run("evolve review show refunds").exits(0).prints("Changes from 1.0.0").prints("12 replayed");
    sandbox.run("evolve review accept refunds").exits(0).prints("refunds@1.1.0 as a draft");
    sandbox.run("replay --latest").exits(0);
    assert!(mined(&sandbox).is_empty(), "it was accepted");
}

#[test]
fn a_side_effect_that_only_some_runs_had_is_not_made_by_default() {
    let sandbox = with_live("refunds", GUARDED);
    let runs = (0..6).map(with_notice).chain((6..12).map(refund_run));
    record(&sandbox, runs.map(|trace| led_by("refunds@1.0.0", trace)));
    assert_eq!(mined(&sandbox)[0]["steps"][3]["then"][0]["tool"], "notify");
    sandbox.run("evolve review show refunds").exits(0).prints("would break 0 of 12");
}

#[test]
fn no_candidate_goes_round_a_guard_a_constraint_a_confirm_or_a_lookup() {
    for safeguard in [
        "steps: [{action: refund, condition: allowed, on_fail: No}]",
        "steps: [{action: refund}]\nconstraints: [{before: refund, require: args.amount < 5}]",
        "steps: [{type: confirm, message: Sure}, {action: refund}]",
        "steps: [{action: find_order}, {action: refund}]",
    ] {
        let sandbox = with_live("refunds", &format!("description: Refunds\ntriggers: [refund]\n{safeguard}"));
        record(&sandbox, (0..12).map(|number| run(number, "goodwill gesture for a late parcel", ["track", "refund"])));
        assert!(mined(&sandbox).iter().all(|skill| skill["name"] == "refunds"), "{safeguard}");
    }
}

#[test]
fn a_live_skill_keeps_its_messages() {
    let sandbox = with_live("refunds", GUARDED);
    let inputs = ["reserve a gift box", "reserve a gift box for me", "reserve a gift box with my refund"];
    record(&sandbox, (0..12).map(|number| run(number, inputs[number % 3], ["check_stock", "reserve"])));
    let new = mined(&sandbox)[0]["name"].as_str().unwrap().to_string();
    sandbox.run(&format!("evolve review accept {new}")).exits(0);
    sandbox.run(&format!("promote {new} --force --reason test")).exits(0);
    let taker = |input| sandbox.run(&format!("load '{input}' --format json")).json()["skills"][0]["skill"].take();
    assert_eq!((taker(inputs[2]), taker(inputs[0])), (json!("refunds"), json!(new)));
}

#[test]
fn accept_holds_a_candidate_that_a_later_skill_has_made_unsafe() {
    let sandbox = shop();
    record(&sandbox, (0..12).map(refund_run));
    let name = mined(&sandbox)[0]["name"].as_str().unwrap().to_string();
    sandbox.skill("refunds", GUARDED);
    sandbox.run("promote refunds --force --reason test").exits(0);
    let accept = sandbox.run(&format!("evolve review accept {name}")).exits(1);
    accept.prints("without the check `order.paid < 500` in `refunds`").prints("it would take");
}

#[test]
fn flows_with_one_aim_get_names_of_words() {
    let sandbox = shop();
    let jobs = [("track", "parcel late"), ("check_stock", "sold out"), ("read_notes", "promised by staff")];
    record(&sandbox, jobs.iter().flat_map(|(tool, input)| (0..4).map(move |n| run(n, input, [tool, "refund"]))));
    let mut names: Vec<_> = mined(&sandbox).iter().map(|skill| skill["name"].to_string()).collect();
    names.sort();
    assert_eq!(names.concat(), r#""refund_with_check_stock""refund_with_notes""refund_with_track""#);
}

#[test]
fn a_stored_variant_still_opens() {
    let sandbox = Sandbox::new();
    sandbox.copy(&project("tests/fixtures/variant-1"), "");
    sandbox.run("evolve review show refunds").exits(0).prints("Changes from 1.0.0").prints("notify");
    sandbox.run("evolve review accept refunds --force --reason test").exits(0).prints("refunds@1.1.0 as a draft");
}

#[test]
fn a_side_effect_made_in_place_of_the_skills_own_is_not_added_to_it() {
    let sandbox = with_live("refunds", GUARDED);
    let in_place = |number| {
        let mut trace = refund_run(number);
        trace["calls"][1]["tool"] = "refund_v2".into();
        trace
    };
    let runs = (0..6).map(in_place).chain((6..12).map(refund_run));
    record(&sandbox, runs.map(|trace| led_by("refunds@1.0.0", trace)));
    sandbox.run("evolve mine").exits(0).complains("refund_v2 in place of the skill's own side effects");
    assert!(mined(&sandbox).is_empty());
}

#[test]
fn an_added_side_effect_keeps_its_question_and_spares_the_few_who_went_without() {
    let sandbox = with_live("refunds", GUARDED);
    let asked = |number| {
        let mut trace = with_notice(number);
        trace["turns"] = json!([
            {"role": "assistant", "text": "Shall I tell the seller too?", "after_calls": 2},
            {"role": "user", "text": "yes", "after_calls": 2},
        ]);
        trace
    };
    record(&sandbox, (0..11).map(asked).chain([refund_run(11)]).map(|trace| led_by("refunds@1.0.0", trace)));
    let if_needed = &mined(&sandbox)[0]["steps"][3]["then"];
    assert_eq!((&if_needed[0]["type"], &if_needed[1]["tool"]), (&json!("confirm"), &json!("notify")));
    sandbox.run("evolve review show refunds").exits(0).prints("would break 0 of 12");
}
