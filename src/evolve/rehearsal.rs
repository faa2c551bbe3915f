//! Prepares a run that followed no flow, so that a flow can play it.
//! Such a run lacks the answers to the flow's questions and judges, so they are filled in.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::arguments::identifier;
use super::recorded::recover_variables;
use crate::run::{Role, Turn, consent};
use crate::skill::expression::Node;
use crate::skill::{Action, Argument, Expression, Skill, Step};
use crate::trace::{Call, Trace};

/// The variable `needs_TOOL` says whether a request needs that tool.
pub const NEEDS: &str = "needs_";

pub fn prepare(skill: &Skill, trace: &mut Trace) {
    drop_repeats(skill, trace);
    recover_variables(skill, trace);
    let has_agreed = trace.turns.iter().any(|turn| turn.role == Role::User && consent::agrees(&turn.text, false));
    trace.turns.clear();
    for step in skill.all_steps() {
        match (&step.action, &step.output_key) {
            // No call shows this answer, so a placeholder stands in. What a judge took from it is already recovered.
            (Action::Ask { .. }, Some(key)) => {
                trace.context.entry(key).or_insert("(the user's answer)".into());
            }
            (Action::Confirm { .. }, _) if has_agreed => {
                trace.turns.push(Turn { role: Role::User, text: "yes".into(), after_calls: 0 });
            }
            (Action::ForEach { items, name, steps }, _) => {
                let is_judged = |other: &Step| {
                    matches!(other.action, Action::Judge { .. }) && other.output_key.as_ref() == Some(&items.text)
                };
                if skill.all_steps().any(is_judged) {
                    let list = items_of(name, steps, &trace.calls);
                    trace.judge.entry(&items.text).or_insert(list.into());
                }
            }
            // A variant's side effect that only some requests need: the run shows whether this one did.
            (Action::Judge { .. }, Some(key)) if key.starts_with(NEEDS) => {
                let was_called = trace.calls.iter().any(|call| identifier(&call.tool) == key[NEEDS.len()..]);
                trace.judge.entry(key).or_insert(if was_called { "yes" } else { "no" }.into());
            }
            _ => {}
        }
    }
}

/// Where one tool is called several times in a row, keeps the first call that worked.
/// If the tool is in a loop, keeps each call that worked with new arguments. If none worked, keeps the first.
fn drop_repeats(skill: &Skill, trace: &mut Trace) {
    let loops = skill.all_steps().filter(|step| matches!(step.action, Action::ForEach { .. }));
    let looped: HashSet<_> = loops.flat_map(|step| step.action.blocks()).flatten().filter_map(Step::tool).collect();
    let mut kept = Vec::<Call>::new();
    for repeats in trace.calls.chunk_by(|a, b| a.tool == b.tool) {
        let mut worked: Vec<_> = repeats.iter().filter(|call| call.error.is_none()).collect();
        worked.dedup_by_key(|call| &call.args);
        if !looped.contains(repeats[0].tool.as_str()) {
            worked.truncate(1);
        }
        if worked.is_empty() {
            kept.push(repeats[0].clone());
        } else {
            kept.extend(worked.into_iter().cloned());
        }
    }
    trace.calls = kept;
}

/// The items that a loop must have had, from the arguments that its steps take from them.
fn items_of(item: &str, body: &[Step], calls: &[Call]) -> Vec<Value> {
    let mut items = Vec::new();
    for step in body {
        let Action::ToolCall { tool, arguments, .. } = &step.action else { continue };
        for (round, call) in calls.iter().filter(|call| call.tool == *tool).enumerate() {
            for (name, argument) in arguments {
                let Argument::Expression(Expression { tree: Ok(Node::Variable(variable)), .. }) = argument else {
                    continue;
                };
                if variable.name != item {
                    continue;
                }
                items.resize(items.len().max(round + 1), Value::Object(Map::new()));
                let value = call.args.get(name).cloned().unwrap_or_default();
                match (variable.field(), &mut items[round]) {
                    (Some(field), Value::Object(fields)) => {
                        fields.insert(field.into(), value);
                    }
                    (_, whole) => *whole = value,
                }
            }
        }
    }
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.to_string()));
    items
}
