//! The record of one run of a skill.

use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Ending, Outcome};
use crate::policy::Call;
use crate::skill::StepRef;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Run {
    /// Missing for an agent that followed no skill.
    pub skill: Option<(String, Version)>,
    pub input: String,
    pub context: Map<String, Value>,
    /// What was said after the input.
    pub turns: Vec<Turn>,
    /// Every call attempted, in order.
    pub calls: Vec<Call>,
    /// The latest answer of each judge, by its `output_key` or else its id.
    pub judged: Map<String, Value>,
    /// What happened at each step that the run came to.
    pub trail: Vec<(StepRef, RunEvent)>,
    /// `waiting` until the run has ended.
    pub ending: Ending,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub role: Role,
    pub text: String,
    /// How many calls had been made when it was said.
    #[serde(default)]
    pub after_calls: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    User,
    Assistant,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunEvent {
    Performed,
    /// The step's condition had this answer.
    Tested(bool),
    /// The step made the run's call of this number.
    Called(usize),
    ToolFailed,
    TimedOut,
    /// Whether an `ask` had to put its question.
    Asked(bool),
    /// The user's answer to a `confirm`.
    Confirmed(bool),
    /// A loop began a round.
    Round,
}

impl Run {
    pub fn new(input: &str, context: Map<String, Value>) -> Self {
        Self {
            skill: None,
            input: input.into(),
            context,
            turns: Vec::new(),
            calls: Vec::new(),
            judged: Map::new(),
            trail: Vec::new(),
            ending: Ending::of(Outcome::Waiting),
        }
    }

    pub fn add_turn(&mut self, role: Role, text: String) {
        self.turns.push(Turn { role, text, after_calls: self.calls.len() });
    }

    pub fn replies(&self) -> impl Iterator<Item = &str> {
        self.turns.iter().filter(|turn| turn.role == Role::Assistant).map(|turn| turn.text.as_str())
    }

    /// What the user has said, oldest first.
    pub fn user_messages(&self) -> impl DoubleEndedIterator<Item = &str> {
        let later = self.turns.iter().filter(|turn| turn.role == Role::User).map(|turn| turn.text.as_str());
        std::iter::once(self.input.as_str()).chain(later)
    }
}
