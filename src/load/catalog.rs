//! What may be served, without the skills themselves. It is cached beside the router's index.

use std::collections::BTreeMap;

use semver::Version;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::degradation::Degradation;
use crate::library::Edition;

/// One version for each skill, by name.
pub type Lineup = BTreeMap<String, Version>;

#[derive(Default, Serialize, Deserialize)]
pub struct Catalog {
    pub skills: BTreeMap<String, SkillListing>,
    /// The persistent skills of the profile.
    pub persistent: Vec<String>,
    pub canaries: Vec<RunningCanary>,
    /// Tells this catalog's current versions from any other's.
    pub lineup_id: String,
    /// What the profile's skills would cost all together.
    pub tokens: usize,
    /// What is wrong with the library, and what is served because of it.
    pub degraded: Vec<Degradation>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct SkillListing {
    /// The versions that can be read and whose tools are there, highest first.
    pub offers: Vec<Offer>,
    /// What a caller gets outside any canary.
    pub current: Option<Version>,
    /// Whether the current version stands in for one that cannot be served.
    pub is_substitute: bool,
    /// A skill outside the profile is loaded only when another calls it.
    pub in_profile: bool,
    pub withdrawn: Vec<Version>,
}

#[derive(Serialize, Deserialize)]
pub struct Offer {
    pub edition: Edition,
    /// Only its last good copy can be read.
    pub from_copy: bool,
    /// It is or was the stable version, and so may stand in for a later one.
    pub was_stable: bool,
    pub persistent: bool,
    pub manual: bool,
    /// Kept here so that offering a candidate reads no skill.
    pub summary: String,
    /// Equal for two versions that the router can't tell apart.
    pub routing: u64,
}

/// One skill's canary.
#[derive(Serialize, Deserialize)]
pub struct RunningCanary {
    pub skill: String,
    pub version: Version,
    /// Shared by the skills that were released together.
    pub key: String,
    pub percent: u8,
}

impl RunningCanary {
    /// The docs promise this formula, so that a loader in another language can agree with ours.
    pub fn includes(&self, session: &str) -> bool {
        let digest = Sha256::digest(format!("{}:{session}", self.key));
        u64::from_be_bytes(std::array::from_fn(|byte| digest[byte])) % 100 < self.percent.into()
    }
}

impl SkillListing {
    pub fn offer(&self, version: &Version) -> Option<&Offer> {
        self.offers.iter().find(|offer| offer.edition.version == *version)
    }

    pub fn current_offer(&self) -> Option<&Offer> {
        self.offer(self.current.as_ref()?)
    }

    /// Whether the router can tell this version from the current one.
    pub fn routes_differently(&self, version: &Version) -> bool {
        self.offer(version).map(|offer| offer.routing) != self.current_offer().map(|offer| offer.routing)
    }

    /// That version, then the stable ones before it.
    pub fn chain<'a>(&'a self, wanted: &'a Version) -> impl Iterator<Item = &'a Offer> {
        self.offers.iter().filter(move |offer| {
            let version = &offer.edition.version;
            version == wanted || (offer.was_stable && version < wanted)
        })
    }
}

impl Catalog {
    pub fn lineup(&self) -> Lineup {
        self.skills.iter().filter_map(|(name, listing)| Some((name.clone(), listing.current.clone()?))).collect()
    }
}
