use crate::document::ProblemKind;
use crate::library::{Definition, Library};
use crate::lint::rule::{Check, Faults, Rule};
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "unreadable",
    severity: Severity::Error,
    check: Check::Definition(check),
    explanation: "A definition is not valid JSON, YAML or SKILL.md, is not UTF-8, or is past a limit.

Nothing in such a file can be used, so the skill is missing from its view until the file is repaired.

`--fix` quotes a YAML value that holds `: `, as in `description: Book a room: pick a floor`, and removes a
trailing comma from JSON.",
};

fn check(_: &Library, definition: &Definition, faults: &mut Faults) {
    faults.add_problems(definition, |kind| *kind == ProblemKind::Unreadable, |_, _| None);
}
