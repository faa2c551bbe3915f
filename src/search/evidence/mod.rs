//! What a skill's body adds to routing.
//!
//! Cosine flatters a short input that shares one word with a description, and starves a long one. So a skill with a body
//! is judged mostly by its evidence: the sum of the clues that it shares with the input, which must be larger for a
//! longer input, but only by the square root.
//!
//! The constants of this module were fitted on the first half of the prompts of the benchmark `routing_skill_md`.

mod body;
mod build;
mod cached;
mod clue;

pub use cached::Bodies;

use super::index::Index;
use super::sparse::{Cell, best_first, weight_of};
use super::store::{Array, Lists, stored};
use crate::text::{Word, words};

/// A library is treated as having this many more skills, which share nothing.
/// Otherwise a library of two skills could not show which words are rare.
const ASSUMED_RIVALS: f32 = 5.0;

/// Any long input shares something with every body. So this share of the other skills' mean evidence is subtracted.
const CHANCE: f32 = 0.75;

/// One shared word is often a coincidence, as in "escape this SQL" for a skill about sales-qualified leads. So this much
/// of a skill's strongest clue does not count.
const COINCIDENCE: f32 = 0.35;

/// What a clue gains from being repeated in the input, times the logarithm of its count.
const REPETITION: f32 = 0.5;

/// In a small library an input is less likely to be for any skill. Evidence is scaled by this power of the size's
/// ratio to the usual.
const SIZE_EFFECT: f32 = 0.04;
const USUAL_SIZE: f32 = 24.0;

/// A skill triggers when the weighted sum of its listing's similarity, in pivots, and its evidence reaches 1.
struct Blend {
    listing: f32,
    evidence: f32,
}

const WITHOUT_MODEL: Blend = Blend { listing: 0.24, evidence: 1.33 };
const WITH_MODEL: Blend = Blend { listing: 0.55, evidence: 0.8 };

pub struct BodyEvidence {
    /// Their hashes, sorted.
    clues: Array<u64>,
    /// For each clue, the skills for which it speaks, in order.
    postings: Lists<Cell>,
    /// For each skill, how far evidence decides for it, from 0 to 1. Empty if no body is read.
    reliance: Array<f32>,
}

stored!(BodyEvidence { clues, postings, reliance });

impl BodyEvidence {
    fn none() -> Self {
        Self { clues: Vec::new().into(), postings: Lists::from_iter([[]]), reliance: Vec::new().into() }
    }

    /// How the skills stand against a normalized input.
    pub fn support(&self, text: &str) -> Support<'_> {
        if self.reliance.is_empty() {
            return Support::default();
        }
        let mut sums = vec![0.0; self.reliance.len()];
        let mut strongest = vec![0.0_f32; self.reliance.len()];
        let mut words = 0.0;
        for (clue, count) in clue::count(text) {
            let emphasis = 1.0 + REPETITION * (count as f32).ln();
            if !clue.is_pair {
                words += emphasis * clue.worth;
            }
            for cell in self.holders(clue.hash) {
                let skill = cell.id as usize;
                sums[skill] += emphasis * cell.weight;
                strongest[skill] = strongest[skill].max(cell.weight);
            }
        }
        for (sum, strongest) in sums.iter_mut().zip(strongest) {
            *sum -= COINCIDENCE * strongest;
        }

        let size = sums.len() as f32;
        let total: f32 = sums.iter().sum();
        let scale = (size / USUAL_SIZE).powf(SIZE_EFFECT) / (words + 1.0).sqrt();
        for sum in &mut sums {
            let mean_of_others = ((total - *sum) / (size - 1.0 + ASSUMED_RIVALS)).max(0.0);
            *sum = (*sum - CHANCE * mean_of_others).max(0.0) * scale;
        }
        Support { reliance: &self.reliance, evidence: sums }
    }

    /// Positive if the word speaks for the skill, negative if against it.
    pub fn weight(&self, word: &Word, skill: usize) -> f32 {
        weight_of(self.holders(word.stem), skill as u32)
    }

    pub fn has_word(&self, word: &str) -> bool {
        words(word).any(|word| !self.holders(word.stem).is_empty())
    }

    fn holders(&self, clue: u64) -> &[Cell] {
        self.clues.binary_search(&clue).map_or(&[], |at| self.postings.get(at))
    }
}

/// The evidence for each skill in one input. The default has none, and leaves similarities as they are.
#[derive(Default)]
pub struct Support<'a> {
    reliance: &'a [f32],
    evidence: Vec<f32>,
}

impl Support<'_> {
    /// The skills with the most evidence, which must be ranked even if their listings share nothing with the input.
    pub fn best(&self, count: usize) -> impl Iterator<Item = u32> {
        let cells = (0..).zip(&self.evidence).map(|(id, &weight)| Cell { id, weight });
        let mut cells: Vec<_> = cells.filter(|cell| cell.weight > 0.0).collect();
        if cells.len() > count {
            cells.select_nth_unstable_by(count, best_first);
        }
        cells.into_iter().take(count).map(|cell| cell.id)
    }

    /// The similarity that the skill has with its evidence, given that of its listing. `None` if its body is not read.
    pub fn similarity(&self, index: &Index, listing: Cell) -> Option<f32> {
        let skill = listing.id as usize;
        let reliance = self.reliance.get(skill).filter(|reliance| **reliance > 0.0)?;
        let blend = if index.has_model() { WITH_MODEL } else { WITHOUT_MODEL };
        let pivots = blend.listing * listing.weight / index.pivot + blend.evidence * self.evidence[skill];
        // Evidence has no upper bound, and a similarity must stay below 1 for strong matches not to tie.
        let similarity = index.pivot * pivots / (1.0 + index.pivot * (pivots - 1.0).max(0.0));
        Some(reliance * similarity + (1.0 - reliance) * listing.weight)
    }

    /// Turns the similarities of listings into those of whole skills.
    pub fn apply(&self, index: &Index, cells: &mut [Cell]) {
        if self.reliance.is_empty() {
            return;
        }
        for cell in cells {
            if let Some(similarity) = self.similarity(index, *cell) {
                cell.weight = similarity;
            }
        }
    }
}
