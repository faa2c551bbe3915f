//! Constraints, in any order: those that replay checks, and those that only the model reads.

use serde_json::Value;

use super::Changes;
use super::Level::{Major, Minor};
use super::align::Alignment;
use super::condition::{self, Condition};
use super::prose::{self, Sentence};
use crate::report::phrase::quote;
use crate::skill::{Constraint, Skill};

pub(super) fn diff(before: &Skill, after: &Skill, found: &mut Changes) {
    let (old, new) = (&before.constraints, &after.constraints);
    let [old_texts, new_texts] = [old, new].map(|all| all.iter().map(|it| Sentence::new(&it.text)).collect::<Vec<_>>());
    let mut alignment = Alignment::new(old.len(), new.len());
    let keys: [fn(&Constraint) -> Option<String>; 4] = [
        |it| Some(format!("{:?} {}", check_of(it), it.text)),
        check_of,
        |it| Some(it.text.clone()).filter(|text| !text.is_empty()),
        |it| Some(it.check.as_ref()?.before.join(", ")),
    ];
    keys.iter().for_each(|key| alignment.pair_by(|at| key(&old[at]), |at| key(&new[at])));
    prose::pair_alike(&old_texts, &new_texts, &mut alignment);

    for lost in alignment.removed().map(|at| &old[at]) {
        found.add(Major, &lost.at, spell(lost), Value::Null, format!("removes the constraint {}", quote(&spell(lost))));
    }
    for gained in alignment.added().map(|at| &new[at]) {
        found.add(
            Minor,
            &gained.at,
            Value::Null,
            spell(gained),
            format!("adds the constraint {}", quote(&spell(gained))),
        );
    }
    for (was, is) in alignment.pairs() {
        let (from, to) = (&old[was], &new[is]);
        match (&from.check, &to.check) {
            (Some(old), Some(new)) if old.before == new.before => {
                let subject = format!("the constraint on {}", quote(&new.before.join(", ")));
                let (old, new) = (Condition(&old.require, before), Condition(&new.require, after));
                condition::diff(to.at.key("require"), &subject, true, old, new, found);
                prose::diff_text(to.at.key("text"), &subject, &from.text, &to.text, found);
                continue;
            }
            (Some(old), _) => {
                let message = format!(
                    "no longer checks {} before {}",
                    quote(&old.require.canonical()),
                    quote(&old.before.join(", "))
                );
                found.add(Major, &to.at, check_of(from), check_of(to), message);
            }
            (None, Some(new)) => {
                let message =
                    format!("now checks {} before {}", quote(&new.require.canonical()), quote(&new.before.join(", ")));
                found.add(Minor, &to.at, Value::Null, check_of(to), message);
            }
            (None, None) => {}
        }
        prose::diff_rule(&to.at, "constraint", &old_texts[was], &new_texts[is], found);
    }
}

fn check_of(constraint: &Constraint) -> Option<String> {
    constraint.check.as_ref().map(|check| format!("{} before {}", check.require.canonical(), check.before.join(", ")))
}

fn spell(constraint: &Constraint) -> String {
    check_of(constraint).filter(|_| constraint.text.is_empty()).unwrap_or_else(|| constraint.text.clone())
}
