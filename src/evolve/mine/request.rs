//! What a user asked for, without the greetings and thanks around it.

use std::collections::HashSet;

use crate::evolve::arguments::identifier;
use crate::evolve::attribute::is_conversation;
use crate::run::Role;
use crate::text;
use crate::trace::{Trace, mask};

/// Words that ask for nothing. Those that no keyword starts with, such as "hello" and "please", need no place here.
const COURTESIES: &str = "good morning afternoon evening day night greetings howdy hiya yo dear sir madam today doing going \
    hope well fine great ok okay alright sure yes yeah certainly course sorry bother excuse much very again anyone anybody \
    someone something assist assistance assistant question questions quick quickly wondering hoping able bye goodbye oh \
    how's that's";
/// Chinese has no spaces, so these are taken out wherever they stand.
const CHINESE_COURTESIES: [&str; 16] = [
    "早上好",
    "上午好",
    "中午好",
    "下午好",
    "晚上好",
    "你好",
    "您好",
    "在吗",
    "在不在",
    "请问",
    "谢谢",
    "好的",
    "打扰",
    "客服",
    "哈喽",
    "嗨",
];
const INTRODUCTIONS: [&str; 3] = ["my name is ", "my name's ", "我叫"];
/// An introduction that is past either limit goes on to say something.
const INTRODUCTION_WORDS: usize = 5;
const INTRODUCTION_CHARS: usize = 40;

/// Verbs that start the names of too many tools to tell jobs apart.
pub const VAGUE_VERBS: [&str; 12] =
    ["add", "check", "create", "delete", "find", "get", "list", "query", "read", "search", "send", "update"];

/// The stems of the words by which a user asks for one flow's side effects, and for those of other flows.
pub struct ActionWords {
    own: HashSet<u64>,
    others: HashSet<u64>,
}

impl ActionWords {
    /// `effects` are all the tools in the log that have side effects.
    pub fn of(flow: &[&str], effects: &[String]) -> Self {
        let spoken = |tool: &str| identifier(tool).replace('_', " ");
        let verb = |tool: &&String| stems(spoken(tool).split(' ').next().unwrap_or_default());
        let (own, others): (Vec<_>, Vec<_>) = effects.iter().partition(|tool| flow.contains(&tool.as_str()));
        let words_of_others: HashSet<_> = others.iter().flat_map(|tool| stems(&spoken(tool))).collect();
        let words_of_flow: HashSet<_> = flow.iter().flat_map(|tool| stems(&spoken(tool))).collect();
        let own_words = own.iter().flat_map(|tool| stems(&spoken(tool)));
        Self {
            own: own_words.filter(|stem| !words_of_others.contains(stem)).collect(),
            others: others.iter().flat_map(verb).filter(|stem| !words_of_flow.contains(stem)).collect(),
        }
    }

    fn names_own_job(&self, message: &str) -> bool {
        !stems(message).is_disjoint(&self.own)
    }

    fn names_another_job(&self, message: &str) -> bool {
        !stems(message).is_disjoint(&self.others)
    }
}

fn stems(text: &str) -> HashSet<u64> {
    let text = text::normalize(text);
    text::words(&text)
        .filter(|word| !word.is_common && !VAGUE_VERBS.contains(&word.text))
        .map(|word| word.stem)
        .collect()
}

/// How the user asked for the flow's job, masked. That is the first message that asks for anything.
///
/// A conversation may begin with another job, as when a user wants to cancel and is handed to a person. Then the
/// request is the first sentence that names only this job.
pub fn of(trace: &Trace, words: &ActionWords) -> Option<String> {
    let later = trace.turns.iter().filter(|turn| turn.role == Role::User && turn.after_calls < trace.calls.len());
    let later = later.map(|turn| (turn.after_calls, without_opening(&turn.text)));
    let messages: Vec<_> = std::iter::once((0, without_opening(&trace.input))).chain(later).collect();
    let &(_, first) = messages.iter().find(|(after_calls, message)| *after_calls == 0 && !message.is_empty())?;

    let request = if is_conversation(trace) && words.names_another_job(first) && !words.names_own_job(first) {
        let mut sentences = messages.iter().flat_map(|(_, message)| message.split_inclusive(['.', '!', '?', '。']));
        let sentence =
            sentences.find(|sentence| words.names_own_job(sentence) && !words.names_another_job(sentence))?;
        without_opening(sentence)
    } else {
        first
    };
    let masked = mask::input(&Trace { input: request.into(), ..trace.clone() });
    Some(masked.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Like [`of`], for comparing runs: not masked, and the input where nothing was asked.
pub fn or_input(trace: &Trace) -> &str {
    if trace.turns.is_empty() || !without_opening(&trace.input).is_empty() {
        return &trace.input;
    }
    let mut later = trace.turns.iter().filter(|turn| turn.role == Role::User && turn.after_calls == 0);
    later.find(|turn| !without_opening(&turn.text).is_empty()).map_or(&trace.input, |turn| &turn.text)
}

fn without_opening(message: &str) -> &str {
    let mut start = 0;
    for clause in message.split_inclusive([',', '.', '!', '?', '\n', '，', '。', '！', '？']) {
        if !is_courtesy(clause) {
            break;
        }
        start += clause.len();
    }
    message[start..].trim()
}

fn is_courtesy(clause: &str) -> bool {
    let mut clause = text::normalize(clause).replace('’', "'");
    let introduces = INTRODUCTIONS.iter().any(|opening| clause.contains(opening));
    if introduces
        && clause.split_whitespace().count() <= INTRODUCTION_WORDS
        && clause.chars().count() <= INTRODUCTION_CHARS
    {
        return true;
    }
    for courtesy in CHINESE_COURTESIES {
        clause = clause.replace(courtesy, " ");
    }
    let is_single_word = |phrase: &&String| !phrase.contains(' ');
    let phrases = text::phrases(&clause);
    let has_value = clause.contains(|c: char| c.is_numeric() || c == '@');
    let is_listed = |word: &String| COURTESIES.split_whitespace().any(|courtesy| courtesy == word);
    !has_value && phrases.iter().filter(is_single_word).all(is_listed)
}

#[cfg(test)]
mod tests {
    use super::without_opening;

    #[test]
    fn greetings_and_introductions_go_and_the_request_stays() {
        for greeting in
            ["Hello!", "Good morning, how are you?", "Hi, I need some help", "Hi, my name is Al Roy", "你好，在吗？"]
        {
            assert_eq!(without_opening(greeting), "");
        }
        assert_eq!(without_opening("Hi there! Please refund A1, thanks."), "Please refund A1, thanks.");
        assert_eq!(without_opening("您好，我要退款"), "我要退款");
    }
}
