//! What the loader would give each profile, for the checks that must try it before any session does.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use semver::Version;

use super::survey::{self, FoundVersion, Surveyed};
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
    /// The versions that are theirs, but of which neither the released file nor a copy is here.
    pub lost: Vec<(String, Version)>,
}

impl<'a> Servable<'a> {
    pub fn of(library: &'a Library) -> Result<Self> {
        let tools = if survey::requires_tools(library) { library.tools()? } else { None };
        Ok(Self { library, findings: survey::examine_all(library, library.editions(), tools, |_, _| {}) })
    }

    pub fn audience(&self, profile: Option<&Profile>) -> Audience {
        let Surveyed { catalog, wanted, .. } = survey::list_all(self.library, &self.findings, profile);
        let served = |name: &str, version: &Version| self.finding(name, version)?.skill.clone();
        let current: View = catalog.lineup().iter().filter_map(|(name, version)| served(name, version)).collect();
        let mut canaries = BTreeMap::<_, Vec<_>>::new();
        for trial in &catalog.canaries {
            canaries.entry(trial.key.clone()).or_default().extend(served(&trial.skill, &trial.version));
        }
        let (mut remarks, mut lost) = (BTreeMap::new(), Vec::new());
        for (finding, role) in wanted {
            let (name, version) = (&finding.edition.name, &finding.edition.version);
            lost.extend(finding.is_lost.then(|| (name.clone(), version.clone())));
            let remark = match (current.get(name), role) {
                (_, Role::Canary) => continue,
                (None, _) => format!("no {name} ({version} cannot be served)"),
                (Some(skill), _) if skill.version != *version => format!("{} (in place of {version})", skill.label()),
                (Some(skill), Role::Pinned) => format!("{} (pinned)", skill.label()),
                (Some(skill), _) if finding.fault.is_some() => format!("{} (its last good copy)", skill.label()),
                (Some(_), Role::Stable) => continue,
            };
            remarks.insert(name.clone(), remark);
        }
        let outside = catalog.skills.into_iter().filter(|(_, listing)| !listing.in_profile).map(|(name, _)| name);
        Audience { current, outside: outside.collect(), canaries, remarks, lost }
    }

    fn finding(&self, name: &str, version: &Version) -> Option<&FoundVersion> {
        let first = self.findings.partition_point(|it| it.edition.name.as_str() < name);
        let mut versions = self.findings[first..].iter().take_while(|it| it.edition.name == name);
        versions.find(|it| it.edition.version == *version)
    }
}

/// Why a version is the one that sessions should get.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Stable,
    Pinned,
    Canary,
}
