use crate::document::ProblemKind;
use crate::library::{Definition, Library};
use crate::lint::rule::{Check, Faults, Rule};
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "duplicate-key",
    severity: Severity::Error,
    check: Check::Definition(check),
    explanation: "A map gives one key twice.

Readers disagree on which of the two counts, and most drop one without a word. Keep one.",
};

fn check(_: &Library, definition: &Definition, faults: &mut Faults) {
    faults.add_problems(definition, |kind| *kind == ProblemKind::DuplicateKey, |_, _| None);
}
