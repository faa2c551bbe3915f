//! Turns text into the terms that are counted: words, pairs of words, and pieces of words.

use bytemuck::{Pod, Zeroable};

use crate::text::{Script, Word, hash, mix, words};

/// A hash of the text, with the kind and the commonness in its low four bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct Term(u64);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TermKind {
    /// A word as BM25 counts it. The other kinds make up the vector.
    Keyword,
    Word,
    Pair,
    Piece,
}

impl Term {
    fn new(kind: TermKind, hash: u64, common_halves: u8) -> Self {
        Self(mix(hash, kind as u64) << 4 | u64::from(common_halves) << 2 | kind as u64)
    }

    pub fn kind(self) -> TermKind {
        [TermKind::Keyword, TermKind::Word, TermKind::Pair, TermKind::Piece][(self.0 & 3) as usize]
    }

    /// 2 if it comes from common words alone, 1 for a pair that holds one, else 0.
    pub fn common_halves(self) -> usize {
        (self.0 >> 2 & 3) as usize
    }

    pub fn hash(self) -> usize {
        (self.0 >> 4) as usize
    }
}

impl Word<'_> {
    pub fn term(&self, kind: TermKind) -> Term {
        Term::new(kind, self.stem, 2 * u8::from(self.is_common))
    }
}

/// One half of a pair of words.
#[derive(Clone, Copy, PartialEq)]
struct Neighbour {
    stem: u64,
    is_common: bool,
}

/// The text's start and end pair with its first and last word.
const EDGE: Neighbour = Neighbour { stem: 0, is_common: true };

fn pair(first: Neighbour, second: Neighbour) -> Term {
    let common_halves = u8::from(first.is_common) + u8::from(second.is_common);
    Term::new(TermKind::Pair, mix(mix(1, first.stem), second.stem), common_halves)
}

/// Each term of a normalized text, with the number of times that it occurs.
pub fn count(text: &str) -> Vec<(Term, u32)> {
    let mut terms = Vec::with_capacity(3 * text.len());
    let mut previous = EDGE;
    let mut letters = Vec::new();
    for word in words(text) {
        let this = Neighbour { stem: word.stem, is_common: word.is_common };
        terms.extend([word.term(TermKind::Keyword), word.term(TermKind::Word), pair(previous, this)]);
        previous = this;
        if word.script == Script::Spaced {
            letters.clear();
            letters.extend([' '].into_iter().chain(word.text.chars()).chain([' ']));
            let piece =
                |piece: &[char]| Term::new(TermKind::Piece, hash(piece.iter().copied()), 2 * u8::from(word.is_common));
            terms.extend(letters.windows(3).chain(letters.windows(4)).map(piece));
        }
    }
    if previous != EDGE {
        terms.push(pair(previous, EDGE));
    }
    terms.sort_unstable();
    terms.chunk_by(Term::eq).map(|same| (same[0], same.len() as u32)).collect()
}
