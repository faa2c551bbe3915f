//! Compares an input with a skill token by token, for skills with too few examples to learn from.
//!
//! One vector blurs a description that lists several things. Here each token finds its nearest in the other text, and the
//! rare ones count most.

use std::collections::{BTreeMap, BTreeSet};
use std::f32::consts::PI;

use super::material::Material;
use super::model::{Embedding, Meanings};
use super::packed_tokens::{differing_signs, id_of, unpack};
use super::sparse::{Cell, weight_of};
use super::store::{Array, Lists, stored};

pub struct Tokens {
    /// For each skill that is compared in this way, the places of its texts in `texts`.
    places: Lists<u32>,
    texts: Lists<u64>,
    /// For each token, how many skills have it.
    holders: Array<Cell>,
    /// How much of a similarity this comparison replaces.
    pub share: f32,
}

stored!(Tokens { places, texts, holders, share });

impl Tokens {
    pub fn new(skills: &[Material], meanings: &Meanings) -> Self {
        let share = meanings.calibration.token_share;
        let mut places = Vec::new();
        let mut texts = Vec::new();
        let mut holders = BTreeMap::new();
        let counted = if share > 0.0 { skills } else { &[] };
        for skill in counted {
            let own: Vec<_> = skill.texts.iter().map(|text| &*meanings.of(text).tokens).collect();
            let ids: BTreeSet<_> = own.iter().flat_map(|text| unpack(text, meanings.dimensions())).map(id_of).collect();
            for id in ids {
                *holders.entry(id).or_insert(0.0) += 1.0;
            }
            let first = texts.len() as u32;
            if !skill.can_be_learnt() {
                texts.extend(own.into_iter().filter(|text| !text.is_empty()));
            }
            places.push(Vec::from_iter(first..texts.len() as u32));
        }
        Self {
            places: places.into_iter().collect(),
            texts: texts.into_iter().collect(),
            holders: holders.into_iter().map(|(id, weight)| Cell { id, weight }).collect::<Vec<_>>().into(),
            share,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.texts.len() == 0
    }

    /// Whether the skill is compared in this way.
    pub fn has_skill(&self, skill: usize) -> bool {
        !self.places.get(skill).is_empty()
    }

    /// The input's similarity to the nearest of the skill's texts.
    pub fn similarity(&self, input: &Embedding, skill: usize) -> f32 {
        let width = input.meaning.len();
        let both_ways = |text| self.coverage(&input.tokens, text, width) + self.coverage(text, &input.tokens, width);
        let texts = self.places.get(skill).iter().map(|place| self.texts.get(*place as usize));
        texts.map(both_ways).fold(0.0, f32::max) / 2.0
    }

    /// The mean cosine between each token of `text` and its nearest in `other`, weighted by rarity.
    fn coverage(&self, text: &[u64], other: &[u64], width: usize) -> f32 {
        let mut covered = 0.0;
        let mut total = 0.0;
        for token in unpack(text, width) {
            let distances = unpack(other, width).map(|other| differing_signs(token, other));
            let Some(nearest) = distances.min() else { return 0.0 };
            let holders = weight_of(&self.holders, id_of(token));
            let rarity = ((self.places.len() + 1) as f32 / (holders + 1.0)).ln() + 1.0;
            // The share of signs that differ estimates the angle.
            covered += rarity * (PI * nearest as f32 / width as f32).cos();
            total += rarity;
        }
        covered / f32::max(total, 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::{Cell, Lists, Tokens};
    use crate::search::packed_tokens::pack;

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
