//! What counts as the same text, and as a word, in spaced and unspaced scripts.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The text in one case and width, with plain apostrophes and single spaces.
pub fn normalize(text: &str) -> String {
    let folded = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        let visible = text.nfkc().filter(|c| !matches!(c, '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}'));
        visible.map(|c| if matches!(c, '‘' | '’') { '\'' } else { c }).flat_map(char::to_lowercase).collect()
    };
    folded.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether the phrase is in the text: as whole words in spaced scripts, in any case or width.
pub fn occurs(phrase: &str, text: &str) -> bool {
    let (phrase, text) = (normalize(phrase), normalize(text));
    let stands_at = |start: usize| {
        text[start..].starts_with(&phrase) && is_boundary(&text, start) && is_boundary(&text, start + phrase.len())
    };
    !phrase.is_empty() && text.char_indices().any(|(start, _)| stands_at(start))
}

/// Whether a phrase may start or end at this byte.
pub(super) fn is_boundary(text: &str, at: usize) -> bool {
    let in_word = |c: Option<char>| c.is_some_and(|c| Script::of(c) == Some(Script::Spaced));
    text.is_char_boundary(at) && !(in_word(text[..at].chars().next_back()) && in_word(text[at..].chars().next()))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Script {
    Spaced,
    /// Chinese, Japanese, Thai and their neighbours; also Korean, which joins particles to its words.
    Unspaced,
}

impl Script {
    /// `None` for punctuation, symbols and spaces.
    pub fn of(c: char) -> Option<Self> {
        match c as u32 {
            0..0x80 => c.is_ascii_alphanumeric().then_some(Self::Spaced),
            0x4e00..=0x9fff => Some(Self::Unspaced),
            _ if !c.is_alphanumeric() && !is_combining_mark(c) => None,
            0xe00..=0xfff | 0x1000..=0x109f | 0x1780..=0x17ff | 0x3005..=0x4dbf => Some(Self::Unspaced),
            0xac00..=0xd7af | 0xf900..=0xfaff | 0x20000..=0x3ffff => Some(Self::Unspaced),
            _ => Some(Self::Spaced),
        }
    }
}

/// The words of spaced scripts and the unbroken runs of unspaced ones, in order.
pub(super) fn runs(text: &str) -> impl Iterator<Item = (Script, &str)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let (start, script) = rest.char_indices().find_map(|(at, c)| Some((at, Script::of(c)?)))?;
        let from = &rest[start..];
        let run;
        (run, rest) = from.split_at(from.find(|c| Script::of(c) != Some(script)).unwrap_or(from.len()));
        Some((script, run))
    })
}

#[cfg(test)]
mod tests {
    use super::occurs;

    #[test]
    fn phrases_are_whole_words_in_spaced_scripts_only() {
        assert!(occurs("money back", "MONEY\n  Back, please"));
        assert!(occurs("refund", "我要ＲＥＦＵＮＤ啊"));
        assert!(occurs("退款", "我要退款了"));
        assert!(occurs("can't", "I can’t"));
        assert!(occurs("c++", "in C++17"));
        assert!(occurs("a a", "ba a a"));
        assert!(!occurs("fund", "refund"));
        assert!(!occurs("caf", "café"));
        assert!(!occurs(" ", "any text"));
    }
}
