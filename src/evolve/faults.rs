//! Which rules are broken most, and at which steps runs fail.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

use super::version_of;
use crate::library::Library;
use crate::report::phrase::quote;
use crate::skill::{Skill, Step};
use crate::trace::audit::AuditViolation;
use crate::trace::{Tally, Trace, TraceOutcome};

#[derive(Serialize, JsonSchema)]
pub struct BrokenRule {
    /// Null for a rule of the library's, such as that against unlisted tools.
    pub skill: Option<String>,
    pub rule: String,
    /// The runs with a call that breaks it.
    pub runs: Tally,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct FailurePoint {
    pub skill: String,
    #[schemars(with = "String")]
    pub version: Version,
    /// Its id, or else its place in the file. Null where the run came to no step.
    pub step: Option<String>,
    pub cause: FailureCause,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FailureCause {
    /// The first of the run's calls that a rule denies.
    Denied,
    /// A tool's error that no later call of it put right.
    Error,
    /// Nothing is seen to be wrong, and this is as far as the run came.
    Ended,
}

#[derive(Serialize, JsonSchema)]
pub struct FailingStep {
    #[serde(flatten)]
    pub point: FailurePoint,
    pub runs: u64,
}

#[derive(Default)]
pub struct FaultCounts {
    pub audited: u64,
    rules: BTreeMap<(Option<String>, String), Tally>,
    steps: BTreeMap<FailurePoint, u64>,
}

impl FaultCounts {
    pub fn add(&mut self, library: &Library, trace: &Trace, denials: &[AuditViolation]) {
        self.audited += 1;
        let rules: BTreeSet<_> = denials.iter().map(|denial| (denial.skill.clone(), denial.rule.clone())).collect();
        for rule in rules {
            self.rules.entry(rule).or_default().add(trace.outcome);
        }
        if matches!(trace.outcome, TraceOutcome::Failure | TraceOutcome::Partial)
            && let Some((name, version)) = trace.skill.as_ref().zip(version_of(library, trace))
            && let Some(skill) = library.definition(name, &version).and_then(|definition| definition.skill.as_deref())
            && !skill.steps.is_empty()
        {
            let (step, cause) = point_of_failure(skill, trace, denials);
            *self.steps.entry(FailurePoint { skill: name.clone(), version, step, cause }).or_default() += 1;
        }
    }

    /// Both with the most frequent first.
    pub fn finish(self) -> (Vec<BrokenRule>, Vec<FailingStep>) {
        let mut rules: Vec<_> =
            self.rules.into_iter().map(|((skill, rule), runs)| BrokenRule { skill, rule, runs }).collect();
        rules.sort_by_key(|rule| Reverse(rule.runs.total()));
        let mut steps: Vec<_> = self.steps.into_iter().map(|(point, runs)| FailingStep { point, runs }).collect();
        steps.sort_by_key(|step| Reverse(step.runs));
        (rules, steps)
    }
}

fn point_of_failure(skill: &Skill, trace: &Trace, denials: &[AuditViolation]) -> (Option<String>, FailureCause) {
    let name = |step: &Step| step.id.clone().unwrap_or_else(|| step.at.to_string());
    let step_of = |position: usize| {
        let call = &trace.calls[position];
        call.step.clone().or_else(|| skill.step_calling(&call.tool).map(name))
    };
    if let Some(denial) = denials.first() {
        let is_own_rule = denial.skill.as_ref() == Some(&skill.name);
        let broken = if is_own_rule { skill.all_steps().map(name).find(|step| *step == denial.rule) } else { None };
        if let Some(step) = broken.or_else(|| step_of(denial.call)) {
            return (Some(step), FailureCause::Denied);
        }
    }

    let mut later_tools = BTreeSet::new();
    for (position, call) in trace.calls.iter().enumerate().rev() {
        let is_last_of_tool = later_tools.insert(&call.tool);
        if is_last_of_tool
            && call.error.is_some()
            && let Some(step) = step_of(position)
        {
            return (Some(step), FailureCause::Error);
        }
    }

    let last_step = trace.path.last().cloned().or_else(|| (0..trace.calls.len()).rev().find_map(step_of));
    (last_step, FailureCause::Ended)
}

impl BrokenRule {
    pub fn label(&self) -> String {
        match &self.skill {
            Some(skill) => format!("{skill}/{}", self.rule),
            None => self.rule.clone(),
        }
    }
}

impl FailurePoint {
    /// "at `pay`, by a tool's error".
    pub fn in_words(&self) -> String {
        let Some(step) = self.step.as_deref().map(quote) else {
            return "before any of its calls".into();
        };
        match self.cause {
            FailureCause::Denied => format!("at {step}, by breaking a rule"),
            FailureCause::Error => format!("at {step}, by a tool's error"),
            FailureCause::Ended => format!("after {step}, for no cause that the record shows"),
        }
    }
}
