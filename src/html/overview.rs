//! Runs what `check` and `evolve stats` run, and keeps what the page shows.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::graph::Relations;
use super::issues::{self, Issue};
use super::marks::{AllMarks, FlowCoverage};
use super::versions::main_version;
use crate::evolve::attribute;
use crate::evolve::stats::{self, Usage};
use crate::library::Library;
use crate::lint;
use crate::release::check;
use crate::replay::Suite;
use crate::report::{Error, Result};
use crate::trace::Timestamp;

pub struct Overview<'a> {
    pub(super) library: &'a Library,
    pub(super) made_at: Timestamp,
    /// The gravest first.
    pub issues: Vec<Issue>,
    /// What was passed over in the logs.
    pub warnings: Vec<Error>,
    pub(super) marks: AllMarks,
    pub(super) relations: Relations,
    pub(super) stats: stats::StatsReport,
    pub(super) scenarios_passed: usize,
    pub(super) scenarios_failed: usize,
    /// By skill, the positions in `issues` and in `stats.skills`.
    issue_index: HashMap<String, Vec<usize>>,
    usage_index: HashMap<String, Vec<usize>>,
}

impl<'a> Overview<'a> {
    /// `now` is the time of the runs whose record has none.
    pub fn of(library: &'a Library, now: Option<Timestamp>) -> Result<Self> {
        let suite = Suite::load(library, &[]);
        let (linted, trials) = rayon::join(|| lint::library(library), || check::trials(library, &suite));
        let linted = linted?;
        let trials = trials?;
        let calls = check::broken_calls(library, &trials, &linted.findings);
        let linted = linted.merged(lint::LintReport { files: 0, findings: calls });
        let mut marks = AllMarks::default();
        let found = check::run_observed(library, &trials, &suite, || (), |view, run| marks.add_replay(view, run))?;

        let history = attribute::history(library);
        let stats = stats::gather(library, &history, now)?;
        history.traces(|trace| marks.add_trace(library, &trace))?;
        let warnings = history.warnings();

        let mut issues = issues::of_check(library, &linted.findings, &found, &trials.refusals);
        issues.extend(issues::of_traces(library, &stats, &marks, &warnings));
        issues.extend(issues::of_drafts(library));
        if found.replay.total > 0 {
            issues.extend(issues::of_coverage(library, &marks));
        }
        issues.sort_by_key(|issue| Reverse(issue.severity));

        let mut issue_index = HashMap::<String, Vec<usize>>::new();
        for (position, issue) in issues.iter().enumerate() {
            for skill in &issue.skills {
                issue_index.entry(skill.clone()).or_default().push(position);
            }
        }
        let mut usage_index = HashMap::<String, Vec<usize>>::new();
        for (position, usage) in stats.skills.iter().enumerate() {
            usage_index.entry(usage.skill.clone()).or_default().push(position);
        }
        Ok(Self {
            library,
            made_at: Timestamp::now(),
            relations: Relations::of(library, &found, &stats.advice),
            scenarios_passed: found.replay.passed,
            scenarios_failed: found.replay.failed,
            issues,
            warnings,
            marks,
            stats,
            issue_index,
            usage_index,
        })
    }

    pub(super) fn issues_of(&self, skill: &str) -> Vec<&Issue> {
        self.issue_index.get(skill).into_iter().flatten().map(|&position| &self.issues[position]).collect()
    }

    pub(super) fn usage_of(&self, skill: &str) -> Vec<&Usage> {
        self.usage_index.get(skill).into_iter().flatten().map(|&position| &self.stats.skills[position]).collect()
    }

    /// Of the skill's main version.
    pub(super) fn coverage_of(&self, name: &str) -> FlowCoverage {
        let skill = main_version(self.library, name).and_then(|definition| definition.skill.as_deref());
        skill.map(|skill| self.marks.of(skill).coverage(skill)).unwrap_or_default()
    }
}
