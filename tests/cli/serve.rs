//! What `serve` and `publish` refuse before they open a socket. tests/mcp has the rest, with a client and a store.
#![cfg(all(feature = "serve", feature = "s3"))]

use serde_json::{Value, json};

use crate::load::desk;
use crate::support::Run;

#[test]
fn stdio_carries_only_the_protocol_and_ends_with_its_input() {
    let sandbox = desk();
    sandbox.run_with_input("serve", "").exits(0).complains("Serving 5 skills on stdio");
    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let call = json!({"name": "find_skills", "arguments": {"input": "a refund"}});
    let lines = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}),
    ];
    let run = sandbox.run_with_input("serve", &lines.map(|line| format!("{line}\n")).concat()).exits(0);
    let replies: Vec<Value> = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(replies[1]["result"]["content"][0]["text"], sandbox.run("load 'a refund'").stdout);
}

#[test]
fn an_address_beyond_loopback_needs_a_token() {
    // There is no library here, so nothing could be served even if the address were let through.
    let sandbox = crate::support::Sandbox::new();
    for address in ["0.0.0.0:0", "[::]:0"] {
        let output = sandbox.command(&format!("serve --http {address}")).env("SKILLBOOK_TOKEN", " ").output();
        Run::from(output.unwrap()).exits(2).complains("needs a bearer token");
    }
}

#[test]
fn a_store_needs_a_url_and_both_keys() {
    let sandbox = desk();
    for command in ["publish", "load refund --from", "serve --from"] {
        sandbox.run(&format!("{command} bucket/prefix")).exits(2).complains("write it like s3://bucket/prefix");
        // With either key set, even to nothing, object_store never looks for an instance's credentials.
        let mut command = sandbox.command(&format!("{command} s3://bucket/prefix"));
        let output = command.env_clear().env("AWS_ACCESS_KEY_ID", "only-half").output();
        Run::from(output.unwrap()).exits(2).complains("there are no credentials");
    }
}
