//! Reads a whole library into a catalog: which version of each skill is served, and why not the one that should be.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use rayon::prelude::*;
use semver::Version;

use super::catalog::{Catalog, Offer, RunningCanary};
use super::degradation::Degradation;
use super::render::{self, Size};
use super::{LoadReason, Loaded, LoaderSettings, candidates};
use crate::library::config::Profile;
use crate::library::{Edition, Library, ReleaseEvent, Releases, Tools, View, hash};
use crate::report::Result;
use crate::report::phrase::{did_you_mean, list, quote};
use crate::skill::Skill;

/// One version, as it was found.
pub(super) struct FoundVersion {
    pub edition: Edition,
    /// Missing if it cannot be served.
    pub skill: Option<Arc<Skill>>,
    /// What is wrong with it. If `skill` is present too, that came from the last good copy.
    pub fault: Option<String>,
    /// Neither its file nor a copy is as released.
    pub is_lost: bool,
}

/// Why a version is the one that sessions should get.
#[derive(Clone, Copy)]
pub(super) enum WhyWanted {
    Stable,
    Pinned,
    Canary,
}

pub(super) struct BuiltCatalog<'a> {
    pub catalog: Catalog,
    /// What the profile routes among.
    pub view: View,
    /// The versions that sessions should get, whether or not they can.
    pub wanted: Vec<(&'a FoundVersion, WhyWanted)>,
}

/// The catalog, and the view that the profile routes among.
pub fn survey(library: &Library, settings: &LoaderSettings, profile: Option<&Profile>) -> Result<(Catalog, View)> {
    let editions = library.editions();
    library.layout.keep_only_copies_of(&editions);
    let tools = match &settings.tools {
        Some(tools) if requires_tools(library) => Some(Tools::parse(tools)?),
        _ => None,
    };
    let keep_copy = |edition: &Edition, skill: &Skill| {
        edition.keep_copy(&library.layout, skill);
    };
    let findings = examine_all(library, editions, tools.as_ref(), keep_copy);
    let BuiltCatalog { mut catalog, view, .. } = list_all(library, &findings, profile);
    catalog.lineup_id = hash::file_name(&format!("{:?}", catalog.lineup()));
    let cost = |skill: &Arc<Skill>| {
        Size::of(&render::element(&Loaded { skill: Arc::clone(skill), reason: LoadReason::Score }, None))
    };
    catalog.tokens = view.skills().par_iter().map(|skill| cost(skill).tokens).sum::<usize>() + render::frame().tokens;
    Ok((catalog, view))
}

pub(super) fn requires_tools(library: &Library) -> bool {
    library.definitions().flat_map(|definition| &definition.skill).any(|skill| !skill.required_tools.is_empty())
}

/// Sorted by name, and then from the highest version down.
pub(super) fn examine_all(
    library: &Library,
    editions: Vec<Edition>,
    tools: Option<&Tools>,
    if_intact: impl Fn(&Edition, &Skill) + Sync,
) -> Vec<FoundVersion> {
    let mut findings: Vec<_> =
        editions.into_par_iter().map(|edition| examine(library, edition, tools, &if_intact)).collect();
    findings.sort_by(|a, b| a.edition.name.cmp(&b.edition.name).then(b.edition.version.cmp(&a.edition.version)));
    findings
}

pub(super) fn list_all<'a>(
    library: &'a Library,
    findings: &'a [FoundVersion],
    profile: Option<&'a Profile>,
) -> BuiltCatalog<'a> {
    let mut builder = CatalogBuilder {
        library,
        profile,
        named: HashMap::new(),
        catalog: Catalog::default(),
        view: View::default(),
        wanted: Vec::new(),
    };
    builder.read_profile();
    let mut failed_canaries = HashSet::new();
    for versions in findings.chunk_by(|a, b| a.edition.name == b.edition.name) {
        if let Some(key) = builder.list(versions) {
            failed_canaries.insert(key);
        }
    }
    let CatalogBuilder { mut catalog, view, wanted, .. } = builder;

    // Skills that were released together are tried together or not at all.
    for suspended in catalog.canaries.extract_if(.., |canary| failed_canaries.contains(&canary.key)) {
        let listing = catalog.skills.entry(suspended.skill).or_default();
        listing.offers.retain(|offer| offer.edition.version != suspended.version);
    }
    // With a release state, a file that is not read matters only if it is live, and is then reported as gone.
    if library.state.is_none() {
        catalog.degraded.extend(library.strays.iter().map(|stray| Degradation::Other(stray.to_string())));
    }
    catalog.persistent =
        view.skills().iter().filter(|skill| skill.persistent).map(|skill| skill.name.clone()).collect();
    BuiltCatalog { catalog, view, wanted }
}

fn examine(
    library: &Library,
    mut edition: Edition,
    tools: Option<&Tools>,
    if_intact: impl Fn(&Edition, &Skill),
) -> FoundVersion {
    let (skill, fault) = match library.intact(&edition).and_then(|definition| definition.usable()) {
        Ok(skill) => {
            if_intact(&edition, skill);
            (Some(Arc::clone(skill)), None)
        }
        Err(error) => (edition.read_copy(&library.layout).ok(), Some(error.to_string())),
    };
    let Some(skill) = skill else { return FoundVersion { edition, skill: None, fault, is_lost: true } };
    edition.name = skill.name.clone();
    edition.version = skill.version.clone();
    match tools.map(|tools| tools.unmet(&skill)).filter(|unmet| !unmet.is_empty()) {
        Some(unmet) => FoundVersion {
            edition,
            skill: None,
            fault: Some(list(unmet.into_iter().map(|(_, why)| why))),
            is_lost: false,
        },
        None => FoundVersion { edition, skill: Some(skill), fault, is_lost: false },
    }
}

