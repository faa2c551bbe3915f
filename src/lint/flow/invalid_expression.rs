use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::report::phrase::quote;

pub const RULE: Rule = Rule {
    name: "invalid-expression",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "A condition, mapping or `{{ }}` template does not parse.

Any run that reaches it fails. Expressions have comparisons, arithmetic, `in`, `and`, `or`, `not`, lists, `a.b`,
`a[0]` and `x is defined`; there are no functions or filters. Punctuation must be ASCII, except inside quotes.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    for expression in &subject.expressions {
        let Err(why) = &expression.tree else { continue };
        let message = format!("{} does not parse: {why}", quote(&expression.text));
        let hint = "write an expression such as `order.amount > params.limit and order.status == 'paid'`";
        faults.add(|| Fault::new(subject.skill.locate(&expression.at), message, hint));
    }
}
