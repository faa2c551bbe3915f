//! Corrects the typos of Chinese, where a keyboard offers characters by their sound and the wrong one is picked.

use std::ops::Range;

use super::lexicon::{Lexicon, Uses};
use crate::text::{homophones, is_chinese_word, stands_alone};

/// Only this many characters are doubted, so that a message's cost has a limit.
const MOST_LOOKUPS: usize = 48;

/// Each pair that makes no word as typed, with the library's word that has a character of the same sound instead.
pub fn mistaken(text: &str, lexicon: &Lexicon) -> Vec<(Range<usize>, String)> {
    if text.is_ascii() {
        return Vec::new();
    }
    let typed = TypedText { characters: text.char_indices().collect(), lexicon };
    let strays = (0..typed.characters.len()).filter(|&at| typed.is_stray(at));
    strays.take(MOST_LOOKUPS).filter_map(|at| typed.correct(at)).collect()
}

struct TypedText<'a> {
    /// Each with its place in bytes.
    characters: Vec<(usize, char)>,
    lexicon: &'a Lexicon,
}

/// A word of the library that may have been meant. The greatest is the likeliest, so the order of the fields matters.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct MeantPair {
    uses: Uses,
    /// The position of the first of the two characters that it replaces.
    first: usize,
    pair: [char; 2],
}

impl TypedText<'_> {
    /// A space beyond either end of the text.
    fn character(&self, at: usize) -> char {
        self.characters.get(at).map_or(' ', |(_, c)| *c)
    }

    fn uses(&self, pair: [char; 2]) -> Uses {
        self.lexicon.uses(&String::from_iter(pair))
    }

    /// Whether it is a Chinese character that makes no word, by itself or with either neighbour.
    fn is_stray(&self, at: usize) -> bool {
        let fits = |pair: [char; 2]| is_chinese_word(pair) || self.uses(pair).in_all > 0;
        let c = self.character(at);
        ('\u{4e00}'..='\u{9fff}').contains(&c)
            && !stands_alone(c)
            && !fits([self.character(at.wrapping_sub(1)), c])
            && !fits([c, self.character(at + 1)])
    }

    fn correct(&self, at: usize) -> Option<(Range<usize>, String)> {
        let previous = self.character(at.wrapping_sub(1));
        let next = self.character(at + 1);
        // A neighbour that has a word of its own is not free to make another, unless the library is used to that word.
        let is_free = |pair: [char; 2]| !is_chinese_word(pair) || self.uses(pair).is_habit();
        let previous_is_free = is_free([self.character(at.wrapping_sub(2)), previous]);
        let next_is_free = is_free([next, self.character(at + 2)]);

        let mut best: Option<MeantPair> = None;
        for meant in homophones(self.character(at)) {
            if previous_is_free {
                best = best.max(self.known_pair(at.wrapping_sub(1), [previous, meant]));
            }
            if next_is_free {
                best = best.max(self.known_pair(at, [meant, next]));
            }
        }

        let MeantPair { first, pair, .. } = best?;
        let &(start, _) = self.characters.get(first)?;
        let &(second_start, second) = self.characters.get(first + 1)?;
        Some((start..second_start + second.len_utf8(), String::from_iter(pair)))
    }

    fn known_pair(&self, first: usize, pair: [char; 2]) -> Option<MeantPair> {
        let uses = self.uses(pair);
        let is_known = uses.in_keywords > 0 || uses.is_habit() && is_chinese_word(pair);
        is_known.then_some(MeantPair { uses, first, pair })
    }
}
