//! What a person needs to judge a candidate, and what follows from their decision.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::queue::{Candidate, Evidence};
use super::safety::{self, Traffic};
use super::shadow::{self, Shadow};
use crate::conflicts::{self, Conflict};
use crate::diff::{self, Change};
use crate::document::{Document, Syntax, read_source, yaml};
use crate::library::write::{Lock, replace_file};
use crate::library::{Library, View};
use crate::release::gate::GateCheck;
use crate::replay::{Replay, ScenarioStatus, Suite};
use crate::report::phrase::count;
use crate::report::{Result, Severity};
use crate::search::Router;
use crate::skill::Skill;
use crate::trace::LogReader;

pub struct Review<'a> {
    pub candidate: &'a Candidate,
    /// From a fix's base. A new skill has none.
    pub changes: Vec<Change>,
    pub conflicts: Vec<Conflict>,
    pub shadow: Shadow,
    /// The scenarios that pass today and would not with it, as `file:line: id: why`. The gate will refuse these.
    pub broken_scenarios: Vec<String>,
    /// A failed one holds the candidate.
    pub checks: Vec<GateCheck>,
    /// The ids of the machine-made scenarios that a fix outdates, by file.
    outdated: BTreeMap<PathBuf, HashSet<String>>,
}

impl<'a> Review<'a> {
    pub fn of(library: &Library, candidate: &'a Candidate, history: &LogReader) -> Result<Self> {
        let skill = candidate.definition.usable()?;
        let base = candidate.base().map(|base| library.require(&skill.name, base)?.usable()).transpose()?;
        // A new skill must also get along with the drafts, which include the candidates accepted before it.
        let before = if base.is_some() { library.stable() } else { library.latest() };
        let mut after = before.clone();
        after.insert(skill.clone());
        let before = RoutedView::of(library, before)?;
        let after = RoutedView::of(library, after)?;

        let mut conflicts = after.conflicts(library)?;
        conflicts.retain(|conflict| conflict.severity > Severity::Note && conflict.skills.contains(&skill.name));
        if base.is_some() && !conflicts.is_empty() {
            let old: HashSet<_> = before.conflicts(library)?.iter().map(Conflict::identity).collect();
            conflicts.retain(|conflict| !old.contains(&conflict.identity()));
        }
        let shadow = shadow::run(library, candidate, &after.view, history)?;

        let mut checks = vec![
            GateCheck::new(
                "base",
                Vec::from_iter(overtaken(library, candidate, &before.view)),
                "nothing has overtaken it",
            ),
            lint_check(library, candidate, &after.view),
            conflicts_check(&conflicts),
            shadow_check(library, candidate, &shadow),
        ];
        if base.is_none() {
            checks.extend(leaves_live_skills_alone(library, skill, history)?);
        }

        let NewFailures { broken_scenarios, outdated } = new_failures(library, skill, &before, &after);
        let changes = base.map(|base| diff::changes(base, skill)).unwrap_or_default();
        Ok(Self { candidate, changes, conflicts, shadow, broken_scenarios, checks, outdated })
    }

    pub fn is_held(&self) -> bool {
        self.checks.iter().any(|check| !check.passed)
    }

    /// Makes the candidate a draft, and gives the files that are new.
    pub fn accept(&self, library: &Library, reason: Option<String>, lock: &Lock) -> Result<Vec<PathBuf>> {
        let files = library.adopt_candidate(&self.candidate.definition)?;
        // A person's scenarios are theirs to change. Ours are kept for the versions that they were made from.
        for (file, ids) in &self.outdated {
            let source = read_source(file, u64::from(u32::MAX))?;
            let mut written = Document::new(source, Syntax::Yaml).value()?;
            let scenarios = written.as_array_mut().into_iter().flatten();
            for scenario in scenarios.filter(|scenario| scenario["id"].as_str().is_some_and(|id| ids.contains(id))) {
                let lower = scenario["versions"].as_str().map(|range| format!("{range}, ")).unwrap_or_default();
                scenario["versions"] = format!("{lower}<{}", self.candidate.version).into();
            }
            replace_file(file, yaml::write(&written)?.as_bytes())?;
        }
        self.candidate.close(library, true, reason, lock)?;
        Ok(files)
    }
}

pub fn reject(library: &Library, candidate: &Candidate, reason: Option<String>, lock: &Lock) -> Result<()> {
    candidate.close(library, false, reason, lock)
}

