//! The flow: steps that come, go or move. Edits within a step are in `edit`.

#![deny(clippy::wildcard_enum_match_arm)]

mod confirm;
mod edit;
mod outline;
mod precondition;
mod schema;

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::Changes;
use super::Level::{Major, Minor, Patch};
use super::align::Alignment;
use crate::report::phrase::{self, quote};
use crate::skill::{Action, Expression, Skill, Step};
use outline::{Outline, describe};

pub(super) fn diff(before: &Skill, after: &Skill, found: &mut Changes) {
    let old = Outline::of(before);
    let new = Outline::of(after);
    let alignment = old.align(&new);
    for (at, inside) in outermost(&old, &alignment.forward) {
        let step = old.step(at);
        let level = if steers(step) || inside.iter().any(|step| steers(step)) { Major } else { Minor };
        found.add(level, &step.at, summary(step, &inside), Value::Null, format!("removes {}", summary(step, &inside)));
    }
    for (at, inside) in outermost(&new, &alignment.backward) {
        let step = new.step(at);
        found.add(Minor, &step.at, Value::Null, summary(step, &inside), format!("adds {}", summary(step, &inside)));
    }
    order(&old, &new, &alignment, found);
    for (was, is) in alignment.pairs() {
        edit::diff(&old, was, &new, is, found);
        let step = new.step(is);
        if is_confirm(step) {
            confirm::diff(&old, was, &new, is, &alignment, found);
        } else {
            branches(&old, was, &new, is, &alignment, found);
        }
        loops(&old, was, &new, is, &alignment, found);
        if old.flow.sites[was].reachable && !new.flow.sites[is].reachable && steers(step) {
            let message = format!("every run now ends before {}", describe(step));
            found.add(Major, &step.at, describe(step), Value::Null, message);
        }
    }
    ids(&old, &new, &alignment, found);
}

/// Whether the step calls, asks, decides or may end the run. Branches and loops count through the steps in them.
fn steers(step: &Step) -> bool {
    match &step.action {
        Action::ToolCall { .. }
        | Action::SkillCall { .. }
        | Action::Judge { .. }
        | Action::Ask { .. }
        | Action::Confirm { .. }
        | Action::Reply { outcome: Some(_), .. } => true,
        Action::Reply { outcome: None, .. } | Action::Branch { .. } | Action::ForEach { .. } => step.is_guarded(),
    }
}

fn is_confirm(step: &Step) -> bool {
    matches!(step.action, Action::Confirm { .. })
}

/// The steps with no partner. A branch or a loop stands for those inside it, which are listed with it.
fn outermost<'a>(outline: &Outline<'a>, partners: &[Option<usize>]) -> BTreeMap<usize, Vec<&'a Step>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for at in (0..partners.len()).filter(|&at| partners[at].is_none()) {
        match outline.around(at).take_while(|&(parent, _)| partners[parent].is_none()).last() {
            Some((parent, _)) => groups.entry(parent).or_default().push(outline.step(at)),
            None => {
                groups.entry(at).or_default();
            }
        }
    }
    groups
}

fn summary(step: &Step, inside: &[&Step]) -> String {
    let mut parts = Vec::new();
    if let Some(precondition) = &step.precondition
        && step.is_guarded()
    {
        parts.push(format!("the guard {}", quote(&precondition.condition.canonical())));
    }
    for inner in inside {
        match inner.action {
            Action::ToolCall { .. } | Action::SkillCall { .. } | Action::Ask { .. } | Action::Confirm { .. } => {
                parts.push(describe(inner))
            }
            Action::Judge { .. } | Action::Branch { .. } | Action::ForEach { .. } | Action::Reply { .. } => {}
        }
    }
    for step in inside.iter().chain([&step]) {
        if let Action::Reply { outcome: Some(outcome), .. } = step.action {
            parts.push(format!("the outcome {outcome}"));
        }
    }
    let parts = phrase::list(parts.iter().take(super::LISTED));
    if parts.is_empty() { describe(step) } else { format!("{}, with {parts}", describe(step)) }
}

