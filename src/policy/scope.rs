//! What an expression can see in a session.

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::{Call, History};
use crate::skill::expression::{Effort, PastCall, Scope};
use crate::skill::variables::Variables;

/// What is the same for every skill in a session.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    /// The message that began the task, if it is known.
    pub input: Option<&'a Value>,
    pub history: &'a History,
    /// Calls made since, which `history` does not hold.
    pub recent: &'a [Call],
    pub now: Option<Timestamp>,
    pub effort: &'a Effort,
}

#[derive(Clone, Copy)]
pub struct Visible<'a> {
    pub situation: Situation<'a>,
    pub variables: &'a Variables,
    /// For a constraint: the call's arguments.
    pub args: Option<&'a Value>,
    /// For a constraint: the variables of the skill that makes the call, which may be another than its own.
    pub caller: Option<&'a Variables>,
}

impl<'a> Situation<'a> {
    /// What a skill's steps see.
    pub fn with(self, variables: &'a Variables) -> Visible<'a> {
        Visible { situation: self, variables, args: None, caller: None }
    }
}

impl Scope for Visible<'_> {
    fn get(&self, name: &str) -> Option<&Value> {
        match name {
            "input" => self.situation.input,
            "args" => self.args,
            _ => self.variables.get(name).or_else(|| self.caller?.get(name)),
        }
    }

    fn calls<'s>(&'s self, tool: &str, args: &Map<String, Value>) -> Box<dyn Iterator<Item = PastCall<'s>> + 's> {
        let Situation { history, recent, .. } = self.situation;
        let recent: Vec<_> = recent.iter().rev().filter(|call| call.tool == tool && call.has_args(args)).collect();
        let earlier = history.matching(tool, args).map(|(_, call)| call);
        Box::new(recent.into_iter().chain(earlier).filter_map(Call::past))
    }

    fn now(&self) -> Option<Timestamp> {
        self.situation.now
    }

    fn effort(&self) -> Option<&Effort> {
        Some(self.situation.effort)
    }
}
