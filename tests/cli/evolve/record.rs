use serde_json::{Value, json};

use super::{lines, record, refund_run, shop, stored};

fn recorded(text: String, flags: &str) -> Vec<Value> {
    let sandbox = shop();
    sandbox.run_with_input(&format!("evolve record - {flags}"), &text).exits(0);
    stored(&sandbox)
}

#[test]
fn a_run_is_stored_once_with_or_without_an_id() {
    let sandbox = shop();
    let nameless = json!({"input": "hello", "calls": []});
    let traces = || [refund_run(1), nameless.clone(), nameless.clone()];
    record(&sandbox, traces()).prints("recorded 3 traces\n2 with no outcome");
    record(&sandbox, traces()).prints("recorded 0 traces, 3 recorded before");
    assert_eq!(stored(&sandbox).len(), 3);
}

#[test]
fn a_bad_line_is_named_and_the_rest_are_kept() {
    let sandbox = shop();
    let bad =
        "{\"input\": \n{\"input\": \"x\", \"calls\": 3}\n{\"input\": \"x\", \"calls\": [], \"outcome\": \"won\"}\n";
    sandbox.write("t.jsonl", lines([refund_run(1)]) + bad + &lines([refund_run(2)]));
    let run = sandbox.run("evolve record t.jsonl").exits(1).prints("recorded 2 traces, 3 bad lines");
    run.complains("t.jsonl:2").complains("t.jsonl:3").complains("t.jsonl:4").complains("is not an outcome");
}

#[test]
fn a_torn_last_line_of_the_log_costs_nothing_else() {
    let sandbox = shop();
    sandbox.write("skills/logs/traces.jsonl", lines([refund_run(1)]) + r#"{"id": "torn", "inp"#);
    record(&sandbox, [refund_run(2)]).complains("traces.jsonl:2");
    assert_eq!(sandbox.run("evolve stats --format json").exits(0).json()["traces"]["successes"], 2);
}

#[test]
fn concurrent_writers_lose_and_repeat_nothing() {
    let sandbox = shop();
    std::thread::scope(|scope| {
        for writer in 0..6 {
            let (sandbox, text) = (&sandbox, lines((writer * 100..writer * 100 + 200).map(refund_run)));
            scope.spawn(move || sandbox.run_with_input("evolve record -", &text).exits(0));
        }
    });
    assert_eq!(stored(&sandbox).len(), 700);
}

#[test]
fn openai_logs_have_arguments_as_text_repeated_ids_and_plain_errors() {
    let call = |order: &str| {
        let function = json!({"name": "find_order", "arguments": json!({"order_id": order}).to_string()});
        json!({"role": "assistant", "content": null, "tool_calls": [{"id": "c", "type": "function", "function": function}]})
    };
    let answer = |content: &str| json!({"role": "tool", "tool_call_id": "c", "content": content});
    let messages = json!([
        {"role": "system", "content": "Be kind."}, {"role": "user", "content": "where is A2?"},
        call("A1"), answer("Error: no such order"), call("A2"), answer(r#"{"status": "sent"}"#),
    ]);
    let trace =
        &recorded(lines([json!({"log": messages, "score": {"reward": 1.0}})]), "--outcome-field score.reward")[0];
    assert_eq!((&trace["input"], &trace["outcome"]), (&json!("where is A2?"), &json!("success")));
    assert_eq!(
        trace["calls"],
        json!([
            {"tool": "find_order", "args": {"order_id": "A1"}, "error": "Error: no such order"},
            {"tool": "find_order", "args": {"order_id": "A2"}, "result": {"status": "sent"}},
        ])
    );
}

fn anthropic_messages() -> [Value; 3] {
    [
        json!({"role": "user", "content": [{"type": "text", "text": "查一下 A1"}]}),
        json!({"role": "assistant", "content": [{"type": "tool_use", "id": "u", "name": "track", "input": {"id": "A1"}}]}),
        json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "u", "content": "down", "is_error": true}]}),
    ]
}

