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
/// A skill that triggers with less of a lead over another that triggers is a guess.
const CLEAR_LEAD: f64 = 0.1;

#[derive(Default)]
pub struct Words {
    /// The skill that it asks for beyond doubt.
    pub request: Option<usize>,
    matches: Vec<Match>,
}

struct Match {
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
            if let (Ok(skill), None) = (place, hit.exclusion) {
                matches.push(Match { skill, score: hit.score, triggered: hit.triggered });
            }
        }
        let request = match matches.as_slice() {
            [best, next, ..] if next.triggered && best.score - next.score < CLEAR_LEAD => None,
            [best, ..] if best.triggered => Some(best.skill),
            _ => None,
        };
        Ok(Self { request, matches })
    }

    pub fn score(&self, skill: usize) -> f64 {
        self.matches.iter().find(|it| it.skill == skill).map_or(0.0, |it| it.score)
    }

    /// It may ask for other skills too.
    pub fn asks_for(&self, skill: usize) -> bool {
        self.matches.iter().any(|it| it.skill == skill && it.triggered)
    }
}

/// By its stem, each word of the skills' keywords and examples, with the skill if only one does.
pub struct OwnWords(HashMap<u64, Option<usize>>);

impl OwnWords {
    pub fn of(skills: &[Arc<Skill>]) -> Self {
        let mut users = HashMap::new();
        for (place, skill) in skills.iter().enumerate() {
            for text in skill.triggers.keywords.iter().chain(&skill.triggers.examples) {
                for word in words(&normalize(text)).filter(|word| !word.is_common) {
                    let user = users.entry(word.stem).or_insert(Some(place));
                    *user = user.filter(|&user| user == place);
                }
            }
        }
        Self(users)
    }

    /// Whether most of the message's telling words are this skill's. Far cheaper than ranking it.
    pub fn point_to(&self, skill: usize, message: &str) -> bool {
        let message = normalize(opening(message));
        let users: Vec<_> = words(&message).filter_map(|word| *self.0.get(&word.stem)?).collect();
        2 * users.iter().filter(|&&user| user == skill).count() > users.len()
    }
}

pub fn opening(message: &str) -> &str {
    &message[..message.floor_char_boundary(READ_BYTES)]
}
