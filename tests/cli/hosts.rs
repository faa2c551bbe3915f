//! `replay --host`, on a scripted endpoint and on stand-ins for the hosts' programs. tests/hosts has the real ones.
#![cfg(feature = "serve")]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

const REFUND: &str = r#"
description: Refunds an order
triggers: [refund]
steps:
  - {type: tool_call, tool: look, input: {order: A1}, output_key: order}
  - {type: tool_call, tool: pay, condition: "order.status == 'delivered'", on_fail: Not yet., input: {order: A1}}
"#;

fn library(status: &str, rest: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.skill("refund", REFUND).skill("track", "description: Tracks a parcel\nsteps: [{action: find}]");
    let mocks = format!("mocks: {{look: {{returns: {{status: {status}}}}}}}");
    sandbox.write("skills/scenarios/a.yaml", format!("- {{id: a, input: a refund, {mocks}, {rest}}}"));
    sandbox
}

/// Runs `replay` beside an endpoint that gives each request the status and the message that `answer` returns.
fn replay(sandbox: &Sandbox, flags: &str, answer: impl Fn(&Value) -> (u16, Value) + Send + 'static) -> Run {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut command = sandbox.command(&format!("replay --host openai {flags}"));
    command
        .env("OPENAI_BASE_URL", format!("http://{}/v1", listener.local_addr().unwrap()))
        .env("OPENAI_API_KEY", "dummy");
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = BufReader::new(stream.unwrap());
            let mut head = String::new();
            while !head.ends_with("\r\n\r\n") {
                assert_ne!(stream.read_line(&mut head).unwrap(), 0);
            }
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap().parse().unwrap();
            let (status, message) = answer(&serde_json::from_reader(stream.by_ref().take(length)).unwrap());
            let usage = json!({"prompt_tokens": 10, "completion_tokens": 1});
            let body = if status == 200 { json!({"choices": [{"message": message}], "usage": usage}) } else { message };
            write!(stream.get_mut(), "HTTP/1.0 {status} Status\r\n\r\n{body}").unwrap();
        }
    });
    command.output().unwrap().into()
}

fn says(text: &str) -> (u16, Value) {
    (200, json!({"role": "assistant", "content": text}))
}

/// Makes these calls, one in each reply, and then says that it is done.
fn follow(calls: &[(&str, Value)], request: &Value) -> (u16, Value) {
    let made = request["messages"].as_array().unwrap().iter().filter(|message| message["role"] == "tool").count();
    let Some((name, args)) = calls.get(made) else { return says("Done.") };
    let call = json!({"id": "call", "type": "function", "function": {"name": name, "arguments": args.to_string()}});
    (200, json!({"role": "assistant", "content": null, "tool_calls": [call]}))
}

fn refund(request: &Value) -> (u16, Value) {
    let order = json!({"order": "A1"});
    follow(&[("Skill", json!({"skill": "refund"})), ("look", order.clone()), ("pay", order)], request)
}

