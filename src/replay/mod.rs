//! The regression set: scenarios, how they are run, and measures of how much they prove.

#[cfg_attr(not(feature = "serve"), allow(dead_code))]
pub mod agent;
mod compare;
pub mod coverage;
mod evals;
pub mod expect;
#[cfg_attr(not(feature = "serve"), allow(dead_code))]
mod fixture;
mod matching;
pub mod mocks;
pub mod mutate;
mod play;
#[cfg_attr(not(feature = "serve"), allow(dead_code))]
pub mod process;
pub mod rubric;
pub mod scenario;
mod suite;
pub mod tune;

use rayon::prelude::*;
use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

pub use compare::ScenarioFailure;
pub use expect::ExpectedRoute;
pub use scenario::Scenario;
pub use suite::Suite;

use crate::library::View;
use crate::load;
use crate::report::{Result, phrase};
use crate::run::{Outcome, Run};
use crate::search::{Hit, Ranking, Router};
use crate::skill::Skill;
use rubric::{Grade, Grader};

/// Runs scenarios against one view.
pub struct Replay<'a, 'r> {
    view: &'a View,
    router: &'r Router,
    persistent: Vec<&'a Skill>,
    grader: Option<&'r dyn Grader>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ScenarioStatus {
    Passed,
    Failed,
    Skipped,
    /// A host or a grader could not do its part, which says nothing about the skill.
    Error,
}

/// How one scenario went.
#[derive(Debug, Clone)]
pub struct ScenarioResult<'a> {
    pub id: &'a str,
    pub status: ScenarioStatus,
    /// The skill that took the input, rightly or not.
    pub skill: Option<&'a str>,
    pub version: Option<&'a Version>,
    pub tools: Vec<String>,
    /// Missing where no flow ran.
    pub outcome: Option<Outcome>,
    pub failures: Vec<ScenarioFailure>,
    /// Why it was skipped, or what the error was.
    pub reason: Option<String>,
    pub rubric: Vec<Grade>,
    /// With a real agent, which may not do the same each time.
    pub repeats: Option<agent::Repeats>,
    pub scenario: &'a Scenario,
    pub run: Option<Run>,
}

#[derive(Debug, Clone)]
pub struct ReplayReport<'a> {
    pub total: usize,
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub errors: usize,
    pub scenarios: Vec<ScenarioResult<'a>>,
}

impl<'a> ReplayReport<'a> {
    pub fn of(scenarios: Vec<ScenarioResult<'a>>) -> Self {
        let count = |status| scenarios.iter().filter(|result| result.status == status).count();
        Self {
            total: scenarios.len(),
            passed: count(ScenarioStatus::Passed),
            failed: count(ScenarioStatus::Failed),
            skipped: count(ScenarioStatus::Skipped),
            errors: count(ScenarioStatus::Error),
            scenarios,
        }
    }

    pub fn with_status(&self, status: ScenarioStatus) -> impl Iterator<Item = &ScenarioResult<'a>> {
        self.scenarios.iter().filter(move |result| result.status == status)
    }
}

impl<'a, 'r> Replay<'a, 'r> {
    pub fn new(view: &'a View, router: &'r Router) -> Self {
        Self { view, router, persistent: view.persistent(), grader: None }
    }

    pub fn with_grader(self, grader: Option<&'r dyn Grader>) -> Self {
        Self { grader, ..self }
    }

