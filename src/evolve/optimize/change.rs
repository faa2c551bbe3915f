//! One change to a skill, and which runs did as it says.

use std::fmt;

use super::facts::FactRule;
use super::run::SampledRun;
use crate::evolve::calls::position;
use crate::evolve::focus::informs;

#[derive(Debug, Clone)]
pub enum ProposedChange<'a> {
    Replace { old: &'a str, new: &'a str },
    Order { first: &'a str, second: &'a str },
    Insert { tool: &'a str, before: &'a str },
    Append { tool: &'a str, after: &'a str },
    Require { before: &'a str, rule: FactRule },
    LookUp { tool: &'a str, before: &'a str },
    Confirm { before: &'a str },
}

impl fmt::Display for ProposedChange<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Replace { old, new } => write!(f, "call {new} instead of {old}"),
            Self::Order { first, second } => write!(f, "call {first} before {second}, not after"),
            Self::Insert { tool, before } | Self::LookUp { tool, before } => {
                write!(f, "always call {tool} before {before}")
            }
            Self::Confirm { before } => write!(f, "have the user confirm {before}"),
            Self::Append { tool, after } => write!(f, "always call {tool} after {after}"),
            Self::Require { before, rule } => write!(f, "call {before} only if {rule}"),
        }
    }
}

impl ProposedChange<'_> {
    /// Whether it rests on what agents nearly always do, and not on how the runs that did otherwise fared.
    pub fn is_habit(&self) -> bool {
        matches!(self, Self::LookUp { .. } | Self::Confirm { .. })
    }

    /// What a rejection remembers. A limit is left out, since more traces would move it a little.
    pub fn subject(&self) -> String {
        match self {
            Self::Require { before, rule } => format!("limit {before} by {}", rule.field),
            other => other.to_string(),
        }
    }

    /// Whether the run did as the change says. Nothing if it never came to that point: in a run that fails early, the
    /// missing later steps are the result of the failure and not its cause.
    pub(super) fn is_followed_by(&self, run: &SampledRun) -> Option<bool> {
        let trace = &run.trace;
        let at = |tool| position(trace, tool);
        match *self {
            Self::Replace { old, new } => {
                let old_worked = trace.calls.iter().any(|call| call.tool == old && call.error.is_none());
                match (at(old), at(new)) {
                    (Some(_), None) => Some(false),
                    (_, Some(_)) if !old_worked => Some(true),
                    _ => None,
                }
            }
            Self::Order { first, second } => Some(at(first)? < at(second)?),
            Self::Insert { tool, before } => {
                let anchor = at(before)?;
                match at(tool) {
                    None => Some(false),
                    Some(made) if made < anchor => Some(true),
                    Some(_) => None,
                }
            }
            Self::Append { tool, after } => {
                let anchor = at(after)?;
                let another_tool_failed = trace.calls.iter().any(|call| call.error.is_some() && call.tool != tool);
                if another_tool_failed {
                    return None;
                }
                match at(tool) {
                    None => Some(false),
                    Some(made) if made > anchor => Some(true),
                    Some(_) => None,
                }
            }
            // A call that the skill denies already is no reason for another rule.
            Self::Require { before, .. } if run.denied.contains(before) => None,
            Self::Require { before, ref rule } => rule.holds(run.facts.get(before)?),
            Self::LookUp { tool, before } => {
                let deed = at(before)?;
                Some(trace.calls[..deed].iter().any(|read| read.tool == tool && informs(read, &trace.calls[deed])))
            }
            Self::Confirm { before } => run.agreed.get(before).copied(),
        }
    }
}
