use std::cmp::Ordering;

use serde_json::{Map, Value};

use super::syntax::{Comparison, Node, Variable};
use crate::document::{MIB, kind_of};
use crate::report::phrase::{quote, shorten};

/// The variables that an expression can see.
pub trait Scope {
    fn get(&self, name: &str) -> Option<&Value>;
}

impl Scope for Map<String, Value> {
    fn get(&self, name: &str) -> Option<&Value> {
        Map::get(self, name)
    }
}

pub fn evaluate(node: &Node, scope: &dyn Scope) -> Result<Value, String> {
    let holds = |node| evaluate(node, scope).map(|value| truthy(&value));
    // Stops at the first operand that settles the answer, so `x is defined and x > 0` is safe.
    let finds = |nodes: &[Node], settling: bool| {
        let mut answers = nodes.iter().map(|node| evaluate(node, scope).map(|value| truthy(&value)));
        answers.find(|answer| *answer != Ok(!settling)).unwrap_or(Ok(!settling))
    };
    Ok(match node {
        Node::Literal(value) => value.clone(),
        Node::Variable(variable) => look_up(variable, scope)?.clone(),
        Node::List(items) => gather(items.iter().map(|item| evaluate(item, scope)))?.into(),
        Node::Defined(variable) => evaluate(variable, scope).is_ok().into(),
        Node::Not(node) => (!holds(node)?).into(),
        Node::All(nodes) => finds(nodes, false)?.into(),
        Node::Any(nodes) => finds(nodes, true)?.into(),
        Node::Compare(left, comparison, right) => {
            compare(&evaluate(left, scope)?, *comparison, &evaluate(right, scope)?)?.into()
        }
        Node::Arithmetic(left, operator, right) => {
            calculate(&evaluate(left, scope)?, *operator, &evaluate(right, scope)?)?
        }
    })
}

/// Roughly the bytes that a value takes in memory.
pub fn weight(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(weight).sum(),
            Value::Object(members) => members.iter().map(|(key, value)| key.len() + weight(value)).sum(),
            _ => 0,
        }
}

/// Collects values up to a limit, since a short list can name one large value many times.
pub fn gather(values: impl Iterator<Item = Result<Value, String>>) -> Result<Vec<Value>, String> {
    let mut total = 0;
    let mut within_limit = |value: Value| {
        total += weight(&value);
        if total as u64 > 16 * MIB { Err("the values are larger than the limit of 16 MiB".into()) } else { Ok(value) }
    };
    values.map(|value| value.and_then(&mut within_limit)).collect()
}

fn look_up<'a>(variable: &Variable, scope: &'a dyn Scope) -> Result<&'a Value, String> {
    let mut value = scope.get(&variable.name).ok_or_else(|| format!("{} is undefined", quote(&variable.name)))?;
    for (position, segment) in variable.path.iter().enumerate() {
        let found = match (value, evaluate(segment, scope)?) {
            (Value::Object(members), Value::String(key)) => members.get(&key),
            (Value::Object(members), Value::Number(key)) => members.get(&key.to_string()),
            (Value::Array(items), Value::Number(index)) => index.as_i64().and_then(|index| {
                let from_start = if index < 0 { index + items.len() as i64 } else { index };
                items.get(usize::try_from(from_start).ok()?)
            }),
            _ => None,
        };
        value = found.ok_or_else(|| {
            let up_to =
                |end| quote(&Variable { name: variable.name.clone(), path: variable.path[..end].to_vec() }.to_string());
            format!("{} is undefined: {} is {}", up_to(position + 1), up_to(position), shorten(&value.to_string(), 80))
        })?;
    }
    Ok(value)
}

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
        (Value::Number(_), Value::Number(_)) => order(left, right) == Some(Ordering::Equal),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| equal(a, b)))
        }
        _ => left == right,
    }
}

fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Number(a), Value::Number(b)) => match (a.as_i128(), b.as_i128()) {
            (Some(a), Some(b)) => Some(a.cmp(&b)),
            _ => a.as_f64().partial_cmp(&b.as_f64()),
        },
        (Value::String(a), Value::String(b)) => Some(a.cmp(b)),
        _ => None,
    }
}

pub fn compare(left: &Value, comparison: Comparison, right: &Value) -> Result<bool, String> {
    let ordering =
        || order(left, right).ok_or_else(|| format!("cannot order {} against {}", describe(left), describe(right)));
    let within = || match (left, right) {
        (_, Value::Array(items)) => Ok(items.iter().any(|item| equal(item, left))),
        (Value::String(part), Value::String(text)) => Ok(text.contains(part.as_str())),
        (Value::String(key), Value::Object(members)) => Ok(members.contains_key(key)),
        _ => Err(format!("cannot look for {} in {}", describe(left), describe(right))),
    };
    Ok(match comparison {
        Comparison::Equal => equal(left, right),
        Comparison::NotEqual => !equal(left, right),
        Comparison::Less => ordering()?.is_lt(),
        Comparison::AtMost => ordering()?.is_le(),
        Comparison::Greater => ordering()?.is_gt(),
        Comparison::AtLeast => ordering()?.is_ge(),
        Comparison::In => within()?,
        Comparison::NotIn => !within()?,
    })
}

fn calculate(left: &Value, operator: char, right: &Value) -> Result<Value, String> {
    if let (Value::String(a), '+', Value::String(b)) = (left, operator, right) {
        let fits = (a.len() + b.len()) as u64 <= 4 * MIB;
        return if fits {
            Ok(format!("{a}{b}").into())
        } else {
            Err("the text is longer than the limit of 4 MiB".into())
        };
    }
    let (Some(a), Some(b)) = (left.as_f64(), right.as_f64()) else {
        return Err(format!("`{operator}` needs two numbers, not {} and {}", describe(left), describe(right)));
    };
    let result = match operator {
        '+' => a + b,
        '-' => a - b,
        '*' => a * b,
        _ if b == 0.0 => return Err("cannot divide by zero".into()),
        '/' => a / b,
        _ => a.rem_euclid(b),
    };
    // Amounts are decimal: rounding to 15 digits makes 0.1 + 0.2 equal 0.3, as its author expects.
    let decimal = if result.fract() == 0.0 { result } else { format!("{result:.14e}").parse().unwrap_or(result) };
    Some(number(decimal)).filter(Value::is_number).ok_or_else(|| "the result is too large".into())
}

/// A whole number prints without a fraction. One that isn't finite becomes null.
pub fn number(value: f64) -> Value {
    const EXACT_BELOW: f64 = (1u64 << 53) as f64;
    if value.fract() == 0.0 && value.abs() < EXACT_BELOW { (value as i64).into() } else { value.into() }
}

fn describe(value: &Value) -> String {
    match value {
        Value::Null | Value::Bool(_) => value.to_string(),
        _ => format!("{} ({})", kind_of(value), shorten(&value.to_string(), 40)),
    }
}
