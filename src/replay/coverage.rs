//! The steps, branches, guards, answers, loops and fallbacks that no scenario reaches.
#![deny(clippy::wildcard_enum_match_arm)]

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::ReplayReport;
use crate::document::Pointer;
use crate::library::View;
use crate::report::Location;
use crate::report::phrase::quote;
use crate::run::RunEvent;
use crate::skill::{Action, Skill};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Coverage {
    /// How many steps, sides of conditions and fallbacks the skills have.
    pub total: usize,
    /// How many of them a scenario reaches.
    pub covered: usize,
    pub uncovered: Vec<Blind>,
}

/// A part of a skill that the scenarios say nothing about.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Blind {
    pub skill: String,
    /// The kind of part, such as `step`, or of mutation, such as `swap`.
    pub kind: &'static str,
    pub message: String,
    #[serde(flatten)]
    pub location: Location,
}

/// Something that can happen in a skill.
pub struct CoveragePoint {
    kind: &'static str,
    /// A fallback belongs to no one step.
    pub step: Option<Pointer>,
    pub event: RunEvent,
    at: Pointer,
    pub if_missed: String,
}

pub fn measure(view: &View, report: &ReplayReport) -> Coverage {
    let trails = report.scenarios.iter().flat_map(|result| &result.run).flat_map(|run| &run.trail);
    let reached: HashSet<_> = trails
        .map(|(place, event)| {
            let step = if matches!(event, RunEvent::ToolFailed | RunEvent::TimedOut) { None } else { Some(&place.at) };
            (place.skill.as_str(), step, *event)
        })
        .collect();
    let mut total = 0;
    let mut uncovered = Vec::new();
    for skill in view.skills() {
        for CoveragePoint { kind, step, event, at, if_missed } in points(skill) {
            total += 1;
            if !reached.contains(&(skill.name.as_str(), step.as_ref(), event)) {
                uncovered.push(Blind {
                    skill: skill.name.clone(),
                    kind,
                    message: if_missed,
                    location: skill.locate(&at),
                });
            }
        }
    }
    Coverage { total, covered: total - uncovered.len(), uncovered }
}

pub fn points(skill: &Skill) -> Vec<CoveragePoint> {
    let mut points = Vec::new();
    for step in skill.all_steps() {
        let mut add = |kind, event, at: &Pointer, if_missed| {
            points.push(CoveragePoint { kind, step: Some(step.at.clone()), event, at: at.clone(), if_missed });
        };
        let at = step.at.key("id");
        let label = step.label();
        add("step", RunEvent::Performed, &at, format!("step {label} never runs"));
        match &step.action {
            Action::Ask { .. } => {
                add("ask", RunEvent::Asked(true), &at, format!("step {label} never has to ask"));
                add("ask", RunEvent::Asked(false), &at, format!("step {label} never knows the answer already"));
            }
            Action::Confirm { .. } => {
                add("confirm", RunEvent::Confirmed(true), &at, format!("step {label} never gets a yes"));
                add("confirm", RunEvent::Confirmed(false), &at, format!("step {label} never gets a no"));
            }
            Action::ForEach { .. } => add("loop", RunEvent::Round, &at, format!("the loop {label} never has an item")),
            Action::ToolCall { .. }
            | Action::Judge { .. }
            | Action::Branch { .. }
            | Action::SkillCall { .. }
            | Action::Reply { .. } => {}
        }
        let Some(condition) = step.condition() else { continue };
        let is_guard = step.is_guarded();
        let kind = if is_guard { "guard" } else { "branch" };
        for holds in [true, false] {
            add(kind, RunEvent::Tested(holds), &condition.at, format!("{} is never {holds}", quote(&condition.text)));
        }
    }
    if skill.all_steps().any(|step| step.tool().is_some()) {
        if skill.fallback.on_tool_failure.is_some() {
            points.push(fallback_point("on_tool_failure", RunEvent::ToolFailed, "fails"));
        }
        if skill.fallback.on_step_timeout.is_some() {
            points.push(fallback_point("on_step_timeout", RunEvent::TimedOut, "times out"));
        }
    }
    points
}

fn fallback_point(key: &str, event: RunEvent, trouble: &str) -> CoveragePoint {
    let if_missed = format!("no tool ever {trouble}, so `{key}` is untried");
    CoveragePoint { kind: "fallback", step: None, event, at: Pointer::from("/fallback").key(key), if_missed }
}
