//! One change to a skill: which runs did as it says, and how it is written into a definition.

use std::fmt;

use serde_json::{Value, json};

use super::edit::{loops_around, siblings, written_call};
use super::facts::Rule;
use super::habit;
use crate::evolve::focus::informs;
use crate::library::Tools;
use crate::report::phrase::capitalized;
use crate::skill::{Action, Skill, Step};
use crate::trace::Trace;

#[derive(Debug, Clone)]
pub enum Change<'a> {
    Replace { old: &'a str, new: &'a str },
    Order { first: &'a str, second: &'a str },
    Insert { tool: &'a str, before: &'a str },
    Append { tool: &'a str, after: &'a str },
    Require { before: &'a str, rule: Rule },
    LookUp { tool: &'a str, before: &'a str },
    Confirm { before: &'a str },
}

impl fmt::Display for Change<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Replace { old, new } => write!(f, "call {new} instead of {old}"),
            Self::Order { first, second } => write!(f, "call {first} before {second}, not after"),
            Self::Insert { tool, before } | Self::LookUp { tool, before } => {
                write!(f, "always call {tool} before {before}")
            }
            Self::Confirm { before } => write!(f, "have the user confirm {before}"),
            Self::Append { tool, after } => write!(f, "always call {tool} after {after}"),
            Self::Require { before, rule } => write!(f, "call {before} only if {rule}"),
        }
    }
}

pub fn position(trace: &Trace, tool: &str) -> Option<usize> {
    trace.calls.iter().position(|call| call.tool == tool)
}

impl Change<'_> {
    /// Whether it rests on what agents nearly always do, and not on how the runs that did otherwise fared.
    pub fn is_habit(&self) -> bool {
        matches!(self, Self::LookUp { .. } | Self::Confirm { .. })
    }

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
            // A call that the skill denies already is no reason for another rule.
            Self::Require { before, .. } if run.denied.contains(before) => None,
            Self::Require { before, ref rule } => rule.holds(run.facts.get(before)?),
            Self::LookUp { tool, before } => {
                let deed = at(before)?;
                Some(trace.calls[..deed].iter().any(|read| read.tool == tool && informs(read, &trace.calls[deed])))
            }
            Self::Confirm { before } => run.agreed.get(before).copied(),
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
            Self::LookUp { tool, before } => {
                let anchor = skill.step_calling(before)?;
                let call = written_call(&mut definition, skill, anchor, tool, models, tools)?;
                habit::add_lookup(&mut definition, skill, anchor, call, models)?;
            }
            Self::Confirm { before } => habit::add_confirm(&mut definition, skill.step_calling(before)?)?,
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
