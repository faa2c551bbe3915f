//! The small pieces that several pages use.

use maud::{Markup, html};

use super::marks::FlowCoverage;
use crate::library::{Definition, Library, Standing};
use crate::report::phrase::shorten;
use crate::report::text::printable;

/// A user's text on one line, shortened, and with no character that changes the direction of the text around it.
pub fn brief(text: &str, chars: usize) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    printable(&shorten(&words.join(" "), chars)).into_owned()
}

/// One of skillbook's messages, in which backticks mark code.
pub fn message(text: &str) -> Markup {
    const LONGEST: usize = 600;
    let text = brief(text, LONGEST);
    if text.matches('`').count() % 2 == 1 {
        return html! { (text) };
    }
    html! {
        @for (position, piece) in text.split('`').enumerate() {
            @if position % 2 == 1 { code { (piece) } } @else { (piece) }
        }
    }
}

/// The id of a skill's page. It needs no escaping in an address, and no two names share one.
pub fn anchor(name: &str) -> String {
    let mut anchor = String::from("skill-");
    for byte in name.bytes() {
        if byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_' {
            anchor.push(char::from(byte));
        } else {
            anchor += &format!(".{byte:02x}");
        }
    }
    anchor
}

/// Traces, scenarios and calls may name a skill that the library lacks, and so has no page for.
pub fn link(library: &Library, name: &str) -> Markup {
    html! {
        @if library.versions_of(name).is_empty() {
            (printable(name))
        } @else {
            a href={ "#" (anchor(name)) } { (printable(name)) }
        }
    }
}

pub fn links(library: &Library, names: impl IntoIterator<Item = impl AsRef<str>>) -> Markup {
    html! {
        @for (position, name) in names.into_iter().enumerate() {
            @if position > 0 { ", " }
            (link(library, name.as_ref()))
        }
    }
}

/// Such as "2.1.0 canary 10%". Nothing for a library that has no releases, unless it is a tree of versions.
pub fn version_badge(library: &Library, definition: &Definition) -> Markup {
    if library.state.is_none() {
        let has_version = library.layout.is_tree() || definition.declared_version().is_some();
        return html! { @if has_version { span.badge { (definition.version) } } };
    }
    let releases = library.releases(&definition.name);
    let standing = match library.standing(definition) {
        Standing::Draft => "draft",
        Standing::Canary => "canary",
        Standing::Stable => "stable",
        Standing::Superseded if releases.is_some_and(|releases| releases.retired) => "retired",
        Standing::Superseded => "superseded",
        Standing::Withdrawn => "withdrawn",
    };
    let canary =
        releases.and_then(|releases| releases.canary.as_ref()).filter(|canary| canary.version == definition.version);
    html! {
        span.badge.(standing) {
            (definition.version) " " (standing)
            @if let Some(canary) = canary { " " (canary.percent) "%" }
        }
    }
}

/// Rounded down, so that 100% means all.
pub fn percent(part: u64, whole: u64) -> String {
    match (part * 100).checked_div(whole) {
        Some(percent) => format!("{percent}%"),
        None => "–".into(),
    }
}

/// A bar and its figure.
pub fn share(part: u64, whole: u64) -> Markup {
    let percent = percent(part, whole);
    html! {
        @if whole > 0 { span.bar { i style={ "width:" (percent) } {} } }
        (percent)
    }
}

pub fn coverage_share(coverage: FlowCoverage) -> Markup {
    share(coverage.covered as u64, coverage.total as u64)
}
