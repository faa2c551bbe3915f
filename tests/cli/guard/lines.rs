use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{REFUND, REFUND_FILE, answer, answers, assert_mentions, lookup, refund, shop, with};
use crate::support::Sandbox;

#[test]
fn a_lookup_licenses_one_refund_of_its_own_order_in_its_own_session() {
    let sandbox = shop();
    assert_eq!(answer(&sandbox, refund("A", 50))["verdict"], "deny");
    assert_eq!(answer(&sandbox, lookup("A")), json!({"recorded": true}));
    assert_eq!(answer(&sandbox, refund("B", 50))["verdict"], "deny");
    assert_eq!(answer(&sandbox, with(refund("A", 50), "session", "other"))["verdict"], "deny");

    let too_much = answer(&sandbox, refund("A", 81));
    assert_eq!([&too_much["verdict"], &too_much["skill"], &too_much["rule"]], ["deny", "refund", "at_most_paid"]);
    assert_mentions(&too_much["message"], "81");

    // A check spends nothing.
    assert_eq!(answer(&sandbox, refund("A", 50))["verdict"], "allow");
    assert_eq!(answer(&sandbox, refund("A", 50))["verdict"], "allow");
    assert_eq!(answer(&sandbox, with(refund("A", 50), "result", Value::Null)), json!({"recorded": true}));
    assert_eq!(answer(&sandbox, refund("A", 50))["verdict"], "deny");
}

#[test]
fn among_many_flows_that_refund_the_refusal_is_that_of_the_one_meant() {
    let sandbox = Sandbox::shipped();
    let pay = |amount: u32, reason: &str| {
        let args = json!({"order_id": "A1", "amount": amount, "reason": reason});
        answer(&sandbox, json!({"session": "s", "tool": "issue_refund", "args": args}))
    };
    let in_own_words = pay(45, "it broke");
    assert_eq!(in_own_words["skill"], "refund_processing");
    assert_mentions(&in_own_words["message"], "`reason` must be");

    answer(&sandbox, with(lookup("A1"), "result", json!({"status": "delivered", "amount": 45})));
    answer(&sandbox, with(with(lookup("A1"), "tool", "query_refunds"), "result", json!({"total": 0})));
    let too_much = pay(999_999, "other");
    assert_eq!(too_much["skill"], "refund_processing");
    assert_mentions(&too_much["message"], "Never refund more than was paid.");
    assert!(!too_much["message"].to_string().contains("Call `query_"), "{too_much}");
    assert_eq!(pay(45, "other")["verdict"], "ask");
}

#[test]
fn of_parallel_checks_that_reserve_only_one_is_allowed_until_it_fails() {
    let sandbox = shop();
    answer(&sandbox, lookup("A"));
    let reserve = || answer(&sandbox, with(refund("A", 50), "reserve", true));
    let replies: Vec<Value> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..6).map(|_| scope.spawn(reserve)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(replies.iter().filter(|reply| reply["verdict"] == "allow").count(), 1, "{replies:?}");
    answer(&sandbox, with(refund("A", 50), "error", "the bank is closed"));
    assert_eq!(reserve()["verdict"], "allow");
}

#[test]
fn a_running_guard_answers_at_once_and_sees_what_other_processes_record() {
    let sandbox = shop();
    let mut child = sandbox.command("guard").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let mut replies = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut verdict = move || {
        writeln!(stdin, "{}", refund("A", 50)).unwrap();
        serde_json::from_str::<Value>(&replies.next().unwrap().unwrap()).unwrap()["verdict"].take()
    };
    assert_eq!(verdict(), "deny");
    answer(&sandbox, lookup("A"));
    assert_eq!(verdict(), "allow");
    fs::remove_dir_all(sandbox.path("skills/sessions")).unwrap();
    assert_eq!(verdict(), "deny");
    drop(verdict);
    assert!(child.wait().unwrap().success());
}

#[test]
fn context_is_set_key_by_key_and_gives_a_flow_its_inputs() {
    let sandbox = shop();
    let context = |keys| json!({"session": "s", "context": keys});
    let requests = [context(json!({"order_id": "A"})), context(json!({"tier": 1})), lookup("A"), lookup("B")];
    assert_eq!(answers(&sandbox, "guard", &requests), vec![json!({"recorded": true}); 4]);
    assert_eq!(answer(&sandbox, refund("B", 50))["verdict"], "deny");
    assert_eq!(answer(&sandbox, refund("A", 50))["verdict"], "allow");
}

