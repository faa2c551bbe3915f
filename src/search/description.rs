//! Splits a description into what the skill is for, what it is not for, and the phrases that it quotes.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::{Script, built_in_pattern, runs};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Description {
    /// The text without its "Not for …" clauses.
    pub topic: String,
    /// What each such clause names.
    pub not_for: Vec<String>,
    /// The phrases in quotation marks within the topic.
    pub quoted: Vec<String>,
}

/// In bytes.
const LONGEST_ASIDE: usize = 500;

// The patterns keep to ASCII classes, which compile many times faster than Unicode ones.
static DISCLAIMER: LazyLock<Regex> = LazyLock::new(|| {
    built_in_pattern(concat!(
        r"(?i-u:\b(?:not (?:(?:intended|meant|suitable|designed|used|to be used) )?for",
        r"|(?:do not|don't|never|(?:should|must) not) (?:be )?(?:use|trigger|invoke|activate)(?:d|ed)?",
        r"(?: (?:this skill|this|it))?(?: (?:for|when|if|on|to|with)|:)",
        r"|(?:does not|doesn't) (?:handle|cover|apply to))(?:\b|\s))",
        "|不(?:适用于?|適用於?|适合|用于|用於|负责|处理)|(?:不要|请勿|不可|不能|不应)用于",
    ))
});
static CLAUSE_END: LazyLock<Regex> = LazyLock::new(|| {
    built_in_pattern(r"[.!?](?:[ \t\n]|$)|[。！？\n]|[;；,，] ?(?:(?i-u:use (?:it )?(?:when|for)\b)|适用于)")
});
static REDIRECTION: LazyLock<Regex> =
    LazyLock::new(|| built_in_pattern(r"[;；—]| - |[,，(（] ?(?:(?i-u:(?:use|see)\b)|请?(?:改用|使用)|请用)"));
/// "For desks, see book-desk." With "use" it must say "instead" or "skill", or it might be advice on a tool.
static REFERRAL: LazyLock<Regex> = LazyLock::new(|| {
    built_in_pattern(concat!(
        r"(?-u:\b)For ([^.\n]+), (?:see (?:the )?[a-z0-9`_:/-]+(?:,? (?:or |and )?[a-z0-9`_:/-]+){0,2}",
        r"|use (?:the [a-z0-9`_:/-]+ skill(?: instead)?|[a-z0-9`_:/-]+ instead))(?:\.[ \n]|\.?$)",
    ))
});

impl Description {
    pub fn parse(text: &str) -> Self {
        let text = text.replace("n’t", "n't");
        let mut topic = String::new();
        let mut not_for = Vec::new();
        let mut rest = text.as_str();
        while let Some(marker) = DISCLAIMER.find(rest) {
            let before = &rest[..marker.start()];
            let after = &rest[marker.end()..];
            topic.push_str(before);
            let (clause, next) = split_clause(after, before.ends_with(['(', '（']));
            // "Not for desks; use book-desk": the other skill's name is no topic of this one, for or against.
            let subject = REDIRECTION.find(clause).map_or(clause, |redirection| &clause[..redirection.start()]);
            let subject = subject.trim_matches(|c: char| c.is_whitespace() || matches!(c, ':' | '：'));
            if !subject.is_empty() {
                not_for.push(subject.to_string());
            }
            rest = next;
        }
        topic.push_str(rest);
        // Most descriptions have no referral, and need not wait for its pattern to compile.
        if topic.contains("For ") {
            not_for.extend(REFERRAL.captures_iter(&topic).map(|referral| referral[1].to_string()));
            topic = REFERRAL.replace_all(&topic, "").into_owned();
        }
        Self { quoted: quotations(&topic), topic: topic.trim().into(), not_for }
    }
}

/// The clause that starts the text, and what follows it.
fn split_clause(text: &str, in_brackets: bool) -> (&str, &str) {
    // The search is bounded, or many brackets that never close would make it quadratic.
    if in_brackets && let Some(end) = text[..text.floor_char_boundary(LONGEST_ASIDE)].find([')', '）']) {
        return text.split_at(end);
    }
    let ends_sentence = |end: &regex::Match| !["e.g", "i.e"].iter().any(|short| text[..end.start()].ends_with(short));
    match CLAUSE_END.find_iter(text).find(ends_sentence) {
        Some(end) => {
            let (clause, rest) = text.split_at(end.start());
            (clause, rest.trim_start_matches(['.', '!', '?', '。', '！', '？', ';', '；', ',', '，']).trim_start())
        }
        None => (text, ""),
    }
}

fn quotations(text: &str) -> Vec<String> {
    const LONGEST: usize = 200;
    let in_word = |c: Option<char>| c.is_some_and(|c| Script::of(c) == Some(Script::Spaced));
    let mut phrases = Vec::new();
    let mut resume = 0;
    for (at, opening) in text.char_indices() {
        let closing = match opening {
            '"' | '\'' => opening,
            '“' => '”',
            '‘' => '’',
            '「' => '」',
            '『' => '』',
            _ => continue,
        };
        // A mark that touches a word on its outer side is an apostrophe or an inch sign.
        if at < resume || in_word(text[..at].chars().next_back()) {
            continue;
        }
        let start = at + opening.len_utf8();
        let mut inner = text[start..].char_indices().take(LONGEST).map(|(offset, c)| (start + offset, c));
        let closes = |&(end, c): &(usize, char)| c == closing && !in_word(text[end + c.len_utf8()..].chars().next());
        if let Some((end, _)) = inner.find(closes) {
            resume = end + closing.len_utf8();
            let phrase = text[start..end].trim_matches(|c: char| c.is_whitespace() || ",.?!…，。？！".contains(c));
            let has_words = runs(phrase).next().is_some();
            if has_words {
                phrases.push(phrase.to_string());
            }
        }
    }
    phrases
}

#[cfg(test)]
mod tests {
    use super::Description;

    #[test]
    fn disclaimers_leave_the_topic() {
        for (text, topic, not_for) in [
            ("Books rooms. Not for desks; use book-desk. Sends invites.", "Books rooms. Sends invites.", "desks"),
            ("Books rooms. Do NOT use this skill for desks, e.g. hot ones", "Books rooms.", "desks, e.g. hot ones"),
            ("Books rooms (not for desks) by floor", "Books rooms () by floor", "desks"),
            ("Not for desks, use when booking rooms", "use when booking rooms", "desks"),
            ("Books rooms. For a desk, see book-desk. Sends invites.", "Books rooms. Sends invites.", "a desk"),
            (
                "Books rooms. For desks, chairs, or lamps, use the office skill",
                "Books rooms.",
                "desks, chairs, or lamps",
            ),
            ("预订会议室。不适用于工位，请用 book-desk。通知参会人", "预订会议室。通知参会人", "工位"),
        ] {
            let description = Description::parse(text);
            assert_eq!((description.topic.as_str(), description.not_for), (topic, vec![not_for.to_string()]));
        }
        assert!(Description::parse("Ties a knot for you and does not forget").not_for.is_empty());
        assert!(Description::parse("For scans, use tesseract. For forms, use this skill.").not_for.is_empty());
    }

    #[test]
    fn quotations_are_told_from_apostrophes() {
        let text = r#"The user's and admins' words: "find a space," 'what's free?' or “订会议室”. Not for "desks"."#;
        assert_eq!(Description::parse(text).quoted, ["find a space", "what's free", "订会议室"]);
    }
}
