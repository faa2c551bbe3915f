use crate::library::Tools;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::phrase::{did_you_mean, quote};
use crate::report::{Location, Severity};

pub const RULE: Rule = Rule {
    name: "unknown-tool",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "A step, a constraint or an expression names a tool that tools.json does not list.

Correct the name, or save your server's `tools/list` result again. Without a tools.json, any name is accepted.
For a constraint's `before` this is a warning, since it may name a tool of the host's own. So it is in `calls()` and
`result()`, unless the name is close to a listed one. In the sidecar of a SKILL.md, a `before` is reported only
if it is close to a listed name.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let Some(tools) = subject.tools else { return };
    let is_slip = |name: &str| did_you_mean(name, tools.by_name.keys().map(String::as_str)).is_some();
    let is_partial = !tools.gaps().is_empty();
    let is_unknown = |name: &str| !tools.by_name.contains_key(name) && (!is_partial || is_slip(name));
    for step in subject.steps() {
        if let Some(name) = step.tool()
            && is_unknown(name)
        {
            faults.add(|| fault(name, subject.tool_at(step), tools).doubtful_if(is_partial));
        }
    }
    for (name, at) in subject.constrained_tools() {
        // The constraints of a SKILL.md are mostly on the host's own tools.
        if is_unknown(name) && (!subject.is_markdown() || is_slip(name)) {
            // The catalogue may leave out a host's own tools, which a constraint can still bind.
            faults.add(|| fault(name, subject.skill.locate(&at), tools).doubtful());
        }
    }
    for expression in &subject.expressions {
        for name in expression.tools_read().filter(|name| is_unknown(name)) {
            faults.add(|| {
                fault(name, subject.word_at(&expression.at, name), tools).doubtful_if(is_partial || !is_slip(name))
            });
        }
    }
}

fn fault(name: &str, at: Location, tools: &Tools) -> Fault {
    let hint = did_you_mean(name, tools.by_name.keys().map(String::as_str));
    let hint = hint.unwrap_or_else(|| "add it to tools.json, or call another".into());
    Fault::new(at, format!("tools.json has no tool named {}", quote(name)), hint)
}
