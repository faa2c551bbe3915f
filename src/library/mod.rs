//! The tree on disk: its definitions, release state, settings and tools, and the views made from them.

pub mod candidates;
pub mod config;
mod definition;
pub mod discover;
mod edition;
pub mod files;
pub mod git;
pub mod hash;
mod in_place;
mod integrity;
mod layout;
pub mod limits;
pub mod litter;
pub mod lock;
mod manual;
mod merge;
mod misplaced;
pub mod mode;
mod names;
pub mod plugins;
mod registry;
mod resemblance;
mod revision;
pub mod scaffold;
mod select;
pub mod sidecar;
mod stamp;
mod state;
mod state_text;
pub mod tools;
mod transaction;
mod view;
mod weights;
pub mod write;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::sync::OnceLock;

use semver::Version;

pub use config::{Config, SearchConfig};
pub use definition::Definition;
pub use edition::Edition;
pub use in_place::Replacement;
pub use layout::{Form, Layout};
pub use select::parse_version;
pub use stamp::{Covering, FileState, Stamp};
pub use state::{Canary, ReleaseEvent, Releases, State};
pub use tools::Tools;
pub use transaction::Transaction;
pub use view::View;

use crate::report::{Error, Result};

#[derive(Debug, Clone)]
pub struct Library {
    pub layout: Layout,
    pub config: Config,
    /// Missing where there is no versions.json.
    pub state: Option<State>,
    /// What looks like a definition, or may hold one, but is not read.
    pub strays: Vec<Error>,
    /// Each skill's definitions, lowest version first.
    skills: BTreeMap<String, Vec<Definition>>,
    /// The skills' names by the last part of their folder's path.
    by_folder: OnceLock<HashMap<OsString, BTreeSet<String>>>,
    tools: OnceLock<Result<Option<Tools>>>,
    /// Worked out only if a release in place is missing.
    absence: OnceLock<in_place::Absence>,
}

/// Where a version is in its life.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Draft,
    Canary,
    Stable,
    /// Once released, or a draft that the stable version has passed.
    Superseded,
    Withdrawn,
}

impl Standing {
    /// Whether agents have it or may yet get it. The others are history, and are checked only for edits.
    pub fn is_current(self) -> bool {
        matches!(self, Self::Draft | Self::Canary | Self::Stable)
    }
}

impl Library {
    pub fn open(layout: Layout) -> Result<Self> {
        let config = Config::read(&layout.config_file())?;
        Self::open_with(layout, config)
    }

    /// Opens the library without reading its settings, which an emergency must not depend on.
    pub fn open_with(layout: Layout, config: Config) -> Result<Self> {
        let state_file = layout.state_file();
        let read_state = || {
            if !layout.is_plain() && state_file.exists() { State::read(&state_file).map(Some) } else { Ok(None) }
        };
        let (state, (mut definitions, strays)) = rayon::join(read_state, || read_definitions(&layout, &config));
        let state = state?;

        let absence = OnceLock::new();
        match (&layout.form, &state) {
            (Form::Tree, _) | (Form::Mirror, None) => {}
            (Form::Mirror, Some(state)) => plugins::qualify_in_mirror(&mut definitions, state),
            (Form::Plain(_), _) | (Form::InPlace { .. }, None) => {
                plugins::qualify(&mut definitions, &layout.root, None)
            }
            (Form::InPlace { .. }, Some(state)) => {
                plugins::qualify(&mut definitions, &layout.root, Some(state));
                definitions = in_place::with_releases(&layout, state, definitions, &absence);
            }
        }

        let mut skills = BTreeMap::<String, Vec<Definition>>::new();
        for definition in definitions {
            skills.entry(definition.name.clone()).or_default().push(definition);
        }
        // Of two copies of one version the first is used, and that must be the one with the constraints.
        for versions in skills.values_mut() {
            versions.sort_by(|a, b| a.version.cmp(&b.version).then_with(|| b.has_sidecar().cmp(&a.has_sidecar())));
        }
        Ok(Self { state, layout, config, strays, skills, by_folder: OnceLock::new(), tools: OnceLock::new(), absence })
    }

