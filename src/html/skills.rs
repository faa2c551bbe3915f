//! The list of all skills.

use maud::{Markup, html};

use super::Overview;
use super::parts::{brief, coverage_share, link, share, version_badge};
use super::versions::shown_versions;
use crate::report::Severity;
use crate::report::phrase::count;
use crate::skill::Skill;
use crate::trace::Tally;

const DESCRIPTION_CHARS: usize = 140;

pub fn page(overview: &Overview) -> Markup {
    let has_flows = overview.library.names().any(|name| overview.coverage_of(name).total > 0);
    let has_runs = overview.stats.skills.iter().any(|usage| usage.runs.judged() > 0);
    html! {
        h1 { "Skills" }
        table {
            thead { tr {
                th { "skill" }
                @if has_flows { th.number { "covered" } }
                @if has_runs { th.number { "success" } }
            } }
            tbody { @for name in overview.library.names() { (row(overview, name, has_flows, has_runs)) } }
        }
    }
}

fn row(overview: &Overview, name: &str, has_flows: bool, has_runs: bool) -> Markup {
    let library = overview.library;
    let versions = shown_versions(library, name);
    let skill = versions.iter().find_map(|definition| definition.skill.as_deref());
    let issues = overview.issues_of(name);
    let mut runs = Tally::default();
    for usage in overview.usage_of(name) {
        runs += usage.runs;
    }
    html! {
        tr.row data-terms=[skill.map(search_terms)] {
            td {
                b { (link(library, name)) }
                @for definition in &versions { " " (version_badge(library, definition)) }
                @for severity in [Severity::Error, Severity::Warning] {
                    @let number = issues.iter().filter(|issue| issue.severity == severity).count();
                    @if number > 0 { " " span.badge.(severity) { (count(number, &severity.to_string())) } }
                }
                @if let Some(skill) = skill { " " small { (brief(&skill.description, DESCRIPTION_CHARS)) } }
            }
            @if has_flows { td.number { (coverage_share(overview.coverage_of(name))) } }
            @if has_runs { td.number { (share(runs.successes, runs.judged())) } }
        }
    }
}

/// What finds a skill besides the text of its row.
fn search_terms(skill: &Skill) -> String {
    const LONGEST: usize = 2000;
    let mut terms: Vec<&str> = skill.tools_named().into_iter().collect();
    terms.extend(skill.tags.iter().chain(&skill.triggers.keywords).map(String::as_str));
    if skill.description.chars().count() > DESCRIPTION_CHARS {
        terms.push(&skill.description);
    }
    brief(&terms.join(" "), LONGEST)
}
