//! What scenarios and recorded runs did at each step of each version.

use std::collections::{BTreeSet, HashMap, HashSet};

use semver::Version;

use crate::document::Pointer;
use crate::evolve::version_of;
use crate::library::{Library, View};
use crate::replay::coverage::{self, CoveragePoint};
use crate::replay::{ReplayReport, ScenarioStatus};
use crate::run::RunEvent;
use crate::skill::{Skill, Step};
use crate::trace::{Call, Tally, Trace, TraceOutcome};

#[derive(Default)]
pub struct AllMarks {
    by_version: HashMap<(String, Option<Version>), Marks>,
    /// Refused calls in the runs that no skill led.
    pub refusals_without_skill: u64,
    none: Marks,
}

/// The marks of one version.
#[derive(Default)]
pub struct Marks {
    /// In the form of a coverage [`CoveragePoint`].
    reached: HashSet<(Option<Pointer>, RunEvent)>,
    pub steps: HashMap<Pointer, StepMarks>,
    /// Calls that were stopped, whether or not a step makes them.
    pub refusals: u64,
    /// The runs that name this version. Only these are evidence about a canary.
    pub named_runs: Tally,
    pub inferred_runs: u64,
}

#[derive(Default)]
pub struct StepMarks {
    /// The ids of the failing scenarios whose run ended here.
    pub failed_scenarios: BTreeSet<String>,
    pub calls: u64,
    pub errors: u64,
    pub refusals: u64,
    /// Recorded runs that failed, and of which this is the last step known.
    pub failed_runs: u64,
}

#[derive(Default, Clone, Copy)]
pub struct FlowCoverage {
    pub covered: usize,
    pub total: usize,
}

impl AllMarks {
    pub fn of(&self, skill: &Skill) -> &Marks {
        self.get(&skill.name, Some(&skill.version))
    }

    pub fn get(&self, name: &str, version: Option<&Version>) -> &Marks {
        self.by_version.get(&(name.into(), version.cloned())).unwrap_or(&self.none)
    }

    fn entry(&mut self, skill: &Skill) -> &mut Marks {
        self.by_version.entry((skill.name.clone(), Some(skill.version.clone()))).or_default()
    }

    pub fn add_replay(&mut self, view: &View, report: &ReplayReport) {
        for verdict in &report.scenarios {
            let Some(run) = &verdict.run else { continue };
            for (place, event) in &run.trail {
                let Some(skill) = view.find(&place.skill) else { continue };
                let is_fallback = matches!(event, RunEvent::ToolFailed | RunEvent::TimedOut);
                let step = if is_fallback { None } else { Some(place.at.clone()) };
                self.entry(skill).reached.insert((step, *event));
            }
            let last_step = run.ending.step.as_ref().or(run.trail.last().map(|(place, _)| place));
            if verdict.status == ScenarioStatus::Failed
                && let Some(place) = last_step
                && let Some(skill) = view.find(&place.skill)
            {
                self.entry(skill).steps.entry(place.at.clone()).or_default().failed_scenarios.insert(verdict.id.into());
            }
        }
    }

    pub fn add_trace(&mut self, library: &Library, trace: &Trace) {
        let refusals = trace.calls.iter().filter(|call| call.refused).count() as u64;
        let Some(name) = &trace.skill else {
            self.refusals_without_skill += refusals;
            return;
        };
        let version = version_of(library, trace);
        let definition = version.as_ref().and_then(|version| library.definition(name, version));
        let marks = self.by_version.entry((name.clone(), version)).or_default();
        marks.refusals += refusals;
        if trace.inferred {
            marks.inferred_runs += 1;
        } else if trace.version.is_some() {
            marks.named_runs.add(trace.outcome);
        }
        if let Some(skill) = definition.and_then(|definition| definition.skill.as_deref()) {
            marks.place_on_steps(skill, trace);
        }
    }
}

impl Marks {
    fn place_on_steps(&mut self, skill: &Skill, trace: &Trace) {
        let mut last_call = None;
        for call in &trace.calls {
            let Some(step) = step_of(skill, call) else { continue };
            let marks = self.steps.entry(step.at.clone()).or_default();
            marks.calls += 1;
            if call.refused {
                marks.refusals += 1;
            } else if call.error.is_some() {
                marks.errors += 1;
            }
            last_call = Some(step);
        }
        if matches!(trace.outcome, TraceOutcome::Failure | TraceOutcome::Partial) {
            let named = |id: &String| skill.all_steps().find(|step| step.id.as_ref() == Some(id));
            if let Some(step) = trace.path.iter().rev().find_map(named).or(last_call) {
                self.steps.entry(step.at.clone()).or_default().failed_runs += 1;
            }
        }
    }

    pub fn reaches(&self, point: &CoveragePoint) -> bool {
        self.reached.contains(&(point.step.clone(), point.event))
    }

    pub fn coverage(&self, skill: &Skill) -> FlowCoverage {
        let points = coverage::points(skill);
        FlowCoverage { covered: points.iter().filter(|point| self.reaches(point)).count(), total: points.len() }
    }
}

impl StepMarks {
    pub fn has_failure(&self) -> bool {
        !self.failed_scenarios.is_empty() || self.errors + self.refusals + self.failed_runs > 0
    }
}

/// The step that the call names, else the only one for its tool. Among several, a guess would blame the wrong one.
fn step_of<'a>(skill: &'a Skill, call: &Call) -> Option<&'a Step> {
    let steps: Vec<_> = skill.all_steps().filter(|step| step.tool() == Some(&call.tool)).collect();
    match steps[..] {
        [only] => Some(only),
        _ => steps.into_iter().find(|step| step.id.is_some() && step.id == call.step),
    }
}
