//! A skill's texts summed into one sparse vector and, with a model, one dense one, so that its similarity to an input is a
//! dot product.

use bytemuck::{Pod, Zeroable};

use super::dense;
use super::sparse::{Cell, Sum, length, weight_of};
use super::terms::TermKind;
use super::vocabulary::{TextVector, Vocabulary};

/// BM25's k1 and b.
const SATURATION: f32 = 1.0;
const LENGTH_EFFECT: f32 = 0.75;

/// How much a "Not for …" clause counts against its topic.
const DISCLAIMED: f32 = 0.5;

/// What a profile was divided by. These are kept so that one text can be taken out of it again.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Norms {
    wording: f32,
    meaning: f32,
    /// The number of texts that must hold a word for its BM25 weight to reach a half.
    half_saturation: f32,
}

pub struct SkillVectors {
    /// Sorted by id.
    pub cells: Vec<Cell>,
    /// The mean of the model's vectors, with a length of 1.
    pub centroid: Vec<f32>,
    /// What a "Not for …" clause adds to the centroid. Empty if there is none.
    pub disclaimed: Vec<f32>,
    pub norms: Norms,
}

pub fn word_count(texts: &[TextVector]) -> f32 {
    texts.iter().map(|text| text.keywords.len() as f32).sum()
}

/// `relative_length` is the skill's word count over the library's mean.
pub fn build(
    texts: &[TextVector],
    not_for: &TextVector,
    relative_length: f32,
    vocabulary: &Vocabulary,
) -> SkillVectors {
    let mut sum = Sum::new(vocabulary.len());
    for text in texts {
        sum.add(&text.wording, 1.0);
    }
    let wording = sum.take();
    let wording_length = length(&wording);

    let half_saturation = SATURATION * (1.0 - LENGTH_EFFECT + LENGTH_EFFECT * relative_length);
    let words: Vec<_> =
        texts.iter().flat_map(|text| &text.keywords).map(|cell| Cell { weight: 1.0, ..*cell }).collect();
    sum.add(&words, 1.0);
    let bm25 = |cell: Cell| Cell { weight: cell.weight / (cell.weight + half_saturation), ..cell };
    let keywords: Vec<_> = sum.take().into_iter().map(bm25).collect();

    sum.add(&wording, wording_length.max(f32::MIN_POSITIVE).recip());
    sum.add(&keywords, 1.0);

    // Only what sets the disclaimed topic apart counts against the skill: "desks", but not "booking", for one that books rooms.
    let sets_apart = |cell: &&Cell| {
        let term = vocabulary.term(cell.id);
        sum.get(cell.id) == 0.0 && term.kind() != TermKind::Piece && term.common_halves() == 0
    };
    let words = not_for.keywords.iter().filter(sets_apart).map(|cell| Cell { weight: 1.0, ..*cell });
    let against: Vec<_> = not_for.wording.iter().filter(sets_apart).copied().chain(words).collect();
    sum.add(&against, -DISCLAIMED);
    let mut cells = sum.take();
    cells.sort_unstable_by_key(|cell| cell.id);

    let meaning = dense::sum(texts.iter().map(|text| &*text.embedding.meaning));
    let norms = Norms { wording: wording_length, meaning: dense::length(&meaning), half_saturation };
    let centroid = dense::unit(meaning);
    let mut disclaimed = Vec::new();
    if !not_for.embedding.meaning.is_empty() {
        dense::add(&mut disclaimed, &not_for.embedding.meaning, -DISCLAIMED);
        dense::add(&mut disclaimed, &centroid, DISCLAIMED * dense::dot(&centroid, &not_for.embedding.meaning));
    }
    SkillVectors { cells, centroid, disclaimed, norms }
}

/// The similarity of a text's wording and of its keywords to a profile's cells.
pub fn similarities(cells: &[Cell], text: &TextVector) -> [f32; 2] {
    text.parts().map(|part| part.iter().map(|cell| cell.weight * weight_of(cells, cell.id)).sum())
}

/// The similarities of wording, keywords and meaning, with nothing taken away for a "Not for …" clause.
pub fn topic_similarities(cells: &[Cell], centroid: &[f32], text: &TextVector) -> [f32; 3] {
    let [wording, keywords] =
        text.parts().map(|part| part.iter().map(|cell| cell.weight * weight_of(cells, cell.id).max(0.0)).sum());
    [wording, keywords, dense::dot(centroid, &text.embedding.meaning)]
}

/// The three similarities of one of the skill's own texts, as if the profile had been made without it.
pub fn similarities_without(profile: &[Cell], centroid: &[f32], norms: Norms, text: &TextVector) -> [f32; 3] {
    let [wording, _] = similarities(profile, text);
    let meaning = dense::dot(centroid, &text.embedding.meaning);
    let bm25_without = |cell: &Cell| {
        let weight = weight_of(profile, cell.id);
        let other_holders = ((norms.half_saturation * weight / (1.0 - weight)).round() - 1.0).max(0.0);
        cell.weight * other_holders / (other_holders + norms.half_saturation)
    };
    let keywords = text.keywords.iter().map(bm25_without).sum();
    [cosine_without(wording, norms.wording), keywords, cosine_without(meaning, norms.meaning)]
}

/// The cosine of a text with the sum of the other texts, from its cosine `with` the sum of all and that sum's length.
fn cosine_without(with: f32, norm: f32) -> f32 {
    let rest_squared = norm * norm - 2.0 * with * norm + 1.0;
    // Every text has length 1, so much less than that is rounding: there was no other text.
    if with == 0.0 || rest_squared < 0.25 { 0.0 } else { (with * norm - 1.0) / rest_squared.sqrt() }
}
