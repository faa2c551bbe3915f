//! What is said of a call.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Answer, Call, Licence};
use crate::report::Location;
use crate::report::phrase::quote;
use crate::skill::{Place, StepRef};

const MAX_MESSAGE_BYTES: usize = 1000;

/// Mildest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Allow,
    /// All else holds, and the user must confirm.
    Ask,
    /// The record lacks a result, a time or a context value that a rule needs.
    Unknown,
    Deny,
}

/// One rule that stands in a call's way.
#[derive(Debug, Clone)]
pub struct Objection {
    pub verdict: Verdict,
    pub skill: Option<String>,
    /// The id of the constraint or step, or its place in the file if it has none.
    pub rule: String,
    /// The values that break the rule, and what to do instead.
    pub message: String,
    pub location: Option<Location>,
}

#[derive(Debug, Clone)]
pub struct Decision {
    pub verdict: Verdict,
    /// One for each rule that leads to the verdict.
    pub objections: Vec<Objection>,
    /// The step that permits the call, or that came nearest to it.
    pub step: Option<StepRef>,
    pub licence: Option<Licence>,
}

impl Objection {
    pub(super) fn by_step(verdict: Verdict, place: Place, message: String) -> Self {
        let rule = place.step.id.clone().unwrap_or_else(|| place.step.at.to_string());
        Self { verdict, skill: Some(place.skill.name.clone()), rule, message, location: Some(place.location()) }
    }
}

impl Decision {
    pub(super) fn new(objections: Vec<Objection>, permit: Option<(StepRef, Licence)>) -> Self {
        let (step, licence) = permit.unzip();
        Self { verdict: Verdict::Allow, objections: Vec::new(), step, licence }.with(objections)
    }

    /// Keeps only the gravest: the user is not asked, nor a doubt raised, about a call that is refused anyway.
    pub(super) fn with(mut self, objections: Vec<Objection>) -> Self {
        for objection in objections {
            self.verdict = self.verdict.max(objection.verdict);
            let same_rule = self.objections.iter_mut().find(|earlier| {
                (earlier.verdict, &earlier.skill, &earlier.rule)
                    == (objection.verdict, &objection.skill, &objection.rule)
            });
            match same_rule {
                None => self.objections.push(objection),
                // A rule in a loop may be broken in every round.
                Some(earlier) if earlier.message.len() > MAX_MESSAGE_BYTES => {}
                Some(earlier) if earlier.message.contains(&objection.message) => {}
                Some(earlier) => earlier.message += &format!(" Also, {}", objection.message),
            }
        }
        self.objections.retain(|objection| objection.verdict == self.verdict);
        self
    }

    /// Every objection, a line each, for a model or a user to act on.
    pub fn message(&self) -> String {
        self.objections.iter().map(Objection::to_string).collect::<Vec<_>>().join("\n")
    }

    /// The record of the call, once it has been made.
    pub fn into_call(self, tool: &str, args: Map<String, Value>, answer: Answer) -> Call {
        Call { tool: tool.into(), args, answer, step: self.step, licence: self.licence }
    }
}

impl fmt::Display for Objection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.skill {
            Some(skill) => write!(f, "Rule {} of {skill}: {}", quote(&self.rule), self.message),
            None => write!(f, "Rule {}: {}", quote(&self.rule), self.message),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Unknown => "unknown",
            Self::Deny => "deny",
        })
    }
}
