use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::{answer, answers, assert_mentions, lookup, refund, shop, with};
use crate::support::{Sandbox, project};

fn files(sandbox: &Sandbox) -> Vec<PathBuf> {
    let paths = walkdir::WalkDir::new(sandbox.path("")).into_iter().map(|entry| entry.unwrap().into_path());
    let is_session = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension == "jsonl")
            && path.parent().is_some_and(|folder| folder.ends_with("sessions"))
    };
    paths.filter(is_session).collect()
}

pub fn only_file(sandbox: &Sandbox) -> PathBuf {
    let [file] = files(sandbox).try_into().unwrap();
    file
}

fn make_days_old(path: &Path, days: u64) {
    let then = SystemTime::now() - Duration::from_secs(days * 86_400);
    File::options().write(true).open(path).unwrap().set_modified(then).unwrap();
}

#[test]
fn a_session_is_private_ignored_by_git_and_no_part_of_the_cache() {
    let sandbox = shop();
    sandbox.git("init").exits(0);
    let id = "../../outside";
    answer(&sandbox, with(lookup("A"), "session", id));
    assert_eq!(only_file(&sandbox).parent().unwrap(), sandbox.path("skills/sessions"));
    assert!(!sandbox.git("status --porcelain --untracked-files=all").stdout.contains("sessions"));
    #[cfg(unix)]
    for path in [only_file(&sandbox), sandbox.path("skills/sessions")] {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(path).unwrap()) & 0o077, 0);
    }
    fs::remove_dir_all(sandbox.path("skills/cache")).unwrap();
    assert_eq!(answer(&sandbox, with(refund("A", 50), "session", id))["verdict"], "allow");
}

#[test]
fn a_torn_last_line_loses_nothing_else_and_a_damaged_one_refuses() {
    let sandbox = shop();
    answer(&sandbox, lookup("A"));
    let append = |text: &str| write!(File::options().append(true).open(only_file(&sandbox)).unwrap(), "{text}");
    append(r#"{"call":{"tool":"que"#).unwrap();
    answer(&sandbox, lookup("B"));
    assert_eq!(answer(&sandbox, refund("A", 50))["verdict"], "allow");
    assert_eq!(answer(&sandbox, refund("B", 50))["verdict"], "allow");

    append("nonsense\n").unwrap();
    let refusal = answer(&sandbox, refund("A", 50));
    assert_eq!(refusal["verdict"], "deny");
    assert_mentions(&refusal["message"], ".jsonl:6: the session is damaged");
}

#[test]
fn a_long_session_is_judged_alike_with_a_snapshot_and_with_a_damaged_one() {
    let sandbox = shop();
    // The second round makes a snapshot from the first one's, and settles a call that lies in it.
    for round in 0..2 {
        let mut requests = vec![with(refund("reserved", 50), "error", "no")];
        if round == 0 {
            let context = json!({"session": "s", "context": {"amount": 50}});
            requests = vec![context, lookup("reserved"), with(refund("reserved", 50), "reserve", true)];
        }
        for order in (0..20).map(|number| format!("{round}-{number}")) {
            requests.extend([lookup(&order), with(refund(&order, 50), "result", "ok")]);
        }
        requests.push(lookup(&format!("{round}-unpaid")));
        answers(&sandbox, "guard", &requests);
        assert_eq!(answer(&sandbox, refund("reserved", 50))["verdict"], ["deny", "allow"][round]);
    }
    let verdicts = || {
        let orders = ["0-3", "1-19", "0-unpaid", "1-unpaid", "reserved"];
        let requests = [orders.map(|order| refund(order, 50)).as_slice(), &[refund("0-unpaid", 49)]].concat();
        answers(&sandbox, "guard", &requests).iter().map(|reply| reply["verdict"].clone()).collect::<Vec<_>>()
    };
    let expected = ["deny", "deny", "allow", "allow", "allow", "deny"];
    let snapshot = only_file(&sandbox).with_extension("snapshot");
    assert!(snapshot.exists());
    assert_eq!(verdicts(), expected);
    fs::write(snapshot, "damaged").unwrap();
    assert_eq!(verdicts(), expected);
}

#[test]
fn a_session_expires_after_seven_idle_days_and_is_then_swept() {
    let sandbox = shop();
    answer(&sandbox, lookup("A"));
    let file = only_file(&sandbox);
    make_days_old(&file, 6);
    assert_eq!(answer(&sandbox, refund("A", 50))["verdict"], "allow");
    make_days_old(&file, 8);
    assert_eq!(answer(&sandbox, refund("A", 50))["verdict"], "deny");

    make_days_old(&file, 8);
    make_days_old(&sandbox.path("skills/sessions/swept"), 1);
    answer(&sandbox, with(lookup("A"), "session", "other"));
    assert_ne!(only_file(&sandbox), file);
}

#[test]
fn the_sessions_of_a_plain_folder_are_kept_outside_it() {
    let sandbox = Sandbox::new();
    sandbox.write("project/notes/SKILL.md", "---\nname: notes\ndescription: Takes notes.\n---\nWrite it down.\n");
    sandbox.write("request", lookup("A").to_string());
    let mut command = sandbox.command("guard -L project");
    command.env("XDG_STATE_HOME", sandbox.path("state")).env("XDG_CACHE_HOME", sandbox.path("cache"));
    let output = command.stdin(File::open(sandbox.path("request")).unwrap()).output().unwrap();
    assert_eq!(output.stdout, b"{\"recorded\":true}\n");
    assert!(only_file(&sandbox).starts_with(sandbox.path("state")));
    assert_eq!(fs::read_dir(sandbox.path("project")).unwrap().count(), 1);
}

#[test]
fn a_session_in_the_first_format_still_opens() {
    let sandbox = shop();
    // The name is part of the format: under another, the session would silently begin afresh.
    let stored = fs::read_to_string(project("tests/fixtures/session-1.jsonl")).unwrap();
    sandbox.write("skills/sessions/043a718774c572bd8a25adbeb1bfcd5c.jsonl", stored);
    for (order, verdict) in [("paid", "deny"), ("reserved", "deny"), ("failed", "allow"), ("unknown", "deny")] {
        assert_eq!(answer(&sandbox, refund(order, 50))["verdict"], verdict, "{order}");
    }
    assert_eq!(
        answer(&sandbox, json!({"session": "s", "tool": "give_coupon", "args": {"value": 11}}))["rule"],
        "small"
    );
}
