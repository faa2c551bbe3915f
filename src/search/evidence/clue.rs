//! The words, and the pairs of neighbouring words, that an input may share with a skill.

use std::collections::HashMap;

use crate::text::{Script, mix, runs, words};

/// What a clue is worth, where a word of a spaced script is worth 1. Common words alone are worth nothing.
const UNSPACED_CHARACTER: f32 = 0.35;
const PAIR: f32 = 0.7;
/// Most words of Chinese are two characters.
const UNSPACED_PAIR: f32 = 1.0;

/// The share of its worth that a pair keeps if one of its words is common.
const HALF_COMMON: f32 = 0.3;

/// How much of a text's length a character of an unspaced script makes up, in words.
const UNSPACED_LENGTH: f32 = 0.6;

#[derive(Clone, Copy)]
pub struct Clue {
    pub hash: u64,
    pub worth: f32,
    pub is_pair: bool,
}

#[derive(Clone, Copy)]
struct Stem {
    hash: u64,
    is_common: bool,
}

/// Finds clues. It remembers each word's stem, since stemming is most of the cost of reading a library's bodies.
#[derive(Default)]
pub struct ClueFinder {
    stems: HashMap<String, Stem>,
}

impl ClueFinder {
    /// Reports each clue of a normalized text as often as it occurs, and returns the text's length in words.
    pub fn find(&mut self, text: &str, mut found: impl FnMut(Clue)) -> f32 {
        let mut length = 0.0;
        let mut previous: Option<Stem> = None;
        for (script, run) in runs(text) {
            if let Some(stem) = self.stems.get(run) {
                report(*stem, previous.replace(*stem), script, &mut found);
                length += 1.0;
                continue;
            }
            for word in words(run) {
                let stem = Stem { hash: word.stem, is_common: word.is_common };
                report(stem, previous.replace(stem), script, &mut found);
                if script == Script::Spaced {
                    self.stems.insert(run.into(), stem);
                    length += 1.0;
                } else {
                    length += UNSPACED_LENGTH;
                }
            }
        }
        length
    }
}

/// Reports the clue of one word, and that of the pair which it ends.
fn report(stem: Stem, previous: Option<Stem>, script: Script, found: &mut impl FnMut(Clue)) {
    let (word_worth, pair_worth) = match script {
        Script::Spaced => (1.0, PAIR),
        Script::Unspaced => (UNSPACED_CHARACTER, UNSPACED_PAIR),
    };
    if !stem.is_common {
        found(Clue { hash: stem.hash, worth: word_worth, is_pair: false });
    }
    let Some(first) = previous else { return };
    if first.is_common && stem.is_common {
        return;
    }
    let worth = if first.is_common || stem.is_common { HALF_COMMON * pair_worth } else { pair_worth };
    found(Clue { hash: mix(mix(1, first.hash), stem.hash), worth, is_pair: true });
}

/// The clues of a normalized text, each with the number of times that it occurs.
pub fn count(text: &str) -> Vec<(Clue, usize)> {
    let mut clues = Vec::new();
    ClueFinder::default().find(text, |clue| clues.push(clue));
    clues.sort_unstable_by_key(|clue| clue.hash);
    clues.chunk_by(|a, b| a.hash == b.hash).map(|same| (same[0], same.len())).collect()
}
