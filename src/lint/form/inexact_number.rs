use serde_json::{Number, Value};

use crate::document::{Document, Pointer};
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::report::phrase::quote;

pub const RULE: Rule = Rule {
    name: "inexact-number",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: r#"A number has more digits than a release's hash can hold.

The hash of a JSON or YAML skill rounds each number to a 64-bit float, and so do many JSON readers. With
`account: 6222021234567890123`, the last digits of a released version could be edited unnoticed. Whole numbers are safe
up to 9007199254740991, and decimals up to 15 digits. Put a longer one in quotes: `account: "6222021234567890123"`."#,
};

/// 2^53 - 1. From 2^53 on, several whole numbers share one float.
const LARGEST_EXACT: u128 = (1 << 53) - 1;

/// The fewest digits that can spell an inexact number: 2^53 in hexadecimal.
const FEWEST_DIGITS: usize = 14;

fn check(subject: &Subject, faults: &mut Faults) {
    let document = &subject.skill.document;
    // A SKILL.md and the files beside it are hashed as text.
    if subject.definition.bundle().is_some() || !has_long_run_of_digits(&document.source.text) {
        return;
    }
    if let Ok(value) = document.value() {
        visit(&value, &Pointer::root(), document, faults);
    }
}

/// Spares nearly every file a second parse.
fn has_long_run_of_digits(text: &str) -> bool {
    text.split(|c: char| !(c.is_ascii_hexdigit() || c == '.' || c == '_')).any(|run| run.len() >= FEWEST_DIGITS)
}

fn visit(value: &Value, at: &Pointer, document: &Document, faults: &mut Faults) {
    match value {
        Value::Array(items) => {
            for (position, item) in items.iter().enumerate() {
                visit(item, &at.index(position), document, faults);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                visit(member, &at.key(key), document, faults);
            }
        }
        Value::Number(number) => {
            let location = document.locate(at);
            if !is_exact(number, location.text()) {
                let message = format!("{} has more digits than a release's hash can hold", quote(location.text()));
                faults.add(|| Fault::new(location, message, "put it in quotes, or round it"));
            }
        }
        Value::Null | Value::Bool(_) | Value::String(_) => {}
    }
}

fn is_exact(number: &Number, written: &str) -> bool {
    if let Some(whole) = number.as_i128() {
        return whole.unsigned_abs() <= LARGEST_EXACT;
    }
    match written.parse::<f64>() {
        Ok(float) => significant_digits(written) == significant_digits(&format!("{float:e}")),
        // A YAML alias, whose number is judged where it is written.
        Err(_) => true,
    }
}

fn significant_digits(number: &str) -> String {
    let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
    mantissa.chars().filter(char::is_ascii_digit).collect::<String>().trim_matches('0').into()
}
