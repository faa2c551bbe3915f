use std::collections::BTreeSet;

use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::lint::suggestion;
use crate::report::Severity;
use crate::report::phrase::quote;

pub const RULE: Rule = Rule {
    name: "idle-constraint",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: "A constraint checks a tool that the skill never calls.

It protects nothing, and if the name is misspelt the real call goes unchecked. A skill that has no steps, or that calls
other skills, is not judged, unless tools.json does not know the tool either.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let called: BTreeSet<_> = subject.steps().filter_map(|step| step.tool()).collect();
    let calls_are_known = !subject.skill.steps.is_empty() && subject.steps().all(|step| step.callee().is_none());
    for constraint in &subject.skill.constraints {
        let Some(tool) = constraint.check.as_ref().map(|check| check.before[0].as_str()) else { continue };
        let unlisted = subject.tools.is_some_and(|tools| !tools.0.contains_key(tool));
        if (calls_are_known || unlisted) && !called.contains(tool) {
            faults.add(|| {
                let hint =
                    suggestion(tool, called.iter().copied()).unwrap_or_else(|| "name a tool that a step calls".into());
                let message = format!("this constraint is never checked: no step calls {}", quote(tool));
                Fault::new(subject.skill.locate(&constraint.at.key("before")), message, hint)
            });
        }
    }
}
