//! Corrects a message toward the words of the library. A word that the library or a dictionary has is left alone.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::homophones;
use crate::search::material::Material;
use crate::search::store::{Array, Lists, stored};
use crate::text::{Script, is_english_word, normalize, runs, same_meaning, span_in};

/// Shorter words are too near to each other, and to abbreviations, to tell which was meant.
const SHORTEST: usize = 4;
/// From this length on, a word may be two slips away.
const LONG: usize = 8;
const LONGEST: usize = 24;

/// More unknown words than this are no typos, but code or another language. The rest are left as they are.
const MOST_LOOKUPS: usize = 24;

/// A longer word with a capital is more often a typo in a title than a name that is one slip from a library's word.
const LONGEST_NAME: usize = 5;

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

#[derive(Debug, Serialize, JsonSchema)]
pub struct Correction {
    pub written: String,
    pub read: String,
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
        let count = |mut uses: HashMap<String, Uses>, skill: &Material| {
            let plain = skill.texts.iter().chain([&skill.not_for]).chain(skill.exclusions).map(|text| (text, 0));
            for (text, in_keywords) in plain.chain(skill.keywords.iter().map(|text| (text, 1))) {
                let once = Uses { in_keywords, in_all: 1 };
                for entry in entries(&normalize(text)) {
                    match uses.get_mut(entry) {
                        Some(count) => *count = count.plus(once),
                        None => _ = uses.insert(entry.into(), once),
                    }
                }
            }
            uses
        };
        let mut counted: Vec<_> = skills.par_iter().fold(HashMap::new, count).flatten_iter().collect();
        counted.par_sort_unstable();
        let same_word = || counted.chunk_by(|a, b| a.0 == b.0);
        Self {
            words: same_word().map(|same| &same[0].0).collect(),
            uses: same_word()
                .map(|same| same.iter().fold(Uses::default(), |sum, (_, uses)| sum.plus(*uses)))
                .collect::<Vec<_>>()
                .into(),
            letters: same_word().map(|same| letters(&same[0].0)).collect::<Vec<_>>().into(),
        }
    }

    /// How often the library has this word, or this pair of characters.
    pub(super) fn uses(&self, word: &str) -> Uses {
        self.words.position(word).map(|at| self.uses[at]).unwrap_or_default()
    }

    fn has(&self, word: &str) -> bool {
        self.words.position(word).is_some()
    }

    fn knows(&self, phrase: &str) -> bool {
        entries(phrase).all(|entry| self.has(entry))
    }

    /// The input normalized and corrected, and what was changed.
    pub fn correct(&self, input: &str, is_in_a_body: impl Fn(&str) -> bool) -> (String, Vec<Correction>) {
        let text = normalize(input);
        let mut edits = self.regional_words(&text);
        let names = names(input);
        let is_meant = |word: &str| word.len() <= LONGEST_NAME && names.contains(word) || is_in_a_body(word);
        edits.extend(self.typos(&text, is_meant));
        edits.extend(homophones::mistaken(&text, self));
        edits.sort_by_key(|(span, _)| span.start);

        let (mut corrected, mut corrections, mut done) = (String::new(), Vec::new(), 0);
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
    fn regional_words(&self, text: &str) -> Vec<(Range<usize>, String)> {
        let mut edits = Vec::new();
        for (span, mut others) in same_meaning(text).filter(|(span, _)| !self.knows(&text[span.clone()])) {
            edits.extend(others.find(|other| self.knows(other)).map(|other| (span, other.into())));
        }
        edits
    }

    fn typos(&self, text: &str, is_meant: impl Fn(&str) -> bool) -> Vec<(Range<usize>, String)> {
        let is_plain =
            |word: &&str| (SHORTEST..=LONGEST).contains(&word.len()) && word.bytes().all(|it| it.is_ascii_lowercase());
        // Between spaces or the marks of prose, so that no path, identifier or contraction is taken apart.
        let words = text
            .split(|c: char| !c.is_ascii_graphic() || ",;!?\"".contains(c))
            .map(|it| it.trim_end_matches(['.', ':']));
        let unknown =
            words.filter(is_plain).filter(|word| !self.has(word) && !is_english_word(word) && !is_meant(word));
        // The stem makes a singular and its plural the same already.
        let unknown = unknown
            .filter(|word| !self.has(&format!("{word}s")) && !word.strip_suffix('s').is_some_and(|it| self.has(it)));
        let correct = |word: &str| {
            Some((span_in(text, word), self.nearest(word).map(String::from).or_else(|| self.split(word))?))
        };
        unknown.take(MOST_LOOKUPS).filter_map(correct).collect()
    }

    /// The library's word that the fewest slips turn into this one, and of several the most used.
    fn nearest(&self, typed: &str) -> Option<&str> {
        let (most_slips, typed_letters) = (if typed.len() < LONG { 1 } else { 2 }, letters(typed));
        let alike = self
            .letters
            .iter()
            .enumerate()
            .filter(|(_, it)| (*it ^ typed_letters).count_ones() as usize <= 2 * most_slips);
        let judge = |(at, _)| {
            let word = self.words.text(at);
            if word.len() < SHORTEST || word.len().abs_diff(typed.len()) > 2 {
                return None;
            }
            let slips = if undoubled(typed) == undoubled(word) { 1 } else { strsim::osa_distance(typed, word) };
            // People drop or swap the first letter, but another one makes another word: "reactivate", "deactivate".
            let starts_alike = word.as_bytes()[0] == typed.as_bytes()[0];
            let is_likely = slips <= most_slips
                && (starts_alike || slips == 1 && word.len() > SHORTEST && typed.get(1..) != word.get(1..));
            is_likely.then_some((slips, !starts_alike, std::cmp::Reverse(self.uses[at]), word))
        };
        alike.filter_map(judge).min().map(|(.., word)| word)
    }

    /// Two of the library's words with the space left out.
    fn split(&self, typed: &str) -> Option<String> {
        let is_known = |word: &str| {
            self.uses(word).is_habit() && (word.len() >= SHORTEST || ["my", "a", "to", "the", "it"].contains(&word))
        };
        let (first, second) =
            (1..typed.len()).map(|at| typed.split_at(at)).find(|(a, b)| is_known(a) && is_known(b))?;
        Some(format!("{first} {second}"))
    }
}