#[test]
fn anthropic_messages_are_read() {
    let trace = &recorded(lines([json!({"messages": anthropic_messages()})]), "")[0];
    assert_eq!(trace["input"], "查一下 A1");
    assert_eq!(trace["calls"], json!([{"tool": "track", "args": {"id": "A1"}, "error": "down"}]));
}

#[test]
fn a_claude_code_transcript_gives_a_run_for_each_prompt() {
    let entry = |(second, message): (usize, Value)| {
        let at = format!("2026-01-05T09:00:0{second}.000Z");
        json!({"type": message["role"], "sessionId": "s", "uuid": format!("e{second}"), "timestamp": at, "message": message})
    };
    let messages = [anthropic_messages(), anthropic_messages()].concat();
    let traces = recorded(lines(messages.into_iter().enumerate().map(entry)), "");
    let summary: Vec<_> =
        traces.iter().map(|it| json!([it["id"], it["calls"][0]["tool"], it["duration_ms"].as_f64()])).collect();
    assert_eq!(summary, [json!(["e0", "track", 2000.0]), json!(["e3", "track", 2000.0])]);
}

#[test]
fn opentelemetry_spans_are_joined_by_trace_and_ordered_by_time() {
    let export = |start: u64, attributes: &[(&str, &str)]| {
        let pairs: Vec<_> =
            attributes.iter().map(|(key, it)| json!({"key": key, "value": {"stringValue": it}})).collect();
        let [start, end] = [start, start + 1].map(|second| format!("{}000000000", 1_700_000_000 + second));
        let span = json!({"traceId": "AB12", "spanId": start, "startTimeUnixNano": start, "endTimeUnixNano": end, "attributes": pairs});
        json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})
    };
    let tool = |start, name| {
        let arguments = ("gen_ai.tool.call.arguments", r#"{"id": 1}"#);
        export(start, &[("gen_ai.operation.name", "execute_tool"), ("gen_ai.tool.name", name), arguments])
    };
    let prompt = r#"[{"role": "user", "parts": [{"type": "text", "content": "refund me"}]}]"#;
    let chat = export(0, &[("gen_ai.input.messages", prompt), ("app.solved", "false")]);
    let traces = recorded(lines([tool(5, "refund"), chat, tool(2, "find_order")]), "--outcome-field app.solved");
    let [trace] = &traces[..] else { panic!("{traces:?}") };
    assert_eq!((&trace["input"], &trace["outcome"]), (&json!("refund me"), &json!("failure")));
    assert_eq!(
        trace["calls"],
        json!([
            {"tool": "find_order", "args": {"id": 1}, "at": "2023-11-14T22:13:22Z"},
            {"tool": "refund", "args": {"id": 1}, "at": "2023-11-14T22:13:25Z"},
        ])
    );
}

#[test]
fn labels_give_an_outcome_to_runs_recorded_before() {
    let sandbox = shop();
    record(&sandbox, [json!({"id": "t1", "input": "hello", "calls": []})]);
    sandbox.write("labels.jsonl", lines(["t1", "t9"].map(|id| json!({"id": id, "outcome": "success"}))));
    let run = sandbox.run("evolve record new.jsonl --labels labels.jsonl").exits(0);
    run.prints("1 now given an outcome").complains("1 label matched no run");
    assert_eq!(sandbox.run("evolve stats --format json").json()["traces"]["successes"], 1);
}

#[test]
fn keys_that_a_trace_does_not_have_are_named() {
    let sandbox = shop();
    let trace = json!({"input": "hi", "outcom": "success", "reward": 1, "calls": [{"tool": "track", "arguments": {}}]});
    sandbox.write("new.jsonl", trace.to_string());
    let run = sandbox.run("evolve record new.jsonl --outcome-field reward").exits(0);
    run.complains("not kept: `arguments`, `outcom`\n");
}

#[test]
fn a_line_that_python_or_a_person_wrote_is_told_why_it_is_no_json() {
    let sandbox = shop();
    sandbox.write("new.jsonl", "{\"input\": \"hi\", \"calls\": [], \"feedback\": NaN}\n// why\n{}\r{}\n");
    let run = sandbox.run("evolve record new.jsonl").exits(1);
    run.complains("a word that JSON does not have").complains("comments are not allowed").complains("CR alone");
}
