//! A view is one version of each skill: what an agent would have.

use std::collections::BTreeSet;
use std::sync::Arc;

use semver::Version;

use super::{Definition, Library, State, Tools};
use crate::policy::{Policy, Unlisted};
use crate::report::Error;
use crate::report::phrase::quote;
use crate::skill::Skill;

#[derive(Debug, Clone, Default)]
pub struct View {
    /// Sorted by name.
    skills: Vec<Arc<Skill>>,
    /// Skills that belong in the view but cannot be read. A verdict must never pass over one.
    pub gaps: Vec<Gap>,
    /// Skills that are here only because another calls them: they take no input, and are never persistent.
    only_called: BTreeSet<String>,
}

#[derive(Debug, Clone)]
pub struct Gap {
    pub name: String,
    pub error: Error,
}

impl View {
    /// Sorted by name.
    pub fn skills(&self) -> &[Arc<Skill>] {
        &self.skills
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Skill>> {
        self.position(name).ok().map(|position| &self.skills[position])
    }

    /// Like `get`, for a flow that runs another skill.
    pub fn find(&self, name: &str) -> Option<&Skill> {
        self.get(name).map(Arc::as_ref)
    }

    /// Like `get`, but an agent may know a skill by the name that `export` gives it, by its folder, or as `plugin:name`.
    pub fn known_to_agents_as(&self, name: &str) -> Option<&Arc<Skill>> {
        let exported = |name: &str| name.replace('_', "-").to_ascii_lowercase();
        let bare = name.rsplit(':').next().unwrap_or(name);
        self.get(name)
            .or_else(|| self.get(bare))
            .or_else(|| self.skills.iter().find(|skill| exported(&skill.name) == exported(bare)))
            .or_else(|| {
                self.skills
                    .iter()
                    .find(|skill| skill.folder().is_some_and(|folder| folder.file_name() == Some(bare.as_ref())))
            })
    }

    /// Whether an agent can be given the skill for its own sake.
    pub fn offers(&self, name: &str) -> bool {
        self.get(name).is_some() && !self.only_called.contains(name)
    }

    fn offered(&self) -> impl Iterator<Item = &Arc<Skill>> {
        self.skills.iter().filter(|skill| !self.only_called.contains(&skill.name))
    }

    pub fn persistent(&self) -> Vec<&Skill> {
        self.offered().filter(|skill| skill.persistent).map(Arc::as_ref).collect()
    }

    /// Those that an input can be routed to, sorted by name.
    pub fn competing(&self) -> Vec<&Arc<Skill>> {
        self.offered().filter(|skill| !skill.persistent && !skill.manual).collect()
    }

    /// These names, and those of all the skills that they call, directly or not.
    pub fn reach<'a>(&'a self, names: impl IntoIterator<Item = &'a str>) -> BTreeSet<&'a str> {
        let mut waiting = Vec::from_iter(names);
        let mut reached = BTreeSet::new();
        while let Some(name) = waiting.pop() {
            if reached.insert(name) {
                waiting.extend(self.find(name).into_iter().flat_map(Skill::callees));
            }
        }
        reached
    }

    /// The view of a profile that lacks these skills. One that a remaining skill calls stays, only to be called.
    pub fn without(&self, outside: &BTreeSet<String>) -> Self {
        if outside.is_empty() {
            return self.clone();
        }
        let kept = self.reach(self.skills.iter().map(|skill| &*skill.name).filter(|name| !outside.contains(*name)));
        Self {
            skills: kept.iter().filter_map(|name| self.get(name)).cloned().collect(),
            gaps: self.gaps.clone(),
            only_called: kept.into_iter().filter(|name| outside.contains(*name)).map(String::from).collect(),
        }
    }

    /// What these skills allow an agent to call.
    pub fn policy(&self, tools: Option<&Tools>, unlisted: Unlisted) -> Policy {
        let catalogue = tools.iter().flat_map(|tools| &tools.by_name);
        let read_only = catalogue.filter(|(_, tool)| tool.read_only).map(|(name, _)| name.clone());
        Policy::new(self.skills.iter().cloned(), read_only.collect(), unlisted)
    }

    /// Adds the skill, in place of any other version of it.
    pub fn insert(&mut self, skill: Arc<Skill>) {
        self.gaps.retain(|gap| gap.name != skill.name);
        match self.position(&skill.name) {
            Ok(position) => self.skills[position] = skill,
            Err(position) => self.skills.insert(position, skill),
        }
    }

    /// Like `insert`, but a definition that cannot be read leaves a gap.
    pub fn swap_in(&mut self, definition: &Definition) {
        match definition.usable() {
            Ok(skill) => self.insert(Arc::clone(skill)),
            Err(error) => {
                self.remove(&definition.name);
                self.gaps.push(Gap { name: definition.name.clone(), error });
            }
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.gaps.retain(|gap| gap.name != name);
        if let Ok(position) = self.position(name) {
            self.skills.remove(position);
        }
    }

    /// Whether both hold the very same definitions.
    pub fn same_as(&self, other: &Self) -> bool {
        self.skills.iter().map(Arc::as_ptr).eq(other.skills.iter().map(Arc::as_ptr))
    }

    fn position(&self, name: &str) -> Result<usize, usize> {
        self.skills.binary_search_by(|skill| skill.name.as_str().cmp(name))
    }
}

impl FromIterator<Arc<Skill>> for View {
    fn from_iter<I: IntoIterator<Item = Arc<Skill>>>(skills: I) -> Self {
        let mut view = Self::default();
        for skill in skills {
            view.insert(skill);
        }
        view
    }
}

impl Library {
    /// Each skill's stable version. With no release state, that is its latest.
    pub fn stable(&self) -> View {
        match &self.state {
            Some(state) => self.stable_in(state),
            None => self.latest(),
        }
    }

    pub fn stable_in(&self, state: &State) -> View {
        let mut view = View::default();
        for (name, releases) in &state.skills {
            let Some(version) = &releases.stable else { continue };
            match self.definition(name, version) {
                Some(definition) => view.swap_in(definition),
                None => view.gaps.push(Gap { name: name.clone(), error: self.gone(name, version) }),
            }
        }
        view
    }

    /// The view of a session that is in every canary.
    pub fn canaries_in(&self, state: &State) -> View {
        let mut view = self.stable_in(state);
        for (name, releases) in &state.skills {
            if let Some(canary) = &releases.canary
                && let Some(definition) = self.definition(name, &canary.version)
            {
                view.swap_in(definition);
            }
        }
        view
    }

    /// Each skill's highest version that is not withdrawn, drafts included.
    pub fn latest(&self) -> View {
        let mut view = View::default();
        for definition in self.names().filter_map(|name| self.latest_of(name)) {
            view.swap_in(definition);
        }
        view
    }

    pub fn latest_of(&self, name: &str) -> Option<&Definition> {
        let releases = self.releases(name);
        if releases.is_some_and(|releases| releases.retired) {
            return None;
        }
        let withdrawn = |version| releases.is_some_and(|releases| releases.withdrawn.contains(version));
        let highest = self.versions_of(name).iter().rfind(|definition| !withdrawn(&definition.version))?;
        self.definition(name, &highest.version)
    }

    /// The error for a live version that has no file.
    pub fn gone(&self, name: &str, version: &Version) -> Error {
        let label = format!("{name}@{version}");
        let mut error = if self.layout.is_in_place() {
            self.not_in_git(&label)
        } else {
            let hint = match self.name_in_folder(name) {
                Some(real) => format!("that is a folder's name: key the entry by the skill's, {}", quote(real)),
                None => "restore the file from git, or leave that version with `skillbook rollback`".into(),
            };
            Error::new(format!("{} is released, but its file is gone", quote(&label))).hint(hint)
        };
        let is_stable = self.releases(name).is_some_and(|releases| releases.stable.as_ref() == Some(version));
        let key = if is_stable { "stable" } else { "canary" };
        error.location = self.state.as_ref().and_then(|state| state.locate(name, key));
        error
    }
}