    /// A library with no skills, no tools and no state, in which to check a file that belongs to none.
    pub fn empty(layout: Layout, config: Config) -> Self {
        Self {
            layout,
            config,
            state: None,
            strays: Vec::new(),
            skills: BTreeMap::new(),
            by_folder: OnceLock::new(),
            tools: OnceLock::from(Ok(None)),
            absence: OnceLock::new(),
        }
    }

    /// The same files under another release state.
    pub fn with_state(&self, state: State) -> Self {
        Self {
            layout: self.layout.clone(),
            config: self.config.clone(),
            state: Some(state),
            strays: self.strays.clone(),
            skills: self.skills.clone(),
            by_folder: OnceLock::new(),
            tools: OnceLock::new(),
            absence: self.absence.clone(),
        }
    }

    /// Of the skills that have a file, sorted.
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.skills.keys().map(String::as_str)
    }

    pub fn definitions(&self) -> impl Iterator<Item = &Definition> + Clone {
        self.skills.values().flatten()
    }

    /// Lowest version first. Two files may claim one version, which lint reports.
    pub fn versions_of(&self, name: &str) -> &[Definition] {
        self.skills.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn definition(&self, name: &str, version: &Version) -> Option<&Definition> {
        let versions = self.versions_of(name);
        let position = versions.partition_point(|definition| definition.version < *version);
        versions.get(position).filter(|definition| definition.version == *version)
    }

    pub fn releases(&self, name: &str) -> Option<&Releases> {
        self.state.as_ref()?.skills.get(name)
    }

    /// The release state, for a job that makes no sense without one.
    pub fn require_state(&self) -> Result<&State> {
        self.layout.require_versioned()?;
        self.state.as_ref().ok_or_else(|| {
            Error::new("this library has no versions.json, so nothing is released")
                .hint("run `skillbook init` to make the latest versions stable")
        })
    }

    pub fn standing(&self, definition: &Definition) -> Standing {
        let version = &definition.version;
        if self.state.is_none() {
            let is_latest = self.versions_of(&definition.name).last().is_some_and(|last| last.version == *version);
            return if is_latest || !self.layout.is_tree() { Standing::Stable } else { Standing::Superseded };
        }
        let Some(releases) = self.releases(&definition.name) else { return Standing::Draft };
        if releases.stable.as_ref() == Some(version) {
            Standing::Stable
        } else if releases.live().any(|live| live == version) {
            Standing::Canary
        } else if releases.withdrawn.contains(version) {
            Standing::Withdrawn
        } else if releases.was_released(version) || releases.stable.as_ref().is_some_and(|stable| stable > version) {
            Standing::Superseded
        } else {
            Standing::Draft
        }
    }

    /// The versions that a `promote` could mean: a canary, and drafts above stable.
    pub fn waiting(&self, name: &str) -> impl Iterator<Item = &Definition> {
        self.versions_of(name)
            .iter()
            .filter(|definition| matches!(self.standing(definition), Standing::Draft | Standing::Canary))
    }

    /// Each skill's latest version, where that is a draft.
    pub fn latest_drafts(&self) -> impl Iterator<Item = &Definition> {
        self.names().filter_map(|name| self.latest_of(name)).filter(|latest| self.standing(latest) == Standing::Draft)
    }

    /// The tool catalogue, if there is one. It is read on first use, so only the jobs that need it can fail on it.
    pub fn tools(&self) -> Result<Option<&Tools>> {
        let tools = self.tools.get_or_init(|| Tools::source(&self.layout)?.as_ref().map(Tools::parse).transpose());
        tools.as_ref().map(Option::as_ref).map_err(Clone::clone)
    }
}

/// The definitions in the library's folders, and the strays among its files.
fn read_definitions(layout: &Layout, config: &Config) -> (Vec<Definition>, Vec<Error>) {
    let mut found = if layout.is_tree() {
        discover::versioned(&layout.definitions())
    } else {
        discover::plain(&layout.root, layout.skill_folders())
    };
    found.exclude(|path| config.excludes(path, &layout.root));
    (Definition::read_all(found.files), found.strays)
}
