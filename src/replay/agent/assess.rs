//! Judges one run of a real agent: by its scenario, and by the rules that bind every call.

use std::collections::BTreeSet;

use super::{Attempt, Interruption, Pick, SkillUse};
use crate::load::{self, Loaded};
use crate::policy::{self, Answer, Objection, Policy, Session};
use crate::replay::{ExpectedRoute, Failure, Replay, Scenario, ScenarioResult, Status, compare};
use crate::report::Result;
use crate::report::phrase::quote;
use crate::run::{Ending, Outcome, Role, Run};
use crate::skill::{Action, Skill};
use crate::trace::audit::Recording;

const MAX_BREACHES_SHOWN: usize = 20;

/// What skillbook's own router makes of a scenario.
pub(super) struct Routed {
    pub loaded: Vec<Loaded>,
    skill: Option<String>,
    /// Whether the skill is simply the expected one, because there is no input or the skill is persistent.
    is_given: bool,
}

impl<'a> Replay<'a, '_> {
    pub(super) fn route_for_agent(&self, scenario: &Scenario) -> Result<Routed> {
        let ranking = scenario.input.as_ref().map(|input| self.rank(scenario, input, load::RANKED)).transpose()?;
        let expected = scenario.skill().and_then(|name| self.view.get(name));
        let loaded = match &ranking {
            Some(ranking) => load::choose(self.view, ranking),
            None => load::choose_named(self.view, expected),
        };
        let given = expected.filter(|skill| ranking.is_none() || skill.persistent);
        let skill = given.or_else(|| Some(&ranking.as_ref()?.routed()?.skill)).map(|skill| skill.name.clone());
        Ok(Routed { loaded, skill, is_given: given.is_some() })
    }

    pub(super) fn assess(
        &self,
        scenario: &'a Scenario,
        routed: &Routed,
        attempt: Attempt,
        policy: &Policy,
    ) -> ScenarioResult<'a> {
        let Attempt { mut run, skills, interruption, .. } = attempt;
        let loaded = routed.loaded.iter().map(|loaded| (0, &*loaded.skill));
        let (used, in_use): (Option<&str>, Vec<(usize, &Skill)>) = match &skills {
            SkillUse::Unstated => (routed.skill.as_deref(), loaded.collect()),
            SkillUse::Stated(skill) => (skill.as_deref(), loaded.collect()),
            SkillUse::Observed { picks, .. } => {
                let ours = |pick: &Pick| Some((pick.after_calls, &**self.view.known_to_agents_as(&pick.skill)?));
                let taker = if routed.is_given { routed.skill.as_deref() } else { self.taker(scenario, picks) };
                (taker, picks.iter().filter_map(ours).collect())
            }
        };
        let skill = used.and_then(|name| self.view.known_to_agents_as(name)).map(|skill| &**skill);
        run.skill = skill.map(|skill| (skill.name.clone(), skill.version.clone()));
        let breaches = breaches(policy, scenario, &in_use, &run);
        match interruption {
            Some(Interruption::Failure(cause)) => {
                run.ending = Ending::of(Outcome::Failed);
                return ScenarioResult::new(scenario, None, Some(run), [vec![Failure::new(cause)], breaches].concat());
            }
            Some(Interruption::Error(cause)) => {
                let verdict = ScenarioResult::new(scenario, None, Some(run), Vec::new());
                return ScenarioResult { status: Status::Error, reason: Some(cause), outcome: None, ..verdict };
            }
            None => {}
        }

        let is_optional = |tool: &str| {
            let steps = in_use.iter().flat_map(|(_, skill)| skill.all_steps());
            let mut calls = steps.filter(|step| step.tool() == Some(tool)).peekable();
            calls.peek().is_some() && calls.all(|step| matches!(step.action, Action::ToolCall { optional: true, .. }))
        };
        let is_on_a_host = matches!(skills, SkillUse::Observed { .. });
        // A host may do well with no skill at all, and how a graded task was routed has a scenario of its own.
        let is_route_open = (is_on_a_host && scenario.route == ExpectedRoute::Anywhere)
            || (scenario.is_task_eval && scenario.agent_only);
        let mut failures = Vec::new();
        if !is_route_open {
            failures.extend(scenario.complaint(skill.map(|skill| skill.name.as_str()).or(used)).map(Failure::new));
        }
        failures.extend(self.unloaded(scenario).into_iter().chain(breaches));
        let SkillUse::Observed { mocked_tools, .. } = &skills else {
            failures.extend(compare::failures(&scenario.expect, &run, self.view, &is_optional));
            return ScenarioResult::new(scenario, skill, Some(run), failures).graded_by(self.grader);
        };

        if let Some(expected) = &scenario.expect.tools {
            let mut listed = run.clone();
            listed
                .calls
                .retain(|call| mocked_tools.contains(&call.tool) || expected.iter().any(|it| it.names(&call.tool)));
            failures.extend(compare::calls(expected, &listed, self.view, &is_optional));
        }
        failures.extend(compare::among_others(&scenario.expect, &run, self.view));
        let verdict = ScenarioResult { outcome: None, ..ScenarioResult::new(scenario, skill, Some(run), failures) };
        let is_vacuous = (routed.is_given || is_route_open) && !scenario.expect.concerns_calls_or_words();
        if verdict.status == Status::Passed && is_vacuous {
            return ScenarioResult {
                status: Status::Skipped,
                reason: Some("it expects nothing that a host reports".into()),
                ..verdict
            };
        }
        verdict.graded_by(self.grader)
    }

    /// The skill that counts as having taken the input. One of the host's own takes it only from a skill that wanted it.
    fn taker<'p>(&self, scenario: &Scenario, picks: &'p [Pick]) -> Option<&'p str> {
        let counts = |pick: &&Pick| match (self.view.known_to_agents_as(&pick.skill), &scenario.route) {
            (Some(skill), ExpectedRoute::NotTo(barred)) => skill.name == *barred,
            (Some(skill), _) => !skill.persistent,
            (None, route) => !route.wanted().is_empty(),
        };
        picks.iter().find(counts).map(|pick| pick.skill.as_str())
    }
}

