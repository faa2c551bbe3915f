//! What a message asks for. A skill is known by its place among the router's.

use std::collections::HashMap;
use std::sync::Arc;

use crate::report::Result;
use crate::search::Router;
use crate::skill::Skill;
use crate::text::{normalize, words};

/// A request is made at the start of a message. What follows in a long one is pasted material.
const READ_BYTES: usize = 2000;
const SKILLS_COMPARED: usize = 8;
/// The score that words need when no deed supports them. It is halfway from the default threshold to certainty.
const FIRM_SCORE: f64 = 0.85;
/// A word that more skills than this use tells none of them from the others.
const MOST_USERS: usize = 4;
/// One word may be chance.
const CLEAR_LEAD_IN_WORDS: usize = 2;

#[derive(Default)]
pub struct Words {
    /// The skill that it asks for more clearly than for any other.
    pub request: Option<usize>,
    matches: Vec<SkillMatch>,
}

struct SkillMatch {
    skill: usize,
    score: f64,
    triggered: bool,
}

impl Words {
    pub fn of(message: &str, router: &Router) -> Result<Self> {
        if router.skills().is_empty() {
            return Ok(Self::default());
        }
        let mut matches = Vec::new();
        for hit in router.rank(opening(message), SKILLS_COMPARED)?.hits {
            let place = router.skills().binary_search_by(|skill| skill.name.cmp(&hit.skill.name));
            if let Ok(skill) = place
                && hit.exclusion.is_none()
            {
                matches.push(SkillMatch { skill, score: hit.score, triggered: hit.triggered });
            }
        }
        let request = match matches.as_slice() {
            // Scores crowd together near 1, so compare their distances from 1. The best must be under half as far.
            [best, next, ..] if next.triggered && 2.0 * (1.0 - best.score) >= 1.0 - next.score => None,
            [best, ..] if best.triggered => Some(best.skill),
            _ => None,
        };
        Ok(Self { request, matches })
    }

    pub fn score(&self, skill: usize) -> f64 {
        self.matches.iter().find(|found| found.skill == skill).map_or(0.0, |found| found.score)
    }

    /// A request that can be trusted with nothing else to go by.
    pub fn firm_request(&self) -> Option<usize> {
        self.request.filter(|&skill| self.score(skill) >= FIRM_SCORE)
    }

    /// It may ask for other skills too.
    pub fn asks_for(&self, skill: usize) -> bool {
        self.matches.iter().any(|found| found.skill == skill && found.triggered)
    }
}

/// The distinctive words in the skills' triggers and descriptions. Maps each stem to the skills that use it.
pub struct OwnWords(HashMap<u64, Vec<usize>>);

impl OwnWords {
    pub fn of(skills: &[Arc<Skill>]) -> Self {
        let mut users = HashMap::<u64, Vec<usize>>::new();
        for (place, skill) in skills.iter().enumerate() {
            for text in skill.triggers.keywords.iter().chain(&skill.triggers.examples).chain([&skill.description]) {
                for word in words(&normalize(text)).filter(|word| !word.is_common) {
                    let users = users.entry(word.stem).or_default();
                    if users.last() != Some(&place) {
                        users.push(place);
                    }
                }
            }
        }
        users.retain(|_, users| users.len() <= MOST_USERS);
        Self(users)
    }

    /// Counts the message's words, which is far cheaper than ranking it.
    pub fn leaning(&self, skill: usize, message: &str) -> Leaning {
        let message = normalize(opening(message));
        let mut users: Vec<_> = words(&message).filter_map(|word| self.0.get(&word.stem)).flatten().copied().collect();
        users.sort_unstable();
        let own = users.iter().filter(|&&user| user == skill).count();
        let others = users.chunk_by(|a, b| a == b).filter(|same| same[0] != skill);
        let most_of_another = others.map(<[_]>::len).max().unwrap_or(0);
        if most_of_another > own {
            Leaning::Away
        } else if own >= most_of_another + CLEAR_LEAD_IN_WORDS {
            Leaning::Towards
        } else {
            Leaning::Neither
        }
    }
}

/// Whether a message has more distinctive words of one skill than of any other.
pub enum Leaning {
    Towards,
    Neither,
    Away,
}

pub fn opening(message: &str) -> &str {
    &message[..message.floor_char_boundary(READ_BYTES)]
}