struct CatalogBuilder<'a> {
    library: &'a Library,
    profile: Option<&'a Profile>,
    /// The skills that the profile names, each with its pinned version.
    named: HashMap<&'a str, Option<Version>>,
    catalog: Catalog,
    view: View,
    wanted: Vec<(&'a FoundVersion, WhyWanted)>,
}

impl<'a> CatalogBuilder<'a> {
    /// A slip in a profile costs the agent that skill, and not all the others.
    fn read_profile(&mut self) {
        let Some(profile) = self.profile else { return };
        for typed in &profile.skills {
            match self.library.target(typed) {
                Ok((name, pin)) => {
                    self.named.insert(name, pin);
                }
                Err(error) => self.catalog.degraded.push(Degradation::Other(format!("in the profile: {error}"))),
            }
        }
        let skills = self.library.definitions().flat_map(|definition| &definition.skill);
        let tags: HashSet<&str> = skills.flat_map(|skill| &skill.tags).map(String::as_str).collect();
        for tag in profile.tags.iter().filter(|tag| !tags.contains(tag.as_str())) {
            let guess = did_you_mean(tag, tags.iter().copied()).map(|guess| format!("; {guess}")).unwrap_or_default();
            let message = format!("in the profile: no skill has the tag {}{guess}", quote(tag));
            self.catalog.degraded.push(Degradation::Other(message));
        }
    }

    /// Lists one skill, given its versions from the highest down. Gives the key of its canary, if that can't be served.
    fn list(&mut self, versions: &'a [FoundVersion]) -> Option<String> {
        let name = &versions.first()?.edition.name;
        let releases = self.library.releases(name);
        let stable = match releases {
            Some(releases) => releases.stable.as_ref(),
            None => Some(&versions[0].edition.version),
        };
        let find = |version: &Version| versions.iter().find(|finding| finding.edition.version == *version);

        let mut degraded = Vec::new();
        let pin = self.named.get(name.as_str()).and_then(Option::as_ref);
        let pinned = pin.and_then(find);
        if let Some(pin) = pin
            && pinned.is_none()
        {
            degraded.push(Degradation::PinIgnored { skill: name.clone(), pinned: pin.clone() });
        }

        let listing = self.catalog.skills.entry(name.clone()).or_default();
        listing.withdrawn = releases.iter().flat_map(|releases| &releases.withdrawn).cloned().collect();
        listing.offers = versions
            .iter()
            .filter_map(|found| found.offer(was_stable(&found.edition.version, stable, releases)))
            .collect();
        let wanted = pinned.or_else(|| find(stable?));
        if let Some(wanted) = wanted {
            self.wanted.push((wanted, if pinned.is_some() { WhyWanted::Pinned } else { WhyWanted::Stable }));
            let current = listing.chain(&wanted.edition.version).next().map(|offer| offer.edition.version.clone());
            degraded.extend(wanted.degradation(current.as_ref()));
            listing.current = current;
            listing.is_substitute = wanted.skill.is_none();
        }

        let served = listing.current.as_ref().and_then(find).and_then(|finding| finding.skill.as_ref());
        let tagged = served.or_else(|| versions.iter().find_map(|finding| finding.skill.as_ref()));
        listing.in_profile = self.profile.is_none_or(|profile| {
            let has_tag = tagged.is_some_and(|skill| skill.tags.iter().any(|tag| profile.tags.contains(tag)));
            has_tag || self.named.contains_key(name.as_str())
        });
        if listing.in_profile
            && let Some(skill) = served
        {
            self.view.insert(Arc::clone(skill));
        }

        let mut failed_canary = None;
        if pinned.is_none()
            && let Some(canary) = releases.and_then(|releases| releases.canary.as_ref())
            && let Some(finding) = find(&canary.version)
        {
            let version = canary.version.clone();
            let key = canary.key(name);
            degraded.extend(finding.degradation(listing.current.as_ref()));
            self.wanted.push((finding, WhyWanted::Canary));
            if finding.skill.is_none() {
                failed_canary = Some(key.clone());
            }
            self.catalog.canaries.push(RunningCanary { skill: name.clone(), version, key, percent: canary.percent });
        }
        // A skill that can't be read at all may have had one of the profile's tags.
        if listing.in_profile || tagged.is_none() {
            self.catalog.degraded.append(&mut degraded);
        }
        failed_canary
    }
}

/// The stable version counts. So does each earlier one, unless it was only ever a canary.
fn was_stable(version: &Version, stable: Option<&Version>, releases: Option<&Releases>) -> bool {
    let Some(stable) = stable else { return false };
    let had = |action| releases.is_some_and(|releases| releases.had(action, version));
    version == stable || (version < stable && (had(ReleaseEvent::PROMOTE) || !had(ReleaseEvent::CANARY)))
}

impl FoundVersion {
    fn offer(&self, was_stable: bool) -> Option<Offer> {
        let skill = self.skill.as_ref()?;
        let mut routing = DefaultHasher::new();
        let triggers = serde_json::to_string(&skill.triggers).ok();
        (&skill.description, &skill.when_to_use, triggers, skill.priority, skill.persistent, skill.manual)
            .hash(&mut routing);
        crate::search::body_of(skill).hash(&mut routing);
        Some(Offer {
            edition: self.edition.clone(),
            from_copy: self.fault.is_some(),
            was_stable,
            persistent: skill.persistent,
            manual: skill.manual,
            summary: candidates::summary(skill),
            routing: routing.finish(),
        })
    }

    fn degradation(&self, substitute: Option<&Version>) -> Option<Degradation> {
        let served = if self.skill.is_some() { Some(&self.edition.version) } else { substitute };
        Some(Degradation::unreadable(&self.edition, self.fault.as_ref()?, served))
    }
}
