//! Turns text into the terms that are counted: words, pairs of words, and pieces of words.
//!
//! In an unspaced script each character counts as a word, which needs no dictionary.

use std::collections::HashSet;
use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use rust_stemmers::{Algorithm, Stemmer};

use super::text::{Script, runs};

/// Words that say how something is asked for, but hardly what.
static COMMON: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("common_words.txt").split_whitespace().collect());

/// A hash of the text, with the kind and the commonness in its low four bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct Term(u64);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A word as BM25 counts it. The other kinds make up the vector.
    Keyword,
    Word,
    Pair,
    Piece,
}

impl Term {
    fn new(kind: Kind, hash: u64, common_halves: u8) -> Self {
        Self(mix(hash, kind as u64) << 4 | u64::from(common_halves) << 2 | kind as u64)
    }

    pub fn kind(self) -> Kind {
        [Kind::Keyword, Kind::Word, Kind::Pair, Kind::Piece][(self.0 & 3) as usize]
    }

    /// 2 if it comes from common words alone, 1 for a pair that holds one, else 0.
    pub fn common_halves(self) -> usize {
        (self.0 >> 2 & 3) as usize
    }

    pub fn hash(self) -> usize {
        (self.0 >> 4) as usize
    }
}

/// The same on every machine and in every run, unlike the standard hasher.
fn mix(state: u64, next: u64) -> u64 {
    let product = u128::from(state ^ next ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    (product >> 64) as u64 ^ product as u64
}

fn hash(chars: impl Iterator<Item = char>) -> u64 {
    chars.fold(0, |state, c| mix(state, c.into()))
}

pub struct Word<'a> {
    pub text: &'a str,
    pub script: Script,
    stem: u64,
    pub is_common: bool,
}

impl Word<'_> {
    pub fn term(&self, kind: Kind) -> Term {
        Term::new(kind, self.stem, 2 * u8::from(self.is_common))
    }
}

/// The words of a normalized text.
pub fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let stemmer = Stemmer::create(Algorithm::English);
    let split =
        |(script, run)| str::split_inclusive(run, move |_| script == Script::Unspaced).map(move |w| (script, w));
    runs(text).flat_map(split).map(move |(script, text)| {
        let is_common = COMMON.contains(text);
        let stem =
            if text.len() > 2 && text.is_ascii() { hash(stemmer.stem(text).chars()) } else { hash(text.chars()) };
        Word { text, script, stem, is_common }
    })
}

/// Each term of a normalized text, with the number of times that it occurs.
pub fn count(text: &str) -> Vec<(Term, u32)> {
    // The text's start and end pair with its first and last word.
    const EDGE: (u64, bool) = (0, true);
    let pair =
        |a: (u64, bool), b: (u64, bool)| Term::new(Kind::Pair, mix(mix(1, a.0), b.0), u8::from(a.1) + u8::from(b.1));
    let mut terms = Vec::with_capacity(3 * text.len());
    let (mut previous, mut letters) = (EDGE, Vec::new());
    for word in words(text) {
        let this = (word.stem, word.is_common);
        terms.extend([word.term(Kind::Keyword), word.term(Kind::Word), pair(previous, this)]);
        previous = this;
        if word.script == Script::Spaced {
            letters.clear();
            letters.extend([' '].into_iter().chain(word.text.chars()).chain([' ']));
            let piece =
                |piece: &[char]| Term::new(Kind::Piece, hash(piece.iter().copied()), 2 * u8::from(word.is_common));
            terms.extend(letters.windows(3).chain(letters.windows(4)).map(piece));
        }
    }
    if previous != EDGE {
        terms.push(pair(previous, EDGE));
    }
    terms.sort_unstable();
    terms.chunk_by(Term::eq).map(|same| (same[0], same.len() as u32)).collect()
}
