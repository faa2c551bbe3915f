//! Compares an input with a skill token by token, for skills with too few examples to learn from.
//!
//! One vector blurs a description that lists several things. Here each token finds its nearest in the other text, and the
//! rare ones count most.

use std::collections::{BTreeMap, BTreeSet};
use std::f32::consts::PI;
use std::slice::Chunks;

use super::index::Index;
use super::material::Material;
use super::model::{Embedding, Meanings};
use super::profile;
use super::rerank::{reorder, rivals};
use super::sparse::{Cell, weight_of};
use super::store::{Array, Lists, stored};
use super::vocabulary::Vector;

const BITS: usize = u64::BITS as usize;

/// A token as it is kept: its id, and then the signs of its state. They rank as well as the state, at a 32nd of the size.
#[cfg(any(test, feature = "model"))]
pub fn pack(id: u32, state: &[f32]) -> impl Iterator<Item = u64> {
    let signs = |values: &[f32]| values.iter().fold(0, |bits, value| bits << 1 | u64::from(*value > 0.0));
    [u64::from(id)].into_iter().chain(state.chunks(BITS).map(signs))
}

fn unpack(tokens: &[u64], width: usize) -> Chunks<'_, u64> {
    tokens.chunks(1 + width.div_ceil(BITS))
}

pub struct Tokens {
    /// For each skill that is compared in this way, the places of its texts in `texts`.
    places: Lists<u32>,
    texts: Lists<u64>,
    /// For each token, how many skills have it.
    holders: Array<Cell>,
    /// How much of a similarity this comparison replaces.
    share: f32,
}

stored!(Tokens { places, texts, holders, share });

impl Tokens {
    pub fn new(skills: &[Material], meanings: &Meanings) -> Self {
        let share = meanings.calibration.token_share;
        let (mut places, mut texts, mut holders) = (Vec::new(), Vec::new(), BTreeMap::new());
        let counted = if share > 0.0 { skills } else { &[] };
        for skill in counted {
            let own: Vec<_> = skill.texts.iter().map(|text| &*meanings.of(text).tokens).collect();
            let ids = own.iter().flat_map(|text| unpack(text, meanings.dimensions())).map(|token| token[0] as u32);
            ids.collect::<BTreeSet<_>>().into_iter().for_each(|id| *holders.entry(id).or_insert(0.0) += 1.0);
            let first = texts.len() as u32;
            texts.extend(own.into_iter().filter(|text| !skill.can_be_learnt() && !text.is_empty()));
            places.push(Vec::from_iter(first..texts.len() as u32));
        }
        Self {
            places: places.into_iter().collect(),
            texts: texts.into_iter().collect(),
            holders: holders.into_iter().map(|(id, weight)| Cell { id, weight }).collect::<Vec<_>>().into(),
            share,
        }
    }

    /// That of the skill's nearest text.
    fn similarity(&self, input: &Embedding, skill: usize) -> f32 {
        let width = input.meaning.len();
        let both_ways = |text| self.coverage(&input.tokens, text, width) + self.coverage(text, &input.tokens, width);
        let texts = self.places.get(skill).iter().map(|place| self.texts.get(*place as usize));
        texts.map(both_ways).fold(0.0, f32::max) / 2.0
    }

    /// The mean cosine between each token of `text` and its nearest in `other`, weighted by rarity.
    fn coverage(&self, text: &[u64], other: &[u64], width: usize) -> f32 {
        let (mut covered, mut total) = (0.0, 0.0);
        for token in unpack(text, width) {
            let distance = |other: &[u64]| token.iter().zip(other).skip(1).map(|(a, b)| (a ^ b).count_ones()).sum();
            let Some::<u32>(nearest) = unpack(other, width).map(distance).min() else { return 0.0 };
            let holders = weight_of(&self.holders, token[0] as u32);
            let rarity = ((self.places.len() + 1) as f32 / (holders + 1.0)).ln() + 1.0;
            // The share of signs that differ estimates the angle.
            covered += rarity * (PI * nearest as f32 / width as f32).cos();
            total += rarity;
        }
        covered / f32::max(total, 1.0)
    }
}

impl Index {
    /// Reorders the best skills that have few examples or none. What a "Not for …" clause took away stays away.
    pub(super) fn match_tokens(&self, text: &Vector, shortlist: &mut [Cell], may_win: impl Fn(u32) -> bool) {
        let tokens = &self.tokens;
        if tokens.texts.len() == 0 {
            return;
        }
        let takes_part = |skill: u32| !tokens.places.get(skill as usize).is_empty() && may_win(skill);
        let correction = |skill: usize| {
            let topic = profile::topic_similarities(self.profiles.get(skill), self.centroids.get(skill), text);
            let replaced = self.mixed(topic) - self.background;
            tokens.share * self.entries[skill].boost * (tokens.similarity(&text.embedding, skill) - replaced)
        };
        reorder(rivals(shortlist, takes_part), correction);
    }
}

#[cfg(test)]
mod tests {
    use super::{Cell, Lists, Tokens, pack};

    #[test]
    fn a_rare_token_counts_for_more_than_one_that_every_skill_has() {
        let (common, rare) = (|| pack(1, &[1.0, 1.0, -1.0, -1.0]), || pack(2, &[1.0, -1.0, 1.0, -1.0]));
        let tokens = Tokens {
            places: Lists::from_iter([[]; 9]),
            texts: Lists::from_iter([[]]),
            holders: vec![Cell { id: 1, weight: 9.0 }].into(),
            share: 1.0,
        };
        let input: Vec<_> = common().chain(rare()).collect();
        let covered_by = |other: Vec<u64>| tokens.coverage(&input, &other, 4);
        assert!((covered_by(input.clone()) - 1.0).abs() < 1e-6);
        assert!((covered_by(common().collect()) - 1.0 / (2.0 + 10_f32.ln())).abs() < 1e-6);
        assert!(covered_by(rare().collect()) > 0.75);
    }
}
