//! The JSON of `replay`.

use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

use crate::replay::agent::{self, TokenUsage, TrialComparison};
use crate::replay::coverage::Coverage;
use crate::replay::mutate::Mutation;
use crate::replay::rubric::Grade;
use crate::replay::{ReplayReport, ScenarioFailure, ScenarioResult, ScenarioStatus};
use crate::run::Outcome;

/// How the scenarios went, and what else was asked for.
#[derive(Serialize, JsonSchema)]
pub struct Replay<'a> {
    #[serde(flatten)]
    pub scenarios: Scenarios<'a>,
    /// Only with a real agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<&'a AgentTotals>,
    /// Only with `--compare`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<&'a TrialComparison>,
    /// Only with `--coverage`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<&'a Coverage>,
    /// Only with `--mutate`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mutation: Option<&'a Mutation>,
}

/// Over all the runs of a real agent.
#[derive(Serialize, JsonSchema)]
pub struct AgentTotals {
    /// The runs that passed or failed. An error is neither.
    pub runs: u64,
    pub passes: u64,
    /// Wilson's 95% interval for the pass rate.
    pub interval: Option<[f64; 2]>,
    pub usage: TokenUsage,
}

/// How many scenarios ended in each way, and how each one went.
#[derive(Serialize, JsonSchema)]
pub struct Scenarios<'a> {
    total: usize,
    passed: usize,
    failed: usize,
    skipped: usize,
    /// Those in which a host or a grader could not do its part.
    errors: usize,
    scenarios: Vec<Scenario<'a>>,
}

/// How one scenario went.
#[derive(Serialize, JsonSchema)]
struct Scenario<'a> {
    id: &'a str,
    status: ScenarioStatus,
    /// The skill that took the input, rightly or not.
    skill: Option<&'a str>,
    /// That skill's version.
    version: Option<String>,
    /// The tools that were called, in order.
    tools: &'a [String],
    /// Null where no flow ran.
    outcome: Option<Outcome>,
    /// Each is a message, and then a line for each note on its cause.
    failures: Vec<String>,
    /// Why it was skipped, or what the error was.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    /// Only for a scenario with a rubric.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    rubric: &'a [Grade],
    #[serde(flatten)]
    repeats: Option<Repeats<'a>>,
}

/// The runs of one scenario. Only with a real agent, which may not do the same each time.
#[derive(Serialize, JsonSchema)]
struct Repeats<'a> {
    /// The runs that passed or failed. An error is neither.
    runs: u64,
    passes: u64,
    /// Wilson's 95% interval for the pass rate.
    interval: Option<[f64; 2]>,
    /// The runs in which a host or a grader could not do its part.
    errors: usize,
    usage: TokenUsage,
    /// The transcript of the run that is shown, unless it passed.
    transcript: Option<&'a str>,
    /// What the verdict does not cover.
    #[serde(skip_serializing_if = "Option::is_none")]
    caveat: Option<&'a str>,
    /// Present if the scenario expects an `outcome`, which this agent does not report.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    outcome_unchecked: bool,
}

impl<'a> Scenarios<'a> {
    pub fn of(report: &'a ReplayReport) -> Self {
        Self {
            total: report.total,
            passed: report.passed,
            failed: report.failed,
            skipped: report.skipped,
            errors: report.errors,
            scenarios: report.scenarios.iter().map(Scenario::of).collect(),
        }
    }
}

impl<'a> Scenario<'a> {
    fn of(verdict: &'a ScenarioResult) -> Self {
        Self {
            id: verdict.id,
            status: verdict.status,
            skill: verdict.skill,
            version: verdict.version.map(Version::to_string),
            tools: &verdict.tools,
            outcome: verdict.outcome,
            failures: verdict.failures.iter().map(with_notes).collect(),
            reason: verdict.reason.as_deref(),
            rubric: &verdict.rubric,
            repeats: verdict.repeats.as_ref().map(Repeats::of),
        }
    }
}

fn with_notes(failure: &ScenarioFailure) -> String {
    failure.notes.iter().fold(failure.message.clone(), |text, note| text + "\n" + note)
}

impl<'a> Repeats<'a> {
    fn of(repeats: &'a agent::Repeats) -> Self {
        Self {
            runs: repeats.runs,
            passes: repeats.passes,
            interval: repeats.interval,
            errors: repeats.errors,
            usage: repeats.usage,
            transcript: repeats.transcript.as_deref(),
            caveat: repeats.caveat,
            outcome_unchecked: repeats.outcome_unchecked,
        }
    }
}
