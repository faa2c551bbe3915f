//! Use, success and refusals, by version.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::Overview;
use super::parts::{link, share, version_badge};
use crate::evolve::stats::Usage;
use crate::report::phrase::count;

pub fn page(overview: &Overview) -> Markup {
    let stats = &overview.stats;
    let mut usages: Vec<_> = stats.skills.iter().collect();
    // The busiest skill first, with its versions together.
    usages.sort_by_cached_key(|usage| {
        Reverse(overview.usage_of(&usage.skill).iter().map(|version| version.uses).sum::<u64>())
    });
    let without_skill = stats.traces.total().saturating_sub(usages.iter().map(|usage| usage.uses).sum());
    html! {
        h1 { "Use" }
        @if stats.traces.total() + stats.retrievals == 0 {
            p.empty {
                "No traces are recorded yet. Add some with " code { "skillbook evolve record FILE" }
                @if overview.library.layout.is_plain() { ", after " code { "skillbook init --in-place" } }
                "."
            }
        } @else {
            p.picture {
                (count(stats.traces.total() as usize, "run")) ": " (stats.traces.successes) " succeeded, "
                (stats.traces.failures) " failed, " (stats.traces.unknown) " of unknown outcome."
                @if without_skill > 0 {
                    " No skill led " (without_skill) " of them, which had "
                    (count(overview.marks.refusals_without_skill as usize, "refused call")) "."
                }
            }
            table {
                thead { tr {
                    th { "version" } th.number.wide { "loads" } th.number { "runs" } th.number { "success" }
                    th.number.wide { "95% interval" } th.number { "refused" } th.wide { "success over time" }
                } }
                tbody { @for usage in usages { (row(overview, usage)) } }
            }
        }
    }
}

fn row(overview: &Overview, usage: &Usage) -> Markup {
    html! {
        tr.row {
            td { (link(overview.library, &usage.skill)) " " (version(overview, usage)) " " }
            td.number.wide { (usage.loads) }
            td.number { (runs(overview, usage)) }
            td.number { (share(usage.runs.successes, usage.runs.judged())) }
            td.number.wide {
                @if let Some([low, high]) = usage.interval { (format!("{:.0}–{:.0}%", low * 100.0, high * 100.0)) }
            }
            td.number { (refusals(overview, usage)) }
            td.wide { (trend(&usage.trend)) }
        }
    }
}

pub fn of_skill(overview: &Overview, usages: &[&Usage]) -> Markup {
    html! {
        table {
            tr { th { "version" } th.number { "runs" } th.number { "success" } th.number { "refused" } }
            @for usage in usages {
                tr {
                    td { (version(overview, usage)) }
                    td.number { (runs(overview, usage)) }
                    td.number { (share(usage.runs.successes, usage.runs.judged())) }
                    td.number { (refusals(overview, usage)) }
                }
            }
        }
    }
}

fn version(overview: &Overview, usage: &Usage) -> Markup {
    let Some(version) = &usage.version else { return html! { span.badge { "unknown" } } };
    match overview.library.definition(&usage.skill, version) {
        Some(definition) => version_badge(overview.library, definition),
        None => html! { span.badge { (version) } },
    }
}

fn runs(overview: &Overview, usage: &Usage) -> Markup {
    let inferred = overview.marks.get(&usage.skill, usage.version.as_ref()).inferred_runs;
    html! { (usage.uses) @if inferred > 0 { " " small { (inferred) " inferred" } } }
}

fn refusals(overview: &Overview, usage: &Usage) -> u64 {
    overview.marks.get(&usage.skill, usage.version.as_ref()).refusals
}

/// A column for each period, left empty where no run has a known outcome.
fn trend(rates: &[Option<f64>]) -> Markup {
    html! {
        span.trend {
            @for rate in rates {
                @match rate {
                    Some(rate) => { i style=(format!("height:{:.0}%", rate * 100.0)) {} },
                    None => { b {} },
                }
            }
        }
    }
}
