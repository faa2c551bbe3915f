use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::Value;

use super::tree::{self, Slips};
use super::{Document, Pointer, SpanIndex, Spans, Syntax};
use crate::report::{Error, Result};

pub fn parse(document: &Document, slips: &Slips) -> Result<Value> {
    let text = document.text();
    let mut parser = serde_json::Deserializer::from_str(text);
    let parsed = tree::build(&mut parser, Syntax::Json, slips).and_then(|value| parser.end().map(|()| value));
    parsed.map_err(|cause| {
        let line_start: usize = text.split_inclusive('\n').take(cause.line().saturating_sub(1)).map(str::len).sum();
        let at = text.floor_char_boundary(line_start + cause.column().saturating_sub(1));
        let error = slips.limit.take().unwrap_or_else(|| explain(&cause, document, at));
        error.at(document.location(at..at + 1))
    })
}

fn explain(cause: &serde_json::Error, document: &Document, at: usize) -> Error {
    let text = document.text();
    let is_one_line = text.len() < document.source.text.trim_end().len();
    let full = cause.to_string();
    let reason = full.split(" at line ").next().unwrap_or_default();
    let invalid = |reason: &str, hint: &str| Error::new(format!("invalid JSON: {reason}")).hint(hint);
    if text.trim().is_empty() {
        invalid("the file is empty", "fill it in or delete it")
    } else if cause.is_eof() && is_one_line {
        invalid("the line ends too early", "write each value on one line")
    } else if cause.is_eof() {
        invalid("the text ends too early", "close the open quote, bracket or brace")
    } else if reason == "trailing comma" {
        invalid(reason, "remove the comma before this bracket")
    } else if let Some((slip, hint)) = slip_at(text, at) {
        invalid(&slip, hint)
    } else {
        invalid(reason, "correct the syntax here; a comma or a quote may be missing just before")
    }
}

/// What was typed where the parser stopped, and what to do, if it is one of the usual slips.
pub fn slip_at(text: &str, at: usize) -> Option<(String, &'static str)> {
    let (slip, hint) = match text[text.floor_char_boundary(at)..].chars().next()? {
        _ if text.contains('\0') => ("it holds NUL bytes, so it is not UTF-8 text", "save it again as UTF-8"),
        'N' | 'I' | 'T' | 'F' => ("a word that JSON does not have", "write true, false, null, a number or quoted text"),
        '/' | '#' => ("comments are not allowed", "remove the comment"),
        '\'' => ("single quotes", "use double quotes"),
        '“' | '”' | '‘' | '’' => ("curly quotes", "use straight double quotes"),
        c @ '\u{ff01}'..='\u{ff5e}' => return Some((format!("full-width `{c}`"), "type its ASCII form")),
        '\u{a0}' | '\u{3000}' => ("a no-break or full-width space", "use a plain space"),
        '{' if text[..text.floor_char_boundary(at)].ends_with('\r') => {
            ("lines end in CR alone", "save it again with LF or CRLF line ends")
        }
        _ => return None,
    };
    Some((slip.into(), hint))
}

pub fn spans(text: &str) -> SpanIndex {
    let mut index = SpanIndex::new();
    if let Ok(parsed) = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default())
        && let Some(value) = parsed.value
    {
        record(&value, Pointer::root(), None, &mut index);
    }
    index
}

fn record(value: &ast::Value, at: Pointer, key: Option<&ast::ObjectPropName>, index: &mut SpanIndex) {
    match value {
        ast::Value::Object(object) => {
            for member in &object.properties {
                record(&member.value, at.key(member.name.as_str()), Some(&member.name), index);
            }
        }
        ast::Value::Array(array) => {
            for (position, item) in array.elements.iter().enumerate() {
                record(item, at.index(position), None, index);
            }
        }
        _ => {}
    }
    index.insert(at, Spans { key: key.map(|key| key.start()..key.end()), value: value.start()..value.end() });
}
