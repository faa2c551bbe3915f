//! What a session keeps: its task's skills, its versions and its side of a canary.

use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

use crate::load::{add, desk, labels, load, release};
use crate::support::Sandbox;

#[track_caller]
fn say(sandbox: &Sandbox, session: &str, input: &str) -> String {
    labels(&load(sandbox, &format!("'{input}' --session '{session}'")))
}

/// Makes every session look as if it had been idle for this long.
fn wait(sandbox: &Sandbox, minutes: u64) {
    for file in std::fs::read_dir(sandbox.path("skills/cache/sessions")).unwrap() {
        let file = std::fs::File::options().write(true).open(file.unwrap().path()).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(60 * minutes)).unwrap();
    }
}

#[test]
fn skills_stay_until_the_task_is_done() {
    let sandbox = desk();
    assert_eq!(say(&sandbox, "../a", "a refund"), "refund@1.0.0");
    assert_eq!(load(&sandbox, "'yes, tomorrow' --session ../a")["skills"][1]["reason"], "session");
    assert_eq!(say(&sandbox, "b", "yes, tomorrow"), "");
    assert_eq!(say(&sandbox, "../a", "and my parcel"), "parcel@1.0.0 refund@1.0.0");
    assert_eq!(say(&sandbox, "../a", "invoice, coupon"), "invoice@1.0.0 coupon@1.0.0 refund@1.0.0");
    let done = load(&sandbox, "--session ../a --done");
    assert_eq!((&*labels(&done), &done["skills"][0]["skill"]), ("", &"manners".into()));
    assert_eq!(say(&sandbox, "../a", "yes, tomorrow"), "");
}

#[test]
fn a_skill_that_barely_triggers_starts_a_task_but_does_not_join_one() {
    let sandbox = Sandbox::new();
    add(&sandbox, "refund", "");
    let delivery = |threshold: f64| {
        let triggers = format!("{{examples: [deliver it next monday morning], semantic_threshold: {threshold}}}");
        sandbox.skill("delivery", &format!("description: Books a delivery\ntriggers: {triggers}"));
    };
    delivery(0.7);
    let score = sandbox.run("search 'monday is fine' --format json").json()["results"][0]["score"].as_f64().unwrap();
    delivery(score - 0.01);
    assert_eq!(say(&sandbox, "a", "monday is fine"), "delivery@1.0.0");
    say(&sandbox, "b", "a refund");
    assert_eq!(say(&sandbox, "b", "monday is fine"), "refund@1.0.0");
    assert_eq!(say(&sandbox, "b", "deliver it next monday morning"), "delivery@1.0.0 refund@1.0.0");
}

#[test]
fn a_session_keeps_its_versions_even_of_skills_that_it_has_yet_to_load() {
    let sandbox = desk();
    say(&sandbox, "old", "a refund");
    sandbox.skill("parcel@2.0.0", "description: Tracks\ntriggers: {keywords: [shipment]}");
    add(&sandbox, "refund@1.1.0", "");
    sandbox.run("promote parcel refund --force --reason test").exits(0);
    assert_eq!(say(&sandbox, "old", "my shipment"), "refund@1.0.0");
    assert_eq!(say(&sandbox, "old", "my parcel"), "parcel@1.0.0 refund@1.0.0");
    assert_eq!(say(&sandbox, "new", "my shipment"), "parcel@2.0.0");
    std::fs::remove_file(sandbox.path("skills/definitions/refund/v1.0.0.yaml")).unwrap();
    sandbox.run("load refund --session old").prints("Body of refund@1.0.0").complains("last good copy");
}

#[test]
fn what_is_withdrawn_or_retired_leaves_an_open_session() {
    let sandbox = desk();
    release(&sandbox, "refund@1.1.0", "");
    assert_eq!(say(&sandbox, "a", "refund parcel"), "parcel@1.0.0 refund@1.1.0");
    sandbox.run("rollback refund").exits(0);
    sandbox.run("retire parcel --force --reason test").exits(0);
    let answer = load(&sandbox, "yes --session a");
    assert_eq!((&*labels(&answer), answer["degraded"].to_string()), ("refund@1.0.0", "[]".into()));
    release(&sandbox, "refund@1.2.0", "");
    assert_eq!(say(&sandbox, "a", "yes"), "refund@1.0.0");
}

