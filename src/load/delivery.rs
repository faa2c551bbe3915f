//! A loader's answer to a request.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Loaded;
use super::candidates::CandidateSkill;

pub struct Delivery {
    pub skills: Vec<Loaded>,
    pub candidates: Vec<CandidateSkill>,
    /// Present only if asked for.
    pub recalled: Option<Vec<Precedent>>,
    pub text: String,
    pub tokens: usize,
    /// What loading every skill would cost.
    pub tokens_all: usize,
    /// For lack of room.
    pub left_out: Vec<Loaded>,
    pub degraded: Vec<String>,
    pub fallbacks: usize,
}

/// A run that succeeded, without any of its arguments' values or its results.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Precedent {
    /// The user's message, masked.
    pub input: String,
    pub skill: Option<String>,
    /// Each as `tool(argument, argument)`.
    pub calls: Vec<String>,
}
