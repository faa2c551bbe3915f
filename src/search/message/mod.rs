//! Reads a message for what it asks: typos corrected, refusals and small talk set aside, and the rest in parts.
//!
//! The rules are those of English and Chinese, not of any library. What a library adds is its [`LibraryUsage`].

mod clauses;
mod cues;
mod homophones;
mod keyword_use;
mod lexicon;
mod refusal;
mod small_talk;
mod spelling;
mod usage;

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

pub use spelling::Correction;
pub use usage::LibraryUsage;

use super::phrases::{Occurrence, Phrases};
use clauses::Clause;

/// No more parts than this are ranked, so that a message's cost has a limit.
const MOST_PARTS: usize = 16;

/// In bytes: two short words, or three Chinese characters.
const SHORTEST_PART: usize = 9;

#[derive(Default)]
pub struct MessageReading {
    /// The whole message, normalized and corrected. The spans of the other fields are in this text.
    pub text: String,
    pub corrections: Vec<Correction>,
    pub asides: Vec<Aside>,
    /// What is refused, without the refusing words.
    /// A keyword that includes those words, such as "do not disturb", therefore does not count as refused.
    refused: Vec<Range<usize>>,
    /// The text without what was set aside.
    pub request: String,
    /// The keywords that are used as words of the request.
    pub keywords: Vec<Occurrence>,
    pub refused_keywords: Vec<Occurrence>,
    /// The request's sentences and clauses, if it has several.
    pub parts: Vec<RequestPart>,
}

/// Words that ask for nothing.
pub struct Aside {
    pub span: Range<usize>,
    pub reason: AsideReason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AsideReason {
    Refused,
    SmallTalk,
}

pub struct RequestPart {
    pub span: Range<usize>,
    /// Whether it is put as a question, an order or a wish.
    pub asks: bool,
}

impl MessageReading {
    pub fn of(input: &str, keywords: &Phrases, usage: &LibraryUsage, is_in_a_body: impl Fn(&str) -> bool) -> Self {
        let (text, corrections) = spelling::correct(input, &usage.lexicon, is_in_a_body);
        let mut keywords = keywords.occurrences(&text);
        keywords.retain(|keyword| !keyword_use::is_piece_of_something_else(&text, &keyword.span));
        let SortedClauses { kept, mut asides, refused } = SortedClauses::of(&text, &keywords);
        let apologies: Vec<_> = small_talk::apologies(&text, &asides).collect();

        let refused_keywords = keywords.extract_if(.., |keyword| is_inside_any(&keyword.span, &refused)).collect();
        keywords.retain(|keyword| !is_inside_any(&keyword.span, &apologies));
        if let Some(last) = keywords.last().map(|last| last.span.start) {
            keywords.retain(|keyword| keyword.span.start == last || !keyword_use::is_speaker(&text, &keyword.span));
        }

        let mut parts = parts(&text, &kept, &asides);
        // Beside a request, courtesies are harmless, and a library's examples have them too.
        if !kept.is_empty() && refused.is_empty() && apologies.is_empty() {
            asides.clear();
        }
        let request = if asides.is_empty() {
            text.clone()
        } else {
            kept.iter().map(|clause| &text[clause.span.clone()]).collect::<Vec<_>>().join(", ")
        };
        parts.retain(|part| text[part.span.clone()] != request);
        Self { text, corrections, asides, refused, request, keywords, refused_keywords, parts }
    }

    /// The text as it stands, which is how a library's own examples are taken.
    pub fn literal(text: String, keywords: &Phrases) -> Self {
        Self { request: text.clone(), keywords: keywords.occurrences(&text), text, ..Self::default() }
    }

    /// The phrases that occur, apart from those that the message refuses.
    pub fn unrefused(&self, phrases: &Phrases) -> Vec<Occurrence> {
        let mut occurrences = phrases.occurrences(&self.text);
        occurrences.retain(|occurrence| !is_inside_any(&occurrence.span, &self.refused));
        occurrences
    }

    pub fn keywords_in(&self, part: &RequestPart) -> &[Occurrence] {
        within(&self.keywords, &part.span)
    }

