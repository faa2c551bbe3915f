//! Keeps personal data and credentials out of what goes into git, and out of the gateway's traces.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value};

use super::{Trace, digest};
use crate::text::built_in_pattern;

/// Private keys, and the tokens of well-known issuers.
pub static TOKENS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"(?-u)(?:AKIA|ASIA)[A-Z0-9]{16}|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}|glpat-[\w-]{20,}|AIza[\w-]{35}",
        r"|hf_[A-Za-z0-9]{34}|sk-(?:ant|proj|svcacct)-[\w-]{24,}|sk-[A-Za-z0-9]{32,}|xox[abpr]-[0-9]{6,}-[\w-]{10,}",
        r"|[sr]k_live_[A-Za-z0-9]{20,}|PRIVATE KEY-----(?:\s|\\n|\\r)+[A-Za-z0-9+/]{40,}",
    );
    built_in_pattern(pattern)
});

/// A date comes first, so that its digits are not taken for part of a number.
static PERSONAL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"(?<email>[\p{Latin}0-9._%+'-]+(?:[@＠]|%40)[\p{Latin}0-9-]+(?:\.[\p{Latin}0-9-]+)+)",
        r"|(?<date>(?:19|20)[0-9]{2}[-/.](?:0?[1-9]|1[0-2])[-/.](?:[12][0-9]|3[01]|0?[1-9])(?:T|(?-u:\b)))",
        r"|(?<iban>(?-u:\b)[A-Z]{2}[0-9]{2}[A-Z]{0,4}[0-9]{10,30})",
        r"|[+＋]?\(?\d(?:(?:\) ?|[ .\-–\u{a0}]\(?|\()?\d){6,}",
    );
    built_in_pattern(pattern)
});

/// A secret that a text names, as in "my password is hunter2" or `"pin": "4821"`.
static NAMED_SECRET: LazyLock<Regex> = LazyLock::new(|| {
    built_in_pattern(concat!(
        r#"(?<name>(?i-u:\b(?:password|passwd|passcode|pin|cvv|cvc)\b)|密码|验证码)"#,
        r#"(?<link>["']? *(?:is |was |是|为|[:=：])? *["']?)"#,
        r#"(?<value>[!-~&&[^"',;<>]]{2,}[!-~&&[^"',;<>.?)]])"#,
    ))
});

/// As `plain_key` writes them. A key may have more around one of these.
#[rustfmt::skip]
const SECRET_KEYS: [&str; 12] = [
    "password", "passwd", "secret", "apikey", "privatekey", "accesstoken", "authtoken", "refreshtoken", "cvv", "cvc",
    "passport", "密码",
];
/// Many other words hold these, so they must be the whole key.
const SHORT_SECRET_KEYS: [&str; 3] = ["pin", "pincode", "ssn"];
const NUMBER_KEYS: [&str; 5] = ["phone", "mobile", "card", "电话", "手机"];

/// A number with this many digits is taken for a card, and a shorter one for a phone.
const CARD_DIGITS: usize = 14;
/// A JSON number of 11 digits or more is masked under any key.
const SMALLEST_MASKED: u64 = 10_u64.pow(10);
/// Under one of `NUMBER_KEYS`, 7 digits are enough.
const SMALLEST_MASKED_UNDER_NUMBER_KEY: u64 = 10_u64.pow(6);
/// A shorter secret would match other text.
const MIN_PASSWORD_BYTES: usize = 4;

/// Decides what takes the place of a hidden value.
#[derive(Default)]
pub struct Mask {
    /// With no key, all the values of a kind look alike.
    key: Option<String>,
}

pub fn text(text: &str) -> String {
    Mask::default().text(text)
}

/// Masks every text in the value, keys too, and the numbers that are phones or cards.
pub fn value(value: &mut Value) {
    Mask::default().under("", value);
}

/// The user's message, masked. That includes any password which the run passed to a tool.
pub fn input(trace: &Trace) -> String {
    Mask::default().prose(&trace.input, &passwords(trace))
}

impl Mask {
    /// Gives each value a stand-in of its own, so that a lookup still matches the call that follows it.
    ///
    /// Without the key, a stand-in cannot be tested against a list of guesses.
    pub fn with_stand_ins(key: String) -> Self {
        Self { key: Some(key) }
    }

