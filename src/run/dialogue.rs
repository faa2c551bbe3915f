//! Reads values from what a user has said.

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

/// The last match in a message. Letters and digits that were typed full-width count as their ASCII forms.
pub fn last_match(pattern: &Regex, message: &str) -> Option<String> {
    let mut plain = String::with_capacity(message.len());
    for c in message.chars() {
        if matches!(c, '０'..='９' | 'Ａ'..='Ｚ' | 'ａ'..='ｚ' | '－') {
            plain.extend(c.nfkc());
        } else {
            plain.push(c);
        }
    }
    pattern.find_iter(&plain).filter(|found| !found.is_empty()).last().map(|found| found.as_str().into())
}
