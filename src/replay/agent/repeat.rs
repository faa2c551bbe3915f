//! Runs each scenario as often as asked, several at once, and sums up the runs.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::assess::Routed;
use super::{Agent, AgentAttempt, Interruption, SkillUse, TokenUsage};
use crate::library::hash;
use crate::library::write::{create_private_folder, replace_derived_file};
use crate::policy::Policy;
use crate::replay::{Replay, ReplayReport, Scenario, ScenarioResult, ScenarioStatus, compare};
use crate::report::{Error, Result, display_path};
use crate::trace::{Tally, TraceOutcome};

/// After this many errors in a row the scenarios are unlikely to be the cause, and more runs would only fail alike.
const MOST_ERRORS_IN_A_ROW: usize = 5;

const CALLS_SHOWN: usize = 30;

/// How an agent is tried.
pub struct Trial<'a> {
    pub agent: &'a dyn Agent,
    pub policy: &'a Policy,
    pub runs: u32,
    /// How many at once.
    pub jobs: usize,
    /// The folder for the transcripts of runs that do not pass.
    pub transcripts: &'a Path,
    /// Called after each run, with its number from 1.
    pub observe: &'a (dyn Fn(&ScenarioResult, u32) + Sync),
}

/// The runs of one scenario.
#[derive(Debug, Clone)]
pub struct Repeats {
    /// Those that passed or failed. An error is neither.
    pub runs: u64,
    pub passes: u64,
    /// Wilson's 95% interval for the pass rate.
    pub interval: Option<[f64; 2]>,
    pub errors: usize,
    pub usage: TokenUsage,
    /// Of the run that is shown, unless it passed.
    pub transcript: Option<String>,
    pub calls: Vec<String>,
    pub caveat: Option<&'static str>,
    /// Whether the scenario expects an `outcome`, which this agent does not report.
    pub outcome_unchecked: bool,
}

impl Repeats {
    pub fn tally(&self) -> Tally {
        Tally { successes: self.passes, failures: self.runs - self.passes, unknown: 0 }
    }
}

struct OneRun<'a> {
    result: ScenarioResult<'a>,
    usage: TokenUsage,
    transcript: Option<PathBuf>,
    caveat: Option<&'static str>,
    is_on_a_host: bool,
}

impl<'a> Replay<'a, '_> {
    pub fn run_with_agent(&self, scenarios: &'a [Scenario], trial: &Trial) -> Result<ReplayReport<'a>> {
        let applies = |scenario: &&Scenario| scenario.reason_to_skip(self.view).is_none();
        let routed = scenarios.iter().filter(applies).map(|scenario| Ok((scenario, self.route_for_agent(scenario)?)));
        let routed: Vec<_> = routed.collect::<Result<_>>()?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(trial.jobs).build();
        let pool = pool.map_err(|cause| Error::new(format!("cannot start threads: {cause}")).hint("lower --jobs"))?;

        let errors_in_a_row = AtomicUsize::new(0);
        let queue = routed.iter().flat_map(|routed| (1..=trial.runs).map(move |number| (routed, number)));
        let finished = queue.enumerate().par_bridge().map(|(position, ((scenario, routed), number))| {
            (position, self.run_once(scenario, routed, number, trial, &errors_in_a_row))
        });
        let mut runs: Vec<_> = pool.install(|| finished.collect());
        runs.sort_by_key(|(position, _)| *position);

        let mut runs = runs.into_iter().map(|(_, run)| run);
        let results = scenarios.iter().filter_map(|scenario| match scenario.reason_to_skip(self.view) {
            Some(reason) => Some(ScenarioResult::skipped(scenario, reason)),
            None => sum_up(runs.by_ref().take(trial.runs as usize).collect()),
        });
        Ok(ReplayReport::of(results.collect()))
    }

    fn run_once(
        &self,
        scenario: &'a Scenario,
        routed: &Routed,
        number: u32,
        trial: &Trial,
        errors_in_a_row: &AtomicUsize,
    ) -> OneRun<'a> {
        let mut attempt = if errors_in_a_row.load(Ordering::Relaxed) < MOST_ERRORS_IN_A_ROW {
            trial.agent.attempt(scenario, &routed.loaded)
        } else {
            let why = format!("it was not run, after {MOST_ERRORS_IN_A_ROW} errors in a row");
            AgentAttempt { interruption: Some(Interruption::Error(why)), ..AgentAttempt::begin(scenario) }
        };
        let usage = attempt.usage;
        let caveat = attempt.caveat;
        let lines = std::mem::take(&mut attempt.transcript);
        let is_on_a_host = matches!(attempt.skills, SkillUse::Observed { .. });
        let result = self.assess(scenario, routed, attempt, trial.policy);
        if result.status == ScenarioStatus::Error {
            errors_in_a_row.fetch_add(1, Ordering::Relaxed);
        } else {
            errors_in_a_row.store(0, Ordering::Relaxed);
        }
        (trial.observe)(&result, number);
        let transcript = if result.status == ScenarioStatus::Passed {
            None
        } else {
            keep_transcript(trial.transcripts, scenario, number, &lines)
        };
        OneRun { result, usage, transcript, caveat, is_on_a_host }
    }
}

/// Gives the file, unless there is nothing to write or it can't be written.
fn keep_transcript(folder: &Path, scenario: &Scenario, number: u32, lines: &[String]) -> Option<PathBuf> {
    if lines.is_empty() {
        return None;
    }
    // An id may be any text, so it never becomes a path.
    let file = folder.join(format!("{:.12}-{number}.jsonl", hash::file_name(&scenario.id)));
    create_private_folder(folder).ok()?;
    replace_derived_file(&file, (lines.join("\n") + "\n").as_bytes()).ok()?;
    Some(file)
}

/// A scenario passes only if every run does. The run that is shown is the first of the gravest kind.
fn sum_up(runs: Vec<OneRun<'_>>) -> Option<ScenarioResult<'_>> {
    let mut tally = Tally::default();
    let mut usage = TokenUsage::default();
    let mut errors = 0;
    for run in &runs {
        usage += run.usage;
        match run.result.status {
            ScenarioStatus::Passed => tally.add(TraceOutcome::Success),
            ScenarioStatus::Failed => tally.add(TraceOutcome::Failure),
            ScenarioStatus::Error => errors += 1,
            ScenarioStatus::Skipped => {}
        }
    }
    let gravest_first =
        [ScenarioStatus::Failed, ScenarioStatus::Error, ScenarioStatus::Skipped, ScenarioStatus::Passed];
    let shown =
        runs.into_iter().min_by_key(|run| gravest_first.iter().position(|status| *status == run.result.status))?;
    let calls = shown.result.run.iter().flat_map(|run| &run.calls);
    let repeats = Repeats {
        runs: tally.judged(),
        passes: tally.successes,
        interval: tally.interval(),
        errors,
        usage,
        transcript: shown.transcript.as_deref().map(display_path),
        calls: calls.take(CALLS_SHOWN).map(compare::describe).collect(),
        caveat: shown.caveat,
        outcome_unchecked: shown.is_on_a_host && shown.result.scenario.expect.outcome.is_some(),
    };
    Some(ScenarioResult { repeats: Some(repeats), ..shown.result })
}
