//! Learning from traces. The traces here are made up, from a seed.

mod attribution;
mod formats;
mod habits;
mod hosts;
mod mine;
mod mine_dialogue;
mod mine_safety;
mod optimize;
mod prune;
mod recall;
mod record;
mod review;
mod scenarios;
mod stats;

use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

const READS: [&str; 4] = ["find_order", "check_stock", "read_notes", "track"];
const WRITES: [&str; 4] = ["refund", "refund_v2", "reserve", "notify"];

/// An empty library with a catalogue of tools.
pub fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    let tool =
        |name: &&str| json!({"name": name, "inputSchema": {}, "annotations": {"readOnlyHint": READS.contains(name)}});
    let tools: Vec<_> = READS.iter().chain(&WRITES).map(tool).collect();
    sandbox.write("skills/tools.json", json!({"tools": tools}).to_string());
    sandbox.run("init").exits(0);
    sandbox
}

pub fn lines(values: impl IntoIterator<Item = Value>) -> String {
    values.into_iter().map(|value| format!("{value}\n")).collect()
}

fn record(sandbox: &Sandbox, traces: impl IntoIterator<Item = Value>) -> Run {
    sandbox.write("new.jsonl", lines(traces)).run("evolve record new.jsonl").exits(0)
}

fn stored(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.read("skills/logs/traces.jsonl").lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

fn outcome(succeeded: bool) -> &'static str {
    if succeeded { "success" } else { "failure" }
}

/// A run that no skill led: it looks an order up, and refunds what was paid.
pub fn refund_run(number: usize) -> Value {
    let (order, paid) = (format!("A{}", 1000 + number), 20 + number * 7 % 400);
    let wordings = ["I want a refund for order", "please refund my order", "can I get a refund on order"];
    json!({
        "id": format!("refund-{number}"),
        "input": format!("{} {order}", wordings[number % 3]),
        "outcome": "success",
        "calls": [
            {"tool": "find_order", "args": {"order_id": order}, "result": {"payment": format!("pay-{number}x"), "paid": paid}},
            {"tool": "refund", "args": {"payment": format!("pay-{number}x"), "amount": paid}, "result": {"ok": true}},
        ],
    })
}

/// The same run, led by a version of a skill.
fn led_by(label: &str, mut trace: Value) -> Value {
    let (skill, version) = label.split_once('@').unwrap();
    (trace["skill"], trace["version"]) = (skill.into(), version.into());
    trace
}

/// A hundred runs of the skill. Those that did not notify the customer mostly failed.
pub fn runs_that_need_a_notice(label: &str) -> impl Iterator<Item = Value> {
    (100..200).map(|number| {
        let (mut trace, notified) = (led_by(label, refund_run(number)), number % 2 == 0);
        let notice = json!({"tool": "notify", "args": {}, "result": "sent"});
        trace["calls"].as_array_mut().unwrap().extend(notified.then_some(notice));
        trace["outcome"] = outcome(notified || number % 9 == 0).into();
        trace
    })
}

/// Moves every release back to a day long past.
pub fn age_releases(sandbox: &Sandbox) {
    let dates = regex::Regex::new(r#""at": "\d{4}"#).unwrap();
    sandbox.write("versions.json", &*dates.replace_all(&sandbox.read("versions.json"), r#""at": "2020"#));
}

#[test]
fn the_whole_loop_runs_from_traces_to_a_rollback() {
    let sandbox = shop();
    record(&sandbox, (0..12).map(refund_run)).prints("recorded 12 traces");
    let mined = sandbox.run("evolve mine --format json").exits(0).json();
    let name = mined["candidates"][0]["skill"].as_str().unwrap();
    let run = |line: &str| sandbox.run(&line.replace("NAME", name));
    let loaded = |session: usize| {
        let line = format!("load 'please refund my order A7' --session s{session} --format json");
        run(&line).exits(0).json()["skills"][0]["version"].clone()
    };

    run("evolve review").exits(0).prints("find_order → refund");
    run("evolve review show NAME").exits(0).prints("12 replayed, 0 not replayable");
    run("evolve review accept NAME").exits(0).prints("as a draft");
    assert_eq!(loaded(0), Value::Null);
    run("promote NAME").exits(1).prints("needs 7 days as a canary").prints("needs 5 recorded successes");
    run("promote NAME --canary 10").exits(0);
    record(&sandbox, (20..25).map(|number| led_by(&format!("{name}@1.0.0"), refund_run(number))));
    run("promote NAME").exits(1).prints("it has had 0.0");
    age_releases(&sandbox);
    run("promote NAME").exits(0);
    assert_eq!(loaded(1), "1.0.0");

    record(&sandbox, runs_that_need_a_notice(&format!("{name}@1.0.0")));
    run("evolve stats").exits(0).prints(&format!("skillbook evolve optimize {name}"));
    run("evolve optimize").exits(0).prints("1.1.0 always call notify after refund");
    run("evolve review accept NAME@1.1.0").exits(0);
    run("check").exits(0);
    run("promote NAME@1.1.0 --canary 50").exits(0);
    let in_canary = (2..40).find(|&session| loaded(session) == "1.1.0").unwrap();

    let failure = |number| {
        let mut trace = led_by(&format!("{name}@1.1.0"), refund_run(number));
        trace["outcome"] = "failure".into();
        trace
    };
    record(&sandbox, (300..320).map(failure));
    run("promote NAME@1.1.0 --canary 80").exits(1).prints("significantly worse");
    run("promote NAME@1.1.0 --canary 20").exits(0);
    run("rollback NAME@1.1.0").exits(0);
    assert_eq!(loaded(in_canary), "1.0.0");
    run("check").exits(0);
}
