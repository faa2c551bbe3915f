//! Whether a call's arguments are those that a scenario describes.

use serde_json::{Map, Value};

use crate::skill::expression::{Pattern, equal};
use crate::skill::template::as_text;

/// Whether `whole` has every key of `part` with a value that fits. Maps inside may have more keys too.
pub fn contains(whole: &Map<String, Value>, part: &Map<String, Value>) -> bool {
    part.iter().all(|(key, wanted)| whole.get(key).is_some_and(|found| fits(found, wanted)))
}

fn fits(found: &Value, wanted: &Value) -> bool {
    match (found, wanted, pattern_of(wanted)) {
        // A tool may have an argument that is itself called `matches`.
        (Value::Object(whole), Value::Object(part), None) => contains(whole, part),
        (Value::Object(whole), Value::Object(part), Some(_)) if whole.contains_key("matches") => contains(whole, part),
        (_, _, Some(pattern)) => is_match(pattern, &as_text(found.clone())),
        _ => equal(found, wanted),
    }
}

/// A pattern that is not valid matches nothing. Reading a scenario refuses it.
pub fn is_match(pattern: &str, text: &str) -> bool {
    Pattern::new(pattern.into()).regex().is_ok_and(|regex| regex.is_match(text))
}

/// The regular expressions among these arguments, at any depth.
pub fn patterns(args: &Map<String, Value>) -> Vec<&str> {
    let mut found = Vec::new();
    for value in args.values() {
        match pattern_of(value) {
            Some(pattern) => found.push(pattern),
            None => found.extend(value.as_object().into_iter().flat_map(patterns)),
        }
    }
    found
}

fn pattern_of(wanted: &Value) -> Option<&str> {
    wanted.as_object().filter(|members| members.len() == 1)?.get("matches")?.as_str()
}
