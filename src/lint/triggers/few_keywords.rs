use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::report::phrase::count;

pub const RULE: Rule = Rule {
    name: "few-keywords",
    severity: Severity::Note,
    check: Check::Skill(check),
    explanation: "A JSON or YAML skill has fewer than three keywords.

A keyword triggers the skill whatever the score, so keywords are what makes routing predictable. Add the words that
users write, in each language that they write.",
};

const LEAST: usize = 3;

fn check(subject: &Subject, faults: &mut Faults) {
    let number = subject.skill.triggers.keywords.len();
    if number < LEAST && !subject.routes_by_description() && subject.competes() {
        let message = format!("the skill has {}", count(number, "keyword"));
        faults.add(|| Fault::new(subject.triggers_at(), message, format!("give `triggers.keywords` at least {LEAST}")));
    }
}
