//! The words that a library uses, and how often.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use crate::search::material::Material;
use crate::search::store::{Array, Lists, stored};
use crate::text::{Script, normalize, runs};

/// How often a library has a word. The greater is the likelier to be meant.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub struct Uses {
    pub in_keywords: u32,
    pub in_all: u32,
}

impl Uses {
    pub fn is_habit(self) -> bool {
        self.in_keywords > 0 || self.in_all >= 3
    }

    fn plus(self, other: Self) -> Self {
        Self { in_keywords: self.in_keywords + other.in_keywords, in_all: self.in_all + other.in_all }
    }
}

/// The words of spaced scripts and the pairs of neighbouring characters of unspaced ones.
pub struct Lexicon {
    /// Sorted.
    words: Lists<u8>,
    uses: Array<Uses>,
    /// For each word, a bit for each letter in it, which rules most words out at a glance.
    letters: Array<u32>,
}

stored!(Lexicon { words, uses, letters });

impl Lexicon {
    pub fn of(skills: &[Material]) -> Self {
        // Each thread counts by itself, so a word may be listed several times.
        let mut counted: Vec<_> = skills.par_iter().fold(HashMap::new, count_skill).flatten_iter().collect();
        counted.par_sort_unstable();
        let mut totals: Vec<(&str, Uses)> = Vec::new();
        for (word, uses) in &counted {
            match totals.last_mut() {
                Some((last, total)) if *last == word.as_str() => *total = total.plus(*uses),
                _ => totals.push((word, *uses)),
            }
        }
        Self {
            words: totals.iter().map(|(word, _)| *word).collect(),
            uses: totals.iter().map(|(_, uses)| *uses).collect::<Vec<_>>().into(),
            letters: totals.iter().map(|(word, _)| letters(word)).collect::<Vec<_>>().into(),
        }
    }

    /// How often the library has this word, or this pair of characters.
    pub(super) fn uses(&self, word: &str) -> Uses {
        self.words.position(word).map(|at| self.uses[at]).unwrap_or_default()
    }

    pub(super) fn has(&self, word: &str) -> bool {
        self.words.position(word).is_some()
    }

    /// Whether the library has every word of the phrase.
    pub(super) fn knows(&self, phrase: &str) -> bool {
        entries(phrase).all(|entry| self.has(entry))
    }

    /// The words whose set of letters differs from that of `typed` by at most `most_different` letters.
    pub(super) fn with_similar_letters(
        &self,
        typed: &str,
        most_different: usize,
    ) -> impl Iterator<Item = (&str, Uses)> {
        let typed_letters = letters(typed);
        let all = self.letters.iter().enumerate();
        let similar =
            all.filter(move |(_, letters)| (*letters ^ typed_letters).count_ones() as usize <= most_different);
        similar.map(|(at, _)| (self.words.text(at), self.uses[at]))
    }
}

fn count_skill(mut counts: HashMap<String, Uses>, skill: &Material) -> HashMap<String, Uses> {
    for text in skill.texts.iter().chain([&skill.not_for]).chain(skill.exclusions) {
        count_text(&mut counts, text, Uses { in_keywords: 0, in_all: 1 });
    }
    for keyword in &skill.keywords {
        count_text(&mut counts, keyword, Uses { in_keywords: 1, in_all: 1 });
    }
    counts
}

fn count_text(counts: &mut HashMap<String, Uses>, text: &str, once: Uses) {
    for entry in entries(&normalize(text)) {
        if let Some(count) = counts.get_mut(entry) {
            *count = count.plus(once);
        } else {
            counts.insert(entry.into(), once);
        }
    }
}

/// Each word of a spaced script, and each pair of neighbouring characters of an unspaced one.
fn entries(text: &str) -> impl Iterator<Item = &str> {
    runs(text).flat_map(|(script, run)| {
        let (word, unspaced) = match script {
            Script::Spaced => (Some(run), ""),
            Script::Unspaced => (None, run),
        };
        word.into_iter().chain(character_pairs(unspaced))
    })
}

fn character_pairs(run: &str) -> impl Iterator<Item = &str> {
    let starts = run.char_indices().map(|(at, _)| at);
    let ends = run.char_indices().map(|(at, c)| at + c.len_utf8()).skip(1);
    starts.zip(ends).map(|(start, end)| &run[start..end])
}

/// A bit for each letter from a to z. Any other character sets every bit.
fn letters(word: &str) -> u32 {
    let bit = |byte: u8| if byte.is_ascii_lowercase() { 1 << (byte - b'a') } else { u32::MAX };
    word.bytes().fold(0, |bits, byte| bits | bit(byte))
}
