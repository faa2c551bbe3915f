use std::collections::HashSet;

use serde_json::Value;

use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::report::phrase::{quote, shorten};
use crate::skill::flow::variables::declared;
use crate::skill::{Action, Argument};

pub const RULE: Rule = Rule {
    name: "literal-argument",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: "An argument looks like a variable, but is passed as plain text.

Under `input`, only `{{ }}` is filled in. `order.total`, `{order_id}` and `${order_id}` reach the tool as they are
written. Write `{{order.total}}`, or move the argument to `input_mapping`.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let variables: HashSet<_> = declared(subject.skill).chain(["params"]).collect();
    for step in subject.steps() {
        let (Action::ToolCall { arguments, .. } | Action::SkillCall { arguments, .. }) = &step.action else { continue };
        for (name, argument) in arguments {
            let Argument::Literal(Value::String(text)) = argument else { continue };
            let Some(meant) = variable_in(text, &variables) else { continue };
            faults.add(|| {
                let at = subject.word_at(&step.at.key("input").key(name), meant);
                let message = format!("{} gets the text {}, and not the variable's value", quote(name), quote(text));
                Fault::new(at, message, format!("write \"{{{{{}}}}}\"", shorten(meant, 80)))
            });
        }
    }
}

/// A variable in single braces, or one that is the whole text. A plain word such as `express` may be meant as it is.
fn variable_in<'t>(text: &'t str, variables: &HashSet<&str>) -> Option<&'t str> {
    let is_variable = |path: &&str| {
        path.chars().all(|c| c.is_alphanumeric() || "._".contains(c))
            && path.split('.').next().is_some_and(|name| variables.contains(name))
    };
    let mut braced = text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0.trim()));
    if let Some(variable) = braced.find(is_variable) {
        return Some(variable);
    }
    (text.contains(['.', '_']) && is_variable(&text)).then_some(text)
}
