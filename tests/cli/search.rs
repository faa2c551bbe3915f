//! `search`: routing rules, explanations, batches and the cache.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

fn results(sandbox: &Sandbox, input: &str) -> Vec<Value> {
    let answer = sandbox.run(&format!("search '{input}' --explain --format json")).exits(0).json();
    answer["results"].as_array().unwrap().clone()
}

fn routed(sandbox: &Sandbox, input: &str) -> Option<String> {
    let first = results(sandbox, input).into_iter().next().filter(|first| first["triggered"] == true);
    first.map(|first| first["skill"].as_str().unwrap().into())
}

fn office() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.skill("rooms", "description: Books a meeting room and invites people. Not for desks; use expenses.");
    sandbox.skill("expenses", "description: Files an expense report with receipts for travel and meals.");
    sandbox
}

/// Long enough for the files' times to be trusted, so that the next search leaves a shortcut.
fn settle() {
    thread::sleep(Duration::from_millis(120));
}

#[test]
fn two_descriptions_are_enough_to_route_and_to_abstain() {
    let sandbox = office();
    assert_eq!(routed(&sandbox, "can you book me a room for tomorrow").unwrap(), "rooms");
    assert_eq!(routed(&sandbox, "here are my receipts from the trip").unwrap(), "expenses");
    for input in ["what is the weather in Paris", "and with a", "???"] {
        assert_eq!(routed(&sandbox, input), None, "{input}");
    }
    sandbox.run("search zzz").exits(0).prints("No skill matches");
}

#[test]
fn chinese_descriptions_route_in_a_plain_folder_which_stays_untouched() {
    let sandbox = Sandbox::new();
    sandbox.write("a/SKILL.md", "---\nname: book-room\ndescription: 预订会议室并通知参会人。不适用于工位。\n---\n");
    sandbox.write("b/SKILL.md", "---\nname: expenses\ndescription: 提交差旅报销单\n---\n");
    assert_eq!(routed(&sandbox, "帮我找个会议室").unwrap(), "book-room");
    assert_eq!(routed(&sandbox, "明天会下雨吗"), None);
    assert_eq!(routed(&sandbox, "预订工位"), None);
    assert_eq!(walkdir::WalkDir::new(sandbox.path("")).into_iter().count(), 5);
}

#[test]
fn when_to_use_and_quoted_phrases_trigger() {
    let sandbox = Sandbox::new();
    let front =
        "name: rooms\ndescription: Books rooms.\nwhen_to_use: For a \"standup\", or asked to \"find me a space\".";
    sandbox.write("rooms/SKILL.md", format!("---\n{front}\n---\n"));
    let first = &results(&sandbox, "the auditors land at noon, so Find me a space near reception")[0];
    assert_eq!((&first["triggered"], &first["explain"]["keyword"]), (&json!(true), &json!("find me a space")));
    let first = &results(&sandbox, "standup")[0];
    assert_eq!((&first["triggered"], &first["explain"]["keyword"]), (&json!(true), &Value::Null));
}

#[test]
fn a_disclaimed_topic_counts_against_the_skill() {
    let sandbox = office();
    assert_eq!(routed(&sandbox, "book a desk"), None);
    sandbox.run("search 'book a desk and a room' --explain").prints("- not for 0.").prints("`desk`");
    sandbox.edit("skills/definitions/rooms/v1.0.0.yaml", "Not for desks; use expenses.", "");
    assert_eq!(routed(&sandbox, "book a desk").unwrap(), "rooms");
}

#[test]
fn keywords_exclusions_thresholds_and_persistence_decide_what_triggers() {
    let sandbox = office();
    let triggers = "{keywords: [cab], exclusions: [cab fare], semantic_threshold: 1}";
    sandbox.skill("taxi", &format!("description: Orders a taxi.\ntriggers: {triggers}"));
    sandbox.skill("style", "description: Orders a taxi.\npersistent: true");
    assert_eq!(routed(&sandbox, "I may want a ＣＡＢ at nine").unwrap(), "taxi");
    for input in ["cabinet", "order a taxi", "what is the cab fare"] {
        assert_eq!(routed(&sandbox, input), None, "{input}");
    }
    sandbox.run("search 'the cab fare' --explain").prints("excluded by `cab fare`, despite the keyword `cab`");
    sandbox.write("skills/config.yaml", "search: {threshold: 0.99}");
    sandbox.run("search 'book a room'").prints("no, below 0.99").prints("No skill triggers");
}

#[test]
fn priority_decides_among_contenders_only() {
    let sandbox = office();
    sandbox.skill("refund", "description: Refunds an order.\ntriggers: {keywords: [refund]}");
    sandbox.skill("damage", "description: Takes a claim about goods.\npriority: 5\ntriggers: {keywords: [broken]}");
    let run = sandbox.run("search 'refund my broken order'");
    run.prints("Routed to damage, whose priority of 5 beats the 0 of refund");
    assert_eq!(routed(&sandbox, "broken link: book a meeting room and invite people").unwrap(), "rooms");
}

#[test]
fn a_description_alone_competes_with_examples() {
    let sandbox = Sandbox::shipped();
    fs::remove_file(sandbox.path("versions.json")).unwrap();
    sandbox.skill("gift_wrap", "description: Adds gift wrapping and a greeting note to an order.");
    assert_eq!(results(&sandbox, "can you wrap my order as a gift")[0]["skill"], "gift_wrap");
}

