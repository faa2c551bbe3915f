//! The flow: steps that come, go or move. Edits within a step are in `edit`.

#![deny(clippy::wildcard_enum_match_arm)]

mod confirm;
mod edit;
mod outline;
mod schema;

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::Changes;
use super::Level::{Major, Minor, Patch};
use super::align::Alignment;
use crate::report::phrase::{self, quote};
use crate::skill::{Action, Skill, Step};
use outline::{Outline, describe};

pub(super) fn diff(before: &Skill, after: &Skill, found: &mut Changes) {
    let (old, new) = (Outline::of(before), Outline::of(after));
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
        Action::Reply { outcome: None, .. } | Action::Branch { .. } | Action::ForEach { .. } => is_guarded(step),
    }
}

fn is_confirm(step: &Step) -> bool {
    matches!(step.action, Action::Confirm { .. })
}

fn is_guarded(step: &Step) -> bool {
    step.precondition.as_ref().is_some_and(|precondition| precondition.on_fail.is_some())
}

/// The steps with no partner. A branch or a loop stands for those inside it, which are listed with it.
fn outermost<'a>(outline: &Outline<'a>, partners: &[Option<usize>]) -> BTreeMap<usize, Vec<&'a Step>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for at in (0..partners.len()).filter(|&at| partners[at].is_none()) {
        match outline.around(at).take_while(|&(parent, _)| partners[parent].is_none()).last() {
            Some((parent, _)) => groups.entry(parent).or_default().push(outline.step(at)),
            None => _ = groups.entry(at).or_default(),
        }
    }
    groups
}

fn summary(step: &Step, inside: &[&Step]) -> String {
    let mut parts = Vec::new();
    if let Some(precondition) = &step.precondition
        && is_guarded(step)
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
    let (mut level, mut moves) = (Major, alignment.moves(|at| steers(old.step(at))));
    if moves.is_empty() {
        (level, moves) = (Minor, alignment.moves(|_| true));
        // A step that leaves or enters a branch or a loop has to pass it, and is reported for that already.
        moves.retain(|moved| {
            let was_nested = alignment.backward[moved.passed].is_some_and(|passed| old.are_nested(moved.old, passed));
            !was_nested && !new.are_nested(moved.new, moved.passed)
        });
    }
    for moved in moves {
        let (step, side) = (new.step(moved.new), if moved.earlier { "before" } else { "after" });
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
    let condition = |outline: &Outline, (branch, holds): (usize, bool)| {
        let text = outline.step(branch).condition().map(|it| it.canonical()).unwrap_or_default();
        if holds { text } else { format!("not ({text})") }
    };
    let kept: Vec<_> = new.branches(is).collect();
    let now: Vec<_> = kept.iter().map(|&arm| condition(new, arm)).collect();
    let left = old.branches(was).filter(|&arm| !became(arm).is_some_and(|arm| kept.contains(&arm)));
    let earlier: Vec<_> = old.branches(was).map(|arm| condition(old, arm)).collect();
    let step = new.step(is);
    let still_holds = |text: &String| {
        let mut facts = new.flow.facts(&new.flow.sites[is]).map(|fact| (fact.condition.canonical(), fact.holds));
        facts.any(|(fact, holds)| *text == if holds { fact } else { format!("not ({fact})") })
    };
    let lost = left.map(|arm| condition(old, arm)).find(|text| !still_holds(text));
    let (level, message) = match (lost, now.iter().find(|text| !earlier.contains(text))) {
        (Some(lost), _) => (Major, format!("{} no longer depends on {}", describe(step), quote(&lost))),
        (None, Some(gained)) => (Minor, format!("{} now runs only when {}", describe(step), quote(gained))),
        (None, None) => return,
    };
    found.add(level, &step.at, earlier, now, message);
}

/// A step that left a loop or entered one, and so runs another number of times.
fn loops(old: &Outline, was: usize, new: &Outline, is: usize, alignment: &Alignment, found: &mut Changes) {
    let (earlier, now): (Vec<_>, Vec<_>) = (old.loops(was).collect(), new.loops(is).collect());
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
        [old, new].map(|it| it.skill.all_steps().flat_map(|step| &step.id).collect::<HashSet<_>>());
    for (was, is) in alignment.pairs().map(|(was, is)| (old.step(was), new.step(is))) {
        if !was.id.iter().any(|id| new_ids.contains(id)) && !is.id.iter().any(|id| old_ids.contains(id)) {
            found.setting(Patch, is.at.key("id"), "the step id", was.id.clone().into(), is.id.clone().into());
        }
    }
}
