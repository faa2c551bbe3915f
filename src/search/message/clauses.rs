//! Splits a normalized text into clauses, by its punctuation and by the words that join one thought to the next.

use std::ops::Range;

use super::cues;
use crate::text::{Script, is_boundary, span_in};

/// Text with no punctuation is cut after this many bytes, so that no rule ever reads far.
const LONGEST: usize = 400;

const JOINERS: &str =
    "but|however|because|plus|and also|and then|also|另外|还有|顺便|然后|并且|同时|但是|可是|不过|而是|以及";
/// After "and" or "so", these show that a new clause begins.
const OPENERS: &str =
    "i|we|can|could|would|will|please|how|what|when|where|why|is|do|does|did|has|my|tell|send|give|let";

/// How a question, an order or a wish starts; and words that mark one anywhere.
const ASKS_AT_START: &str = "can|could|would|will|how|what|when|where|why|which|is|are|do|does|did|has|have|any|\
    tell|send|give|show|let|put|help";
const ASKS: &str = "please|pls|plz|can you|could you|can i|could i|i want|i wanna|i need|i'd like|i would like|we need|\
    we want|we'd like|i just want|i just need|i was wondering|i wish|\
    请|帮我|帮忙|麻烦|我要|我想|想问|想要|需要|申请|能不能|可不可以|能否|怎么|如何|什么时候|多久|多少|吗|呢|吧";
const LEAD_INS: &str = "and|so|but|also|then|plus|anyway|now|just";

pub struct Clause {
    pub span: Range<usize>,
    /// The number of its sentence.
    pub sentence: usize,
    pub is_question: bool,
}

impl Clause {
    pub fn asks(&self, text: &str) -> bool {
        let words = &text[self.span.clone()];
        self.is_question || cues::starts(cues::skip(words, LEAD_INS), ASKS_AT_START) || cues::has(words, ASKS)
    }
}

pub fn split(text: &str) -> Vec<Clause> {
    let mut clauses = Vec::new();
    let mut start = 0;
    let mut sentence = 0;
    let mut previous = ' ';
    for (at, c) in text.char_indices() {
        let rest = &text[at + c.len_utf8()..];
        let script_follows = rest.chars().next().and_then(Script::of);
        let ends_sentence = matches!(c, '?' | '!' | '。') || c == '.' && script_follows != Some(Script::Spaced);
        let ends_clause = match c {
            ',' | ':' => !(previous.is_ascii_digit() && rest.starts_with(|c: char| c.is_ascii_digit())),
            ';' | '—' | '(' | ')' => true,
            '-' => previous == ' ' && rest.starts_with(' '),
            ' ' => [Script::of(previous), script_follows] == [Some(Script::Unspaced); 2],
            _ => false,
        };
        let starts_word = previous == ' ' || !c.is_ascii() && is_boundary(text, at);
        let is_overlong = at - start > LONGEST && is_boundary(text, at);
        if ends_sentence || ends_clause || is_overlong || starts_word && joins(&text[at..]) {
            if let Some(span) = trim(text, start..at) {
                clauses.push(Clause { span, sentence, is_question: c == '?' });
            }
            start = at;
            sentence += usize::from(ends_sentence);
        }
        previous = c;
    }
    if let Some(span) = trim(text, start..text.len()) {
        clauses.push(Clause { span, sentence, is_question: false });
    }
    clauses
}

fn joins(text: &str) -> bool {
    cues::starts(text, JOINERS) || cues::after(text, "and|so").is_some_and(|rest| cues::starts(rest, OPENERS))
}

/// The span from its first word to its last, if it has any.
pub fn trim(text: &str, span: Range<usize>) -> Option<Range<usize>> {
    let words = text[span].trim_matches(|c| Script::of(c).is_none());
    (!words.is_empty()).then(|| span_in(text, words))
}
