use std::collections::HashSet;

use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::lint::suggestion;
use crate::report::Severity;
use crate::report::phrase::quote;

pub const RULE: Rule = Rule {
    name: "unknown-param",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "`params.x` is read, and `params` has no `x`.

In a step this fails the run. In a description, instructions or a constraint's text, the braces reach the model
unfilled.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let params = &subject.skill.params;
    let mut reported = HashSet::new();
    for expression in subject.expressions.iter().copied().chain(&subject.prose_expressions) {
        let fields = expression.variables().filter(|read| read.name == "params").filter_map(|read| read.field());
        for name in fields.filter(|name| !params.contains_key(*name)) {
            let is_tested = expression
                .variables_tested()
                .any(|tested| tested.name == "params" && tested.field() == Some(name) && tested.path.len() == 1);
            if reported.insert(name) && !is_tested {
                faults.add(|| {
                    let hint = suggestion(name, params.keys().map(String::as_str));
                    let hint = hint.unwrap_or_else(|| "add it to `params`".into());
                    Fault::new(
                        subject.word_at(&expression.at, name),
                        format!("there is no param {}", quote(name)),
                        hint,
                    )
                });
            }
        }
    }
}
