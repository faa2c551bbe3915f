//! Each rule has a case in `lint_rules/`: files that break it next to near misses that do not, then what the user
//! sees of that rule, then each file that `--fix` changes. `BLESS=1 cargo test` rewrites the last two.

use std::collections::BTreeSet;
use std::fs;

use crate::support::{Sandbox, assert_current, project};

const OUTPUT: &str = "==> lint\n";

#[test]
fn every_rule_has_a_case_and_says_what_it_shows() {
    let page = fs::read_to_string(project("docs/rules.md")).unwrap();
    let rules: BTreeSet<_> = page.lines().filter_map(|line| line.strip_prefix("### ")).collect();
    assert_eq!(rules.len(), fs::read_dir(project("tests/cli/lint_rules")).unwrap().count());
    for rule in rules {
        let path = format!("tests/cli/lint_rules/{rule}.txt");
        let case = fs::read_to_string(project(&path)).unwrap().replace("\r\n", "\n");
        let given = case.split(OUTPUT).next().unwrap();
        assert_current(&path, &format!("{given}{OUTPUT}{}", outcome(rule, given)));
    }
}

fn outcome(rule: &str, given: &str) -> String {
    let sandbox = Sandbox::new();
    let sections = given.split("==> ").skip(1).map(|section| section.split_once('\n').unwrap());
    let files: Vec<_> = sections.map(|(path, text)| (path, expand(text))).collect();
    files.iter().for_each(|(path, text)| _ = sandbox.write(path, text));
    let run = sandbox.run("lint");
    let own = run.stdout.split_inclusive("\n\n").filter(|finding| finding.contains(&format!("[{rule}]")));
    let mut shown: String = own.collect();
    assert!(!shown.is_empty(), "{rule} found nothing:\n{}{}", run.stdout, run.stderr);
    sandbox.run("lint --fix");
    for (path, _) in files.iter().filter(|(path, text)| sandbox.read(path) != *text) {
        shown += &format!("==> fixed {path}\n{}", sandbox.read(path));
    }
    shown
}

/// `«3×ab»` is `ababab` and `«202E»` is that character, so that a case holds nothing long, invisible or like a secret.
fn expand(text: &str) -> String {
    let piece = |(position, part): (usize, &str)| match part.split_once('×') {
        _ if position % 2 == 0 => part.to_string(),
        Some((times, text)) => text.replace("\\n", "\n").repeat(times.parse().unwrap()),
        None => char::from_u32(u32::from_str_radix(part, 16).unwrap()).unwrap().into(),
    };
    text.split(['«', '»']).enumerate().map(piece).collect()
}
