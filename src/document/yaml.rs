//! The one module that uses serde_yaml. saphyr's events, which never expand an alias, give limits and spans.

use std::collections::HashMap;
use std::ops::Range;

use saphyr_parser::{Event, Parser, ScanError};
use serde_json::Value;

use super::limits::{MAX_NESTING, MAX_VALUES, too_deep, too_many_values};
use super::tree::{self, Slips};
use super::{Document, MIB, Pointer, SpanIndex, Spans, Syntax};
use crate::report::{Error, Result};

/// What a value costs in memory beside its text, roughly.
const NODE_BYTES: usize = 64;
const MAX_ALIAS_BYTES: usize = 32 * MIB as usize;

pub(super) fn parse(document: &Document, slips: &Slips) -> Result<Value> {
    check_limits(document)?;
    let parser = serde_yaml::Deserializer::from_str(document.text());
    tree::build(parser, Syntax::Yaml, slips).map_err(|cause| {
        let at = cause.location().map_or(0, |location| location.index());
        let full = cause.to_string();
        let reason = full.split(" at line ").next().unwrap_or_default();
        let error = slips.limit.take().unwrap_or_else(|| explain(reason, document, at));
        error.at(document.location(at..at + 1))
    })
}

/// Refuses what would cost serde_yaml seconds or gigabytes, and names syntax errors on the way.
fn check_limits(document: &Document) -> Result<()> {
    let text = document.text();
    let refuse = |error: Error, character: usize| {
        let at = byte_offset(text, character);
        Err(error.at(document.location(at..at + 1)))
    };
    // The parser holds all of a `[…]` in memory before its first event, in case it turns out to be a key.
    if let Some((at, _)) = text.match_indices(',').nth(MAX_VALUES) {
        return Err(too_many_values().at(document.location(at..at + 1)));
    }
    let mut anchored_sizes = HashMap::new();
    let mut open = Vec::new();
    let mut size = 0;
    let mut from_aliases = 0;
    let mut nodes = 0;
    for event in Parser::new_from_str(text) {
        let (event, span) = match event {
            Ok(event) => event,
            Err(cause) => return refuse(explain_scan(&cause, document), cause.marker().index()),
        };
        match event {
            Event::Scalar(scalar, _, anchor, _) => {
                size += NODE_BYTES + scalar.len();
                nodes += 1;
                if anchor != 0 {
                    anchored_sizes.insert(anchor, NODE_BYTES + scalar.len());
                }
            }
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push((anchor, size));
                size += NODE_BYTES;
                nodes += 1;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                if let Some((anchor, size_before)) = open.pop() {
                    anchored_sizes.insert(anchor, size - size_before);
                }
            }
            Event::Alias(anchor) => {
                // An alias inside its own anchor has no size yet, and no end.
                let expanded = anchored_sizes.get(&anchor).copied().unwrap_or(MAX_ALIAS_BYTES + 1);
                size += expanded;
                from_aliases += expanded;
            }
            _ => {}
        }
        if open.len() > MAX_NESTING {
            return refuse(too_deep(), span.start.index());
        }
        // Half of the nodes may be keys. The exact count is made later.
        if nodes > 2 * MAX_VALUES + 1 {
            return refuse(too_many_values(), span.start.index());
        }
        if from_aliases > MAX_ALIAS_BYTES {
            let message = format!("aliases expand past the limit of {} MiB", MAX_ALIAS_BYTES as u64 / MIB);
            return refuse(Error::new(message).hint("use fewer or smaller aliases"), span.start.index());
        }
    }
    Ok(())
}

fn explain_scan(cause: &ScanError, document: &Document) -> Error {
    if cause.info().contains("recursion limit") {
        return too_deep();
    }
    explain(cause.info(), document, byte_offset(document.text(), cause.marker().index()))
}

fn explain(reason: &str, document: &Document, at: usize) -> Error {
    let text = document.text();
    let line = &document.source.text[document.source.line_span(document.location(at..at).line())];
    let hint = if text.contains('\0') {
        "it holds NUL bytes, so it is not UTF-8 text: save it again as UTF-8"
    } else if reason.contains("more than one document") {
        "remove the `---` between the parts, or give each its own file"
    } else if reason.contains("found a tab") || line.trim_start_matches(' ').starts_with('\t') {
        "indent with spaces, not tabs"
    } else if text.contains(":\u{a0}") || text.contains(":\u{3000}") {
        "a colon in this file is followed by a no-break or full-width space: use a plain one"
    } else if reason.contains("mapping values are not allowed") {
        "put the value in quotes: it holds `: `, which starts a map in YAML"
    } else if line.contains("{{") {
        "put the value in quotes: YAML reads `{` as the start of a map"
    } else if line.contains('：') && !line.contains(':') {
        "the colon on this line is full-width: type `: `"
    } else {
        "check the indentation and quotes here and on the line before"
    };
    Error::new(format!("invalid YAML: {reason}")).hint(hint)
}

fn byte_offset(text: &str, character: usize) -> usize {
    text.char_indices().nth(character).map_or(text.len(), |(at, _)| at)
}

/// A list or map whose end has not been reached.
struct OpenCollection {
    at: Pointer,
    spans: Spans,
    next: NextNode,
}

enum NextNode {
    Item(usize),
    Key,
    Value(String, Range<usize>),
}

pub(super) fn spans(text: &str) -> SpanIndex {
    let offsets: Vec<usize> = text.char_indices().map(|(at, _)| at).collect();
    let byte = |character: usize| offsets.get(character).copied().unwrap_or(text.len());
    let mut index = SpanIndex::new();
    let mut open: Vec<OpenCollection> = Vec::new();
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        let value = byte(span.start.index())..byte(span.end.index());
        let (scalar, next) = match event {
            Event::Scalar(scalar, ..) => (scalar.into_owned(), None),
            Event::Alias(_) => (String::new(), None),
            Event::SequenceStart(..) => (String::new(), Some(NextNode::Item(0))),
            Event::MappingStart(..) => (String::new(), Some(NextNode::Key)),
            Event::SequenceEnd | Event::MappingEnd => {
                if let Some(mut closed) = open.pop() {
                    let bracketed = text[closed.spans.value.start..].starts_with(['[', '{']);
                    closed.spans.value.end = value.start + usize::from(bracketed);
                    index.insert(closed.at, closed.spans);
                }
                continue;
            }
            _ => continue,
        };
        let (at, key) = match open.last_mut() {
            Some(parent) => parent.advance(scalar, &value),
            None => (Pointer::root(), None),
        };
        let spans = Spans { key, value };
        match next {
            Some(next) => open.push(OpenCollection { at, spans, next }),
            None => {
                index.insert(at, spans);
            }
        }
    }
    index
}

impl OpenCollection {
    /// Takes the next node of this list or map, and says where it belongs and where its key stands.
    fn advance(&mut self, scalar: String, span: &Range<usize>) -> (Pointer, Option<Range<usize>>) {
        match std::mem::replace(&mut self.next, NextNode::Key) {
            NextNode::Item(position) => {
                self.next = NextNode::Item(position + 1);
                (self.at.index(position), None)
            }
            NextNode::Key => {
                // The value that follows takes this entry over.
                let at = self.at.key(&scalar);
                self.next = NextNode::Value(scalar, span.clone());
                (at, None)
            }
            NextNode::Value(key, key_span) => (self.at.key(&key), Some(key_span)),
        }
    }
}

/// The value as a YAML document.
pub fn write(value: &impl serde::Serialize) -> Result<String> {
    serde_yaml::to_string(value).map_err(|cause| Error::new(format!("cannot write YAML: {cause}")))
}
