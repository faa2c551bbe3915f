use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "invalid-threshold",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "`semantic_threshold` is outside 0 to 1.

Scores run from 0 to 1, so the skill would trigger on everything or on nothing. 75% is `0.75`.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let Some(threshold) = subject.skill.triggers.semantic_threshold.filter(|value| !(0.0..=1.0).contains(value)) else {
        return;
    };
    let hint = if (10.0..=100.0).contains(&threshold) {
        format!("did you mean {}?", threshold / 100.0)
    } else {
        "use a number such as 0.7".into()
    };
    let message = format!("the threshold {threshold} is outside 0 to 1");
    faults.add(|| Fault::new(subject.at("/triggers/semantic_threshold"), message, hint));
}
