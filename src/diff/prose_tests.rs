//! Edits of instructions and descriptions: what is wording, what is content, and when a rule is lost.

use super::Level::{self, Major, Minor, Patch};
use super::tests::{check_body, compare, markdown};
use super::{changes, required_bump};

#[track_caller]
fn all_are(level: Level, edits: &[(&str, &str)]) {
    let mut wrong = Vec::new();
    for (before, after) in edits {
        let found = changes(&markdown("description: d", before), &markdown("description: d", after));
        if required_bump(&found) != Some(level) {
            wrong.push((before, after, found));
        }
    }
    assert!(wrong.is_empty(), "these are not {level}: {wrong:#?}");
}

#[test]
fn wording_and_layout_are_a_patch() {
    all_are(
        Patch,
        &[
            ("Read the logs.", "Please read **logs**."),
            ("Check the file.", "Verify the files."),
            ("Then recieve the parcel.", "Then receive the parcel."),
            ("Don't push.", "Do not push."),
            ("Read it. Fix it.", "- Read it.\n- Fix it."),
            ("Never push to main. Never delete tags.", "Never:\n\n- push to main\n- delete tags"),
            ("Never push to main.", "| Never |\n|---|\n| push to main |"),
        ],
    );
}

#[test]
fn any_other_changed_word_is_minor() {
    all_are(
        Minor,
        &[
            ("Deploy it to staging.", "Deploy it to production."),
            ("Ship to the product team.", "Ship to the production team."),
            ("Run `git branch -d x`.", "Run `git branch -D x`."),
            ("Run `make test`.", "Run `make tests`."),
            ("See [it](https://a.example/x).", "See [it](https://b.example/x)."),
            ("See [docs/a.md](docs/a.md).", "See [docs/a.md](a.md)."),
            ("See it.\n\n[x]: /one", "See it.\n\n[x]: /two"),
            ("<!-- use blue -->", "<!-- use green -->"),
            ("| a |\n|---|\n| b | blue |", "| a |\n|---|\n| b | green |"),
            ("Use it.", "~~Use it.~~"),
            ("把订单发给仓库。", "把订单发给客户。"),
            ("```\nbuild\nship\n```", "```\nship\nbuild\n```"),
            ("```\nif x:\n  a()\n  b()\n```", "```\nif x:\n  a()\nb()\n```"),
            ("```\nls\n```", "```!\nls\n```"),
            ("# Test\n- wipe\n- seed\n# Live\n- read", "# Test\n- seed\n# Live\n- read\n- wipe"),
        ],
    );
}

#[test]
fn a_rule_that_is_still_said_is_not_lost() {
    all_are(
        Minor,
        &[
            ("Never deploy without approval.", "Always get approval before you deploy."),
            ("Always get approval before you deploy.", "Never deploy without approval."),
            ("Only merge if the tests pass.", "Never merge unless the tests pass."),
            ("Never refund more than 500.", "Refund at most 500."),
            ("You must run the tests.", "Run the tests."),
            ("Never log tokens, passwords or cookies.", "Do not:\n- log tokens\n- log passwords\n- log cookies"),
            ("Never log tokens. Never log cookies.", "Never log tokens or cookies."),
            ("Never log tokens.\n\n# Recap\nDo not log tokens.", "Never log tokens."),
            ("The cache was slow before the rewrite. It is the only copy.", ""),
            ("Workers don't share memory. If you don't know, guess.", ""),
        ],
    );
}

#[test]
fn a_weakened_rule_is_major() {
    all_are(
        Major,
        &[
            ("Never deploy without approval.", "Deploy without approval."),
            ("Always get approval before you deploy.", "Never get approval before you deploy."),
            ("Never deploy on Friday.", "Never deploy on Friday unless it is urgent."),
            ("You must run the tests.", "You should run the tests."),
            ("Always run the tests.", "Always run the tests if possible."),
            ("Refund only to the original card.", "Refund to the original card."),
            ("Run the tests before you merge.", "Run the tests after you merge."),
            ("Retry the call at most 3 times.", "Retry the call a few times."),
            ("Never:\n- push to main", "Always:\n- push to main"),
            ("## Never\n- push to main", "## Tips\n- push to main"),
            ("Never push to main. Never push to release.", "Never push to release."),
            ("Never delete user data. Never export user data.", "Never export any user data."),
        ],
    );
}

#[test]
fn the_changed_words_are_shown_however_long_the_sentence() {
    let long = |target| format!("{}then ship to {target} today", "wait a moment, ".repeat(20));
    let shown = "`…wait a moment, then ship to [-staging-]{+production+} today`";
    check_body(&long("staging"), &long("production"), &[&format!("minor: changes a sentence: {shown}")]);
    check_body("", &long("staging"), &[&format!("minor: adds the sentence `{}`", long("staging"))]);
    let described = |target| markdown(&format!("description: {}", long(target)), "");
    compare(described("staging"), described("production"), &[&format!("minor: changes the description: {shown}")]);
    compare(described("clients"), described("customers"), &["patch: rewords the description: `…wait"]);
    compare(described("a.example"), described("b.example"), &["minor: changes the description"]);
}
