//! A payment is never repeated, whenever the process or the server ends.

use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use super::{REFUND, command, ledger, say, shop};
use crate::support::Sandbox;

fn payments(sandbox: &Sandbox) -> usize {
    ledger(sandbox).iter().filter(|line| line.starts_with("pay")).count()
}

#[track_caller]
fn kill_at(sandbox: &Sandbox, moment: &str, message: &str) {
    sandbox.write("trouble", format!("{moment} kill\n"));
    let killed = say(sandbox, message);
    assert_eq!((killed.code, killed.stdout.as_str()), (None, ""), "at {moment}: {}", killed.stderr);
}

#[test]
fn a_kill_before_the_payment_or_after_its_result_loses_nothing() {
    for moment in ["start", "end"] {
        let sandbox = shop(REFUND);
        kill_at(&sandbox, "looking", "'refund A1'");
        say(&sandbox, "'refund A1'").exits(0).prints("Pay 80?");
        kill_at(&sandbox, moment, "yes");
        say(&sandbox, "yes").exits(0).prints("Paid: R-A1");
        assert_eq!(ledger(&sandbox), ["look A1", "pay A1"], "at {moment}");
    }
}

#[test]
fn a_kill_during_the_payment_leaves_its_fate_unknown() {
    for (moment, paid) in [("paying", 0), ("paid", 1)] {
        let sandbox = shop(REFUND);
        say(&sandbox, "'refund A1'").exits(0);
        kill_at(&sandbox, moment, "yes");
        let report = say(&sandbox, "yes --format json").exits(1).complains("the fate of `pay`").json();
        assert_eq!([&report["outcome"], &report["unknown"][0]["tool"]], ["failed", "pay"]);

        // Nor does starting over send it again.
        say(&sandbox, "yes").exits(1);
        say(&sandbox, "'refund A1'").exits(0);
        let report = say(&sandbox, "yes --format json").exits(1).json();
        assert_eq!(report["reason"], "`pay` is not called again, as the fate of the same call is unknown");
        assert_eq!(report["unknown"][0]["tool"], "pay");
        assert_eq!(payments(&sandbox), paid, "at {moment}");
    }
}

#[test]
fn a_payment_of_unknown_fate_is_not_retried_even_if_the_session_is_lost() {
    let flow = "description: Pays\nfallback: {on_step_timeout: retry}\nsteps: [{type: tool_call, tool: pay, input: {order: A1}}]";
    let sandbox = shop(flow);
    kill_at(&sandbox, "paid", "now --skill refund");
    std::fs::remove_dir_all(sandbox.path("skills/sessions")).unwrap();
    say(&sandbox, "now").exits(1).complains("the fate of `pay`");
    assert_eq!(payments(&sandbox), 1);
}

#[test]
fn a_payment_with_no_answer_is_not_retried() {
    for event in ["mute", "exit"] {
        let sandbox = shop(REFUND);
        say(&sandbox, "'refund A1'").exits(0);
        sandbox.write("trouble", format!("paid {event}\n"));
        let report = say(&sandbox, "yes --timeout 3 --format json").exits(1).json();
        assert_eq!(report["unknown"][0]["args"], json!({"order": "A1"}));
        assert_eq!(payments(&sandbox), 1, "{event}");
    }
}

#[test]
fn a_repeated_yes_never_answers_a_question_that_nobody_saw() {
    let notice = "  - {type: confirm, message: Notify}\n  - {type: tool_call, tool: notify, input: {order: A1}}";
    let sandbox = shop(&format!("{REFUND}{notice}"));
    say(&sandbox, "'refund A1'").exits(0);
    kill_at(&sandbox, "end", "yes");
    say(&sandbox, "yes").exits(0).prints("Paid: R-A1\nNotify\n");
    assert_eq!(ledger(&sandbox), ["look A1", "pay A1"]);
    say(&sandbox, "yes").exits(0).complains("completed (called notify)");
}

#[test]
fn an_interrupted_run_acts_again_only_on_the_same_message() {
    let rest = "  - {type: tool_call, tool: look, input: {order: A2}}\n  - {type: tool_call, tool: notify, input: {order: A1}}";
    let sandbox = shop(&format!("{REFUND}{rest}"));
    say(&sandbox, "'refund A1'").exits(0);
    kill_at(&sandbox, "looking", "yes");
    say(&sandbox, "stop").exits(2).complains("the run has yet to call `notify`");
    assert!(!ledger(&sandbox).contains(&"notify A1".into()));
    say(&sandbox, "yes").exits(0).prints("Paid: R-A1");
    assert_eq!((payments(&sandbox), ledger(&sandbox).pop().unwrap().as_str()), (1, "notify A1"));
}

/// The kills come later and later, until one is too late. Where each lands differs from run to run; the result must not.
#[test]
fn a_kill_at_any_other_moment_pays_once_or_says_that_it_cannot_know() {
    let sandbox = shop(REFUND);
    let mut delay = Duration::from_millis(1);
    for round in 0.. {
        let order = format!("A{round}");
        say(&sandbox, &format!("'refund {order}'")).exits(0);
        let mut child = command(&sandbox, "yes").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        std::thread::sleep(delay);
        child.kill().unwrap();
        // The server shares stderr, so this waits for it too.
        let first = child.wait_with_output().unwrap();
        let second = say(&sandbox, "yes");

        let paid = ledger(&sandbox).iter().filter(|line| **line == format!("pay {order}")).count();
        let shown = format!("{}{}{}", String::from_utf8_lossy(&first.stdout), second.stdout, second.stderr);
        let is_accounted_for = if shown.contains("Paid") { paid == 1 } else { paid <= 1 && shown.contains("unknown") };
        assert!(is_accounted_for, "after {delay:?}, {paid} payments and:\n{shown}");
        if first.status.success() {
            break;
        }
        delay = delay.mul_f64(1.15) + Duration::from_millis(2);
    }
}
