//! Finds every skill's keywords and exclusions in one pass over an input.

use std::collections::BTreeSet;
use std::ops::Range;

use super::store::{Array, Lists, partition_point, stored};
use crate::text::{is_boundary, normalize};

/// Sorted by normalized text and then by skill, so that a binary search can walk it like a trie.
pub struct Phrases {
    normalized: Lists<u8>,
    written: Lists<u8>,
    skills: Array<u32>,
}

stored!(Phrases { normalized, written, skills });

/// One place at which a phrase stands in a text.
#[derive(Clone)]
pub struct Occurrence {
    pub span: Range<usize>,
    entries: Range<usize>,
}

/// The phrases that occur in an input.
pub struct FoundPhrases<'a> {
    phrases: &'a Phrases,
    /// The entries of each phrase, the longest phrase first.
    entries: Vec<Range<usize>>,
}

impl Phrases {
    /// From each skill's list.
    pub fn new<'a>(lists: impl Iterator<Item = &'a [String]>) -> Self {
        let mut entries = Vec::new();
        for (list, skill) in lists.zip(0..) {
            for written in list {
                let normalized = normalize(written);
                if !normalized.is_empty() {
                    entries.push((normalized, skill, written));
                }
            }
        }
        entries.sort_unstable();
        Self {
            normalized: entries.iter().map(|(normalized, _, _)| normalized).collect(),
            written: entries.iter().map(|(_, _, written)| *written).collect(),
            skills: entries.iter().map(|(_, skill, _)| *skill).collect::<Vec<_>>().into(),
        }
    }

    pub fn find(&self, normalized: &str) -> FoundPhrases<'_> {
        self.among(&self.occurrences(normalized))
    }

    pub fn among(&self, occurrences: &[Occurrence]) -> FoundPhrases<'_> {
        let found: BTreeSet<_> =
            occurrences.iter().map(|Occurrence { span, entries }| (span.len(), entries.start, entries.end)).collect();
        FoundPhrases { phrases: self, entries: found.into_iter().rev().map(|(_, start, end)| start..end).collect() }
    }

    /// The skills that have the phrase.
    pub fn owners(&self, occurrence: &Occurrence) -> &[u32] {
        &self.skills[occurrence.entries.clone()]
    }

    /// In the order of their starts.
    pub fn occurrences(&self, normalized: &str) -> Vec<Occurrence> {
        let mut found = Vec::new();
        if self.skills.is_empty() {
            return found;
        }
        let starts = &*self.normalized.starts;
        let items = &*self.normalized.items;
        let byte = |entry: usize, at: usize| items[starts[entry] as usize..starts[entry + 1] as usize].get(at);
        for (start, _) in normalized.char_indices().filter(|&(at, c)| c != ' ' && is_boundary(normalized, at)) {
            // The entries that agree with the text from `start`, as far as it has been read.
            let mut range = 0..self.skills.len();
            for (depth, next) in normalized.as_bytes()[start..].iter().enumerate() {
                range.start = partition_point(&range, |entry| byte(entry, depth) < Some(next));
                range.end = partition_point(&range, |entry| byte(entry, depth) == Some(next));
                if range.is_empty() {
                    break;
                }
                // An entry that ends here sorts before the longer ones.
                if byte(range.start, depth + 1).is_none() && is_boundary(normalized, start + depth + 1) {
                    let entries = range.start..partition_point(&range, |entry| byte(entry, depth + 1).is_none());
                    found.push(Occurrence { span: start..start + depth + 1, entries });
                }
            }
        }
        found
    }
}

impl<'a> FoundPhrases<'a> {
    /// The skills that have one of the phrases, at most `limit` for each phrase.
    pub fn skills(&self, limit: usize) -> impl Iterator<Item = u32> {
        self.entries.iter().flat_map(move |range| self.phrases.skills[range.clone()].iter().take(limit).copied())
    }

    /// The skill's longest phrase that occurs, as its author wrote it.
    pub fn of(&self, skill: u32) -> Option<&'a str> {
        let entry =
            |range: &Range<usize>| Some(range.start + self.phrases.skills[range.clone()].binary_search(&skill).ok()?);
        self.entries.iter().find_map(entry).map(|entry| self.phrases.written.text(entry))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::Phrases;
    use crate::text::{normalize, occurs};

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]
        #[test]
        fn one_pass_finds_what_looking_for_each_phrase_finds(
            lists in prop::collection::vec(prop::collection::vec("[aAｂ é退款+]{0,3}", 0..3), 0..8),
            input in "[abÉ 退款+]{0,20}",
        ) {
            let phrases = Phrases::new(lists.iter().map(Vec::as_slice));
            let found = phrases.find(&normalize(&input));
            for (list, skill) in lists.iter().zip(0..) {
                prop_assert_eq!(found.of(skill).is_some(), list.iter().any(|phrase| occurs(phrase, &input)));
            }
        }
    }
}
