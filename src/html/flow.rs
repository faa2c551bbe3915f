//! A flow as a diagram, with coverage and failures on its steps. It is nested lists, so that it wraps on a phone.
#![deny(clippy::wildcard_enum_match_arm)]

use std::collections::HashMap;

use maud::{Markup, html};

use super::marks::{Marks, StepMarks};
use super::parts::{brief, link, message};
use crate::document::Pointer;
use crate::library::Library;
use crate::replay::coverage::{self, CoveragePoint};
use crate::report::phrase::count;
use crate::run::RunEvent;
use crate::skill::{Action, Precondition, Skill, Step};

const PROSE_CHARS: usize = 90;
const CONDITION_CHARS: usize = 160;
const MOST_SCENARIOS_NAMED: usize = 3;

struct Diagram<'a> {
    library: &'a Library,
    marks: &'a Marks,
    /// What no scenario reaches, by step. Fallbacks belong to none.
    missed: HashMap<Option<Pointer>, Vec<CoveragePoint>>,
}

pub fn diagram(library: &Library, skill: &Skill, marks: &Marks) -> Markup {
    let mut missed = HashMap::<_, Vec<_>>::new();
    for point in coverage::points(skill).into_iter().filter(|point| !marks.reaches(point)) {
        missed.entry(point.step.clone()).or_default().push(point);
    }
    let diagram = Diagram { library, marks, missed };
    html! {
        p.legend { i.covered { "covered" } i.partly { "partly" } i.unreached { "never run" } i.failing { "failures" } }
        div.diagram { (diagram.steps(&skill.steps)) }
        @for fallback in diagram.missed.get(&None).into_iter().flatten() { p.gap { (message(&fallback.if_missed)) } }
    }
}

impl Diagram<'_> {
    fn steps(&self, steps: &[Step]) -> Markup {
        html! { ol.flow { @for step in steps { li { (self.step(step)) } } } }
    }

    fn step(&self, step: &Step) -> Markup {
        let missed = self.missed.get(&Some(step.at.clone())).map_or(&[][..], Vec::as_slice);
        let misses = |event: RunEvent| missed.iter().any(|point| point.event == event);
        let is_unreached = misses(RunEvent::Performed);
        let state = match missed {
            [] => "covered",
            _ if is_unreached => "unreached",
            _ => "partly",
        };
        let marks = self.marks.steps.get(&step.at);
        let (kind, content) = self.describe(&step.action);
        html! {
            @if let Some(precondition) = &step.precondition { (self::precondition(precondition, misses(RunEvent::Tested(false)))) }
            div.step.(state).failing[marks.is_some_and(StepMarks::has_failure)] {
                em { (kind) } " "
                @if let Some(id) = &step.id { samp { (brief(id, PROSE_CHARS)) } }
                p { (content) }
                @if !is_unreached {
                    @for point in missed { p.gap { (message(&point.if_missed)) } }
                }
                @if let Some(marks) = marks { (failures(marks)) }
            }
            @if let Action::Branch { then, otherwise, .. } = &step.action {
                div.arms {
                    div { em { "yes" } (self.steps(then)) }
                    div { em { "no" } (self.steps(otherwise)) }
                }
            }
            @if let Action::ForEach { steps, .. } = &step.action { div.round { em { "↻ each" } (self.steps(steps)) } }
        }
    }

    /// A word for the kind of step, and what it does.
    fn describe(&self, action: &Action) -> (&'static str, Markup) {
        let prose = |text: &str| html! { (brief(text, PROSE_CHARS)) };
        match action {
            Action::ToolCall { tool, optional, .. } => {
                ("call", html! { b { (prose(tool)) } @if *optional { " (optional)" } })
            }
            Action::SkillCall { skill, .. } => ("skill", html! { b { (link(self.library, skill)) } }),
            Action::Judge { prompt, .. } => ("judge", prose(&prompt.text)),
            Action::Ask { message, .. } => ("ask", prose(&message.text)),
            Action::Confirm { message, .. } => ("confirm", prose(&message.text)),
            Action::Branch { condition, .. } => {
                ("branch", html! { code { (brief(&condition.text, CONDITION_CHARS)) } })
            }
            Action::ForEach { items, name, .. } => {
                ("loop", html! { code { (name) " in " (brief(&items.text, CONDITION_CHARS)) } })
            }
            Action::Reply { message, outcome } => (
                "reply",
                html! { (prose(&message.text)) @if let Some(outcome) = outcome { " " span.badge { "ends " (outcome) } } },
            ),
        }
    }
}

fn precondition(precondition: &Precondition, never_false: bool) -> Markup {
    html! {
        div.gate {
            code { (brief(&precondition.condition.text, CONDITION_CHARS)) }
            span.untried[never_false] { @if precondition.is_guard() { "no: stop" } @else { "no: skip" } }
        }
    }
}

fn failures(marks: &StepMarks) -> Markup {
    let unnamed = marks.failed_scenarios.len().saturating_sub(MOST_SCENARIOS_NAMED);
    html! {
        @for id in marks.failed_scenarios.iter().take(MOST_SCENARIOS_NAMED) {
            p.fault { "failing scenario " code { (brief(id, PROSE_CHARS)) } " ends here" }
        }
        @if unnamed > 0 { p.fault { "and " (unnamed) " more" } }
        @if marks.calls + marks.failed_runs > 0 {
            p {
                @if marks.calls > 0 { span.badge { (count(marks.calls as usize, "call")) } " " }
                @if marks.errors > 0 { span.badge.error { (count(marks.errors as usize, "error")) } " " }
                @if marks.refusals > 0 { span.badge.error { (marks.refusals) " refused" } " " }
                @if marks.failed_runs > 0 {
                    span.badge.error { "last step of " (count(marks.failed_runs as usize, "failed run")) }
                }
            }
        }
    }
}
