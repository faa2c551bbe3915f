use crate::document::ProblemKind;
use crate::library::{Definition, Library};
use crate::lint::rule::{Check, Edit, Faults, Rule};
use crate::report::phrase::is_slip_for;
use crate::report::{Location, Severity};

pub const RULE: Rule = Rule {
    name: "unknown-key",
    severity: Severity::Warning,
    check: Check::Definition(check),
    explanation: "A key is read by nothing.

Most often it is misspelt, and what it was meant to set is silently missing. Keys of your own belong under `metadata`.
In a SKILL.md, this rule reports only a slip for a key of the specification or of a host; `foreign-key` has the rest.

`--fix` corrects a key that is one letter, or only case and separators, away from a known one.",
};

fn check(_: &Library, definition: &Definition, faults: &mut Faults) {
    faults.add_problems(definition, |kind| matches!(kind, ProblemKind::UnknownKey { .. }), correct_key);
}

fn correct_key(kind: &ProblemKind, at: &Location) -> Option<Edit> {
    let ProblemKind::UnknownKey { meant: Some(meant) } = kind else { return None };
    let is_quoted = at.text().starts_with(['"', '\'']);
    let typed = if is_quoted { at.text().trim_matches(['"', '\'']) } else { at.text() };
    is_slip_for(typed, meant).then(|| Edit::new(at.span.clone(), at.text().replace(typed, meant)))
}
