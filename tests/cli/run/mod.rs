//! `skillbook run`, on a tool server and a model of the tests' own.

mod kills;
mod model;
mod stored;

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::json;

use crate::support::{Run, Sandbox, project};

pub const REFUND: &str = r#"
description: Refunds an order
triggers: {keywords: [refund]}
fallback: {on_tool_failure: retry, on_step_timeout: retry}
steps:
  - {type: ask, message: "Which order?", pattern: "A[0-9]+", output_key: order}
  - {type: tool_call, tool: look, input: {order: "{{order}}"}, output_key: found}
  - {type: confirm, message: "Pay {{found.total}}?", on_fail: "Nothing was paid."}
  - {id: pay, type: tool_call, tool: pay, input: {order: "{{order}}"}, output_key: paid}
  - {type: reply, message: "Paid: {{paid.receipt}}"}
"#;

/// A library with this one skill released, and a server for its tools.
pub fn shop(skill: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let tools = json!([{"name": "look", "annotations": {"readOnlyHint": true}}, {"name": "pay"}, {"name": "notify"}]);
    let till = json!({"command": "sh", "args": [project("tests/cli/run/till.sh")]});
    sandbox.skill("refund", skill).write("skills/tools.json", tools.to_string());
    sandbox.write("servers.json", json!({"mcpServers": {"till": till}}).to_string());
    sandbox.run("init").exits(0);
    sandbox
}

fn command(sandbox: &Sandbox, arguments: &str) -> Command {
    let mut command = sandbox.command(&format!("run {arguments} --session chat --upstream servers.json"));
    command.env_remove("OPENAI_BASE_URL").env_remove("OPENAI_API_KEY");
    command
}

pub fn say(sandbox: &Sandbox, arguments: &str) -> Run {
    command(sandbox, arguments).output().unwrap().into()
}

fn ledger(sandbox: &Sandbox) -> Vec<String> {
    fs::read_to_string(sandbox.path("ledger")).unwrap_or_default().lines().map(String::from).collect()
}

#[test]
fn a_run_pauses_for_the_user_pays_and_is_logged_masked() {
    let sandbox = shop(REFUND);
    let step = |outcome, reply, tools: &[&str]| json!({"skill": "refund", "version": "1.0.0", "outcome": outcome, "replies": [reply], "tools": tools});
    let first = say(&sandbox, "'a refund for someone@example.com' --format json").exits(0);
    assert_eq!(first.json(), step("waiting", "Which order?", &[]));
    assert_eq!(say(&sandbox, "A1 --format json").exits(0).json(), step("waiting", "Pay 80?", &["look"]));
    assert_eq!(say(&sandbox, "yes --format json").exits(0).json(), step("completed", "Paid: R-A1", &["pay"]));
    say(&sandbox, "yes").exits(1).complains("the message triggers no skill");
    assert_eq!(ledger(&sandbox), ["look A1", "pay A1"]);

    let trace = sandbox.read_json("skills/logs/traces.jsonl");
    assert_eq!([&trace["session"], &trace["outcome"], &trace["calls"][1]["tool"]], ["chat", "success", "pay"]);
    assert!(!trace.to_string().contains("someone@"), "{trace}");
    let audit = sandbox.run("audit --format json").exits(0).json();
    assert_eq!([&audit["calls"], &audit["violations"]], [&json!(2), &json!([])]);
}

#[test]
fn a_no_or_giving_up_pays_nothing() {
    let sandbox = shop(REFUND);
    say(&sandbox, "'refund A1'").exits(0);
    say(&sandbox, "no").exits(0).prints("Nothing was paid.").complains("stopped: the user said no");
    say(&sandbox, "'refund A2'").exits(0);
    say(&sandbox, "--done").exits(0).complains("stopped: the run was given up");
    say(&sandbox, "--done").exits(0).complains("no run to give up");
    say(&sandbox, "yes").exits(1);
    assert_eq!(ledger(&sandbox), ["look A1", "look A2"]);
}

