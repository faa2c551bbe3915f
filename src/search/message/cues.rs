//! Looks for listed words and phrases at the edges of a normalized text. A list is one string, with `|` between entries.

use crate::text::is_boundary;

/// What follows the longest entry that starts the text.
pub fn after<'a>(text: &'a str, list: &str) -> Option<&'a str> {
    let text = text.trim_start();
    let starts = |cue: &&str| text.starts_with(cue) && is_boundary(text, cue.len());
    list.split('|').filter(starts).map(str::len).max().map(|length| text[length..].trim_start())
}

/// What precedes the longest entry that ends the text.
pub fn before<'a>(text: &'a str, list: &str) -> Option<&'a str> {
    let text = text.trim_end();
    let ends = |cue: &&str| text.ends_with(cue) && is_boundary(text, text.len() - cue.len());
    list.split('|').filter(ends).map(str::len).max().map(|length| text[..text.len() - length].trim_end())
}

pub fn starts(text: &str, list: &str) -> bool {
    after(text, list).is_some()
}

pub fn ends(text: &str, list: &str) -> bool {
    before(text, list).is_some()
}

/// The text without any entries at its start.
pub fn skip<'a>(mut text: &'a str, list: &str) -> &'a str {
    while let Some(rest) = after(text, list) {
        text = rest;
    }
    text.trim_start()
}

/// The text without any entries at its end.
pub fn skip_back<'a>(mut text: &'a str, list: &str) -> &'a str {
    while let Some(rest) = before(text, list) {
        text = rest;
    }
    text.trim_end()
}

/// Where the first entry stands in the text.
pub fn position(text: &str, list: &str) -> Option<usize> {
    let first = |cue: &str| {
        text.match_indices(cue).map(|(at, _)| at).find(|&at| is_boundary(text, at) && is_boundary(text, at + cue.len()))
    };
    list.split('|').filter_map(first).min()
}

pub fn has(text: &str, list: &str) -> bool {
    position(text, list).is_some()
}
