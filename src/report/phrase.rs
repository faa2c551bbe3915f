//! The small pieces that messages are made of.

use std::collections::BTreeSet;
use std::fmt::Display;

const QUOTE_CHARS: usize = 80;

/// The start of a word counts as an abbreviation of it from this many characters on.
const SHORTEST_ABBREVIATION: usize = 4;

/// In a word no longer than this, one wrong letter may well make another word.
const SHORT_WORD_CHARS: usize = 5;

/// "1 skill", "2 skills".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// At most `chars` characters of the text, with an ellipsis where it was cut.
pub fn shorten(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.into(),
    }
}

/// A user's text inside a message: in backticks, and never huge.
pub fn quote(text: &str) -> String {
    format!("`{}`", shorten(text, QUOTE_CHARS))
}

pub fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// "a, b, c".
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The candidate that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = shorten(typed, QUOTE_CHARS).to_lowercase();
    let length = typed.chars().count();
    candidates
        .into_iter()
        .filter_map(|candidate| {
            let folded = shorten(candidate, QUOTE_CHARS).to_lowercase();
            let distance = strsim::osa_distance(&typed, &folded);
            let abbreviates = length >= SHORTEST_ABBREVIATION && folded.starts_with(&typed);
            (distance <= (length / 3).max(1) || abbreviates).then_some((distance, candidate))
        })
        .min()
        .map(|(_, candidate)| candidate)
}

/// Whether `typed` can hardly mean anything else: it differs only in case and separators, or by a letter in a long word.
pub fn is_slip_for(typed: &str, meant: &str) -> bool {
    let fold = |text: &str| shorten(text, QUOTE_CHARS).to_lowercase().replace(['-', '_'], "");
    let (typed, meant) = (fold(typed), fold(meant));
    let same_letters =
        || typed.chars().collect::<BTreeSet<_>>() == meant.chars().collect() && typed.len() == meant.len();
    match strsim::osa_distance(&typed, &meant) {
        0 => true,
        1 => meant.chars().count() > SHORT_WORD_CHARS || same_letters(),
        _ => false,
    }
}

pub fn did_you_mean<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(typed, candidates).map(|meant| format!("did you mean {}?", quote(meant)))
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn nearest_finds_slips_and_abbreviations_only() {
        let known = ["refund_processing", "triggers", "steps"];
        assert_eq!(nearest("trigers", known), Some("triggers"));
        assert_eq!(nearest("Setps", known), Some("steps"));
        assert_eq!(nearest("refund", known), Some("refund_processing"));
        assert_eq!(nearest("colour", known), None);
    }
}
