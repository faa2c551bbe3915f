use serde_json::{Value, json};

use super::optimize::with_refunds;
use super::{led_by, outcome, record, refund_run, runs_that_need_a_notice, shop};
use crate::support::Sandbox;

fn with_a_candidate() -> (Sandbox, String) {
    let sandbox = shop();
    record(&sandbox, (0..12).map(refund_run));
    let name = sandbox.run("evolve mine --format json").json()["candidates"][0]["skill"].as_str().unwrap().into();
    (sandbox, name)
}

/// A refund of a large order mostly fails. Every tenth trace lacks the look-up.
fn with_a_fix() -> Sandbox {
    let sandbox = with_refunds();
    let run = |number: usize| {
        let mut trace = led_by("refunds@1.0.0", refund_run(number));
        let is_small = trace["calls"][0]["result"]["paid"].as_u64() < Some(250);
        trace["outcome"] = outcome(is_small || number == 50).into();
        let calls = trace["calls"].as_array_mut().unwrap();
        calls.insert(1, json!({"tool": "read_notes", "result": "none"}));
        calls.push(json!({"tool": "reserve", "result": "done"}));
        calls.drain(..usize::from(number % 10 == 9));
        trace
    };
    record(&sandbox, (0..100).map(run));
    sandbox.run("evolve optimize").exits(0).prints("1 candidate");
    sandbox
}

#[test]
fn a_rejection_is_remembered() {
    let (sandbox, name) = with_a_candidate();
    sandbox.run(&format!("evolve review reject {name} --reason 'needs a person'")).exits(0);
    record(&sandbox, (20..40).map(refund_run));
    sandbox.run("evolve mine").exits(0).prints("nothing new");
    sandbox.run("evolve review").exits(0).prints("nothing awaits review");

    let sandbox = with_a_fix();
    sandbox.run("evolve review reject refunds").exits(0);
    sandbox.run("evolve optimize").exits(0).prints("that was rejected").prints("no new candidate");
}

#[test]
fn a_candidate_that_conflicts_is_held_unless_forced() {
    let (sandbox, name) = with_a_candidate();
    let triggers = &sandbox.read_json(&format!("skills/candidates/{name}/v1.0.0.json"))["triggers"];
    sandbox.skill("rival", &format!("description: Refund.\ntriggers: {triggers}\nsteps: [{{action: track}}]"));
    sandbox.run(&format!("evolve review accept {name}")).exits(1).prints("trigger-overlap").prints("held:");
    assert!(!sandbox.path(&format!("skills/definitions/{name}")).exists());
    sandbox.run(&format!("evolve review accept {name} --force")).exits(2);
    sandbox.run(&format!("evolve review accept {name} --force --reason 'rival is going'")).exits(0);
}

#[test]
fn a_shadow_run_counts_what_changes_breaks_and_cannot_be_replayed() {
    let sandbox = with_a_fix();
    let shadow = sandbox.run("evolve review show refunds --format json").exits(0).json()["shadow"].take();
    assert_eq!((&shadow["replayed"], &shadow["not_replayable"]), (&json!(90), &json!(10)));
    assert_eq!(shadow["failures_changed"]["count"], shadow["failures"]);
    assert_eq!(shadow["successes_broken"], json!({"count": 1, "ids": ["refund-50"]}));
    sandbox.run("evolve review show refunds").prints("this is no success rate");
}

#[test]
fn a_fix_needs_enough_shadow_runs() {
    let sandbox = with_a_fix();
    sandbox.write("skills/config.yaml", "evolve: {shadow_runs: 91}");
    sandbox.run("evolve review accept refunds").exits(1).prints("a fix needs 91 shadow runs, and has 90");
    sandbox.write("skills/config.yaml", "").run("evolve review accept refunds").exits(0);
    assert_eq!(sandbox.read_json("versions.json")["skills"]["refunds"]["stable"], "1.0.0");
}

#[test]
fn probation_is_a_setting_and_force_is_marked() {
    let (sandbox, name) = with_a_candidate();
    sandbox.run(&format!("evolve review accept {name}")).exits(0);
    sandbox.write("skills/config.yaml", "evolve: {canary_days: 0, canary_successes: 0}");
    sandbox.run(&format!("promote {name} --dry-run")).exits(0);
    sandbox.write("skills/config.yaml", "").run(&format!("promote {name} --force --reason 'read it twice'")).exits(0);
    assert_eq!(sandbox.read_json("versions.json")["skills"][&name]["history"][0]["forced"], json!(["evidence"]));
}

#[test]
fn the_gate_refuses_a_persons_canary_too_when_it_is_significantly_worse() {
    let sandbox = with_refunds();
    let next = sandbox.read("skills/definitions/refunds/v1.0.0.yaml").replace("an order", "one order");
    sandbox.write("skills/definitions/refunds/v1.0.1.yaml", next).run("promote refunds --canary 10").exits(0);
    record(&sandbox, (0..50).map(|number| led_by("refunds@1.0.0", refund_run(number))));
    let canary_runs: Vec<Value> = runs_that_need_a_notice("refunds@1.0.1").collect();
    record(&sandbox, canary_runs[..2].to_vec());
    sandbox.run("promote refunds --dry-run").exits(1).prints("significantly worse");
    record(&sandbox, (200..260).map(|number| led_by("refunds@1.0.1", refund_run(number))));
    sandbox.run("promote refunds").exits(0).prints("succeeded in 61 of 62 recorded runs, and stable in 50 of 50");
}

#[test]
fn the_scenarios_of_a_renamed_candidate_follow_it() {
    let (sandbox, name) = with_a_candidate();
    sandbox.edit(&format!("skills/candidates/{name}/v1.0.0.json"), &name, "money_back");
    sandbox.run("evolve review accept money_back").exits(0);
    sandbox.run("check").exits(0);
    assert!(!sandbox.read("skills/scenarios/evolved/money_back-1.0.0.yaml").contains(&name));
}
