//! Tells a keyword that is a word of the request from one that only stands in the text.

use std::ops::Range;

use super::cues;
use crate::text::{is_chinese_word, stands_alone};

/// How far from a keyword the marks of an address are looked for, in characters.
const LONGEST_ADDRESS: usize = 200;

pub fn is_piece_of_something_else(text: &str, keyword: &Range<usize>) -> bool {
    let before = &text[..keyword.start];
    let word = &text[keyword.clone()];
    let after = &text[keyword.end..];
    is_in_address(before, word, after) || straddles_two_words(before, word, after)
}

/// "refund@example.com", "https://example.com/help/refund". A site's own name still counts, and so does a keyword that is
/// written as a piece of an address, such as ".pdf".
fn is_in_address(before: &str, word: &str, after: &str) -> bool {
    let head_length = before.bytes().rev().take(LONGEST_ADDRESS).take_while(u8::is_ascii_graphic).count();
    let tail_length = after.bytes().take(LONGEST_ADDRESS).take_while(u8::is_ascii_graphic).count();
    let head = &before[before.len() - head_length..];
    let tail = &after[..tail_length];
    let is_in_path = head.split_once("://").is_some_and(|(_, rest)| rest.contains('/'));
    let is_in_mailbox = tail.split_once('@').is_some_and(|(_, domain)| domain.contains('.'));
    word.bytes().all(|byte| byte.is_ascii_alphanumeric()) && (is_in_path || is_in_mailbox)
}

/// 保价 in 确保价格, but not 到哪 in 送到哪儿.
fn straddles_two_words(before: &str, word: &str, after: &str) -> bool {
    let mut letters = word.chars();
    let (Some(first), Some(second), None) = (letters.next(), letters.next(), letters.next()) else { return false };
    !stands_alone(first)
        && !stands_alone(second)
        && before.chars().next_back().is_some_and(|previous| is_chinese_word([previous, first]))
        && after.chars().next().is_some_and(|next| is_chinese_word([second, next]))
}

/// Whether the keyword names who is behind the request: "my manager needs an invoice".
pub fn is_speaker(text: &str, keyword: &Range<usize>) -> bool {
    cues::ends(&text[..keyword.start], "my|our|我|我的|我们|我们的|公司")
        && cues::starts(&text[keyword.end..], "said|says|told|asked|wants|needs|suggested|说|让|叫|要|催")
}
