//! One state of a library, ready to answer.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, PoisonError};

use indexmap::IndexMap;
use rayon::prelude::*;
use semver::Version;

use super::catalog::{Catalog, Lineup, SkillListing};
use super::session::SessionFiles;
use super::shelf::Shelf;
use super::{LoaderSettings, degradation, survey};
use crate::library::config::Profile;
use crate::library::{Config, Covering, Layout, Library, View};
use crate::report::phrase::{did_you_mean, list, quote};
use crate::report::{Error, Result};
use crate::search::{BuiltRouter, Ranker, Router};
use crate::skill::{Skill, markdown};

/// How many indexes are kept for sessions whose versions route differently from the current ones.
const VARIANTS_KEPT: usize = 16;

pub struct Loader {
    pub layout: Layout,
    pub settings: LoaderSettings,
    pub shelf: Shelf,
    pub(super) catalog: Catalog,
    pub(super) sessions: SessionFiles,
    ranker: Arc<Ranker>,
    /// The most recently used last.
    variants: Mutex<IndexMap<Lineup, Arc<Ranker>>>,
}

impl Loader {
    /// Reads no skill, if no file has changed since a loader last did.
    pub fn open(layout: &Layout, settings: LoaderSettings, profile_name: Option<&str>) -> Result<Self> {
        let config = &settings.config;
        let profile = profile_name.map(|name| find_profile(config, name)).transpose()?;
        let mut inputs = DefaultHasher::new();
        (&layout.root, profile, settings.tools.as_ref().map(|tools| &tools.text)).hash(&mut inputs);
        let cache_name = format!("load {}", inputs.finish());
        let (ranker, catalog) = Ranker::cached(layout, config, &cache_name, Covering::Releases, || {
            let library = Library::open_with(layout.clone(), config.clone())?;
            let (catalog, view) = survey::survey(&library, &settings, profile)?;
            Ok(BuiltRouter { router: Router::new(&library, &view)?, note: catalog, may_be_kept: true })
        })?;
        Ok(Self {
            shelf: Shelf::new(layout, &config.load),
            sessions: SessionFiles::new(layout, &config.load, profile_name),
            layout: layout.clone(),
            ranker: Arc::new(ranker),
            variants: Mutex::default(),
            catalog,
            settings,
        })
    }

    /// The profile's skills, sorted.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let served = self.catalog.skills.iter().filter(|(_, listing)| listing.in_profile && listing.current.is_some());
        served.map(|(name, _)| name.as_str())
    }

    /// The skill that a host's `/command` stands for. The command may be the skill's name, its exported name or its
    /// folder's name. The last two may have a `plugin:` prefix.
    pub(super) fn known_to_hosts_as(&self, command: &str) -> Option<&str> {
        let exported = |name: &str| name.replace('_', "-").to_ascii_lowercase();
        let bare = command.rsplit(':').next().unwrap_or(command);
        let is_its_folder = |name: &&str| {
            let file = self.catalog.skills[*name].current_offer().and_then(|offer| offer.edition.path.as_deref());
            file.and_then(markdown::folder_of).is_some_and(|folder| folder.file_name() == Some(bare.as_ref()))
        };
        let by_name = self.names().find(|name| *name == command);
        by_name
            .or_else(|| self.names().find(|name| exported(name) == exported(bare)))
            .or_else(|| self.names().find(is_its_folder))
    }

    /// The error for a name that is not served. It gives away no manual-only skill.
    pub fn unknown_skill(&self, name: &str) -> Error {
        let is_manual = |name: &str| self.catalog.skills[name].current_offer().is_some_and(|offer| offer.manual);
        let hint = did_you_mean(name, self.names().filter(|name| !is_manual(name)));
        Error { hint, ..Error::new(format!("no skill named {} is served", quote(name))) }
    }

    /// Whether any version of this skill is live, in the profile or not.
    pub fn knows(&self, name: &str) -> bool {
        self.catalog.skills.contains_key(name)
    }

    pub fn is_empty(&self) -> bool {
        self.catalog.skills.is_empty()
    }

    pub fn version_of(&self, name: &str) -> Option<Version> {
        self.catalog.skills.get(name)?.current.clone()
    }

    /// Changes whenever the current version of some skill does.
    pub fn lineup_id(&self) -> &str {
        &self.catalog.lineup_id
    }

    pub fn persistent(&self) -> &[String] {
        &self.catalog.persistent
    }

    pub fn degraded(&self) -> Vec<String> {
        degradation::messages(&self.catalog.degraded)
    }

    /// Reads a skill ahead of need, if there is room for it.
    pub fn preload(&self, name: &str) -> Option<Arc<Skill>> {
        self.shelf.stock(self.catalog.skills.get(name)?.current_offer()?)
    }

    /// The skill as it is on disk at this moment, for a caller that goes on to read the files beside it.
    pub fn verify_again(&self, skill: &Skill) -> Result<Arc<Skill>> {
        let offer = self.catalog.skills.get(&skill.name).and_then(|listing| listing.offer(&skill.version));
        let edition = &offer.ok_or_else(|| Error::new(format!("{} has changed", skill.label())))?.edition;
        edition.read(&self.layout).or_else(|error| edition.read_copy(&self.layout).map_err(|_| error))
    }

    /// The index for a session that has these versions in place of the current ones.
    pub(super) fn ranker(&self, own: &Lineup) -> Result<Arc<Ranker>> {
        let mut differing = own.clone();
        differing.retain(|name, version| {
            let listing = self.catalog.skills.get(name).filter(|listing| listing.in_profile);
            listing.is_some_and(|listing| listing.routes_differently(version))
        });
        if differing.is_empty() {
            return Ok(Arc::clone(&self.ranker));
        }
        let mut variants = self.variants.lock().unwrap_or_else(PoisonError::into_inner);
        let ranker = match variants.shift_remove(&differing) {
            Some(ranker) => ranker,
            None => Arc::new(Router::of(&self.layout, &self.settings.config, &self.view(&differing))?.into_ranker()),
        };
        if variants.len() == VARIANTS_KEPT {
            variants.shift_remove_index(0);
        }
        variants.insert(differing, Arc::clone(&ranker));
        Ok(ranker)
    }

    fn view(&self, own: &Lineup) -> View {
        let read = |(name, listing): (&String, &SkillListing)| {
            if !listing.in_profile {
                return None;
            }
            let wanted = own.get(name).or(listing.current.as_ref())?;
            let mut editions = listing.chain(wanted).map(|offer| &offer.edition);
            editions.find_map(|edition| edition.read(&self.layout).or_else(|_| edition.read_copy(&self.layout)).ok())
        };
        self.catalog.skills.par_iter().filter_map(read).collect::<Vec<_>>().into_iter().collect()
    }
}

pub fn find_profile<'a>(config: &'a Config, name: &str) -> Result<&'a Profile> {
    config.profiles.get(name).ok_or_else(|| {
        let known = || config.profiles.keys().map(String::as_str);
        let hint = did_you_mean(name, known()).unwrap_or_else(|| {
            if config.profiles.is_empty() {
                "add it under `profiles` in the library's settings".into()
            } else {
                format!("the profiles are {}", list(known()))
            }
        });
        Error::new(format!("there is no profile named {}", quote(name))).hint(hint)
    })
}
