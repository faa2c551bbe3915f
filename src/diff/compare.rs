//! What the `diff` command reports: two versions of one skill, or a whole library against its past.

use std::path::Path;

use rayon::prelude::*;
use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;
use serde_json::Value;

use super::abilities::{self, Ability};
use super::align::Alignment;
use super::behaviour::{self, ScenarioChange};
use super::library_settings::{self, SettingChange};
use super::lines::{self, VersionFiles};
use super::scenario_edits::{self, ScenarioEdit};
use super::{Change, Level, changes_with_bundles, required_bump};
use crate::library::{Definition, Library, Standing, View, parse_version};
use crate::replay::Suite;
use crate::report::phrase::quote;
use crate::report::{Error, Result};

pub struct DiffReport {
    /// A version or a revision. Missing for a skill that has no release.
    pub from: Option<String>,
    pub to: String,
    pub required_bump: Option<Level>,
    /// The new abilities of every skill.
    pub abilities: Vec<SkillAbility>,
    /// Those of every skill.
    pub changes: Vec<SkillChange>,
    pub scenarios: Vec<ScenarioChange>,
    pub skills: Vec<SkillDiff>,
    /// These two are empty unless the comparison is with a revision.
    pub scenario_edits: Vec<ScenarioEdit>,
    pub settings: Vec<SettingChange>,
    /// How many scenarios behaviour was compared in.
    pub compared: usize,
}

/// Something that a skill can newly do or reach.
#[derive(Serialize, JsonSchema)]
pub struct SkillAbility {
    pub skill: String,
    #[serde(flatten)]
    pub ability: Ability,
}

/// One change to a skill.
#[derive(Serialize, JsonSchema)]
pub struct SkillChange {
    skill: String,
    #[serde(flatten)]
    change: Change,
}

pub struct SkillDiff {
    pub name: String,
    pub from: Option<Version>,
    pub to: Option<Version>,
    /// Whether this is a change of what is released, rather than of the latest version.
    pub release: bool,
    pub required_bump: Option<Level>,
    abilities: Vec<Ability>,
    pub changes: Vec<Change>,
    /// The unified diff of the two files, if it was asked for.
    pub text: Option<String>,
}

pub struct Comparison<'a> {
    pub library: &'a Library,
    pub suite: &'a Suite,
    /// Whether to compare the files line by line too.
    pub with_text: bool,
}

impl Comparison<'_> {
    /// `NAME [FROM [TO]]` as typed. `NAME@VERSION` alone means from stable to that version.
    pub fn versions(&self, skill: &str, from: Option<&str>, to: Option<&str>) -> Result<DiffReport> {
        let library = self.library;
        let (name, attached) = library.target(skill)?;
        if library.layout.is_plain() {
            let message = format!("a plain folder holds one version of {}", quote(name));
            return Err(Error::new(message).hint("compare it with a commit: `skillbook diff --git HEAD`"));
        }
        let [from, to] = [from, to].map(|typed| typed.map(parse_version).transpose());
        let (from, to) = match (attached, from?, to?) {
            (None, from, to) => (from, to),
            (to, None, _) => (None, to),
            (from, to, None) => (from, to),
            _ => return Err(Error::new("three versions are named").hint("write `skillbook diff NAME FROM TO`")),
        };
        let new = to.map_or_else(|| library.select(name), |version| library.require(name, &version))?;
        let from = from.or_else(|| match library.state {
            Some(_) => library.releases(name)?.stable.clone(),
            // With no release state the latest is stable, and would be compared with itself.
            None => library.versions_of(name).iter().map(|it| it.version.clone()).rfind(|it| *it < new.version),
        });
        let old = from.map(|version| library.require(name, &version)).transpose()?;
        old.into_iter().chain([new]).try_for_each(|definition| definition.usable().map(drop))?;

        let [mut before, mut after] = [library.stable(), library.stable()];
        before.remove(name);
        old.into_iter().for_each(|old| before.swap_in(old));
        after.swap_in(new);
        let compared: Vec<_> = self.suite.scenarios.iter().collect();
        let scenarios = behaviour::diff([library, library], [&before, &after], &compared)?;
        let skills = vec![self.skill(library, old, Some(new), false)?];
        Ok(report(old.map(|old| old.version.to_string()), new.version.to_string(), skills, scenarios, compared.len()))
    }

    /// The latest versions then and now, and the released ones. `only` is one skill as typed.
    pub fn revision(&self, revision: &str, only: Option<&str>) -> Result<DiffReport> {
        let snapshot = self.library.at_revision(revision)?;
        let (past, library) = (&super::number_drafts(snapshot.library.clone()), self.library);
        let only =
            only.map(|typed| library.name_of(typed).or_else(|error| past.name_of(typed).or(Err(error)))).transpose()?;
        let past_suite = Suite::load(past, &[]);
        let edits = scenario_edits::diff([past, library], [&past_suite, self.suite], only);
        // A removed scenario is run too, since it may be the very one that the change breaks.
        let compared: Vec<_> = self.suite.scenarios.iter().chain(edits.removed).collect();
        let (mut skills, mut scenarios) = (Vec::<SkillDiff>::new(), Vec::new());
        for release in [false, true].into_iter().filter(|release| !release || library.state.is_some()) {
            let [old, new] = [past, library].map(|library| current(library, release, only));
            let pairs = pair_up([past, library], &old, &new);
            let diffs = pairs.par_iter().map(|&(old, new)| self.skill(past, old, new, release));
            let mut diffs: Vec<_> = diffs.collect::<Result<_>>()?;
            diffs.retain(|it| {
                !it.changes.is_empty() || it.from != it.to || it.text.as_ref().is_some_and(|text| !text.is_empty())
            });
            if diffs.is_empty() && past.config.search == library.config.search {
                continue;
            }
            let after = if release { library.stable() } else { library.latest() };
            let mut before = if only.is_some() { after.clone() } else { View::default() };
            only.into_iter().for_each(|name| before.remove(name));
            old.iter().for_each(|definition| before.swap_in(definition));
            let mut changed = behaviour::diff([past, library], [&before, &after], &compared)?;
            changed.retain(|change| !scenarios.contains(change));
            scenarios.extend(changed);
            // A version that was written and released at once is told once.
            skills.retain(|latest| {
                !diffs.iter().any(|it| (&it.name, &it.from, &it.to) == (&latest.name, &latest.from, &latest.to))
            });
            skills.extend(diffs);
        }
        skills.sort_by(|a, b| a.name.cmp(&b.name));
        let report = report(Some(revision.into()), "working tree".into(), skills, scenarios, compared.len());
        Ok(DiffReport { scenario_edits: edits.edits, settings: library_settings::diff(past, library), ..report })
    }

    fn skill(
        &self,
        past: &Library,
        old: Option<&Definition>,
        new: Option<&Definition>,
        release: bool,
    ) -> Result<SkillDiff> {
        let whole = |level, message: &str| {
            let [before, after] = [old, new].map(|it| Value::from(it.map(Definition::label)));
            vec![Change { level, path: String::new(), before, after, message: message.into() }]
        };
        let [old_files, new_files] = [(past, old), (self.library, new)].map(|(library, definition)| match definition {
            Some(definition) => VersionFiles::read(library, definition),
            None => Ok(VersionFiles::default()),
        });
        let (old_files, new_files) = (old_files?, new_files?);
        let before = old.and_then(|it| it.skill.as_deref()).map(|skill| (skill, &old_files.bundle));
        let after = new.and_then(|it| it.skill.as_deref()).map(|skill| (skill, &new_files.bundle));
        let is_untouched = old.is_some() && old_files.is_same_as(&new_files);
        let changes = match (before, after) {
            (Some(before), Some(after)) => changes_with_bundles(before, after),
            (_, None) if new.is_none() => whole(Level::Major, "removes the skill"),
            (None, None) if is_untouched => Vec::new(),
            (_, None) => whole(Level::Major, "cannot be read; `skillbook lint` says why"),
            (None, Some(_)) if old.is_none() => whole(Level::Minor, "adds the skill"),
            (None, Some(_)) => whole(Level::Minor, "can be read again"),
        };
        let abilities = match after {
            Some(after) if !is_untouched => abilities::gained(before, after),
            _ => Vec::new(),
        };
        let text = self.with_text.then(|| lines::unified_diff(&old_files, &new_files));
        let [from, to] = [old, new].map(|it| it.map(|it| it.version.clone()));
        let name = new.or(old).map(|it| it.name.clone()).unwrap_or_default();
        Ok(SkillDiff { name, from, to, release, required_bump: required_bump(&changes), abilities, changes, text })
    }
}

