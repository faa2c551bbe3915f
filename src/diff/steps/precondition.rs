//! What changed in a step's own condition. With an `on_fail` it is a guard; with none, it only skips the step.

use serde_json::Value;

use super::outline::{Outline, describe};
use crate::diff::Level::{Major, Minor};
use crate::diff::condition::{self, ConditionUse, SkillCondition};
use crate::diff::marked::whole;
use crate::diff::{Changes, prose};
use crate::report::phrase::quote;
use crate::skill::{Precondition, Step};

pub(super) fn diff(old: &Outline, was: usize, new: &Outline, is: usize, found: &mut Changes) {
    let step = new.step(is);
    let path = step.at.key("condition");
    let name = describe(step);
    match (&old.step(was).precondition, &step.precondition) {
        (None, None) => {}
        (None, Some(added)) => {
            let text = added.condition.canonical();
            let message = format!("adds the {} {} to {name}", noun(added), whole(&text));
            found.add(Minor, path, Value::Null, text, message);
        }
        (Some(removed), None) => {
            let text = removed.condition.canonical();
            let (level, message) = if is_tested_ahead(&text, removed.is_guard(), new, is) {
                (Minor, format!("the {} {} is now tested ahead of {name}", noun(removed), whole(&text)))
            } else {
                (Major, format!("removes the {} {} from {name}", noun(removed), whole(&text)))
            };
            found.add(level, path, text, Value::Null, message);
        }
        (Some(before), Some(after)) => {
            let role = if before.is_guard() { ConditionUse::Guard } else { ConditionUse::Choice };
            let from = SkillCondition::new(&before.condition, old.skill);
            let to = SkillCondition::new(&after.condition, new.skill);
            condition::diff(path, &format!("the {} of {name}", noun(before)), role, from, to, found);
            diff_on_fail(step, &name, before, after, found);
        }
    }
}

fn noun(precondition: &Precondition) -> &'static str {
    if precondition.is_guard() { "guard" } else { "condition" }
}

/// Whether a condition with this canonical text is known to hold when a run reaches the step.
fn is_tested_ahead(text: &str, was_guard: bool, outline: &Outline, position: usize) -> bool {
    let mut facts = outline.flow.facts(&outline.flow.sites[position]);
    facts.any(|fact| {
        if !fact.holds || fact.condition.canonical() != text {
            return false;
        }
        // A guard protects the later steps too. A branch around this step does not, so it can't replace one.
        let is_from_branch = |(branch, _)| outline.step(branch).at.key("condition") == fact.condition.at;
        !was_guard || !outline.branches(position).any(is_from_branch)
    })
}

fn diff_on_fail(step: &Step, name: &str, before: &Precondition, after: &Precondition, found: &mut Changes) {
    let path = step.at.key("on_fail");
    let text = quote(&after.condition.canonical());
    match [&before.on_fail, &after.on_fail].map(|refusal| refusal.as_ref().map(|refusal| refusal.text.as_str())) {
        [Some(from), Some(to)] => prose::diff_text(path, &format!("the on_fail of {}", step.label()), from, to, found),
        [Some(from), None] => {
            let message = format!("{text} is no longer a guard: if false, the run skips {name} and goes on");
            found.add(Major, path, from, Value::Null, message);
        }
        [None, Some(to)] => {
            let message = format!("{text} is now a guard: if false, the run stops");
            found.add(Minor, path, Value::Null, to, message);
        }
        [None, None] => {}
    }
}
