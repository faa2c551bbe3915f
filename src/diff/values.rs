//! The differences between two JSON values, each at the deepest place that tells it.

use serde_json::Value;

use super::show;
use crate::document::Pointer;
use crate::report::phrase::{list, shorten};
use crate::skill::expression::equal;

#[derive(Debug, Clone, PartialEq)]
pub struct ValueDifference {
    /// Such as `search.threshold`. Empty where it is about the whole.
    pub path: String,
    pub before: Value,
    pub after: Value,
    pub message: String,
    pub(super) kind: DifferenceKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum DifferenceKind {
    Gained,
    Lost,
    Changed,
}

impl ValueDifference {
    pub(super) fn of_whole(message: impl Into<String>) -> Self {
        Self {
            path: String::new(),
            before: Value::Null,
            after: Value::Null,
            message: message.into(),
            kind: DifferenceKind::Changed,
        }
    }
}

/// `is_set` says whether the order of the list at a place means nothing.
pub(super) fn differences(old: &Value, new: &Value, is_set: fn(&Pointer) -> bool) -> Vec<ValueDifference> {
    let mut walk = ValueWalk { is_set, found: Vec::new() };
    walk.compare(&Pointer::root(), Some(old), Some(new));
    walk.found
}

struct ValueWalk {
    is_set: fn(&Pointer) -> bool,
    found: Vec<ValueDifference>,
}

impl ValueWalk {
    fn compare(&mut self, at: &Pointer, old: Option<&Value>, new: Option<&Value>) {
        let name = shorten(&at.to_string(), 120);
        let (kind, message) = match (old, new) {
            (None, None) => return,
            (Some(old), Some(new)) if equal(old, new) => return,
            (None | Some(Value::Object(_)), None | Some(Value::Object(_))) => return self.compare_maps(at, old, new),
            (None | Some(Value::Array(_)), None | Some(Value::Array(_))) if (self.is_set)(at) => {
                return self.compare_sets(at, &name, old, new);
            }
            (Some(Value::Array(old)), Some(Value::Array(new))) if old.len() == new.len() => {
                for (position, (old, new)) in old.iter().zip(new).enumerate() {
                    self.compare(&at.index(position), Some(old), Some(new));
                }
                return;
            }
            (None, Some(new)) => (DifferenceKind::Gained, format!("sets {name} to {}", show(new))),
            (Some(old), None) => (DifferenceKind::Lost, format!("drops {name} (was {})", show(old))),
            (Some(old), Some(new)) => (DifferenceKind::Changed, format!("{name} {} → {}", show(old), show(new))),
        };
        self.add(at, old, new, kind, message);
    }

    fn compare_maps(&mut self, at: &Pointer, old: Option<&Value>, new: Option<&Value>) {
        let [old, new] = [old, new].map(|side| side.and_then(Value::as_object));
        for (key, value) in old.into_iter().flatten() {
            self.compare(&at.key(key), Some(value), new.and_then(|new| new.get(key)));
        }
        for (key, value) in new.into_iter().flatten() {
            if !old.is_some_and(|old| old.contains_key(key)) {
                self.compare(&at.key(key), None, Some(value));
            }
        }
    }

    fn compare_sets(&mut self, at: &Pointer, name: &str, old: Option<&Value>, new: Option<&Value>) {
        for (these, those, kind, verb) in
            [(old, new, DifferenceKind::Lost, "loses"), (new, old, DifferenceKind::Gained, "gains")]
        {
            let [these, those] =
                [these, those].map(|side| side.and_then(Value::as_array).map(Vec::as_slice).unwrap_or_default());
            let only_here = list(these.iter().filter(|item| !those.contains(item)).map(show));
            if !only_here.is_empty() {
                self.add(at, old, new, kind, format!("{name} {verb} {}", shorten(&only_here, 400)));
            }
        }
    }

    fn add(&mut self, at: &Pointer, old: Option<&Value>, new: Option<&Value>, kind: DifferenceKind, message: String) {
        let [before, after] = [old, new].map(|side| Value::from(side.cloned()));
        self.found.push(ValueDifference { path: at.to_string(), before, after, message, kind });
    }
}
