use std::collections::HashMap;

use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::report::phrase::quote;

pub const RULE: Rule = Rule {
    name: "duplicate-step-id",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "Two steps of a skill have one `id`, or an `id` is blank.

Scenarios, traces and `diff` tell steps apart by it, across branches and loops too.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let mut firsts = HashMap::new();
    for (step, id) in subject.steps().filter_map(|step| Some((step, step.id.as_deref()?))) {
        let at = |step: &crate::skill::Step| subject.skill.locate(&step.at.key("id"));
        let first = *firsts.entry(id).or_insert(step);
        if id.trim().is_empty() {
            faults.add(|| Fault::new(at(step), "this step's `id` is blank", "name the step, or remove the key"));
        } else if first.at != step.at {
            let message = format!("an earlier step has the id {}", quote(id));
            faults.add(|| Fault::new(at(step), message, "give each step its own").related([at(first)]));
        }
    }
}
