//! Whether a user's answer to a `confirm` is a plain yes or a plain no, in English or Chinese.
//!
//! A wrong yes pays or deletes, while a wrong "unclear" only asks again. So this is a whitelist: the whole message must
//! be made of known phrases that agree with each other, and of courtesies.

mod agreement;

use unicode_normalization::UnicodeNormalization;

pub use agreement::{agrees, proposes};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Consent {
    Yes,
    No,
    Unclear,
}

// The phrases are spelt as `normalize` leaves them: in lower case and simplified characters, with no apostrophes.
#[rustfmt::skip]
const YES: &[&str] = &[
    "yes", "y", "yeah", "yep", "yup", "ok", "okay", "alright", "all right", "sure", "sure thing", "for sure", "im sure",
    "i am sure", "of course", "certainly", "absolutely", "definitely", "affirmative", "confirm", "confirmed",
    "i confirm", "agreed", "i agree", "approved", "i approve", "correct", "thats correct", "that is correct",
    "thats right", "that is right", "thats fine", "that is fine", "sounds good", "looks good", "no problem", "go ahead",
    "go ahead with it", "go ahead with that", "go for it", "do it", "lets do it", "please do", "proceed",
    "lets proceed", "continue", "👍",
    "是", "是的", "是啊", "好", "好的", "好啊", "好呀", "好嘞", "对", "对的", "对啊", "行", "行的", "行啊", "嗯", "可以",
    "可以的", "可以啊", "没问题", "没有问题", "没错", "当然", "确认", "我确认", "确认无误", "确定", "我确定", "同意",
    "我同意", "继续", "继续吧", "就这样办", "就这么办",
];

// "Cancel" and 取消 are in neither list: they mean yes after "Shall I cancel the order?", and no after anything else.
#[rustfmt::skip]
const NO: &[&str] = &[
    "no", "n", "nope", "nah", "no way", "dont", "do not", "no dont", "no do not", "dont do it", "dont do that",
    "do not do it", "do not do that", "dont proceed", "do not proceed", "not now", "never mind", "nevermind",
    "forget it", "absolutely not", "certainly not", "definitely not", "of course not", "i decline",
    "不", "不了", "不要", "不要了", "不用", "不用了", "不必", "不必了", "不需要", "不需要了", "不行", "不可以", "不好",
    "不是", "不是的", "不对", "不同意", "我不同意", "不要继续", "先不要", "先不用", "否", "算了", "算了吧", "还是算了",
];

#[rustfmt::skip]
const COURTESIES: &[&str] = &[
    "please", "pls", "thanks", "thx", "thank you", "thanks a lot", "thanks so much", "many thanks",
    "thank you so much", "thank you very much",
    "请", "谢谢", "谢谢你", "谢谢您", "多谢", "感谢", "非常感谢", "麻烦了", "麻烦你了", "麻烦您了", "辛苦了",
];

/// Made of a courtesy and a yes, but they ask the agent to check or change something.
const REQUESTS: &[&str] = &[
    "please confirm",
    "pls confirm",
    "confirm please",
    "confirm pls",
    "please correct",
    "pls correct",
    "correct please",
    "correct pls",
    "请确认",
    "请确定",
];

/// What may stand between phrases. Any other mark, such as `?`, makes the answer unclear.
const PUNCTUATION: [char; 10] = [',', '.', '!', ';', '-', '–', '—', '~', '。', '、'];

#[derive(Clone, Copy)]
enum Meaning {
    Yes,
    No,
    Courtesy,
    Request,
}

pub fn read(message: &str) -> Consent {
    let message = normalize(message);
    if trails_off(&message) {
        return Consent::Unclear;
    }
    let mut said_yes = false;
    let mut said_no = false;
    for clause in message.lines().flat_map(|line| line.split(PUNCTUATION)) {
        let mut refusal = None;
        let mut rest = clause.trim();
        while !rest.is_empty() {
            let Some((phrase, meaning)) = longest_phrase(rest) else { return Consent::Unclear };
            match meaning {
                Meaning::Yes => said_yes = true,
                // Two different refusals in one breath may be a double negative: 不是不行.
                Meaning::No if refusal.is_some_and(|earlier| earlier != phrase) => return Consent::Unclear,
                Meaning::No => {
                    said_no = true;
                    refusal = Some(phrase);
                }
                Meaning::Courtesy => {}
                Meaning::Request => return Consent::Unclear,
            }
            rest = rest[phrase.len()..].trim_start();
        }
    }
    if said_yes == said_no {
        Consent::Unclear
    } else if said_yes {
        Consent::Yes
    } else {
        Consent::No
    }
}

/// NFKC turns full-width letters and marks into ASCII, and `…` into three dots.
fn normalize(message: &str) -> String {
    let mut plain = String::new();
    for c in message.nfkc().flat_map(char::to_lowercase) {
        match c {
            '\'' | '’' => {}
            // The emoji presentation selector and the skin tones, which only style a thumbs up.
            '\u{FE0F}' | '\u{1F3FB}'..='\u{1F3FF}' => {}
            // A line break ends a clause, so that "no⏎problem" is not "no problem".
            '\n' => plain.push('\n'),
            _ if c.is_whitespace() => {
                if !plain.ends_with(' ') {
                    plain.push(' ');
                }
            }
            _ => plain.push(simplified(c)),
        }
    }
    plain
}

