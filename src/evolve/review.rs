//! What a person needs to judge a candidate, and what follows from their decision.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::queue::{Candidate, Evidence};
use super::safety::{self, Traffic};
use super::shadow::{self, Shadow};
use crate::conflicts::{self, Conflict};
use crate::diff::{self, Change};
use crate::document::yaml;
use crate::library::write::{Lock, replace_file};
use crate::library::{Library, View};
use crate::release::gate::Check;
use crate::replay::{Replay, Scenario, Status, Suite};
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
    pub checks: Vec<Check>,
    /// The ids of the machine-made scenarios that a fix outdates, by file.
    outdated: BTreeMap<PathBuf, HashSet<String>>,
}

impl<'a> Review<'a> {
    pub fn of(library: &Library, candidate: &'a Candidate, history: &LogReader) -> Result<Self> {
        let (skill, settings) = (candidate.definition.usable()?, &library.config.evolve);
        let base = candidate.base().map(|base| library.require(&skill.name, base)?.usable()).transpose()?;
        // A new skill will live among the drafts too, those accepted before it among them.
        let before = if base.is_some() { library.stable() } else { library.latest() };
        let mut after = before.clone();
        after.insert(skill.clone());
        let (old_router, router) = (Router::new(library, &before)?, Router::new(library, &after)?);

        let mut conflicts = conflicts::find(library, &after, &router)?;
        conflicts.retain(|it| it.severity > Severity::Note && it.skills.contains(&skill.name));
        if base.is_some() && !conflicts.is_empty() {
            let old: HashSet<_> =
                conflicts::find(library, &before, &old_router)?.iter().map(Conflict::identity).collect();
            conflicts.retain(|conflict| !old.contains(&conflict.identity()));
        }
        let shadow = shadow::run(library, candidate, &after, history)?;
        let errors = candidate.lint_errors(library, &after);
        let too_few = (matches!(candidate.evidence, Evidence::Fix { .. }) && shadow.replayed < settings.shadow_runs)
            .then(|| format!("a fix needs {} shadow runs, and has {}", settings.shadow_runs, shadow.replayed));
        let mut checks = vec![
            Check::new("base", Vec::from_iter(overtaken(library, candidate, &before)), "nothing has overtaken it"),
            Check::new(
                "lint",
                errors.iter().map(|it| format!("{}: {} [{}]", it.location, it.message, it.rule)).collect(),
                "no error",
            ),
            Check::new(
                "conflicts",
                conflicts.iter().map(|it| format!("{} [{}]", it.message, it.kind.name())).collect(),
                "none",
            ),
            Check::new(
                "shadow",
                Vec::from_iter(too_few),
                format!("{} replayed", count(shadow.replayed as usize, "trace")),
            ),
        ];
        if base.is_none() {
            checks.extend(leaves_live_skills_alone(library, skill, history)?);
        }

        let (mut broken_scenarios, mut outdated) = (Vec::new(), BTreeMap::<_, HashSet<_>>::new());
        let suite = Suite::load(library, &[]);
        let passed_before = |it: &Scenario| Replay::new(&before, &old_router).run(it).status != Status::Failed;
        let report = Replay::new(&after, &router).run_all(&suite.scenarios, || {});
        for verdict in report.with_status(Status::Failed).filter(|verdict| passed_before(verdict.scenario)) {
            let (file, why) = (&verdict.scenario.document.source.path, verdict.failures.first());
            if file.starts_with(library.layout.evolved_scenarios()) && verdict.scenario.skill() == Some(&skill.name) {
                outdated.entry(file.clone()).or_default().insert(verdict.id.into());
            } else {
                let why = why.map(|failure| failure.message.as_str()).unwrap_or_default();
                broken_scenarios.push(format!("{}: {}: {why}", verdict.scenario.location(), verdict.id));
            }
        }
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
            let source = crate::document::read_source(file, u64::from(u32::MAX))?;
            let mut written = crate::document::Document::new(source, crate::document::Syntax::Yaml).value()?;
            let scenarios = written.as_array_mut().into_iter().flatten();
            for scenario in scenarios.filter(|it| it["id"].as_str().is_some_and(|id| ids.contains(id))) {
                let lower = scenario["versions"].as_str().map(|range| format!("{range}, ")).unwrap_or_default();
                scenario["versions"] = format!("{lower}<{}", self.candidate.version).into();
            }
            replace_file(file, yaml::write(&written)?.as_bytes())?;
        }
        self.candidate.close(library, true, reason, lock).map(|()| files)
    }
}

pub fn reject(library: &Library, candidate: &Candidate, reason: Option<String>, lock: &Lock) -> Result<()> {
    candidate.close(library, false, reason, lock)
}

/// Mining saw to both, but the library may have changed since, and so may the candidate.
fn leaves_live_skills_alone(library: &Library, skill: &Arc<Skill>, history: &LogReader) -> Result<[Check; 2]> {
    let views = safety::views(library);
    let bypasses = safety::bypasses(skill, &views, library.tools()?).iter().map(ToString::to_string).collect();
    let mut live = library.stable();
    let traffic = Traffic::of(library, &live, history)?;
    live.insert(skill.clone());
    let theft = traffic.thefts(&Router::new(library, &live)?)?.remove(&skill.name).map(|theft| theft.to_string());
    Ok([
        Check::new("guards", bypasses, "no way round those of another skill"),
        Check::new("traffic", Vec::from_iter(theft), "takes none from a live skill"),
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
