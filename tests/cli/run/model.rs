//! Judges, answered by an endpoint on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{command, ledger, say, shop};
use crate::support::{Run, Sandbox};

const KEY: &str = "key-for-the-test";

const JUDGED: &str = r#"
description: Refunds an order
triggers: {keywords: [refund]}
steps:
  - {type: ask, message: "What happened?", output_key: story}
  - {type: tool_call, tool: pay, input: {order: A1}}
  - {type: llm_judge, prompt: "Why a refund?", choices: [late, broken], output_key: why}
  - {type: reply, message: "It was {{why}}."}
"#;

/// Sends a message, and answers the model's one request with this status and body, or never. Gives the request too.
fn say_with_model(sandbox: &Sandbox, arguments: &str, answer: Option<(u16, Value)>) -> (Run, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut command = command(sandbox, &format!("{arguments} --model tiny"));
    command.env("OPENAI_BASE_URL", format!("http://{}/v1/", listener.local_addr().unwrap())).env("OPENAI_API_KEY", KEY);
    let (sender, requests) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let mut stream = BufReader::new(listener.accept().unwrap().0);
        let mut request = String::new();
        while !request.ends_with("\r\n\r\n") {
            assert_ne!(stream.read_line(&mut request).unwrap(), 0);
        }
        let length = request.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap().parse().unwrap();
        stream.by_ref().take(length).read_to_string(&mut request).unwrap();
        sender.send(request).unwrap();
        match answer {
            Some((status, body)) => write!(stream.get_mut(), "HTTP/1.0 {status} Status\r\n\r\n{body}").unwrap(),
            None => _ = stream.read(&mut [0]),
        }
    });
    let run: Run = command.stdin(Stdio::null()).output().unwrap().into();
    assert!(!run.stdout.contains(KEY) && !run.stderr.contains(KEY), "{}", run.stderr);
    (run, requests.try_recv().unwrap_or_default())
}

fn completion(content: &str) -> Option<(u16, Value)> {
    Some((200, json!({"choices": [{"message": {"role": "assistant", "content": content}, "finish_reason": "stop"}]})))
}

#[test]
fn a_judge_gets_the_messages_as_data_and_is_held_to_its_choices() {
    let sandbox = shop(JUDGED);
    say(&sandbox, "refund").exits(0);
    let (run, request) = say_with_model(&sandbox, "'it came \"late\"'", completion(r#"{"answer": "late"}"#));
    run.exits(0).prints("It was late.");

    let (head, body) = request.split_once("\r\n\r\n").unwrap();
    assert!(head.starts_with("POST /v1/chat/completions ") && head.contains(&format!("Bearer {KEY}")), "{head}");
    let body: Value = serde_json::from_str(body).unwrap();
    assert_eq!(body["model"], "tiny");
    assert!(body["messages"][0]["content"].as_str().unwrap().contains("Why a refund?"));
    assert_eq!(body["messages"][1], json!({"role": "user", "content": r#"["refund","it came \"late\""]"#}));
    let schema = &body["response_format"]["json_schema"]["schema"];
    assert_eq!(schema["properties"]["answer"]["enum"], json!(["late", "broken"]));

    say(&sandbox, "refund").exits(0);
    say_with_model(&sandbox, "no", completion("bored")).0.exits(1).complains("`bored` is not one of");
}

#[test]
fn without_the_flag_nothing_is_sent_to_a_model() {
    let sandbox = shop("description: Judges\nsteps: [{type: llm_judge, prompt: Happy, output_key: mood}]");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let mut command = command(&sandbox, "hello --skill refund --timeout 1");
    command.env("OPENAI_BASE_URL", format!("http://{}/v1", listener.local_addr().unwrap())).env("OPENAI_API_KEY", KEY);
    Run::from(command.output().unwrap()).exits(2).complains("name one with --model");
    assert_eq!(listener.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[test]
fn a_model_that_is_down_after_a_payment_loses_nothing() {
    let sandbox = shop(JUDGED);
    say(&sandbox, "refund").exits(0);
    say(&sandbox, "late --model tiny").exits(2).complains("--model needs OPENAI_BASE_URL");
    let faults = [
        (Some((401, json!({"error": {"message": format!("Bad key {KEY}")}}))), "401 Unauthorized: Bad key [key]"),
        (Some((200, json!({"error": "out of credit"}))), "out of credit"),
        (Some((200, json!("a web page"))), "gave no chat completion"),
        (None, "gave no answer in 3 s"),
    ];
    for (answer, complaint) in faults {
        say_with_model(&sandbox, "late --timeout 3", answer)
            .0
            .exits(2)
            .complains(complaint)
            .complains("called so far: pay");
    }
    say_with_model(&sandbox, "late", completion("late")).0.exits(0).prints("It was late.");
    assert_eq!(ledger(&sandbox), ["pay A1"]);
}
