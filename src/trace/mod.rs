//! What happened in production: traces of runs and records of what was loaded, kept as JSON Lines.
//!
//! Both are stored formats. A field may be added, but none changes its meaning, and unknown keys are passed over.

pub mod audit;
mod count;
mod from_run;
mod history;
pub mod import;
mod lines;
mod log;
pub mod mask;
mod retrieval;
mod rotation;
pub mod time;

use semver::Version;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

pub use count::Tally;
pub use history::{Attribute, LateOutcome, LogReader, digest};
pub use jiff::Timestamp;
pub use lines::{Line, LinePlace, Lines, check_limits, without_lone_surrogates};
pub use log::{BadLines, Log, LogWriter, Record};
pub use retrieval::{LoggedResult, LoggedSkill, Retrieval};

use crate::policy::{Answer, Verdict};
use crate::report::phrase::quote;
use crate::run::Turn;
use crate::skill::version;

/// One run of an agent, from a user's message to its end.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(expecting = "a trace: an object with `input` and `calls`")]
pub struct Trace {
    #[serde(default, deserialize_with = "text", skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(default, with = "time::optional", skip_serializing_if = "Option::is_none")]
    pub at: Option<Timestamp>,
    /// The run's record had no time, so `at` is only when it was added to the log.
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "std::ops::Not::not")]
    pub undated: bool,
    #[serde(default, deserialize_with = "text", skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    pub input: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skill: Option<String>,
    /// The run named no skill, and `skill` was worked out from its words and its calls.
    #[serde(default, deserialize_with = "if_readable", skip_serializing_if = "std::ops::Not::not")]
    pub inferred: bool,
    #[serde(default, deserialize_with = "short_version", skip_serializing_if = "Option::is_none")]
    pub version: Option<Version>,
    /// Why the skill triggered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Map::is_empty")]
    pub context: Map<String, Value>,
    pub calls: Vec<Call>,
    /// For each recorded call that could not be read, what kind of thing it was.
    #[serde(default, deserialize_with = "if_readable", skip_serializing_if = "Vec::is_empty")]
    #[serde(rename = "unread_calls")]
    pub unread: Vec<String>,
    /// What was said after the input.
    #[serde(default, deserialize_with = "turns", skip_serializing_if = "Vec::is_empty")]
    pub turns: Vec<Turn>,
    /// The answers to `llm_judge` steps, by step id or output key.
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Map::is_empty")]
    pub judge: Map<String, Value>,
    /// The ids of the steps taken.
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<String>,
    #[serde(default, deserialize_with = "nullable")]
    pub outcome: TraceOutcome,
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "std::ops::Not::not")]
    pub escalated: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<f64>,
    /// The user's rating, on the team's own scale.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub feedback: Option<f64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(expecting = "a call: an object with `tool`")]
pub struct Call {
    pub tool: String,
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Map::is_empty")]
    pub args: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub result: Value,
    #[serde(default, deserialize_with = "text", skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(default, deserialize_with = "call_time", serialize_with = "time::optional::serialize")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Timestamp>,
    /// The id of the step that made or permitted it.
    #[serde(default, deserialize_with = "text", skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// How it was judged at the time.
    #[serde(default, deserialize_with = "if_readable", skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// It was stopped before it reached the tool. The verdict does not tell: in warn mode a denied call is made.
    #[serde(default, deserialize_with = "if_readable", skip_serializing_if = "std::ops::Not::not")]
    pub refused: bool,
}

impl Call {
    pub fn answer(&self) -> Answer {
        match &self.error {
            Some(error) => Answer::Error(error.clone()),
            None => Answer::Returns(self.result.clone()),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TraceOutcome {
    Success,
    Failure,
    Partial,
    /// Never counted as a success, nor as a failure.
    #[default]
    Unknown,
}

/// Loggers write null for what they don't have.
fn nullable<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

/// A logger may have its own use for the key `turns`, such as a count. That is passed over like any unknown key.
fn turns<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Turn>, D::Error> {
    let Value::Array(items) = Value::deserialize(from)? else { return Ok(Vec::new()) };
    Ok(items.into_iter().filter_map(|item| serde_json::from_value(item).ok()).collect())
}

/// A logger may have its own use for one of the newer keys, so a value of another shape is passed over.
fn if_readable<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(from: D) -> Result<T, D::Error> {
    Ok(serde_json::from_value(Value::deserialize(from)?).unwrap_or_default())
}

fn call_time<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Timestamp>, D::Error> {
    Ok(time::parse(&Value::deserialize(from)?))
}

/// Ids are often numbers, and errors are often objects.
fn text<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    Ok(match Value::deserialize(from)? {
        Value::Null | Value::Bool(false) => None,
        Value::String(text) => Some(text).filter(|text| !text.is_empty()),
        other => Some(other.to_string()),
    })
}

fn short_version<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Version>, D::Error> {
    let wrong = |text: &str| serde::de::Error::custom(format!("{} is not a version such as 1.2.0", quote(text)));
    text(from)?.map(|text| version::parse(&text).ok_or_else(|| wrong(&text))).transpose()
}

#[cfg(test)]
mod tests;
