//! Edits of text for a model or a user: which sentence became which, and how much each edit matters.

use std::fmt::Display;

use super::Level::{self, Major, Minor, Patch};
use super::align::Alignment;
use super::rule_words::numbers;
use super::sentence::Sentence;
use super::{Changes, marked, wording};
use crate::report::phrase;

/// The share of their words that two sentences have in common when one is an edit of the other.
const ALIKE: f64 = 0.45;
/// How many of the nearest unpaired sentences are tried as an edit of one, which keeps a rewrite linear.
const NEIGHBOURS: usize = 200;

/// "500 → 300", if the numbers differ.
fn renumbered(old: &[String], new: &[String]) -> Option<String> {
    let mut alignment = Alignment::new(old.len(), new.len());
    alignment.pair_by(|at| Some(&old[at]), |at| Some(&new[at]));
    let lost = phrase::list(alignment.removed().map(|at| &old[at]).take(super::LISTED));
    let gained = phrase::list(alignment.added().map(|at| &new[at]).take(super::LISTED));
    match (lost.as_str(), gained.as_str()) {
        ("", "") => None,
        ("", _) => Some(format!("adds {gained}")),
        (_, "") => Some(format!("drops {lost}")),
        _ => Some(format!("{lost} → {gained}")),
    }
}

/// A new sentence that may be an edit of an old one.
struct PossibleEdit {
    was: usize,
    is: usize,
    likeness: f64,
}

/// Pairs the unpaired sentences with their most likely edits.
pub(super) fn pair_alike(old: &[&Sentence], new: &[&Sentence], alignment: &mut Alignment) {
    let removed: Vec<_> = alignment.removed().collect();
    let added: Vec<_> = alignment.added().collect();
    let mut candidates = Vec::new();
    for (rank, &was) in removed.iter().enumerate() {
        let start = (rank * added.len() / removed.len()).saturating_sub(NEIGHBOURS / 2);
        for &is in added.iter().skip(start).take(NEIGHBOURS) {
            let likeness = old[was].likeness(new[is]);
            if likeness >= ALIKE {
                candidates.push(PossibleEdit { was, is, likeness });
            }
        }
    }
    candidates.sort_by(|a, b| b.likeness.total_cmp(&a.likeness));
    for PossibleEdit { was, is, .. } in candidates {
        if alignment.forward[was].is_none() && alignment.backward[is].is_none() {
            alignment.pair(was, is);
        }
    }
}

/// An edit of a description, prompt or reply: wording, unless it names another number, literal or target.
pub(super) fn diff_text(path: impl Display, subject: &str, old: &str, new: &str, found: &mut Changes) {
    if old.split_whitespace().eq(new.split_whitespace()) {
        return;
    }
    let [from, to] = [old, new].map(|text| {
        let mut numbers = numbers(text);
        numbers.retain(|number| number.starts_with(|c: char| c.is_ascii_digit()));
        numbers.sort();
        numbers.dedup();
        numbers
    });
    let edit = marked::edit(old, new);
    let (level, message) = match renumbered(&from, &to) {
        Some(numbers) => (Minor, format!("a number in {subject}: {numbers}, in {edit}")),
        None if wording::specifics(old) != wording::specifics(new) => (Minor, format!("changes {subject}: {edit}")),
        None => (Patch, format!("rewords {subject}: {edit}")),
    };
    found.add(level, path, old, new, message);
}

/// An edit of a constraint that only the model reads.
pub(super) fn diff_constraint(path: impl Display, old: &Sentence, new: &Sentence, found: &mut Changes) {
    if old.text == new.text {
        return;
    }
    let (level, message) =
        if old.is_upheld_by(&[new]) { edited("constraint", old, new) } else { weakened("constraint", old, new) };
    found.add(level, path, old.text.as_str(), new.text.as_str(), message);
}

/// There is no way to tell whether other words mean the same, so only the slightest edits count as rewording.
pub(super) fn edited(noun: &str, old: &Sentence, new: &Sentence) -> (Level, String) {
    let edit = marked::edit(&old.text, &new.text);
    match renumbered(&old.numbers, &new.numbers) {
        Some(numbers) => (Minor, format!("{numbers} in the {noun} {edit}")),
        None if wording::reads_alike(&old.text, &new.text) => (Patch, format!("rewords the {noun} {edit}")),
        None => (Minor, format!("changes a {noun}: {edit}")),
    }
}

pub(super) fn weakened(noun: &str, old: &Sentence, new: &Sentence) -> (Level, String) {
    (Major, format!("weakens or reverses a {noun}: {}", marked::edit(&old.text, &new.text)))
}
