//! The library as one request sees it: its session's versions, and a way round whatever can't be read.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use semver::Version;

use super::Loader;
use super::catalog::{Lineup, Offer, SkillListing};
use super::degradation::Degradation;
use crate::skill::Skill;

pub struct Visit<'a> {
    loader: &'a Loader,
    /// The versions that it has in place of the current ones.
    pub own: Lineup,
    pub degraded: RefCell<Vec<Degradation>>,
    /// How many skills came from a copy, came in an earlier version, or were skipped.
    pub fallbacks: Cell<usize>,
}

impl<'a> Visit<'a> {
    pub fn new(loader: &'a Loader, own: Lineup, degraded: Vec<Degradation>) -> Self {
        Self { loader, own, degraded: degraded.into(), fallbacks: Cell::new(0) }
    }

    pub fn in_profile(&self, name: &str) -> bool {
        self.wanted(name).is_some_and(|(listing, _)| listing.in_profile)
    }

    /// Whether a model may be told of the skill unasked.
    pub fn may_suggest(&self, name: &str) -> bool {
        self.suggestible(name).is_some()
    }

    /// The skill's offer, if a model may be told of it unasked.
    pub fn suggestible(&self, name: &str) -> Option<&Offer> {
        if !self.in_profile(name) {
            return None;
        }
        self.offer(name).filter(|offer| !offer.manual)
    }

    fn offer(&self, name: &str) -> Option<&Offer> {
        self.wanted(name).and_then(|(listing, version)| listing.offer(version))
    }

    pub fn persistent(&self) -> Vec<&str> {
        let is_persistent =
            |name: &&str| self.in_profile(name) && self.offer(name).is_some_and(|offer| offer.persistent);
        let candidates = self.loader.catalog.persistent.iter().chain(self.own.keys());
        let mut names: Vec<_> = candidates.map(String::as_str).filter(is_persistent).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// From its file, else from its last good copy, else in the stable version before it.
    pub fn skill(&self, name: &str) -> Option<Arc<Skill>> {
        let (listing, version) = self.wanted(name)?;
        let wanted = listing.offer(version)?;
        let mut fault = None;
        let shelf = &self.loader.shelf;
        let served = listing.chain(version).find_map(|offer| match shelf.get(&offer.edition, offer.from_copy) {
            Ok(skill) => Some(skill),
            Err(error) => {
                fault.get_or_insert(error);
                shelf.get(&offer.edition, true).ok()
            }
        });

        let is_substitute = listing.is_substitute && !self.own.contains_key(name);
        if fault.is_some() || wanted.from_copy || is_substitute {
            self.fallbacks.update(|count| count + 1);
        }
        let served_version = served.as_ref().map(|skill| &skill.version);
        let mut degraded = self.degraded.borrow_mut();
        if let Some(error) = fault {
            degraded.push(Degradation::unreadable(&wanted.edition, error.to_string(), served_version));
        } else if wanted.from_copy && !degraded.iter().any(|known| known.is_about(name, version)) {
            // The catalog reports only the live versions, and this may be one that only a session still has.
            degraded.push(Degradation::unreadable(&wanted.edition, "its file is gone or damaged", served_version));
        }
        served
    }

    pub fn callee(&self, name: &str) -> Option<Arc<Skill>> {
        let complain = |obstacle: &str| {
            let message = format!("{name} is called by a loaded skill, but {obstacle}");
            self.degraded.borrow_mut().push(Degradation::Other(message));
        };
        if self.wanted(name).is_none() {
            complain("is not live");
        }
        if self.offer(name).is_some_and(|offer| offer.manual) {
            complain("only a person may start it");
        }
        self.skill(name)
    }

    /// Why `skill` gave nothing for this name.
    pub fn why_missing(&self, name: &str) -> String {
        let degraded = self.degraded.borrow();
        match degraded.iter().rfind(|known| known.subject().is_some_and(|(skill, _)| skill == name)) {
            Some(degradation) => degradation.message(),
            None => format!("{name} cannot be served now"),
        }
    }

    fn wanted(&self, name: &str) -> Option<(&SkillListing, &Version)> {
        let listing = self.loader.catalog.skills.get(name)?;
        Some((listing, self.own.get(name).or(listing.current.as_ref())?))
    }
}
