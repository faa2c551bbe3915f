//! Why an expression has no value.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::document::kind_of;
use crate::report::phrase::shorten;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EvalError {
    pub kind: EvalErrorKind,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EvalErrorKind {
    /// A variable is not set. For a missing `context.x`, the name is `x`.
    Undefined { name: String },
    /// A value lacks the key or index that was asked of it.
    MissingKey,
    /// `result()` found no successful call with these arguments.
    NoSuchCall { tool: String, args: Map<String, Value> },
    /// The time is needed, and the scope does not know it.
    NoClock,
    /// It takes too much work or memory.
    Limit,
    /// Anything else: a wrong type, a division by zero, an overflow, a syntax error.
    Invalid,
}

impl EvalError {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self { kind: EvalErrorKind::Invalid, message: message.into() }
    }

    pub fn limit(message: impl Into<String>) -> Self {
        Self { kind: EvalErrorKind::Limit, message: message.into() }
    }
}

impl fmt::Display for EvalError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// A value's type and its beginning, for a message.
pub fn describe(value: &Value) -> String {
    match value {
        Value::Null | Value::Bool(_) => value.to_string(),
        _ => format!("{} ({})", kind_of(value), preview(value, 40)),
    }
}

/// The beginning of a value as JSON. It costs the same however large the value is, since `is defined` may
/// discard a message in every round of a loop.
pub fn preview(value: &Value, chars: usize) -> String {
    let mut room = chars;
    shorten(&beginning(value, &mut room).to_string(), chars)
}

/// A copy that ends once it would fill `room` characters.
fn beginning(value: &Value, room: &mut usize) -> Value {
    match value {
        Value::String(text) => beginning_of_text(text, room).into(),
        Value::Array(items) => {
            let mut kept = Vec::new();
            for item in items {
                if *room == 0 {
                    break;
                }
                *room -= 1;
                kept.push(beginning(item, room));
            }
            kept.into()
        }
        Value::Object(members) => {
            let mut kept = Map::new();
            for (key, member) in members {
                if *room == 0 {
                    break;
                }
                *room -= 1;
                kept.insert(beginning_of_text(key, room), beginning(member, room));
            }
            kept.into()
        }
        scalar => scalar.clone(),
    }
}

fn beginning_of_text(text: &str, room: &mut usize) -> String {
    let kept: String = text.chars().take(*room).collect();
    *room -= kept.chars().count();
    kept
}
