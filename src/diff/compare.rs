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
use super::files::SkillWithFiles;
use super::library_settings::{self, SettingChange};
use super::lines::{self, VersionFiles};
use super::scenario_edits::{self, ScenarioEdit};
use super::{Change, Level, changes_with_bundles, required_bump};
use crate::library::{Definition, Library, Standing, View, parse_version};
use crate::replay::{Scenario, Suite};
use crate::report::phrase::quote;
use crate::report::{Error, Result};

pub struct DiffReport {
    /// A version or a revision. Missing for a skill that has no release.
    pub from: Option<String>,
    pub to: String,
    pub required_bump: Option<Level>,
    /// The new abilities of every skill.
    pub abilities: Vec<SkillAbility>,
    /// The changes to every skill.
    pub changes: Vec<SkillChange>,
    pub scenarios: Vec<ScenarioChange>,
    pub skills: Vec<SkillDiff>,
    /// Empty unless the comparison is with a revision.
    pub scenario_edits: Vec<ScenarioEdit>,
    /// Empty unless the comparison is with a revision.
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

impl SkillDiff {
    fn has_difference(&self) -> bool {
        !self.changes.is_empty() || self.from != self.to || self.text.as_ref().is_some_and(|text| !text.is_empty())
    }

    fn has_same_versions(&self, other: &Self) -> bool {
        self.name == other.name && self.from == other.from && self.to == other.to
    }
}

/// Which version of each skill is compared with its past.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Track {
    Latest,
    Stable,
}

pub struct Differ<'a> {
    pub library: &'a Library,
    pub suite: &'a Suite,
    /// Whether to compare the files line by line too.
    pub with_text: bool,
}

impl Differ<'_> {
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
        let new = match to {
            Some(version) => library.require(name, &version)?,
            None => library.select(name)?,
        };
        let from = from.or_else(|| default_baseline(library, name, &new.version));
        let old = from.map(|version| library.require(name, &version)).transpose()?;
        if let Some(old) = old {
            old.usable()?;
        }
        new.usable()?;

        let mut before = library.stable();
        before.remove(name);
        if let Some(old) = old {
            before.swap_in(old);
        }
        let mut after = library.stable();
        after.swap_in(new);

        let compared: Vec<_> = self.suite.scenarios.iter().collect();
        let scenarios = behaviour::diff([library, library], [&before, &after], &compared)?;
        let skills = vec![self.skill(library, old, Some(new), Track::Latest)?];
        Ok(report(old.map(|old| old.version.to_string()), new.version.to_string(), skills, scenarios, compared.len()))
    }

    /// The latest versions then and now, and the released ones. `only` is one skill as typed.
    pub fn revision(&self, revision: &str, only: Option<&str>) -> Result<DiffReport> {
        let snapshot = self.library.at_revision(revision)?;
        let past = &super::number_drafts(snapshot.library.clone());
        let library = self.library;
        let only = only.map(|typed| name_in_either(past, library, typed)).transpose()?;
        let past_suite = Suite::load(past, &[]);
        let edits = scenario_edits::diff([past, library], [&past_suite, self.suite], only);
        // A removed scenario is run too, since it may be the very one that the change breaks.
        let compared: Vec<_> = self.suite.scenarios.iter().chain(edits.removed).collect();

        let (mut skills, mut scenarios) = self.track(past, Track::Latest, only, &compared)?;
        if library.state.is_some() {
            let (releases, mut changed) = self.track(past, Track::Stable, only, &compared)?;
            changed.retain(|change| !scenarios.contains(change));
            scenarios.extend(changed);
            // A version that was both written and released since the revision is reported once, as a release.
            skills.retain(|latest| !releases.iter().any(|release| release.has_same_versions(latest)));
            skills.extend(releases);
        }
        skills.sort_by(|a, b| a.name.cmp(&b.name));

        let report = report(Some(revision.into()), "working tree".into(), skills, scenarios, compared.len());
        Ok(DiffReport { scenario_edits: edits.edits, settings: library_settings::diff(past, library), ..report })
    }

    /// The skills that changed on one track, and the scenarios that go differently there.
    fn track(
        &self,
        past: &Library,
        track: Track,
        only: Option<&str>,
        scenarios: &[&Scenario],
    ) -> Result<(Vec<SkillDiff>, Vec<ScenarioChange>)> {
        let library = self.library;
        let [old, new] = [past, library].map(|library| current(library, track, only));
        let pairs = pair_up([past, library], &old, &new);
        let diffs = pairs.par_iter().map(|&(old, new)| self.skill(past, old, new, track));
        let mut diffs: Vec<_> = diffs.collect::<Result<_>>()?;
        diffs.retain(SkillDiff::has_difference);
        if diffs.is_empty() && past.config.search == library.config.search {
            return Ok((diffs, Vec::new()));
        }

        let after = match track {
            Track::Latest => library.latest(),
            Track::Stable => library.stable(),
        };
        let mut before = View::default();
        if let Some(name) = only {
            before = after.clone();
            before.remove(name);
        }
        for definition in &old {
            before.swap_in(definition);
        }
        Ok((diffs, behaviour::diff([past, library], [&before, &after], scenarios)?))
    }

    fn skill(
        &self,
        past: &Library,
        old: Option<&Definition>,
        new: Option<&Definition>,
        track: Track,
    ) -> Result<SkillDiff> {
        let old_files = VersionFiles::read_or_empty(past, old)?;
        let new_files = VersionFiles::read_or_empty(self.library, new)?;
        let before = with_files(old, &old_files);
        let after = with_files(new, &new_files);
        let is_untouched = old.is_some() && old_files.is_same_as(&new_files);

        let whole = |level, message: &str| {
            let [before, after] = [old, new].map(|definition| Value::from(definition.map(Definition::label)));
            vec![Change { level, path: String::new(), before, after, message: message.into() }]
        };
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
        Ok(SkillDiff {
            name: new.or(old).map(|definition| definition.name.clone()).unwrap_or_default(),
            from: old.map(|old| old.version.clone()),
            to: new.map(|new| new.version.clone()),
            release: track == Track::Stable,
            required_bump: required_bump(&changes),
            abilities,
            changes,
            text: self.with_text.then(|| lines::unified_diff(&old_files, &new_files)),
        })
    }
}

