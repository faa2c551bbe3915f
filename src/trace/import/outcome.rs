//! Where a run's outcome comes from, since only our own format has a place for it.

use std::collections::HashMap;

use serde_json::Value;

use crate::report::phrase::{count, quote};
use crate::report::{Error, Result};
use crate::skill::template::as_text;
use crate::trace::{Lines, Trace, TraceOutcome};

/// Reads a run's outcome from its record.
pub struct Outcomes {
    are_wanted: bool,
    /// The field that the user named.
    field: Option<String>,
    field_was_seen: bool,
}

impl Outcomes {
    pub fn new(field: Option<String>) -> Self {
        Self { are_wanted: true, field, field_was_seen: false }
    }

    /// For a job that does not use outcomes, so that an unreadable one is no error.
    pub fn ignored() -> Self {
        Self { are_wanted: false, field: None, field_was_seen: false }
    }

    /// The outcome in the named field, else in `outcome`. `get` looks a field up.
    pub(super) fn in_field<'v>(&mut self, get: impl Fn(&str) -> Option<&'v Value>) -> Result<TraceOutcome, String> {
        if !self.are_wanted {
            return Ok(TraceOutcome::Unknown);
        }
        let named = self.field.as_deref().and_then(&get);
        self.field_was_seen |= named.is_some();
        match named.or_else(|| get("outcome")) {
            Some(written) => parse(written),
            None => Ok(TraceOutcome::Unknown),
        }
    }

    /// Whether the outcome is taken from this key, or from something under it.
    pub(super) fn reads(&self, key: &str) -> bool {
        self.field.as_deref().is_some_and(|field| field == key || field.split('.').any(|part| part == key))
    }

    pub(super) fn warning(&self) -> Option<Error> {
        let field = self.field.as_ref()?;
        if self.field_was_seen {
            return None;
        }
        let hint = "record the same files again with the right name, and the outcomes are added";
        Some(Error::new(format!("no run has the field {}", quote(field))).hint(hint))
    }
}

/// Outcomes from a file of their own, by id.
#[derive(Default)]
pub struct Labels(HashMap<String, OutcomeLabel>);

struct OutcomeLabel {
    outcome: TraceOutcome,
    /// A run has matched it.
    is_used: bool,
}

impl Labels {
    /// A fault in the labels stops the job before anything is stored.
    pub fn read(lines: Lines) -> Result<Self> {
        let hint = r#"write a line such as {"id": "t1", "outcome": "success"} for each run"#;
        let mut labels = HashMap::new();
        for line in lines {
            let line = line?;
            let label: Value = line.parse().map_err(|error| error.hint(hint))?;
            let Some((id, outcome)) = label.get("id").zip(label.get("outcome")) else {
                return Err(line.error("a label needs `id` and `outcome`").hint(hint));
            };
            let outcome = parse(outcome).map_err(|why| line.error(&why))?;
            labels.insert(as_text(id.clone()), OutcomeLabel { outcome, is_used: false });
        }
        Ok(Self(labels))
    }

    /// The label of the run, or else of its session.
    pub fn of(&mut self, trace: &Trace) -> Option<TraceOutcome> {
        let id = trace.id.iter().chain(&trace.session).find(|id| self.0.contains_key(*id))?;
        let label = self.0.get_mut(id)?;
        label.is_used = true;
        Some(label.outcome)
    }

    pub fn warning(&self) -> Option<Error> {
        let unused: Vec<_> = self.0.iter().filter(|(_, label)| !label.is_used).map(|(id, _)| id).collect();
        let example = unused.iter().min()?;
        let message = format!("{} matched no run, such as {}", count(unused.len(), "label"), quote(example));
        Some(Error::new(message).hint("a label's `id` is that of a trace, of a session, or an OpenTelemetry trace id"))
    }
}

/// The value under this key, or at this dotted path.
pub(super) fn at_path<'v>(value: &'v Value, path: &str) -> Option<&'v Value> {
    value.get(path).or_else(|| path.split('.').try_fold(value, |value, key| value.get(key)))
}

fn parse(value: &Value) -> Result<TraceOutcome, String> {
    let text = as_text(value.clone());
    Ok(match (text.trim().to_lowercase().as_str(), text.trim().parse::<f64>()) {
        ("success" | "true", _) | (_, Ok(1.0)) => TraceOutcome::Success,
        ("failure" | "false", _) | (_, Ok(0.0)) => TraceOutcome::Failure,
        ("partial", _) | (_, Ok(0.0..1.0)) => TraceOutcome::Partial,
        ("unknown" | "null" | "", _) => TraceOutcome::Unknown,
        _ => {
            let known = "success, failure, partial, unknown, true, false, or a number from 0 to 1";
            return Err(format!("{} is not an outcome: write {known}", quote(&text)));
        }
    })
}
