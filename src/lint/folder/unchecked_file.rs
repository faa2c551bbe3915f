use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::{Location, Severity};

pub const RULE: Rule = Rule {
    name: "unchecked-file",
    severity: Severity::Note,
    check: Check::Skill(check),
    explanation: "A text file beside a SKILL.md is over 4 MiB, or cannot be read.

Lint has not looked in it for secrets, hidden characters or dead links. Binary files are passed over without a word.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let bundled = subject.bundled();
    for (path, cause) in bundled.unread.iter().filter(|(path, _)| bundled.is_kept(path)) {
        let hint = "check it by other means, or list it under `exclude`";
        faults.add(|| Fault::new(Location::of_file(path), format!("this was not checked: {cause}"), hint));
    }
}
