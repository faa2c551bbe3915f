//! The first page: a few figures, then what needs attention, the gravest first.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use maud::{Markup, html};

use super::Overview;
use super::issues::Issue;
use super::parts::{links, message, percent};
use crate::library::Library;
use crate::report::Severity;
use crate::report::phrase::count;
use crate::report::text::tally;

/// The most issues of one kind to list. The skills' own pages have the rest.
const MOST_LISTED: usize = 50;
/// A longer group of warnings starts folded, so that it does not hide the groups after it.
const MOST_UNFOLDED: usize = 5;
/// The most skills to link beside one issue. Advice may be about every skill.
const MOST_SKILLS_LINKED: usize = 8;

pub fn page(overview: &Overview) -> Markup {
    let mut groups = IndexMap::<(Severity, &str), Vec<&Issue>>::new();
    for issue in &overview.issues {
        groups.entry((issue.severity, issue.kind)).or_default().push(issue);
    }
    let grave = overview.issues.iter().map(|issue| issue.severity).filter(|&severity| severity > Severity::Note);
    html! {
        @match tally(grave) {
            Some(tally) => h1 { "Needs attention: " (tally) },
            None => h1 { "No errors or warnings" },
        }
        (figures(overview))
        @for ((severity, kind), issues) in &groups { (group(overview.library, *severity, kind, issues)) }
    }
}

fn figures(overview: &Overview) -> Markup {
    let library = overview.library;
    let mut covered = 0;
    let mut parts = 0;
    for coverage in library.names().map(|name| overview.coverage_of(name)) {
        covered += coverage.covered as u64;
        parts += coverage.total as u64;
    }
    let replayed = overview.scenarios_passed + overview.scenarios_failed;
    let canaries = library.names().filter_map(|name| library.releases(name)?.canary.as_ref()).count();
    let runs = overview.stats.traces;
    html! {
        div.figures {
            a href="#skills" { b { (library.names().count()) } "skills" }
            @if replayed > 0 { a href="#skills" { b { (overview.scenarios_passed) " / " (replayed) } "scenarios pass" } }
            @if parts > 0 { a href="#skills" { b { (percent(covered, parts)) } "of flows covered" } }
            @if canaries > 0 { a href="#releases" { b { (canaries) } "in canary" } }
            @if runs.judged() > 0 {
                a href="#use" {
                    b { (percent(runs.successes, runs.judged())) } "success in " (count(runs.judged() as usize, "run"))
                }
            }
        }
    }
}

fn group(library: &Library, severity: Severity, kind: &str, issues: &[&Issue]) -> Markup {
    let is_open = severity == Severity::Error || (severity == Severity::Warning && issues.len() <= MOST_UNFOLDED);
    let mut listed = Vec::new();
    let mut elsewhere = BTreeSet::new();
    for &issue in issues {
        let has_page = issue.skills.iter().any(|name| !library.versions_of(name).is_empty());
        if listed.len() < MOST_LISTED || !has_page {
            listed.push(issue);
        } else {
            elsewhere.extend(&issue.skills);
        }
    }
    html! {
        details.group.(severity) open[is_open] {
            summary { span.badge.(severity) { (severity) } " " b { (kind) } " " small { (issues.len()) } }
            ul.issues {
                @for issue in &listed {
                    li.row data-terms=(kind) {
                        @if !issue.skills.is_empty() {
                            b { (links(library, issue.skills.iter().take(MOST_SKILLS_LINKED))) } " "
                        }
                        (body(issue))
                    }
                }
                @if !elsewhere.is_empty() {
                    li.row data-terms=(kind) {
                        (issues.len() - listed.len()) " more, on the pages of " (links(library, elsewhere))
                    }
                }
            }
        }
    }
}

/// For a skill's own page.
pub fn list(issues: &[&Issue]) -> Markup {
    html! {
        ul.issues.group {
            @for issue in issues { li { span.badge.(issue.severity) { (issue.kind) } " " (body(issue)) } }
        }
    }
}

fn body(issue: &Issue) -> Markup {
    html! {
        (message(&issue.message))
        small {
            @if let Some(hint) = &issue.hint { " " (message(hint)) }
            @if let Some(location) = &issue.location { " " samp { (location) } }
        }
    }
}
