//! What a paused run keeps, and for how long.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::{REFUND, ledger, say, shop};
use crate::support::{Sandbox, project};

fn run_file(sandbox: &Sandbox) -> PathBuf {
    let mut files = fs::read_dir(sandbox.path("skills/runs")).unwrap().map(|entry| entry.unwrap().path());
    files.find(|file| file.extension().is_some_and(|extension| extension == "json")).unwrap()
}

fn release_second_version(sandbox: &Sandbox) {
    sandbox.skill("refund@2.0.0", &REFUND.replace("Paid:", "Sent:"));
    sandbox.run("promote refund@2.0.0 --force --reason test").exits(0);
}

#[test]
fn a_run_keeps_its_version_through_a_release_an_edit_and_the_loss_of_the_cache() {
    let sandbox = shop(REFUND);
    say(&sandbox, "'refund A1'").exits(0);
    release_second_version(&sandbox);
    sandbox.edit("skills/definitions/refund/v1.0.0.yaml", "Paid:", "Edited:");
    fs::remove_dir_all(sandbox.path("skills/cache")).unwrap();
    say(&sandbox, "yes").exits(0).prints("Paid: R-A1").complains("refund@1.0.0: completed");
}

#[test]
fn a_run_on_a_version_that_was_rolled_back_does_not_pay() {
    let sandbox = shop(REFUND);
    release_second_version(&sandbox);
    say(&sandbox, "'refund A1'").exits(0);
    sandbox.run("rollback refund").exits(0);
    say(&sandbox, "yes").exits(1).complains("refund@2.0.0 was withdrawn after the run began");
    assert_eq!(ledger(&sandbox), ["look A1"]);
}

#[test]
fn a_persistent_constraint_released_during_a_pause_binds_the_run() {
    let sandbox = shop(REFUND);
    say(&sandbox, "'refund A1'").exits(0);
    let freeze =
        "description: Stops payments\npersistent: true\nconstraints: [{before: pay, require: 'args.order != \"A1\"'}]";
    sandbox.skill("freeze", freeze).run("promote freeze --force --reason test").exits(0);
    say(&sandbox, "yes").exits(1).complains("freeze");
    assert_eq!(ledger(&sandbox), ["look A1"]);
}

#[test]
fn a_run_expires_after_a_week_and_a_damaged_one_is_named() {
    let sandbox = shop(REFUND);
    say(&sandbox, "'refund A1'").exits(0);
    let long_ago = SystemTime::now() - Duration::from_secs(8 * 24 * 60 * 60);
    File::options().write(true).open(run_file(&sandbox)).unwrap().set_modified(long_ago).unwrap();
    say(&sandbox, "yes").exits(1).complains("has expired");

    say(&sandbox, "'refund A1'").exits(0);
    fs::write(run_file(&sandbox), "{\"format\": 2}").unwrap();
    say(&sandbox, "yes").exits(2).complains("a later skillbook");
    fs::write(run_file(&sandbox), "{").unwrap();
    say(&sandbox, "yes").exits(2).complains(".json:1: the run is damaged");
    assert_eq!(ledger(&sandbox), ["look A1", "look A1"]);
}

/// Never regenerate these files: they stand for what users have stored.
#[test]
fn runs_of_the_first_format_go_on() {
    let sandbox = shop("description: Has changed beyond recognition");
    sandbox.copy(&project("tests/fixtures/runs-1"), "skills");
    say(&sandbox, "yes").exits(0).prints("Paid: R-A1");
    sandbox.run("run yes --session killed").exits(1).complains("the fate of `pay` with {\"order\":\"A2\"} is unknown");
    assert_eq!(ledger(&sandbox), ["pay A1"]);
}
