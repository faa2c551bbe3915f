use crate::document::ProblemKind;
use crate::library::{Definition, Library};
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "duplicate-key",
    severity: Severity::Error,
    check: Check::Definition(check),
    explanation:
        "A map gives one key twice.

Readers disagree on which of the two counts, and most drop one without a word. Codex refuses such a SKILL.md. Keep one.",
};

fn check(_: &Library, definition: &Definition, faults: &mut Faults) {
    for problem in definition.problems.iter().filter(|problem| problem.kind == ProblemKind::DuplicateKey) {
        faults.add(|| {
            let mut fault = Fault::of_error(&problem.error, &definition.path);
            if definition.bundle().is_some() && fault.location.source.path == definition.path {
                fault.hint = Some("keep one of the two, or Codex refuses the skill".into());
            }
            fault
        });
    }
}
