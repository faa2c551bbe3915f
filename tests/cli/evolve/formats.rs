//! Other people's logs and lists of tools. Every call is read once, or else named and counted.

use serde_json::{Value, json};

use super::{led_by, lines, record, refund_run, runs_that_need_a_notice, shop, stored};
use crate::support::{Sandbox, project};

fn user() -> Value {
    json!({"role": "user", "content": "refund A1"})
}

fn function_call() -> Value {
    json!({"type": "function_call", "call_id": "c", "name": "refund", "arguments": r#"{"id": "A1"}"#})
}

fn tool_use() -> Value {
    json!({"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "refund", "input": {"id": "A1"}}]})
}

fn only_trace(records: impl IntoIterator<Item = Value>) -> Value {
    let sandbox = shop();
    record(&sandbox, records);
    let mut traces = stored(&sandbox);
    assert_eq!(traces.len(), 1, "{traces:?}");
    traces.remove(0)
}

fn tools_of(trace: &Value) -> Vec<&str> {
    trace["calls"].as_array().unwrap().iter().map(|call| call["tool"].as_str().unwrap()).collect()
}

fn span(id: &str, parent: &str, attributes: Value) -> Value {
    json!({"traceId": "t", "spanId": id, "parentSpanId": parent, "attributes": attributes})
}

fn tool_span(id: &str, parent: &str, tool: &str) -> Value {
    span(id, parent, json!({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool}))
}

fn with(mut span: Value, attribute: &str, value: Value) -> Value {
    span["attributes"][attribute] = value;
    span
}

#[test]
fn each_kind_of_response_item_is_a_call() {
    let trace = only_trace([json!({"input": [
        user(),
        {"type": "mcp_list_tools", "id": "l", "server_label": "shop", "tools": [{"name": "refund"}]},
        {"type": "mcp_approval_request", "id": "a", "name": "refund", "arguments": "{}"},
        {"type": "mcp_call", "id": "m", "name": "refund", "arguments": r#"{"id": 1}"#, "output": "paid", "error": null},
        {"type": "mcp_call", "id": "n", "name": "notify", "arguments": "{}", "error": "down"},
        {"type": "shell_call", "call_id": "s", "action": {"commands": ["ls"]}},
        {"type": "shell_call_output", "call_id": "s", "output": [{"stdout": "a"}]},
        {"type": "apply_patch_call", "call_id": "p", "operation": {"path": "a"}},
        {"type": "apply_patch_call_output", "call_id": "p", "status": "failed", "output": "no such file"},
        {"type": "file_search_call", "id": "f", "status": "completed", "queries": ["terms"], "results": []},
    ]})]);
    let expected = json!([
        {"tool": "refund", "args": {"id": 1}, "result": "paid"},
        {"tool": "notify", "error": "down"},
        {"tool": "shell", "args": {"commands": ["ls"]}, "result": [{"stdout": "a"}]},
        {"tool": "apply_patch", "args": {"path": "a"}, "error": "no such file"},
        {"tool": "file_search", "args": {"queries": ["terms"]}, "result": []},
    ]);
    assert_eq!(trace["calls"], expected);
}

#[test]
fn a_request_is_read_with_its_reply() {
    let said = json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]});
    let tool_calls = json!([{"id": "c", "function": {"name": "refund", "arguments": r#"{"id": "A1"}"#}}]);
    let choices = json!([{"message": {"role": "assistant", "tool_calls": tool_calls}}]);
    for line in [
        json!({"input": [user()], "output": [function_call()]}),
        json!({"output": [function_call(), said], "input": [user()]}),
        json!({"input": "refund A1", "output": [function_call()]}),
        json!({"request": {"messages": [user()]}, "response": {"choices": choices}}),
        json!({"request": {"messages": [user()], "tools": [{"name": "refund"}]}, "response": tool_use()}),
        json!({"messages": [user(), tool_use()], "last_reply": tool_use()}),
    ] {
        let trace = only_trace([line.clone()]);
        assert_eq!(trace["input"], "refund A1", "{line}");
        assert_eq!(trace["calls"], json!([{"tool": "refund", "args": {"id": "A1"}}]), "{line}");
    }
    let answer = json!({"type": "function_call_output", "call_id": "c", "output": "paid"});
    let repeat = json!({"input": [user(), function_call(), answer], "output": [function_call()]});
    assert_eq!(tools_of(&only_trace([repeat])), ["refund", "refund"]);
}

fn audited_shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.skill("manners", "description: House rules\npersistent: true\nconstraints: [Be kind.]");
    sandbox.run("init").exits(0);
    sandbox
}

#[test]
fn a_call_in_an_unknown_form_is_named_and_fails_the_audit() {
    let chat = |message: Value| json!({"messages": [user(), message]});
    let block = |block: Value| chat(json!({"role": "assistant", "content": [block]}));
    for (line, named) in [
        (chat(json!({"type": "teleport_call", "id": "x"})), "`teleport_call`"),
        (block(json!({"type": "tool-call", "toolName": "refund"})), "`tool-call`"),
        (block(json!({"type": "warp", "id": "x"})), "`warp`"),
        (json!({"messages": [user()], "steps": [{"tool": "refund", "args": {}}]}), "an object with `tool`"),
        (block(json!({"toolUse": {"name": "refund"}})), "`toolUse`"),
        (chat(json!({"role": "model", "parts": [{"functionCall": {"name": "refund"}}]})), "`functionCall`"),
        (chat(json!({"role": "assistant", "tool_calls": [{"id": "c", "function": {}}]})), "no `name`"),
        (chat(json!({"role": "assistant", "content": "<tool_call>refund</tool_call>"})), "`<tool_call>`"),
        (chat(json!({"role": "tool", "tool_call_id": "c", "content": "paid"})), "a result with no call"),
        (json!({"messages": [user()], "tool_calls": [{"name": "refund"}]}), "`tool_calls`"),
        (json!({"messages": [user()], "response": tool_use().to_string()}), "`response`"),
        (json!({"a": [user(), user(), user()], "b": [user(), tool_use()]}), "a second conversation"),
        (json!({"input": "hi", "calls": [], "messages": [tool_use()]}), "`messages` beside `calls`"),
        (json!({"input": "hi", "calls": [{"tool": "refund", "arguments": {"id": 1}}]}), "`arguments` in place"),
        (span("a", "", json!({"openinference.span.kind": "TOOL"})), "`openinference.span.kind`"),
        (span("a", "", json!({"gen_ai.operation.name": "execute_tool"})), "no `gen_ai.tool.name`"),
        (span("a", "", json!({"gen_ai.completion.0.tool_calls.0.name": "refund"})), "`gen_ai.completion.*`"),
    ] {
        let sandbox = audited_shop();
        sandbox.write("log.jsonl", lines([line]));
        for command in ["audit log.jsonl", "evolve record log.jsonl", "audit"] {
            sandbox.run(command).exits(1).prints("1 call not read").complains(".jsonl:1: 1 call").complains(named);
        }
    }
}

#[test]
fn a_stored_run_with_an_unread_call_is_no_pass_and_no_model_for_a_flow() {
    let sandbox = audited_shop();
    sandbox.copy(&project("tests/fixtures/unread-1"), "skills");
    assert_eq!(sandbox.run("audit --format json").exits(1).json()["unread_calls"], 1);

    let sandbox = shop();
    let incomplete = |mut trace: Value| {
        trace["unread_calls"] = json!(["the type `teleport_call`"]);
        trace
    };
    sandbox.run_with_input("evolve record -", &lines((0..10).map(refund_run).map(incomplete))).exits(1);
    sandbox.run("evolve mine").exits(0).prints("nothing new");
}

#[test]
fn only_a_failure_is_stored_as_an_error() {
    let is_error = |answer: Value| {
        only_trace([json!({"messages": [user(), tool_use(), answer]})])["calls"][0]["error"].is_string()
    };
    let block = |kind: &str, content: Value| json!({"role": "user", "content": [{"type": kind, "tool_use_id": "c", "content": content}]});
    let plain = |text: &str| json!({"role": "tool", "tool_call_id": "c", "content": text});
    assert!(!is_error(block("tool_result", json!("Error rate is 0.1%"))));
    assert!(!is_error(plain("Error rate is 0.1%")));
    assert!(is_error(plain("Error calling refund")));
    assert!(is_error(block("web_search_tool_result", json!({"type": "web_search_tool_result_error"}))));
}

#[test]
fn half_an_emoji_costs_no_line() {
    let sandbox = shop();
    let line = r#"{"input": "a\ud83d \ud83d\ude00 \\ud83d \ude00", "calls": []}"#;
    sandbox.run_with_input("evolve record -", line).exits(0);
    assert_eq!(stored(&sandbox)[0]["input"], "a\u{fffd} 😀 \\ud83d \u{fffd}");
}

#[test]
fn claude_code_calls_are_read_with_no_prompt_and_no_time() {
    let streamed = [
        json!({"type": "system", "subtype": "init", "session_id": "s", "tools": ["Bash"]}),
        json!({"type": "assistant", "session_id": "s", "uuid": "u", "parent_tool_use_id": null, "message": tool_use()}),
        json!({"type": "result", "subtype": "success", "session_id": "s", "num_turns": 2}),
    ];
    assert_eq!(tools_of(&only_trace(streamed.clone())), ["refund"]);
    shop().run_with_input("evolve record -", &streamed[2].to_string()).exits(1).complains("stream-json");

    let entry = |message: Value| json!({"type": message["role"], "sessionId": "s", "message": message});
    let reminded = json!({"role": "user", "content": "<system-reminder>It is late.</system-reminder>\nrefund A1"});
    let started = json!({"type": "call-started", "sessionId": "s", "toolUseId": "c", "name": "refund", "input": {}});
    let trace = only_trace([entry(reminded), entry(tool_use()), started]);
    assert_eq!((tools_of(&trace), &trace["input"]), (vec!["refund"], &json!("refund A1")));
}

#[test]
fn a_subagents_call_is_unread_until_its_own_file_is_given() {
    let sandbox = audited_shop();
    let progress = json!({"type": "progress", "sessionId": "s", "data": {"message": {"message": tool_use()}}});
    let own = json!({"type": "assistant", "sessionId": "s", "isSidechain": true, "message": tool_use()});
    sandbox.write("main.jsonl", lines([progress])).write("agent.jsonl", lines([own]));
    sandbox.run("audit main.jsonl").exits(1).complains("`progress`");
    sandbox.run("audit main.jsonl agent.jsonl").exits(0).prints("1 call in 1 trace");
}

#[test]
fn the_spans_of_one_call_count_once_and_a_retry_counts_again() {
    let framework = with(tool_span("a", "", "mcp__shop__refund"), "gen_ai.tool.call.arguments", json!({"id": 1}));
    let client = |id: &str| tool_span(id, "a", "refund");
    let server = with(tool_span("d", "c", "refund"), "gen_ai.tool.call.result", json!("paid"));
    let spans = [server.clone(), span("c", "b", json!({})), client("b"), framework.clone(), server];
    assert_eq!(only_trace(spans)["calls"], json!([{"tool": "refund", "args": {"id": 1}, "result": "paid"}]));

    assert_eq!(tools_of(&only_trace([framework.clone(), client("b"), client("c")])), ["refund", "refund"]);
    assert_eq!(tools_of(&only_trace([framework, tool_span("b", "a", "notify")])).len(), 2);
}

#[test]
fn a_call_that_only_the_messages_have_is_kept_beside_the_spans() {
    let parts = json!([
        {"type": "server_tool_call", "id": "w", "name": "web_search", "server_tool_call": {"query": "terms"}},
        {"type": "server_tool_call_response", "id": "w", "server_tool_call_response": {"hits": 1}},
        {"type": "tool_call", "id": "c", "name": "refund", "arguments": {"id": 1}},
    ]);
    let chat = span("a", "", json!({"gen_ai.output.messages": [{"role": "assistant", "parts": parts}]}));
    let expected = json!([
        {"tool": "refund", "args": {"id": 1}},
        {"tool": "web_search", "args": {"query": "terms"}, "result": {"hits": 1}},
    ]);
    assert_eq!(only_trace([tool_span("b", "", "refund"), chat])["calls"], expected);
}

fn as_claude_code_names_them(mut trace: Value) -> Value {
    for call in trace["calls"].as_array_mut().unwrap() {
        call["tool"] = format!("mcp__my__shop__{}", call["tool"].as_str().unwrap()).into();
    }
    trace
}

#[test]
fn a_hosts_tool_names_are_mined_counted_and_compared_as_the_librarys() {
    let outputs = |rename: fn(Value) -> Value| {
        let sandbox = shop();
        let dated = |mut trace: Value| {
            trace["at"] = "2026-01-05T09:00:00Z".into();
            rename(trace)
        };
        record(&sandbox, (0..10).map(refund_run).map(dated));
        let mined = sandbox.run("evolve mine --format json").exits(0).json();
        let name = mined["candidates"][0]["skill"].as_str().unwrap();
        sandbox.run(&format!("evolve review accept {name}")).exits(0);
        sandbox.run(&format!("promote {name} --force --reason test")).exits(0);
        let label = format!("{name}@1.0.0");
        record(&sandbox, runs_that_need_a_notice(&label).chain([led_by(&label, refund_run(20))]).map(dated));
        let fixes = sandbox.run("evolve optimize --format json").exits(0).json();
        assert!(fixes.to_string().contains("notify"), "{fixes}");
        (mined["candidates"][0]["evidence"].clone(), sandbox.run("evolve stats --format json").json()["tools"].clone())
    };
    assert_eq!(outputs(as_claude_code_names_them), outputs(|trace| trace));
}

/// What lint says of a skill that calls `refund`, given this list.
fn lint_with(tools: Value) -> String {
    let sandbox = Sandbox::new();
    sandbox.skill("pay", "description: Pays\ntriggers: [pay]\nsteps: [{type: tool_call, tool: refund}]");
    sandbox.write("skills/tools.json", tools.to_string());
    sandbox.run("lint --format json").json().to_string()
}

#[test]
fn every_valid_entry_of_a_tool_list_is_read() {
    let refund = json!({"type": "function", "name": "refund"});
    let namespace = |name: &str| json!({"type": "namespace", "name": name, "tools": [refund]});
    for tools in [
        json!([{"type": "web_search"}, refund]),
        json!([{"type": "custom", "custom": {"name": "refund"}}]),
        json!([namespace("shop"), namespace("bank")]),
        json!([{"type": "mcp", "server_label": "shop", "allowed_tools": ["refund"]}]),
        json!([{"type": "mcp_toolset", "mcp_server_name": "shop", "tools": [{"name": "refund"}]}]),
        json!([{"tools": [], "nextCursor": "2"}, {"result": {"tools": [refund]}}]),
    ] {
        let said = lint_with(tools);
        assert!(!said.contains("unknown-tool") && !said.contains("invalid-catalogue"), "{said}");
    }
    assert!(lint_with(json!([{"type": "web_search"}])).contains("unknown-tool"));
    assert!(lint_with(json!([{"type": "function"}])).contains("this tool has no name"));
}

#[test]
fn a_list_that_leaves_tools_out_says_so_and_blames_no_skill() {
    for (tools, gap) in [
        (json!({"tools": [{"name": "track"}], "nextCursor": "2"}), "goes on in another page"),
        (json!([{"type": "mcp_toolset", "mcp_server_name": "shop"}]), "the tools of `shop` are not listed"),
    ] {
        let said = lint_with(tools);
        assert!(said.contains(gap) && !said.contains("unknown-tool"), "{said}");
        assert!(!said.contains(r#""severity":"error""#), "{said}");
    }
}
