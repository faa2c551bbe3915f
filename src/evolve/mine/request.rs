//! What a user asked for, without the greetings and thanks around it.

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
/// An introduction with more words than this goes on to say something.
const INTRODUCTION_WORDS: usize = 5;

/// The user's first message that asks for something, from its first clause that does. Masked.
pub fn of(trace: &Trace) -> Option<String> {
    let mut said = trace.clone();
    let later = trace.turns.iter().filter(|turn| turn.role == Role::User && turn.after_calls == 0);
    for message in std::iter::once(&trace.input).chain(later.map(|turn| &turn.text)) {
        said.input = without_opening(message).into();
        if !said.input.is_empty() {
            return Some(mask::input(&said).split_whitespace().collect::<Vec<_>>().join(" "));
        }
    }
    None
}

/// Like [`of`], for comparing runs: not masked, and the input where nothing was asked.
pub fn or_input(trace: &Trace) -> &str {
    let mut later = trace.turns.iter().filter(|turn| turn.role == Role::User && turn.after_calls == 0);
    if trace.turns.is_empty() || !without_opening(&trace.input).is_empty() {
        return &trace.input;
    }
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
    if introduces && clause.split_whitespace().count() <= INTRODUCTION_WORDS && clause.chars().count() <= 40 {
        return true;
    }
    for courtesy in CHINESE_COURTESIES {
        clause = clause.replace(courtesy, " ");
    }
    let is_single_word = |phrase: &&String| !phrase.contains(' ');
    let phrases = text::phrases(&clause);
    let has_value = clause.contains(|c: char| c.is_numeric() || c == '@');
    !has_value && phrases.iter().filter(is_single_word).all(|word| COURTESIES.split_whitespace().any(|it| it == word))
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