    pub fn refusals(&self) -> impl Iterator<Item = &str> {
        self.asides
            .iter()
            .filter(|aside| aside.reason == AsideReason::Refused)
            .map(|aside| &self.text[aside.span.clone()])
    }
}

/// A text's clauses, sorted into what may ask for something and what does not. Each list is in the text's order.
#[derive(Default)]
struct SortedClauses {
    kept: Vec<Clause>,
    asides: Vec<Aside>,
    refused: Vec<Range<usize>>,
}

impl SortedClauses {
    fn of(text: &str, keywords: &[Occurrence]) -> Self {
        let mut sorted = Self::default();
        for clause in clauses::split(text) {
            let mut start = clause.span.start;
            for refusal in refusal::find(text, &clause, |span| !within(keywords, span).is_empty()) {
                sorted.add(text, Clause { span: start..refusal.span.start, ..clause });
                start = refusal.span.end;
                sorted.asides.push(Aside { span: refusal.span, reason: AsideReason::Refused });
                sorted.refused.push(refusal.object);
            }
            sorted.add(text, Clause { span: start..clause.span.end, ..clause });
        }
        sorted
    }

    fn add(&mut self, text: &str, unrefused: Clause) {
        let Some(span) = clauses::trim(text, unrefused.span.clone()) else { return };
        if small_talk::is_small_talk(&text[span.clone()]) {
            self.asides.push(Aside { span, reason: AsideReason::SmallTalk })
        } else {
            self.kept.push(Clause { span, ..unrefused })
        }
    }
}

/// The keywords that start in the span.
fn within<'a>(keywords: &'a [Occurrence], span: &Range<usize>) -> &'a [Occurrence] {
    let first_from = |at: usize| keywords.partition_point(|keyword| keyword.span.start < at);
    &keywords[first_from(span.start)..first_from(span.end)]
}

/// `others` are in order and do not overlap.
fn is_inside_any(span: &Range<usize>, others: &[Range<usize>]) -> bool {
    let before = others.partition_point(|other| other.start <= span.start);
    others[..before].last().is_some_and(|other| span.end <= other.end)
}

/// Each clause, and each sentence that has several. Those that ask come first.
fn parts(text: &str, clauses: &[Clause], asides: &[Aside]) -> Vec<RequestPart> {
    if clauses.len() + asides.len() < 2 {
        return Vec::new();
    }
    let has_aside_between = |a: &Clause, b: &Clause| {
        let next = asides.partition_point(|aside| aside.span.start < a.span.end);
        asides.get(next).is_some_and(|aside| aside.span.start < b.span.start)
    };
    let mut parts = Vec::new();
    for sentence in clauses.chunk_by(|a, b| a.sentence == b.sentence && !has_aside_between(a, b)) {
        let each: Vec<_> =
            sentence.iter().map(|clause| RequestPart { span: clause.span.clone(), asks: clause.asks(text) }).collect();
        if let [first, .., last] = &each[..]
            && sentence.len() < clauses.len()
        {
            parts.push(RequestPart { span: first.span.start..last.span.end, asks: each.iter().any(|part| part.asks) });
        }
        parts.extend(each);
    }
    parts.retain(|part| part.span.len() >= SHORTEST_PART);
    // Requests tend to open or close a long message.
    parts.sort_by_key(|part| (!part.asks, part.span.start.min(text.len() - part.span.end)));
    parts.truncate(MOST_PARTS);
    parts
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::{LibraryUsage, MessageReading, Phrases};

    const PIECES: &str = "i |don't |not |no |want |to |for |a |refund|é|needed|is |just |lost |or |instead of |thanks|, |. |?| |\
        不|要|用|别|了|退款|我|是|没|坏|就|算了|發|sorry for |-|refnud ";

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 3000, ..Config::default() })]
        #[test]
        fn what_is_set_aside_is_in_order_and_in_no_part(
            pieces in prop::collection::vec(prop::sample::select(PIECES.split('|').collect::<Vec<_>>()), 0..12),
        ) {
            let keywords = ["refund".to_string(), "退款".to_string()];
            let reading = MessageReading::of(&pieces.concat(), &Phrases::new([&keywords[..]].into_iter()), &LibraryUsage::of(&[]), |_| false);
            prop_assert!(reading.asides.is_sorted_by(|a, b| a.span.end <= b.span.start));
            for aside in &reading.asides {
                prop_assert!(reading.text.get(aside.span.clone()).is_some_and(|text| !text.is_empty()));
                prop_assert!(reading.parts.iter().all(|part| part.span.end <= aside.span.start || aside.span.end <= part.span.start));
            }
        }
    }
}
