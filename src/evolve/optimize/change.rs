//! One change to a skill: which runs did as it says, and how it is written into a definition.

use std::collections::HashSet;
use std::fmt;

use serde_json::{Map, Value, json};

use super::facts::Rule;
use crate::document::Pointer;
use crate::evolve::arguments::{Known, StepWriter};
use crate::evolve::recorded::{recover_variables, variables_read};
use crate::library::Tools;
use crate::report::phrase::capitalized;
use crate::skill::flow::Flow;
use crate::skill::flow::variables::item_name;
use crate::skill::{Action, Skill, Step};
use crate::trace::{Call, Trace};

#[derive(Debug, Clone)]
pub enum Change<'a> {
    Replace { old: &'a str, new: &'a str },
    Order { first: &'a str, second: &'a str },
    Insert { tool: &'a str, before: &'a str },
    Append { tool: &'a str, after: &'a str },
    Require { before: &'a str, rule: Rule },
}

impl fmt::Display for Change<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Replace { old, new } => write!(f, "call {new} instead of {old}"),
            Self::Order { first, second } => write!(f, "call {first} before {second}, not after"),
            Self::Insert { tool, before } => write!(f, "always call {tool} before {before}"),
            Self::Append { tool, after } => write!(f, "always call {tool} after {after}"),
            Self::Require { before, rule } => write!(f, "call {before} only if {rule}"),
        }
    }
}

pub fn position(trace: &Trace, tool: &str) -> Option<usize> {
    trace.calls.iter().position(|call| call.tool == tool)
}

impl Change<'_> {
    /// What a rejection remembers. A limit is left out, since more traces would move it a little.
    pub fn subject(&self) -> String {
        match self {
            Self::Require { before, rule } => format!("limit {before} by {}", rule.field),
            other => other.to_string(),
        }
    }

    /// Whether the run did as the change says. Nothing where it never came to that point: a run that fails early
    /// lacks its later steps because it failed, and not the other way round.
    pub(super) fn is_followed_by(&self, run: &super::Run) -> Option<bool> {
        let trace = &run.trace;
        let at = |tool| position(trace, tool);
        match *self {
            Self::Replace { old, new } => {
                let old_worked = trace.calls.iter().any(|call| call.tool == old && call.error.is_none());
                match (at(old), at(new)) {
                    (Some(_), None) => Some(false),
                    (_, Some(_)) if !old_worked => Some(true),
                    _ => None,
                }
            }
            Self::Order { first, second } => Some(at(first)? < at(second)?),
            Self::Insert { tool, before } => {
                at(before).and_then(|before| at(tool).map_or(Some(false), |at| (at < before).then_some(true)))
            }
            Self::Append { tool, after } => {
                let is_sound = trace.calls.iter().all(|call| call.error.is_none() || call.tool == tool);
                at(after)
                    .filter(|_| is_sound)
                    .and_then(|after| at(tool).map_or(Some(false), |at| (at > after).then_some(true)))
            }
            Self::Require { before, ref rule } => rule.holds(run.facts.get(before)?),
        }
    }

    /// The definition with the change made, if it can be. `models` are successes that did as it says.
    pub fn apply(&self, skill: &Skill, models: &[&Trace], tools: Option<&Tools>) -> Option<Value> {
        let mut definition = skill.document.value().ok()?;
        // Where the steps say so already, agents have strayed from them, and are told in so many words.
        let in_words = || json!(format!("{}.", capitalized(&self.to_string())));
        match *self {
            Self::Replace { old, new } => {
                let step = skill.step_calling(old)?;
                // A step that leaves its arguments to the agent goes on doing so.
                let has_arguments = matches!(&step.action, Action::ToolCall { arguments, .. } if !arguments.is_empty());
                let call =
                    has_arguments.then(|| written_call(&mut definition, skill, step, new, models, tools)).flatten();
                let written = definition.pointer_mut(step.at.as_str())?.as_object_mut()?;
                written.insert(if written.contains_key("tool") { "tool" } else { "action" }.into(), new.into());
                for key in ["input", "input_mapping"] {
                    match call.as_ref().and_then(|call| call.get(key)) {
                        Some(arguments) => written.insert(key.into(), arguments.clone()),
                        None => written.shift_remove(key),
                    };
                }
            }
            Self::Order { first, second } => {
                let (moved, anchor) = (skill.step_calling(first)?, skill.step_calling(second)?);
                let place = |step| skill.all_steps().position(|other| std::ptr::eq(other, step));
                // A step that moved into or out of a loop would run another number of times.
                let innermost_loop = |step| loops_around(skill, step).last().map(|around| &around.at);
                if place(moved) < place(anchor) || innermost_loop(moved) != innermost_loop(anchor) {
                    add_constraint(&mut definition, in_words());
                } else {
                    let (list, index) = siblings(&mut definition, &moved.at)?;
                    let written = list.remove(index);
                    let (list, index) = siblings(&mut definition, &anchor.at)?;
                    list.insert(index, written);
                }
            }
            Self::Insert { tool, before: anchor } | Self::Append { tool, after: anchor } => {
                match skill.step_calling(tool) {
                    Some(step @ Step { action: Action::ToolCall { optional: true, .. }, .. }) => {
                        definition.pointer_mut(step.at.as_str())?.as_object_mut()?.shift_remove("optional");
                    }
                    Some(_) => add_constraint(&mut definition, in_words()),
                    None => {
                        let anchor = skill.step_calling(anchor)?;
                        let is_after = matches!(self, Self::Append { .. });
                        let mut call = written_call(&mut definition, skill, anchor, tool, models, tools)?;
                        // It happens when its neighbour does. A guard after it must stop the run before it, too.
                        let neighbour = definition.pointer(anchor.at.as_str())?;
                        let is_guard = neighbour.get("on_fail").is_some();
                        let kept = ["condition", "on_fail"].into_iter().filter(|_| !(is_after && is_guard));
                        call.extend(kept.filter_map(|key| Some((key.into(), neighbour.get(key)?.clone()))));
                        let (list, index) = siblings(&mut definition, &anchor.at)?;
                        list.insert(index + usize::from(is_after), call.into());
                    }
                }
            }
            Self::Require { before, ref rule } => {
                add_constraint(
                    &mut definition,
                    json!({"text": in_words(), "before": before, "require": rule.to_string()}),
                );
            }
        }
        Some(definition)
    }
}