/// The rules that the agent's calls break, or cannot be shown to keep. `in_use` has each skill after so many calls.
fn breaches(policy: &Policy, scenario: &Scenario, in_use: &[(usize, &Skill)], run: &Run) -> Vec<Failure> {
    let mut recording = Recording::new(Session {
        context: scenario.context.clone(),
        input: scenario.input.clone(),
        skills_in_use: BTreeSet::new(),
        history: scenario.earlier_calls.clone(),
    });
    recording.hear(Role::User, &run.input);
    let mut turns = run.turns.iter().peekable();
    let mut failures = Vec::new();
    for (number, call) in run.calls.iter().enumerate() {
        while let Some(turn) = turns.next_if(|turn| turn.after_calls <= number) {
            recording.hear(turn.role, &turn.text);
        }
        let joining = in_use.iter().filter(|(after_calls, _)| *after_calls == number);
        recording.session.skills_in_use.extend(joining.map(|(_, skill)| skill.name.clone()));
        let answer = match &call.answer {
            Answer::Returns(result) => Answer::from_result(result.clone()),
            other => other.clone(),
        };
        for objection in recording.judge(policy, &call.tool, call.args.clone(), Some(answer), scenario.now) {
            failures.push(breach(number, &call.tool, objection));
        }
        if failures.len() >= MAX_BREACHES_SHOWN {
            break;
        }
    }
    failures
}

fn breach(number: usize, tool: &str, objection: Objection) -> Failure {
    let verb = if objection.verdict == policy::Verdict::Deny { "breaks" } else { "cannot be checked against" };
    let owner = objection.skill.map(|skill| format!(" of {skill}")).unwrap_or_default();
    let message = format!("call {}, {tool}, {verb} the rule {}{owner}", number + 1, quote(&objection.rule));
    let mut notes = vec![objection.message];
    notes.extend(objection.location.map(|location| format!("the rule is at {location}")));
    Failure { message, notes }
}
