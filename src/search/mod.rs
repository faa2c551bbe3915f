//! The router: which skill takes an input, and why.

mod description;
mod lexical;
mod text;

use std::sync::Arc;

use rayon::prelude::*;

pub use description::Description;
pub use text::{normalize, occurs};

use crate::document::MIB;
use crate::library::{Library, View};
use crate::report::{Error, Result};
use crate::skill::Skill;
use lexical::Lexical;

pub const MAX_INPUT_BYTES: usize = MIB as usize;

/// A triggered skill this close to the best one contends with it, and priority decides.
const CONTENTION: f64 = 0.05;

pub struct Router {
    skills: Vec<Arc<Skill>>,
    lexical: Lexical,
    threshold: f64,
    /// The similarity that nine in ten of the library's own examples reach.
    pivot: f64,
}

#[derive(Debug, Clone)]
pub struct Ranking {
    pub hits: Vec<Hit>,
}

impl Ranking {
    /// The skill that takes the input, if any does.
    pub fn routed(&self) -> Option<&Hit> {
        self.hits.first().filter(|hit| hit.triggered)
    }
}

#[derive(Debug, Clone)]
pub struct Hit {
    pub skill: Arc<Skill>,
    pub score: f64,
    pub triggered: bool,
    /// A keyword of the skill that occurs in the input.
    pub keyword: Option<String>,
    /// An exclusion of the skill that occurs in the input.
    pub exclusion: Option<String>,
}

/// One of a skill's own texts, ranked as if the skill did not have it.
#[derive(Debug, Clone)]
pub struct HeldOut {
    pub skill: Arc<Skill>,
    pub text: String,
    /// Otherwise it is the description of a skill that has no examples.
    pub is_example: bool,
    pub hits: Vec<Hit>,
}

impl Router {
    pub fn new(library: &Library, view: &View) -> Result<Self> {
        let skills: Vec<_> = view.skills().iter().filter(|skill| !skill.persistent).cloned().collect();
        let lexical = Lexical::new(&skills.iter().map(|skill| texts(skill)).collect::<Vec<_>>());
        let mut own: Vec<f64> = lexical.own_similarities().collect();
        own.sort_by(f64::total_cmp);
        let pivot = if own.len() < 20 { 0.1 } else { own[own.len() / 10].clamp(0.1, 0.5) };
        Ok(Self { skills, lexical, threshold: library.config.search.threshold, pivot })
    }

    /// The best `top_k` skills that match at all, the one that takes the input first.
    pub fn rank(&self, input: &str, top_k: usize) -> Result<Ranking> {
        if input.len() > MAX_INPUT_BYTES {
            return Err(Error::new("the input is longer than the limit of 1 MiB").hint("send only the user's message"));
        }
        Ok(Ranking { hits: self.hits(input, None, top_k) })
    }

    /// Every example, and the description of each skill without examples, ranked with itself left out.
    pub fn held_out(&self) -> Result<Vec<HeldOut>> {
        let of_skill = |(number, skill): (usize, &Arc<Skill>)| {
            let is_example = !skill.triggers.examples.is_empty();
            let rows = texts(skill).into_iter().enumerate();
            let rows = rows.skip(is_example.into()).take(skill.triggers.examples.len().max(1));
            let rank = |(row, text): (usize, String)| {
                let hits = self.hits(&text, Some((number, row)), 5);
                HeldOut { skill: Arc::clone(skill), text, is_example, hits }
            };
            rows.map(rank).collect::<Vec<_>>()
        };
        Ok(self.skills.par_iter().enumerate().flat_map_iter(of_skill).collect())
    }

    fn hits(&self, input: &str, without: Option<(usize, usize)>, top_k: usize) -> Vec<Hit> {
        let normal = normalize(input);
        let found = |phrases: &[String]| {
            phrases.iter().find(|phrase| normal.contains(&normalize(phrase)) && occurs(phrase, input)).cloned()
        };
        let hit = |(skill, similarity): (&Arc<Skill>, f64)| {
            let (keyword, exclusion) = (found(&skill.triggers.keywords), found(&skill.triggers.exclusions));
            let score = match similarity / self.pivot {
                ratio if ratio < 1.0 => 0.7 * ratio,
                _ => 0.7 + 0.3 * (similarity - self.pivot) / (1.0 - self.pivot),
            };
            let threshold = skill.triggers.semantic_threshold.unwrap_or(self.threshold);
            let triggered = exclusion.is_none() && (keyword.is_some() || score >= threshold);
            (score > 0.0 || triggered).then(|| Hit { skill: Arc::clone(skill), score, triggered, keyword, exclusion })
        };
        let mut hits: Vec<Hit> =
            self.skills.iter().zip(self.lexical.similarities(input, without)).filter_map(hit).collect();
        hits.sort_by(|a, b| b.triggered.cmp(&a.triggered).then(b.score.total_cmp(&a.score)));
        if let Some(best) = hits.first().cloned() {
            let contends = |hit: &Hit| {
                hit.triggered
                    && (best.score - hit.score <= CONTENTION || best.keyword.is_some() && hit.keyword.is_some())
            };
            hits.sort_by_key(|hit| std::cmp::Reverse(contends(hit).then_some(hit.skill.priority)));
        }
        hits.truncate(top_k);
        hits
    }
}

/// What a skill says of itself, then its examples and quoted phrases.
fn texts(skill: &Skill) -> Vec<String> {
    let about = Description::parse(&format!("{}\n{}", skill.description, skill.when_to_use.as_deref().unwrap_or("")));
    let summary = format!("{}: {} {}", skill.name, about.topic, skill.triggers.keywords.join(", "));
    [summary].into_iter().chain(skill.triggers.examples.iter().cloned()).chain(about.quoted).collect()
}
