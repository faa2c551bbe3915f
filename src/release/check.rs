//! The CI step: conflicts and replay on everything that is live or may become so.

use std::collections::HashSet;

use serde::Serialize;

use crate::conflicts::{self, Conflict};
use crate::library::{Library, Standing, View};
use crate::replay::{Replay, Report, Status, Suite};
use crate::report::Result;
use crate::search::Router;

/// A view to try, with its router.
pub struct Trial {
    pub name: String,
    pub view: View,
    router: Router,
}

/// What the trials found, with each conflict and scenario once.
pub struct Findings<'a> {
    pub conflicts: Vec<Conflict>,
    /// A scenario has failed if it did in any view, and is skipped only if it is in all.
    pub replay: Report<'a>,
    pub views: Vec<Tally<'a>>,
    /// Whether every skill and every scenario could be read.
    is_whole: bool,
}

impl Findings<'_> {
    pub fn fails(&self, strict: bool) -> bool {
        let has_conflict = self.conflicts.iter().any(|conflict| conflict.severity.fails(strict));
        has_conflict || self.replay.failed > 0 || self.skipped_all() || !self.is_whole
    }

    pub fn skipped_all(&self) -> bool {
        self.replay.total > 0 && self.replay.skipped == self.replay.total
    }
}

#[derive(Serialize)]
pub struct Tally<'a> {
    pub name: &'a str,
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

/// Stable, latest, and a view for each waiting version that a higher one hides. Equal views are tried once.
pub fn trials(library: &Library) -> Result<Vec<Trial>> {
    let (stable, latest) = (library.stable(), library.latest());
    let mut views = match stable.same_as(&latest) {
        true => vec![("stable and latest".to_string(), latest.clone())],
        false => vec![("stable".into(), stable.clone()), ("latest".into(), latest.clone())],
    };
    for name in library.names() {
        let highest = library.latest_of(name).map(|definition| &definition.version);
        for hidden in library.waiting(name).filter(|it| highest.is_some_and(|highest| *highest != it.version)) {
            let (base, mut view) = match library.standing(hidden) {
                Standing::Canary => ("stable", with_companions(library, stable.clone(), name)),
                _ => ("latest", latest.clone()),
            };
            view.swap_in(hidden);
            if !views.iter().any(|(_, tried)| tried.same_as(&view)) {
                views.push((format!("{base} with {}", hidden.label()), view));
            }
        }
    }
    views.into_iter().map(|(name, view)| Ok(Trial { router: Router::new(library, &view)?, name, view })).collect()
}

/// Adds the canaries that were released together with this skill's.
fn with_companions(library: &Library, mut view: View, name: &str) -> View {
    let canary = |name| library.releases(name)?.canary.as_ref();
    let key = canary(name).map(|canary| canary.key(name));
    for other in library.names() {
        let companion = canary(other).filter(|canary| Some(canary.key(other)) == key);
        companion.and_then(|canary| library.definition(other, &canary.version)).inspect(|it| view.swap_in(it));
    }
    view
}

/// `done` is called after each scenario of each trial.
pub fn run<'a>(
    library: &Library,
    trials: &'a [Trial],
    suite: &'a Suite,
    done: impl Fn() + Sync,
) -> Result<Findings<'a>> {
    let (mut conflicts, mut views, mut verdicts) = (Vec::new(), Vec::new(), Vec::new());
    let mut seen = HashSet::new();
    for Trial { name, view, router } in trials {
        let replay = || Replay::new(view, router).run_all(&suite.scenarios, &done);
        let (found, mut report) = rayon::join(|| conflicts::find(library, view, router), replay);
        conflicts.extend(found?.into_iter().filter(|conflict| seen.insert((conflict.identity(), conflict.severity))));
        views.push(Tally { name, passed: report.passed, failed: report.failed, skipped: report.skipped });
        for failure in report.scenarios.iter_mut().filter_map(|it| it.failures.first_mut()).filter(|_| trials.len() > 1)
        {
            failure.message = format!("in {name}, {}", failure.message);
        }
        if verdicts.is_empty() {
            verdicts = report.scenarios;
            continue;
        }
        for (kept, new) in verdicts.iter_mut().zip(report.scenarios) {
            if kept.status == Status::Skipped || (kept.status, new.status) == (Status::Passed, Status::Failed) {
                *kept = new;
            }
        }
    }
    let is_whole = suite.errors.is_empty() && trials.iter().all(|trial| trial.view.gaps.is_empty());
    Ok(Findings { conflicts, replay: Report::of(verdicts), views, is_whole })
}
