//! The sessions of Claude Code and Codex, and the skills that were started in them.

use serde_json::{Value, json};

use super::attribution::{shop_with_skills, uses};
use super::{lines, record, shop, stored};

fn claude_run(id: &str, prompt: &str, tool: &str, input: Value) -> [Value; 2] {
    let call = json!({"type": "tool_use", "id": id, "name": tool, "input": input});
    [
        json!({"type": "user", "uuid": id, "sessionId": "s", "message": {"role": "user", "content": prompt}}),
        json!({"type": "assistant", "sessionId": "s", "message": {"role": "assistant", "content": [call]}}),
    ]
}

fn claude_session() -> Vec<Value> {
    let command = |name| format!("<command-name>/{name}</command-name>\n<command-args>A1</command-args>");
    [
        claude_run("1", &command("track-parcel"), "Read", json!({})),
        claude_run("2", &command("shop:track_parcel"), "Read", json!({})),
        claude_run("3", "A3", "Skill", json!({"skill": "shop:track_parcel"})),
        claude_run("4", "A4", "mcp__skills__load_skill", json!({"name": "track_parcel"})),
        claude_run("5", &command("init"), "Read", json!({})),
    ]
    .concat()
}

fn column(traces: &[Value], pointer: &str) -> Value {
    traces.iter().map(|trace| trace.pointer(pointer).cloned().unwrap_or_default()).collect()
}

#[test]
fn a_skill_is_known_however_it_was_started() {
    let sandbox = shop_with_skills();
    record(&sandbox, claude_session());
    let (traces, skill) = (stored(&sandbox), "track_parcel");
    assert_eq!(column(&traces, "/skill"), json!([skill, skill, skill, skill, null]));
    assert_eq!(column(&traces, "/calls/0/tool"), json!(["Read", "Read", null, null, "Read"]));
    record(&sandbox, claude_session()).prints("5 recorded before");
}

#[test]
fn runs_from_before_the_library_had_the_skill_are_its_own_and_are_stored_once() {
    let (before, sandbox) = (shop(), shop_with_skills());
    record(&before, claude_session());
    sandbox.write("skills/logs/traces.jsonl", before.read("skills/logs/traces.jsonl"));
    record(&sandbox, claude_session()).prints("5 recorded before");
    assert_eq!(uses(&sandbox), "track_parcel 4, none 1");
}

fn item(payload: Value) -> Value {
    json!({"timestamp": "2026-01-05T09:00:00Z", "type": "response_item", "payload": payload})
}

fn says(role: &str, text: &str) -> Value {
    item(json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}))
}

fn shell(command: &str, code: u8) -> Vec<Value> {
    let arguments = json!({"cmd": command}).to_string();
    let output = format!("Wall time: 0.1 seconds\nProcess exited with code {code}\nOutput:\nExit code: 7\n");
    vec![
        item(json!({"type": "function_call", "call_id": "c", "name": "exec_command", "arguments": arguments})),
        item(json!({"type": "function_call_output", "call_id": "c", "output": output})),
    ]
}

fn rollout() -> Vec<Value> {
    let mut entries = vec![
        json!({"type": "session_meta", "payload": {"id": "s1"}}),
        says("developer", "You may write files."),
        says("user", "# AGENTS.md instructions for /w\n\n<INSTRUCTIONS>Be brief.</INSTRUCTIONS>"),
        says("user", "<environment_context>\n<cwd>/w</cwd>\n</environment_context>"),
        json!({"type": "turn_context", "payload": {"cwd": "/w"}}),
        says("user", "where is A1"),
        json!({"type": "event_msg", "payload": {"type": "user_message", "message": "where is A1"}}),
        item(json!({"type": "reasoning", "summary": []})),
    ];
    entries.extend(shell("sed -n '1,200p' .agents/skills/track-parcel/SKILL.md", 0));
    entries.extend([
        item(json!({"type": "function_call", "call_id": "m", "name": "track", "namespace": "mcp__shop"})),
        item(json!({"type": "function_call_output", "call_id": "m", "output": "shipped"})),
        json!({"type": "event_msg", "payload": {"type": "mcp_tool_call_end", "call_id": "m"}}),
        says("assistant", "It has shipped."),
        says("user", "$refund-order A1"),
        says("user", "<skill>\n<name>refund-order</name>\n<path>/w/SKILL.md</path>\nSteps.\n</skill>"),
    ]);
    entries.extend(shell("false", 1));
    entries.push(says("user", "<b>compare these</b>"));
    entries.extend(shell("cat skills/other/SKILL.md notes.txt", 0));
    entries.push(says("user", "never taken up"));
    entries
}

#[test]
fn a_codex_session_is_read_a_prompt_at_a_time() {
    let sandbox = shop_with_skills();
    record(&sandbox, rollout()).prints("recorded 3 traces");
    let traces = stored(&sandbox);
    assert_eq!(column(&traces, "/id"), json!(["s1-1", "s1-2", "s1-3"]));
    assert_eq!(column(&traces, "/input"), json!(["where is A1", "$refund-order A1", "<b>compare these</b>"]));
    assert_eq!(column(&traces, "/skill"), json!(["track_parcel", "refund_order", "other"]));
    assert_eq!(column(&traces, "/calls/0/tool"), json!(["mcp__shop__track", "exec_command", "exec_command"]));
    assert_eq!(traces[0]["turns"], json!([{"role": "assistant", "text": "It has shipped.", "after_calls": 1}]));
    assert!(traces[1]["calls"][0]["error"].is_string() && traces[2]["calls"][0]["error"].is_null());
    record(&sandbox, rollout()).prints("3 recorded before");
}

#[test]
fn what_a_codex_session_has_in_no_known_form_is_named() {
    let sandbox = shop();
    let mut entries = rollout();
    entries.insert(8, json!({"type": "response_item", "payload": 7}));
    entries.insert(8, json!({"type": "new_kind", "payload": {"type": "teleport_call"}}));
    let run = sandbox.write("s.jsonl", lines(entries)).run("evolve record s.jsonl").exits(1);
    run.prints("recorded 3 traces, 1 bad line passed over, 1 call not read").complains("s.jsonl:10: the `payload`");
}