/// The library with the candidate, or without it.
struct RoutedView {
    view: View,
    router: Router,
}

impl RoutedView {
    fn of(library: &Library, view: View) -> Result<Self> {
        Ok(Self { router: Router::new(library, &view)?, view })
    }

    fn conflicts(&self, library: &Library) -> Result<Vec<Conflict>> {
        conflicts::find(library, &self.view, &self.router)
    }

    fn replay(&self) -> Replay<'_, '_> {
        Replay::new(&self.view, &self.router)
    }
}

/// The scenarios that fail only with the candidate, as [`Review`] keeps them.
#[derive(Default)]
struct NewFailures {
    broken_scenarios: Vec<String>,
    outdated: BTreeMap<PathBuf, HashSet<String>>,
}

fn new_failures(library: &Library, skill: &Skill, before: &RoutedView, after: &RoutedView) -> NewFailures {
    let suite = Suite::load(library, &[]);
    let report = after.replay().run_all(&suite.scenarios, || {});
    let mut failures = NewFailures::default();
    for result in report.with_status(ScenarioStatus::Failed) {
        let scenario = result.scenario;
        if before.replay().run(scenario).status == ScenarioStatus::Failed {
            continue;
        }
        let file = &scenario.document.source.path;
        if file.starts_with(library.layout.evolved_scenarios()) && scenario.skill() == Some(&skill.name) {
            failures.outdated.entry(file.clone()).or_default().insert(result.id.into());
        } else {
            let why = result.failures.first().map(|failure| failure.message.as_str()).unwrap_or_default();
            failures.broken_scenarios.push(format!("{}: {}: {why}", scenario.location(), result.id));
        }
    }
    failures
}

fn lint_check(library: &Library, candidate: &Candidate, view: &View) -> GateCheck {
    let errors = candidate.lint_errors(library, view);
    let faults = errors.iter().map(|error| format!("{}: {} [{}]", error.location, error.message, error.rule));
    GateCheck::new("lint", faults.collect(), "no error")
}

fn conflicts_check(conflicts: &[Conflict]) -> GateCheck {
    let faults = conflicts.iter().map(|conflict| format!("{} [{}]", conflict.message, conflict.kind.name()));
    GateCheck::new("conflicts", faults.collect(), "none")
}

fn shadow_check(library: &Library, candidate: &Candidate, shadow: &Shadow) -> GateCheck {
    let needed = library.config.evolve.shadow_runs;
    let mut faults = Vec::new();
    if matches!(candidate.evidence, Evidence::Fix { .. }) && shadow.replayed < needed {
        faults.push(format!("a fix needs {needed} shadow runs, and has {}", shadow.replayed));
    }
    GateCheck::new("shadow", faults, format!("{} replayed", count(shadow.replayed as usize, "trace")))
}

/// Mining made both checks, but the library or the candidate may have changed since.
fn leaves_live_skills_alone(library: &Library, skill: &Arc<Skill>, history: &LogReader) -> Result<[GateCheck; 2]> {
    let views = safety::views(library);
    let bypasses = safety::bypasses(skill, &views, library.tools()?).iter().map(ToString::to_string).collect();
    let mut live = library.stable();
    let traffic = Traffic::of(library, &live, history)?;
    live.insert(skill.clone());
    let theft = traffic.thefts(&Router::new(library, &live)?)?.remove(&skill.name).map(|theft| theft.to_string());
    Ok([
        GateCheck::new("guards", bypasses, "no way round those of another skill"),
        GateCheck::new("traffic", Vec::from_iter(theft), "takes none from a live skill"),
    ])
}

/// What has happened in the library since the candidate was made, if that spoils it.
fn overtaken(library: &Library, candidate: &Candidate, stable: &View) -> Option<String> {
    let Candidate { skill, version, .. } = candidate;
    match candidate.base() {
        None if !library.versions_of(skill).is_empty() => {
            Some(format!("the library has a {skill} by now; rename this one"))
        }
        Some(base) if stable.get(skill).is_none_or(|stable| stable.version != *base) => {
            let command = if matches!(candidate.evidence, Evidence::Fix { .. }) { "optimize" } else { "mine" };
            Some(format!("it changes {base}, which is no longer stable; run `skillbook evolve {command}` again"))
        }
        _ => library
            .definition(skill, version)
            .map(|_| format!("{skill} has a version {version} by now; renumber this one")),
    }
}
