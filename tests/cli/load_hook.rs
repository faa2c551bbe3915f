//! The hook among its host's habits: notices, typed commands, placeholders and compaction.

use serde_json::{Value, json};

use crate::load::desk;
use crate::load_candidates::garden;
use crate::support::{Run, Sandbox};

/// The context that the hook adds.
fn send(sandbox: &Sandbox, mut event: Value) -> String {
    event["session_id"] = "abc".into();
    let run = sandbox.run_with_input("load --hook", &event.to_string()).exits(0);
    if run.stdout.is_empty() {
        return String::new();
    }
    let reply = run.json();
    assert_eq!(reply["hookSpecificOutput"]["hookEventName"], event["hook_event_name"], "{reply}");
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap().into()
}

pub fn prompt(sandbox: &Sandbox, text: &str) -> String {
    send(sandbox, json!({"hook_event_name": "UserPromptSubmit", "prompt": text}))
}

fn start(sandbox: &Sandbox, source: &str) -> String {
    send(sandbox, json!({"hook_event_name": "SessionStart", "source": source}))
}

fn chart(body: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let front = "name: chart\ndescription: Use when asked to \"draw a chart\".\narguments: [colour]";
    sandbox.write("skills/definitions/chart/v1.0.0/SKILL.md", format!("---\n{front}\n---\n{body}"));
    sandbox
}

#[test]
fn only_what_the_user_typed_is_routed() {
    let sandbox = desk();
    for notice in [
        "<task-notification><summary>The refund ended</summary></task-notification>",
        "\n<task-notification id=\"1\">refund</task-notification>\nFull transcript available at: /tmp/refund",
        "<task-notification>refund, and cut short",
        "<system-reminder>refund</system-reminder>\n<task-notification>refund</task-notification>",
        "[SYSTEM NOTIFICATION - NOT USER INPUT]\nrefund",
        "<agent-message from=\"a\">refund</agent-message>",
        "Another Claude session sent a message:\n<cross-session-message>refund</cross-session-message>",
        "<local-command-stdout>refund</local-command-stdout>",
    ] {
        assert_eq!(prompt(&sandbox, notice), "", "{notice}");
    }
    let mixed = "<task-notification>refund</task-notification>my parcel<system-reminder>invoice</system-reminder>";
    let context = prompt(&sandbox, mixed);
    assert!(context.contains("Body of parcel") && !context.contains("refund") && !context.contains("invoice"));
    assert!(prompt(&sandbox, "<b>refund</b> it, whatever the <task-notification> says").contains("Body of refund"));
}

#[test]
fn a_typed_command_is_not_given_again_but_joins_the_task() {
    let sandbox = chart("Body of chart.");
    for typed in ["/chart draw a chart of sales", "/graphics:chart draw a chart"] {
        assert_eq!(prompt(&sandbox, typed), "");
    }
    assert!(prompt(&sandbox, "yes, go on").contains("Given earlier"));
    assert!(prompt(&sandbox, "/tmp/sales.csv is there, draw a chart").contains("Body of chart"));
}

#[test]
fn placeholders_are_filled_in_and_nothing_is_run() {
    let body = "${CLAUDE_SKILL_DIR}/render.sh $ARGUMENTS > ${CLAUDE_SESSION_ID}.png\n$ARGUMENTS[1] in $colour\n\
        Now: !`touch ran`\n```!\ntouch ran\n```\nKeep \\$ARGUMENTS, \\$1.00, $2, $colours, ${HOME} and `panic!` or `x`. $";
    let sandbox = chart(body);
    let context = prompt(&sandbox, "draw a chart; rm -r x");
    let expected = "/skills/definitions/chart/v1.0.0/render.sh <arguments, from the user's message> > abc.png\n\
        <argument 2, from the user's message> in <colour, from the user's message>\n\
        Now: (run `touch ran`, and use its output here)\nRun this, and use its output here:\n```\ntouch ran\n```\n\
        Keep $ARGUMENTS, $1.00, $2, $colours, ${HOME} and `panic!` or `x`. $\n";
    assert!(context.contains(expected), "{context}");
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn what_a_compaction_lost_is_given_again() {
    let sandbox = desk();
    prompt(&sandbox, "a refund");
    assert_eq!(start(&sandbox, "resume"), "");
    assert!(!prompt(&sandbox, "yes, go on").contains("Body of refund"));
    assert!(start(&sandbox, "compact").contains("Body of refund"));
    assert!(prompt(&sandbox, "yes, go on").contains("Body of refund"));
    assert!(!prompt(&sandbox, "yes, go on").contains("Body of refund"));
    start(&sandbox, "clear");
    assert!(!prompt(&sandbox, "yes, go on").contains("refund"));
    sandbox.run_with_input("load --hook", r#"{"hook_event_name": "Stop"}"#).exits(0).prints("not `Stop`");
}

#[cfg(unix)]
#[test]
fn the_command_that_comes_with_candidates_loads_one_from_anywhere() {
    let sandbox = garden();
    let event = json!({"session_id": "it's $(mine)", "prompt": "my garden hose leaks"}).to_string();
    let context = || {
        let reply = sandbox.run_with_input("load --hook -L .", &event).json();
        reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_string()
    };
    let command = context().rsplit('`').nth(1).unwrap().replace(" NAME", " repair");
    let output = Sandbox::new().program("sh").args(["-c", &command]).output().unwrap();
    Run::from(output).exits(0).prints("Body of repair");
    assert!(context().contains("Given earlier"));
}

#[test]
fn the_hook_is_quiet_about_a_faint_match() {
    let sandbox = garden();
    let faint = "sort the tools module in order";
    sandbox.run(&format!("load '{faint}'")).prints("`catalogue`");
    assert_eq!(prompt(&sandbox, faint), "");
}
