//! Corrects the typos of Chinese, where a keyboard offers characters by their sound and the wrong one is picked.

use std::ops::Range;

use super::spelling::Lexicon;
use crate::text::{homophones, is_chinese_word, stands_alone};

/// Only this many characters are doubted, so that a message's cost has a limit.
const MOST_LOOKUPS: usize = 48;

/// The pairs that make no word as typed, and one of the library's with a character of the same sound.
pub fn mistaken(text: &str, lexicon: &Lexicon) -> Vec<(Range<usize>, String)> {
    if text.is_ascii() {
        return Vec::new();
    }
    let characters: Vec<_> = text.char_indices().collect();
    let uses = |pair: [char; 2]| lexicon.uses(&String::from_iter(pair));
    let character = |at: usize| characters.get(at).map_or(' ', |(_, c)| *c);
    let fits = |pair: [char; 2]| is_chinese_word(pair) || uses(pair).in_all > 0;
    let is_stray = |&at: &usize| {
        let (previous, c, next) = (character(at.wrapping_sub(1)), character(at), character(at + 1));
        ('\u{4e00}'..='\u{9fff}').contains(&c) && !stands_alone(c) && !fits([previous, c]) && !fits([c, next])
    };
    let correct = |at: usize| {
        let (previous, next) = (character(at.wrapping_sub(1)), character(at + 1));
        // A neighbour that has a word of its own is not free to make another, unless the library is used to that word.
        let is_free = |pair: [char; 2]| !is_chinese_word(pair) || uses(pair).is_habit();
        let ends_word = is_free([character(at.wrapping_sub(2)), previous]);
        let starts_word = is_free([next, character(at + 2)]);
        let with = |meant: char| [(ends_word, at.wrapping_sub(1), [previous, meant]), (starts_word, at, [meant, next])];
        let pairs = homophones(character(at)).flat_map(with).filter(|(is_free, ..)| *is_free);
        let known = pairs
            .map(|(_, first, pair)| (uses(pair), first, pair))
            .filter(|(uses, _, pair)| uses.in_keywords > 0 || uses.is_habit() && is_chinese_word(*pair));
        let (_, first, pair) = known.max()?;
        let (start, (last, c)) = (characters.get(first)?.0, characters.get(first + 1)?);
        Some((start..last + c.len_utf8(), String::from_iter(pair)))
    };
    (0..characters.len()).filter(is_stray).take(MOST_LOOKUPS).filter_map(correct).collect()
}
