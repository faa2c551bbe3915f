use std::sync::LazyLock;

use regex::Regex;

use crate::document::Pointer;
use crate::lint::MOST_CANDIDATES;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::skill::expression::{Comparison, Node};
use crate::skill::{Action, Step, Template};
use crate::text::built_in_pattern;

pub const RULE: Rule = Rule {
    name: "hard-coded-value",
    severity: Severity::Note,
    check: Check::Skill(check),
    explanation: r#"A business value is written out instead of taken from `params`.

A limit that stands in two places will one day be changed in one, and `diff` can say "review_threshold 500 → 300" only
of a param. The rule looks for an amount, period or limit in the description, for a param's value in a message or a
constraint, and for a number other than 0 and 1 that a condition orders against."#,
};

/// A number, with what marks it as a business value on either side.
static QUANTITY: LazyLock<Regex> = LazyLock::new(|| {
    built_in_pattern(concat!(
        r"((?i-u:over|above|under|below|than|within|up to) |[$€£¥￥]|(?:超过|高于|低于|大于|小于|满) ?)?",
        r"([0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?)",
        r"( ?(?:%|(?i-u:dollar|euro|yuan|usd|day|hour|week|month|working day|business day)|元|美元|块|天|小时|个工作日))?",
    ))
});

/// A param's value this large is reported even with no unit or word that marks it.
const SMALLEST_UNMARKED: f64 = 100.0;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Prose {
    /// Any marked number is reported here.
    Description,
    /// A message or a constraint, where only a param's value is reported.
    Other,
}

fn check(subject: &Subject, faults: &mut Faults) {
    if subject.is_markdown() {
        return;
    }
    in_prose(subject, &subject.skill.written_description, Prose::Description, || "/description".into(), faults);
    for step in subject.steps() {
        for (key, text) in said_to_user(step) {
            in_prose(subject, &text.text, Prose::Other, || step.at.key(key), faults);
        }
    }
    for constraint in &subject.skill.constraints {
        in_prose(subject, &constraint.text, Prose::Other, || constraint.at.key("text"), faults);
    }
    for expression in &subject.expressions {
        for number in expression.tree.iter().flat_map(Node::descendants).filter_map(limit) {
            faults.add(|| fault(subject, &expression.at, &number.to_string(), number));
        }
    }
}

/// The texts of a step's action that the user sees, each with its key.
fn said_to_user(step: &Step) -> Vec<(&'static str, &Template)> {
    match &step.action {
        Action::Confirm { message, on_fail: Some(on_fail) } => vec![("message", message), ("on_fail", on_fail)],
        Action::Confirm { message, on_fail: None } | Action::Ask { message, .. } | Action::Reply { message, .. } => {
            vec![("message", message)]
        }
        Action::ToolCall { .. }
        | Action::Judge { .. }
        | Action::Branch { .. }
        | Action::ForEach { .. }
        | Action::SkillCall { .. } => Vec::new(),
    }
}

fn in_prose(subject: &Subject, text: &str, prose: Prose, at: impl Fn() -> Pointer, faults: &mut Faults) {
    if !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return;
    }
    for found in QUANTITY.captures_iter(text) {
        let Ok(number) = found[2].replace(',', "").parse::<f64>() else { continue };
        let marked = found.get(1).or(found.get(3)).is_some();
        let in_word =
            found.get(2).is_some_and(|digits| text[..digits.start()].ends_with(|c: char| c.is_ascii_alphabetic()));
        let is_param = !in_word && param_of(subject, number).is_some();
        let is_business_value =
            if marked { prose == Prose::Description || is_param } else { is_param && number >= SMALLEST_UNMARKED };
        if number > 1.0 && is_business_value {
            faults.add(|| fault(subject, &at(), &found[2], number));
        }
    }
}

fn limit(node: &Node) -> Option<f64> {
    use Comparison::{AtLeast, AtMost, Greater, Less};
    let Node::Compare(left, Less | AtMost | Greater | AtLeast, right) = node else { return None };
    let ((Node::Literal(value), _) | (_, Node::Literal(value))) = (&**left, &**right) else { return None };
    value.as_f64().filter(|number| ![0.0, 1.0].contains(number))
}

fn param_of<'a>(subject: &Subject<'a>, number: f64) -> Option<&'a String> {
    subject
        .skill
        .params
        .iter()
        .take(MOST_CANDIDATES)
        .find(|(_, value)| value.as_f64() == Some(number))
        .map(|(name, _)| name)
}

fn fault(subject: &Subject, at: &Pointer, spelt: &str, number: f64) -> Fault {
    let hint = match param_of(subject, number) {
        Some(name) => format!("take it from `params.{name}`, which has this value"),
        None => "name it in `params`, and read it from there".into(),
    };
    Fault::new(subject.word_at(at, spelt), format!("the value {spelt} is written out"), hint)
}
