//! Changes to what a caller must supply.

use serde_json::Value;

use super::Changes;
use super::Level::{Major, Minor, Patch};
use crate::skill::Skill;
use crate::skill::inputs::Inputs;

pub(super) fn diff(before: &Skill, after: &Skill, found: &mut Changes) {
    let [old, new] = [before, after].map(Inputs::of);
    let required: Vec<_> = new.required.iter().copied().filter(|name| !old.may_require(name)).collect();
    let optional: Vec<_> = new.optional.iter().copied().filter(|name| !old.knows(name)).collect();
    let dropped: Vec<_> = before.inputs.iter().flatten().map(String::as_str).filter(|name| !new.knows(name)).collect();
    if before.inputs.is_some() != after.inputs.is_some() && required.is_empty() && dropped.is_empty() {
        let message = if after.inputs.is_some() { "declares its inputs" } else { "no longer declares its inputs" };
        let [old, new] = [before, after].map(|skill| Value::from(skill.inputs.clone()));
        found.add(Patch, "inputs", old, new, message.into());
    }
    found.gained(Major, "inputs", "required input", required);
    found.gained(Minor, "inputs", "optional input", optional);
    found.lost(Minor, "inputs", "input", dropped);
}
