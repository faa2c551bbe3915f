//! The phrases of a message that could serve as keywords.

use std::collections::BTreeSet;

use unicode_segmentation::UnicodeSegmentation;

use super::words::is_filler;
use super::{Script, fold_case};

/// No phrase contains one of these.
const BREAKS: [&str; 6] = ["and", "or", "but", "that", "where", "i"];

fn is_unspaced(word: &str) -> bool {
    word.starts_with(|c| Script::of(c) == Some(Script::Unspaced))
}

fn is_word(token: &str) -> bool {
    token.chars().all(|c| c.is_alphabetic() || c == '\'')
}

/// The phrases that could be keywords: up to three words, or two to four Chinese characters, with no value among them.
pub fn phrases(text: &str) -> BTreeSet<String> {
    let text = fold_case(text);
    let tokens: Vec<_> = text.unicode_word_indices().collect();
    let mut phrases = BTreeSet::new();
    for (first, &(start, opening)) in tokens.iter().enumerate() {
        if is_filler(opening) {
            continue;
        }
        let opens_unspaced = is_unspaced(opening);
        let most_tokens = if opens_unspaced { 4 } else { 3 };
        let fewest_characters = if opens_unspaced { 2 } else { 3 };
        let mut end = start;
        for &(at, word) in tokens[first..].iter().take(most_tokens) {
            let is_value = !is_word(word) || text[..at].ends_with('<');
            let follows_punctuation = !text[end..at].trim().is_empty();
            if is_value || BREAKS.contains(&word) || follows_punctuation || is_unspaced(word) != opens_unspaced {
                break;
            }
            end = at + word.len();
            if !is_filler(word) && text[start..end].chars().count() >= fewest_characters {
                phrases.insert(text[start..end].into());
            }
        }
    }
    phrases
}

#[cfg(test)]
mod tests {
    use super::phrases;

    #[test]
    fn phrases_hold_no_value_and_cross_no_punctuation() {
        let of = |text| phrases(text).into_iter().collect::<Vec<_>>();
        assert_eq!(of("Please track my parcel A1, to <email>"), ["parcel", "track", "track my parcel"]);
        assert_eq!(of("我要退款，订单A1"), ["订单", "退款"]);
    }
}
