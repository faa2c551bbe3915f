//! The CI step: conflicts and replay on everything that is live or may become so.

use std::collections::HashSet;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::combination::{Combination, LATEST, LiveCombinations, STABLE_AND_LATEST, placed};
use super::contact::{self, VersionSwap};
use crate::conflicts::{self, Conflict};
use crate::library::{Definition, Library, Standing, View};
use crate::replay::{ReplayReport, ScenarioResult, ScenarioStatus, Suite};
use crate::report::{Error, Finding, Result};
use crate::search::Router;

const MOST_VIEWS_OF_DRAFTS: usize = 256;

/// The views to try.
pub struct Trials {
    /// What sessions can be given today.
    live: Vec<Combination>,
    /// What they may be given once drafts are released.
    waiting: Vec<Combination>,
    /// Where there are too many views to try them all.
    pub refusals: Vec<Error>,
    /// Whether every skill could be read.
    is_whole: bool,
}

impl Trials {
    pub fn all(&self) -> impl Iterator<Item = &Combination> {
        self.live.iter().chain(&self.waiting)
    }
}

/// What the trials found, with each conflict and scenario once.
pub struct Findings<'a> {
    pub conflicts: Vec<Conflict>,
    /// A scenario has failed if it did in any view, and is skipped only if it is in all.
    pub replay: ReplayReport<'a>,
    pub views: Vec<ReplayCounts>,
    /// Whether every skill and every scenario could be read, and every view tried.
    is_whole: bool,
}

impl Findings<'_> {
    pub fn fails(&self, strict: bool) -> bool {
        self.has_fault(strict) || self.skipped_all() || !self.is_whole
    }

    pub fn has_fault(&self, strict: bool) -> bool {
        self.replay.failed > 0 || self.conflicts.iter().any(|conflict| conflict.severity.fails(strict))
    }

    pub fn skipped_all(&self) -> bool {
        let could_run = self.replay.scenarios.iter().any(|verdict| !verdict.scenario.needs_a_model());
        could_run && self.replay.skipped == self.replay.total
    }
}

/// How many scenarios ended in each way, in one view.
#[derive(Serialize, JsonSchema)]
pub struct ReplayCounts {
    /// The view's name.
    pub name: String,
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

/// What sessions can be given, latest, and latest with the drafts that a higher version hides.
pub fn trials(library: &Library, suite: &Suite) -> Result<Trials> {
    let LiveCombinations { combinations: mut live, mut refusals, .. } =
        LiveCombinations::of(library, &suite.scenarios)?;
    let latest = library.latest();
    let mut waiting = Vec::new();
    match live.first_mut().filter(|stable| stable.view.same_as(&latest)) {
        Some(stable) => stable.base = STABLE_AND_LATEST.into(),
        None => waiting.push(Combination::of(LATEST.into(), &latest, Vec::new())),
    }

    let hidden: Vec<_> = library.definitions().filter(|definition| is_hidden_draft(library, definition)).collect();
    let is_whole =
        library.stable().gaps.is_empty() && latest.gaps.is_empty() && hidden.iter().all(|draft| draft.skill.is_some());
    let drafts: Vec<VersionSwap> =
        hidden.iter().flat_map(|draft| &draft.skill).map(|skill| vec![Arc::clone(skill)]).collect();
    let mut together = in_groups_that_do_not_touch(library, &latest, drafts, suite)?;
    if let Some(first) = together.get(MOST_VIEWS_OF_DRAFTS).and_then(|drafts| drafts.first()) {
        let message = format!(
            "the drafts that touch each other pass the limit of {MOST_VIEWS_OF_DRAFTS} at {}, so they were not tried",
            first.label()
        );
        refusals.push(Error::new(message).hint("delete the drafts that a later one has replaced"));
        together.clear();
    }
    waiting.extend(together.into_iter().map(|drafts| Combination::of(LATEST.into(), &latest, drafts)));
    Ok(Trials { live, waiting, refusals, is_whole })
}

fn is_hidden_draft(library: &Library, definition: &Definition) -> bool {
    library.standing(definition) == Standing::Draft
        && library.latest_of(&definition.name).is_some_and(|highest| highest.version != definition.version)
}

/// A draft must be tried against the latest version of whatever it touches. Drafts that don't touch can share a view.
fn in_groups_that_do_not_touch(
    library: &Library,
    latest: &View,
    drafts: Vec<VersionSwap>,
    suite: &Suite,
) -> Result<Vec<VersionSwap>> {
    let lanes = contact::lanes(library, latest, &drafts, &suite.scenarios, View::clone)?;
    let mut groups = vec![Vec::new(); contact::lane_count(&lanes)];
    for (draft, lane) in drafts.into_iter().zip(lanes) {
        groups[lane].extend(draft);
    }
    Ok(groups)
}

/// The errors in calls that only some sessions meet, and that are not among those `known` to lint.
pub fn broken_calls(library: &Library, trials: &Trials, known: &[Finding]) -> Vec<Finding> {
    let identity =
        |finding: &Finding| (finding.location.source.path.clone(), finding.location.span.start, finding.rule);
    let mut seen: HashSet<_> = known.iter().map(identity).collect();
    let mut findings = Vec::new();
    for trial in &trials.live {
        for (caller, finding) in trial.broken_calls(library) {
            if seen.insert(identity(&finding)) {
                let message = placed(&trial.name_for([&*caller.name]), &finding.message);
                findings.push(Finding { message, ..finding });
            }
        }
    }
    findings
}

/// `done` is called after each scenario of each trial.
pub fn run<'a>(
    library: &Library,
    trials: &'a Trials,
    suite: &'a Suite,
    done: impl Fn() + Sync,
) -> Result<Findings<'a>> {
    run_observed(library, trials, suite, done, |_, _| ())
}