    /// `done` is called after each scenario.
    pub fn run_all(&self, scenarios: &'a [Scenario], done: impl Fn() + Sync) -> ReplayReport<'a> {
        if scenarios.iter().any(|scenario| scenario.as_host) {
            // Build this router once, before each thread builds its own. If that fails, the scenarios report it.
            self.router.as_host().ok();
        }
        ReplayReport::of(scenarios.par_iter().map(|scenario| self.run(scenario)).inspect(|_| done()).collect())
    }

    pub fn run(&self, scenario: &'a Scenario) -> ScenarioResult<'a> {
        if let Some(reason) = scenario.reason_to_skip(self.view) {
            return ScenarioResult::skipped(scenario, reason);
        }
        if scenario.agent_only {
            return ScenarioResult::skipped(
                scenario,
                "it is for a real agent: replay it with --host or --agent".into(),
            );
        }
        let (skill, run, misrouted) = self.observe(scenario);
        let mut failures = Vec::from_iter(misrouted);
        failures.extend(self.unloaded(scenario));
        if let Some(run) = &run {
            failures.extend(compare::failures(&scenario.expect, run, self.view, &|_| false));
        }
        ScenarioResult::new(scenario, skill, run, failures).graded_by(self.grader)
    }

    /// What `expect.loaded` names and `load` would not give.
    fn unloaded(&self, scenario: &Scenario) -> Option<ScenarioFailure> {
        let expected = &scenario.expect.loaded;
        if expected.is_empty() {
            return None;
        }
        let loaded = match &scenario.input {
            Some(input) => load::choose(self.view, &self.router.rank(input, load::RANKED).ok()?),
            None => load::choose_named(self.view, scenario.skill().and_then(|name| self.view.get(name))),
        };
        let names: Vec<_> = loaded.iter().map(|loaded| &loaded.skill.name).collect();
        let missing = phrase::list(expected.iter().filter(|name| !names.contains(name)));
        if missing.is_empty() {
            return None;
        }
        let note = format!("loaded    {}", if names.is_empty() { "nothing".into() } else { phrase::list(names) });
        Some(ScenarioFailure { message: format!("`load` would not give {missing}"), notes: vec![note] })
    }

    /// Which skill takes the input and what it does, whatever versions the scenario is for; and any fault of routing.
    pub fn observe(&self, scenario: &Scenario) -> (Option<&'a Skill>, Option<Run>, Option<ScenarioFailure>) {
        let (skill, misrouted) = self.route(scenario);
        let runs = misrouted.is_none() && scenario.expect.concerns_the_flow();
        let run = match skill {
            Some(skill) if runs => Some(scenario.play(skill, &|name| self.view.find(name), &self.persistent)),
            _ => None,
        };
        (skill, run, misrouted)
    }

    /// The skill that takes the scenario's input, and what is wrong with that.
    pub fn route(&self, scenario: &Scenario) -> (Option<&'a Skill>, Option<ScenarioFailure>) {
        let expected = scenario.skill().and_then(|name| self.view.get(name)).map(|skill| &**skill);
        let Some(input) = &scenario.input else { return (expected, None) };
        if expected.is_some_and(|skill| skill.persistent) {
            return (expected, None);
        }
        let ranking = match self.rank(scenario, input, load::RANKED) {
            Ok(ranking) => ranking,
            Err(error) => return (None, Some(ScenarioFailure::new(error.message))),
        };
        let routed = ranking.routed().and_then(|hit| self.view.get(&hit.skill.name)).map(|skill| &**skill);
        let Some(message) = scenario.complaint(routed.map(|skill| skill.name.as_str())) else { return (routed, None) };

        let mut notes = contenders(&ranking, scenario.skill());
        if let Some(skill) = expected
            && skill.manual
        {
            notes.push(format!("{} is manual-only, so no input goes to it", skill.name));
        }
        if scenario.as_host {
            notes.push("judged by descriptions alone, like `search --as-host`".into());
        }
        (routed, Some(ScenarioFailure { message, notes }))
    }

    fn rank(&self, scenario: &Scenario, input: &str, top_k: usize) -> Result<Ranking> {
        let router = if scenario.as_host { self.router.as_host()? } else { self.router };
        router.rank(input, top_k)
    }
}

/// How the best skill and the expected one stood.
fn contenders(ranking: &Ranking, expected: Option<&str>) -> Vec<String> {
    let hits = ranking.hits.iter().enumerate();
    let of_interest = hits.filter(|(rank, hit)| *rank == 0 || Some(hit.skill.name.as_str()) == expected);
    of_interest.map(|(_, hit)| describe_hit(hit)).collect()
}

fn describe_hit(hit: &Hit) -> String {
    let why = match (&hit.exclusion, &hit.keyword) {
        (Some(exclusion), _) => format!(", excluded by `{exclusion}`"),
        (None, Some(keyword)) => format!(", keyword `{keyword}`"),
        (None, None) => String::new(),
    };
    format!("{} scored {:.2}{why}", hit.skill.name, hit.score)
}

impl<'a> ScenarioResult<'a> {
    pub fn skipped(scenario: &'a Scenario, reason: String) -> Self {
        Self { status: ScenarioStatus::Skipped, reason: Some(reason), ..Self::new(scenario, None, None, Vec::new()) }
    }

    fn new(scenario: &'a Scenario, skill: Option<&'a Skill>, run: Option<Run>, failures: Vec<ScenarioFailure>) -> Self {
        Self {
            id: &scenario.id,
            status: if failures.is_empty() { ScenarioStatus::Passed } else { ScenarioStatus::Failed },
            skill: skill.map(|skill| skill.name.as_str()),
            version: skill.map(|skill| &skill.version),
            tools: run.iter().flat_map(|run| &run.calls).map(|call| call.tool.clone()).collect(),
            outcome: run.as_ref().map(|run| run.ending.outcome),
            failures,
            reason: None,
            rubric: Vec::new(),
            repeats: None,
            scenario,
            run,
        }
    }
}
