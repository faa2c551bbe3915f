//! What counts as the same text, and as a word, in spaced and unspaced scripts.

mod dictionary;
mod likeness;
mod phrases;
mod script;
mod topics;
mod traditional;
mod words;

use std::ops::Range;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

pub use dictionary::{homophones, is_chinese_word, is_english_word, same_meaning, stands_alone};
pub use likeness::{SAME_REQUEST, WordVector, leaders};
pub use phrases::phrases;
pub use script::{Script, runs};
pub use topics::{Topic, topics};
pub use words::{Word, hash, is_idle, mix, words};

/// For a regular expression that is written in this code. A mistake in one must not turn a check off in silence.
pub fn built_in_pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// The form in which texts are compared: [`fold_case`], and Chinese in simplified characters.
pub fn normalize(text: &str) -> String {
    let folded = fold_case(text);
    if folded.is_ascii() { folded } else { folded.chars().map(traditional::simplify).collect() }
}

/// The text in one case and width, with plain apostrophes and single spaces. It keeps its writer's characters, so it
/// suits what is shown to them again.
pub fn fold_case(text: &str) -> String {
    let folded = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        let visible = text.nfkc().filter(|c| !matches!(c, '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}'));
        visible.map(|c| if matches!(c, '‘' | '’') { '\'' } else { c }).flat_map(char::to_lowercase).collect()
    };
    folded.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether the phrase is in the text: as whole words in spaced scripts, in any case, width or Chinese script.
pub fn occurs(phrase: &str, text: &str) -> bool {
    let phrase = normalize(phrase);
    let text = normalize(text);
    let stands_at = |start: usize| {
        text[start..].starts_with(&phrase) && is_boundary(&text, start) && is_boundary(&text, start + phrase.len())
    };
    !phrase.is_empty() && text.char_indices().any(|(start, _)| stands_at(start))
}

/// Whether a phrase may start or end at this byte.
pub fn is_boundary(text: &str, at: usize) -> bool {
    let in_word = |c: Option<char>| c.is_some_and(|c| Script::of(c) == Some(Script::Spaced));
    text.is_char_boundary(at) && !(in_word(text[..at].chars().next_back()) && in_word(text[at..].chars().next()))
}

/// Where a name or an id stands in the text, with no ASCII letter, digit or one of `joiners` next to it.
pub fn whole_names<'t>(text: &'t str, name: &'t str, joiners: &'t str) -> impl Iterator<Item = Range<usize>> + 't {
    let joins = move |c: char| c.is_ascii_alphanumeric() || joiners.contains(c);
    let spans = text.match_indices(name).map(|(start, name)| start..start + name.len());
    spans.filter(move |span| !text[..span.start].ends_with(joins) && !text[span.end..].starts_with(joins))
}

/// Where a slice of the text lies in it.
pub fn span_in(text: &str, slice: &str) -> Range<usize> {
    let start = slice.as_ptr().addr() - text.as_ptr().addr();
    start..start + slice.len()
}

#[cfg(test)]
mod tests {
    use super::occurs;

    #[test]
    fn phrases_are_whole_words_in_spaced_scripts_only() {
        assert!(occurs("money back", "MONEY\n  Back, please"));
        assert!(occurs("refund", "我要ＲＥＦＵＮＤ啊"));
        assert!(occurs("退款", "我要退款了"));
        assert!(occurs("发票", "請開發票") && occurs("帳戶", "我的账户"));
        assert!(occurs("can't", "I can’t"));
        assert!(occurs("c++", "in C++17"));
        assert!(occurs("a a", "ba a a"));
        assert!(!occurs("fund", "refund"));
        assert!(!occurs("caf", "café"));
        assert!(!occurs(" ", "any text"));
    }
}
