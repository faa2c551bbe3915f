//! Judges one run of a real agent: by its scenario, and by the rules that bind every call.

use std::collections::BTreeSet;

use super::{AgentAttempt, Interruption, Pick, SkillUse};
use crate::load::{self, Loaded};
use crate::policy::{self, Answer, Objection, Policy, SessionFacts};
use crate::replay::expect::ExpectedCall;
use crate::replay::{ExpectedRoute, Replay, Scenario, ScenarioFailure, ScenarioResult, ScenarioStatus, compare};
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

/// A skill whose rules bind the agent, once it has made so many calls.
struct SkillInUse<'s> {
    skill: &'s Skill,
    after_calls: usize,
}

impl<'a> Replay<'a, '_> {
    pub(super) fn route_for_agent(&self, scenario: &Scenario) -> Result<Routed> {
        let ranking = scenario.input.as_ref().map(|input| self.rank(scenario, input, load::RANKED)).transpose()?;
        let expected = scenario.skill().and_then(|name| self.view.get(name));
        let loaded = match &ranking {
            Some(ranking) => load::choose(self.view, ranking),
            None => load::choose_named(self.view, expected),
        };
        if let Some(skill) = expected
            && (ranking.is_none() || skill.persistent)
        {
            return Ok(Routed { loaded, skill: Some(skill.name.clone()), is_given: true });
        }
        let hit = ranking.as_ref().and_then(|ranking| ranking.routed());
        Ok(Routed { loaded, skill: hit.map(|hit| hit.skill.name.clone()), is_given: false })
    }

    pub(super) fn assess(
        &self,
        scenario: &'a Scenario,
        routed: &Routed,
        attempt: AgentAttempt,
        policy: &Policy,
    ) -> ScenarioResult<'a> {
        let AgentAttempt { mut run, skills, interruption, .. } = attempt;
        let used = match &skills {
            SkillUse::Unstated => routed.skill.as_deref(),
            SkillUse::Stated(skill) => skill.as_deref(),
            SkillUse::Observed { .. } if routed.is_given => routed.skill.as_deref(),
            SkillUse::Observed { picks, .. } => self.taker(scenario, picks),
        };
        let in_use = self.skills_in_use(&skills, routed);
        let skill = used.and_then(|name| self.view.known_to_agents_as(name)).map(|skill| &**skill);
        run.skill = skill.map(|skill| (skill.name.clone(), skill.version.clone()));
        let breaches = breaches(policy, scenario, &in_use, &run);
        if let Some(interruption) = interruption {
            return interrupted(scenario, run, interruption, breaches);
        }

        let may_omit = |tool: &str| is_optional(tool, &in_use);
        let is_on_a_host = matches!(skills, SkillUse::Observed { .. });
        // A host may do well with no skill at all. A graded task's routing is checked by a scenario of its own.
        let is_route_open = (is_on_a_host && scenario.route == ExpectedRoute::Anywhere)
            || (scenario.is_task_eval && scenario.agent_only);
        let mut failures = Vec::new();
        let taker = skill.map(|skill| skill.name.as_str()).or(used);
        if !is_route_open && let Some(complaint) = scenario.complaint(taker) {
            failures.push(ScenarioFailure::new(complaint));
        }
        failures.extend(self.unloaded(scenario));
        failures.extend(breaches);
        let SkillUse::Observed { mocked_tools, .. } = &skills else {
            failures.extend(compare::failures(&scenario.expect, &run, self.view, &may_omit));
            return ScenarioResult::new(scenario, skill, Some(run), failures).graded_by(self.grader);
        };

        if let Some(expected) = &scenario.expect.tools {
            let listed = without_host_tools(&run, mocked_tools, expected);
            failures.extend(compare::calls(expected, &listed, self.view, &may_omit));
        }
        failures.extend(compare::among_others(&scenario.expect, &run, self.view));
        let result = ScenarioResult { outcome: None, ..ScenarioResult::new(scenario, skill, Some(run), failures) };
        let is_vacuous = (routed.is_given || is_route_open) && !scenario.expect.concerns_calls_or_words();
        if result.status == ScenarioStatus::Passed && is_vacuous {
            return ScenarioResult {
                status: ScenarioStatus::Skipped,
                reason: Some("it expects nothing that a host reports".into()),
                ..result
            };
        }
        result.graded_by(self.grader)
    }

    fn skills_in_use<'s>(&'s self, skills: &SkillUse, routed: &'s Routed) -> Vec<SkillInUse<'s>> {
        let SkillUse::Observed { picks, .. } = skills else {
            return routed.loaded.iter().map(|loaded| SkillInUse { skill: &loaded.skill, after_calls: 0 }).collect();
        };
        let mut in_use = Vec::new();
        for pick in picks {
            if let Some(skill) = self.view.known_to_agents_as(&pick.skill) {
                in_use.push(SkillInUse { skill, after_calls: pick.after_calls });
            }
        }
        in_use
    }

    /// The skill that counts as having taken the input. A host's own skill counts only if one of ours was expected.
    fn taker<'p>(&self, scenario: &Scenario, picks: &'p [Pick]) -> Option<&'p str> {
        let counts = |pick: &&Pick| match (self.view.known_to_agents_as(&pick.skill), &scenario.route) {
            (Some(skill), ExpectedRoute::NotTo(barred)) => skill.name == *barred,
            (Some(skill), _) => !skill.persistent,
            (None, route) => !route.wanted().is_empty(),
        };
        picks.iter().find(counts).map(|pick| pick.skill.as_str())
    }
}

