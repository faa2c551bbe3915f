//! Everything that needs attention, in one form whatever found it.

use std::collections::HashMap;
use std::path::Path;

use super::marks::AllMarks;
use super::versions::main_version;
use crate::evolve::faults::BrokenRule;
use crate::evolve::stats::{self, Advice, Usage};
use crate::library::Library;
use crate::release::check::Findings;
use crate::replay::{ScenarioResult, ScenarioStatus};
use crate::report::phrase::count;
use crate::report::{Error, Finding, Location, Severity};

pub struct Issue {
    pub severity: Severity,
    /// A lint rule, a kind of conflict or of advice, or one of the names in this file.
    pub(super) kind: &'static str,
    pub(super) skills: Vec<String>,
    pub(super) message: String,
    pub(super) hint: Option<String>,
    pub(super) location: Option<Location>,
}

impl Issue {
    fn new(severity: Severity, kind: &'static str, message: String, hint: impl Into<String>) -> Self {
        Self { severity, kind, skills: Vec::new(), message, hint: Some(hint.into()), location: None }
    }

    fn about(self, skill: &str) -> Self {
        Self { skills: vec![skill.into()], ..self }
    }

    fn of_finding(finding: Finding, skills: Vec<String>) -> Self {
        let Finding { rule, severity, message, hint, location, .. } = finding;
        Self { severity, kind: rule, skills, message, hint, location: Some(location) }
    }

    fn of_error(severity: Severity, kind: &'static str, error: &Error) -> Self {
        let Error { message, hint, location, .. } = error.clone();
        Self { severity, kind, skills: Vec::new(), message, hint, location }
    }
}

pub fn of_check(library: &Library, linted: &[Finding], found: &Findings, refusals: &[Error]) -> Vec<Issue> {
    let mut issues: Vec<_> = found.replay.with_status(ScenarioStatus::Failed).map(failed_scenario).collect();
    issues
        .extend(found.conflicts.iter().map(|conflict| Issue::of_finding(conflict.finding(), conflict.skills.to_vec())));
    let mut owners = HashMap::<&Path, &str>::new();
    for definition in library.definitions() {
        owners.insert(&definition.folder, &definition.name);
        owners.insert(&definition.path, &definition.name);
    }
    for finding in linted {
        let owner = finding.location.source.path.ancestors().find_map(|path| owners.get(path));
        issues.push(Issue::of_finding(finding.clone(), owner.iter().map(|name| name.to_string()).collect()));
    }
    issues.extend(refusals.iter().map(|refusal| Issue::of_error(Severity::Error, "untried", refusal)));
    if found.skipped_all() {
        let message = "no scenario ran: each was skipped in every view".into();
        issues.push(Issue::new(Severity::Error, "untried", message, "`skillbook replay` says why"));
    } else if found.replay.total == 0 {
        let message = "there are no scenarios yet, so nothing was replayed".into();
        let hint = format!("write some in `{}`", crate::report::display_path(&library.layout.scenarios()));
        issues.push(Issue::new(Severity::Note, "untried", message, hint));
    }
    issues
}

fn failed_scenario(verdict: &ScenarioResult) -> Issue {
    let failures: Vec<_> = verdict.failures.iter().map(|failure| failure.message.as_str()).collect();
    let notes: Vec<_> = verdict.failures.iter().flat_map(|failure| failure.notes.clone()).collect();
    let mut skills: Vec<_> = verdict.scenario.skill().into_iter().chain(verdict.skill).map(String::from).collect();
    skills.dedup();
    Issue {
        severity: Severity::Error,
        kind: "failed-scenario",
        skills,
        message: format!("`{}`: {}", verdict.id, failures.join("; ")),
        hint: Some(notes.join("; ")).filter(|hint| !hint.is_empty()),
        location: Some(verdict.scenario.location()),
    }
}

