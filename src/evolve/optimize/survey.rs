//! What the log says of each skill. One pass counts its runs, and a second takes a sample of them.

use std::collections::BTreeMap;

use super::run::SampledRun;
use crate::evolve::faults::FaultCounts;
use crate::evolve::sample::Sample;
use crate::evolve::sessions::EarlierTasks;
use crate::evolve::verdicts::Auditor;
use crate::evolve::version_of;
use crate::library::{Library, View};
use crate::report::Result;
use crate::trace::{LogReader, Tally, Timestamp, Trace, TraceOutcome};

/// The runs held in memory, for all failing skills together. Each gets an equal share, within the two limits below.
const RUNS_IN_ALL: usize = 30_000;
const FEWEST_RUNS_A_SKILL: usize = 100;
const MOST_RUNS_A_SKILL: usize = 2000;
/// Enough for the look at unused reads.
pub const RUNS_A_HEALTHY_SKILL: usize = 20;

pub struct SkillSurvey {
    pub tally: Tally,
    pub failing: bool,
    /// Of the runs whose outcome is known.
    pub sample: Sample<SampledRun>,
    pub faults: FaultCounts,
    /// How many runs were kept out of the sample, for calls that could not be read.
    pub unread: usize,
}

/// For each of the named skills whose version in the view has traces. With no names, for all such skills.
pub fn by_skill<'v>(
    library: &Library,
    view: &'v View,
    names: &[&str],
    history: &LogReader,
    now: Option<Timestamp>,
) -> Result<BTreeMap<&'v str, SkillSurvey>> {
    let skill_of = |trace: &Trace| {
        let name = trace.skill.as_deref().filter(|name| names.is_empty() || names.contains(name))?;
        let skill = view.find(name)?;
        (version_of(library, trace)? == skill.version).then_some(skill)
    };
    let mut tallies = BTreeMap::<&str, Tally>::new();
    history.traces(|trace| {
        if let Some(skill) = skill_of(&trace) {
            tallies.entry(&skill.name).or_default().add(trace.outcome);
        }
    })?;

    let mut surveys = empty_surveys(tallies, library.config.evolve.max_failure_rate);
    let mut auditor = Auditor::of_sample(library, view, now)?;
    let mut sessions = EarlierTasks::default();
    let tools = library.tools()?;
    // With no skill to look at, the log need not be read again.
    if !surveys.is_empty() {
        history.traces(|trace| {
            let denials = auditor.denials(&trace);
            if let Some(skill) = skill_of(&trace)
                && let Some(survey) = surveys.get_mut(skill.name.as_str())
            {
                if let Some(denials) = &denials {
                    survey.faults.add(library, &trace, denials);
                }
                let earlier = sessions.before(&trace);
                // What seems to be missing from such a run may be among the calls that were not read.
                if earlier.iter().chain([&trace]).any(|task| !task.unread.is_empty()) {
                    survey.unread += 1;
                } else if trace.outcome != TraceOutcome::Unknown {
                    survey
                        .sample
                        .offer(|| SampledRun::new(skill, &trace, earlier, &denials.unwrap_or_default(), tools));
                }
            }
            sessions.add(trace);
        })?;
    }
    if let Some(warning) = auditor.finish()? {
        history.warn(warning);
    }
    Ok(surveys)
}

fn empty_surveys(tallies: BTreeMap<&str, Tally>, max_failure_rate: f64) -> BTreeMap<&str, SkillSurvey> {
    let failing_skills = tallies.values().filter(|tally| tally.fails_more_than(max_failure_rate)).count();
    let share = (RUNS_IN_ALL / failing_skills.max(1)).clamp(FEWEST_RUNS_A_SKILL, MOST_RUNS_A_SKILL);
    let mut surveys = BTreeMap::new();
    for (name, tally) in tallies {
        let failing = tally.fails_more_than(max_failure_rate);
        let sample = Sample::new(if failing { share } else { RUNS_A_HEALTHY_SKILL });
        surveys.insert(name, SkillSurvey { tally, failing, sample, faults: FaultCounts::default(), unread: 0 });
    }
    surveys
}
