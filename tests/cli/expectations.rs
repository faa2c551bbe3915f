//! The expectations that fit an agent, offline and with `--agent`.

use serde_json::Value;

use crate::support::Sandbox;

const REFUND: &str = r#"
description: Refunds an order
triggers: [refund]
steps:
  - {type: tool_call, tool: look, input: {order: A-17}}
  - {type: tool_call, tool: note}
  - {type: tool_call, tool: pay, input: {order: A-17, amount: 20}}
  - {type: reply, message: "Paid 20 for A-17."}
"#;

fn library(scenario: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .skill("refund", REFUND)
        .skill("track", "description: Tracks a parcel\ntriggers: [parcel]\nsteps: [{action: find}]");
    sandbox.write("skills/scenarios/a.yaml", format!("- {{id: a, input: a refund, {scenario}}}"));
    sandbox
}

fn verdict(scenario: &str, flags: &str) -> Value {
    library(scenario).run(&format!("replay --format json {flags}")).json()["scenarios"][0].take()
}

#[test]
fn each_expectation_passes_when_it_holds_and_fails_when_it_does_not() {
    let pairs = [
        ("skill: [track, refund]", "skill: [track]"),
        ("called: [look, pay]", "called: [pay, look]"),
        (
            "called: [{tool: pay, args: {order: {matches: '^A-\\d+$'}}}]",
            "called: [{tool: pay, args: {order: {matches: ^B}}}]",
        ),
        ("never: [{tool: pay, args: {amount: 21}}]", "never: [{tool: pay, args: {amount: 20.0}}]"),
        ("reply: [Paid, {matches: 'A-\\d\\d'}]", "reply: [Paid, Sorry]"),
        ("reply_never: [Sorry]", "reply_never: [Sorry, {matches: (?i)paid}]"),
    ];
    for (holds, broken) in pairs {
        assert_eq!(verdict(&format!("expect: {{{holds}}}"), "")["status"], "passed", "{holds}");
        assert_eq!(verdict(&format!("expect: {{{broken}}}"), "")["status"], "failed", "{broken}");
    }
}

#[test]
fn a_rubric_that_nothing_graded_is_no_pass_but_does_not_hide_a_failure() {
    let ungraded = verdict("expect: {called: [pay], rubric: [It is polite]}", "");
    assert_eq!(ungraded["status"], "skipped");
    assert!(ungraded["reason"].as_str().unwrap().contains("--model"), "{ungraded}");
    assert_eq!(verdict("expect: {never: [pay], rubric: [It is polite]}", "")["status"], "failed");
    library("expect: {rubric: [It is polite]}").run("replay").exits(2).complains("all were skipped");
}

#[cfg(unix)]
#[test]
fn a_scenario_for_agents_only_is_skipped_offline_and_run_with_an_agent() {
    let sandbox = library("agent_only: true, expect: {skill: refund, reply_never: Sorry}");
    assert_eq!(sandbox.run("replay --format json").json()["scenarios"][0]["status"], "skipped");
    sandbox.write("agent.sh", r#"read -r task; echo '{"type": "reply", "text": "Sorry"}'; echo '{"type": "done"}'"#);
    sandbox.run("replay --agent 'sh agent.sh'").exits(1).prints("Sorry").prints("transcript:");
}

#[test]
fn a_bad_pattern_or_files_from_outside_are_refused_with_their_line() {
    let mistakes = [
        ("expect: {reply: {matches: '('}}", "a.yaml:1"),
        ("files: ../../../elsewhere, expect: {skill: refund}", "outside the library"),
        ("files: /etc/hostname, expect: {skill: refund}", "outside the library"),
    ];
    for (scenario, complaint) in mistakes {
        library(scenario).run("replay").exits(2).complains(complaint).complains("a.yaml:1");
    }
}
