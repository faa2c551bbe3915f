//! The scenarios against a real agent, which may not do the same twice.

mod assess;
mod command;
mod comparison;
mod repeat;

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::Serialize;

pub use command::CommandAgent;
pub use comparison::{Rates, TrialComparison, TrialDifference};
pub use repeat::{Repeats, Trial};

use super::Scenario;
use crate::load::Loaded;
use crate::run::Run;

pub trait Agent: Sync {
    /// Runs the scenario once. `loaded` is what `load` would give for it.
    fn attempt(&self, scenario: &Scenario, loaded: &[Loaded]) -> AgentAttempt;
}

/// All that was seen of one run.
pub struct AgentAttempt {
    pub run: Run,
    pub skills: SkillUse,
    /// Why it did not come to its end.
    pub interruption: Option<Interruption>,
    /// What could not be seen of it.
    pub caveat: Option<&'static str>,
    pub usage: TokenUsage,
    /// What the agent printed, a line at a time.
    pub transcript: Vec<String>,
}

pub enum SkillUse {
    /// The agent was given the loaded skills and names none, so the router's choice stands.
    Unstated,
    /// The agent says that it followed this skill, or none.
    Stated(Option<String>),
    /// A host chose for itself. It has tools of its own beside the mocks, and reports no outcome.
    Observed { picks: Vec<Pick>, mocked_tools: Vec<String> },
}

pub struct Pick {
    /// By the host's name for it.
    pub skill: String,
    pub after_calls: usize,
}

pub enum Interruption {
    /// The agent under test is at fault.
    Failure(String),
    /// The host or its model is at fault, so the run says nothing about the skills.
    Error(String),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, JsonSchema)]
pub struct TokenUsage {
    /// Including those read from a cache.
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Null where the host reports none.
    pub cost_usd: Option<f64>,
}

impl AddAssign for TokenUsage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens += other.input_tokens;
        self.output_tokens += other.output_tokens;
        if let Some(cost) = other.cost_usd {
            *self.cost_usd.get_or_insert(0.0) += cost;
        }
    }
}

impl AgentAttempt {
    pub fn begin(scenario: &Scenario) -> Self {
        Self {
            run: Run::new(scenario.input.as_deref().unwrap_or_default(), scenario.context.clone()),
            skills: SkillUse::Unstated,
            interruption: None,
            caveat: None,
            usage: TokenUsage::default(),
            transcript: Vec::new(),
        }
    }
}
