//! Splits text into words. In an unspaced script each character counts as one, which needs no dictionary.

use std::collections::HashSet;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

use super::normalize;
use super::script::{Script, runs};

/// Words that say how something is asked for, but hardly what.
static COMMON: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("data/common_words.txt").split_whitespace().collect());

/// Words that no keyword starts or ends with. They are fewer than the common ones: "back" is common, and ends "money back".
static FILLER: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("data/filler_words.txt").split_whitespace().collect());

/// Words that a sentence can gain or lose and still say the same.
const IDLE: [&str; 7] = ["a", "an", "the", "please", "的", "了", "请"];

pub(super) fn is_filler(word: &str) -> bool {
    FILLER.contains(normalize(word).as_str())
}

pub fn is_idle(word: &str) -> bool {
    IDLE.contains(&word)
}

pub fn is_common(word: &str) -> bool {
    COMMON.contains(word)
}

/// The same on every machine and in every run, unlike the standard hasher.
pub fn mix(state: u64, next: u64) -> u64 {
    let product = u128::from(state ^ next ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    (product >> 64) as u64 ^ product as u64
}

pub fn hash(chars: impl Iterator<Item = char>) -> u64 {
    chars.fold(0, |state, c| mix(state, c.into()))
}

pub struct Word<'a> {
    pub text: &'a str,
    pub script: Script,
    /// A hash of the word without its inflection.
    pub stem: u64,
    pub is_common: bool,
}

/// The words of a normalized text.
pub fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let stemmer = Stemmer::create(Algorithm::English);
    let split =
        |(script, run)| str::split_inclusive(run, move |_| script == Script::Unspaced).map(move |word| (script, word));
    runs(text).flat_map(split).map(move |(script, text)| {
        let is_common = is_common(text);
        let stem =
            if text.len() > 2 && text.is_ascii() { hash(stemmer.stem(text).chars()) } else { hash(text.chars()) };
        Word { text, script, stem, is_common }
    })
}
