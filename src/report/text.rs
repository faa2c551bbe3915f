//! Findings and errors for a terminal. Output is always styled; the stream strips colour it can't show.

use std::borrow::Cow;
use std::fmt::Display;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};

use super::{Error, Finding, Location, Severity, phrase};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();

/// How much of a long line is shown on each side of the start of a span.
const CONTEXT_BYTES: usize = 200;
const MESSAGE_CHARS: usize = 2000;

/// The text with everything that could steer a terminal, line ends included, spelt as an escape.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(steers_terminal) {
        return text.into();
    }
    let escape = |c: char| if steers_terminal(c) { c.escape_default().to_string() } else { c.into() };
    text.chars().map(escape).collect()
}

fn steers_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Users' text, made printable, in a style.
pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", printable(&text.to_string()))
}

pub fn finding(finding: &Finding) -> String {
    let title = level(finding.severity).primary_title(one_line(&finding.message)).id(finding.rule);
    let places = std::iter::once(&finding.location).chain(&finding.related);
    render(Group::with_title(title), places, finding.hint.as_deref())
}

/// A finding without its source, in two lines.
pub fn brief_finding(finding: &Finding) -> String {
    let Finding { rule, severity, message, location, .. } = finding;
    let hint = finding.hint.as_ref().map(|hint| format!("; {}", one_line(hint))).unwrap_or_default();
    let place = format!("{location}:{}", location.column());
    format!(
        "{STRONG}{severity}[{rule}]{STRONG:#}: {}{hint}\n {FAINT}-->{FAINT:#} {}\n",
        one_line(message),
        printable(&place)
    )
}

pub fn error(severity: Severity, error: &Error) -> String {
    let title = level(severity).primary_title(one_line(&error.message));
    render(Group::with_title(title), &error.location, error.hint.as_deref())
}

/// "2 errors, 1 warning", or nothing when there is none.
pub fn tally(severities: impl Iterator<Item = Severity> + Clone) -> Option<String> {
    let mut counts = Vec::new();
    for kind in [Severity::Error, Severity::Warning, Severity::Note] {
        let number = severities.clone().filter(|&severity| severity == kind).count();
        if number > 0 {
            counts.push(phrase::count(number, &kind.to_string()));
        }
    }
    if counts.is_empty() { None } else { Some(phrase::list(counts)) }
}

fn level(severity: Severity) -> Level<'static> {
    match severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    }
}

fn one_line(text: &str) -> String {
    printable(&phrase::shorten(text, MESSAGE_CHARS)).into_owned()
}

fn render<'a>(mut group: Group<'a>, places: impl IntoIterator<Item = &'a Location>, hint: Option<&str>) -> String {
    for (index, place) in places.into_iter().enumerate() {
        let file = printable(&place.file()).into_owned();
        let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
        group = match excerpt(place, kind) {
            Some(snippet) => group.element(snippet.path(file)),
            None if place.source.text.is_empty() => group.element(Origin::path(file)),
            None => group.element(Origin::path(file).line(place.line()).char_column(place.column())),
        };
    }
    if let Some(hint) = hint {
        group = group.element(Level::HELP.message(one_line(hint)));
    }
    Renderer::styled().render(&[group]) + "\n"
}

/// The first line of a span. A span far into a long line has none, since its column would mislead.
fn excerpt(place: &Location, kind: AnnotationKind) -> Option<Snippet<'static, annotate_snippets::Annotation<'static>>> {
    let text = &place.source.text;
    let line = place.source.line_span(place.line());
    let start = place.span.start.min(line.end);
    if line.is_empty() || start - line.start > 10 * CONTEXT_BYTES {
        return None;
    }
    let end = line.end.min(text.ceil_char_boundary(start + CONTEXT_BYTES));
    let marked_end = place.span.end.clamp(start, end);
    let shown = |part: &str| part.replace(|c| c != '\t' && steers_terminal(c), "\u{fffd}");
    let before = shown(&text[line.start..start]);
    let marked = shown(&text[start..marked_end]);
    let span = before.len()..before.len() + marked.len();
    let after = shown(&text[marked_end..end]) + if end < line.end { "…" } else { "" };
    Some(Snippet::source(before + &marked + &after).line_start(place.line()).annotation(kind.span(span)))
}
