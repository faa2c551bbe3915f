use crate::document::ProblemKind;
use crate::library::{Definition, Library};
use crate::lint::rule::{Check, Faults, Rule};
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "unknown-key",
    severity: Severity::Warning,
    check: Check::Definition(check),
    explanation: "A key is read by nothing.

Most often it is misspelt, and what it was meant to set is silently missing. Keys of your own belong under `metadata`.
A SKILL.md may also use the keys that hosts add to the specification.

`--fix` corrects a key that is one slip away from a known one.",
};

fn check(_: &Library, definition: &Definition, faults: &mut Faults) {
    faults.add_problems(definition, |kind| matches!(kind, ProblemKind::UnknownKey { .. }), |_, _| None);
}
