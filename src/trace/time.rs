//! Times in logs: written as RFC 3339, and read also as loggers tend to write them.

use jiff::Timestamp;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};
use serde_json::Value;

use crate::library::ReleaseEvent;
use crate::report::phrase::quote;
use crate::skill::expression::parse_time;

/// RFC 3339, the same with no offset (taken as UTC), or Unix seconds.
pub fn parse(value: &Value) -> Option<Timestamp> {
    match value {
        Value::String(text) => parse_time(text),
        _ => Timestamp::from_millisecond((value.as_f64()? * 1000.0) as i64).ok(),
    }
}

/// When a release, a retirement or a rollback was made.
pub fn of_event(event: &ReleaseEvent) -> Option<Timestamp> {
    parse(&event.at.as_deref()?.into())
}

/// The days from one time to a later one.
pub fn days_between(earlier: Timestamp, later: Timestamp) -> f64 {
    (later.as_second() - earlier.as_second()) as f64 / 86_400.0
}

fn require<E: Error>(value: &Value) -> Result<Timestamp, E> {
    let wrong = || E::custom(format!("{} is not a time such as 2026-01-05T09:00:00Z", quote(&value.to_string())));
    parse(value).ok_or_else(wrong)
}

pub fn serialize<S: Serializer>(time: &Timestamp, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(time)
}

pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Timestamp, D::Error> {
    require(&Value::deserialize(from)?)
}

pub mod optional {
    use super::*;

    pub fn serialize<S: Serializer>(time: &Option<Timestamp>, to: S) -> Result<S::Ok, S::Error> {
        match time {
            Some(time) => to.collect_str(time),
            None => to.serialize_none(),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Timestamp>, D::Error> {
        Option::<Value>::deserialize(from)?.as_ref().map(require).transpose()
    }
}
