//! The values that evaluation passes around.

use std::borrow::Cow;

use rust_decimal::Decimal;
use serde_json::Value;

use crate::skill::expression::compare::truthy;
use crate::skill::expression::error::describe;

/// A value on its way up the tree. A calculated number keeps all its digits until something needs it as JSON.
pub enum Operand<'a> {
    Exact(Decimal),
    Json(Cow<'a, Value>),
}

impl From<Value> for Operand<'_> {
    fn from(value: Value) -> Self {
        Self::Json(Cow::Owned(value))
    }
}

impl<'a> From<&'a Value> for Operand<'a> {
    fn from(value: &'a Value) -> Self {
        Self::Json(Cow::Borrowed(value))
    }
}

impl Operand<'_> {
    pub fn is_true(&self) -> bool {
        match self {
            Self::Exact(number) => !number.is_zero(),
            Self::Json(value) => truthy(value),
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Exact(number) => format!("a number ({})", number.normalize()),
            Self::Json(value) => describe(value),
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Exact(_) => None,
            Self::Json(value) => value.as_str(),
        }
    }
}
