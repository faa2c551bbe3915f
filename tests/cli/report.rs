//! What the report says. tests/browser has how it looks and behaves.

use regex::Regex;
use serde_json::{Value, json};

use crate::support::Sandbox;

const PAY: &str = "description: Pays. Use when asked to pay.
triggers: {keywords: [pay]}
steps:
  - {id: look, type: tool_call, tool: find, output_key: order}
  - {id: send, type: tool_call, tool: transfer, condition: order.open, on_fail: Closed.}
  - {id: thank, type: reply, message: Paid.}";

/// The markup of one page of a fresh report.
fn page(sandbox: &Sandbox, id: &str) -> String {
    sandbox.run("report --out out.html").exits(0).prints("wrote out.html");
    let html = sandbox.read("out.html");
    let rest = html.split_once(&format!(" id=\"{id}\">")).unwrap().1;
    rest[..Regex::new("</section>|</article>").unwrap().find(rest).unwrap().start()].into()
}

/// Without its tags.
#[track_caller]
fn assert_says(html: &str, expected: &str) {
    let text = Regex::new("<[^>]*>").unwrap().replace_all(html, " ");
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(text.contains(expected), "no {expected:?} in:\n{text}");
}

fn step_classes(html: &str) -> Vec<String> {
    Regex::new("class=\"step ([^\"]*)\"").unwrap().captures_iter(html).map(|found| found[1].trim().into()).collect()
}

fn log(sandbox: &Sandbox, runs: impl IntoIterator<Item = Value>) {
    sandbox.write("skills/logs/traces.jsonl", runs.into_iter().map(|run| format!("{run}\n")).collect::<String>());
}

#[test]
fn coverage_and_a_failing_scenario_are_on_their_steps() {
    let sandbox = Sandbox::new();
    let scenario = "- {id: closed, input: pay, mocks: {find: {returns: {open: false}}}, expect: {outcome: completed}}";
    sandbox.skill("pay", PAY).write("skills/scenarios/pay.yaml", scenario);
    let html = page(&sandbox, "skill-pay");
    assert_eq!(step_classes(&html), ["covered", "unreached failing", "unreached"]);
    assert_says(&html, "failing scenario closed ends here");

    let coverage = &sandbox.run("replay --coverage --format json").json()["coverage"];
    let expected = format!("scenarios reach {} of the {} parts", coverage["covered"], coverage["total"]);
    assert_says(&html, &expected);
    assert_says(&page(&sandbox, "attention"), "error failed-scenario 1 pay closed");
}

#[test]
fn runs_are_counted_by_version_and_only_named_ones_accuse_a_canary() {
    let sandbox = Sandbox::new();
    sandbox.skill("pay", PAY).run("init").exits(0);
    sandbox.skill("pay@1.1.0", &format!("{PAY}\ntags: [new]"));
    sandbox.run("promote pay --canary 10 --force --reason trial").exits(0);
    let runs = |inferred: bool| {
        let good = json!({"input": "pay", "skill": "pay", "version": "1.0.0", "outcome": "success", "calls": []});
        let calls = json!([{"tool": "find"}, {"tool": "transfer", "refused": true, "error": "no"}]);
        let bad = json!({"input": "pay", "skill": "pay", "version": "1.1.0", "outcome": "failure", "calls": calls,
            "inferred": inferred});
        [vec![good; 20], vec![bad; 8]].concat()
    };
    log(&sandbox, runs(false));
    let html = page(&sandbox, "skill-pay");
    assert_says(&html, "the canary 1.1.0 succeeded in 0 of 8 runs, and stable in 20 of 20");
    assert_says(&html, "1.0.0 stable 20 100% 0 1.1.0 canary 10% 8 0% 8");
    assert_says(&html, "transfer 8 calls 8 refused last step of 8 failed runs");
    assert_says(&page(&sandbox, "releases"), "pay 1.0.0 1.1.0 at 10%");

    log(&sandbox, runs(true));
    let html = page(&sandbox, "skill-pay");
    assert_says(&html, "8 inferred");
    assert!(!html.contains("worse-canary"));
}

#[test]
fn calls_and_confusions_are_listed_from_both_sides() {
    let sandbox = Sandbox::new();
    sandbox.skill("pay", PAY);
    sandbox.skill("bill", "description: Bills.\ntriggers: {keywords: [bill]}\nsteps: [{type: skill_call, skill: pay}]");
    sandbox.write("skills/scenarios/all.yaml", "- {id: stray, input: bill, expect: {skill: pay}}");
    let html = page(&sandbox, "relations");
    assert_says(&html, "bill is confused with pay the scenario stray goes to bill");
    assert_eq!(html.matches("<g class=").count(), 2);
    assert_says(&page(&sandbox, "skill-pay"), "is called by bill is confused with bill");
}

#[test]
fn a_plain_folder_gets_a_report_without_the_token_that_it_leaks() {
    let sandbox = Sandbox::new();
    let token = format!("ghp_{}", "q7Zr2Lm9Xw".repeat(4));
    sandbox.write(".claude/skills/pdf/SKILL.md", format!("---\nname: pdf\ndescription: Use {token}\n---\n# Forms\n"));
    sandbox.run("report").exits(0).prints("wrote skillbook-report.html: 1 skill, 1 error");
    assert!(!sandbox.read("skillbook-report.html").contains(&token));
    assert_says(&page(&sandbox, "skill-pdf"), "looks like an access token");
    assert_says(&page(&sandbox, "use"), "No traces are recorded yet");
}

#[test]
fn what_cannot_be_read_is_named_and_the_rest_is_shown() {
    let sandbox = Sandbox::new();
    sandbox.skill("pay", PAY).skill("broken", "steps: [");
    sandbox.write("skills/logs/traces.jsonl", "{oops\n{\"input\": \"pay\", \"skill\": \"pay\", \"calls\": []}\n");
    sandbox.run("report").exits(0).complains("traces.jsonl:1");
    assert_says(&page(&sandbox, "attention"), "unreadable-trace");
    assert_says(&page(&sandbox, "skill-broken"), "This version cannot be read.");
    assert_says(&page(&sandbox, "use"), "1 run:");
    sandbox.run("report --out absent/out.html").exits(2).complains("cannot write absent/out.html");
}

#[test]
fn a_rule_that_an_unguarded_run_broke_needs_attention() {
    let sandbox = Sandbox::new();
    sandbox.skill("pay", "description: Pays\nsteps: [{id: look, action: find}, {action: transfer}]");
    let run = json!({"input": "pay", "skill": "pay", "calls": [{"tool": "transfer", "result": "ok"}]});
    sandbox.write("skills/logs/traces.jsonl", format!("{run}\n")).run("report --out report.html").exits(0);
    assert!(sandbox.read("report.html").contains("pay/look is broken in 1 of 1 run"));
}
