//! Finds what a message refuses.
//!
//! Only a writer's own will makes a refusal: "I don't want", "no need", "不用". What they can't do, haven't got or
//! weren't given is a complaint, and stays a request.

mod chinese;
mod english;

use std::ops::Range;

use super::clauses::Clause;
use crate::text::{Script, runs, span_in, words};

/// How far the rules look beyond a clause, in bytes.
const NEARBY: usize = 60;

pub struct Refusal {
    /// All of it: "I don't want a refund".
    pub span: Range<usize>,
    /// What is refused: "a refund".
    pub object: Range<usize>,
}

/// A place in a clause at which a refusal may start.
#[derive(Clone, Copy)]
struct PlaceInClause<'a> {
    /// The text just before the clause.
    earlier: &'a str,
    /// The clause up to here, without earlier refusals.
    before: &'a str,
    rest: &'a str,
    /// The text just after the clause.
    later: &'a str,
    is_question: bool,
}

/// A refusal as a language's rules find it.
struct RuleMatch<'a> {
    /// The refusal starts where this slice starts.
    first: &'a str,
    /// The refusal ends where this slice ends.
    last: &'a str,
    object: &'a str,
    /// The same words can turn down goods, as in "I don't want this lamp". They then refuse only if they name a skill.
    needs_keyword: bool,
}

/// The refusals of one clause, in order.
pub fn find(text: &str, clause: &Clause, has_keyword: impl Fn(&Range<usize>) -> bool) -> Vec<Refusal> {
    let Range { mut start, end } = clause.span;
    let earlier = &text[text.floor_char_boundary(start.saturating_sub(NEARBY))..start];
    let later = &text[end..text.floor_char_boundary(end + NEARBY)];
    let mut refusals = Vec::new();
    for (script, run) in runs(&text[start..end]) {
        let run_start = span_in(text, run).start;
        // In an unspaced script, a word may start at any character.
        let starts = run.char_indices().take(if script == Script::Spaced { 1 } else { usize::MAX });
        for at in starts.map(|(offset, _)| run_start + offset) {
            if at < start {
                continue;
            }
            let before = &text[start..at];
            let rest = &text[at..end];
            let place = PlaceInClause { earlier, before, rest, later, is_question: clause.is_question };
            let found = match script {
                Script::Spaced => english::refusal(run, place),
                Script::Unspaced => chinese::refusal(place),
            };
            let Some(found) = found else { continue };
            let object = span_in(text, found.object);
            if has_keyword(&object) || !found.needs_keyword && words(found.object).any(|word| !word.is_common) {
                let span = span_in(text, found.first).start..span_in(text, found.last).end;
                start = span.end;
                refusals.push(Refusal { span, object });
            }
        }
    }
    refusals
}
