//! A run of the engine, as a trace.

use serde_json::Value;

use super::{Call, Trace, TraceOutcome};
use crate::policy::{self, Answer};
use crate::run::{self, Run};

impl From<&Run> for Trace {
    fn from(run: &Run) -> Self {
        let (skill, version) = run.skill.clone().unzip();
        Self {
            input: run.input.clone(),
            skill,
            version,
            context: run.context.clone(),
            calls: run.calls.iter().map(Call::from).collect(),
            turns: run.turns.clone(),
            judge: run.judged.clone(),
            // A flow that stops or escalates may well have done the right thing, so only a person can rate it.
            outcome: match run.ending.outcome {
                run::Outcome::Completed => TraceOutcome::Success,
                run::Outcome::Failed => TraceOutcome::Failure,
                run::Outcome::Stopped | run::Outcome::Escalated | run::Outcome::Waiting => TraceOutcome::Unknown,
            },
            escalated: run.ending.outcome == run::Outcome::Escalated,
            ..Self::default()
        }
    }
}

impl From<&policy::Call> for Call {
    fn from(call: &policy::Call) -> Self {
        let (result, error) = match &call.answer {
            Answer::Returns(result) => (result.clone(), None),
            Answer::Error(error) => (Value::Null, Some(error.clone())),
            Answer::Unrecorded => (Value::Null, None),
            Answer::Pending => (Value::Null, Some("no answer came".into())),
            Answer::Timeout => (Value::Null, Some("timed out".into())),
        };
        Self { tool: call.tool.clone(), args: call.args.clone(), result, error, ..Self::default() }
    }
}
