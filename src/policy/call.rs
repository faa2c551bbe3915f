//! One call in a session's history.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Answer, Licence};
use crate::skill::StepRef;
use crate::skill::expression::{PastCall, equal};

/// A call that was made, and how it went.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Call {
    pub tool: String,
    pub args: Map<String, Value>,
    pub answer: Answer,
    /// The step that made it, or that it was matched to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<StepRef>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub licence: Option<Licence>,
}

impl Call {
    pub fn has_args(&self, wanted: &Map<String, Value>) -> bool {
        wanted.iter().all(|(key, wanted)| self.args.get(key).is_some_and(|value| equal(value, wanted)))
    }

    /// As an expression sees it, if it succeeded.
    pub fn past(&self) -> Option<PastCall<'_>> {
        match &self.answer {
            Answer::Returns(result) => Some(PastCall { args: &self.args, result }),
            Answer::Unrecorded => Some(PastCall { args: &self.args, result: &Value::Null }),
            Answer::Pending | Answer::Error(_) | Answer::Timeout => None,
        }
    }
}
