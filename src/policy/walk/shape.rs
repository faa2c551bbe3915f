//! What can be told of steps without any value.

use serde_json::{Map, Value};

use crate::policy::path::Path;
use crate::policy::unknown::ValueGap;
use crate::skill::inputs::Inputs;
use crate::skill::{Action, Expression, ReplyOutcome, Skill, Step, Template};

/// Whether it only talks, so that nothing later depends on it.
pub fn is_inert(action: &Action) -> bool {
    match action {
        Action::Reply { outcome, .. } => outcome.is_none(),
        Action::Branch { .. } | Action::ForEach { .. } => {
            action.blocks().into_iter().flatten().all(|step| !step.is_guarded() && is_inert(&step.action))
        }
        Action::ToolCall { .. }
        | Action::Judge { .. }
        | Action::Ask { .. }
        | Action::Confirm { .. }
        | Action::SkillCall { .. } => false,
    }
}

/// The reply with which the action always ends the way to the call. In a skill that is run along the way, a reply
/// that completes only hands back to the caller, so `completing_ends` is false.
pub fn final_reply(action: &Action, completing_ends: bool) -> Option<&Template> {
    match action {
        Action::Reply { message, outcome: Some(outcome) } if completing_ends || *outcome != ReplyOutcome::Completed => {
            Some(message)
        }
        Action::Branch { then, otherwise, .. } => {
            final_reply_in(otherwise, completing_ends).and(final_reply_in(then, completing_ends))
        }
        Action::Reply { .. }
        | Action::ToolCall { .. }
        | Action::Judge { .. }
        | Action::Ask { .. }
        | Action::Confirm { .. }
        | Action::ForEach { .. }
        | Action::SkillCall { .. } => None,
    }
}

pub fn final_reply_in(steps: &[Step], completing_ends: bool) -> Option<&Template> {
    let completes = |step: &Step| matches!(step.action, Action::Reply { outcome: Some(ReplyOutcome::Completed), .. });
    if !completing_ends && crate::skill::walk(steps).any(completes) {
        return None;
    }
    let mut never_skipped = steps.iter().filter(|step| step.precondition.is_none() || step.is_guarded());
    never_skipped.find_map(|step| final_reply(&step.action, completing_ends))
}

/// Whether a condition, a loop, a call or a constraint may read the step's result.
pub fn result_matters(skill: &Skill, step: &Step) -> bool {
    let Some(name) = &step.output_key else { return !loose_names(skill).is_empty() };
    let reads = |expression: &Expression| expression.variables().any(|variable| variable.name == *name);
    let mut checks = skill.constraints.iter().flat_map(|constraint| &constraint.check);
    checks.any(|check| reads(&check.require))
        || skill.all_steps().any(|other| {
            let acts_on_values =
                matches!(other.action, Action::ToolCall { .. } | Action::SkillCall { .. } | Action::ForEach { .. });
            other.condition().is_some_and(reads)
                || (acts_on_values && other.action_expressions().into_iter().any(reads))
        })
}

/// The names that may be keys of a result with no `output_key`.
pub fn loose_names(skill: &Skill) -> Vec<&str> {
    let inputs = Inputs::of(skill);
    let is_declared = |name: &str| skill.inputs.iter().flatten().any(|declared| declared == name);
    let names = inputs.doubtful.iter().chain(&inputs.optional).copied();
    names.filter(|name| !inputs.required.contains(name) && !is_declared(name)).collect()
}

/// For a result with no `output_key`: each of its keys that had no value yet stops being unknown.
pub fn unlink_keys_of(result: &Value, path: &mut Path) {
    let loose = loose_names(path.frame.names.skill);
    for name in result.as_object().into_iter().flat_map(Map::keys) {
        let Some(link) = path.frame.names.link_of(name) else { continue };
        if path.unknowns.is_missing_input(link) || (loose.contains(&name.as_str()) && !is_answered(path, name)) {
            path.names_mut().unlink(name);
        }
    }
}

/// Whether a user or a judge has given the name its value, so that a result's key of that name is not new.
pub fn is_answered(path: &Path, name: &str) -> bool {
    path.frame.names.link_of(name).is_some_and(|link| path.unknowns.get(link).gap == ValueGap::Free)
}
