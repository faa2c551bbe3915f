use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::report::phrase::{did_you_mean, quote};

pub const RULE: Rule = Rule {
    name: "unknown-tool",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "A step calls a tool that tools.json does not list.

Correct the name, or save your server's `tools/list` result again. Without a tools.json, any name is accepted.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let Some(tools) = subject.tools else { return };
    for step in subject.steps() {
        let Some(name) = step.tool().filter(|name| !tools.0.contains_key(*name)) else { continue };
        faults.add(|| {
            let hint = did_you_mean(name, tools.0.keys().map(String::as_str));
            let hint = hint.unwrap_or_else(|| "add it to tools.json, or call another".into());
            Fault::new(subject.tool_at(step), format!("tools.json has no tool named {}", quote(name)), hint)
        });
    }
}
