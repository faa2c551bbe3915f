//! What is known of English and Chinese words. The lists are searched where they lie, so they cost nothing at start-up.

use std::cmp::Ordering;
use std::ops::Range;

use super::{is_boundary, words::is_common};

/// One word a line, sorted, without those that only add an s.
const ENGLISH: &str = include_str!("data/english_words.txt");
/// Words of two characters, three bytes each, sorted.
const CHINESE: &[[u8; 6]] = include_bytes!("data/chinese_words.txt").as_chunks().0;
/// The characters of one sound on each line.
const SOUNDS: &str = include_str!("data/homophones.txt");
/// Ways to write one word on each line, with `|` between them.
const VARIANTS: &str = include_str!("data/variants.txt");

/// Characters that are often words by themselves, beside the common ones.
const STAND_ALONE: &str =
    "不没别就都也还又再才很太真会能可去来到说做看用让叫得地过着他她它们啥谁哪几多少好对上里后前天号点";

/// For a word of four letters or more, in lower case.
pub fn is_english_word(word: &str) -> bool {
    is_listed(word) || word.strip_suffix('s').is_some_and(|singular| !singular.ends_with('s') && is_listed(singular))
}

/// A binary search over the lines of the list.
fn is_listed(word: &str) -> bool {
    let mut lines = ENGLISH;
    while !lines.is_empty() {
        let start = lines[..lines.len() / 2].rfind('\n').map_or(0, |at| at + 1);
        let (line, later) = lines[start..].split_once('\n').unwrap_or((&lines[start..], ""));
        match word.cmp(line.trim_end()) {
            Ordering::Less => lines = &lines[..start],
            Ordering::Equal => return true,
            Ordering::Greater => lines = later,
        }
    }
    false
}

pub fn is_chinese_word(pair: [char; 2]) -> bool {
    let bytes = <[u8; 6]>::try_from(String::from_iter(pair).as_bytes());
    bytes.is_ok_and(|bytes| CHINESE.binary_search(&bytes).is_ok())
}

/// Whether a Chinese character is often a word by itself.
pub fn stands_alone(c: char) -> bool {
    STAND_ALONE.contains(c) || is_common(c.encode_utf8(&mut [0; 4]))
}

/// The other characters with the same pinyin, tones aside.
pub fn homophones(c: char) -> impl Iterator<Item = char> {
    let lines = SOUNDS.match_indices(c).filter_map(|(at, _)| line_around(SOUNDS, at));
    lines.flat_map(str::chars).filter(move |other| *other != c)
}

fn line_around(text: &str, at: usize) -> Option<&str> {
    let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    text[start..].lines().next()
}

/// Each word of a normalized text that is written differently in another region or in a hurry, with those other forms.
pub fn same_meaning(text: &str) -> impl Iterator<Item = (Range<usize>, impl Iterator<Item = &'static str>)> {
    let forms = VARIANTS.lines().flat_map(|line| line.split('|').map(move |form| (line, form)));
    forms.filter(|(_, form)| text.contains(form)).flat_map(move |(line, form)| {
        let spans = text.match_indices(form).map(move |(at, _)| at..at + form.len());
        let whole = spans.filter(|span| is_boundary(text, span.start) && is_boundary(text, span.end));
        whole.map(move |span| (span, line.split('|').filter(move |other| *other != form)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::normalize;

    #[test]
    fn every_listed_word_is_found() {
        assert!(ENGLISH.lines().all(is_english_word));
        assert!(CHINESE.is_sorted() && is_chinese_word(['经', '历']));
        assert!(!is_english_word("refnud") && !is_english_word("zzzz") && !is_chinese_word(['快', '弟']));
    }

    #[test]
    fn variants_are_listed_as_messages_are_read() {
        assert!(VARIANTS.lines().all(|line| normalize(line) == line));
    }
}
