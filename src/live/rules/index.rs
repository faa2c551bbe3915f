//! Which skills name which tools, kept in the cache so that judging a call reads only the skills that bear on it.
//!
//! It is replaced only after the whole library has been read without fault, so it is also the last good state.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;
use std::{env, fs};

use rayon::prelude::*;
use semver::Version;
use serde::{Deserialize, Serialize};

use super::Selection;
use crate::diff;
use crate::exchange::slug;
use crate::library::write::replace_derived_file;
use crate::library::{Covering, Edition, FileState, Layout, Library, Stamp, View, hash};
use crate::load::{Lineup, find_profile};
use crate::policy::{Unlisted, tool_names};
use crate::report::{Error, Result};
use crate::skill::Skill;

#[derive(Serialize, Deserialize)]
pub struct ToolIndex {
    /// The library's root, as the process that built the index spelt it. The editions' paths begin with it.
    pub root: PathBuf,
    stamp: Option<Stamp>,
    /// Covers what the stamp does not: the settings, the tools and this program.
    settings_digest: u64,
    pub unlisted: Unlisted,
    pub read_only: HashSet<String>,
    skills: BTreeMap<String, IndexedSkill>,
    /// The skills with constraints, by each other name under which a host may invoke them.
    aliases: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Default, Serialize, Deserialize)]
struct IndexedSkill {
    /// Missing for a new skill that is only a canary.
    current: Option<Version>,
    /// A flag chose the version, so no session has another.
    is_fixed: bool,
    in_profile: bool,
    versions: Vec<IndexedVersion>,
}

#[derive(Serialize, Deserialize)]
pub struct IndexedVersion {
    pub edition: Edition,
    tools: BTreeSet<String>,
    callees: BTreeSet<String>,
}

impl ToolIndex {
    pub fn stored(layout: &Layout, selection: &Selection) -> Option<Self> {
        serde_json::from_slice(&fs::read(file(layout, selection).ok()?).ok()?).ok()
    }

    pub fn is_current(&self, layout: &Layout) -> bool {
        self.settings_digest == settings_digest(layout)
            && self.stamp.as_ref().is_some_and(|stamp| layout.is_as_stamped(stamp))
    }

    /// Reads the whole library. It fails if any skill that is selected cannot be read, as that one might object.
    pub fn build(layout: &Layout, selection: &Selection) -> Result<Self> {
        let has_drafts = selection.latest || !selection.with.is_empty();
        let stamp = layout.stamp(if has_drafts { Covering::DraftsToo } else { Covering::Releases });
        let settings_digest = settings_digest(layout);
        let library = diff::number_drafts(Library::open(layout.clone())?);
        let tools = library.tools()?.into_iter().flat_map(|tools| &tools.by_name);
        let read_only = tools.filter(|(_, tool)| tool.read_only).map(|(name, _)| name.clone()).collect();
        let skills = list_skills(&library, selection)?;
        let unlisted = library.config.guard.unlisted;
        let aliases = list_aliases(&library);
        let index = Self { root: layout.root.clone(), stamp, settings_digest, unlisted, read_only, skills, aliases };

        index.store(&library, layout, selection);
        Ok(index)
    }

    /// Failures are ignored: a cache that can't be written only costs time, and leaves less to fall back on.
    fn store(&self, library: &Library, layout: &Layout, selection: &Selection) {
        self.skills.par_iter().flat_map_iter(|(_, indexed)| &indexed.versions).for_each(|entry| {
            if let Ok(skill) = intact(library, &entry.edition) {
                entry.edition.keep_copy(layout, &skill);
            }
        });
        if let (Ok(file), Ok(bytes)) = (file(layout, selection), serde_json::to_vec(self)) {
            replace_derived_file(&file, &bytes).ok();
        }
    }

    /// The skills that these names are aliases of. A skill's own name is never taken as an alias.
    pub fn meant_by(&self, names: &BTreeSet<String>) -> Vec<&String> {
        let foreign = names.iter().filter(|name| !self.skills.contains_key(*name));
        foreign.filter_map(|name| self.aliases.get(name)).flatten().collect()
    }

    /// Keeps the session's versions that differ from the current ones and may still be used.
    pub fn differing(&self, mut versions: Lineup) -> Lineup {
        versions.retain(|name, version| {
            let Some(indexed) = self.skills.get(name) else { return false };
            !indexed.is_fixed && indexed.current.as_ref() != Some(version) && indexed.entry(version).is_some()
        });
        versions
    }

    /// The skills of a session that has these versions: those of the profile, and those that they call.
    pub fn live(&self, own: &Lineup) -> Vec<&IndexedVersion> {
        let mut entries = Vec::new();
        let mut in_profile = HashSet::new();
        for (name, indexed) in &self.skills {
            let version = own.get(name).or(indexed.current.as_ref());
            entries.extend(version.and_then(|version| indexed.entry(version)));
            if indexed.in_profile {
                in_profile.insert(name.as_str());
            }
        }
        with_callees(entries, in_profile)
    }
}

/// The skills that may name the tool, with their callers and callees.
pub fn bearing_on<'a>(entries: Vec<&'a IndexedVersion>, called: &str) -> Vec<&'a IndexedVersion> {
    let naming_it = entries.iter().filter(|entry| entry.names_tool(called));
    let mut names: HashSet<&str> = naming_it.map(|entry| entry.name()).collect();
    loop {
        let known = names.len();
        for entry in &entries {
            if entry.callees.iter().any(|callee| names.contains(callee.as_str())) {
                names.insert(entry.name());
            }
        }
        if names.len() == known {
            return with_callees(entries, names);
        }
    }
}