    pub fn trace(&self, trace: &mut Trace) {
        let passwords = passwords(trace);
        trace.input = self.prose(&trace.input, &passwords);
        self.members(&mut trace.context);
        self.members(&mut trace.judge);
        for turn in &mut trace.turns {
            turn.text = self.prose(&turn.text, &passwords);
        }
        for call in &mut trace.calls {
            self.members(&mut call.args);
            match &mut call.result {
                Value::String(text) => *text = self.prose(text, &passwords),
                result => self.under("", result),
            }
            call.error = call.error.as_deref().map(|error| self.prose(error, &passwords));
        }
    }

    fn stand_in(&self, kind: &str, hidden: &str) -> String {
        let Some(key) = &self.key else { return format!("<{kind}>") };
        // Letters only, since a run of digits would be taken for a phone number if the text were masked again.
        let letters = digest(&(key, hidden)).to_le_bytes().map(|byte| char::from(b'a' + byte % 26));
        format!("<{kind}:{}>", String::from_iter(&letters[..10]))
    }

    fn text(&self, text: &str) -> String {
        let visible = text.replace(is_invisible, "");
        let text = TOKENS.replace_all(&visible, |found: &Captures| self.stand_in("secret", &found[0]));
        let text = NAMED_SECRET.replace_all(&text, |found: &Captures| {
            // In "my password is wrong", the next word is no secret.
            if found["value"].contains(|c: char| c.is_ascii_digit()) || found["link"].ends_with(['"', '\'']) {
                format!("{}{}{}", &found["name"], &found["link"], self.stand_in("secret", &found["value"]))
            } else {
                found[0].to_string()
            }
        });
        let masked = PERSONAL.replace_all(&text, |found: &Captures| match personal_kind(found, &text) {
            Some(kind) => self.stand_in(kind, &found[0]),
            None => found[0].to_string(),
        });
        masked.into_owned()
    }

    fn under(&self, key: &str, value: &mut Value) {
        let key_has = |words: &[&str]| words.iter().any(|word| key.contains(word));
        match value {
            Value::String(secret) if is_secret_key(key) => *secret = self.stand_in("secret", secret),
            Value::Number(secret) if is_secret_key(key) => *value = self.stand_in("secret", &secret.to_string()).into(),
            Value::String(written) => *written = self.text(written),
            Value::Number(number) => {
                let least = if key_has(&NUMBER_KEYS) { SMALLEST_MASKED_UNDER_NUMBER_KEY } else { SMALLEST_MASKED };
                if number.as_u64().is_some_and(|number| number >= least) {
                    let digits = number.to_string();
                    let kind = if digits.len() >= CARD_DIGITS { "card" } else { "phone" };
                    *value = self.stand_in(kind, &digits).into();
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.under(key, item);
                }
            }
            Value::Object(members) => self.members(members),
            Value::Null | Value::Bool(_) => {}
        }
    }

    fn members(&self, members: &mut Map<String, Value>) {
        for (key, mut member) in std::mem::take(members) {
            self.under(&plain_key(&key), &mut member);
            members.insert(self.text(&key), member);
        }
    }

    /// In running text no key marks a password, so it is found by its value.
    fn prose(&self, text: &str, passwords: &[String]) -> String {
        let mut text = text.to_string();
        for password in passwords {
            text = text.replace(password, &self.stand_in("secret", password));
        }
        self.text(&text)
    }
}

/// The secrets that were passed to tools, at any depth of their arguments.
fn passwords(trace: &Trace) -> Vec<String> {
    let mut found = Vec::new();
    for (key, value) in trace.calls.iter().flat_map(|call| &call.args) {
        gather_passwords(key, value, &mut found);
    }
    found.retain(|password| password.len() >= MIN_PASSWORD_BYTES);
    found
}

fn gather_passwords(key: &str, value: &Value, found: &mut Vec<String>) {
    let is_secret = || is_secret_key(&plain_key(key));
    match value {
        Value::String(password) if is_secret() => found.push(password.clone()),
        Value::Number(password) if is_secret() => found.push(password.to_string()),
        Value::Array(items) => {
            for item in items {
                gather_passwords(key, item, found);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                gather_passwords(key, member, found);
            }
        }
        _ => {}
    }
}

fn is_secret_key(plain_key: &str) -> bool {
    SHORT_SECRET_KEYS.contains(&plain_key) || SECRET_KEYS.iter().any(|word| plain_key.contains(word))
}

/// The same for `api_key`, `apiKey` and `API-Key`.
fn plain_key(key: &str) -> String {
    key.to_lowercase().replace(['_', '-'], "")
}

fn is_invisible(c: char) -> bool {
    c.is_control() && !c.is_whitespace()
        || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
        || ('\u{e0000}'..='\u{e007f}').contains(&c)
}