/// `observe` is given each view with its whole replay. The findings keep only one run of each scenario.
pub fn run_observed<'a>(
    library: &Library,
    trials: &'a Trials,
    suite: &'a Suite,
    done: impl Fn() + Sync,
    mut observe: impl FnMut(&View, &ReplayReport),
) -> Result<Findings<'a>> {
    let mut conflicts = Vec::new();
    let mut views = Vec::new();
    let mut verdicts = Vec::new();
    let mut seen = HashSet::new();
    let has_several = trials.all().count() > 1;
    for trial in trials.all() {
        let router = Router::new(library, &trial.view)?;
        let replay = || trial.replay(&router, &suite.scenarios, &done);
        let (found, mut report) = rayon::join(|| conflicts::find(library, &trial.view, &router), replay);
        observe(&trial.view, &report);

        for mut conflict in found? {
            if !seen.insert((conflict.identity(), conflict.severity)) {
                continue;
            }
            let name = trial.name_for_conflict(&conflict);
            if name != LATEST {
                conflict.message = placed(&name, &conflict.message);
            }
            conflicts.push(conflict);
        }
        views.push(ReplayCounts {
            name: trial.name(),
            passed: report.passed,
            failed: report.failed,
            skipped: report.skipped,
        });
        if has_several {
            name_view_in_failures(trial, &mut report.scenarios);
        }
        if verdicts.is_empty() {
            verdicts = report.scenarios;
        } else {
            merge_verdicts(&mut verdicts, report.scenarios);
        }
    }
    let is_whole = suite.errors.is_empty() && trials.is_whole && trials.refusals.is_empty();
    Ok(Findings { conflicts, replay: ReplayReport::of(verdicts), views, is_whole })
}

fn name_view_in_failures(trial: &Combination, verdicts: &mut [ScenarioResult]) {
    for verdict in verdicts.iter_mut().filter(|verdict| verdict.status == ScenarioStatus::Failed) {
        let name = trial.name_for_verdict(verdict);
        if let Some(first) = verdict.failures.first_mut() {
            first.message = format!("in {name}, {}", first.message);
        }
    }
}

/// For each scenario, keeps the first failure, or else the first pass.
fn merge_verdicts<'a>(kept: &mut [ScenarioResult<'a>], new: Vec<ScenarioResult<'a>>) {
    for (kept, new) in kept.iter_mut().zip(new) {
        if kept.status == ScenarioStatus::Skipped
            || (kept.status == ScenarioStatus::Passed && new.status == ScenarioStatus::Failed)
        {
            *kept = new;
        }
    }
}
