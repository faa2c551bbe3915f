//! Takes a score apart.

use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::calibrate;
use super::combine::Basis;
use super::decide::Candidate;
use super::message::{Correction, Reason};
use super::profile::similarities;
use super::ranker::{Message, Ranker};
use super::sparse::{Cell, weight_of};
use super::terms::Kind;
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
    pub reason: Reason,
}

impl Message {
    pub fn how_read(&self) -> HowRead<'_> {
        let reading = &self.reading;
        let asides =
            reading.asides.iter().map(|it| SetAside { text: &reading.text[it.span.clone()], reason: it.reason });
        HowRead { request: &reading.request, set_aside: asides.collect(), corrected: &reading.corrections }
    }
}

impl Ranker {
    pub fn explain<'a>(&self, message: &'a Message, candidate: &Candidate) -> Explanation<'a> {
        let passage = message.passage(candidate.basis);
        let (index, vector) = (&self.index, self.vector(passage));
        let (part, share) = match candidate.basis {
            Basis::Part(at) => (Some(passage.normalized.as_str()), message.reading.parts[at].weight()),
            Basis::Request | Basis::Whole => (None, 1.0),
        };
        let profile = index.profiles.get(candidate.skill);
        let is_against = |cell: &Cell| cell.weight < 0.0;
        let (against, topic): (Vec<Cell>, Vec<Cell>) = profile.iter().partition(|cell| is_against(cell));
        let boost = index.entries[candidate.skill].boost;
        let weighted = |cells: &[Cell]| {
            let parts = similarities(cells, &vector);
            std::array::from_fn::<_, 2, _>(|part| parts[part] * index.mix[part] * boost)
        };
        let [wording, keywords] = weighted(&topic);
        let meaning = index.meaning_similarity(candidate.skill, &vector) * index.mix[2] * boost;
        let (vector, keyword) = if index.has_model() {
            (meaning - index.background * boost, wording + keywords)
        } else {
            (wording, keywords)
        };
        let not_for: f32 = weighted(&against).iter().sum();
        let evidence = self.bodies.evidence();
        let listing = Cell { id: candidate.skill as u32, weight: vector + keyword + not_for };
        let body = evidence.support(&passage.normalized).similarity(index, listing).map(|whole| whole - listing.weight);
        let keyword = keyword + candidate.keyword.map_or(0.0, |_| index.keyword_bonus());
        let [vector, keyword, not_for] = [vector, keyword, not_for].map(|part| part * share);
        let body = body.map(|body| body * share);
        // Up to the pivot, the score is proportional to the similarity.
        let similarity = candidate.similarity.max(index.pivot);
        let scale = calibrate::score(similarity, index.pivot) / f64::from(similarity);
        let scaled = |part: f32| (f64::from(part) * scale * 1e4).round() / 1e4 + 0.0;
        let rerank = scaled(candidate.similarity - vector - keyword - not_for - body.unwrap_or_default());

        let weight = |word: &Word| {
            let listed = index.vocabulary.id(word.term(Kind::Keyword)).map_or(0.0, |id| weight_of(profile, id));
            if listed == 0.0 { evidence.weight(word, candidate.skill) } else { listed }
        };
        Explanation {
            parts: Parts {
                vector: scaled(vector),
                keyword: scaled(keyword),
                not_for: scaled(not_for),
                body: body.map(scaled),
                rerank,
            },
            terms: stretches(&passage.normalized, |word| weight(word) > 0.0),
            not_for_terms: stretches(&passage.normalized, |word| weight(word) < 0.0),
            part,
        }
    }
}

/// The words that pass the test, with neighbours in an unspaced script joined. Common words come last.
fn stretches(text: &str, passes: impl Fn(&Word) -> bool) -> Vec<&str> {
    let mut found: Vec<(std::ops::Range<usize>, Word)> = Vec::new();
    for word in words(text).filter(passes) {
        let std::ops::Range { start, end } = span_in(text, word.text);
        match found.last_mut() {
            Some((range, first)) if range.end == start && [first.script, word.script] == [Script::Unspaced; 2] => {
                range.end = end;
                first.is_common &= word.is_common;
            }
            _ => found.push((start..end, word)),
        }
    }
    found.sort_by_key(|(_, first)| first.is_common);
    found.into_iter().map(|(range, _)| &text[range]).collect::<IndexSet<_>>().into_iter().take(MOST_TERMS).collect()
}