pub fn of_traces(library: &Library, stats: &stats::StatsReport, marks: &AllMarks, bad_lines: &[Error]) -> Vec<Issue> {
    let mut issues = worse_canaries(library, marks);
    issues.extend(stats.advice.iter().map(of_advice));
    issues.extend(stats.skills.iter().filter_map(|usage| refused_calls(library, usage, marks)));
    issues.extend(stats.broken_rules.iter().map(|broken| broken_rule(broken, stats.audited)));
    issues.extend(bad_lines.iter().map(|line| Issue::of_error(Severity::Warning, "unreadable-trace", line)));
    issues
}

fn of_advice(advice: &Advice) -> Issue {
    // The other kinds suggest how to tidy the library.
    let severity = if advice.kind == Advice::FAILING { Severity::Warning } else { Severity::Note };
    Issue { skills: advice.skills.clone(), ..Issue::new(severity, advice.kind, advice.message.clone(), &advice.hint) }
}

/// The canaries that do worse than stable, by the same test as the gate.
fn worse_canaries(library: &Library, marks: &AllMarks) -> Vec<Issue> {
    let mut issues = Vec::new();
    for (name, releases) in library.state.iter().flat_map(|state| &state.skills) {
        let Some(canary) = &releases.canary else { continue };
        let own = marks.get(name, Some(&canary.version)).named_runs;
        let stable = marks.get(name, releases.stable.as_ref()).named_runs;
        if own.chance_of_being_worse_than(stable) < library.config.evolve.canary_significance {
            let message = format!(
                "the canary {} succeeded in {} of {} runs, and stable in {} of {}",
                canary.version,
                own.successes,
                own.judged(),
                stable.successes,
                stable.judged()
            );
            let hint = format!("`skillbook rollback {name}` ends the canary");
            issues.push(Issue::new(Severity::Error, "worse-canary", message, hint).about(name));
        }
    }
    issues
}

/// A broken rule shows even in runs that had no guard, where no call is refused.
fn broken_rule(broken: &BrokenRule, audited: u64) -> Issue {
    let message =
        format!("{} is broken in {} of {}", broken.label(), broken.runs.total(), count(audited as usize, "run"));
    let issue = Issue::new(Severity::Warning, "broken-rule", message, "`skillbook audit` shows the calls");
    Issue { skills: broken.skill.iter().cloned().collect(), ..issue }
}

fn refused_calls(library: &Library, usage: &Usage, marks: &AllMarks) -> Option<Issue> {
    let definition = library.definition(&usage.skill, usage.version.as_ref()?)?;
    let refusals = marks.get(&usage.skill, usage.version.as_ref()).refusals as usize;
    if refusals == 0 || !library.standing(definition).is_current() {
        return None;
    }
    let (calls, runs) = (count(refusals, "refused call"), count(usage.uses as usize, "run"));
    let message = format!("version {} had {calls} in {runs}", definition.version);
    let hint = "`skillbook audit` names the rules";
    Some(Issue::new(Severity::Warning, "refused-calls", message, hint).about(&usage.skill))
}

pub fn of_drafts(library: &Library) -> impl Iterator<Item = Issue> {
    library.latest_drafts().map(|draft| {
        let hint = format!("`skillbook promote {}` puts it through the gate", draft.name);
        Issue::new(Severity::Note, "draft", format!("version {} is not released", draft.version), hint)
            .about(&draft.name)
    })
}

pub fn of_coverage(library: &Library, marks: &AllMarks) -> Vec<Issue> {
    let mut issues = Vec::new();
    for skill in library.names().filter_map(|name| main_version(library, name)?.skill.as_deref()) {
        let coverage = marks.of(skill).coverage(skill);
        if coverage.covered < coverage.total {
            let message = format!("scenarios reach {} of the {} parts of its flow", coverage.covered, coverage.total);
            let hint = "the diagram shows the rest";
            issues.push(Issue::new(Severity::Note, "uncovered", message, hint).about(&skill.name));
        }
    }
    issues
}
