use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "no-examples",
    severity: Severity::Note,
    check: Check::Skill(check),
    explanation: "A JSON or YAML skill has no examples.

The router learns from examples what an input for this skill looks like, and `conflicts` uses them to find skills that
compete. Five to ten real messages are enough.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    if subject.skill.triggers.examples.is_empty() && !subject.routes_by_description() && subject.competes() {
        let hint = "add messages to `triggers.examples`, as users write them";
        faults.add(|| Fault::new(subject.triggers_at(), "the skill has no examples", hint));
    }
}
