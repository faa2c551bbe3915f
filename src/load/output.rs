//! An answer as JSON, for `load` and for the MCP tools that give skills.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Delivery, Loaded, Precedent};

/// The skills that an agent is given for a message.
#[derive(Serialize, JsonSchema)]
pub struct LoadOutput<'a> {
    pub skills: Vec<ChosenSkill<'a>>,
    /// Near misses, which are named for the model to confirm or pass over.
    pub candidates: Vec<NearMiss<'a>>,
    /// Recorded runs that worked for like requests. Only with `--recall`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recalled: Option<&'a [Precedent]>,
    /// What to give the model.
    pub text: &'a str,
    /// About how many tokens the text has.
    pub tokens: usize,
    /// What loading every skill would cost.
    pub tokens_all: usize,
    /// The skills that there was no room for.
    pub left_out: Vec<ChosenSkill<'a>>,
    /// What went wrong and was worked around, a sentence each.
    pub degraded: &'a [String],
}

#[derive(Serialize, JsonSchema)]
pub struct ChosenSkill<'a> {
    skill: &'a str,
    version: String,
    /// Why it was chosen: `persistent`, `keyword`, `score`, `session`, `requested` or `called`.
    reason: &'static str,
}

#[derive(Serialize, JsonSchema)]
pub struct NearMiss<'a> {
    skill: &'a str,
    version: String,
    /// As `search` gives it.
    score: f64,
}

impl<'a> LoadOutput<'a> {
    pub fn of(answer: &'a Delivery) -> Self {
        let candidates = answer.candidates.iter().map(|candidate| NearMiss {
            skill: &candidate.skill,
            version: candidate.version.to_string(),
            score: candidate.score,
        });
        Self {
            skills: answer.skills.iter().map(ChosenSkill::of).collect(),
            candidates: candidates.collect(),
            recalled: answer.recalled.as_deref(),
            text: &answer.text,
            tokens: answer.tokens,
            tokens_all: answer.tokens_all,
            left_out: answer.left_out.iter().map(ChosenSkill::of).collect(),
            degraded: &answer.degraded,
        }
    }
}

impl<'a> ChosenSkill<'a> {
    fn of(loaded: &'a Loaded) -> Self {
        Self { skill: &loaded.skill.name, version: loaded.skill.version.to_string(), reason: loaded.reason.word() }
    }
}
