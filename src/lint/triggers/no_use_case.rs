use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "no-use-case",
    severity: Severity::Note,
    check: Check::Skill(check),
    explanation: r#"A description does not say when to use the skill.

A model chooses among skills by their descriptions. "Refunds a paid order. Use when a customer asks for their money
back" is chosen more reliably than "Refunds". The rule looks for the usual English and Chinese ways to say it, and
leaves other languages alone. A SKILL.md is chosen by a model that reads all of its description, so one of 60
characters or more is taken to say enough."#,
};

/// About ten English words: room for a task and its object.
const ENOUGH_FOR_A_MODEL: usize = 60;

const WORDS: [&str; 14] = [
    "when",
    "whenever",
    "if",
    "before",
    "after",
    "during",
    "for",
    "trigger",
    "triggers",
    "triggered",
    "use",
    "used",
    "invoke",
    "asks",
];
const CHINESE: [&str; 10] = ["适用", "適用", "用于", "用於", "时", "時", "使用", "触发", "场景", "如果"];

fn check(subject: &Subject, faults: &mut Faults) {
    let text = &subject.skill.description;
    if subject.is_markdown() && text.chars().count() >= ENOUGH_FOR_A_MODEL {
        return;
    }
    let mut words = text.split(|c: char| !c.is_ascii_alphabetic());
    let says_when = subject.skill.when_to_use.is_some()
        || words.any(|word| WORDS.iter().any(|known| known.eq_ignore_ascii_case(word)))
        || CHINESE.iter().any(|word| text.contains(word));
    let is_foreign = || text.chars().any(|c| c.is_alphabetic() && !c.is_ascii() && !('一'..='鿿').contains(&c));
    if !says_when && subject.competes() && !is_foreign() {
        let message = "the description does not say when to use the skill";
        faults.add(|| Fault::new(subject.at("/description"), message, "add a sentence such as \"Use when …\""));
    }
}
