//! Goes through the log, and keeps the runs that a scenario could be made of.

use std::collections::HashMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::enact::Enactor;
use super::mismatch::Mismatch;
use super::pick::{Contender, Course, course_of};
use super::task::RecordedTask;
use crate::evolve::sessions::EarlierTasks;
use crate::evolve::verdicts::Auditor;
use crate::evolve::{source_ids, version_of};
use crate::library::Library;
use crate::report::Result;
use crate::report::phrase::quote;
use crate::run::{Cause, Run};
use crate::skill::Skill;
use crate::trace::audit::AuditViolation;
use crate::trace::{LogReader, Timestamp, Trace, TraceOutcome, digest};

/// The runs held in memory: of one course, and of one skill.
const RUNS_A_COURSE: usize = 12;
const RUNS_A_SKILL: usize = 600;
/// Enough runs that the seed cannot be guessed without the log.
const RUNS_IN_THE_SEED: u64 = 1000;
const IDS_SHOWN: usize = 5;

/// What became of the runs.
#[derive(Default, Serialize, JsonSchema)]
pub struct RunCounts {
    pub runs: u64,
    /// Of no skill, of another skill than the one asked for, or of a version that is not stable.
    pub of_other_skills: u64,
    /// They agree with the flow and yet went wrong, so they are no model.
    pub failed: u64,
    pub agreeing: u64,
}

/// The runs of one skill that make no scenario for one reason.
#[derive(Serialize, JsonSchema)]
pub struct UnusableRuns {
    pub skill: String,
    pub why: String,
    pub runs: u64,
    /// The first few.
    pub traces: Vec<String>,
}

#[derive(Default)]
pub struct GroupsByReason(IndexMap<(String, String), UnusableRuns>);

impl GroupsByReason {
    pub fn add(&mut self, skill: &Skill, why: String, trace: &Trace) {
        let key = (skill.name.clone(), why.clone());
        let group =
            self.0.entry(key).or_insert(UnusableRuns { skill: skill.name.clone(), why, runs: 0, traces: Vec::new() });
        group.runs += 1;
        if group.traces.len() < IDS_SHOWN {
            group.traces.extend(source_ids([trace].into_iter()));
        }
    }

    /// The largest first.
    pub fn into_vec(self) -> Vec<UnusableRuns> {
        let mut groups: Vec<_> = self.0.into_values().collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.runs));
        groups
    }
}

#[derive(Default)]
pub struct RegressionSurvey<'a> {
    pub counts: RunCounts,
    pub contenders: Vec<Contender<'a>>,
    pub disagreements: GroupsByReason,
    pub incomplete: GroupsByReason,
    /// A hash of how the log begins.
    pub seed: u128,
    /// The positions of the contenders.
    by_course: HashMap<Course, Vec<usize>>,
    /// How many contenders each skill has.
    held: HashMap<&'a str, usize>,
}

impl<'a> RegressionSurvey<'a> {
    pub fn of(
        library: &Library,
        history: &LogReader,
        enactor: &Enactor<'a>,
        only: Option<&str>,
        now: Option<Timestamp>,
    ) -> Result<Self> {
        let mut survey = Self::default();
        let mut sessions = EarlierTasks::default();
        let mut auditor = Auditor::of_all(library, enactor.view, now)?;
        history.traces(|trace| {
            survey.counts.runs += 1;
            if survey.counts.runs <= RUNS_IN_THE_SEED {
                survey.seed = digest(&(survey.seed.to_string(), &trace.input, &trace.calls, &trace.turns));
            }
            let denials = auditor.denials(&trace).unwrap_or_default();
            let named = trace.skill.as_deref().filter(|name| only.is_none_or(|only| only == *name));
            match named.and_then(|name| enactor.view.find(name)) {
                Some(skill) if version_of(library, &trace).as_ref() == Some(&skill.version) => {
                    survey.consider(enactor, skill, RecordedTask::new(&trace, sessions.before(&trace), now), &denials);
                }
                _ => survey.counts.of_other_skills += 1,
            }
            sessions.add(trace);
        })?;
        auditor.finish()?;
        Ok(survey)
    }

    fn consider(&mut self, enactor: &Enactor, skill: &'a Skill, task: RecordedTask, denials: &[AuditViolation]) {
        let run = match agreeing_run(enactor, skill, &task, denials) {
            Ok(run) => run,
            Err(Mismatch::Disagrees(why)) => return self.disagreements.add(skill, why, &task.trace),
            Err(Mismatch::Lacks(what)) => return self.incomplete.add(skill, what, &task.trace),
        };
        // Where a tool broke down, the run shows that the fallback works.
        let tool_failed = run.as_ref().is_some_and(|run| matches!(run.ending.cause, Some(Cause::ToolFailed { .. })));
        if matches!(task.trace.outcome, TraceOutcome::Failure | TraceOutcome::Partial) && !tool_failed {
            self.counts.failed += 1;
            return;
        }
        self.counts.agreeing += 1;
        self.hold(skill, task, course_of(&skill.name, run.as_ref()));
    }

    fn hold(&mut self, skill: &'a Skill, task: RecordedTask, course: Course) {
        let held = self.held.entry(&skill.name).or_default();
        if *held == RUNS_A_SKILL {
            return;
        }
        let peers = self.by_course.entry(course.clone()).or_default();
        let without_ids = |task: &RecordedTask| task.trace.input.replace(char::is_numeric, "");
        if peers.len() == RUNS_A_COURSE
            || peers.iter().any(|&peer| without_ids(&self.contenders[peer].task) == without_ids(&task))
        {
            return;
        }
        *held += 1;
        peers.push(self.contenders.len());
        self.contenders.push(Contender { id: String::new(), skill, task, course });
    }
}

/// The run of the flow that does what the agent did. A skill with no steps agrees, and has no run.
fn agreeing_run(
    enactor: &Enactor,
    skill: &Skill,
    task: &RecordedTask,
    denials: &[AuditViolation],
) -> Result<Option<Run>, Mismatch> {
    if let Some(denial) = denials.iter().find(|denial| !denial.refused) {
        let rule = denial.label();
        return Err(Mismatch::Disagrees(format!("the run's call of {} breaks {}", quote(&denial.tool), quote(&rule))));
    }
    if !task.trace.unread.is_empty() {
        return Err(Mismatch::Lacks("calls that could not be read".into()));
    }
    if skill.steps.is_empty() {
        return Ok(None);
    }
    Ok(Some(enactor.enact(skill, task.clone())?.run))
}
