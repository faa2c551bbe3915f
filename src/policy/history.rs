//! The calls that a session has made.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::skill::StepRef;
use crate::skill::expression::{PastCall, equal};

/// A call that was made, and how it went.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Call {
    pub tool: String,
    pub args: Map<String, Value>,
    pub answer: Answer,
    /// Unknown for a call that an agent made by itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<StepRef>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Returns(Value),
    Error(String),
    Timeout,
}

impl Call {
    pub fn has_args(&self, wanted: &Map<String, Value>) -> bool {
        wanted.iter().all(|(key, wanted)| self.args.get(key).is_some_and(|value| equal(value, wanted)))
    }

    /// As an expression sees it, if it succeeded.
    pub fn past(&self) -> Option<PastCall<'_>> {
        match &self.answer {
            Answer::Returns(result) => Some(PastCall { args: &self.args, result }),
            Answer::Error(_) | Answer::Timeout => None,
        }
    }
}

/// Oldest first. Calls are indexed by tool and by argument, so that a long session is as quick as a short one.
#[derive(Debug, Clone, Default)]
pub struct History {
    calls: Vec<Call>,
    /// The numbers of the calls under each key. Keys may collide, so a call that is found is checked again.
    index: HashMap<u64, Vec<usize>>,
}

impl History {
    pub fn push(&mut self, call: Call) {
        let number = self.calls.len();
        let arguments = call.args.iter().map(Some).chain([None]);
        for argument in arguments {
            self.index.entry(index_key(&call.tool, argument)).or_default().push(number);
        }
        self.calls.push(call);
    }

    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// The calls of a tool that have these arguments among theirs, newest first, each with its number.
    pub fn matching<'h>(
        &'h self,
        tool: &str,
        args: &Map<String, Value>,
    ) -> impl Iterator<Item = (usize, &'h Call)> + use<'h> {
        let under = |argument| self.index.get(&index_key(tool, argument)).map_or(&[][..], Vec::as_slice);
        let shortest = args.iter().map(Some).chain([None]).map(under).min_by_key(|numbers| numbers.len());
        let (tool, args) = (tool.to_string(), args.clone());
        let found = shortest.unwrap_or_default().iter().rev().map(|&number| (number, &self.calls[number]));
        found.filter(move |(_, call)| call.tool == tool && call.has_args(&args))
    }
}

impl FromIterator<Call> for History {
    fn from_iter<I: IntoIterator<Item = Call>>(calls: I) -> Self {
        let mut history = Self::default();
        for call in calls {
            history.push(call);
        }
        history
    }
}

/// Equal values have equal keys. Lists and maps all share one, as they seldom tell calls apart.
fn index_key(tool: &str, argument: Option<(&String, &Value)>) -> u64 {
    let mut hasher = DefaultHasher::new();
    tool.hash(&mut hasher);
    if let Some((name, value)) = argument {
        name.hash(&mut hasher);
        match value {
            Value::String(text) => text.hash(&mut hasher),
            // Adding zero turns -0 into 0.
            Value::Number(number) => number.as_f64().map(|number| (number + 0.0).to_bits()).hash(&mut hasher),
            Value::Null | Value::Bool(_) | Value::Array(_) | Value::Object(_) => {}
        }
    }
    hasher.finish()
}
