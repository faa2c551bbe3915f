//! Turns text into the terms that are counted: words, pairs of words, and pieces of words.

use bytemuck::{Pod, Zeroable};

use crate::text::{Script, Word, hash, mix, words};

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

impl Word<'_> {
    pub fn term(&self, kind: Kind) -> Term {
        Term::new(kind, self.stem, 2 * u8::from(self.is_common))
    }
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
