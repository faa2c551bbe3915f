//! Next versions for skills that fail too often, with one change each.

mod apply;
mod change;
mod contrast;
mod edit;
mod facts;
mod fixer;
mod habit;
mod run;
mod support;
mod survey;
mod unused;

use std::collections::HashSet;

use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

use super::faults::{BrokenRule, FailingStep};
use super::queue::{Candidate, Queue};
use crate::library::Library;
use crate::library::write::Lock;
use crate::report::Result;
use crate::report::phrase::count;
use crate::trace::{LogReader, Tally, Timestamp};
pub(super) use change::ProposedChange;
pub(super) use edit::siblings;
use fixer::Fixer;
use survey::{RUNS_A_HEALTHY_SKILL, SkillSurvey};

pub struct OptimizeReport {
    /// Those that have traces.
    pub skills: Vec<Examined>,
}

pub struct Examined {
    pub skill: String,
    pub version: Version,
    pub runs: Tally,
    pub failing: bool,
    pub changes_tried: usize,
    /// Whether the counts support some change, new or not.
    pub explained: bool,
    /// The new ones.
    pub candidates: Vec<Candidate>,
    /// By its runs, the most often first.
    pub broken_rules: Vec<BrokenRule>,
    pub failing_steps: Vec<FailingStep>,
    /// Missing where the runs are enough, or where no change is even likely.
    pub shortfall: Option<FixShortfall>,
    pub notes: Vec<String>,
}

/// How much more data it would take to propose something.
#[derive(Serialize, JsonSchema)]
pub struct FixShortfall {
    /// How many more runs with a known outcome.
    pub runs: u64,
    /// The habit that so many would bear out if they went as these did, if one is in sight.
    pub change: Option<String>,
}

/// Looks at the stable versions of these skills, or of all when none is named.
pub fn optimize(
    library: &Library,
    names: &[&str],
    history: &LogReader,
    now: Option<Timestamp>,
    lock: &Lock,
) -> Result<OptimizeReport> {
    let queue = Queue::read(library)?;
    let view = library.stable();
    let surveys = survey::by_skill(library, &view, names, history, now)?;
    let tools = library.tools()?;
    let fewest_runs = fewest_runs(library.config.evolve.fix_significance);
    let callees: HashSet<_> = view.skills().iter().flat_map(|skill| skill.callees()).collect();

    let mut skills = Vec::new();
    for (name, SkillSurvey { tally, failing, sample, faults, unread }) in surveys {
        let Some(skill) = view.find(name) else { continue };
        let runs = sample.into_vec();
        let (broken_rules, failing_steps) = faults.finish();
        let mut examined = Examined {
            skill: skill.name.clone(),
            version: skill.version.clone(),
            runs: tally,
            failing,
            changes_tried: 0,
            explained: false,
            candidates: vec![],
            broken_rules,
            failing_steps,
            shortfall: None,
            notes: vec![],
        };
        if failing {
            Fixer { library, view: &view, queue: &queue, skill, lock }.propose(&runs, &mut examined)?;
        }
        if runs.len() < fewest_runs && examined.shortfall.is_none() {
            examined.shortfall = Some(FixShortfall { runs: (fewest_runs - runs.len()) as u64, change: None });
        }
        if unread > 0 {
            examined.notes.push(format!("left out: {} with calls that could not be read", count(unread, "run")));
        }
        // What a callee reads is handed to its callers.
        if !callees.contains(name) {
            for step in unused::reads(skill, &runs, tools) {
                let tool = step.tool().unwrap_or_default();
                examined.notes.push(format!("{}: the result of {tool} is never used", skill.locate(&step.at)));
            }
        }
        skills.push(examined);
    }
    Ok(OptimizeReport { skills })
}

/// No test can pass on fewer runs, since even n runs that all agree do so by chance once in 2ⁿ.
/// It is capped at the size of a healthy skill's sample.
fn fewest_runs(significance: f64) -> usize {
    let too_few = (-significance.log2()).floor();
    too_few.min(RUNS_A_HEALTHY_SKILL as f64 - 1.0) as usize + 1
}
