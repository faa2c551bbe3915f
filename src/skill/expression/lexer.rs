//! Text to tokens.

use serde_json::{Number, Value};
use unicode_normalization::UnicodeNormalization;

use super::arithmetic::from_float;
use crate::report::phrase::quote;

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    Literal(Value),
    /// A name, a keyword or a symbol.
    Word(&'a str),
}

/// Longest first, so that `<=` is not read as `<`.
const SYMBOLS: [&str; 21] =
    ["==", "!=", "<=", ">=", "&&", "||", "<", ">", "!", "+", "-", "*", "/", "%", "(", ")", "[", "]", ",", ".", "="];

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_') && text.chars().all(continues_name)
}

fn continues_name(c: char) -> bool {
    (c.is_alphanumeric() || c == '_') && !is_full_width(c)
}

fn is_full_width(c: char) -> bool {
    ('\u{ff01}'..='\u{ff5e}').contains(&c)
}

pub fn tokens(text: &str) -> Result<Vec<Token<'_>>, String> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let (token, length) = match first {
            '\'' | '"' => quoted(rest, first)?,
            '0'..='9' => number(rest)?,
            _ if continues_name(first) => {
                let length = rest.find(|c| !continues_name(c)).unwrap_or(rest.len());
                (Token::Word(&rest[..length]), length)
            }
            _ => {
                let symbol = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)).ok_or_else(|| stray(first))?;
                (Token::Word(symbol), symbol.len())
            }
        };
        tokens.push(token);
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

fn quoted(text: &str, quote_mark: char) -> Result<(Token<'_>, usize), String> {
    let mut content = String::new();
    let mut chars = text.char_indices().skip(1);
    while let Some((at, c)) = chars.next() {
        match c {
            _ if c == quote_mark => return Ok((Token::Literal(content.into()), at + 1)),
            '\\' => match chars.next() {
                Some((_, 'n')) => content.push('\n'),
                Some((_, 't')) => content.push('\t'),
                Some((_, escaped @ ('\\' | '\'' | '"'))) => content.push(escaped),
                Some((_, other)) => content.extend(['\\', other]),
                None => break,
            },
            _ => content.push(c),
        }
    }
    Err(format!("a closing {quote_mark} is missing"))
}

fn number(text: &str) -> Result<(Token<'_>, usize), String> {
    let word = &text[..text.find(|c| !continues_name(c) && c != '.').unwrap_or(text.len())];
    let value = match word.parse().ok().and_then(Number::from_u128) {
        Some(whole) => Ok(Value::Number(whole)),
        None => word.parse().map(from_float),
    };
    match value {
        Ok(value) if value.is_number() => Ok((Token::Literal(value), word.len())),
        _ => Err(format!("{} is not a number; text needs quotes", quote(word))),
    }
}

fn stray(c: char) -> String {
    match c {
        '“' | '”' | '‘' | '’' | '「' | '」' => format!("`{c}` is a curly quote; use ' or \""),
        '&' => "`&` is no operator; use `and`".into(),
        '|' => "`|` is no operator, and there are no filters; for either of two conditions use `or`".into(),
        '{' | '}' => "an expression needs no `{{ }}` around it".into(),
        _ if is_full_width(c) => format!("`{c}` is full-width; type `{}`", c.nfkc()),
        '。' | '、' | '【' | '】' | '《' | '》' | '≥' | '≤' | '≠' => {
            format!("`{c}` is full-width punctuation; type its ASCII form")
        }
        _ => format!("`{}` cannot be used here", c.escape_debug()),
    }
}
