use crate::document::Pointer;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "unmet-requirement",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "tools.json lacks a tool in `requires`, or has it in a version outside the range.

The skill was written for a tool that agents do not have. Release it once they do, or widen the range.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    for (tool, message) in subject.tools.map(|tools| tools.unmet(subject.skill)).unwrap_or_default() {
        let at = Pointer::from("/requires/tools").key(tool);
        faults.add(|| Fault::new(subject.skill.locate(&at), message, "update tools.json, or change the requirement"));
    }
}
