use serde_json::{Value, json};

use super::{led_by, outcome, record, refund_run, shop};

#[test]
fn each_version_has_its_rate_interval_latency_feedback_and_trend() {
    let sandbox = shop();
    let run = |number: usize| {
        let at = format!("2026-01-0{}T09:00:00Z", 1 + number / 10);
        let (outcome, time) = (outcome(number < 15), 100 * (number + 1));
        led_by(
            "a@1.0.0",
            json!({"input": "x", "calls": [], "outcome": outcome, "at": at, "duration_ms": time, "feedback": 1}),
        )
    };
    record(&sandbox, (0..20).map(run));
    let usage = sandbox.run("evolve stats --format json").exits(0).json()["skills"][0].take();
    let figures =
        ["uses", "success_rate", "interval", "median_ms", "p95_ms", "feedback", "trend"].map(|key| &usage[key]);
    assert_eq!(json!(figures), json!([20, 0.75, [0.531, 0.888], 1000.0, 1900.0, 1.0, [1.0, 0.5]]));
    sandbox.run("evolve stats").prints("75% (53–89)").prints("█▅");
}

#[test]
fn a_team_with_only_tools_sees_them_and_their_sequences() {
    let sandbox = shop();
    sandbox.run("evolve stats").exits(0).prints("no traces are recorded yet");
    record(&sandbox, (0..7).map(refund_run));
    let report = sandbox.run("evolve stats --format json").exits(0).json();
    assert_eq!(report["tools"][0], json!({"tool": "find_order", "calls": 7, "errors": 0}));
    assert_eq!(report["sequences"][0]["tools"], json!(["find_order", "refund"]));
}

#[test]
fn each_kind_of_advice_names_its_skills() {
    let sandbox = shop();
    for name in ["parcel", "coupon", "invoice"] {
        let steps = "steps: [{action: find_order}, {action: track}]";
        sandbox.skill(name, &format!("description: About a {name}.\ntriggers: {{keywords: [{name}]}}\n{steps}"));
    }
    sandbox.run("promote parcel coupon invoice").exits(0);
    for _ in 0..5 {
        sandbox.run("load 'my parcel and my coupon'").exits(0);
        sandbox.run("load 'will it snow tomorrow'").exits(0);
    }
    let run = |number| led_by("parcel@1.0.0", json!({"input": "parcel", "calls": [], "outcome": outcome(number < 9)}));
    record(&sandbox, (0..20).map(run));
    let report = sandbox.run("evolve stats --format json").exits(0).json();
    let advice: Value =
        report["advice"].as_array().unwrap().iter().map(|it| json!([it["kind"], it["skills"]])).collect();
    assert_eq!(
        advice,
        json!([
            ["never-retrieved", ["invoice"]],
            ["failing", ["parcel"]],
            ["loaded-together", ["coupon", "parcel"]],
            ["shared-steps", ["coupon", "invoice", "parcel"]],
            ["untaken", []],
        ])
    );
}

#[test]
fn a_follow_up_in_a_session_is_not_untaken() {
    let sandbox = shop();
    sandbox
        .skill("parcel", "description: About a parcel.\ntriggers: {keywords: [parcel]}")
        .run("promote parcel")
        .exits(0);
    sandbox.run("load 'my parcel' --session a").exits(0);
    (0..5).for_each(|_| _ = sandbox.run("load 'yes, tomorrow' --session a").exits(0));
    assert_eq!(sandbox.run("evolve stats --format json").exits(0).json()["advice"], json!([]));
}

#[test]
fn a_rule_that_the_records_cannot_decide_is_not_passed_over_in_silence() {
    let sandbox = shop();
    let steps = "steps: [{action: refund, condition: \"today() < '2026-01-01'\", on_fail: Too late}]";
    sandbox.skill("refunds", &format!("description: Refunds\ntriggers: [refund]\n{steps}"));
    sandbox.run("promote refunds --force --reason test").exits(0);
    record(&sandbox, (0..3).map(|number| led_by("refunds@1.0.0", refund_run(number))));
    for command in ["evolve stats", "evolve optimize", "report"] {
        sandbox.run(command).exits(0).complains("a rule could not be decided for 3 calls");
        let dated = sandbox.run(&format!("{command} --now 2026-02-01T00:00:00Z")).exits(0);
        assert!(!dated.stderr.contains("could not be decided"), "{}", dated.stderr);
    }
}