#[test]
fn the_parts_of_a_score_add_up() {
    let results = results(&Sandbox::shipped(), "what about the thing I bought");
    assert!(results.iter().any(|result| result["explain"]["parts"]["rerank"] != 0.0));
    for result in results {
        let sum: f64 = result["explain"]["parts"].as_object().unwrap().values().map(|it| it.as_f64().unwrap()).sum();
        assert!((sum - result["score"].as_f64().unwrap()).abs() < 0.001, "{result}");
    }
}

#[test]
fn empty_inputs_and_useless_weights_are_refused() {
    let sandbox = office();
    sandbox.run("search ' '").exits(2).complains("the input is empty");
    sandbox.write("skills/config.yaml", "search:\n  vector_weight: 0\n  keyword_weight: 0");
    sandbox.run("search room").exits(2).complains("config.yaml:2").complains("both weights are 0");
}

#[test]
fn a_bad_line_is_named_and_the_others_are_answered() {
    let long = json!({"input": "x".repeat(2 << 20)});
    let lines = format!(
        "\u{feff}{{\"input\": \"book a room\"}}\r\n\nnonsense\n{{\"input\": \"\"}}\n{long}\n{{\"input\": \"receipts\"}}"
    );
    let run = office().run_with_input("search --batch -", &lines).exits(1);
    let run = run.complains("line 3 of stdin").complains("line 4 of stdin: the input is empty").complains("1 MiB");
    let answers: Vec<Value> = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let firsts: Vec<_> = answers.iter().map(|answer| answer["results"][0]["skill"].as_str()).collect();
    assert_eq!(firsts, [Some("rooms"), None, None, None, Some("expenses")]);
    assert_eq!(answers[3]["line"], 5);
}

#[test]
fn a_batch_may_be_utf_16() {
    let sandbox = office();
    let text = "\u{feff}{\"input\": \"book a room\"}\r\n".encode_utf16();
    sandbox.write("inputs.jsonl", text.flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    sandbox.run("search --batch inputs.jsonl").exits(0).prints("rooms");
}

#[test]
fn a_batch_answers_a_line_before_the_next_is_sent() {
    let sandbox = office();
    let mut child = sandbox.command("search --batch -").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    writeln!(child.stdin.as_ref().unwrap(), "{}", json!({"input": "book a room"})).unwrap();
    assert!(BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap().contains("rooms"));
    assert!(child.wait().unwrap().success());
}

#[test]
fn answers_depend_on_neither_threads_nor_the_state_of_the_cache() {
    let sandbox = Sandbox::shipped();
    let inputs = ["where is my parcel", "我想换个收货地址", "the price dropped after I paid"];
    sandbox.write("inputs.jsonl", inputs.map(|input| json!({"input": input}).to_string()).join("\n"));
    let answers = |threads: &str| {
        let mut command = sandbox.command("search --batch inputs.jsonl --explain");
        Run::from(command.env("RAYON_NUM_THREADS", threads).output().unwrap()).exits(0).stdout
    };
    settle();
    let cold = answers("1");
    assert_eq!(answers("3"), cold);
    let files: Vec<_> =
        fs::read_dir(sandbox.path("skills/cache/search")).unwrap().map(|it| it.unwrap().path()).collect();
    let index = files.iter().max_by_key(|file| file.metadata().unwrap().len()).unwrap();
    let mut bytes = fs::read(index).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle..middle + 4096].fill(0xff);
    fs::write(index, bytes).unwrap();
    assert_eq!(answers("4"), cold);
    fs::remove_dir_all(sandbox.path("skills/cache")).unwrap();
    sandbox.write("skills/cache", "not a folder");
    assert_eq!(answers("2"), cold);
}

#[test]
fn the_cache_follows_every_change() {
    let sandbox = office();
    let file = "skills/definitions/rooms/v1.0.0.yaml";
    let version = || {
        let [first, again] = [(); 2].map(|()| {
            let first = results(&sandbox, "sauna").first().map(|first| first["version"].as_str().unwrap().to_owned());
            settle();
            first
        });
        assert_eq!(first, again);
        first
    };
    assert_eq!(version(), None);
    let modified = sandbox.path(file).metadata().unwrap().modified().unwrap();
    sandbox.edit(file, "Books", "Sauna");
    fs::File::options().append(true).open(sandbox.path(file)).unwrap().set_modified(modified).unwrap();
    assert_eq!(version().unwrap(), "1.0.0");
    sandbox.skill("rooms@1.1.0", "description: Books the sauna.");
    assert_eq!(version().unwrap(), "1.1.0");
    sandbox.write("versions.json", r#"{"format": 1, "skills": {"rooms": {"stable": "1.0.0"}}}"#);
    assert_eq!(version().unwrap(), "1.0.0");
    sandbox.run("search sauna --latest").prints("1.1.0");
    sandbox.run("search sauna --with rooms@1.1.0").prints("1.1.0");
    sandbox.write("skills/definitions/rooms/v2.json", "{");
    version();
    sandbox.run("search sauna").exits(0).complains("v2.json");
}

#[test]
fn a_large_library_finds_a_skill_by_its_rare_words() {
    let sandbox = Sandbox::new();
    for number in 0..400 {
        let description = format!("description: Looks up the delivery status of orders from warehouse w{number}x");
        sandbox.skill(&format!("s{number}"), &description);
    }
    assert_eq!(routed(&sandbox, "look up the delivery status of orders at w399x").unwrap(), "s399");
}
