//! Signals, closed pipes, malformed lines, and files that change under a running process.
#![cfg(all(unix, feature = "serve"))]

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::load::desk;
use crate::support::{BINARY, Sandbox, project};

pub struct Running {
    child: Child,
    stdout: Option<BufReader<ChildStdout>>,
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self { stdout: child.stdout.take().map(BufReader::new), child }
    }

    fn send(&mut self, line: impl std::fmt::Display) {
        self.child.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    fn receive(&mut self) -> Value {
        loop {
            let line = self.stdout.as_mut().unwrap().lines().next().unwrap().unwrap();
            let message: Value = serde_json::from_str(&line).unwrap();
            if message.get("method").is_none() {
                return message;
            }
        }
    }

    pub fn ask(&mut self, line: impl std::fmt::Display) -> Value {
        self.send(line);
        self.receive()
    }

    fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Its input stays open, so that is not what ends it.
    fn ended(&mut self) -> ExitStatus {
        eventually(|| self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }

    fn stderr(&mut self) -> String {
        std::io::read_to_string(self.child.stderr.take().unwrap()).unwrap()
    }

    fn http_address(&mut self) -> String {
        let line = BufReader::new(self.child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
        line.split('/').nth(2).unwrap().into()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

#[track_caller]
fn eventually(mut condition: impl FnMut() -> bool) {
    for _ in 0..1500 {
        if condition() {
            return;
        }
        thread::sleep(Duration::from_millis(10));
    }
    panic!("it did not happen");
}

fn initialize() -> Value {
    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": client})
}

fn call(id: u32, tool: &str, arguments: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": tool, "arguments": arguments}})
}

fn find(id: u32) -> Value {
    call(id, "find_skills", json!({"input": "a refund"}))
}

fn connected(command: Command) -> Running {
    let mut server = Running::start(command);
    server.ask(initialize());
    server.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    server
}

/// Its server answers a call about the order `slow` only once the file `go` exists.
fn slow_shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(&project("tests/data/shop"), "skills").run("init").exits(0);
    let delay = r#"while read -r line; do
        case $line in *slow*) touch waiting; until [ -e go ]; do sleep 0.05; done ;; esac; printf '%s\n' "$line"
    done | sh "$0""#;
    let shop = json!({"command": "sh", "args": ["-c", delay, project("tests/data/shop.sh")]});
    sandbox.write("servers.json", json!({"mcpServers": {"shop": shop}}).to_string());
    sandbox
}

fn logged_calls(sandbox: &Sandbox) -> Vec<Value> {
    let log = fs::read_to_string(sandbox.path("skills/logs/traces.jsonl")).unwrap_or_default();
    let traces = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    traces.flat_map(|trace| trace["calls"].as_array().unwrap().clone()).collect()
}

fn http(address: &str, method: &str, headers: &str, body: &str) -> TcpStream {
    let mut stream = TcpStream::connect(address).unwrap();
    let kinds = "Content-Type: application/json\r\nAccept: application/json, text/event-stream";
    let length = body.len();
    let request = format!(
        "{method} /mcp HTTP/1.1\r\nHost: localhost\r\n{kinds}\r\n{headers}Content-Length: {length}\r\n\r\n{body}"
    );
    stream.write_all(request.as_bytes()).unwrap();
    stream
}

#[test]
fn a_signal_ends_stdio_after_the_requests_that_were_sent() {
    let sandbox = desk();
    for signal in ["TERM", "INT"] {
        let mut server = connected(sandbox.command("serve"));
        (1..=20).for_each(|id| server.send(find(id)));
        server.signal(signal);
        (1..=20).for_each(|_| assert_eq!(server.receive()["result"]["isError"], false));
        assert_eq!(server.ended().code(), Some(0));
    }
}

#[test]
fn under_nohup_a_hangup_is_ignored() {
    let sandbox = desk();
    let mut command = sandbox.program("nohup");
    command.args([BINARY, "serve"]);
    let mut server = connected(command);
    server.signal("HUP");
    thread::sleep(Duration::from_millis(600));
    assert_eq!(server.ask(find(1))["id"], 1);
}

#[test]
fn a_stopping_gateway_logs_what_is_settled_and_finishes_the_call_in_flight() {
    let sandbox = slow_shop();
    let mut server = connected(sandbox.command("serve --upstream servers.json"));
    server.ask(call(1, "query_order", json!({"order_id": "A1"})));
    server.send(call(2, "query_order", json!({"order_id": "slow"})));
    eventually(|| sandbox.path("waiting").exists());
    server.signal("TERM");
    eventually(|| logged_calls(&sandbox).len() == 1);
    // Longer than rmcp would wait by itself.
    thread::sleep(Duration::from_secs(5));
    sandbox.write("go", "");
    assert_eq!(server.receive()["result"]["structuredContent"]["amount"], 80);
    assert_eq!(server.ended().code(), Some(0));
    let amounts: Vec<_> = logged_calls(&sandbox).iter().map(|call| call["result"]["amount"].clone()).collect();
    assert_eq!(amounts, [80, 80]);
}

#[test]
fn a_second_signal_does_not_wait() {
    let sandbox = slow_shop();
    let mut server = connected(sandbox.command("serve --upstream servers.json"));
    server.ask(call(1, "query_order", json!({"order_id": "A1"})));
    server.send(call(2, "query_order", json!({"order_id": "slow"})));
    eventually(|| sandbox.path("waiting").exists());
    server.signal("INT");
    eventually(|| logged_calls(&sandbox).len() == 1);
    server.signal("INT");
    assert_eq!(server.ended().code(), Some(0));
    assert!(server.stderr().contains("a second signal"));
    assert_eq!(logged_calls(&sandbox).len(), 2);
}

#[test]
fn a_signal_ends_http_after_its_calls_and_despite_idle_connections() {
    let sandbox = slow_shop();
    let mut server = Running::start(sandbox.command("serve --upstream servers.json --http 127.0.0.1:0"));
    let address = server.http_address();
    let mut head = BufReader::new(http(&address, "POST", "", &initialize().to_string())).lines().map(Result::unwrap);
    let session = head.find(|line| line.starts_with("mcp-session-id")).unwrap() + "\r\n";
    let initialized = json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string();
    let mut kept_alive = http(&address, "POST", &session, &initialized);
    kept_alive.read_exact(&mut [0]).unwrap();
    let (_listening, _silent) = (http(&address, "GET", &session, ""), TcpStream::connect(&address).unwrap());
    let slow = http(&address, "POST", &session, &call(1, "query_order", json!({"order_id": "slow"})).to_string());
    eventually(|| sandbox.path("waiting").exists());
    server.signal("TERM");
    eventually(|| TcpStream::connect(&address).is_err());
    sandbox.write("go", "");
    let answer = std::io::read_to_string(slow).unwrap();
    assert!(answer.contains("delivered"), "{answer}");
    assert_eq!(server.ended().code(), Some(0));
}

#[test]
fn a_malformed_line_gets_an_error_with_its_id_and_the_server_goes_on() {
    let sandbox = desk();
    let mut server = Running::start(sandbox.command("serve"));
    assert_eq!(server.ask("hello")["error"]["code"], -32700);
    server.ask(initialize());
    let huge = call(6, "find_skills", json!({"input": "a".repeat(17 << 20)})).to_string();
    for (line, id, code) in [
        (r#"{"jsonrpc":"2.0","method":"ping","params":{"a":"\ud83d"},"id":1}"#, json!(1), -32700),
        (r#"{"jsonrpc":"2.0","id":"two","method":"tools/ca"#, json!("two"), -32700),
        (r#"{"jsonrpc":"2.0","method":"ping","id":3"#, Value::Null, -32700),
        (r#"{"jsonrpc":"1.0","id":4,"method":"ping"}"#, json!(4), -32600),
        (r#"{"jsonrpc":"2.0","id":5,"result":{"#, Value::Null, -32700),
        (r#"[{"jsonrpc":"2.0","id":5,"method":"ping"}]"#, Value::Null, -32600),
        ("7", Value::Null, -32600),
        (&huge, json!(6), -32600),
    ] {
        let answer = server.ask(line);
        assert_eq!((&answer["id"], &answer["error"]["code"]), (&id, &json!(code)), "{answer}");
    }
    server.send(" \r");
    server.send(r#"{"jsonrpc":"2.0","method":"notifications/cancelled","params":7}"#);
    assert_eq!(server.ask(find(8))["id"], 8);
}

#[test]
fn a_server_outlives_the_ruin_of_its_cache() {
    let sandbox = desk();
    for keeps_length in [false, true] {
        sandbox.run("load 'a refund'").exits(0);
        let mut server = connected(sandbox.command("serve"));
        let before = server.ask(find(1));
        for file in fs::read_dir(sandbox.path("skills/cache/search")).unwrap().map(Result::unwrap) {
            let length = if keeps_length { file.metadata().unwrap().len() } else { 0 };
            fs::write(file.path(), vec![0xff; length as usize]).unwrap();
        }
        assert_eq!(server.ask(find(1)), before);
    }
}

#[test]
fn endless_input_ends_quietly_when_the_reader_leaves() {
    let sandbox = slow_shop();
    let refund = json!({"tool": "process_refund", "args": {"order_id": "A1", "amount": 5}});
    for (command, line, code) in [
        ("search --batch -", json!({"input": "a refund"}), 0),
        ("guard", json!({"session": "s", "tool": "query_order", "args": {}}), 0),
        ("audit - --format json", json!({"input": "a refund", "calls": [refund]}), 1),
        ("serve", json!({"jsonrpc": "2.0", "id": 1, "method": "ping"}), 0),
    ] {
        let mut running = Running::start(sandbox.command(command));
        let (mut stdin, line) = (running.child.stdin.take().unwrap(), format!("{line}\n"));
        thread::spawn(move || while stdin.write_all(line.as_bytes()).is_ok() {});
        running.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        assert_eq!(running.ended().code(), Some(code), "{command}");
        let stderr = running.stderr();
        assert!(stderr.lines().all(|line| line.starts_with("Serving")), "{command}: {stderr}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupted_replay_leaves_no_process() {
    // It ignores the polite signal, and has a child, a child in another session, and an orphan in another session.
    let agent = "trap '' TERM; echo $$ >>pids; sleep 60 & echo $! >>pids; setsid sleep 60 & echo $! >>pids
        (setsid sleep 60 & echo $! >>pids); touch ready; wait";
    for (signal, number) in [("INT", 2), ("TERM", 15)] {
        let sandbox = Sandbox::new();
        sandbox.skill("refund", "description: Refunds\ntriggers: [refund]").write("agent.sh", agent);
        sandbox.write("skills/scenarios/a.yaml", "- {id: a, input: a refund, expect: {skill: refund}}");
        let mut replay = Running::start(sandbox.command("replay --agent 'sh agent.sh' --runs 3"));
        eventually(|| sandbox.path("ready").exists());
        replay.signal(signal);
        assert_eq!(replay.ended().signal(), Some(number));
        let pids = sandbox.read("pids");
        assert_eq!(pids.lines().count(), 4);
        assert!(pids.lines().all(|pid| !fs::exists(format!("/proc/{pid}")).unwrap()), "{pids}");
    }
}
