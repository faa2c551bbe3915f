use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::report::phrase::quote;
use crate::skill::Recovery;

pub const RULE: Rule = Rule {
    name: "unsafe-retry",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: "The fallback is `retry`, and the skill calls a tool with side effects.

A call that failed or timed out may still have taken effect, so a retry can pay a refund twice. Ignore the rule for a
skill whose tools are idempotent.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let fallback = subject.skill.fallback;
    let keys = [
        ("/fallback/on_tool_failure", fallback.on_tool_failure),
        ("/fallback/on_step_timeout", fallback.on_step_timeout),
    ];
    for (key, _) in keys.into_iter().filter(|(_, recovery)| *recovery == Some(Recovery::Retry)) {
        let Some((step, tool)) = subject.first_side_effect() else { return };
        let message = format!("a retry may repeat the side effects of {}", quote(tool));
        faults
            .add(|| Fault::new(subject.at(key), message, "use `reply_and_escalate`").related([subject.tool_at(step)]));
    }
}
