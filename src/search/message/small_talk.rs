//! Tells greetings, thanks, apologies and bare answers from requests.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use super::{Aside, AsideReason, cues};
use crate::text::{Script, runs, span_in};

/// Words and phrases that name no task. A clause that is made of nothing else is small talk.
static PHRASES: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("small_talk.txt").split(['|', '\n']).map(str::trim).collect());

/// No phrase has more words or characters than this.
const LONGEST_PHRASE: usize = 6;

/// What a writer is sorry for is their own doing: "sorry for the late reply".
const APOLOGIES: &str = "sorry for|apologies for|i apologize for|i apologise for|sorry to bother|sorry i'm|sorry im|\
    excuse my|pardon my|forgive my|不好意思回|抱歉回|不好意思来|抱歉来|回复晚了|回晚了|来晚了";

/// A skill whose name or description has one of these is for small talk, even with no examples to show it.
const SUBJECTS: &str = "greet|greets|greeting|greetings|hello|goodbye|farewell|thank|thanks|small talk|smalltalk|\
    chitchat|chit chat|chit-chat|问候|打招呼|寒暄|闲聊|道谢|感谢|告别";

pub fn is_small_talk(clause: &str) -> bool {
    if is_apology(clause) {
        return true;
    }
    let split = |(script, run)| str::split_inclusive(run, move |_| script == Script::Unspaced);
    let words: Vec<_> = runs(clause).flat_map(split).map(|word| span_in(clause, word)).collect();
    // Whether the words before each place can be read as phrases.
    let mut reached = vec![false; words.len() + 1];
    reached[0] = true;
    for (first, start) in words.iter().enumerate() {
        if !reached[first] {
            continue;
        }
        for (last, end) in words.iter().enumerate().skip(first).take(LONGEST_PHRASE) {
            reached[last + 1] |= is_listed(&clause[start.start..end.end]);
        }
    }
    reached[words.len()]
}

/// Also as people draw it out: "hiii", "thanksss".
fn is_listed(phrase: &str) -> bool {
    PHRASES.contains(phrase) || not_drawn_out(phrase).is_some_and(|phrase| PHRASES.contains(phrase))
}

/// The phrase with its last letter only once, if that letter is repeated.
fn not_drawn_out(phrase: &str) -> Option<&str> {
    let last = phrase.chars().next_back().filter(char::is_ascii_alphabetic)?;
    let stem = phrase.trim_end_matches(last);
    (phrase.len() > stem.len() + 1).then(|| &phrase[..=stem.len()])
}

fn is_apology(clause: &str) -> bool {
    const MOST_BYTES_AFTER: usize = 20;
    let clause = cues::skip(clause, "hi|hey|oh|so|i'm|im|i am|very|really|我");
    cues::after(clause, APOLOGIES)
        .is_some_and(|rest| rest.len() <= MOST_BYTES_AFTER && !cues::has(rest, "i|can|要|想|请"))
}

/// The apologies among the asides. A keyword inside one is no request.
/// Other small talk names no task, so a keyword there must belong to a skill for small talk.
pub fn apologies(text: &str, asides: &[Aside]) -> impl Iterator<Item = Range<usize>> {
    let is_one = |aside: &&Aside| aside.reason == AsideReason::SmallTalk && is_apology(&text[aside.span.clone()]);
    asides.iter().filter(is_one).map(|aside| aside.span.clone())
}

pub fn is_its_subject(summary: &str) -> bool {
    cues::has(summary, SUBJECTS)
}
