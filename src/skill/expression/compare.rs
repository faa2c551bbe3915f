//! Truth, equality, order and membership.

use std::cmp::Ordering;

use rust_decimal::prelude::ToPrimitive;
use serde_json::{Number, Value};

use super::arithmetic::to_decimal;
use super::error::{EvalError, describe};
use super::limits::weight;
use super::syntax::Comparison;

/// Null, false, zero and anything empty are false.
pub fn truthy(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(members) => !members.is_empty(),
    }
}

/// Equality in which `500` and `500.0` are one number.
pub fn equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(a), Value::Number(b)) => order_numbers(a, b) == Some(Ordering::Equal),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| equal(a, b)))
        }
        _ => left == right,
    }
}

fn order_numbers(left: &Number, right: &Number) -> Option<Ordering> {
    if let (Some(left), Some(right)) = (left.as_i128(), right.as_i128()) {
        return Some(left.cmp(&right));
    }
    let as_floats = left.as_f64().partial_cmp(&right.as_f64())?;
    if as_floats.is_ne() || left.is_f64() == right.is_f64() {
        return Some(as_floats);
    }
    // Many large integers share one float.
    Some(to_decimal(left).ok()?.cmp(&to_decimal(right).ok()?))
}

/// A few numbers that include the next JSON number above this one and the next below it. Both floats and integers are
/// given, since past 2^53 the integers lie closer together than the floats.
pub fn neighbours(number: &Number) -> Vec<Value> {
    let mut neighbours = Vec::new();
    if let Some(float) = number.as_f64() {
        neighbours.extend([float.next_down(), float, float.next_up()].map(Value::from));
    }
    if let Some(whole) = to_decimal(number).ok().and_then(|decimal| decimal.to_i128()) {
        neighbours.extend([whole - 1, whole + 1].into_iter().filter_map(Number::from_i128).map(Value::Number));
    }
    neighbours
}

pub fn order(left: &Value, right: &Value) -> Result<Ordering, EvalError> {
    let ordering = match (left, right) {
        (Value::Number(a), Value::Number(b)) => order_numbers(a, b),
        (Value::String(a), Value::String(b)) => Some(a.cmp(b)),
        _ => None,
    };
    ordering.ok_or_else(|| EvalError::invalid(format!("cannot order {} against {}", describe(left), describe(right))))
}

fn is_within(part: &Value, whole: &Value) -> Result<bool, EvalError> {
    match (part, whole) {
        (_, Value::Array(items)) => Ok(items.iter().any(|item| equal(item, part))),
        (Value::String(part), Value::String(text)) => Ok(text.contains(part.as_str())),
        (Value::String(key), Value::Object(members)) => Ok(members.contains_key(key)),
        _ => Err(EvalError::invalid(format!("cannot look for {} in {}", describe(part), describe(whole)))),
    }
}

pub fn compare(left: &Value, comparison: Comparison, right: &Value) -> Result<bool, EvalError> {
    Ok(match comparison {
        Comparison::Equal => equal(left, right),
        Comparison::NotEqual => !equal(left, right),
        Comparison::Less => order(left, right)?.is_lt(),
        Comparison::AtMost => order(left, right)?.is_le(),
        Comparison::Greater => order(left, right)?.is_gt(),
        Comparison::AtLeast => order(left, right)?.is_ge(),
        Comparison::In => is_within(left, right)?,
        Comparison::NotIn => !is_within(left, right)?,
    })
}

/// The most bytes that `compare` reads.
pub fn bytes_compared(left: &Value, comparison: Comparison, right: &Value) -> usize {
    let is_search = matches!(comparison, Comparison::In | Comparison::NotIn);
    match (left, right) {
        (Value::String(key), Value::Object(_)) if is_search => key.len(),
        _ if is_search => weight(right),
        (Value::String(a), Value::String(b)) => a.len().min(b.len()),
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => weight(left),
        (Value::Object(a), Value::Object(b)) if a.len() == b.len() => weight(left),
        _ => 0,
    }
}
