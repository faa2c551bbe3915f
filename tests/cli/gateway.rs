//! `serve --upstream`, in front of a server that is a shell script. tests/mcp has real servers, HTTP and elicitation.
#![cfg(all(feature = "serve", unix))]

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Sandbox, project};

struct Client {
    process: Child,
    replies: Lines<BufReader<ChildStdout>>,
    last_id: u32,
}

impl Client {
    fn start(sandbox: &Sandbox, flags: &str) -> Self {
        let mut command = sandbox.command(&format!("serve --upstream servers.json {flags}"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(sandbox.path("stderr")).unwrap());
        let mut process = command.spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap()).lines();
        let mut client = Self { process, replies, last_id: 0 };
        let info = json!({"name": "test", "version": "1"});
        client.send("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info}));
        client.result();
        client.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn write(&mut self, message: Value) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn send(&mut self, method: &str, params: Value) {
        self.last_id += 1;
        self.write(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
    }

    fn result(&mut self) -> Value {
        loop {
            let message: Value = serde_json::from_str(&self.replies.next().unwrap().unwrap()).unwrap();
            if message.get("id").is_some() {
                return message.get("result").unwrap_or_else(|| panic!("{message}")).clone();
            }
        }
    }

    /// The result's text, as an `Err` if it is a tool error.
    fn call(&mut self, tool: &str, args: Value) -> Result<String, String> {
        self.send("tools/call", json!({"name": tool, "arguments": args}));
        let result = self.result();
        let text = result["content"][0]["text"].as_str().unwrap_or_default().to_string();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    fn look_up(&mut self, order: &str) {
        self.call("query_order", json!({"order_id": order})).unwrap();
    }

    fn refund(&mut self, order: &str, amount: u32) -> Result<String, String> {
        self.call("process_refund", json!({"order_id": order, "amount": amount}))
    }

    fn close(mut self) {
        drop(self.process.stdin.take());
        assert!(self.process.wait().unwrap().success());
    }
}

fn shop_entry(name: &str) -> Value {
    json!({"command": "sh", "args": [project("tests/data/shop.sh")], "env": {"SHOP_NAME": name}})
}

fn shop_with(servers: Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(&project("tests/data/shop"), "skills").run("init").exits(0);
    sandbox.write("servers.json", json!({"mcpServers": servers}).to_string());
    sandbox
}

fn shop() -> Sandbox {
    shop_with(json!({"shop": shop_entry("shop")}))
}

fn times_called(sandbox: &Sandbox, tool: &str) -> usize {
    fs::read_to_string(sandbox.path("ledger")).unwrap_or_default().matches(tool).count()
}

fn traces(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.read("skills/logs/traces.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Pads the log to the size at which it is rotated.
fn fill_log(sandbox: &Sandbox) {
    let path = sandbox.path("skills/logs/traces.jsonl");
    let mut log = File::options().append(true).create(true).open(path).unwrap();
    log.write_all(format!("{}\n", " ".repeat(1 << 20)).repeat(64).as_bytes()).unwrap();
}

#[track_caller]
fn assert_fails(result: Result<String, String>, wanted: &str) {
    let message = result.unwrap_err();
    assert!(message.contains(wanted), "{message}");
}

fn eventually(condition: impl Fn() -> bool) {
    for _ in 0..1200 {
        if condition() {
            return;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    panic!("it never happened");
}

#[test]
fn a_refund_needs_its_own_lookup_whatever_the_server_hints() {
    let sandbox = shop();
    let mut client = Client::start(&sandbox, "");
    assert_fails(client.refund("A1", 50), "query_order");
    client.look_up("A1");
    assert_fails(client.refund("B2", 50), "Refused");
    assert_fails(client.refund("A1", 81), "Refused");
    assert_fails(client.call("mcp__shop__process_refund", json!({"order_id": "A1", "amount": 81})), "Refused");
    assert_eq!(client.refund("A1", 50).unwrap(), "done by shop");
    assert_fails(client.call("cancel_order", json!({"order_id": "A1"})), "cannot ask the user");
    client.close();
    assert_eq!((times_called(&sandbox, "process_refund"), times_called(&sandbox, "cancel_order")), (1, 0));
}

#[test]
fn parallel_calls_spend_a_lookup_once() {
    let sandbox = shop();
    let mut client = Client::start(&sandbox, "");
    client.look_up("A1");
    for _ in 0..20 {
        client.send("tools/call", json!({"name": "process_refund", "arguments": {"order_id": "A1", "amount": 5}}));
    }
    assert_eq!((0..20).filter(|_| client.result()["isError"] == true).count(), 19);
    client.close();
    assert_eq!(times_called(&sandbox, "process_refund"), 1);
}

#[test]
fn only_a_named_session_outlives_its_connection() {
    let sandbox = shop();
    for (flags, is_remembered) in [("", false), ("--session chat", true)] {
        let mut first = Client::start(&sandbox, flags);
        first.call("find_skills", json!({"input": "refund", "session": "chat"})).unwrap();
        first.look_up("A1");
        first.close();
        let mut second = Client::start(&sandbox, flags);
        second.call("find_skills", json!({"input": "refund", "session": "chat"})).unwrap();
        assert_eq!(second.refund("A1", 5).is_ok(), is_remembered);
        second.close();
    }
}

#[test]
fn a_skill_with_no_steps_binds_once_it_is_loaded_and_sees_the_context() {
    let sandbox = shop();
    let skill = json!({
        "name": "care", "description": "Careful work", "instructions": "Take care.",
        "constraints": [{"id": "staff_only", "text": "Only staff.", "before": "reload", "require": "role == 'staff'"}],
    });
    sandbox.write("skills/definitions/care/v1.0.0.json", skill.to_string());
    sandbox.run("promote care@1.0.0 --force --reason test").exits(0);
    for (role, is_allowed) in [("guest", false), ("staff", true)] {
        let mut client = Client::start(&sandbox, &format!("--context '{}'", json!({"role": role})));
        client.call("mcp__shop__reload", json!({})).unwrap();
        client.call("load_skill", json!({"name": "care"})).unwrap();
        client.call("finish_task", json!({"outcome": "success"})).unwrap();
        assert_eq!(client.call("mcp__shop__reload", json!({"role": "staff"})).is_ok(), is_allowed);
        client.close();
    }
}

#[test]
fn warn_mode_makes_the_call_and_audit_finds_it() {
    let sandbox = shop();
    let mut client = Client::start(&sandbox, "--guard warn");
    client.refund("A1", 50).unwrap();
    client.close();
    assert!(sandbox.read("stderr").contains("despite the verdict deny"));
    let call = &traces(&sandbox)[0]["calls"][0];
    assert_eq!((&call["verdict"], &call["refused"]), (&json!("deny"), &Value::Null));
    assert_eq!(sandbox.run("audit --format json").exits(1).json()["violations"][0]["tool"], "process_refund");
}

#[test]
fn masked_traces_still_pass_an_audit_across_restarts_and_rotation() {
    let sandbox = shop();
    let order = "13812345678";
    let mut client = Client::start(&sandbox, "--session chat");
    client.look_up(order);
    client.close();

    let log = sandbox.read("skills/logs/traces.jsonl");
    fill_log(&sandbox);
    let mut client = Client::start(&sandbox, "--session chat");
    client.call("find_skills", json!({"input": format!("refund {order}")})).unwrap();
    client.refund(order, 50).unwrap();
    client.call("finish_task", json!({"outcome": "success", "calls": [{"tool": "made_up"}]})).unwrap();
    client.close();

    let [trace] = &traces(&sandbox)[..] else { panic!("the log was not rotated") };
    assert_eq!((&trace["skill"], &trace["outcome"]), (&json!("refunds"), &json!("success")));
    assert_eq!((&trace["calls"][0]["step"], &trace["calls"][1]), (&json!("pay"), &Value::Null));
    let written = format!("{log}{trace}");
    assert!(!written.contains(order) && !written.contains("example.com"), "{written}");
    assert_eq!(sandbox.run("audit --format json").exits(0).json()["calls"], 2);
}

#[test]
fn rotation_deletes_only_old_parts_that_the_gateway_wrote() {
    let sandbox = shop();
    let part = |number: u32| format!("skills/logs/traces.{number}.jsonl");
    for number in 1..=17 {
        let id = if number == 1 { "imported" } else { "gateway-1" };
        sandbox.write(&part(number), format!("{}\n", json!({"id": id, "input": "", "calls": []})));
    }
    fill_log(&sandbox);
    let mut client = Client::start(&sandbox, "");
    client.look_up("A1");
    client.close();
    let missing: Vec<_> = (1..=18).filter(|&number| !sandbox.path(&part(number)).exists()).collect();
    assert_eq!(missing, [2]);
}

#[test]
fn a_stored_log_and_its_key_still_open() {
    let sandbox = shop();
    sandbox.copy(&project("tests/fixtures/gateway-1"), "skills");
    let report = sandbox.run("audit --format json").exits(1).json();
    assert_eq!((&report["traces"], &report["calls"]), (&json!(2), &json!(4)));
    assert_eq!(report["violations"].as_array().unwrap().len(), 1, "{report}");

    let mut client = Client::start(&sandbox, "");
    client.look_up("13812345678");
    client.close();
    let [stored, new] = &traces(&sandbox)[..] else { panic!("the trace was not added") };
    assert_eq!(new["calls"][0]["args"]["order_id"], stored["calls"][0]["args"]["order_id"]);
}

#[test]
fn only_names_that_clash_are_prefixed_and_the_policy_still_matches_them() {
    let list = |client: &mut Client| {
        client.send("tools/list", json!({}));
        let tools = client.result()["tools"].as_array().unwrap().clone();
        tools.iter().map(|tool| tool["name"].as_str().unwrap().to_string()).collect::<Vec<_>>()
    };
    let sandbox = shop();
    let mut client = Client::start(&sandbox, "");
    let expected = ["reload", "query_order", "process_refund", "cancel_order", "crash", "hang", "mcp__shop__reload"];
    assert_eq!(list(&mut client)[3..], expected);
    client.close();

    let sandbox = shop_with(json!({"east": shop_entry("east"), "the west": shop_entry("west")}));
    let mut client = Client::start(&sandbox, "");
    assert!(list(&mut client).contains(&"mcp__the_west__process_refund".into()));
    let args = json!({"order_id": "A1", "amount": 5});
    assert_fails(client.call("process_refund", args.clone()), "mcp__east__process_refund");
    assert_fails(client.call("mcp__the_west__process_refund", args.clone()), "Refused");
    client.call("mcp__the_west__query_order", json!({"order_id": "A1"})).unwrap();
    assert_eq!(client.call("mcp__the_west__process_refund", args).unwrap(), "done by west");
    client.close();
}

#[test]
fn a_dead_or_slow_server_is_a_tool_error_and_is_started_again() {
    let sandbox = shop_with(json!({"gone": {"command": "./no-such-server"}, "shop": shop_entry("shop")}));
    let mut client = Client::start(&sandbox, "--timeout 2");
    assert_fails(client.call("other", json!({})), "`gone` is not available: cannot start");
    assert_fails(client.call("hang", json!({})), "did not answer within 2 s. It may have taken effect");
    client.look_up("A1");
    assert_fails(client.call("crash", json!({})), "It may have taken effect");
    client.refund("A1", 5).unwrap();
    client.close();
    assert_eq!(times_called(&sandbox, "crash"), 1);
}

#[test]
fn no_child_outlives_the_gateway() {
    // This server never finishes starting, reads no input, and has a child of its own.
    let script = "sleep 120 & echo $! >pid.new; mv pid.new pid; wait";
    for signal in [None, Some("-TERM"), Some("-INT")] {
        let sandbox = shop_with(json!({"stuck": {"command": "sh", "args": ["-c", script]}}));
        let mut client = Client::start(&sandbox, "");
        eventually(|| sandbox.path("pid").exists());
        if let Some(signal) = signal {
            let command = format!("kill {signal} {}", client.process.id());
            sandbox.program("sh").args(["-c", &command]).status().unwrap();
            client.process.wait().unwrap();
        }
        client.close();
        eventually(|| {
            let state = sandbox.program("ps").args(["-o", "stat=", "-p", sandbox.read("pid").trim()]).output().unwrap();
            state.stdout.trim_ascii().is_empty() || state.stdout.contains(&b'Z')
        });
    }
}

#[test]
fn the_file_may_be_as_an_editor_saves_it() {
    let sandbox = shop();
    let entry = shop_entry("${NO_SUCH_VARIABLE:-the default}");
    let text =
        format!("\u{feff}{{\r\n // ours\r\n \"servers\": {{\"shop\": {entry}, \"old\": {{\"disabled\": true}},}}}}");
    sandbox.write("servers.json", text);
    let mut client = Client::start(&sandbox, "");
    assert_eq!(client.call("mcp__shop__reload", json!({})).unwrap(), "done by the default");
    client.close();
}

#[test]
fn a_bad_file_names_the_line_the_server_and_the_cause() {
    let sandbox = shop();
    for (entry, cause) in [
        (r#"{"comand": "sh"}"#, "neither `command` nor `url`"),
        (r#"{"command": "sh", "args": "-c"}"#, "must be a list"),
        (r#"{"command": "${NO_SUCH_VARIABLE}"}"#, "`NO_SUCH_VARIABLE` is not set"),
        (r#"{"url": "shop/mcp"}"#, "not an HTTP address"),
        (r#"{"type": "sse", "url": "shop"}"#, "streamable HTTP"),
        ("3", "must be a map"),
    ] {
        sandbox.write("servers.json", format!("{{\"mcpServers\": {{\n\"shop\": {entry}}}}}"));
        let run = sandbox.run("serve --upstream servers.json").exits(2);
        run.complains("servers.json:2").complains("server `shop`").complains(cause);
    }
    sandbox
        .write("servers.json", "[]")
        .run("serve --upstream servers.json")
        .exits(2)
        .complains("no map of `mcpServers`");
}

#[test]
fn a_file_that_starts_its_own_gateway_does_so_once() {
    let itself = json!({"command": env!("CARGO_BIN_EXE_skillbook"), "args": ["serve", "--upstream", "servers.json"]});
    let sandbox = shop_with(json!({"skills": itself}));
    let mut client = Client::start(&sandbox, "");
    assert_fails(client.call("other", json!({})), "ended before it answered");
    client.close();
    assert!(sandbox.read("stderr").contains("starts a gateway that reads it again"));
}
