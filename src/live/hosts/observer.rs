//! Gathers what a host does into an attempt, whichever host it is.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::mock_tools::MockTools;
use crate::library::View;
use crate::policy::{Answer, Call};
use crate::replay::Scenario;
use crate::replay::agent::{AgentAttempt, Interruption, Pick, SkillUse};
use crate::report::Result;
use crate::run::{Ending, Outcome, Role};
use crate::trace::without_lone_surrogates;

/// An agent may look around before it reaches for a skill. After this many calls, it counts as using none.
const CALLS_BEFORE_NO_SKILL: usize = 5;

pub struct Observer<'a> {
    scenario: &'a Scenario,
    view: &'a View,
    tools: &'a MockTools,
    pub attempt: AgentAttempt,
    picks: Vec<Pick>,
    /// Each call's number, by the host's id for it in this turn.
    numbers: HashMap<String, usize>,
    turns_sent: usize,
}

impl<'a> Observer<'a> {
    pub fn new(scenario: &'a Scenario, view: &'a View, tools: &'a MockTools) -> Self {
        let attempt = AgentAttempt::begin(scenario);
        Self { scenario, view, tools, attempt, picks: Vec::new(), numbers: HashMap::new(), turns_sent: 0 }
    }

    /// Keeps a line for the transcript, and gives its event. A line that is not JSON gives null.
    pub fn read(&mut self, line: String) -> Value {
        let event = serde_json::from_str(without_lone_surrogates(&line).as_ref().unwrap_or(&line));
        self.attempt.transcript.push(line);
        event.unwrap_or_default()
    }

    /// A host may report a call twice, so a known id is ignored. A call with an empty id is always new.
    pub fn call(&mut self, id: &str, tool: &str, args: &Value) {
        let calls = &mut self.attempt.run.calls;
        if !id.is_empty() && self.numbers.contains_key(id) {
            return;
        }
        self.numbers.insert(id.into(), calls.len());
        let tool = self.tools.name_of(tool).into();
        let args = args.as_object().cloned().unwrap_or_default();
        calls.push(Call { tool, args, answer: Answer::Unrecorded, step: None, licence: None });
    }

    pub fn answer(&mut self, id: &str, answer: Answer) {
        if let Some(&number) = self.numbers.get(id) {
            self.attempt.run.calls[number].answer = answer;
        }
    }

    /// For a call that the host's stream left out.
    pub fn insert_call(&mut self, number: usize, tool: &str, args: Map<String, Value>, answer: Answer) {
        let run = &mut self.attempt.run;
        run.calls.insert(number, Call { tool: tool.into(), args, answer, step: None, licence: None });
        let of_picks = self.picks.iter_mut().map(|pick| &mut pick.after_calls);
        let places = run.turns.iter_mut().map(|turn| &mut turn.after_calls).chain(of_picks);
        for after_calls in places {
            if *after_calls > number {
                *after_calls += 1;
            }
        }
    }

    pub fn pick(&mut self, skill: &str) {
        self.picks
            .push(Pick { skill: skill.trim_start_matches('/').into(), after_calls: self.attempt.run.calls.len() });
    }

    pub fn has_picked(&self, skill: &str) -> bool {
        self.picks.iter().any(|pick| pick.skill == skill)
    }

    pub fn is_ours(&self, skill: &str) -> bool {
        self.view.known_to_agents_as(skill).is_some()
    }

    pub fn reply(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.attempt.run.add_turn(Role::Assistant, text.into());
        }
    }

    /// The user's next message, once the host has ended a turn.
    pub fn next_turn(&mut self) -> Option<&'a str> {
        let text = self.scenario.turns.get(self.turns_sent)?;
        self.turns_sent += 1;
        self.numbers.clear();
        self.attempt.run.add_turn(Role::User, text.clone());
        Some(text)
    }

    /// Whether the scenario is about routing alone, and that is decided.
    pub fn has_seen_enough(&self) -> bool {
        let competes = |pick: &Pick| self.view.known_to_agents_as(&pick.skill).is_none_or(|skill| !skill.persistent);
        let is_decided = self.picks.iter().any(competes) || self.attempt.run.calls.len() >= CALLS_BEFORE_NO_SKILL;
        is_decided && !self.scenario.expect.concerns_the_flow()
    }

    pub fn finish(self, ended: Result<()>) -> AgentAttempt {
        let mut attempt = self.attempt;
        let mocked_tools = self.tools.offered.values().map(|tool| tool.name.clone()).collect();
        attempt.skills = SkillUse::Observed { picks: self.picks, mocked_tools };
        attempt.run.ending = Ending::of(Outcome::Completed);
        attempt.interruption = ended.err().map(|error| Interruption::Error(error.with_hint()));
        attempt
    }
}
