//! Keeps personal data and credentials out of what goes into git.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::lint;

/// A date comes first, so that its digits are not taken for part of a number.
static PERSONAL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"(?<email>[\p{Latin}0-9._%+'-]+[@＠][\p{Latin}0-9-]+(?:\.[\p{Latin}0-9-]+)+)",
        r"|(?<date>(?:19|20)[0-9]{2}[-/.](?:0?[1-9]|1[0-2])[-/.](?:[12][0-9]|3[01]|0?[1-9])(?:T|(?-u:\b)))",
        r"|(?<iban>(?-u:\b)[A-Z]{2}[0-9]{2}[A-Z]{0,4}[0-9]{10,30})",
        r"|[+＋]?\(?\d(?:(?:\) ?|[ .\-–\u{a0}]\(?|\()?\d){6,}",
    );
    Regex::new(pattern).expect("the pattern is valid")
});

const SECRET_KEYS: [&str; 6] = ["password", "passwd", "secret", "api_key", "apikey", "access_token"];
const NUMBER_KEYS: [&str; 5] = ["phone", "mobile", "card", "电话", "手机"];

pub fn text(text: &str) -> String {
    let hidden = |c: char| {
        c.is_control() && !c.is_whitespace()
            || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
            || ('\u{e0000}'..='\u{e007f}').contains(&c)
    };
    let visible = text.replace(hidden, "");
    let text = lint::TOKENS.replace_all(&visible, "<secret>");
    let masked = PERSONAL.replace_all(&text, |found: &Captures| {
        let (whole, start) = (&found[0], found.get_match().start());
        let digits = whole.chars().filter(|c| c.is_numeric()).count();
        let is_in_an_id = text[..start].ends_with(|c: char| c.is_ascii_alphabetic() || c == '_') && digits < 10;
        let is_decimal = whole.matches('.').count() == 1 && whole.parse::<f64>().is_ok() && !whole.starts_with('+');
        let is_short_and_plain = digits == 7 && whole.len() == 7;
        match () {
            _ if found.name("email").is_some() => "<email>".into(),
            _ if found.name("iban").is_some() => "<account>".into(),
            _ if found.name("date").is_some() || is_in_an_id || is_decimal || is_short_and_plain => whole.to_string(),
            _ if digits >= 14 && !whole.starts_with('+') => "<card>".into(),
            _ => "<phone>".into(),
        }
    });
    masked.into_owned()
}

/// Masks every text in the value, keys too, and the numbers that are phones or cards.
pub fn value(value: &mut Value) {
    under("", value);
}

fn under(key: &str, value: &mut Value) {
    let names = |words: &[&str]| words.iter().any(|word| key.contains(word));
    match value {
        Value::String(_) | Value::Number(_) if names(&SECRET_KEYS) => *value = "<secret>".into(),
        Value::String(written) => *written = text(written),
        Value::Number(number) => {
            let least = if names(&NUMBER_KEYS) { 10_u64.pow(6) } else { 10_u64.pow(10) };
            if number.as_u64().is_some_and(|number| number >= least) {
                *value = if number.to_string().len() >= 14 { "<card>" } else { "<phone>" }.into();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| under(key, item)),
        Value::Object(members) => {
            let mask = |(key, mut member): (String, Value)| {
                under(&key.to_lowercase(), &mut member);
                (text(&key), member)
            };
            *members = std::mem::take(members).into_iter().map(mask).collect();
        }
        Value::Null | Value::Bool(_) => {}
    }
}

/// The user's message, without the passwords that were passed on to a tool either.
pub fn input(trace: &crate::trace::Trace) -> String {
    let args = trace.calls.iter().flat_map(|call| &call.args);
    let secrets = args.filter(|(key, _)| SECRET_KEYS.iter().any(|word| key.to_lowercase().contains(word)));
    let secrets = secrets.filter_map(|(_, secret)| secret.as_str()).filter(|secret| secret.len() >= 4);
    text(&secrets.fold(trace.input.clone(), |input, secret| input.replace(secret, "<secret>")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{text, value};

    #[test]
    fn personal_data_is_masked_however_it_is_written() {
        for (written, masked) in [
            ("mail li.wei+shop@mail.example.cn.", "mail <email>."),
            ("邮箱是wei@example.cn，电话13812345678。", "邮箱是<email>，电话<phone>。"),
            ("+86 138-1234-5678, (415) 555-0132, 555-0132, 415.555.0132", "<phone>, <phone>, <phone>, <phone>"),
            ("１３８１２３４５６７８ or tel13812345678", "<phone> or tel<phone>"),
            ("4111 1111 1111 1111 and 4111-1111-1111-1111", "<card> and <card>"),
            ("pay GB29NWBK60161331926819 on 2026-01-05 415 555 0132", "pay <account> on 2026-01-05 <phone>"),
        ] {
            assert_eq!(text(written), masked);
        }
    }

    #[test]
    fn dates_amounts_and_short_ids_stay() {
        let kept = "A1001, gift_card_2550356, 2024-05-20 10:00, 2024-05-02T06:02:56, $1234567.89, 1000000 units";
        assert_eq!(text(kept), kept);
    }

    #[test]
    fn numbers_and_keys_are_masked_too() {
        let mut found =
            json!({"a@b.co": {"Phone": [5550132], "n": 4111111111111111_u64, "total": 5550132}, "password": "x"});
        value(&mut found);
        assert_eq!(
            found,
            json!({"<email>": {"Phone": ["<phone>"], "n": "<card>", "total": 5550132}, "password": "<secret>"})
        );
    }
}