fn interrupted(
    scenario: &Scenario,
    mut run: Run,
    why: Interruption,
    breaches: Vec<ScenarioFailure>,
) -> ScenarioResult<'_> {
    match why {
        Interruption::Failure(cause) => {
            run.ending = Ending::of(Outcome::Failed);
            let mut failures = vec![ScenarioFailure::new(cause)];
            failures.extend(breaches);
            ScenarioResult::new(scenario, None, Some(run), failures)
        }
        Interruption::Error(cause) => {
            let result = ScenarioResult::new(scenario, None, Some(run), Vec::new());
            ScenarioResult { status: ScenarioStatus::Error, reason: Some(cause), outcome: None, ..result }
        }
    }
}

/// Whether the skills in use call the tool, and only in optional steps.
fn is_optional(tool: &str, in_use: &[SkillInUse]) -> bool {
    let steps = in_use.iter().flat_map(|used| used.skill.all_steps());
    let mut calls = steps.filter(|step| step.tool() == Some(tool)).peekable();
    calls.peek().is_some() && calls.all(|step| matches!(step.action, Action::ToolCall { optional: true, .. }))
}

/// The run without its calls of the host's own tools, except those that the scenario lists.
fn without_host_tools(run: &Run, mocked_tools: &[String], expected: &[ExpectedCall]) -> Run {
    let mut run = run.clone();
    run.calls
        .retain(|call| mocked_tools.contains(&call.tool) || expected.iter().any(|wanted| wanted.names(&call.tool)));
    run
}

/// The rules that the agent's calls break, or cannot be shown to keep.
fn breaches(policy: &Policy, scenario: &Scenario, in_use: &[SkillInUse], run: &Run) -> Vec<ScenarioFailure> {
    let mut recording = Recording::new(SessionFacts {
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
        let joining = in_use.iter().filter(|used| used.after_calls == number);
        recording.session.skills_in_use.extend(joining.map(|used| used.skill.name.clone()));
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

fn breach(number: usize, tool: &str, objection: Objection) -> ScenarioFailure {
    let verb = if objection.verdict == policy::Verdict::Deny { "breaks" } else { "cannot be checked against" };
    let owner = objection.skill.map(|skill| format!(" of {skill}")).unwrap_or_default();
    let message = format!("call {}, {tool}, {verb} the rule {}{owner}", number + 1, quote(&objection.rule));
    let mut notes = vec![objection.message];
    if let Some(location) = objection.location {
        notes.push(format!("the rule is at {location}"));
    }
    ScenarioFailure { message, notes }
}
