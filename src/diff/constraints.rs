//! Constraints, in any order: those that replay checks, and those that only the model reads.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::Changes;
use super::Level::{Major, Minor, Patch};
use super::align::Alignment;
use super::condition::{self, ConditionUse, SkillCondition};
use super::marked::whole;
use super::prose;
use super::sentence::Sentence;
use crate::report::phrase::{list, quote};
use crate::skill::{CallCheck, Constraint, Skill};

pub(super) fn diff(before: &Skill, after: &Skill, found: &mut Changes) {
    let [old, new] = [&before.constraints, &after.constraints];
    let [old_texts, new_texts] =
        [old, new].map(|all| all.iter().map(|constraint| Sentence::new(&constraint.text)).collect::<Vec<_>>());
    let mut alignment = align_by_keys(old, new);
    prose::pair_alike(&Vec::from_iter(&old_texts), &Vec::from_iter(&new_texts), &mut alignment);
    let remaining = RemainingChecks::of(before, after);

    for lost in alignment.removed().map(|at| &old[at]) {
        let name = whole(&spell(lost));
        let (level, message) = match &lost.check {
            Some(check) if check.before.iter().all(|tool| remaining.include(tool, check)) => {
                (Minor, format!("another constraint now makes the check of {name}"))
            }
            Some(_) | None => (Major, format!("removes the constraint {name}")),
        };
        found.add(level, &lost.at, spell(lost), Value::Null, message);
    }
    for gained in alignment.added().map(|at| &new[at]) {
        let message = format!("adds the constraint {}", whole(&spell(gained)));
        found.add(Minor, &gained.at, Value::Null, spell(gained), message);
    }
    for (was, is) in alignment.pairs() {
        let from = &old[was];
        let to = &new[is];
        found.setting(Patch, to.at.key("id"), "the constraint id", from.id.clone().into(), to.id.clone().into());
        let shared = list(diff_tools(from, to, &remaining, found).into_iter().map(quote));
        match (&from.check, &to.check) {
            (Some(old), Some(new)) if !shared.is_empty() => {
                let subject = format!("the constraint on {shared}");
                let old = SkillCondition::new(&old.require, before);
                let new = SkillCondition::new(&new.require, after);
                condition::diff(to.at.key("require"), &subject, ConditionUse::Guard, old, new, found);
                prose::diff_text(to.at.key("text"), &subject, &from.text, &to.text, found);
            }
            _ => prose::diff_constraint(&to.at, &old_texts[was], &new_texts[is], found),
        }
    }
}

/// Pairs constraints by ever weaker likeness.
fn align_by_keys(old: &[Constraint], new: &[Constraint]) -> Alignment {
    let keys: [fn(&Constraint) -> Option<String>; 6] = [
        |constraint| Some(format!("{:?} {}", check_of(constraint), constraint.text)),
        check_of,
        |constraint| Some(constraint.text.clone()).filter(|text| !text.is_empty()),
        |constraint| constraint.id.clone(),
        |constraint| Some(list(tools(constraint.check.as_ref()?))),
        |constraint| Some(constraint.check.as_ref()?.require.canonical()),
    ];
    let mut alignment = Alignment::new(old.len(), new.len());
    for key in keys {
        alignment.pair_by(|at| key(&old[at]), |at| key(&new[at]));
    }
    alignment
}

/// What the new version checks, in any of its constraints. A check that moved to another constraint is not lost.
/// That happens when two are merged into one with a list of tools.
struct RemainingChecks<'a> {
    old_skill: &'a Skill,
    /// Each tool, with the meaning of a condition that is required before it.
    checked: HashSet<(&'a str, String)>,
}

impl<'a> RemainingChecks<'a> {
    fn of(old_skill: &'a Skill, new_skill: &'a Skill) -> Self {
        let mut checked = HashSet::new();
        for check in new_skill.constraints.iter().flat_map(|constraint| &constraint.check) {
            let require = SkillCondition::new(&check.require, new_skill).meaning().to_string();
            checked.extend(tools(check).into_iter().map(|tool| (tool, require.clone())));
        }
        Self { old_skill, checked }
    }

    fn include(&self, tool: &str, old_check: &CallCheck) -> bool {
        let require = SkillCondition::new(&old_check.require, self.old_skill).meaning().to_string();
        self.checked.contains(&(tool, require))
    }
}

/// Reports the tools that a constraint stopped or began to check. Returns those that it checks in both versions.
fn diff_tools<'a>(
    from: &'a Constraint,
    to: &'a Constraint,
    remaining: &RemainingChecks,
    found: &mut Changes,
) -> Vec<&'a str> {
    let [old_tools, new_tools] = [from, to].map(|constraint| constraint.check.as_ref().map(tools).unwrap_or_default());

    let lost: Vec<_> = old_tools.difference(&new_tools).copied().collect();
    if let Some(check) = &from.check
        && !lost.is_empty()
    {
        let (level, verb) = if lost.iter().all(|tool| remaining.include(tool, check)) {
            (Minor, "another constraint now checks")
        } else {
            (Major, "no longer checks")
        };
        found.add(level, &to.at, check_of(from), check_of(to), format!("{verb} {}", quote_check(check, &lost)));
    }

    let gained: Vec<_> = new_tools.difference(&old_tools).copied().collect();
    if let Some(check) = &to.check
        && !gained.is_empty()
    {
        let message = format!("now checks {}", quote_check(check, &gained));
        found.add(Minor, &to.at, check_of(from), check_of(to), message);
    }
    old_tools.intersection(&new_tools).copied().collect()
}

/// Their order in `before` means nothing.
fn tools(check: &CallCheck) -> BTreeSet<&str> {
    check.before.iter().map(String::as_str).collect()
}

fn quote_check(check: &CallCheck, tools: &[&str]) -> String {
    format!("{} before {}", whole(&check.require.canonical()), list(tools.iter().map(|tool| quote(tool))))
}

fn check_of(constraint: &Constraint) -> Option<String> {
    constraint.check.as_ref().map(|check| format!("{} before {}", check.require.canonical(), list(tools(check))))
}

fn spell(constraint: &Constraint) -> String {
    if constraint.text.is_empty() { check_of(constraint).unwrap_or_default() } else { constraint.text.clone() }
}
