use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::report::phrase::quote;

pub const RULE: Rule = Rule {
    name: "missing-fallback",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: "A skill calls a tool with side effects, and does not say what happens when a tool fails.

By default the run just fails, perhaps halfway, and the user hears nothing. Set `fallback.on_tool_failure`, to `fail`
if that is what you want. A tool has side effects unless tools.json gives it `readOnlyHint: true`.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    if subject.skill.fallback.on_tool_failure.is_some() {
        return;
    }
    let Some((step, tool)) = subject.first_side_effect() else { return };
    let message = format!("{} may have side effects, and the skill has no fallback for a failure", quote(tool));
    faults.add(|| {
        Fault::new(
            subject.tool_at(step),
            message,
            "set `fallback.on_tool_failure`; `reply_and_escalate` suits most skills",
        )
    });
}