#[test]
fn a_canary_goes_to_the_sessions_that_the_documented_formula_names() {
    let sandbox = desk();
    release(&sandbox, "refund@1.1.0 gift@1.0.0", "--canary 40");
    let key = sandbox.read_json("registry.json")["refund"]["canary"]["release"].as_str().unwrap().to_owned();
    let is_in = |session: &u32| {
        let digest = Sha256::digest(format!("{key}:{session}"));
        u64::from_be_bytes(digest[..8].try_into().unwrap()) % 100 < 40
    };
    let (inside, outside): (Vec<_>, Vec<_>) = (0..40).partition(is_in);
    assert!(inside.len() > 1 && !outside.is_empty());
    for session in &inside[1..] {
        let given = say(&sandbox, &session.to_string(), "gift refund");
        assert!(given.contains("refund@1.1.0") && given.contains("gift@1.0.0"), "{given}");
    }
    outside.iter().for_each(|session| assert_eq!(say(&sandbox, &session.to_string(), "gift refund"), "refund@1.0.0"));
    assert_eq!(labels(&load(&sandbox, "'gift refund'")), "refund@1.0.0");

    // Where one of the two cannot be served, a session gets neither.
    let gift = sandbox.read("skills/definitions/gift/v1.0.0.yaml");
    sandbox.write("skills/definitions/gift/v1.0.0.yaml", "{");
    std::fs::remove_dir_all(sandbox.path("skills/cache/copies")).unwrap();
    assert_eq!(say(&sandbox, &inside[0].to_string(), "gift refund"), "refund@1.0.0");
    sandbox.write("skills/definitions/gift/v1.0.0.yaml", gift).run("rollback refund").exits(0);
    assert_eq!(say(&sandbox, &inside[1].to_string(), "gift refund"), "refund@1.0.0");
}

#[test]
fn idle_sessions_expire_and_make_room() {
    let sandbox = desk();
    sandbox.write("skills/config.yaml", "load: {max_sessions: 1}");
    say(&sandbox, "a", "a refund");
    sandbox.run("load parcel --session b").exits(0).prints("Body of parcel").complains("limit of 1 open sessions");
    wait(&sandbox, 29);
    assert_eq!(say(&sandbox, "a", "yes"), "refund@1.0.0");
    wait(&sandbox, 31);
    assert_eq!(say(&sandbox, "a", "yes"), "");
    wait(&sandbox, 31);
    say(&sandbox, "b", "my parcel");
    assert_eq!(say(&sandbox, "b", "yes"), "parcel@1.0.0");
}

#[test]
fn a_session_returns_to_its_version_once_that_can_be_served_again() {
    let sandbox = desk();
    release(&sandbox, "refund@1.1.0", "");
    say(&sandbox, "a", "a refund");
    release(&sandbox, "refund@1.2.0", "");
    let file = "skills/definitions/refund/v1.1.0.yaml";
    let good = sandbox.read(file);
    sandbox.write(file, "{");
    std::fs::remove_dir_all(sandbox.path("skills/cache/copies")).unwrap();
    for _ in 0..2 {
        sandbox.run("load yes --session a").prints("Body of refund@1.0.0").complains("1.1.0 is replaced by 1.0.0");
    }
    sandbox.write(file, good);
    assert_eq!(say(&sandbox, "a", "yes"), "refund@1.1.0");
}

#[test]
fn an_open_session_loses_all_of_a_canary_or_none() {
    let sandbox = desk();
    release(&sandbox, "refund@1.1.0 parcel@1.1.0", "--canary 100");
    assert_eq!(say(&sandbox, "a", "refund parcel"), "parcel@1.1.0 refund@1.1.0");
    sandbox.write("skills/definitions/parcel/v1.1.0.yaml", "{");
    std::fs::remove_dir_all(sandbox.path("skills/cache/copies")).unwrap();
    assert!(!say(&sandbox, "a", "yes").contains("1.1.0"));
}

#[test]
fn messages_that_arrive_at_once_all_join_the_task() {
    let sandbox = desk();
    for session in 0..8 {
        let start = |input| {
            let mut command = sandbox.command(&format!("load {input} --session {session}"));
            command.stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null()).spawn().unwrap()
        };
        ["refund", "parcel", "invoice"].map(start).into_iter().for_each(|mut child| _ = child.wait());
        assert_eq!(say(&sandbox, &session.to_string(), "yes").split(' ').count(), 3);
    }
}
