//! Near misses: skills that are not given, but named for the model to confirm or pass over.

use semver::Version;

use super::choose::MAX_TRIGGERED;
use super::visit::Visit;
use super::{Loaded, Reason};
use crate::report::phrase::shorten;
use crate::search::{self, Ranker};
use crate::skill::Skill;

const SUMMARY_CHARACTERS: usize = 200;

#[derive(Debug, Clone)]
pub struct Candidate {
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

/// Those of the ranking that could be offered, best first.
pub(super) fn near_misses(
    ranking: &[search::Candidate],
    floor: &Floor,
    ranker: &Ranker,
    visit: &Visit,
) -> Vec<Candidate> {
    let wanted: Vec<_> = ranking.iter().filter(|it| it.exclusion.is_none() && !it.is_refused).collect();
    if !wanted.iter().any(|it| it.triggered || it.score >= floor.best) {
        return Vec::new();
    }
    let describe = |it: &&search::Candidate| {
        let name = ranker.name(it.skill);
        if !visit.may_suggest(name) {
            return None;
        }
        let offer = visit.offer(name)?;
        let (version, summary) = (offer.edition.version.clone(), offer.summary.clone());
        Some(Candidate { skill: name.into(), version, score: it.score, summary })
    };
    wanted.iter().filter(|it| it.score >= floor.each).filter_map(describe).collect()
}

/// As many as there are places beside the loaded skills. One that the agent already knows takes no place.
pub(super) fn beside(
    loaded: &[Loaded],
    mut near_misses: Vec<Candidate>,
    is_known: &dyn Fn(&Loaded) -> bool,
) -> Vec<Candidate> {
    let takes_a_place = |it: &&Loaded| !matches!(it.reason, Reason::Persistent | Reason::Called) && !is_known(it);
    near_misses.retain(|candidate| loaded.iter().all(|it| it.skill.name != candidate.skill));
    near_misses.truncate(MAX_TRIGGERED.saturating_sub(loaded.iter().filter(takes_a_place).count()));
    near_misses
}

/// The start of its description, on one line.
pub(super) fn summary(skill: &Skill) -> String {
    shorten(&skill.description.split_whitespace().collect::<Vec<_>>().join(" "), SUMMARY_CHARACTERS)
}
