//! Reads whose results go nowhere.

#![deny(clippy::wildcard_enum_match_arm)]

use std::collections::HashSet;

use serde_json::Value;

use super::run::SampledRun;
use crate::evolve::calls::position;
use crate::evolve::recorded::variables_read;
use crate::library::Tools;
use crate::library::tools::has_side_effects;
use crate::skill::flow::Flow;
use crate::skill::template::as_text;
use crate::skill::{Action, Skill, Step};
use crate::trace::Trace;

/// A read is unused if no expression or text of the skill names its result, and no recorded call took a value from it.
pub fn reads<'a>(skill: &'a Skill, runs: &[SampledRun], tools: Option<&Tools>) -> Vec<&'a Step> {
    let read = variables_read(skill);
    let constraints = skill.constraints.iter().map(|constraint| &constraint.text);
    let prose: Vec<_> = constraints.chain(&skill.instructions).collect();
    let is_named = |name: &String| read.contains(name.as_str()) || prose.iter().any(|text| text.contains(name));

    let flow = Flow::of(skill);
    let mut unused = Vec::new();
    for site in &flow.sites {
        let Some(tool) = site.step.tool() else { continue };
        let calls: Vec<_> = runs.iter().flat_map(|run| &run.trace.calls).filter(|call| call.tool == tool).collect();
        let is_recalled = skill.expressions().flat_map(|expression| expression.tools_read()).any(|read| read == tool);
        if has_side_effects(tools, tool) || calls.is_empty() || is_recalled {
            continue;
        }
        let has_reader = match &site.step.output_key {
            Some(name) => is_named(name),
            None => {
                let results = calls.iter().filter_map(|call| call.result.as_object());
                results.flat_map(|members| members.keys()).collect::<HashSet<_>>().into_iter().any(is_named)
            }
        };
        if has_reader || runs.iter().any(|run| feeds_a_call(&run.trace, tool)) {
            continue;
        }
        let later = flow.sites.iter().filter(|later| flow.can_precede(site, later));
        if is_passed_over(later.map(|later| later.step), tools) {
            unused.push(site.step);
        }
    }
    unused
}

/// Whether the steps after a read go on without it. With no message or action to follow, the reads are the answer.
fn is_passed_over<'a>(later: impl Iterator<Item = &'a Step>, tools: Option<&Tools>) -> bool {
    let mut acts = false;
    for step in later {
        match &step.action {
            // A judge sees all that came before it, and a callee may have one.
            Action::Judge { .. } | Action::SkillCall { .. } => return false,
            Action::Reply { .. } | Action::Ask { .. } | Action::Confirm { .. } => acts = true,
            Action::ToolCall { tool, .. } => acts |= has_side_effects(tools, tool),
            Action::Branch { .. } | Action::ForEach { .. } => {}
        }
    }
    acts
}

/// Whether a later call passed a value that the tool's result held, and that was not known before.
fn feeds_a_call(trace: &Trace, tool: &str) -> bool {
    let Some(at) = position(trace, tool) else { return false };
    let earlier_args = trace.calls[..=at].iter().flat_map(|call| call.args.values());
    let earlier_results = trace.calls[..at].iter().map(|call| &call.result);
    let mut known = trace.input.clone();
    for value in earlier_args.chain(trace.context.values()).chain(earlier_results) {
        known += &value.to_string();
    }

    let result = as_text(trace.calls[at].result.clone());
    let args = trace.calls[at + 1..].iter().flat_map(|call| call.args.values());
    let values = args.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    let mut texts = values.filter(|value| matches!(value, Value::String(_) | Value::Number(_))).cloned().map(as_text);
    texts.any(|text| result.contains(&text) && !known.contains(&text))
}
