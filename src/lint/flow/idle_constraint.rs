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

It protects nothing, and if the name is misspelt the real call goes unchecked. A skill that is persistent, has no steps
or calls other skills is not judged, since its constraints bind calls that are written elsewhere.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let skill = subject.skill;
    if skill.persistent || skill.steps.is_empty() || skill.callees().next().is_some() {
        return;
    }
    let called: BTreeSet<_> = subject.steps().filter_map(|step| step.tool()).collect();
    for (tool, at) in subject.constrained_tools() {
        if called.contains(tool) {
            continue;
        }
        faults.add(|| {
            let hint =
                suggestion(tool, called.iter().copied()).unwrap_or_else(|| "name a tool that a step calls".into());
            let message = format!("no step calls {}, so this constraint is never checked for it", quote(tool));
            Fault::new(skill.locate(&at), message, hint)
        });
    }
}