/// The entries that have these names, and all that those call.
fn with_callees<'a>(mut entries: Vec<&'a IndexedVersion>, mut names: HashSet<&'a str>) -> Vec<&'a IndexedVersion> {
    loop {
        let known = names.len();
        for entry in &entries {
            if !entry.callees.is_empty() && names.contains(entry.name()) {
                names.extend(entry.callees.iter().map(String::as_str));
            }
        }
        if names.len() == known {
            entries.retain(|entry| names.contains(entry.name()));
            return entries;
        }
    }
}

impl IndexedSkill {
    fn entry(&self, version: &Version) -> Option<&IndexedVersion> {
        self.versions.iter().find(|entry| entry.edition.version == *version)
    }

    fn add(&mut self, edition: Edition, skill: &Skill) {
        let tools = skill.tools_named().into_iter().map(String::from).collect();
        self.versions.push(IndexedVersion { edition, tools, callees: skill.callees().map(String::from).collect() });
    }
}

impl IndexedVersion {
    fn name(&self) -> &str {
        &self.edition.name
    }

    fn names_tool(&self, called: &str) -> bool {
        tool_names(called).any(|name| self.tools.contains(name))
    }
}

fn list_skills(library: &Library, selection: &Selection) -> Result<BTreeMap<String, IndexedSkill>> {
    let profile = selection.profile.as_deref().map(|name| find_profile(&library.config, name)).transpose()?;
    let mut view: View = if selection.latest { library.latest() } else { library.stable() };
    let mut named = HashSet::new();
    for typed in profile.iter().flat_map(|profile| &profile.skills) {
        let (name, pin) = library.target(typed)?;
        named.insert(name);
        // As in `load`, a pin to a draft or to a withdrawn version is ignored.
        let pinned = pin.and_then(|version| library.definition(name, &version));
        if let Some(definition) = pinned.filter(|definition| library.may_be_pinned(definition)) {
            view.swap_in(definition);
        }
    }
    let mut fixed = HashSet::new();
    for typed in &selection.with {
        let definition = library.select(typed)?;
        fixed.insert(&definition.name);
        view.swap_in(definition);
    }
    if let Some(gap) = view.gaps.first() {
        return Err(unreadable(&gap.name, gap.error.clone()));
    }

    let in_profile = |skill: &Skill| match profile {
        Some(profile) => named.contains(skill.name.as_str()) || skill.tags.iter().any(|tag| profile.tags.contains(tag)),
        None => true,
    };
    let mut skills = BTreeMap::<String, IndexedSkill>::new();
    for skill in view.skills() {
        let edition = library.edition(&skill.name, &skill.version);
        library.intact(&edition).map_err(|error| unreadable(&skill.name, error))?;
        let indexed = skills.entry(skill.name.clone()).or_default();
        indexed.current = Some(skill.version.clone());
        indexed.is_fixed = selection.latest || fixed.contains(&skill.name);
        indexed.in_profile = in_profile(skill);
        indexed.add(edition, skill);
    }
    // The canaries and the earlier versions, which sessions may have.
    for edition in library.editions() {
        let Ok(skill) = intact(library, &edition).or_else(|_| edition.read_copy(&library.layout)) else { continue };
        let indexed = skills.entry(edition.name.clone()).or_default();
        if indexed.current.is_none() {
            indexed.in_profile |= in_profile(&skill);
        }
        if indexed.entry(&edition.version).is_none() {
            indexed.add(edition, &skill);
        }
    }
    Ok(skills)
}

/// A host knows a skill by its folder, which `export` or the user may have named otherwise.
fn list_aliases(library: &Library) -> BTreeMap<String, BTreeSet<String>> {
    let mut aliases = BTreeMap::<String, BTreeSet<String>>::new();
    for definition in library.definitions() {
        if definition.skill.as_ref().is_none_or(|skill| skill.constraints.is_empty()) {
            continue;
        }
        let folder = definition.folder.file_name().map(|name| name.to_string_lossy().into_owned());
        for alias in folder.into_iter().chain([slug(&definition.name)]).filter(|alias| *alias != definition.name) {
            aliases.entry(alias).or_default().insert(definition.name.clone());
        }
    }
    aliases
}

fn intact(library: &Library, edition: &Edition) -> Result<Arc<Skill>> {
    library.intact(edition)?.usable().cloned()
}

pub fn unreadable(skill: &str, cause: Error) -> Error {
    Error { message: format!("the skill `{skill}` cannot be read: {}", cause.message), ..cause }
}

fn file(layout: &Layout, selection: &Selection) -> Result<PathBuf> {
    Ok(layout.loader_cache()?.join("rules").join(hash::file_name(&format!("{selection:?}"))))
}

fn settings_digest(layout: &Layout) -> u64 {
    let mut hasher = DefaultHasher::new();
    for file in [layout.config_file(), layout.tools_file()] {
        fs::read(file).map_err(|cause| cause.kind()).hash(&mut hasher);
    }
    // Another build may read skills differently.
    env::current_exe().ok().and_then(|program| FileState::of(&program)).hash(&mut hasher);
    hasher.finish()
}
