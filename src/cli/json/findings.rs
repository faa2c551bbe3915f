//! The JSON of `lint`, `conflicts` and `check`.

use schemars::JsonSchema;
use serde::Serialize;

use super::replay::Scenarios;
use crate::conflicts::Conflict;
use crate::lint;
use crate::release::check::{Findings, ReplayCounts};
use crate::release::since::Unchanged;
use crate::report::{self, Location, Severity};

/// What lint found.
#[derive(Serialize, JsonSchema)]
pub struct Lint<'a> {
    /// How many definition files were checked.
    files: usize,
    findings: Vec<Finding<'a>>,
}

/// Something wrong or doubtful at a place in a file.
#[derive(Serialize, JsonSchema)]
struct Finding<'a> {
    /// The name of the rule that found it.
    rule: &'a str,
    severity: Severity,
    message: &'a str,
    /// What to do about it.
    hint: Option<&'a str>,
    #[serde(flatten)]
    location: &'a Location,
    /// Other places that have a part in it.
    related: &'a [Location],
}

/// A lint rule.
#[derive(Serialize, JsonSchema)]
pub struct Rule {
    /// Its name.
    rule: &'static str,
    /// Unless the settings change it.
    severity: Severity,
    /// What it checks and why, in Markdown.
    explanation: &'static str,
}

/// The skills that compete for the same inputs or contradict each other.
#[derive(Serialize, JsonSchema)]
pub struct Conflicts<'a> {
    pub conflicts: &'a [Conflict],
}

/// What lint, the search for conflicts and replay found.
#[derive(Serialize, JsonSchema)]
pub struct Check<'a> {
    lint: Lint<'a>,
    conflicts: Conflicts<'a>,
    replay: Scenarios<'a>,
    /// How replay went in each view.
    views: &'a [ReplayCounts],
    /// Only with `--since`.
    #[serde(skip_serializing_if = "Option::is_none")]
    since: Option<&'a Unchanged>,
}

impl<'a> Lint<'a> {
    pub fn of(report: &'a lint::LintReport) -> Self {
        Self { files: report.files, findings: report.findings.iter().map(Finding::of).collect() }
    }
}

impl<'a> Finding<'a> {
    fn of(finding: &'a report::Finding) -> Self {
        Self {
            rule: finding.rule,
            severity: finding.severity,
            message: &finding.message,
            hint: finding.hint.as_deref(),
            location: &finding.location,
            related: &finding.related,
        }
    }
}

impl Rule {
    pub fn of(rule: &lint::Rule) -> Self {
        Self { rule: rule.name, severity: rule.severity, explanation: rule.explanation }
    }
}

impl<'a> Check<'a> {
    pub fn of(linted: &'a lint::LintReport, found: &'a Findings, since: Option<&'a Unchanged>) -> Self {
        Self {
            lint: Lint::of(linted),
            conflicts: Conflicts { conflicts: &found.conflicts },
            replay: Scenarios::of(&found.replay),
            views: &found.views,
            since,
        }
    }
}
