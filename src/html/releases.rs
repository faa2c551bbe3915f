//! Releases and canaries over time.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::Overview;
use super::parts::{brief, link};
use super::timeline::{Stretch, stretches};
use crate::library::{ReleaseEvent, Releases};
use crate::report::phrase::list;
use crate::trace::{Timestamp, time};

/// On the library's page. Each skill's own has all of its events.
const LATEST_EVENTS: usize = 30;
const REASON_CHARS: usize = 200;

/// The time that a track spans.
struct Axis {
    start: Timestamp,
    end: Timestamp,
}

impl Axis {
    /// From the first event until now.
    fn over<'a>(events: impl Iterator<Item = &'a ReleaseEvent>, now: Timestamp) -> Option<Self> {
        let times: Vec<_> = events.filter_map(time::of_event).collect();
        Some(Self { start: *times.iter().min()?, end: now.max(*times.iter().max()?) })
    }

    /// As a percentage of the width.
    fn place(&self, at: Timestamp) -> f64 {
        let seconds = (self.end.as_second() - self.start.as_second()).max(1);
        100.0 * (at.as_second() - self.start.as_second()) as f64 / seconds as f64
    }

    fn labels(&self) -> Markup {
        html! { div.axis { span { (minute(self.start)) } span { (minute(self.end)) " UTC" } } }
    }
}

pub fn page(overview: &Overview) -> Markup {
    let library = overview.library;
    let mut skills: Vec<_> = library.state.iter().flat_map(|state| &state.skills).collect();
    skills.retain(|(_, releases)| !releases.history.is_empty());
    skills.sort_by_cached_key(|(_, releases)| Reverse(releases.history.last().and_then(time::of_event)));
    let mut events = Vec::new();
    for (name, releases) in &skills {
        events.extend(releases.history.iter().rev().map(|event| (name.as_str(), event)));
    }
    events.sort_by_cached_key(|(_, event)| Reverse(time::of_event(event)));
    html! {
        h1 { "Releases" }
        @if events.is_empty() {
            p.empty {
                "Nothing has been released. "
                @if library.layout.is_plain() {
                    code { "skillbook init --in-place" } " gives these skills versions where they stand."
                } @else {
                    code { "skillbook promote NAME" } " releases a skill."
                }
            }
        } @else {
            @if let Some(axis) = Axis::over(events.iter().map(|(_, event)| *event), overview.made_at) {
                div.timeline {
                    div.picture {
                        p.legend { i.stable { "stable" } i.canary { "canary" } i.failing { "rollback" } }
                        (axis.labels())
                    }
                    @for (name, releases) in &skills {
                        div.row { span { (link(library, name)) " " } (track(releases, &axis)) }
                    }
                }
            }
            h2.picture { "Latest events" }
            ul.issues {
                @for (name, event) in events.iter().take(LATEST_EVENTS) {
                    li.row { (link(library, name)) " " (describe(event)) }
                }
            }
        }
    }
}

pub fn of_skill(overview: &Overview, name: &str) -> Markup {
    let releases = overview.library.releases(name).filter(|releases| !releases.history.is_empty());
    html! {
        @if let Some(releases) = releases {
            h2 { "Releases" }
            @if let Some(axis) = Axis::over(releases.history.iter(), overview.made_at) {
                (track(releases, &axis)) (axis.labels())
            }
            ul.issues { @for event in releases.history.iter().rev() { li { (describe(event)) } } }
        }
    }
}

fn track(releases: &Releases, axis: &Axis) -> Markup {
    let rollbacks = releases.history.iter().filter(|event| event.action == ReleaseEvent::ROLLBACK);
    html! {
        div.track {
            @for stretch in stretches(releases) { (bar(&stretch, axis)) }
            @for at in rollbacks.filter_map(time::of_event) {
                i.rollback style=(format!("left:{:.1}%", axis.place(at))) title={ "rollback, " (minute(at)) } {}
            }
        }
    }
}

fn bar(stretch: &Stretch, axis: &Axis) -> Markup {
    let (left, right) = (axis.place(stretch.from), axis.place(stretch.until.unwrap_or(axis.end)));
    let (lane, label) = match stretch.percent {
        Some(percent) => ("canary", format!("{} at {percent}%", stretch.version)),
        None => ("stable", stretch.version.to_string()),
    };
    let style = format!("left:{left:.1}%;width:{:.1}%", (right - left).max(0.0));
    html! { i.(lane) style=(style) title={ (label) ", from " (minute(stretch.from)) } { (label) } }
}

fn describe(event: &ReleaseEvent) -> Markup {
    let forced = event.forced.as_deref().unwrap_or_default();
    html! {
        b { (brief(&event.action, REASON_CHARS)) }
        @if let Some(version) = &event.version { " " (version) }
        @if let Some(percent) = event.percent { " at " (percent) "%" }
        @if let (ReleaseEvent::ROLLBACK, Some(previous)) = (event.action.as_str(), &event.previous) { " → " (previous) }
        @if !forced.is_empty() { " " span.badge.warning { "forced past " (list(forced)) } }
        " "
        small {
            @if let Some(at) = time::of_event(event) { (minute(at)) }
            @if let Some(by) = &event.by { " by " (brief(by, REASON_CHARS)) }
            @if let Some(reason) = &event.reason { " · " (brief(reason, REASON_CHARS)) }
        }
    }
}

fn minute(at: Timestamp) -> String {
    at.strftime("%Y-%m-%d %H:%M").to_string()
}