/// What a match of `PERSONAL` in the text is, unless it is harmless.
fn personal_kind(found: &Captures, text: &str) -> Option<&'static str> {
    let whole = &found[0];
    let start = found.get_match().start();
    let digits = whole.chars().filter(|c| c.is_numeric()).count();
    let is_in_an_id = text[..start].ends_with(|c: char| c.is_ascii_alphabetic() || c == '_') && digits < 10;
    let is_decimal = whole.matches('.').count() == 1 && whole.parse::<f64>().is_ok() && !whole.starts_with('+');
    let is_short_and_plain = digits == 7 && whole.len() == 7;
    if found.name("email").is_some() {
        Some("email")
    } else if found.name("iban").is_some() {
        Some("account")
    } else if found.name("date").is_some() || is_in_an_id || is_decimal || is_short_and_plain {
        None
    } else if digits >= CARD_DIGITS && !whole.starts_with('+') {
        Some("card")
    } else {
        Some("phone")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Mask, Trace, text, value};

    #[test]
    fn one_value_has_one_stand_in() {
        let lookup = json!({"tool": "find", "args": {"email": "a@b.co"}, "result": {"phone": 13812345678_u64}});
        let message = json!({"tool": "send", "args": {"to": "13812345678", "copy": "c@b.co"}, "error": "not a@b.co"});
        let written = json!({"input": "I am a@b.co", "calls": [lookup, message]});
        let mut trace: Trace = serde_json::from_value(written).unwrap();
        Mask::with_stand_ins("key".into()).trace(&mut trace);

        let (lookup, message) = (&trace.calls[0], &trace.calls[1]);
        let email = lookup.args["email"].as_str().unwrap();
        assert!(email.starts_with("<email:"), "{email}");
        assert_eq!(trace.input, format!("I am {email}"));
        assert_eq!(message.error, Some(format!("not {email}")));
        assert_eq!(lookup.result["phone"], message.args["to"]);
        assert_ne!(message.args["copy"], email);
        let stored = json!(trace).to_string();
        assert!(!stored.contains("b.co") && !stored.contains("138"), "{stored}");
        assert_eq!(text(&stored), stored);
    }

    #[test]
    fn a_password_is_masked_where_it_is_repeated() {
        let refused = json!({"tool": "log_in", "args": {"accessToken": "hunter2"}, "error": "`hunter2` is wrong"});
        let echoed = json!({"tool": "echo", "args": {"API-Key": "sesame"}, "result": "you said sesame"});
        let mut trace: Trace = serde_json::from_value(json!({"input": "hunter2", "calls": [refused, echoed]})).unwrap();
        Mask::with_stand_ins("key".into()).trace(&mut trace);
        let stored = json!(trace).to_string();
        assert!(!stored.contains("hunter2") && !stored.contains("sesame"), "{stored}");
    }

    #[test]
    fn a_nested_or_numeric_password_is_masked_in_the_message() {
        let call = json!({"tool": "log_in", "args": {"accounts": [{"password": "hunter2"}], "secret": 4821}});
        let trace: Trace = serde_json::from_value(json!({"input": "use hunter2 or 4821", "calls": [call]})).unwrap();
        assert_eq!(super::input(&trace), "use <secret> or <secret>");
    }

    #[test]
    fn personal_data_is_masked_however_it_is_written() {
        for (written, masked) in [
            ("mail li.wei+shop@mail.example.cn.", "mail <email>."),
            ("邮箱是wei@example.cn，电话13812345678。", "邮箱是<email>，电话<phone>。"),
            ("+86 138-1234-5678, (415) 555-0132, 555-0132, 415.555.0132", "<phone>, <phone>, <phone>, <phone>"),
            ("１３８１２３４５６７８ or tel13812345678", "<phone> or tel<phone>"),
            ("My password is hunter2. PIN 4821, cvv: 737", "My password is <secret>. PIN <secret>, cvv: <secret>"),
            ("我的密码是hunter2，bob%40example.org", "我的密码是<secret>，<email>"),
            (r#"{"password": "sesame"}"#, r#"{"password": "<secret>"}"#),
            ("4111 1111 1111 1111 and 4111-1111-1111-1111", "<card> and <card>"),
            ("pay GB29NWBK60161331926819 on 2026-01-05 415 555 0132", "pay <account> on 2026-01-05 <phone>"),
        ] {
            assert_eq!(text(written), masked);
        }
    }

    #[test]
    fn dates_amounts_and_short_ids_stay() {
        let kept = "A1001, gift_card_2550356, 2024-05-20 10:00, 2024-05-02T06:02:56, $1234567.89, 1000000 units, \
                    my password is wrong, spin 360";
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
