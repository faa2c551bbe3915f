use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::lint::variables::{Lack, Unset};
use crate::report::Severity;
use crate::report::phrase::quote;

pub const RULE: Rule = Rule {
    name: "partly-set-variable",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: "A variable is set on some paths to a step that reads it, and not on others.

A run that takes one of the others fails there. Set it on every path, read it under the same condition that it was set
under, or test `x is defined` first.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    for Unset { name, expression, lack } in &subject.unset {
        let Lack::Sometimes { setter } = lack else { continue };
        faults.add(|| {
            let message = format!("{} is not set on every path that leads here", quote(name));
            let hint = format!("set it on the other paths too, or test `{name} is defined` first");
            let set_at = subject.skill.locate(&setter.at.key("output_key"));
            Fault::new(subject.word_at(&expression.at, name), message, hint).related([set_at])
        });
    }
}
