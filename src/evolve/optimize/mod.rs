//! Next versions for skills that fail too often, with one change each.

mod change;
mod contrast;
mod edit;
mod facts;
mod fixer;
mod habit;
mod run;
mod support;
mod unused;

use std::collections::{BTreeMap, HashMap, HashSet};

use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

use super::faults::{BrokenRule, FailingStep, Faults};
use super::queue::{Candidate, Queue};
use super::sample::Sample;
use super::sessions::Sessions;
use super::verdicts::Auditor;
use super::version_of;
use crate::library::Library;
use crate::library::write::Lock;
use crate::report::Result;
use crate::report::phrase::count;
use crate::trace::{LogReader, Outcome, Tally, Timestamp, Trace};
pub(super) use change::Change;
use fixer::Fixer;
use run::Run;

/// The runs held in memory: for one skill at most, and for all together.
const RUNS_A_SKILL: usize = 2000;
const RUNS_IN_ALL: usize = 30_000;
/// Enough for the look at unused reads.
const RUNS_A_HEALTHY_SKILL: usize = 20;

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
    pub shortfall: Option<Shortfall>,
    pub notes: Vec<String>,
}

/// How much more data it would take to propose something.
#[derive(Serialize, JsonSchema)]
pub struct Shortfall {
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
    let (queue, view, settings) = (Queue::read(library)?, library.stable(), &library.config.evolve);
    let skill_of = |trace: &Trace| {
        let skill = view.get(trace.skill.as_deref().filter(|name| names.is_empty() || names.contains(name))?)?;
        (version_of(library, trace)? == skill.version).then_some(skill.name.as_str())
    };
    let mut tallies = BTreeMap::<&str, Tally>::new();
    history.traces(|trace| {
        skill_of(&trace).into_iter().for_each(|it| tallies.entry(it).or_default().add(trace.outcome))
    })?;

    let is_failing = |tally: &Tally| tally.fails_more_than(settings.max_failure_rate);
    let share = (RUNS_IN_ALL / tallies.values().filter(|it| is_failing(it)).count().max(1)).clamp(100, RUNS_A_SKILL);
    let sample = |tally| Sample::new(if is_failing(tally) { share } else { RUNS_A_HEALTHY_SKILL });
    let mut samples: HashMap<_, _> = tallies.iter().map(|(&name, tally)| (name, sample(tally))).collect();
    let (mut faults, mut unread) = (HashMap::<&str, Faults>::new(), HashMap::<&str, usize>::new());
    let (mut auditor, mut sessions) = (Auditor::of_sample(library, &view, now)?, Sessions::default());
    let tools = library.tools()?;
    // With no skill to look at, the log need not be read again.
    if !tallies.is_empty() {
        history.traces(|trace| {
            let denials = auditor.denials(&trace);
            if let Some(skill) = skill_of(&trace).and_then(|name| view.find(name)) {
                if let Some(denials) = &denials {
                    faults.entry(&skill.name).or_default().add(library, &trace, denials);
                }
                let earlier = sessions.before(&trace);
                // What seems to be missing from such a run may be among the calls that were not read.
                if earlier.iter().chain([&trace]).any(|task| !task.unread.is_empty()) {
                    *unread.entry(&skill.name).or_default() += 1;
                } else if let Some(sample) = samples.get_mut(&*skill.name).filter(|_| trace.outcome != Outcome::Unknown)
                {
                    sample.offer(|| Run::new(skill, &trace, earlier, &denials.unwrap_or_default(), tools));
                }
            }
            sessions.add(trace);
        })?;
    }
    auditor.finish()?;

    let callees: HashSet<_> = view.skills().iter().flat_map(|skill| skill.callees()).collect();
    let mut skills = Vec::new();
    for (skill, tally) in tallies.iter().filter_map(|(name, tally)| Some((view.get(name)?, tally))) {
        let (name, version, failing) = (skill.name.clone(), skill.version.clone(), is_failing(tally));
        let runs = samples.remove(name.as_str()).map(Sample::into_vec).unwrap_or_default();
        let (broken_rules, failing_steps) = faults.remove(name.as_str()).unwrap_or_default().finish();
        let mut examined = Examined {
            skill: name,
            version,
            runs: *tally,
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
        // No test can pass on fewer: even runs that all agree may do so by chance.
        let fewest = (-settings.fix_significance.log2()).floor().min(RUNS_A_HEALTHY_SKILL as f64 - 1.0) as usize + 1;
        if runs.len() < fewest && examined.shortfall.is_none() {
            examined.shortfall = Some(Shortfall { runs: (fewest - runs.len()) as u64, change: None });
        }
        if let Some(&left_out) = unread.get(skill.name.as_str()) {
            examined.notes.push(format!("left out: {} with calls that could not be read", count(left_out, "run")));
        }
        // What a callee reads is handed to its callers.
        let unused = unused::reads(skill, &runs, tools).into_iter().filter(|_| !callees.contains(&*skill.name));
        let note = |step: &crate::skill::Step| {
            format!("{}: the result of {} is never used", skill.locate(&step.at), step.tool().unwrap_or_default())
        };
        examined.notes.extend(unused.map(note));
        skills.push(examined);
    }
    Ok(OptimizeReport { skills })
}
