//! What the loader would give each profile, for the checks that must try it before any session does.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use semver::Version;

use super::survey::{self, BuiltCatalog, FoundVersion, WhyWanted};
use crate::library::config::Profile;
use crate::library::{Library, View};
use crate::report::Result;
use crate::skill::Skill;

/// Every version that may be served, examined once for all profiles. Nothing is written.
pub struct Servable<'a> {
    library: &'a Library,
    findings: Vec<FoundVersion>,
}

/// The sessions of one profile, or of none.
pub struct Audience {
    /// What they get outside any canary, with the skills that are not the profile's.
    pub current: View,
    /// The skills that are loaded only when another calls them.
    pub outside: BTreeSet<String>,
    /// The versions of each running canary, by the name of its release.
    pub canaries: BTreeMap<String, Vec<Arc<Skill>>>,
    /// What they get of each skill that does not come from its stable file, in words.
    pub remarks: BTreeMap<String, String>,
    /// The versions that they should get, but whose released file and copy are both gone.
    pub lost: Vec<(String, Version)>,
}

impl<'a> Servable<'a> {
    pub fn of(library: &'a Library) -> Result<Self> {
        let tools = if survey::requires_tools(library) { library.tools()? } else { None };
        Ok(Self { library, findings: survey::examine_all(library, library.editions(), tools, |_, _| {}) })
    }

    pub fn audience(&self, profile: Option<&Profile>) -> Audience {
        let BuiltCatalog { catalog, wanted, .. } = survey::list_all(self.library, &self.findings, profile);
        let served = |name: &str, version: &Version| self.finding(name, version)?.skill.clone();
        let current: View = catalog.lineup().iter().filter_map(|(name, version)| served(name, version)).collect();
        let mut canaries = BTreeMap::<_, Vec<_>>::new();
        for canary in &catalog.canaries {
            canaries.entry(canary.key.clone()).or_default().extend(served(&canary.skill, &canary.version));
        }

        let mut remarks = BTreeMap::new();
        let mut lost = Vec::new();
        for (finding, why) in wanted {
            let (name, version) = (&finding.edition.name, &finding.edition.version);
            if finding.is_lost {
                lost.push((name.clone(), version.clone()));
            }
            let remark = match (current.get(name), why) {
                (_, WhyWanted::Canary) => continue,
                (None, _) => format!("no {name} ({version} cannot be served)"),
                (Some(skill), _) if skill.version != *version => format!("{} (in place of {version})", skill.label()),
                (Some(skill), WhyWanted::Pinned) => format!("{} (pinned)", skill.label()),
                (Some(skill), _) if finding.fault.is_some() => format!("{} (its last good copy)", skill.label()),
                (Some(_), WhyWanted::Stable) => continue,
            };
            remarks.insert(name.clone(), remark);
        }
        let outside = catalog.skills.into_iter().filter(|(_, listing)| !listing.in_profile).map(|(name, _)| name);
        Audience { current, outside: outside.collect(), canaries, remarks, lost }
    }

    fn finding(&self, name: &str, version: &Version) -> Option<&FoundVersion> {
        let first = self.findings.partition_point(|found| found.edition.name.as_str() < name);
        let mut versions = self.findings[first..].iter().take_while(|found| found.edition.name == name);
        versions.find(|found| found.edition.version == *version)
    }
}
