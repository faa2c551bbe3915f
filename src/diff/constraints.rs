//! Constraints, in any order: those that replay checks, and those that only the model reads.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::Changes;
use super::Level::{Major, Minor, Patch};
use super::align::Alignment;
use super::condition::{self, Condition, Role};
use super::marked::whole;
use super::prose;
use super::sentence::Sentence;
use crate::report::phrase::{list, quote};
use crate::skill::{Check, Constraint, Skill};

pub(super) fn diff(before: &Skill, after: &Skill, found: &mut Changes) {
    let (old, new) = (&before.constraints, &after.constraints);
    let [old_texts, new_texts] = [old, new].map(|all| all.iter().map(|it| Sentence::new(&it.text)).collect::<Vec<_>>());
    let mut alignment = Alignment::new(old.len(), new.len());
    let keys: [fn(&Constraint) -> Option<String>; 6] = [
        |it| Some(format!("{:?} {}", check_of(it), it.text)),
        check_of,
        |it| Some(it.text.clone()).filter(|text| !text.is_empty()),
        |it| it.id.clone(),
        |it| Some(list(tools(it.check.as_ref()?))),
        |it| Some(it.check.as_ref()?.require.canonical()),
    ];
    keys.iter().for_each(|key| alignment.pair_by(|at| key(&old[at]), |at| key(&new[at])));
    prose::pair_alike(&Vec::from_iter(&old_texts), &Vec::from_iter(&new_texts), &mut alignment);

    // A check that moved to another constraint, as when two are merged into one with a list of tools, is not lost.
    let mut checked = HashSet::new();
    for check in new.iter().flat_map(|constraint| &constraint.check) {
        let require = Condition(&check.require, after).meaning().to_string();
        checked.extend(tools(check).into_iter().map(|tool| (tool, require.clone())));
    }
    let is_kept =
        |tool: &str, check: &Check| checked.contains(&(tool, Condition(&check.require, before).meaning().to_string()));

    for lost in alignment.removed().map(|at| &old[at]) {
        let name = whole(&spell(lost));
        let (level, message) = match &lost.check {
            Some(check) if check.before.iter().all(|tool| is_kept(tool, check)) => {
                (Minor, format!("another constraint now makes the check of {name}"))
            }
            Some(_) | None => (Major, format!("removes the constraint {name}")),
        };
        found.add(level, &lost.at, spell(lost), Value::Null, message);
    }
    for gained in alignment.added().map(|at| &new[at]) {
        found.add(
            Minor,
            &gained.at,
            Value::Null,
            spell(gained),
            format!("adds the constraint {}", whole(&spell(gained))),
        );
    }
    for (was, is) in alignment.pairs() {
        let (from, to) = (&old[was], &new[is]);
        found.setting(Patch, to.at.key("id"), "the constraint id", from.id.clone().into(), to.id.clone().into());
        let [old_tools, new_tools] = [from, to].map(|it| it.check.as_ref().map(tools).unwrap_or_default());
        if let Some(check) = &from.check {
            let lost: Vec<_> = old_tools.difference(&new_tools).copied().collect();
            if !lost.is_empty() {
                let (level, verb) = if lost.iter().all(|tool| is_kept(tool, check)) {
                    (Minor, "another constraint now checks")
                } else {
                    (Major, "no longer checks")
                };
                found.add(level, &to.at, check_of(from), check_of(to), format!("{verb} {}", quote_check(check, &lost)));
            }
        }
        if let Some(check) = &to.check {
            let gained: Vec<_> = new_tools.difference(&old_tools).copied().collect();
            if !gained.is_empty() {
                let message = format!("now checks {}", quote_check(check, &gained));
                found.add(Minor, &to.at, check_of(from), check_of(to), message);
            }
        }
        let shared = list(old_tools.intersection(&new_tools).map(|tool| quote(tool)));
        match (&from.check, &to.check) {
            (Some(old), Some(new)) if !shared.is_empty() => {
                let subject = format!("the constraint on {shared}");
                let (old, new) = (Condition(&old.require, before), Condition(&new.require, after));
                condition::diff(to.at.key("require"), &subject, Role::Guard, old, new, found);
                prose::diff_text(to.at.key("text"), &subject, &from.text, &to.text, found);
            }
            _ => prose::diff_constraint(&to.at, &old_texts[was], &new_texts[is], found),
        }
    }
}

/// Their order in `before` means nothing.
fn tools(check: &Check) -> BTreeSet<&str> {
    check.before.iter().map(String::as_str).collect()
}

fn quote_check(check: &Check, tools: &[&str]) -> String {
    format!("{} before {}", whole(&check.require.canonical()), list(tools.iter().map(|tool| quote(tool))))
}

fn check_of(constraint: &Constraint) -> Option<String> {
    constraint.check.as_ref().map(|check| format!("{} before {}", check.require.canonical(), list(tools(check))))
}

fn spell(constraint: &Constraint) -> String {
    if constraint.text.is_empty() { check_of(constraint).unwrap_or_default() } else { constraint.text.clone() }
}
