use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::report::phrase::quote;
use crate::skill::flow::variables::{Lack, Unset};

pub const RULE: Rule = Rule {
    name: "partly-set-variable",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: "A variable is set on some paths to a step that reads it, and not on others.

A run that takes one of the others fails there. Set it on every path, read it under the same condition that it was set
under, or test `x is defined` first.

A variable that is set inside a `for_each` is missing afterwards if there were no items. Under the fallback
`skip_and_continue`, a call that fails sets nothing.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    for Unset { name, expression, lack } in &subject.unset {
        let test_it = format!("test `{name} is defined` first");
        let (setter, when, hint) = match lack {
            Lack::Never { .. } | Lack::NotInContext => continue,
            Lack::Sometimes { setter } => {
                (setter, "on every path that leads here", format!("set it on the other paths too, or {test_it}"))
            }
            Lack::InLoop { setter } => {
                (setter, "if the loop has no items", format!("read it in the loop, or {test_it}"))
            }
            Lack::IfCallFails { setter } => {
                (setter, "if its call fails and is skipped", format!("choose another `fallback`, or {test_it}"))
            }
        };
        faults.add(|| {
            let message = format!("{} is not set {when}", quote(name));
            let set_at = subject.skill.locate(&setter.at.key("output_key"));
            Fault::new(subject.word_at(&expression.at, name), message, hint).related([set_at])
        });
    }
}