/// The version that `new` is compared with when the user names no other.
fn default_baseline(library: &Library, name: &str, new: &Version) -> Option<Version> {
    if library.state.is_some() {
        return library.releases(name)?.stable.clone();
    }
    // With no release state the latest is stable, and would be compared with itself.
    library.versions_of(name).iter().map(|definition| definition.version.clone()).rfind(|version| version < new)
}

/// The skill may since have been removed. If neither library knows the name, the error is today's.
fn name_in_either<'a>(past: &'a Library, library: &'a Library, typed: &str) -> Result<&'a str> {
    library.name_of(typed).or_else(|error| past.name_of(typed).or(Err(error)))
}

/// Nothing for a version that is missing or can't be read.
fn with_files<'a>(definition: Option<&'a Definition>, files: &'a VersionFiles) -> Option<SkillWithFiles<'a>> {
    Some(SkillWithFiles { skill: definition?.skill.as_deref()?, files: &files.bundle })
}

/// Outside a tree, the latest definitions are all the folders, even two with one name.
fn current<'a>(library: &'a Library, track: Track, only: Option<&str>) -> Vec<&'a Definition> {
    let mut definitions: Vec<_> = match track {
        Track::Stable => {
            library.definitions().filter(|definition| library.standing(definition) == Standing::Stable).collect()
        }
        Track::Latest if library.layout.is_tree() => {
            library.names().filter_map(|name| library.latest_of(name)).collect()
        }
        Track::Latest => library.definitions().filter(|definition| !definition.is_only_in_git()).collect(),
    };
    definitions.retain(|definition| only.is_none_or(|name| definition.name == name));
    definitions
}

type OldAndNew<'a> = (Option<&'a Definition>, Option<&'a Definition>);

/// A skill is followed through a move to another folder, or through a new name.
fn pair_up<'a>([past, library]: [&Library; 2], old: &[&'a Definition], new: &[&'a Definition]) -> Vec<OldAndNew<'a>> {
    let mut alignment = Alignment::new(old.len(), new.len());
    let old_folder = |at: usize| within(past, &old[at].folder);
    let new_folder = |at: usize| within(library, &new[at].folder);
    alignment.pair_by(|at| Some((&old[at].name, old_folder(at))), |at| Some((&new[at].name, new_folder(at))));
    alignment.pair_by(|at| Some(&old[at].name), |at| Some(&new[at].name));
    alignment.pair_by(|at| Some(old_folder(at)), |at| Some(new_folder(at)));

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
    let mut changes = Vec::new();
    let mut abilities = Vec::new();
    for skill in &skills {
        for change in &skill.changes {
            changes.push(SkillChange { skill: skill.name.clone(), change: change.clone() });
        }
        for ability in &skill.abilities {
            abilities.push(SkillAbility { skill: skill.name.clone(), ability: ability.clone() });
        }
    }
    let required_bump = skills.iter().filter_map(|skill| skill.required_bump).max();
    DiffReport {
        from,
        to,
        required_bump,
        abilities,
        changes,
        scenarios,
        skills,
        scenario_edits: Vec::new(),
        settings: Vec::new(),
        compared,
    }
}