fn order(old: &Outline, new: &Outline, alignment: &Alignment, found: &mut Changes) {
    let mut level = Major;
    let mut moves = alignment.moves(|at| steers(old.step(at)));
    if moves.is_empty() {
        level = Minor;
        moves = alignment.moves(|_| true);
        // A step that leaves or enters a branch or a loop has to pass it, and is reported for that already.
        moves.retain(|moved| {
            let was_nested = alignment.backward[moved.passed].is_some_and(|passed| old.are_nested(moved.old, passed));
            !was_nested && !new.are_nested(moved.new, moved.passed)
        });
    }
    for moved in moves {
        let step = new.step(moved.new);
        let side = if moved.earlier { "before" } else { "after" };
        let message =
            format!("reorders steps: {} now comes {side} {}", describe(step), describe(new.step(moved.passed)));
        found.add(level, &step.at, old.step(moved.old).at.to_string(), step.at.to_string(), message);
    }
}

/// A step that left a branch or entered one. Steps inside it went along, which is no further change.
fn branches(old: &Outline, was: usize, new: &Outline, is: usize, alignment: &Alignment, found: &mut Changes) {
    let became = |(branch, holds): (usize, bool)| Some((alignment.forward[branch]?, holds));
    if old.branches(was).next().map(became) == new.branches(is).next().map(Some) {
        return;
    }
    let new_arms: Vec<_> = new.branches(is).collect();
    let earlier: Vec<_> = old.branches(was).map(|arm| condition_of_arm(old, arm)).collect();
    let now: Vec<_> = new_arms.iter().map(|&arm| condition_of_arm(new, arm)).collect();
    let arms_left = old.branches(was).filter(|&arm| !became(arm).is_some_and(|arm| new_arms.contains(&arm)));
    let lost = arms_left.map(|arm| condition_of_arm(old, arm)).find(|text| !is_known_at(new, is, text));

    let step = new.step(is);
    let (level, message) = match (lost, now.iter().find(|text| !earlier.contains(text))) {
        (Some(lost), _) => (Major, format!("{} no longer depends on {}", describe(step), quote(&lost))),
        (None, Some(gained)) => (Minor, format!("{} now runs only when {}", describe(step), quote(gained))),
        (None, None) => return,
    };
    found.add(level, &step.at, earlier, now, message);
}

/// What must be true for a run to take this arm of a branch.
fn condition_of_arm(outline: &Outline, (branch, holds): (usize, bool)) -> String {
    let text = outline.step(branch).condition().map(Expression::canonical).unwrap_or_default();
    negated_unless(holds, text)
}

/// Whether the condition with this text is known to be true at the step.
fn is_known_at(outline: &Outline, position: usize, text: &str) -> bool {
    let mut facts = outline.flow.facts(&outline.flow.sites[position]);
    facts.any(|fact| negated_unless(fact.holds, fact.condition.canonical()) == text)
}

fn negated_unless(holds: bool, text: String) -> String {
    if holds { text } else { format!("not ({text})") }
}

/// A step that left a loop or entered one, and so runs another number of times.
fn loops(old: &Outline, was: usize, new: &Outline, is: usize, alignment: &Alignment, found: &mut Changes) {
    let earlier: Vec<_> = old.loops(was).collect();
    let now: Vec<_> = new.loops(is).collect();
    let left = earlier.iter().find(|&&at| !alignment.forward[at].is_some_and(|partner| now.contains(&partner)));
    let entered = now.iter().find(|&&at| !alignment.backward[at].is_some_and(|partner| earlier.contains(&partner)));
    let step = new.step(is);
    let message = match (left, entered) {
        (Some(&at), _) => format!("{} no longer runs in each round of {}", describe(step), describe(old.step(at))),
        (None, Some(&at)) => format!("{} now runs in each round of {}", describe(step), describe(new.step(at))),
        (None, None) => return,
    };
    let before: Vec<_> = earlier.iter().map(|&at| describe(old.step(at))).collect();
    let after: Vec<_> = now.iter().map(|&at| describe(new.step(at))).collect();
    found.add(if steers(step) { Major } else { Minor }, &step.at, before, after, message);
}

/// Ids that merely shifted along, as `step2` does to `step3` after an insertion, are not renamed.
fn ids(old: &Outline, new: &Outline, alignment: &Alignment, found: &mut Changes) {
    let [old_ids, new_ids] =
        [old, new].map(|outline| outline.skill.all_steps().flat_map(|step| &step.id).collect::<HashSet<_>>());
    for (was, is) in alignment.pairs().map(|(was, is)| (old.step(was), new.step(is))) {
        if !was.id.iter().any(|id| new_ids.contains(id)) && !is.id.iter().any(|id| old_ids.contains(id)) {
            found.setting(Patch, is.at.key("id"), "the step id", was.id.clone().into(), is.id.clone().into());
        }
    }
}
