//! Expectations in words, which only a model can grade.

use schemars::JsonSchema;
use serde::Serialize;

use super::{ScenarioFailure, ScenarioResult, ScenarioStatus};
use crate::report::Result;
use crate::report::phrase::quote;
use crate::run::Run;

pub trait Grader: Sync {
    fn grade(&self, criterion: &str, run: &Run) -> Result<Grade>;
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Grade {
    pub criterion: String,
    /// Null if nothing graded it.
    pub passed: Option<bool>,
    /// The grader's reason.
    pub reason: Option<String>,
}

impl ScenarioResult<'_> {
    /// Settles the rubric. A run that has failed already is not worth grading, and one that is not graded never passes.
    pub(super) fn graded_by(mut self, grader: Option<&dyn Grader>) -> Self {
        let criteria = self.scenario.expect.rubric();
        self.rubric = criteria
            .iter()
            .map(|criterion| Grade { criterion: criterion.clone(), passed: None, reason: None })
            .collect();
        if criteria.is_empty() || self.status != ScenarioStatus::Passed {
            return self;
        }
        let (Some(grader), Some(run)) = (grader, &self.run) else {
            let reason = if grader.is_some() { "no skill ran" } else { "name a grader with --model" };
            return Self {
                status: ScenarioStatus::Skipped,
                reason: Some(format!("its rubric was not graded: {reason}")),
                ..self
            };
        };
        match criteria.iter().map(|criterion| grader.grade(criterion, run)).collect::<Result<Vec<_>>>() {
            Ok(grades) => self.rubric = grades,
            Err(error) => {
                let reason = format!("its rubric was not graded: {}", error.with_hint());
                return Self { status: ScenarioStatus::Error, reason: Some(reason), ..self };
            }
        }
        for grade in self.rubric.iter().filter(|grade| grade.passed != Some(true)) {
            let message = format!("by the grader, the run does not meet {}", quote(&grade.criterion));
            self.failures.push(ScenarioFailure { message, notes: grade.reason.iter().cloned().collect() });
            self.status = ScenarioStatus::Failed;
        }
        self
    }
}
