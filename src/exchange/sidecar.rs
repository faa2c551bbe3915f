//! The SKILL.skillbook.yaml of an exported JSON or YAML skill: what its SKILL.md can only say in prose.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::document::yaml;
use crate::library::Library;
use crate::report::phrase::{self, quote};
use crate::report::{Error, Location, Result};
use crate::skill::template::fill_params;
use crate::skill::{CallCheck, RESERVED_NAMES, Skill, Triggers};

/// Nothing for a skill that has none of these fields.
pub fn text(skill: &Skill, library: &Library) -> Result<Option<String>> {
    let mut fields = Map::new();
    if skill.triggers != Triggers::default() {
        fields.insert("triggers".into(), json!(skill.triggers));
    }
    if skill.priority != 0 {
        fields.insert("priority".into(), skill.priority.into());
    }
    if skill.persistent {
        fields.insert("persistent".into(), true.into());
    }
    if !skill.tags.is_empty() {
        fields.insert("tags".into(), json!(skill.tags));
    }
    if !skill.next_skills.is_empty() {
        let names = skill.next_skills.iter().map(|name| exported_name(name, library));
        fields.insert("next_skills".into(), names.collect());
    }
    let params = params_read(skill);
    if !params.is_empty() {
        fields.insert("params".into(), params.into());
    }
    let constraints = constraints(skill);
    if !constraints.is_empty() {
        fields.insert("constraints".into(), constraints.into());
    }
    if fields.is_empty() {
        return Ok(None);
    }
    yaml::write(&Value::Object(fields)).map(Some)
}

/// Names the checkable constraints that the export of this skill states in prose only.
pub fn left_out(skill: &Skill) -> Option<Error> {
    let mut names = Vec::new();
    for constraint in &skill.constraints {
        if let Some(check) = &constraint.check
            && !stands_alone(check)
        {
            names.push(quote(constraint.id.as_ref().unwrap_or(&check.require.text)));
        }
    }
    if names.is_empty() {
        return None;
    }
    let message = format!(
        "the export of {} cannot check {}: a SKILL.md has no steps or inputs to read, so it is left as prose",
        skill.label(),
        phrase::list(names)
    );
    Some(Error::new(message).hint("to keep a check, have it read only `args`, `params`, `context` and `result()`"))
}

/// Other links that lead out are left behind with a warning, but a skill must not arrive without its constraints.
pub fn linked_outside(sidecar: &Path) -> Error {
    let error = Error::new("this link leads out of the source, and the skill is not whole without it");
    error.hint("replace the link with a copy of the file").at(Location::of_file(sidecar))
}

/// Whether it reads no variable of the flow.
fn stands_alone(check: &CallCheck) -> bool {
    let mut variables = check.require.variables();
    check.require.tree.is_ok() && variables.all(|variable| RESERVED_NAMES.contains(&variable.name.as_str()))
}

/// The constraints that can be checked without the flow. The SKILL.md already has the text of the others.
fn constraints(skill: &Skill) -> Vec<Value> {
    let mut kept = Vec::new();
    for constraint in &skill.constraints {
        let Some(check) = constraint.check.as_ref().filter(|check| stands_alone(check)) else { continue };
        let mut written = Map::new();
        if let Some(id) = &constraint.id {
            written.insert("id".into(), json!(id));
        }
        if !constraint.text.is_empty() {
            written.insert("text".into(), fill_params(&constraint.text, &skill.params).into());
        }
        written.insert("before".into(), json!(check.before));
        written.insert("require".into(), json!(check.require.text));
        kept.push(written.into());
    }
    kept
}

/// The params that the kept constraints read. The prose has the others filled in, so changing them would do nothing.
fn params_read(skill: &Skill) -> Map<String, Value> {
    let checks = skill.constraints.iter().flat_map(|constraint| &constraint.check).filter(|check| stands_alone(check));
    let mut params = Map::new();
    for variable in checks.flat_map(|check| check.require.variables()).filter(|variable| variable.name == "params") {
        let Some(name) = variable.field() else { return skill.params.clone() };
        if let Some(value) = skill.params.get(name) {
            params.insert(name.into(), value.clone());
        }
    }
    params
}

/// A SKILL.md is exported as it is, and so keeps its name.
fn exported_name(name: &str, library: &Library) -> String {
    match library.latest_of(name) {
        Some(definition) if definition.bundle().is_some() => name.into(),
        _ => super::slug(name),
    }
}
