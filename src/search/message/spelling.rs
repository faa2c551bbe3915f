//! Corrects a message toward the words of the library. A word that the library or a dictionary has is left alone.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use super::homophones;
use super::lexicon::{Lexicon, Uses};
use crate::text::{is_english_word, normalize, same_meaning, span_in};

/// Shorter words are too near to each other, and to abbreviations, to tell which was meant.
const SHORTEST: usize = 4;
/// From this length on, a word may be two slips away.
const LONG: usize = 8;
const LONGEST: usize = 24;

/// More unknown words than this are no typos, but code or another language. The rest are left as they are.
const MOST_LOOKUPS: usize = 24;

/// A word with a capital is taken for a name only up to this length. A longer one is more often a typo in a title.
const LONGEST_NAME: usize = 5;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Correction {
    pub written: String,
    pub read: String,
}

/// The input normalized and corrected, and what was changed.
pub fn correct(input: &str, lexicon: &Lexicon, is_in_a_body: impl Fn(&str) -> bool) -> (String, Vec<Correction>) {
    let text = normalize(input);
    let mut edits = regional_words(&text, lexicon);
    let names = names(input);
    let is_meant = |word: &str| word.len() <= LONGEST_NAME && names.contains(word) || is_in_a_body(word);
    edits.extend(typos(&text, lexicon, is_meant));
    edits.extend(homophones::mistaken(&text, lexicon));
    edits.sort_by_key(|(span, _)| span.start);

    let mut corrected = String::new();
    let mut corrections = Vec::new();
    let mut done = 0;
    for (span, read) in edits {
        if span.start >= done {
            corrected.extend([&text[done..span.start], &read]);
            done = span.end;
            corrections.push(Correction { written: text[span].into(), read });
        }
    }
    corrected.push_str(&text[done..]);
    (corrected, corrections)
}

/// Words that the library has only in another region's or register's form.
fn regional_words(text: &str, lexicon: &Lexicon) -> Vec<(Range<usize>, String)> {
    let mut edits = Vec::new();
    for (span, mut other_forms) in same_meaning(text) {
        if !lexicon.knows(&text[span.clone()])
            && let Some(known) = other_forms.find(|form| lexicon.knows(form))
        {
            edits.push((span, known.into()));
        }
    }
    edits
}

fn typos(text: &str, lexicon: &Lexicon, is_meant: impl Fn(&str) -> bool) -> Vec<(Range<usize>, String)> {
    let unknown = plain_words(text).filter(|word| {
        !lexicon.has(word) && !is_english_word(word) && !is_meant(word) && !has_singular_or_plural(word, lexicon)
    });
    let mut edits = Vec::new();
    for word in unknown.take(MOST_LOOKUPS) {
        if let Some(meant) = nearest(word, lexicon).map(String::from).or_else(|| split(word, lexicon)) {
            edits.push((span_in(text, word), meant));
        }
    }
    edits
}

/// The words that may be corrected: ASCII letters only, and neither too short nor too long.
fn plain_words(text: &str) -> impl Iterator<Item = &str> {
    // Split only at spaces and the marks of prose, so that no path, identifier or contraction is taken apart.
    text.split(|c: char| !c.is_ascii_graphic() || ",;!?\"".contains(c))
        .map(|word| word.trim_end_matches(['.', ':']))
        .filter(|word| (SHORTEST..=LONGEST).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_lowercase()))
}

/// Such a word needs no correction: its stem is the same already.
fn has_singular_or_plural(word: &str, lexicon: &Lexicon) -> bool {
    lexicon.has(&format!("{word}s")) || word.strip_suffix('s').is_some_and(|singular| lexicon.has(singular))
}

/// A word that may have been meant. The least is the likeliest, so the order of the fields matters.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Guess<'a> {
    slips: usize,
    starts_differently: bool,
    uses: Reverse<Uses>,
    word: &'a str,
}

/// The library's word that is the fewest slips away from this one. Of several, the most used.
fn nearest<'a>(typed: &str, lexicon: &'a Lexicon) -> Option<&'a str> {
    let most_slips = if typed.len() < LONG { 1 } else { 2 };
    // A slip can remove one letter and add another.
    let alike = lexicon.with_similar_letters(typed, 2 * most_slips);
    let best = alike.filter_map(|(word, uses)| guess(typed, word, uses, most_slips)).min()?;
    Some(best.word)
}

fn guess<'a>(typed: &str, word: &'a str, uses: Uses, most_slips: usize) -> Option<Guess<'a>> {
    if word.len() < SHORTEST || word.len().abs_diff(typed.len()) > 2 {
        return None;
    }
    let slips = if undoubled(typed) == undoubled(word) { 1 } else { strsim::osa_distance(typed, word) };
    // People drop or swap the first letter, but replacing it makes another word: "reactivate", "deactivate".
    let starts_alike = word.as_bytes()[0] == typed.as_bytes()[0];
    let is_likely =
        slips <= most_slips && (starts_alike || slips == 1 && word.len() > SHORTEST && typed.get(1..) != word.get(1..));
    is_likely.then_some(Guess { slips, starts_differently: !starts_alike, uses: Reverse(uses), word })
}

/// Two of the library's words with the space left out.
fn split(typed: &str, lexicon: &Lexicon) -> Option<String> {
    let is_known = |word: &str| {
        lexicon.uses(word).is_habit() && (word.len() >= SHORTEST || ["my", "a", "to", "the", "it"].contains(&word))
    };
    let (first, second) = (1..typed.len()).map(|at| typed.split_at(at)).find(|(a, b)| is_known(a) && is_known(b))?;
    Some(format!("{first} {second}"))
}

/// Wrongly doubled letters count as one slip, however many there are: "adres".
fn undoubled(word: &str) -> Vec<u8> {
    let mut letters = word.as_bytes().to_vec();
    letters.dedup();
    letters
}

/// The words with a capital inside a sentence, in lower case: "Tracy" is no slip for "track".
fn names(input: &str) -> HashSet<String> {
    let words: Vec<_> = input.split_whitespace().collect();
    let mut names = HashSet::new();
    for (previous, word) in words.iter().zip(words.iter().skip(1)) {
        let mut letters = word.chars();
        let is_capitalized = letters.next().is_some_and(char::is_uppercase) && letters.any(char::is_lowercase);
        if is_capitalized && !previous.ends_with(['.', '!', '?']) {
            names.insert(word.trim_matches(|c: char| !c.is_alphabetic()).to_lowercase());
        }
    }
    names
}
