use std::collections::HashSet;

use regex::Match;

use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::{Location, Severity, Source};
use crate::trace::mask::TOKENS;

pub const RULE: Rule = Rule {
    name: "secret",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "A definition, or a text file beside a SKILL.md, holds what looks like a real key or token.

Whatever a skill says is sent to a model, and stays in git. Revoke the key, and let the tool hold its own credentials.

The rule knows private keys and the tokens of AWS, Anthropic, GitHub, GitLab, Google, Hugging Face, OpenAI, Slack and
Stripe. It passes over placeholders such as `ghp_xxxx…`, and only warns of a token that looks made up. The finding
shows the line with the secret masked.",
};

/// How much of a token stays readable: enough to tell its issuer.
const SHOWN: usize = 4;

/// A run of Base64 characters this long is data. The path of an address that ends in a token is shorter.
const BASE64_RUN: usize = 200;

/// A token with fewer is too repetitive to be random.
const FEWEST_DISTINCT_BYTES: usize = 8;

fn check(subject: &Subject, faults: &mut Faults) {
    for document in subject.skill.documents() {
        report(&document.source, tokens_in(&document.source.text), faults);
    }
    let bundled = subject.bundled();
    for source in &bundled.texts {
        let tokens = tokens_in(&source.text);
        if !tokens.is_empty() && bundled.is_kept(&source.path) {
            report(source, tokens, faults);
        }
    }
}

fn tokens_in(text: &str) -> Vec<Match<'_>> {
    // Inside Base64, as of an embedded image, any letters may follow `+` or `/`.
    let is_in_base64 = |before: &str| {
        let run = before.bytes().rev().take_while(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte));
        run.take(BASE64_RUN).count() == BASE64_RUN
    };
    let starts_word = |token: &Match| {
        let before = &text[..token.start()];
        !before.ends_with(|c: char| c.is_ascii_alphanumeric()) && !is_in_base64(before)
    };
    let tokens = TOKENS.find_iter(text).filter(starts_word);
    tokens.filter(|token| !holds_any(token.as_str(), &["example", "xxxxx", "your_", "your-"])).collect()
}

fn report(source: &Source, tokens: Vec<Match>, faults: &mut Faults) {
    if tokens.is_empty() {
        return;
    }
    let mut masked = source.text.clone();
    for token in &tokens {
        let stars = token.as_str()[SHOWN..].replace(|c: char| c.is_ascii_alphanumeric(), "*");
        masked.replace_range(token.start() + SHOWN..token.end(), &stars);
    }
    let masked = Source::new(&source.path, masked);
    for token in tokens {
        let text = token.as_str();
        let made_up = looks_made_up(text);
        let message = if text.starts_with("PRIVATE") {
            "this looks like a private key".into()
        } else {
            format!("`{}…` looks like an access token", &text[..SHOWN])
        };
        let hint = "revoke it and remove it; a tool should hold its own credentials";
        faults.add(|| Fault::new(Location::new(&masked, token.range()), message, hint).doubtful_if(made_up));
    }
    faults.end_file();
}

fn looks_made_up(token: &str) -> bool {
    let distinct_bytes: HashSet<_> = token.bytes().skip(SHOWN).collect();
    distinct_bytes.len() < FEWEST_DISTINCT_BYTES || holds_any(token, &["abcde", "12345"])
}

fn holds_any(token: &str, words: &[&str]) -> bool {
    let token = token.to_ascii_lowercase();
    words.iter().any(|word| token.contains(word))
}
