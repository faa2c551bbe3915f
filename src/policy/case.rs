//! The call that is being judged, with all that the judging reads and the work that it may still do.

use std::cell::Cell;

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::{Policy, SessionFacts, Situation};
use crate::skill::Skill;
use crate::skill::expression::Effort;

/// For one call, over all its routes and paths.
const MAX_STEPS: usize = 100_000;

pub struct CallCase<'a> {
    pub policy: &'a Policy,
    pub session: &'a SessionFacts,
    pub tool: &'a str,
    pub args: &'a Map<String, Value>,
    pub args_as_value: Value,
    pub input: Option<Value>,
    pub now: Option<Timestamp>,
    /// The skills whose constraints bind the call whichever flow leads to it.
    pub binding: Vec<&'a Skill>,
    pub effort: Effort,
    steps_left: Cell<usize>,
}

impl<'a> CallCase<'a> {
    pub fn new(
        policy: &'a Policy,
        session: &'a SessionFacts,
        tool: &'a str,
        args: &'a Map<String, Value>,
        now: Option<Timestamp>,
    ) -> Self {
        let binds = |skill: &&Skill| {
            skill.persistent || (skill.steps.is_empty() && session.skills_in_use.contains(&skill.name))
        };
        Self {
            policy,
            session,
            tool,
            args,
            args_as_value: args.clone().into(),
            input: session.input.as_deref().map(Value::from),
            now,
            binding: policy.constraining(tool).filter(binds).collect(),
            effort: Effort::default(),
            steps_left: MAX_STEPS.into(),
        }
    }

    pub fn situation(&self) -> Situation<'_> {
        Situation {
            input: self.input.as_ref(),
            history: &self.session.history,
            recent: &[],
            now: self.now,
            effort: &self.effort,
        }
    }

    /// False once the limit is reached.
    pub fn take_step(&self) -> bool {
        self.spend(1);
        !self.has_given_up()
    }

    pub fn spend(&self, steps: usize) {
        self.steps_left.set(self.steps_left.get().saturating_sub(steps));
    }

    pub fn give_up(&self) {
        self.steps_left.set(0);
    }

    pub fn has_given_up(&self) -> bool {
        self.steps_left.get() == 0
    }
}
