use jiff::Timestamp;
use semver::Version;
use serde::{Deserialize, Serialize};

/// One request for skills, and what the agent was given.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Retrieval {
    #[serde(with = "super::time")]
    pub at: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    pub input: String,
    /// The router's ranking, best first.
    #[serde(default)]
    pub results: Vec<LoggedResult>,
    #[serde(default)]
    pub loaded: Vec<LoggedSkill>,
    /// What went wrong and was worked around, a sentence each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub degraded: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LoggedResult {
    pub skill: String,
    pub score: f64,
    pub triggered: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LoggedSkill {
    pub skill: String,
    pub version: Version,
    /// The word that `load` gives for it.
    pub reason: String,
}
