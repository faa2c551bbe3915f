//! What keeps any expression from hanging a run or filling the memory.

use std::cell::Cell;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::error::EvalError;
use crate::document::MIB;

/// A unit is about the work of evaluating one node.
const MAX_EFFORT: usize = 5_000_000;
/// How many bytes can be copied, compared or searched for one unit.
const BYTES_PER_UNIT: usize = 32;

/// The work that expressions have done so far. Counting it, and not time, makes a run end alike on every machine.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Effort(Cell<usize>);

impl Effort {
    /// Once this has failed, it always does.
    pub fn spend(&self, units: usize) -> Result<(), EvalError> {
        self.0.set(self.0.get().saturating_add(units));
        if self.0.get() > MAX_EFFORT {
            return Err(EvalError::limit(format!(
                "the run's expressions take more than the limit of {MAX_EFFORT} operations; work on fewer or smaller values"
            )));
        }
        Ok(())
    }

    pub(super) fn spend_on_bytes(&self, bytes: usize) -> Result<(), EvalError> {
        self.spend(bytes / BYTES_PER_UNIT)
    }

    pub(super) fn copy(&self, value: &Value) -> Result<Value, EvalError> {
        self.spend_on_bytes(weight(value))?;
        Ok(value.clone())
    }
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

/// A list that grows only up to a limit, since a short expression can name one large value many times.
#[derive(Default)]
pub struct BoundedList {
    pub items: Vec<Value>,
    bytes: usize,
}

impl BoundedList {
    pub fn push(&mut self, value: Value) -> Result<(), EvalError> {
        self.bytes += weight(&value);
        if self.bytes as u64 > 16 * MIB {
            return Err(EvalError::limit("the values are larger than the limit of 16 MiB"));
        }
        self.items.push(value);
        Ok(())
    }
}

/// Collects values, up to the limit of a list.
pub fn gather(values: impl Iterator<Item = Result<Value, EvalError>>) -> Result<Vec<Value>, EvalError> {
    let mut list = BoundedList::default();
    for value in values {
        list.push(value?)?;
    }
    Ok(list.items)
}