/// The stable or the latest definitions. Outside a tree the latest are all the folders, even two with one name.
fn current<'a>(library: &'a Library, release: bool, only: Option<&str>) -> Vec<&'a Definition> {
    let mut definitions: Vec<_> = if release {
        library.definitions().filter(|it| library.standing(it) == Standing::Stable).collect()
    } else if library.layout.is_tree() {
        library.names().filter_map(|name| library.latest_of(name)).collect()
    } else {
        library.definitions().filter(|it| !it.is_only_in_git()).collect()
    };
    definitions.retain(|definition| only.is_none_or(|name| definition.name == name));
    definitions
}

type Pair<'a> = (Option<&'a Definition>, Option<&'a Definition>);

/// A skill is followed through a move to another folder, or through a new name.
fn pair_up<'a>([past, library]: [&Library; 2], old: &[&'a Definition], new: &[&'a Definition]) -> Vec<Pair<'a>> {
    let mut alignment = Alignment::new(old.len(), new.len());
    for (by_name, by_folder) in [(true, true), (true, false), (false, true)] {
        let key = |library, it: &'a Definition| {
            Some((by_name.then_some(&it.name), by_folder.then(|| within(library, &it.folder))))
        };
        alignment.pair_by(|at| key(past, old[at]), |at| key(library, new[at]));
    }
    let kept_or_added = new.iter().zip(&alignment.backward).map(|(new, was)| (was.map(|at| old[at]), Some(*new)));
    kept_or_added.chain(alignment.removed().map(|at| (Some(old[at]), None))).collect()
}

fn within<'a>(library: &Library, path: &'a Path) -> &'a Path {
    path.strip_prefix(&library.layout.root).unwrap_or(path)
}

fn report(
    from: Option<String>,
    to: String,
    skills: Vec<SkillDiff>,
    scenarios: Vec<ScenarioChange>,
    compared: usize,
) -> DiffReport {
    let changes = skills
        .iter()
        .flat_map(|it| it.changes.iter().map(|change| SkillChange { skill: it.name.clone(), change: change.clone() }));
    let abilities = skills.iter().flat_map(|it| {
        it.abilities.iter().map(|ability| SkillAbility { skill: it.name.clone(), ability: ability.clone() })
    });
    let required_bump = skills.iter().filter_map(|skill| skill.required_bump).max();
    DiffReport {
        from,
        to,
        required_bump,
        abilities: abilities.collect(),
        changes: changes.collect(),
        scenarios,
        skills,
        scenario_edits: Vec::new(),
        settings: Vec::new(),
        compared,
    }
}