fn add_constraint(definition: &mut Value, constraint: Value) {
    match &mut definition["constraints"] {
        Value::Array(constraints) => constraints.push(constraint),
        none => *none = json!([constraint]),
    }
}

/// The `for_each` steps around a step, outermost first.
fn loops_around<'a>(skill: &'a Skill, step: &Step) -> Vec<&'a Step> {
    let flow = Flow::of(skill);
    let Some(site) = flow.sites.iter().find(|site| site.step.at == step.at) else { return Vec::new() };
    let mut loops: Vec<_> = flow.loops_around(site).map(|around| around.step).collect();
    loops.reverse();
    loops
}

/// Arguments are traced in a tool's first call, so each loop's variable gets its first item.
fn add_first_items(loops: &[&Step], variables: &mut Map<String, Value>) {
    for step in loops {
        if let Action::ForEach { items, name, .. } = &step.action
            && let Ok(Value::Array(items)) = items.evaluate(&*variables)
            && let Some(first) = items.into_iter().next()
        {
            variables.insert(name.clone(), first);
        }
    }
}

/// The list that holds a step, and its position there.
fn siblings<'v>(definition: &'v mut Value, step: &Pointer) -> Option<(&'v mut Vec<Value>, usize)> {
    let (list, index) = step.as_str().rsplit_once('/')?;
    Some((definition.pointer_mut(list)?.as_array_mut()?, index.parse().ok()?))
}

/// A step for the tool, with arguments from what is known before `anchor`. The inputs that it needs are declared.
fn written_call(
    definition: &mut Value,
    skill: &Skill,
    anchor: &Step,
    tool: &str,
    models: &[&Trace],
    tools: Option<&Tools>,
) -> Option<Map<String, Value>> {
    fn first_call<'t>(trace: &'t Trace, tool: &str) -> Option<&'t Call> {
        trace.calls.get(position(trace, tool)?)
    }
    let earlier = || skill.all_steps().take_while(|step| !std::ptr::eq(*step, anchor));
    let loops = loops_around(skill, anchor);
    let known = |&trace: &&Trace| {
        let mut trace = trace.clone();
        recover_variables(skill, &mut trace);
        let set = earlier().filter_map(|step| {
            let key = step.output_key.as_ref()?;
            let result = step.tool().and_then(|tool| first_call(&trace, tool)).map(|call| &call.result);
            Some((key.clone(), result.or(trace.judge.get(key))?.clone()))
        });
        let is_declared = |(name, _): &(String, _)| skill.inputs.as_ref().is_none_or(|inputs| inputs.contains(name));
        let mut variables = trace.context.clone().into_iter().filter(is_declared).chain(set).collect();
        add_first_items(&loops, &mut variables);
        Known { input: trace.input, variables, results: Vec::new() }
    };
    let ids = skill.all_steps().flat_map(|step| step.id.iter().chain(&step.output_key)).map(String::as_str);
    let taken: HashSet<_> =
        ids.chain(skill.all_steps().filter_map(item_name)).chain(variables_read(skill)).map(String::from).collect();
    let inputs = skill.inputs.clone().unwrap_or_default();
    let mut writer = StepWriter { runs: models.iter().map(known).collect(), tools, taken, inputs, spare_steps: 0 };
    let calls: Vec<_> = models.iter().map(|trace| first_call(trace, tool)).collect();
    let step = writer.write(tool, false, &calls).pop()?;
    if skill.inputs.is_some() {
        definition["inputs"] = writer.inputs.into();
    }
    step.as_object().cloned()
}
