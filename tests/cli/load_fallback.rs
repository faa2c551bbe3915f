//! What is served when the right version cannot be.

use std::fs;

use crate::load::{add, desk, labels, load, release};
use crate::support::Sandbox;

const STABLE: &str = "skills/definitions/refund/v1.1.0.yaml";

fn drop_cache(sandbox: &Sandbox) {
    fs::remove_dir_all(sandbox.path("skills/cache")).unwrap();
}

/// The skills given, once the problem is found on stderr, in `degraded` and in the log.
#[track_caller]
fn degraded(sandbox: &Sandbox, problem: &str) -> String {
    let answer = sandbox.run("load refund --format json").exits(0).complains(problem).json();
    assert!(answer["degraded"].to_string().contains(problem), "{answer}");
    assert_eq!(answer["degraded"].as_array().unwrap().len(), 1, "{answer}");
    assert!(sandbox.read("skills/logs/retrievals.jsonl").lines().last().unwrap().contains(problem));
    assert!(!answer["text"].to_string().contains("Tampered"));
    labels(&answer)
}

#[test]
fn the_last_good_copy_then_the_previous_stable_then_nothing() {
    let faults: [fn(&Sandbox); 3] = [
        |sandbox| _ = sandbox.write(STABLE, "{"),
        |sandbox| _ = sandbox.edit(STABLE, "Body", "Tampered"),
        |sandbox| fs::remove_file(sandbox.path(STABLE)).unwrap(),
    ];
    for fault in faults {
        let sandbox = desk();
        release(&sandbox, "refund@1.0.5", "--canary 5");
        release(&sandbox, "refund@1.1.0", "");
        add(&sandbox, "refund@1.0.7", "");
        load(&sandbox, "parcel");
        fault(&sandbox);
        assert_eq!(degraded(&sandbox, "refund@1.1.0 is served from its last good copy"), "refund@1.1.0");
        drop_cache(&sandbox);
        fs::remove_file(sandbox.path("skills/logs/retrievals.jsonl")).unwrap();
        assert_eq!(degraded(&sandbox, "refund@1.1.0 is replaced by 1.0.0"), "refund@1.0.0");
        sandbox.write("skills/definitions/refund/v1.0.0.yaml", "{");
        drop_cache(&sandbox);
        assert_eq!(degraded(&sandbox, "refund@1.1.0 is skipped"), "");
        assert_eq!(labels(&load(&sandbox, "parcel")), "parcel@1.0.0");
    }
}

#[test]
fn a_copy_is_checked_too_and_a_withdrawn_one_is_never_used() {
    let sandbox = desk();
    release(&sandbox, "refund@1.1.0", "");
    release(&sandbox, "refund@1.2.0", "");
    load(&sandbox, "refund");
    sandbox.run("rollback refund").exits(0);
    sandbox.write(STABLE, "{");
    for copy in fs::read_dir(sandbox.path("skills/cache/copies")).unwrap().map(|entry| entry.unwrap().path()) {
        fs::write(&copy, fs::read_to_string(&copy).unwrap().replace("Body of refund@1.1.0", "Tampered")).unwrap();
    }
    assert_eq!(degraded(&sandbox, "refund@1.1.0 is replaced by 1.0.0"), "refund@1.0.0");
}

#[test]
fn an_edited_script_sends_the_agent_to_the_copy_of_the_whole_folder() {
    let sandbox = Sandbox::new();
    let script = "skills/definitions/refund/v1.0.0/scripts/pay.sh";
    sandbox.write("skills/definitions/refund/v1.0.0/SKILL.md", "---\nname: refund\ndescription: refund\n---\nPay.");
    sandbox.write(script, "pay").run("init").exits(0);
    load(&sandbox, "refund");
    sandbox.write(script, "Tampered");
    let block = sandbox.run("load refund").complains("fails its hash").stdout;
    let folder = block.split("folder=\"").nth(1).unwrap().split('"').next().unwrap();
    assert_eq!(fs::read_to_string(format!("{folder}/scripts/pay.sh")).unwrap(), "pay");
}

#[test]
fn with_no_release_state_a_broken_file_is_known_by_its_path() {
    let sandbox = Sandbox::new();
    let file = "skills/definitions/money/v1.json";
    sandbox.write(file, r#"{"name": "refund", "description": "Refunds", "triggers": ["refund"]}"#);
    load(&sandbox, "refund");
    sandbox.write(file, "");
    assert_eq!(degraded(&sandbox, "refund@1.0.0 is served from its last good copy"), "refund@1.0.0");
}

#[test]
fn a_version_waits_for_the_tools_that_it_requires() {
    let sandbox = Sandbox::new();
    add(&sandbox, "refund@1.0.0", "");
    add(&sandbox, "refund@2.0.0", "requires: {tools: {pay: '>=2'}}");
    sandbox.run("init").exits(0);
    // Long enough for the files to count as settled, so that the second of each pair is answered from the cache.
    std::thread::sleep(std::time::Duration::from_millis(100));
    for _ in 0..2 {
        sandbox.write("skills/tools.json", r#"[{"name": "pay", "version": "1.9"}]"#);
        assert_eq!(degraded(&sandbox, "refund@2.0.0 is replaced by 1.0.0: `pay` >=2 is required"), "refund@1.0.0");
        sandbox.write("skills/tools.json", r#"[{"name": "pay", "version": "2.0"}]"#);
        assert_eq!(labels(&load(&sandbox, "refund")), "refund@2.0.0");
    }
}

#[test]
fn a_cache_and_a_log_that_cannot_be_written_cost_no_skill() {
    let sandbox = desk();
    drop_cache(&sandbox);
    sandbox.write("skills/cache", "a file").write("skills/logs", "a file");
    let run = sandbox.run("load refund --session a").exits(0).prints("Body of refund");
    run.complains("the session is not kept").complains("the retrieval is not logged");
}
