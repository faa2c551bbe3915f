//! What is wrong with a library, and is being worked around.

use semver::Version;
use serde::{Deserialize, Serialize};

use crate::library::Edition;

#[derive(Clone, Serialize, Deserialize)]
pub enum Degradation {
    /// A version can't be read from its file. If `served` is that same version, it comes from its last good copy.
    Unreadable { skill: String, wanted: Version, fault: String, served: Option<Version> },
    /// A profile pins a version that can't be had.
    PinIgnored { skill: String, pinned: Version },
    /// Anything that is not about one version.
    Other(String),
}

impl Degradation {
    pub fn unreadable(wanted: &Edition, fault: impl Into<String>, served: Option<&Version>) -> Self {
        let Edition { name, version, .. } = wanted;
        Self::Unreadable { skill: name.clone(), wanted: version.clone(), fault: fault.into(), served: served.cloned() }
    }

    /// The skill and the version that it is about.
    pub fn subject(&self) -> Option<(&str, &Version)> {
        match self {
            Self::Unreadable { skill, wanted: version, .. } | Self::PinIgnored { skill, pinned: version } => {
                Some((skill, version))
            }
            Self::Other(_) => None,
        }
    }

    pub fn is_about(&self, skill: &str, version: &Version) -> bool {
        self.subject() == Some((skill, version))
    }

    pub fn message(&self) -> String {
        match self {
            Self::Unreadable { skill, wanted, fault, served } => {
                let remedy = match served {
                    Some(version) if version == wanted => "is served from its last good copy".into(),
                    Some(version) => format!("is replaced by {version}"),
                    None => "is skipped".into(),
                };
                format!("{skill}@{wanted} {remedy}: {fault}")
            }
            Self::PinIgnored { skill, pinned } => {
                format!("{skill}@{pinned} is pinned, but is withdrawn or was never released: the pin is ignored")
            }
            Self::Other(message) => message.clone(),
        }
    }
}

pub fn messages(degradations: &[Degradation]) -> Vec<String> {
    degradations.iter().map(Degradation::message).collect()
}
