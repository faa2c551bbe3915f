//! Reads whose results go nowhere.

use std::collections::HashSet;

use serde_json::Value;

use super::Run;
use crate::evolve::recorded::variables_read;
use crate::library::Tools;
use crate::library::tools::has_side_effects;
use crate::skill::template::as_text;
use crate::skill::{Action, Skill, Step};
use crate::trace::Trace;

/// No expression or text of the skill names the result, and no recorded call took a value from it.
pub fn reads<'a>(skill: &'a Skill, runs: &[Run], tools: Option<&Tools>) -> Vec<&'a Step> {
    let (read, steps) = (variables_read(skill), skill.all_steps().collect::<Vec<_>>());
    let constraints = skill.constraints.iter().map(|constraint| &constraint.text);
    let prose: Vec<_> = constraints.chain(&skill.instructions).collect();
    let is_unused = |&(position, step): &(usize, &&Step)| {
        let Some(tool) = step.tool().filter(|tool| !has_side_effects(tools, tool)) else { return false };
        let later = &steps[position + 1..];
        // A judge sees all that came before it, and with no reply or action to follow, the reads are the answer.
        let is_seen = later.iter().any(|it| matches!(it.action, Action::Judge { .. } | Action::SkillCall { .. }));
        let acts = |it: &&Step| {
            matches!(it.action, Action::Reply { .. }) || it.tool().is_some_and(|it| has_side_effects(tools, it))
        };
        let results = runs.iter().flat_map(|run| &run.trace.calls).filter(|call| call.tool == tool);
        let keys = results.clone().filter_map(|call| call.result.as_object()).flat_map(|members| members.keys());
        let names: HashSet<_> = step.output_key.iter().chain(keys.filter(|_| step.output_key.is_none())).collect();
        let is_named =
            names.iter().any(|name| read.contains(name.as_str()) || prose.iter().any(|text| text.contains(*name)));
        let is_fed = runs.iter().any(|run| feeds_a_call(&run.trace, tool));
        results.count() > 0 && !is_seen && later.iter().any(acts) && !is_named && !is_fed
    };
    steps.iter().enumerate().filter(is_unused).map(|(_, step)| *step).collect()
}

/// Whether a later call passed a value that the tool's result held, and that was not known before.
fn feeds_a_call(trace: &Trace, tool: &str) -> bool {
    let Some(at) = super::change::position(trace, tool) else { return false };
    let earlier = trace.calls[..=at].iter().flat_map(|call| call.args.values()).chain(trace.context.values());
    let earlier = earlier.chain(trace.calls[..at].iter().map(|call| &call.result));
    let known = earlier.fold(trace.input.clone(), |text, value| text + &value.to_string());
    let result = as_text(trace.calls[at].result.clone());
    let args = trace.calls[at + 1..].iter().flat_map(|call| call.args.values());
    let values = args.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    let mut texts = values.filter(|value| matches!(value, Value::String(_) | Value::Number(_))).cloned().map(as_text);
    texts.any(|text| result.contains(&text) && !known.contains(&text))
}
