//! Replay against a real process.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::support::Sandbox;

const FOLLOWS_THE_SKILL: &str = r#"read -r task; printf '%s' "$task" > task.json
echo '{"type": "call", "tool": "look", "args": {"id": 7}}'; read -r result; printf '%s' "$result" > result.json
echo '{"type": "reply", "text": "all done"}'; echo '{"type": "done", "skill": "refund"}'"#;

fn replay(agent: &str, flags: &str) -> (Sandbox, Value) {
    let sandbox = Sandbox::new();
    sandbox.skill(
        "refund",
        "description: Refunds\ntriggers: [refund]\nsteps: [{action: peek, optional: true}, {action: look}]",
    );
    let scenario =
        "input: a refund, mocks: {look: {returns: paid}}, expect: {skill: refund, tools: [peek, look], reply: done}";
    sandbox
        .write("skills/scenarios/a.yaml", format!("- {{id: a, {scenario}}}\n- {{id: b, {scenario}}}"))
        .write("agent.sh", agent);
    let report = sandbox.run(&format!("replay --agent 'sh agent.sh' --format json {flags}")).json();
    (sandbox, report)
}

#[test]
fn the_agent_gets_the_loaded_skills_and_answers_from_the_mocks() {
    let (sandbox, report) = replay(FOLLOWS_THE_SKILL, "");
    assert_eq!(report["passed"], 2, "{report}");
    let task = sandbox.read_json("task.json");
    assert_eq!([&task["input"], &task["skills"][0]["skill"]], ["a refund", "refund"]);
    assert!(task["text"].as_str().unwrap().contains("look"));
    assert_eq!(sandbox.read_json("result.json"), json!({"type": "result", "returns": "paid"}));
}

#[test]
fn an_agent_that_is_right_every_other_time_gets_its_rate() {
    let (_, report) = replay(&format!("if rm flag; then exit 1; fi; touch flag\n{FOLLOWS_THE_SKILL}"), "--runs 4");
    let verdict = &report["scenarios"][0];
    assert_eq!(json!([verdict["status"], verdict["passes"], verdict["runs"]]), json!(["failed", 2, 4]));
}

#[test]
fn an_agent_that_hangs_dies_or_babbles_fails_that_scenario_only() {
    let misdeeds = [
        ("sleep 600", "timed out"),
        ("echo 'no API key' >&2; exit 3", "no API key"),
        ("echo hello", "`hello`"),
        (r#"yes '{"type": "reply", "text": ""}'"#, "10,000"),
        (r#"echo '{"type": "done", "skill": null}'"#, "no skill triggered"),
    ];
    for (misdeed, cause) in misdeeds {
        let (_, report) =
            replay(&format!("if mkdir once; then {misdeed}; exit; fi\n{FOLLOWS_THE_SKILL}"), "--timeout 3");
        assert!(report["scenarios"][0]["failures"].to_string().contains(cause), "{report}");
        assert_eq!(report["scenarios"][1]["status"], "passed");
    }
}
