//! The lines of a session's file, and the state that they add up to.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::load::Given;
use crate::policy::{Answer, Call, SessionFacts};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum SessionEvent {
    /// Keys that replace those of the same name.
    Context(Map<String, Value>),
    /// The message that began the task.
    Input(String),
    /// A skill that the agent invoked.
    Skill(String),
    /// What `load` has given the session, in place of what it had given before.
    Loaded(Given),
    /// Calls are numbered from 0, in the order of their lines.
    Call(Call),
    /// A pending call that the agent makes by itself.
    Reserved(Call, Ticket),
    /// How a pending call ended.
    Settled(usize, Answer),
}

/// Lets a later process find a call that was permitted, and whose end has not been reported.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ticket {
    #[serde(with = "crate::trace::time")]
    pub at: Timestamp,
    /// The host's id for the call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The host's id for the prompt that led to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// The subagent that makes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
}

#[derive(Default)]
pub(super) struct SessionState {
    pub session: SessionFacts,
    pub invoked: BTreeSet<String>,
    pub given: Given,
    /// By the number of the call.
    pub tickets: BTreeMap<usize, Ticket>,
}

impl SessionState {
    pub fn apply(&mut self, event: SessionEvent) -> Result<(), String> {
        match event {
            SessionEvent::Context(keys) => self.session.context.extend(keys),
            SessionEvent::Input(input) => self.session.input = Some(input),
            SessionEvent::Skill(name) => {
                self.session.skills_in_use.insert(name.clone());
                self.invoked.insert(name);
            }
            SessionEvent::Loaded(given) => {
                self.session.skills_in_use = self.invoked.union(&given.skills).cloned().collect();
                self.given = given;
            }
            SessionEvent::Call(call) => {
                self.session.history.push(call);
            }
            SessionEvent::Reserved(call, ticket) => {
                self.tickets.insert(self.session.history.push(call), ticket);
            }
            SessionEvent::Settled(number, answer) => {
                if number >= self.session.history.calls().len() {
                    return Err(format!("there is no call {number} to settle"));
                }
                self.session.history.settle(number, answer);
                self.tickets.remove(&number);
            }
        }
        Ok(())
    }
}
