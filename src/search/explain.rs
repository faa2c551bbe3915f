//! Takes a score apart.

use std::ops::Range;

use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::calibrate;
use super::decide::{Basis, Contestant};
use super::index::{KEYWORDS, WORDING};
use super::message::{AsideReason, Correction};
use super::profile::similarities;
use super::ranker::{Message, Passage, Ranker};
use super::sparse::{Cell, weight_of};
use super::terms::TermKind;
use crate::text::{Script, Word, span_in, words};

const MOST_TERMS: usize = 12;

/// The parts add up to the score, which stops at 0.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Parts {
    /// Vector similarity: the model's, if there is one.
    pub vector: f64,
    /// The words in common.
    pub keyword: f64,
    /// What the description's "Not for …" clause took away.
    pub not_for: f64,
    /// What weighing the evidence of the whole skill added or took away. Only for a skill whose body is read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<f64>,
    /// What reranking added or took away.
    pub rerank: f64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Explanation<'a> {
    pub parts: Parts,
    /// The input's words that the skill has too.
    pub terms: Vec<&'a str>,
    /// The words that the skill has only in a "Not for …" clause.
    pub not_for_terms: Vec<&'a str>,
    /// The sentence or clause that the score is for, if it is not for the whole request.
    pub part: Option<&'a str>,
}

/// What reading changed in a message.
#[derive(Debug, Serialize, JsonSchema)]
pub struct HowRead<'a> {
    /// The text that was scored.
    pub request: &'a str,
    /// The parts that were not scored.
    pub set_aside: Vec<SetAside<'a>>,
    /// The words that were read as others.
    pub corrected: &'a [Correction],
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SetAside<'a> {
    pub text: &'a str,
    pub reason: AsideReason,
}

impl Message {
    pub fn how_read(&self) -> HowRead<'_> {
        let reading = &self.reading;
        let asides = reading
            .asides
            .iter()
            .map(|aside| SetAside { text: &reading.text[aside.span.clone()], reason: aside.reason });
        HowRead { request: &reading.request, set_aside: asides.collect(), corrected: &reading.corrections }
    }
}

/// What adds up to a similarity before reranking. [`Parts`] is the same in units of score.
struct Contributions {
    vector: f32,
    keyword: f32,
    not_for: f32,
    body: Option<f32>,
}

impl Ranker {
    pub fn explain<'a>(&self, message: &'a Message, candidate: &Contestant) -> Explanation<'a> {
        let passage = message.passage(candidate.basis);
        let (part, share) = match candidate.basis {
            Basis::Part(at) => (Some(passage.normalized.as_str()), message.reading.parts[at].weight()),
            Basis::Request | Basis::Whole => (None, 1.0),
        };
        Explanation {
            parts: self.contributions(passage, candidate, share).to_parts(candidate.similarity, self.index.pivot),
            terms: stretches(&passage.normalized, |word| self.word_weight(word, candidate.skill) > 0.0),
            not_for_terms: stretches(&passage.normalized, |word| self.word_weight(word, candidate.skill) < 0.0),
            part,
        }
    }

    /// `share` is how much of its similarity the passage keeps.
    fn contributions(&self, passage: &Passage, candidate: &Contestant, share: f32) -> Contributions {
        let index = &self.index;
        let text = self.vector(passage);
        let boost = index.entries[candidate.skill].boost;
        let weighted = |cells: &[Cell]| {
            let [wording, keywords] = similarities(cells, &text);
            [wording * index.mix[WORDING] * boost, keywords * index.mix[KEYWORDS] * boost]
        };
        let profile = index.profiles.get(candidate.skill);
        let (against, topic): (Vec<Cell>, Vec<Cell>) = profile.iter().partition(|cell| cell.weight < 0.0);

        let [wording, keywords] = weighted(&topic);
        let (vector, keyword) = if index.has_model() {
            let meaning = index.weighted_meaning(candidate.skill as u32, &text) * boost;
            (meaning - index.background * boost, wording + keywords)
        } else {
            (wording, keywords)
        };
        let not_for: f32 = weighted(&against).iter().sum();

        let listing = Cell { id: candidate.skill as u32, weight: vector + keyword + not_for };
        let with_body = self.bodies.evidence().support(&passage.normalized).similarity(index, listing);
        let bonus = if candidate.keyword.is_some() { index.keyword_bonus() } else { 0.0 };
        Contributions {
            vector: vector * share,
            keyword: (keyword + bonus) * share,
            not_for: not_for * share,
            body: with_body.map(|whole| (whole - listing.weight) * share),
        }
    }

    /// Positive if the word speaks for the skill, negative if against it. The listing decides before the body.
    fn word_weight(&self, word: &Word, skill: usize) -> f32 {
        let profile = self.index.profiles.get(skill);
        let listed = self.index.vocabulary.id(word.term(TermKind::Keyword)).map_or(0.0, |id| weight_of(profile, id));
        if listed == 0.0 { self.bodies.evidence().weight(word, skill) } else { listed }
    }
}

impl Contributions {
    /// Whatever of the final `similarity` these leave unexplained is put down to reranking.
    fn to_parts(&self, similarity: f32, pivot: f32) -> Parts {
        let rerank = similarity - self.vector - self.keyword - self.not_for - self.body.unwrap_or_default();
        // Up to the pivot, the score is proportional to the similarity.
        let reference = similarity.max(pivot);
        let scale = calibrate::score(reference, pivot) / f64::from(reference);
        // Adding 0 turns -0 into 0.
        let scaled = |part: f32| (f64::from(part) * scale * 1e4).round() / 1e4 + 0.0;
        Parts {
            vector: scaled(self.vector),
            keyword: scaled(self.keyword),
            not_for: scaled(self.not_for),
            body: self.body.map(scaled),
            rerank: scaled(rerank),
        }
    }
}

/// One word, or several neighbours in an unspaced script.
struct Stretch {
    span: Range<usize>,
    is_unspaced: bool,
    is_common: bool,
}

/// The words that pass the test, with neighbours in an unspaced script joined. Common words come last.
fn stretches(text: &str, passes: impl Fn(&Word) -> bool) -> Vec<&str> {
    let mut found: Vec<Stretch> = Vec::new();
    for word in words(text).filter(passes) {
        let span = span_in(text, word.text);
        let is_unspaced = word.script == Script::Unspaced;
        match found.last_mut() {
            Some(last) if last.span.end == span.start && last.is_unspaced && is_unspaced => {
                last.span.end = span.end;
                last.is_common &= word.is_common;
            }
            _ => found.push(Stretch { span, is_unspaced, is_common: word.is_common }),
        }
    }
    found.sort_by_key(|stretch| stretch.is_common);
    let distinct: IndexSet<_> = found.into_iter().map(|stretch| &text[stretch.span]).collect();
    distinct.into_iter().take(MOST_TERMS).collect()
}
