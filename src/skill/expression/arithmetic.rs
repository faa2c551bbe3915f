//! Exact decimal arithmetic on JSON numbers.

use rust_decimal::prelude::ToPrimitive;
use rust_decimal::{Decimal, RoundingStrategy};
use serde_json::{Number, Value};

use super::error::EvalError;
use crate::report::phrase::shorten;

/// A decimal has 28 digits, and two of them are kept for cents.
const MAX_WHOLE_PART: u128 = 10u128.pow(26);
pub const MAX_PLACES: u32 = 15;

/// A float stands for the shortest decimal that reads as it, which is what its author wrote.
pub fn to_decimal(number: &Number) -> Result<Decimal, EvalError> {
    let decimal = if let Some(whole) = number.as_i128() {
        Decimal::try_from_i128_with_scale(whole, 0).ok()
    } else {
        number.as_f64().and_then(|float| float.to_string().parse().ok())
    };
    decimal.ok_or_else(|| {
        EvalError::invalid(format!("{} is too large for exact arithmetic (overflow)", shorten(&number.to_string(), 40)))
    })
}

/// An integer if it is whole, and else the nearest float, provided that no cent is lost.
pub fn to_value(decimal: Decimal) -> Result<Value, EvalError> {
    if decimal.is_integer()
        && let Some(whole) = decimal.to_i128().and_then(Number::from_i128)
    {
        return Ok(whole.into());
    }
    // Parsing gives the nearest float, which `Decimal::to_f64` does not promise.
    let float: f64 = decimal.to_string().parse().map_err(|_| overflow())?;
    let value = from_float(float);
    let kept = to_decimal(value.as_number().ok_or_else(overflow)?)?;
    let half_a_cent = Decimal::new(5, 3);
    if (kept - decimal).abs() >= half_a_cent {
        return Err(overflow());
    }
    Ok(value)
}

/// A whole number prints without a fraction. One that isn't finite becomes null.
pub fn from_float(value: f64) -> Value {
    const EXACT_BELOW: f64 = (1u64 << 53) as f64;
    if value.fract() == 0.0 && value.abs() < EXACT_BELOW { (value as i64).into() } else { value.into() }
}

/// The number with its sign changed, if JSON can hold that with all its digits.
pub fn negate(number: &Number) -> Option<Value> {
    match number.as_i128() {
        Some(whole) => Number::from_i128(-whole).map(Value::Number),
        None => Some(from_float(-number.as_f64()?)),
    }
}

pub fn calculate(left: Decimal, operator: char, right: Decimal) -> Result<Decimal, EvalError> {
    let result = match operator {
        '+' => left.checked_add(right),
        '-' => left.checked_sub(right),
        '*' => left.checked_mul(right),
        _ if right.is_zero() => return Err(EvalError::invalid("cannot divide by zero")),
        '/' => left.checked_div(right),
        _ => euclidean_remainder(left, right),
    };
    match result {
        Some(result) if result.abs() < Decimal::from(MAX_WHOLE_PART) => Ok(result),
        _ => Err(overflow()),
    }
}

/// Never negative: `-1 % 7` is 6.
fn euclidean_remainder(left: Decimal, right: Decimal) -> Option<Decimal> {
    let remainder = left.checked_rem(right)?;
    if remainder < Decimal::ZERO { remainder.checked_add(right.abs()) } else { Some(remainder) }
}

/// Rounds half away from zero.
pub fn round(number: Decimal, places: u32) -> Decimal {
    // `100.01 / 6 * 3` should be 50.005, but comes out a hair under it. Rounding off the last digits first mends that.
    let settled = number.round_dp(20);
    settled.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero)
}

/// Digits, with an optional sign and decimal point.
pub fn parse_decimal(text: &str) -> Option<Decimal> {
    // The library would also take `1_000`.
    if text.contains('_') {
        return None;
    }
    text.trim().parse().ok()
}

fn overflow() -> EvalError {
    EvalError::invalid("the result is too large to hold to the cent (overflow)")
}
