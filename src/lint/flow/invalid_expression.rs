use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::phrase::quote;
use crate::report::{Location, Severity};
use crate::skill::Action;
use crate::skill::expression::Pattern;

pub const RULE: Rule = Rule {
    name: "invalid-expression",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "A condition, mapping, `{{ }}` template or regular expression does not parse.

Any run that reaches it fails. Expressions have comparisons, arithmetic, `in`, `and`, `or`, `not`, lists, `a.b`,
`a[0]`, `x is defined` and a fixed set of functions; there are no filters. An unknown function and a wrong number of
arguments are reported here. Punctuation must be ASCII, except inside quotes.

The regular expressions are those in quotes in `matches()`, and the `pattern` of an `ask`.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let skill = subject.skill;
    for expression in &subject.expressions {
        if let Err(why) = &expression.tree {
            let message = format!("{} does not parse: {why}", quote(&expression.text));
            let hint = "write an expression such as `order.amount > params.limit and order.status == 'paid'`";
            faults.add(|| Fault::new(skill.locate(&expression.at), message, hint));
        }
        for pattern in expression.patterns() {
            check_pattern(pattern, || subject.word_at(&expression.at, pattern.text()), faults);
        }
    }
    for step in subject.steps() {
        if let Action::Ask { pattern: Some(pattern), .. } = &step.action {
            check_pattern(pattern, || skill.locate(&step.at.key("pattern")), faults);
        }
    }
}

fn check_pattern(pattern: &Pattern, locate: impl FnOnce() -> Location, faults: &mut Faults) {
    let Err(why) = pattern.regex() else { return };
    let message = format!("{} is not a valid regular expression: {why}", quote(pattern.text()));
    let hint = "correct it; a `\\` before a sign such as `(` or `[` matches the sign itself";
    faults.add(|| Fault::new(locate(), message, hint));
}
