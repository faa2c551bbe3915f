//! A tokenizer's vocabulary in sorted arrays, which are cached and need no parsing.
//!
//! Building a tokenizer of 250,000 pieces takes far longer than running the model. A text can use only the pieces that
//! occur in it, so a tokenizer of just those pieces splits it in the same way.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokenizers::models::unigram::Unigram;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::{Model, OffsetReferential, OffsetType, PreTokenizedString, Result, Token};

use crate::search::store::{Array, Lists, partition_point, stored};

/// The tokenizer's `model`, apart from its vocabulary.
#[derive(Deserialize)]
#[serde(tag = "type")]
pub enum SplitRules {
    WordPiece {
        unk_token: String,
        continuing_subword_prefix: String,
        max_input_chars_per_word: usize,
    },
    Unigram {
        unk_id: u32,
        #[serde(default)]
        byte_fallback: bool,
    },
}

impl SplitRules {
    /// `None` for a kind that needs its whole vocabulary.
    pub fn of(model: &Value) -> Option<Self> {
        Self::deserialize(model).ok().filter(|rules| !matches!(rules, Self::Unigram { byte_fallback: true, .. }))
    }
}

pub struct Pieces {
    /// Sorted. The next two arrays are in the same order.
    texts: Lists<u8>,
    ids: Array<u32>,
    scores: Array<f64>,
    /// Two rows that every text needs: the unknown token's, and then the one with the lowest score.
    /// The lowest score sets the cost of an unknown token.
    essential: Array<u32>,
}

stored!(Pieces { texts, ids, scores, essential });

impl Pieces {
    pub fn none() -> Self {
        let texts = std::iter::empty::<&[u8]>().collect();
        Self { texts, ids: Vec::new().into(), scores: Vec::new().into(), essential: Vec::new().into() }
    }

    pub fn new(rules: &SplitRules, vocabulary: Value) -> Result<Self> {
        let pieces: BTreeMap<String, (u32, f64)> = match rules {
            SplitRules::WordPiece { .. } => {
                let ids: BTreeMap<String, u32> = serde_json::from_value(vocabulary)?;
                ids.into_iter().map(|(text, id)| (text, (id, 0.0))).collect()
            }
            SplitRules::Unigram { .. } => {
                let scores: Vec<(String, f64)> = serde_json::from_value(vocabulary)?;
                (0..).zip(scores).map(|(id, (text, score))| (text, (id, score))).collect()
            }
        };
        let unknown = pieces.iter().position(|(text, (id, _))| match rules {
            SplitRules::WordPiece { unk_token, .. } => text == unk_token,
            SplitRules::Unigram { unk_id, .. } => id == unk_id,
        });
        let unknown = unknown.ok_or("its vocabulary lacks the unknown token")?;
        let (ids, scores): (Vec<u32>, Vec<f64>) = pieces.values().copied().unzip();
        let lowest = (0..scores.len()).min_by(|a, b| scores[*a].total_cmp(&scores[*b])).unwrap_or(unknown);
        let essential = vec![unknown as u32, lowest as u32];
        Ok(Self { texts: pieces.keys().collect(), ids: ids.into(), scores: scores.into(), essential: essential.into() })
    }

    pub fn id(&self, piece: &str) -> Option<u32> {
        self.first_with_prefix(piece).filter(|row| self.texts.text(*row) == piece).map(|row| self.ids[row])
    }

    /// Splits each word into pieces.
    pub fn split(&self, rules: &SplitRules, words: &mut PreTokenizedString) -> Result<()> {
        let mut rows: BTreeSet<_> = self.essential.iter().map(|row| *row as usize).collect();
        for (word, ..) in words.get_splits(OffsetReferential::Normalized, OffsetType::Byte) {
            for (start, _) in word.char_indices() {
                let prefix = match rules {
                    SplitRules::WordPiece { continuing_subword_prefix, .. } if start > 0 => continuing_subword_prefix,
                    _ => "",
                };
                self.find_starts(prefix, &word[start..], &mut rows);
            }
        }
        let rows = Vec::from_iter(rows);
        let text = |row: &usize| self.texts.text(*row).to_owned();
        match rules {
            SplitRules::WordPiece { unk_token, continuing_subword_prefix, max_input_chars_per_word } => {
                let vocabulary: Map<_, _> = rows.iter().map(|row| (text(row), self.ids[*row].into())).collect();
                let model = WordPiece::deserialize(&json!({
                    "unk_token": unk_token,
                    "continuing_subword_prefix": continuing_subword_prefix,
                    "max_input_chars_per_word": max_input_chars_per_word,
                    "vocab": vocabulary,
                }))?;
                words.tokenize(|word| model.tokenize(word.get()))
            }
            SplitRules::Unigram { .. } => {
                let vocabulary = rows.iter().map(|row| (text(row), self.scores[*row])).collect();
                let unknown = rows.iter().position(|row| *row == self.essential[0] as usize);
                let model = Unigram::from(vocabulary, unknown, false)?;
                // This kind numbers its pieces by their places.
                let renumber = |token: Token| Token { id: self.ids[rows[token.id as usize]], ..token };
                words.tokenize(|word| Ok(model.tokenize(word.get())?.into_iter().map(renumber).collect()))
            }
        }
    }

    /// Adds the rows of the pieces that are `prefix` and then a start of `text`.
    fn find_starts(&self, prefix: &str, text: &str, rows: &mut BTreeSet<usize>) {
        let mut piece = prefix.to_owned();
        for letter in text.chars() {
            piece.push(letter);
            let Some(row) = self.first_with_prefix(&piece) else { return };
            if self.texts.get(row) == piece.as_bytes() {
                rows.insert(row);
            }
        }
    }

    fn first_with_prefix(&self, prefix: &str) -> Option<usize> {
        let row = partition_point(&(0..self.texts.len()), |row| self.texts.get(row) < prefix.as_bytes());
        (row < self.texts.len() && self.texts.get(row).starts_with(prefix.as_bytes())).then_some(row)
    }
}
