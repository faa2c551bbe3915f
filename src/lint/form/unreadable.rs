use std::ops::Range;

use crate::document::{ProblemKind, Syntax};
use crate::library::{Definition, Library};
use crate::lint::rule::{Check, Edit, Faults, Rule};
use crate::report::{Location, Severity};

pub const RULE: Rule = Rule {
    name: "unreadable",
    severity: Severity::Error,
    check: Check::Definition(check),
    explanation: "A definition is not valid JSON, YAML or SKILL.md, is not UTF-8, or is past a limit.

Nothing in such a file can be used, so the skill is missing from its view until the file is repaired.

`--fix` quotes a YAML value that holds `: `, as in `description: Book a room: pick a floor`, and removes a
trailing comma from JSON.",
};

/// Values that are text whatever they look like. A `condition` is one, since an expression is written as text.
const TEXT_KEYS: [&str; 10] = [
    "description",
    "when_to_use",
    "argument-hint",
    "compatibility",
    "condition",
    "on_fail",
    "prompt",
    "message",
    "text",
    "require",
];

fn check(_: &Library, definition: &Definition, faults: &mut Faults) {
    faults.add_problems(
        definition,
        |kind| *kind == ProblemKind::Unreadable,
        |_, at| match Syntax::of(&definition.path) {
            Some(Syntax::Json) => drop_trailing_comma(at),
            _ => quote_value(at),
        },
    );
}

fn drop_trailing_comma(at: &Location) -> Option<Edit> {
    let (before, after) = at.source.text.split_at(at.span.start);
    let comma = before.trim_end().strip_suffix(',')?.len();
    after.starts_with([']', '}']).then(|| Edit::new(comma..comma + 1, ""))
}

/// Quotes the text in which the parser stopped.
fn quote_value(at: &Location) -> Option<Edit> {
    let span = plain_text_around(at)?;
    let value = &at.source.text[span.clone()];
    // An open quote leaves no telling where the text ends, and a line like a key may only be indented wrongly.
    let is_key = |word: &str| word.chars().all(|c| c.is_ascii_lowercase() || matches!(c, '_' | '-'));
    let mut later_keys = value.lines().skip(1).filter_map(|line| line.trim().split_once(':'));
    if value.starts_with(['"', '\'', '|', '>', '&']) || later_keys.any(|(word, _)| is_key(word)) {
        return None;
    }
    // A quoted value folds its line ends as a plain one does, so they can stay where they are.
    Some(Edit::new(span, format!("\"{}\"", value.replace('\\', r"\\").replace('"', "\\\""))))
}

/// The value of a text key, with the deeper lines that continue it and without a comment after it.
fn plain_text_around(at: &Location) -> Option<Range<usize>> {
    let source = &at.source;
    let line = |number| &source.text[source.line_span(number)];
    let indent = |number| line(number).len() - line(number).trim_start().len();
    let stopped_in = at.line();
    let above = (1..stopped_in).rev().find(|&number| indent(number) < indent(stopped_in));
    let mut candidates = [stopped_in].into_iter().chain(above);
    let (first, TextEntry { key_column, value_column }) =
        candidates.find_map(|number| Some((number, text_entry(line(number))?)))?;
    let continues = |&number: &usize| indent(number) > key_column && !line(number).trim_start().starts_with('#');
    let last = (first + 1..).take_while(continues).last().unwrap_or(first);
    let start = source.line_span(first).start + value_column;
    let end = source.line_span(last).start + line(last).split(" # ").next()?.trim_end().len();
    (start..=end).contains(&at.span.start).then_some(start..end)
}

/// Where the key and the value start, in a line that gives a text key a value.
struct TextEntry {
    key_column: usize,
    value_column: usize,
}

fn text_entry(line: &str) -> Option<TextEntry> {
    let entry = line.trim_start_matches([' ', '-']);
    let (key, value) = entry.split_once(": ")?;
    let value = value.trim_start();
    if !TEXT_KEYS.contains(&key) || value.is_empty() {
        return None;
    }
    Some(TextEntry { key_column: line.len() - entry.len(), value_column: line.len() - value.len() })
}
