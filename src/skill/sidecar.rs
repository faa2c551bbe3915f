//! SKILL.skillbook.yaml: the fields of a skill for which the front matter of its SKILL.md has no place.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{markdown, written};
use crate::document::{Document, Pointer, Problem, ProblemKind, Shape};
use crate::report::Error;
use crate::report::phrase::quote;

pub const FILE_NAME: &str = "SKILL.skillbook.yaml";

pub const KEYS: [&str; 7] = ["triggers", "constraints", "params", "priority", "persistent", "tags", "next_skills"];

pub static SHAPE: Shape<Fields> = Shape::new();

/// The other fields of the SKILL.md beside this file.
#[derive(Deserialize, JsonSchema, Default)]
#[schemars(deny_unknown_fields, title = "skillbook fields of a SKILL.md")]
pub struct Fields {
    /// When the skill applies, beyond its description. A plain list makes each phrase both a keyword and an example.
    triggers: Option<written::TriggerForm>,
    /// Rules for the model, as text or in a form that is checked before each call.
    #[serde(default)]
    constraints: Vec<written::Constraint>,
    /// Business values, stated once and read as `params.x`.
    #[serde(default)]
    params: Map<String, Value>,
    /// The higher wins when two skills claim one input.
    #[serde(default)]
    priority: i64,
    /// Always loaded; does not compete for inputs.
    #[serde(default)]
    persistent: bool,
    /// Labels for selecting skills.
    #[serde(default)]
    tags: Vec<String>,
    /// Likely follow-ups.
    #[serde(default)]
    next_skills: Vec<String>,
}

impl Fields {
    pub(super) fn add_to(self, definition: &mut written::Definition) {
        definition.triggers = self.triggers;
        definition.constraints = self.constraints;
        definition.params = self.params;
        definition.priority = self.priority;
        definition.persistent = self.persistent;
        definition.tags = self.tags;
        definition.next_skills = self.next_skills;
    }
}

/// The fields, or nothing once `problems` has gained a fatal one.
pub(super) fn read(document: &Document, problems: &mut Vec<Problem>) -> Option<Fields> {
    let mut value = match document.parse(problems) {
        Ok(Value::Null) => return Some(Fields::default()),
        Ok(value) => value,
        Err(error) => {
            problems.push(Problem::new(ProblemKind::Unreadable, error));
            return None;
        }
    };
    if let Value::Object(members) = &mut value {
        members.retain(|key, _| {
            let Some(hint) = proper_place(key) else { return true };
            let error = Error::new(format!("{} does not belong in {FILE_NAME}", quote(key))).hint(hint);
            problems.push(Problem::new(ProblemKind::Schema, error.at(document.locate_key(&Pointer::root().key(key)))));
            false
        });
    }
    let mut shape_problems = Vec::new();
    let fields = SHAPE.read(value, document, &Pointer::root(), &mut shape_problems);
    // Passing over a misspelt `constraints` would leave the skill unconstrained, so here an unknown key is fatal.
    problems.extend(shape_problems.into_iter().map(|problem| Problem::new(ProblemKind::Schema, problem.error)));
    fields
}

/// What to do with a key that a skill may have, but not in this file.
fn proper_place(key: &str) -> Option<&'static str> {
    match key {
        "instructions" => Some("move the text to the body of SKILL.md"),
        "steps" | "inputs" | "requires" | "fallback" => {
            Some("say it in the body of SKILL.md, or write the whole skill in JSON or YAML")
        }
        _ if markdown::KEYS.iter().any(|(known, _)| *known == key) => Some("move it to the front matter of SKILL.md"),
        _ => None,
    }
}

/// Which of a skill's two files holds the value at `at`.
pub(super) fn holder<'a>(main: &'a Document, sidecar: Option<&'a Document>, at: &Pointer) -> &'a Document {
    let top_key = at.as_str().split('/').nth(1).unwrap_or_default();
    match sidecar {
        Some(sidecar) if KEYS.contains(&top_key) && sidecar.has(&Pointer::root().key(top_key)) => sidecar,
        _ => main,
    }
}
