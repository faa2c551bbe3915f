//! The record of one run of a skill.

use serde_json::{Map, Value};

use crate::report::Location;
use crate::skill::{Outcome, Skill, Step};

#[derive(Debug, Clone)]
pub struct Run<'a> {
    /// Every call attempted, in order.
    pub calls: Vec<Call<'a>>,
    pub replies: Vec<String>,
    pub ending: Ending<'a>,
    /// What happened at each step that the run came to.
    pub trail: Vec<(Place<'a>, Event)>,
}

#[derive(Debug, Clone)]
pub struct Call<'a> {
    pub tool: String,
    pub args: Map<String, Value>,
    /// Unknown for a call that a real agent made.
    pub place: Option<Place<'a>>,
}

#[derive(Debug, Clone)]
pub struct Ending<'a> {
    pub outcome: Outcome,
    /// Why, where the outcome doesn't say it all.
    pub cause: Option<String>,
    /// The flow could not be followed, as against a failure that it provides for.
    pub is_fault: bool,
    /// Missing when the steps simply ran out.
    pub place: Option<Place<'a>>,
}

#[derive(Debug, Clone, Copy)]
pub struct Place<'a> {
    pub skill: &'a Skill,
    pub step: &'a Step,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Event {
    Performed,
    /// The step's condition had this answer.
    Tested(bool),
    ToolFailed,
    TimedOut,
}

impl Ending<'_> {
    pub fn of(outcome: Outcome) -> Self {
        Self { outcome, cause: None, is_fault: false, place: None }
    }
}

impl Place<'_> {
    pub fn location(&self) -> Location {
        self.skill.locate(&self.step.at.key("id"))
    }
}

/// "step `pay` (refunds/v1.json:12)".
impl std::fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "step {} ({})", self.step.label(), self.location())
    }
}