#[test]
fn a_model_that_follows_the_skill_passes_and_its_run_can_be_audited() {
    let sandbox = library("delivered", "expect: {skill: refund, tools: [look, pay], reply: Done}");
    let run = replay(&sandbox, "--model m --runs 3 --record runs.jsonl", refund);
    run.exits(0).prints("3 of 3 (100%) runs passed; 95% interval 44% to 100%").prints("120 tokens in, 12 out");
    assert_eq!(sandbox.read("runs.jsonl").lines().count(), 3);
    assert!(sandbox.read("runs.jsonl").contains(r#""result":{"status":"delivered"}"#));
    sandbox.run("audit runs.jsonl").exits(0);
}

#[test]
fn a_call_that_the_flow_forbids_fails_whatever_is_expected() {
    let sandbox = library("in_transit", "expect: {skill: refund, called: [look]}");
    let verdict = replay(&sandbox, "--model m --format json", refund).exits(1).json()["scenarios"][0].take();
    assert!(verdict["failures"].to_string().contains("delivered"), "{verdict}");
    assert!(sandbox.read(verdict["transcript"].as_str().unwrap()).contains("in_transit"));
    replay(&sandbox, "--model m", refund).prints("call 2: pay").prints("transcript:");
}

#[test]
fn a_scenario_about_routing_alone_costs_one_request() {
    let sandbox = library("delivered", "expect: {skill: track}");
    replay(&sandbox, "--model m", refund).exits(1).prints("went to refund, not to track").prints("10 tokens in");
}

#[test]
fn a_rubric_is_graded_with_its_reason_and_a_grader_that_babbles_is_an_error() {
    let sandbox = library("delivered", "expect: {skill: refund, rubric: [It apologises]}");
    let graded = |grade: &'static str| {
        replay(&sandbox, "--model m", move |request| match request.get("response_format") {
            Some(_) => says(grade),
            None => refund(request),
        })
    };
    graded(r#"{"passed": true, "reason": "It does."}"#).exits(0);
    graded(r#"{"passed": false, "reason": "It only says Done."}"#).exits(1).prints("It only says Done.");
    graded("Looks fine").exits(2).prints("is no grade");
    replay(&sandbox, "--host-model m", refund).exits(2).prints("skipped a");
}

#[test]
fn a_refusal_of_the_endpoint_is_an_error_in_its_own_words_even_where_no_skill_is_expected() {
    let sandbox = library("delivered", "expect: {skill: null}");
    let refuse = |_: &Value| (401, json!({"error": {"message": "Your key has expired"}}));
    let report = replay(&sandbox, "--model m --format json", refuse).exits(2).json();
    assert_eq!(json!([report["passed"], report["failed"], report["errors"]]), json!([0, 0, 1]));
    assert!(report["scenarios"][0]["reason"].as_str().unwrap().contains("Your key has expired"));
    replay(&sandbox, "--model m --format junit", refuse).exits(2).prints("<error");
}

#[test]
fn a_difference_between_versions_is_called_chance_until_there_are_enough_runs() {
    let sandbox = library("delivered", "expect: {skill: refund}");
    sandbox.run("init").exits(0);
    sandbox.skill("refund@1.1.0", &REFUND.replace("Refunds an order", "Vague"));
    let picks_if_clear =
        |request: &Value| if request.to_string().contains("Vague") { says("What?") } else { refund(request) };
    let compare = |runs| replay(&sandbox, &format!("--model m --compare refund@1.1.0 --runs {runs}"), picks_if_clear);
    compare(2).exits(0).prints("2 of 2 runs pass here, and 0 of 2 there: this may be chance");
    compare(8).exits(0).prints("better (p = 0.000)");
}

#[test]
fn the_agent_reads_the_scenarios_files_and_nothing_else() {
    let sandbox = library("delivered", "files: fixtures/shop, expect: {called: [Read]}");
    sandbox.write("fixtures/shop/note.txt", "inside").write("secret.txt", "outside");
    let paths = ["note.txt".into(), sandbox.path("secret.txt")];
    let reads = paths.map(|path| ("Read", json!({"file_path": path})));
    replay(&sandbox, "--model m --record runs.jsonl", move |request| follow(&reads, request)).exits(0);
    let calls = sandbox.read_json("runs.jsonl")["calls"].take();
    assert_eq!(calls[0]["result"], "inside");
    assert!(calls[1]["error"].as_str().unwrap().contains("has no file"), "{calls}");

    #[cfg(unix)]
    {
        let elsewhere = Sandbox::new();
        std::os::unix::fs::symlink(elsewhere.write("key", "k").path("key"), sandbox.path("fixtures/shop/key")).unwrap();
        replay(&sandbox, "--model m", refund).exits(2).prints("leads out of the library");
    }
}

#[cfg(unix)]
mod stand_ins {
    use std::os::unix::fs::PermissionsExt;
    use std::process::Command;

    use super::*;

    const BEGINS: &str = r#"echo '{"type": "system", "subtype": "init", "skills": ["refund", "track"]}'"#;
    const ENDS: &str = r#"echo '{"type": "result", "subtype": "success", "result": "Done."}'"#;

    fn on_claude(sandbox: &Sandbox, script: &str, flags: &str) -> Command {
        sandbox.write("bin/claude", format!("#!/bin/sh\nread -r message\n{script}\n"));
        std::fs::set_permissions(sandbox.path("bin/claude"), PermissionsExt::from_mode(0o755)).unwrap();
        let mut command = sandbox.command(&format!("replay --host claude {flags}"));
        command.env("PATH", format!("{}:/usr/bin:/bin", sandbox.path("bin").display()));
        command.env("CLAUDE_CONFIG_DIR", sandbox.path("home")).env("HERE", sandbox.path(""));
        command
    }

    fn run(mut command: Command) -> Run {
        command.output().unwrap().into()
    }

    #[test]
    fn a_missing_host_is_named_with_how_to_get_it() {
        let sandbox = library("delivered", "expect: {skill: null}");
        let mut command = sandbox.command("replay --host codex");
        command.env("PATH", sandbox.path("bin"));
        run(command).exits(2).complains("no `codex`").complains("@openai/codex");
    }

    #[test]
    fn unknown_events_are_ignored_and_permissions_stay_on_unless_the_user_says_so() {
        let sandbox = library("delivered", "expect: {skill: null}");
        let script =
            format!("echo \"$@\" > \"$HERE/arguments\"; echo news; echo '{{\"type\": \"new\"}}'; {BEGINS}; {ENDS}");
        run(on_claude(&sandbox, &script, "")).exits(0);
        assert!(!sandbox.read("arguments").contains("dangerously"));
        run(on_claude(&sandbox, &script, "--dangerously-skip-permissions")).exits(0);
        assert!(sandbox.read("arguments").contains("--dangerously-skip-permissions"));
    }

    #[test]
    fn a_host_that_dies_is_limited_or_offers_no_skill_gives_an_error_and_no_pass() {
        let limited =
            r#"echo '{"type": "result", "subtype": "success", "is_error": true, "result": "Usage limit reached"}'"#;
        let scripts = [
            ("echo 'Error: not logged in' >&2; exit 1".into(), "not logged in"),
            (format!("{BEGINS}; {limited}"), "Usage limit reached"),
            (format!("{}; {ENDS}", BEGINS.replace(r#""refund", "track""#, "")), "did not offer"),
        ];
        for (script, words) in scripts {
            let sandbox = library("delivered", "expect: {skill: null}");
            run(on_claude(&sandbox, &script, "")).exits(2).prints(words).prints("0 scenarios passed");
        }
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn ctrl_c_leaves_no_process_and_no_scratch_folder() {
        let sandbox = library("delivered", "expect: {skill: null}");
        let script =
            r#"pwd > "$HERE/folder"; setsid sleep 600 & echo "$$ $!" > "$HERE/new"; mv "$HERE/new" "$HERE/ids"; wait"#;
        let mut replay = on_claude(&sandbox, script, "--timeout 60").spawn().unwrap();
        while !sandbox.path("ids").exists() {
            assert!(replay.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", replay.id())]).status().unwrap().success());
        assert!(!replay.wait().unwrap().success());
        for id in sandbox.read("ids").split_whitespace() {
            // A process that has ended has no command line, even before it is reaped.
            assert_eq!(std::fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default(), b"", "{id} lives on");
        }
        let folder = sandbox.read("folder");
        assert!(folder.contains("skillbook-run-") && !std::path::Path::new(folder.trim()).exists(), "{folder}");
    }
}
