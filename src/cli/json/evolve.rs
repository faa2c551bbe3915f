//! The JSON of `evolve mine`, `optimize` and `review`.

use schemars::JsonSchema;
use serde::Serialize;

use crate::conflicts::Conflict;
use crate::diff::Change;
use crate::evolve::faults::{BrokenRule, FailingStep};
use crate::evolve::mine::{self, FlowShortfall};
use crate::evolve::queue::{self, Evidence};
use crate::evolve::shadow::Shadow;
use crate::evolve::{optimize, review};
use crate::release::gate::GateCheck;
use crate::trace::Tally;

/// The skills that the traces suggest.
#[derive(Serialize, JsonSchema)]
pub struct Mine<'a> {
    /// How the recorded runs ended.
    traces: Tally,
    /// The new candidates.
    candidates: Vec<Candidate<'a>>,
    /// How many flows met the settings, and found no room in the queue.
    left_out: usize,
    /// The flows that came nearest to the settings.
    too_few: &'a [FlowShortfall],
}

/// The fixes that the traces suggest.
#[derive(Serialize, JsonSchema)]
pub struct Optimize<'a> {
    /// The skills that have traces.
    skills: Vec<Examined<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Examined<'a> {
    skill: &'a str,
    version: String,
    runs: Tally,
    /// Whether it fails more often than the settings allow.
    failing: bool,
    /// How many changes were tested against the counts.
    changes_tried: usize,
    /// Whether the counts support some change, new or not.
    explained: bool,
    /// The new candidates.
    candidates: Vec<Candidate<'a>>,
    /// The rules that its runs broke, the most often first.
    broken_rules: &'a [BrokenRule],
    /// Where its runs failed.
    failing_steps: &'a [FailingStep],
    /// Null where the runs are enough, or where no change is even likely.
    shortfall: Option<&'a optimize::FixShortfall>,
    notes: &'a [String],
}

/// What awaits review.
#[derive(Serialize, JsonSchema)]
pub struct Queue<'a> {
    candidates: Vec<Candidate<'a>>,
}

/// A proposed version of a skill, and the evidence for it.
#[derive(Serialize, JsonSchema)]
struct Candidate<'a> {
    skill: &'a str,
    version: String,
    /// The path of its definition.
    file: &'a str,
    #[serde(flatten)]
    evidence: &'a Evidence,
}

/// A candidate, and what accepting it would do.
#[derive(Serialize, JsonSchema)]
pub struct Review<'a> {
    #[serde(flatten)]
    candidate: Candidate<'a>,
    /// From its base. A new skill has none.
    changes: &'a [Change],
    conflicts: &'a [Conflict],
    /// How it does on the recorded runs.
    shadow: &'a Shadow,
    /// The scenarios that pass today and would not with it, as `file:line: id: why`.
    broken_scenarios: &'a [String],
    /// A failed one holds the candidate.
    checks: &'a [GateCheck],
}

/// Whether a candidate became a draft.
#[derive(Serialize, JsonSchema)]
pub struct Accept<'a> {
    /// False if a check holds it.
    pub accepted: bool,
    pub checks: &'a [GateCheck],
    /// The paths that were written.
    pub files: &'a [String],
}

/// The candidate that was dropped.
#[derive(Serialize, JsonSchema)]
pub struct Reject<'a> {
    /// Always true.
    rejected: bool,
    skill: &'a str,
    version: String,
}

impl<'a> Mine<'a> {
    pub fn of(report: &'a mine::MineReport) -> Self {
        Self {
            traces: report.traces,
            candidates: report.candidates.iter().map(Candidate::of).collect(),
            left_out: report.left_out,
            too_few: &report.too_few,
        }
    }
}

impl<'a> Optimize<'a> {
    pub fn of(report: &'a optimize::OptimizeReport) -> Self {
        let skills = report.skills.iter().map(|examined| Examined {
            skill: &examined.skill,
            version: examined.version.to_string(),
            runs: examined.runs,
            failing: examined.failing,
            changes_tried: examined.changes_tried,
            explained: examined.explained,
            candidates: examined.candidates.iter().map(Candidate::of).collect(),
            broken_rules: &examined.broken_rules,
            failing_steps: &examined.failing_steps,
            shortfall: examined.shortfall.as_ref(),
            notes: &examined.notes,
        });
        Self { skills: skills.collect() }
    }
}

impl<'a> Queue<'a> {
    pub fn of(candidates: &'a [queue::Candidate]) -> Self {
        Self { candidates: candidates.iter().map(Candidate::of).collect() }
    }
}

impl<'a> Candidate<'a> {
    fn of(candidate: &'a queue::Candidate) -> Self {
        let queue::Candidate { skill, version, file, evidence, .. } = candidate;
        Self { skill, version: version.to_string(), file, evidence }
    }
}

impl<'a> Review<'a> {
    pub fn of(review: &'a review::Review) -> Self {
        Self {
            candidate: Candidate::of(review.candidate),
            changes: &review.changes,
            conflicts: &review.conflicts,
            shadow: &review.shadow,
            broken_scenarios: &review.broken_scenarios,
            checks: &review.checks,
        }
    }
}

impl<'a> Reject<'a> {
    pub fn of(candidate: &'a queue::Candidate) -> Self {
        Self { rejected: true, skill: &candidate.skill, version: candidate.version.to_string() }
    }
}