#[test]
fn the_context_and_earlier_calls_of_the_session_reach_a_named_skill() {
    let sandbox = shop(
        r#"
description: Counts lookups
steps:
  - {type: tool_call, tool: look, input: {order: "{{order}}"}, output_key: found}
  - {type: confirm, message: "Count?"}
  - {type: reply, message: "{{len(calls('look'))}} of {{found.note}}"}
"#,
    );
    say(&sandbox, r#"hello --skill refund --context '{"order": "A7"}'"#).exits(0);
    say(&sandbox, "yes --skill other").exits(2).complains("in the middle of a run of `refund`");
    say(&sandbox, "yes").exits(0).prints("1 of lamp\\u{1b}[2J\n");
    say(&sandbox, "hello --skill refund").exits(0);
    say(&sandbox, "yes").exits(0).prints("2 of");
    assert_eq!(ledger(&sandbox), ["look A7", "look A7"]);
    say(&sandbox, "hello --context [1]").exits(2).complains("write an object");
}

/// Only the policy sees this: the engine's own record still shows an unspent lookup.
#[test]
fn a_lookup_that_an_agent_spends_during_a_pause_does_not_pay_again() {
    let sandbox = shop(REFUND);
    say(&sandbox, "'refund A1'").exits(0);
    let paid = json!({"session": "chat", "tool": "pay", "args": {"order": "A1"}, "result": {}});
    sandbox.run_with_input("guard", &format!("{paid}\n")).exits(0);
    say(&sandbox, "yes").exits(1).complains("`pay` was refused");
    assert_eq!(ledger(&sandbox), ["look A1"]);
}

#[test]
fn what_is_missing_is_found_before_any_side_effect() {
    let sandbox = shop(REFUND);
    sandbox.run("run 'refund A1' --session chat").exits(2).complains("--upstream");
    let later_steps = [
        ("{type: tool_call, tool: wire}", "there is no tool named `wire`"),
        ("{type: llm_judge, prompt: Happy, output_key: mood}", "there is no model"),
        ("{type: skill_call, skill: survey}", "runs `survey`, which is not live"),
    ];
    for (step, complaint) in later_steps {
        sandbox.skill("refund@2.0.0", &format!("description: Pays\nsteps: [{{type: tool_call, tool: pay}}, {step}]"));
        say(&sandbox, "now --skill refund --latest").exits(2).complains(complaint);
    }
    assert_eq!(ledger(&sandbox), [""; 0]);
}

#[test]
fn a_skill_with_no_steps_is_not_run() {
    let sandbox = shop(REFUND);
    sandbox
        .write("skills/definitions/notes/v1.0.0/SKILL.md", "---\nname: notes\ndescription: Takes notes\n---\nWrite.\n");
    say(&sandbox, "hello --skill notes --latest").exits(2).complains("notes@1.0.0 has no steps to run");
}

#[test]
fn a_server_that_is_down_loses_nothing_and_a_refused_call_may_be_retried() {
    let sandbox = shop(REFUND);
    say(&sandbox, "'refund A1'").exits(0);
    sandbox.edit("servers.json", "\"sh\"", "\"false\"");
    say(&sandbox, "yes").exits(2).complains("to go on, send `yes` again");
    sandbox.edit("servers.json", "\"false\"", "\"sh\"").write("trouble", "paying fail\n");
    assert_eq!(say(&sandbox, "yes --format json").exits(0).json()["tools"], json!(["pay", "pay"]));
    assert_eq!(ledger(&sandbox), ["look A1", "pay A1"]);
}

#[test]
fn a_second_run_at_once_does_nothing() {
    let sandbox = shop(REFUND);
    say(&sandbox, "'refund A1'").exits(0);
    sandbox.write("trouble", "paying wait\n");
    let mut first = command(&sandbox, "yes").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !sandbox.path("waiting").exists() {
        assert_eq!(first.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(10));
    }
    let second = say(&sandbox, "yes");
    fs::remove_file(sandbox.path("waiting")).unwrap();
    assert!(first.wait().unwrap().success());
    second.exits(2).complains("another `skillbook run` is at work");
    assert_eq!(ledger(&sandbox), ["look A1", "pay A1"]);
}