/// Covers the characters of the phrases above.
fn simplified(c: char) -> char {
    match c {
        '對' => '对',
        '沒' => '没',
        '問' => '问',
        '題' => '题',
        '錯' => '错',
        '當' => '当',
        '確' => '确',
        '認' => '认',
        '無' => '无',
        '誤' => '误',
        '繼' => '继',
        '續' => '续',
        '這' => '这',
        '樣' => '样',
        '麼' => '么',
        '辦' => '办',
        '還' => '还',
        '請' => '请',
        '謝' => '谢',
        '煩' => '烦',
        _ => c,
    }
}

/// "ok..." and "好。。。" hesitate. "Yes!!" does not.
fn trails_off(message: &str) -> bool {
    let marks: Vec<char> = message.chars().filter(|c| !c.is_whitespace()).collect();
    marks.windows(2).any(|pair| pair[0] == pair[1] && pair[0] != '!' && PUNCTUATION.contains(&pair[0]))
}

/// The longest, so that "no problem" is not read as "no", nor "of course not" as "of course".
fn longest_phrase(text: &str) -> Option<(&'static str, Meaning)> {
    let lists = [(YES, Meaning::Yes), (NO, Meaning::No), (COURTESIES, Meaning::Courtesy), (REQUESTS, Meaning::Request)];
    let mut matches = Vec::new();
    for (phrases, meaning) in lists {
        for phrase in phrases {
            if opens_with(text, phrase) {
                matches.push((*phrase, meaning));
            }
        }
    }
    matches.into_iter().max_by_key(|(phrase, _)| phrase.len())
}

/// An English phrase must end where a word ends. Chinese has no spaces to go by.
fn opens_with(text: &str, phrase: &str) -> bool {
    let Some(rest) = text.strip_prefix(phrase) else { return false };
    let splits_a_word = phrase.is_ascii() && rest.starts_with(|c: char| c.is_ascii_alphanumeric());
    !splits_a_word
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_all(expected: Consent, messages: &[&str]) {
        for message in messages {
            assert_eq!(read(message), expected, "{message:?}");
        }
    }

    #[test]
    fn a_plain_yes_is_a_yes() {
        #[rustfmt::skip]
        assert_all(Consent::Yes, &[
            "Yes, please go ahead. Thanks!", "ok", "OK.", "sure", "y", "confirm", " YES!!! ", "Ｙｅｓ！", "That’s right",
            "yes\nthank  you", "No problem", "yes - do it", "Yes, I confirm.", "please do", "👍", "👍🏽", "好的",
            "是的，请继续", "是的，請繼續。", "確認", "可以", "没问题", "沒問題，謝謝", "对", "行", "嗯", "嗯嗯", "好的～", "ok谢谢",
        ]);
    }

    #[test]
    fn a_plain_no_is_a_no() {
        #[rustfmt::skip]
        assert_all(Consent::No, &[
            "no", "No thanks", "don't", "No, please don’t.", "no no no", "of course not", "don't do it", "ＮＯ", "不要",
            "算了", "不用了，謝謝", "不行", "不可以", "不，不要", "不对", "不不不",
        ]);
    }

    #[test]
    fn anything_else_is_unclear() {
        #[rustfmt::skip]
        assert_all(Consent::Unclear, &[
            "", " ", "!", "yes, but the other order", "yes?", "yes？", "ok wait", "yes no", "no, go ahead", "not sure",
            "I guess", "ok…", "ok...", "ok . . .", "~~yes~~", "please", "thanks", "cancel", "cancel that", "stop", "1",
            "yes 2", "🙂", "ok 🙄", "👎", "yesterday", "yy", "yeah right", "no, problem", "no\nproblem", "don't confirm",
            "please confirm", "yes, please correct", "yes if it is free", "y/n", "\"yes\"", "ok :(", "好吗", "好吧", "你好",
            "好麻烦", "好了", "是不是", "是否", "可以吗", "行不行", "不对吧", "对吧", "不确定", "不是不行", "取消", "请确认",
            "嗯……", "好。。。", "好的，但是换一个", "谢谢", "对不起",
        ]);
    }

    #[test]
    fn every_listed_phrase_can_be_matched() {
        assert_all(Consent::Yes, YES);
        assert_all(Consent::No, NO);
        assert_all(Consent::Unclear, COURTESIES);
        assert_all(Consent::Unclear, REQUESTS);
    }

    #[test]
    fn a_yes_beside_a_no_is_never_a_yes() {
        for yes in YES {
            for no in NO {
                for message in [format!("{no} {yes}"), format!("{no}{yes}"), format!("{yes}, {no}")] {
                    assert_ne!(read(&message), Consent::Yes, "{message:?}");
                }
            }
        }
    }
}
