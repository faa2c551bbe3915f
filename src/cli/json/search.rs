//! The JSON of `search`.

use schemars::JsonSchema;
use serde::Serialize;

use crate::search::{Explanation, HowRead};

/// How the skills rank for one message.
#[derive(Serialize, JsonSchema)]
pub struct Search<'a> {
    /// The message.
    pub input: &'a str,
    /// The first one takes the message, if it triggered.
    pub results: Vec<Match<'a>>,
    /// Only with `--explain`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read: Option<HowRead<'a>>,
}

/// A skill as it stands against the message.
#[derive(Serialize, JsonSchema)]
pub struct Match<'a> {
    pub skill: &'a str,
    pub version: &'a str,
    /// Higher is better. It may change from one release to the next.
    pub score: f64,
    /// Whether a keyword or its score triggers the skill.
    pub triggered: bool,
    /// Only with `--explain`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explain: Option<Reasons<'a>>,
}

/// Why a skill did or did not trigger, and what its score is made of.
#[derive(Serialize, JsonSchema)]
pub struct Reasons<'a> {
    /// What the score had to reach.
    pub threshold: f64,
    /// The skill's keyword that is in the message.
    pub keyword: Option<&'a str>,
    /// The skill's exclusion that is in the message.
    pub exclusion: Option<&'a str>,
    /// Whether the skill matches only what the message refuses.
    pub refused: bool,
    pub priority: i64,
    /// Whether priority, before score, decided the skill's place.
    pub contender: bool,
    #[serde(flatten)]
    pub score: Explanation<'a>,
}

/// The answer to one line of `search --batch`.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum BatchLine<'a> {
    Answered(Search<'a>),
    /// The line could not be read.
    Unread {
        input: (),
        results: [Match<'a>; 0],
        /// Counted from 1.
        line: usize,
        /// What is wrong with it.
        error: &'a str,
    },
}
