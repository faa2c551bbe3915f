//! How a run ends, and why.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::policy::constraint::BrokenConstraint;
use crate::report::phrase::quote;
use crate::skill::expression::EvalError;
use crate::skill::{self, MAX_CALL_DEPTH, StepRef};

/// How a run ends, or that it is waiting for the user.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Completed,
    Stopped,
    Escalated,
    Failed,
    Waiting,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ending {
    pub outcome: Outcome,
    /// Missing where the outcome says it all.
    pub cause: Option<Cause>,
    /// Missing when the steps simply ran out.
    pub step: Option<StepRef>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Guard {
        condition: String,
    },
    Declined,
    UnclearAnswers,
    ToolFailed {
        tool: String,
        error: String,
    },
    ToolTimedOut {
        tool: String,
    },
    Violation(Box<BrokenConstraint>),
    Expression(Box<EvalError>),
    /// An `ask` whose pattern does not compile.
    Pattern {
        why: String,
    },
    /// A judge gave no answer, or one that its step does not allow.
    Judge {
        why: String,
    },
    MissingSkill {
        name: String,
    },
    /// The run was resumed on a skill that no longer has the step where it paused.
    MissingStep,
    Limit(Limit),
    /// The driver ended the run.
    Halted {
        why: String,
    },
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Steps,
    Data,
    CallDepth,
}

impl Ending {
    pub fn of(outcome: Outcome) -> Self {
        Self { outcome, cause: None, step: None }
    }

    /// Whether the flow could not be followed, as against a failure that it provides for.
    pub fn is_fault(&self) -> bool {
        match self.cause {
            None
            | Some(
                Cause::Guard { .. }
                | Cause::Declined
                | Cause::UnclearAnswers
                | Cause::ToolFailed { .. }
                | Cause::ToolTimedOut { .. }
                | Cause::Violation(_)
                | Cause::Halted { .. },
            ) => false,
            Some(
                Cause::Expression(_)
                | Cause::Pattern { .. }
                | Cause::Judge { .. }
                | Cause::MissingSkill { .. }
                | Cause::MissingStep
                | Cause::Limit(_),
            ) => true,
        }
    }
}

impl From<Cause> for Ending {
    fn from(cause: Cause) -> Self {
        let stops = matches!(cause, Cause::Guard { .. } | Cause::Declined | Cause::UnclearAnswers);
        Self { outcome: if stops { Outcome::Stopped } else { Outcome::Failed }, cause: Some(cause), step: None }
    }
}

impl From<EvalError> for Ending {
    fn from(error: EvalError) -> Self {
        Cause::Expression(Box::new(error)).into()
    }
}

impl From<skill::ReplyOutcome> for Outcome {
    fn from(exit: skill::ReplyOutcome) -> Self {
        match exit {
            skill::ReplyOutcome::Completed => Self::Completed,
            skill::ReplyOutcome::Stopped => Self::Stopped,
            skill::ReplyOutcome::Escalated => Self::Escalated,
            skill::ReplyOutcome::Failed => Self::Failed,
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Completed => "completed",
            Self::Stopped => "stopped",
            Self::Escalated => "escalated",
            Self::Failed => "failed",
            Self::Waiting => "waiting",
        })
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Guard { condition } => write!(f, "{} is false", quote(condition)),
            Self::Declined => f.write_str("the user said no"),
            Self::UnclearAnswers => f.write_str("the user gave three unclear answers"),
            Self::ToolFailed { tool, error } => write!(f, "{tool} failed: {error}"),
            Self::ToolTimedOut { tool } => write!(f, "{tool} timed out"),
            Self::Violation(violation) => {
                let BrokenConstraint { skill, tool, require } = &**violation;
                write!(f, "calling {tool} would break the constraint {} of {skill}", quote(require))
            }
            Self::Expression(error) => write!(f, "{error}"),
            Self::Pattern { why } => write!(f, "the pattern is no regular expression: {why}"),
            Self::Judge { why } | Self::Halted { why } => f.write_str(why),
            Self::MissingSkill { name } => write!(f, "{} is not in this view", quote(name)),
            Self::MissingStep => f.write_str("the skill has changed since the run paused"),
            Self::Limit(Limit::Steps) => f.write_str("the run is longer than the limit of 10,000 steps"),
            Self::Limit(Limit::Data) => f.write_str("the run handles more data than the limit of 64 MiB"),
            Self::Limit(Limit::CallDepth) => {
                write!(f, "skills call each other deeper than the limit of {MAX_CALL_DEPTH} levels")
            }
        }
    }
}
