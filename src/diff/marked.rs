//! Users' text inside the message of a change. Nothing that changed is ever cut off.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::text::built_in_pattern;
use similar::{Algorithm, DiffOp, DiffTag};

/// How many unchanged words are shown on each side of a change.
const CONTEXT: usize = 6;
/// With more changed places than this in one stretch, the two texts are easier to read apart.
const MOST_PLACES: usize = 3;

/// A word or a Chinese character, with the space after it.
static WORD: LazyLock<Regex> = LazyLock::new(|| built_in_pattern(r"(\p{Han}|[^\s\p{Han}]+)\s*"));

pub(super) fn whole(text: &str) -> String {
    format!("`{text}`")
}

/// The changed words as `git diff --word-diff` marks them: `deploy to [-staging-]{+production+} now`.
pub(super) fn edit(old: &str, new: &str) -> String {
    let [old_words, new_words] = [old, new].map(split);
    let [old_keys, new_keys] =
        [&old_words, &new_words].map(|all| all.iter().map(|word| word.trim()).collect::<Vec<_>>());
    let operations = similar::capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys);
    let stretches = similar::group_diff_ops(operations, CONTEXT);
    if stretches.is_empty() {
        return format!("{} → {}", whole(old), whole(new));
    }
    let mut shown = Vec::new();
    for stretch in &stretches {
        let (Some(first), Some(last)) = (stretch.first(), stretch.last()) else { continue };
        let old_range = first.old_range().start..last.old_range().end;
        let new_range = first.new_range().start..last.new_range().end;
        if stretch.iter().filter(|operation| operation.tag() != DiffTag::Equal).count() > MOST_PLACES {
            let from = excerpt(&old_words[old_range.clone()].concat(), &old_range, old_words.len());
            let to = excerpt(&new_words[new_range.clone()].concat(), &new_range, new_words.len());
            shown.push(format!("{from} → {to}"));
            continue;
        }
        let text: String = stretch.iter().map(|operation| mark(operation, &old_words, &new_words)).collect();
        shown.push(excerpt(&text, &new_range, new_words.len()));
    }
    shown.join(", ")
}

/// The words of one operation, in brackets if they were lost or gained.
fn mark(operation: &DiffOp, old_words: &[&str], new_words: &[&str]) -> String {
    let lost = old_words[operation.old_range()].concat();
    let gained = new_words[operation.new_range()].concat();
    let lost_words = lost.trim_end();
    let gained_words = gained.trim_end();
    let is_spaced = lost != lost_words || gained != gained_words;
    let space = if is_spaced { " " } else { "" };
    match operation.tag() {
        // The last word of a text has no space after it, so the longer side has the spaces.
        DiffTag::Equal if lost.len() > gained.len() => lost,
        DiffTag::Equal => gained,
        DiffTag::Delete => format!("[-{lost_words}-]{space}"),
        DiffTag::Insert => format!("{{+{gained_words}+}}{space}"),
        DiffTag::Replace => format!("[-{lost_words}-]{{+{gained_words}+}}{space}"),
    }
}

fn split(text: &str) -> Vec<&str> {
    WORD.find_iter(text).map(|word| word.as_str()).collect()
}

/// The text of some of the `total` words, with an ellipsis for the others.
fn excerpt(text: &str, words: &Range<usize>, total: usize) -> String {
    let opening = if words.start > 0 { "…" } else { "" };
    let closing = if words.end < total { "…" } else { "" };
    whole(&format!("{opening}{}{closing}", text.trim_end()))
}