fn entries(text: &str) -> impl Iterator<Item = &str> {
    runs(text).flat_map(|(script, run)| {
        let word = (script == Script::Spaced).then_some(run);
        let starts = run.char_indices().map(|(at, _)| at).take_while(move |_| word.is_none());
        let ends = run.char_indices().map(|(at, c)| at + c.len_utf8()).skip(1);
        word.into_iter().chain(starts.zip(ends).map(|(start, end)| &run[start..end]))
    })
}

/// Whoever is unsure which letters to double makes one mistake, however often: "adres".
fn undoubled(word: &str) -> Vec<u8> {
    let mut letters = word.as_bytes().to_vec();
    letters.dedup();
    letters
}

fn letters(word: &str) -> u32 {
    let bit = |byte: u8| if byte.is_ascii_lowercase() { 1 << (byte - b'a') } else { u32::MAX };
    word.bytes().fold(0, |bits, byte| bits | bit(byte))
}

/// The words with a capital inside a sentence, in lower case: "Tracy" is no slip for "track".
fn names(input: &str) -> HashSet<String> {
    let words: Vec<_> = input.split_whitespace().collect();
    let is_name = |pair: &&[&str]| {
        let mut letters = pair[1].chars();
        let is_capitalized = letters.next().is_some_and(char::is_uppercase) && letters.any(char::is_lowercase);
        is_capitalized && !pair[0].ends_with(['.', '!', '?'])
    };
    words
        .windows(2)
        .filter(is_name)
        .map(|pair| pair[1].trim_matches(|c: char| !c.is_alphabetic()).to_lowercase())
        .collect()
}
