//! What changed within one step.

use std::collections::BTreeSet;

use super::outline::{Outline, describe};
use super::{is_confirm, precondition, schema};
use crate::diff::Level::{Major, Minor, Patch};
use crate::diff::condition::{self, ConditionUse, SkillCondition};
use crate::diff::marked::whole;
use crate::diff::{Changes, missing, prose};
use crate::report::phrase::quote;
use crate::skill::expression::Pattern;
use crate::skill::{Action, Arguments, ReplyOutcome, Step, Template};

pub(super) fn diff(old: &Outline, was: usize, new: &Outline, is: usize, found: &mut Changes) {
    let before = old.step(was);
    let after = new.step(is);
    let at = &after.at;
    let name = describe(after);
    // A confirm's condition works the other way round: the more it asks for, the less is protected. See `confirm`.
    if !is_confirm(after) {
        precondition::diff(old, was, new, is, found);
    }
    if (before.tool(), before.callee()) != (after.tool(), after.callee()) {
        let [from, to] = [before, after].map(|step| step.tool().or(step.callee()));
        return found.add(Major, at, from, to, format!("replaces {} with {name}", describe(before)));
    }
    match (&before.action, &after.action) {
        (
            Action::ToolCall { arguments: old, optional: was_optional, .. },
            Action::ToolCall { arguments: new, optional, .. },
        ) => {
            arguments(after, old, new, found);
            if was_optional != optional {
                let message = format!("{name} is {} optional", if *optional { "now" } else { "no longer" });
                found.add(Minor, at.key("optional"), *was_optional, *optional, message);
            }
        }
        (Action::SkillCall { arguments: old, .. }, Action::SkillCall { arguments: new, .. }) => {
            arguments(after, old, new, found)
        }
        (
            Action::Judge { prompt: asked, choices: old, schema: old_schema },
            Action::Judge { prompt, choices: new, schema: new_schema },
        ) => {
            prose::diff_text(at.key("prompt"), &name, &asked.text, &prompt.text, found);
            found.lost(Major, at.key("choices"), "choice", missing(old, new, str::to_owned));
            found.gained(Minor, at.key("choices"), "choice", missing(new, old, str::to_owned));
            schema::diff(after, old_schema.as_ref(), new_schema.as_ref(), found);
        }
        (Action::Ask { message: said, pattern: from }, Action::Ask { message, pattern: to }) => {
            prose::diff_text(at.key("message"), &name, &said.text, &message.text, found);
            // A first pattern is a new check. A changed pattern may take other answers, and there is no way to tell.
            let level = if from.is_none() { Minor } else { Major };
            let [from, to] = [from, to].map(|pattern| pattern.as_ref().map(Pattern::text).into());
            found.setting(level, at.key("pattern"), &format!("the pattern of {name}"), from, to);
        }
        (Action::Confirm { message: said, on_fail: from }, Action::Confirm { message, on_fail: to }) => {
            prose::diff_text(at.key("message"), &name, &said.text, &message.text, found);
            reply_to_a_no(after, from.as_ref(), to.as_ref(), found);
        }
        (Action::Branch { condition: from, then, otherwise }, Action::Branch { condition: to, .. }) => {
            let role = role_of_branch(then, otherwise);
            let from = SkillCondition::new(from, old.skill);
            let to = SkillCondition::new(to, new.skill);
            condition::diff(at.key("condition"), &format!("the branch {}", after.label()), role, from, to, found);
        }
        (Action::ForEach { items: from, name: old_item, .. }, Action::ForEach { items: to, name: new_item, .. }) => {
            let is_retuned = SkillCondition::new(from, old.skill).has_the_shape_of(SkillCondition::new(to, new.skill));
            let level = if is_retuned { Minor } else { Major };
            let subject = format!("the loop {}", after.label());
            let [from, to] = [from, to].map(|items| items.canonical().into());
            found.setting(level, at.key("items"), &format!("the items of {subject}"), from, to);
            let [from, to] = [old_item, new_item].map(|item| item.as_str().into());
            found.setting(Minor, at.key("as"), &format!("the variable of {subject}"), from, to);
        }
        (Action::Reply { message: said, outcome: from }, Action::Reply { message, outcome: to }) => {
            prose::diff_text(at.key("message"), &name, &said.text, &message.text, found);
            let level = if (*from, *to) == (None, Some(ReplyOutcome::Completed)) { Minor } else { Major };
            let [from, to] = [from, to].map(|outcome| outcome.map(|outcome| outcome.to_string()).into());
            found.setting(level, at.key("outcome"), &format!("the outcome of {name}"), from, to);
        }
        // Only steps of one kind are paired. The kinds are spelt out so that a new one needs its own arm above.
        (
            Action::ToolCall { .. }
            | Action::SkillCall { .. }
            | Action::Judge { .. }
            | Action::Ask { .. }
            | Action::Confirm { .. }
            | Action::Branch { .. }
            | Action::ForEach { .. }
            | Action::Reply { .. },
            _,
        ) => {}
    }
    let [from, to] = [before, after].map(|step| step.output_key.clone().into());
    found.setting(Minor, at.key("output_key"), &format!("the output_key of {name}"), from, to);
}

fn role_of_branch(then: &[Step], otherwise: &[Step]) -> ConditionUse {
    let then_stops = stops_the_run(then);
    if then_stops == stops_the_run(otherwise) { ConditionUse::Choice } else { ConditionUse::StopsWhen(then_stops) }
}

/// Whether the arm refuses or escalates, and so does a guard's work.
fn stops_the_run(arm: &[Step]) -> bool {
    arm.iter().any(
        |step| matches!(step.action, Action::Reply { outcome: Some(outcome), .. } if outcome != ReplyOutcome::Completed),
    )
}

/// A no stops the run with or without a reply, so this is only wording.
fn reply_to_a_no(confirm: &Step, old: Option<&Template>, new: Option<&Template>, found: &mut Changes) {
    let path = confirm.at.key("on_fail");
    let subject = format!("the on_fail of {}", describe(confirm));
    match [old, new].map(|reply| reply.map(|reply| reply.text.as_str())) {
        [Some(from), Some(to)] => prose::diff_text(path, &subject, from, to, found),
        [from, to] => found.setting(Patch, path, &subject, from.into(), to.into()),
    }
}

fn arguments(step: &Step, old: &Arguments, new: &Arguments, found: &mut Changes) {
    for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let [from, to] = [old, new].map(|arguments| arguments.get(name).map(ToString::to_string));
        let call = describe(step);
        let argument = quote(name);
        let (level, message) = match (&from, &to) {
            (Some(_), None) => (Major, format!("{call} loses the argument {argument}")),
            (None, Some(_)) => (Minor, format!("{call} gains the argument {argument}")),
            (Some(from), Some(to)) if from != to => {
                (Minor, format!("{argument} in {call}: {} → {}", whole(from), whole(to)))
            }
            _ => continue,
        };
        found.add(level, step.at.key("input").key(name), from, to, message);
    }
}
