//! Routing with an embedding model. The ignored tests download all-MiniLM-L6-v2.

use std::fs;

use serde_json::json;

use crate::support::{Run, Sandbox};

const MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";

fn library(model: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.skill("taxi", "description: Orders a taxi.").skill("lunch", "description: Gets a meal delivered.");
    sandbox.write("skills/config.yaml", format!("search:\n  model: {model}\n"));
    sandbox
}

/// With a cache of models of its own.
fn run_apart(sandbox: &Sandbox, line: &str, offline: &str) -> Run {
    sandbox
        .command(line)
        .env("HF_HUB_CACHE", sandbox.path("hub"))
        .env("HF_HUB_OFFLINE", offline)
        .output()
        .unwrap()
        .into()
}

#[test]
fn a_model_that_cannot_be_had_gives_no_answer() {
    let run =
        run_apart(&library(MODEL), "search taxi", "1").exits(2).complains("cannot download").complains("config.yaml:2");
    assert_eq!(run.stdout, "");
    library("../nowhere").run("search taxi").exits(2).complains("neither a folder nor a name");
    library("mine").write("mine/config.json", "{}").run("search taxi").exits(2).complains("mine/config.json");
}

#[test]
#[ignore = "downloads a model"]
fn a_model_downloads_once_and_also_runs_from_a_folder() {
    let sandbox = library(MODEL);
    let line = "search 'I need a cab to the airport' --explain";
    let first = run_apart(&sandbox, line, "0").exits(0).prints("Routed to taxi").stdout;
    assert_eq!(run_apart(&sandbox, line, "1").exits(0).stdout, first);
    let snapshots = sandbox.path("hub/models--sentence-transformers--all-MiniLM-L6-v2/snapshots");
    fs::rename(fs::read_dir(snapshots).unwrap().next().unwrap().unwrap().path(), sandbox.path("mine")).unwrap();
    sandbox.edit("skills/config.yaml", MODEL, "mine");
    assert_eq!(sandbox.run(line).exits(0).stdout, first);
    sandbox.write("skills/config.yaml", "").run(line).prints("No skill");
}

#[test]
#[ignore = "downloads a model"]
fn a_model_abstains_and_its_cached_vectors_change_nothing() {
    let sandbox = library(MODEL);
    sandbox.run("search 'who wrote Hamlet'").exits(0).prints("No skill");
    sandbox.skill(
        "hotel",
        "description: Books a hotel.\ntriggers: {examples: [a bed for tonight, find lodging, any inns]}",
    );
    let alone = sandbox.run("search 'somewhere to sleep' --format json").json();
    assert_eq!(alone["results"][0]["skill"], "hotel");
    fs::remove_dir_all(sandbox.path("skills/cache")).unwrap();
    let lines = format!("{}\n{}", json!({"input": "I am hungry"}), json!({"input": "somewhere to sleep"}));
    sandbox.run_with_input("search --batch -", &lines).exits(0).prints(&alone.to_string());
}

#[test]
#[ignore = "downloads a model"]
fn a_model_that_cannot_read_a_skill_says_so() {
    let sandbox = library(MODEL);
    sandbox.skill("rooms", "description: 预订会议室并通知参会人");
    sandbox.run("search taxi").exits(2).complains("cannot read the language of `rooms`").complains("multilingual");
}

#[test]
#[ignore = "downloads a model"]
fn a_model_is_given_the_request_without_what_it_refuses() {
    let sandbox = library(MODEL);
    sandbox.run("search 'I do not need a taxi, bring some food'").exits(0).prints("Routed to lunch");
    sandbox.run("search 'I do not need a taxi'").exits(0).prints("No skill triggers");
}
