use crate::document::ProblemKind;
use crate::library::{Definition, Library};
use crate::lint::rule::{Check, Faults, Rule};
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "invalid-value",
    severity: Severity::Error,
    check: Check::Definition(check),
    explanation: "A required key is missing, or a value has the wrong type or is not one of its choices.

The skill cannot be used until this is corrected. An editor that is given `schemas/skill.json` shows most of these
faults as you type.",
};

fn check(_: &Library, definition: &Definition, faults: &mut Faults) {
    faults.add_problems(definition, |kind| *kind == ProblemKind::Schema, |_, _| None);
}