#[test]
fn each_malformed_line_gets_an_error_line() {
    let malformed = [
        "{",
        "7",
        r#"{"tool": "query_order"}"#,
        r#"{"session": "", "tool": "query_order"}"#,
        r#"{"session": "s"}"#,
        r#"{"session": "s", "tool": "query_order", "args": []}"#,
        r#"{"session": "s", "tool": "query_order", "arguments": {}}"#,
        r#"{"session": "s", "tool": "query_order", "result": 1, "error": "no"}"#,
        &"[".repeat(100_000),
    ];
    let run = shop().run_with_input("guard", &format!("{}\n{}", malformed.join("\n"), lookup("A"))).exits(0);
    let replies: Vec<Value> = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(replies.len(), malformed.len() + 1);
    for (number, reply) in replies[..malformed.len()].iter().enumerate() {
        assert_mentions(&reply["error"], &format!("stdin:{}: ", number + 1));
    }
    assert_eq!(replies[malformed.len()], json!({"recorded": true}));
}

#[test]
fn a_broken_library_is_judged_by_its_last_good_state_and_without_one_all_is_refused() {
    for broken in [REFUND_FILE, "versions.json", "skills/tools.json", "skills/config.yaml"] {
        let sandbox = shop();
        answer(&sandbox, lookup("A"));
        sandbox.write(broken, "{ [");
        let replies = answers(&sandbox, "guard", &[refund("A", 50), refund("A", 81)]);
        assert_eq!([&replies[0]["verdict"], &replies[1]["verdict"]], ["allow", "deny"], "{broken}");
        assert_mentions(&replies[0]["warning"], broken);

        fs::remove_dir_all(sandbox.path("skills/cache")).unwrap();
        let refusal = answer(&sandbox, json!({"session": "s", "tool": "anything", "args": {}}));
        assert_eq!(refusal["verdict"], "deny");
        assert_mentions(&refusal["message"], broken);
    }
}

#[test]
fn an_edit_to_a_released_skill_loosens_nothing() {
    let sandbox = shop();
    answer(&sandbox, lookup("A"));
    sandbox.edit(REFUND_FILE, "<= order.amount", "<= 1000");
    let reply = answer(&sandbox, refund("A", 81));
    assert_eq!(reply["verdict"], "deny");
    assert_mentions(&reply["warning"], "edited after its release");
}

#[test]
fn the_view_flags_and_a_profile_choose_the_skills() {
    let sandbox = shop();
    sandbox.skill("refund@1.1.0", &REFUND.replace("<= order.amount", "<= 20"));
    sandbox.write("skills/config.yaml", "guard: {unlisted: deny}\nprofiles: {desk: {skills: [cancel]}}");
    answer(&sandbox, lookup("A"));
    for (command, rule) in [
        ("guard", Value::Null),
        ("guard --latest", "at_most_paid".into()),
        ("guard --with refund@1.1.0", "at_most_paid".into()),
        ("guard --profile desk", "unlisted".into()),
    ] {
        assert_eq!(answers(&sandbox, command, &[refund("A", 50)])[0]["rule"], rule, "{command}");
    }
}

#[test]
fn a_session_is_judged_by_the_canary_that_load_gave_it_until_that_is_withdrawn() {
    let sandbox = shop();
    sandbox.skill("refund@2.0.0", &REFUND.replace("<= order.amount", "<= 20"));
    let scenario = "- {id: one, input: refund, context: {order_id: A, amount: 5}, \
        mocks: {query_order: {returns: {amount: 80}}}, expect: {skill: refund, outcome: completed}}";
    sandbox.write("skills/scenarios/refund.yaml", scenario);
    sandbox.run("promote refund@2.0.0 --canary 50").exits(0);
    let has_canary = |id: &String| {
        sandbox.run(&format!("load refund --session {id} --format json")).json()["skills"][0]["version"] == "2.0.0"
    };
    let id = (0..40).map(|number| format!("s{number}")).find(has_canary).unwrap();
    let verdict = |id: &str| {
        let requests = [with(lookup("A"), "session", id), with(refund("A", 50), "session", id)];
        answers(&sandbox, "guard", &requests)[1]["verdict"].take()
    };
    assert_eq!(verdict(&id), "deny");
    assert_eq!(verdict("never loaded"), "allow");
    fs::remove_dir_all(sandbox.path("skills/cache")).unwrap();
    assert_eq!(verdict(&id), "deny");
    sandbox.run("rollback refund").exits(0);
    assert_eq!(verdict(&id), "allow");
}

#[test]
fn a_skill_without_steps_binds_from_its_loading_to_the_end_of_the_task() {
    let sandbox = shop();
    let coupon = || answer(&sandbox, json!({"session": "s", "tool": "give_coupon", "args": {"value": 11}}));
    assert_eq!(coupon()["verdict"], "allow");
    sandbox.run("load coupon --session s").exits(0);
    assert_eq!(coupon()["rule"], "small");
    sandbox.run("load --done --session s").exits(0);
    assert_eq!(coupon()["verdict"], "allow");
}
