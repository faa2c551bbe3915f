//! A skill's texts summed into one sparse vector, so that its similarity to an input is a dot product.

use bytemuck::{Pod, Zeroable};

use super::sparse::{Cell, Sum, length, weight_of};
use super::terms::Kind;
use super::vocabulary::{Vector, Vocabulary};

/// BM25's k1 and b.
const SATURATION: f32 = 1.0;
const LENGTH_EFFECT: f32 = 0.75;

/// How much a "Not for …" clause counts against its topic.
const DISCLAIMED: f32 = 0.5;

/// What a profile was divided by, which is what it takes to leave a text out of it again.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Norms {
    wording: f32,
    meaning: f32,
    /// The number of texts that must hold a word for its BM25 weight to reach a half.
    half_saturation: f32,
}

pub fn word_count(texts: &[Vector]) -> f32 {
    texts.iter().map(|text| text.keywords.len() as f32).sum()
}

/// The cells are sorted by id. `relative_length` is the skill's word count over the library's mean.
pub fn build(texts: &[Vector], not_for: &Vector, relative_length: f32, vocabulary: &Vocabulary) -> (Vec<Cell>, Norms) {
    let mut sum = Sum::new(vocabulary.len() + texts[0].meaning.len());
    let mut centroid = |part: fn(&Vector) -> &[Cell]| {
        texts.iter().for_each(|text| sum.add(part(text), 1.0));
        let cells = sum.take();
        let length = length(&cells);
        (cells.into_iter().map(|cell| cell.times(length.recip())).collect::<Vec<_>>(), length)
    };
    let (wording, meaning) = (centroid(|text| &text.wording), centroid(|text| &text.meaning));
    let half_saturation = SATURATION * (1.0 - LENGTH_EFFECT + LENGTH_EFFECT * relative_length);
    let words: Vec<_> =
        texts.iter().flat_map(|text| &text.keywords).map(|cell| Cell { weight: 1.0, ..*cell }).collect();
    sum.add(&words, 1.0);
    let bm25 = |cell: Cell| Cell { weight: cell.weight / (cell.weight + half_saturation), ..cell };
    let keywords: Vec<_> = sum.take().into_iter().map(bm25).collect();
    [&wording.0, &keywords, &meaning.0].into_iter().for_each(|part| sum.add(part, 1.0));

    // Only what sets the disclaimed topic apart counts against the skill: "desks", but not "booking", for one that books rooms.
    let sets_apart = |cell: &&Cell| {
        let term = vocabulary.term(cell.id);
        sum.get(cell.id) == 0.0 && term.kind() != Kind::Piece && term.common_halves() == 0
    };
    let words = not_for.keywords.iter().filter(sets_apart).map(|cell| Cell { weight: 1.0, ..*cell });
    let against: Vec<_> = not_for.wording.iter().filter(sets_apart).copied().chain(words).collect();
    sum.add(&against, -DISCLAIMED);
    let shared = sum.dot(&not_for.meaning);
    sum.add(&not_for.meaning, -DISCLAIMED);
    sum.add(&meaning.0, DISCLAIMED * shared);

    let mut cells = sum.take();
    cells.sort_unstable_by_key(|cell| cell.id);
    (cells, Norms { wording: wording.1, meaning: meaning.1, half_saturation })
}

/// The similarity of each part of a text to a profile.
pub fn similarities(profile: &[Cell], text: &Vector) -> [f32; 3] {
    text.parts().map(|part| part.iter().map(|cell| cell.weight * weight_of(profile, cell.id)).sum())
}

/// The same for one of the skill's own texts, as if the profile had been made without it.
pub fn similarities_without(profile: &[Cell], norms: Norms, text: &Vector) -> [f32; 3] {
    let [wording, _, meaning] = similarities(profile, text);
    let cosine = |with: f32, norm: f32| {
        let rest_squared = norm * norm - 2.0 * with * norm + 1.0;
        // Every text has length 1, so much less than that is rounding: there was no other text.
        if with == 0.0 || rest_squared < 0.25 { 0.0 } else { (with * norm - 1.0) / rest_squared.sqrt() }
    };
    let bm25 = |cell: &Cell| {
        let weight = weight_of(profile, cell.id);
        let others = ((norms.half_saturation * weight / (1.0 - weight)).round() - 1.0).max(0.0);
        cell.weight * others / (others + norms.half_saturation)
    };
    [cosine(wording, norms.wording), text.keywords.iter().map(bm25).sum(), cosine(meaning, norms.meaning)]
}
