//! The words that say what a text is about, for comparing skills with each other.

use super::{Script, normalize, words};

/// A word, without its inflection.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Topic {
    stem: u64,
    /// 2 for a word, and 1 for a character of an unspaced script, which says about half as much.
    pub size: u8,
}

/// Sorted, each once, and without the common words.
pub fn topics(text: &str) -> Vec<Topic> {
    let text = normalize(text);
    let telling = words(&text).filter(|word| !word.is_common);
    let mut topics: Vec<_> = telling
        .map(|word| Topic { stem: word.stem, size: if word.script == Script::Spaced { 2 } else { 1 } })
        .collect();
    topics.sort_unstable();
    topics.dedup();
    topics
}
