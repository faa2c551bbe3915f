//! What changed in the shape of a judge's answer. As with choices, a loss is major and a gain minor.

use serde_json::Value;

use super::outline::describe;
use crate::diff::Level::{Major, Minor, Patch};
use crate::diff::{Changes, missing, settings};
use crate::document::Pointer;
use crate::report::phrase::quote;
use crate::skill::Step;
use crate::skill::template::as_text;

/// Keywords that describe a value without restricting it.
const ANNOTATIONS: [&str; 5] = ["title", "description", "examples", "$comment", "$schema"];

pub(super) fn diff(judge: &Step, old: Option<&Value>, new: Option<&Value>, found: &mut Changes) {
    let [old, new] = [old, new].map(|schema| schema.cloned().unwrap_or_default());
    compare(&judge.at.key("schema"), &format!("the schema of {}", describe(judge)), old, new, found);
}

/// Null stands for a schema that is not there.
fn compare(at: &Pointer, subject: &str, old: Value, new: Value, found: &mut Changes) {
    let (Value::Object(old_keywords), Value::Object(new_keywords)) = (&old, &new) else {
        let level = if old.is_null() { Minor } else { Major };
        return found.setting(level, at, subject, old, new);
    };
    for (keyword, old, new) in settings::members(old_keywords, new_keywords) {
        let at = at.key(keyword);
        match (keyword.as_str(), &old, &new) {
            ("properties", Value::Object(old), Value::Object(new)) => {
                for (field, old, new) in settings::members(old, new) {
                    compare(&at.key(field), &format!("the field {} in {subject}", quote(field)), old, new, found);
                }
            }
            ("items", ..) => compare(&at, &format!("the items of {subject}"), old, new, found),
            ("enum" | "required", Value::Array(old), Value::Array(new)) => {
                let noun = if keyword == "enum" { "choice" } else { "required field" };
                let [old, new] = [old, new].map(|values| values.iter().cloned().map(as_text).collect::<Vec<_>>());
                found.lost(Major, &at, noun, missing(&old, &new, str::to_owned));
                found.gained(Minor, &at, noun, missing(&new, &old, str::to_owned));
            }
            _ => {
                let level = if ANNOTATIONS.contains(&keyword.as_str()) {
                    Patch
                } else if old.is_null() || (old.is_number() && new.is_number()) {
                    Minor
                } else {
                    Major
                };
                found.setting(level, &at, &format!("{} of {subject}", quote(keyword)), old, new);
            }
        }
    }
}
