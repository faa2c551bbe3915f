//! What changed within one step.

use std::collections::BTreeSet;

use serde_json::Value;

use super::outline::{Outline, describe};
use super::{is_confirm, schema};
use crate::diff::Level::{Major, Minor, Patch};
use crate::diff::condition::{self, Condition, Role};
use crate::diff::marked::whole;
use crate::diff::{Changes, missing, prose};
use crate::report::phrase::quote;
use crate::skill::expression::Pattern;
use crate::skill::{Action, Arguments, Precondition, ReplyOutcome, Step, Template};

pub(super) fn diff(old: &Outline, was: usize, new: &Outline, is: usize, found: &mut Changes) {
    let (before, after) = (old.step(was), new.step(is));
    let (at, name) = (&after.at, describe(after));
    // A confirm's condition works the other way round: the more it asks for, the less is protected. See `confirm`.
    if !is_confirm(after) {
        precondition(old, was, new, is, found);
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
            // A first pattern is a new check. Whether another pattern takes the same answers can't be told.
            let level = if from.is_none() { Minor } else { Major };
            let [from, to] = [from, to].map(|pattern| pattern.as_ref().map(Pattern::text).into());
            found.setting(level, at.key("pattern"), &format!("the pattern of {name}"), from, to);
        }
        (Action::Confirm { message: said, on_fail: from }, Action::Confirm { message, on_fail: to }) => {
            prose::diff_text(at.key("message"), &name, &said.text, &message.text, found);
            reply_to_a_no(after, from.as_ref(), to.as_ref(), found);
        }
        (Action::Branch { condition: from, then, otherwise }, Action::Branch { condition: to, .. }) => {
            let role = match (stops_the_run(then), stops_the_run(otherwise)) {
                (true, false) => Role::StopsWhen(true),
                (false, true) => Role::StopsWhen(false),
                (true, true) | (false, false) => Role::Choice,
            };
            let (from, to) = (Condition(from, old.skill), Condition(to, new.skill));
            condition::diff(at.key("condition"), &format!("the branch {}", after.label()), role, from, to, found);
        }
        (Action::ForEach { items: from, name: old_item, .. }, Action::ForEach { items: to, name: new_item, .. }) => {
            let is_retuned = Condition(from, old.skill).has_the_shape_of(Condition(to, new.skill));
            let (level, subject) = (if is_retuned { Minor } else { Major }, format!("the loop {}", after.label()));
            let [from, to] = [from, to].map(|items| items.canonical().into());
            found.setting(level, at.key("items"), &format!("the items of {subject}"), from, to);
            let [from, to] = [old_item, new_item].map(|item| item.as_str().into());
            found.setting(Minor, at.key("as"), &format!("the variable of {subject}"), from, to);
        }
        (Action::Reply { message: said, outcome: from }, Action::Reply { message, outcome: to }) => {
            prose::diff_text(at.key("message"), &name, &said.text, &message.text, found);
            let level = if (*from, *to) == (None, Some(ReplyOutcome::Completed)) { Minor } else { Major };
            let [from, to] = [from, to].map(|outcome| outcome.map(|it| it.to_string()).into());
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

/// Whether the arm refuses or escalates, and so does a guard's work.
fn stops_the_run(arm: &[Step]) -> bool {
    arm.iter().any(
        |step| matches!(step.action, Action::Reply { outcome: Some(outcome), .. } if outcome != ReplyOutcome::Completed),
    )
}

/// A no stops the run with or without a reply, so this is only wording.
fn reply_to_a_no(confirm: &Step, old: Option<&Template>, new: Option<&Template>, found: &mut Changes) {
    let (path, subject) = (confirm.at.key("on_fail"), format!("the on_fail of {}", describe(confirm)));
    match [old, new].map(|reply| reply.map(|reply| reply.text.as_str())) {
        [Some(from), Some(to)] => prose::diff_text(path, &subject, from, to, found),
        [from, to] => found.setting(Patch, path, &subject, from.into(), to.into()),
    }
}

fn precondition(old: &Outline, was: usize, new: &Outline, is: usize, found: &mut Changes) {
    let step = new.step(is);
    let (path, name) = (step.at.key("condition"), describe(step));
    let noun = |precondition: &Precondition| if precondition.on_fail.is_some() { "guard" } else { "condition" };
    match (&old.step(was).precondition, &step.precondition) {
        (None, None) => {}
        (None, Some(precondition)) => {
            let text = precondition.condition.canonical();
            let message = format!("adds the {} {} to {name}", noun(precondition), whole(&text));
            found.add(Minor, path, Value::Null, text, message);
        }
        (Some(precondition), None) => {
            let text = precondition.condition.canonical();
            // A branch around this step would not protect the later ones, as a guard does.
            let is_local = |at| new.branches(is).any(|(branch, _)| new.step(branch).at.key("condition") == at);
            let mut facts = new.flow.facts(&new.flow.sites[is]).filter(|fact| fact.holds);
            let kept = facts.any(|fact| {
                fact.condition.canonical() == text
                    && !(precondition.on_fail.is_some() && is_local(fact.condition.at.clone()))
            });
            let (level, message) = if kept {
                (Minor, format!("the {} {} is now tested ahead of {name}", noun(precondition), whole(&text)))
            } else {
                (Major, format!("removes the {} {} from {name}", noun(precondition), whole(&text)))
            };
            found.add(level, path, text, Value::Null, message);
        }
        (Some(before), Some(after)) => {
            let (from, to) = (Condition(&before.condition, old.skill), Condition(&after.condition, new.skill));
            condition::diff(
                path,
                &format!("the {} of {name}", noun(before)),
                if before.on_fail.is_some() { Role::Guard } else { Role::Choice },
                from,
                to,
                found,
            );
            let (path, text) = (step.at.key("on_fail"), quote(&after.condition.canonical()));
            match [before, after].map(|precondition| precondition.on_fail.as_ref().map(|refusal| refusal.text.as_str()))
            {
                [Some(from), Some(to)] => {
                    prose::diff_text(path, &format!("the on_fail of {}", step.label()), from, to, found)
                }
                [from @ Some(_), None] => {
                    let message = format!("{text} is no longer a guard: if false, the run skips {name} and goes on");
                    found.add(Major, path, from, Value::Null, message)
                }
                [None, to @ Some(_)] => {
                    found.add(Minor, path, Value::Null, to, format!("{text} is now a guard: if false, the run stops"))
                }
                [None, None] => {}
            }
        }
    }
}

fn arguments(step: &Step, old: &Arguments, new: &Arguments, found: &mut Changes) {
    for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let [from, to] = [old, new].map(|arguments| arguments.get(name).map(ToString::to_string));
        let (call, argument) = (describe(step), quote(name));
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
