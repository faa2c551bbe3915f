//! Near misses: skills that are not given, but named for the model to confirm or pass over.

use semver::Version;

use super::catalog::Offer;
use super::task::MAX_TRIGGERED;
use super::{LoadReason, Loaded};
use crate::report::phrase::shorten;
use crate::search::{self, Ranker};
use crate::skill::Skill;

const SUMMARY_CHARACTERS: usize = 200;

#[derive(Debug, Clone)]
pub struct CandidateSkill {
    pub skill: String,
    pub version: Version,
    pub score: f64,
    pub summary: String,
}

/// The scores below which a match is no better than chance.
pub(super) struct Floor {
    /// Unless some skill has this score, the message is about something else, and nothing is offered.
    best: f64,
    each: f64,
}

// Both are fitted on the seen half of `benches/messages` and of `benches/prompts/coding.txt`.
impl Floor {
    /// For a caller that wants a skill for this very message.
    pub const ASKED: Self = Self { best: 0.25, each: 0.1 };
    /// For a hook, which sees every prompt, though few need a skill.
    pub const OVERHEARD: Self = Self { best: 0.5, each: 0.4 };
}

/// The ranked skills that could be offered, best first. `suggestible` gives a skill's offer if a model may hear of it.
pub(super) fn near_misses<'a>(
    ranking: &[search::Contestant],
    floor: &Floor,
    ranker: &Ranker,
    suggestible: impl Fn(&str) -> Option<&'a Offer>,
) -> Vec<CandidateSkill> {
    let wanted: Vec<_> = ranking.iter().filter(|hit| hit.exclusion.is_none() && !hit.is_refused).collect();
    if !wanted.iter().any(|hit| hit.triggered || hit.score >= floor.best) {
        return Vec::new();
    }
    let mut near_misses = Vec::new();
    for hit in wanted.iter().filter(|hit| hit.score >= floor.each) {
        let name = ranker.name(hit.skill);
        let Some(offer) = suggestible(name) else { continue };
        near_misses.push(CandidateSkill {
            skill: name.into(),
            version: offer.edition.version.clone(),
            score: hit.score,
            summary: offer.summary.clone(),
        });
    }
    near_misses
}

/// The near misses that fit in the places which the loaded skills leave. A skill that the agent knows takes no place.
pub(super) fn beside(
    loaded: &[Loaded],
    mut near_misses: Vec<CandidateSkill>,
    is_known: &dyn Fn(&Loaded) -> bool,
) -> Vec<CandidateSkill> {
    let takes_a_place =
        |given: &&Loaded| !matches!(given.reason, LoadReason::Persistent | LoadReason::Called) && !is_known(given);
    near_misses.retain(|candidate| loaded.iter().all(|given| given.skill.name != candidate.skill));
    near_misses.truncate(MAX_TRIGGERED.saturating_sub(loaded.iter().filter(takes_a_place).count()));
    near_misses
}

/// The start of its description, on one line.
pub(super) fn summary(skill: &Skill) -> String {
    shorten(&skill.description.split_whitespace().collect::<Vec<_>>().join(" "), SUMMARY_CHARACTERS)
}
