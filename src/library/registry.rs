//! registry.json: the index that agents read, derived from the state and the definitions.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::state_text::MAX_STATE_BYTES;
use super::{Definition, Library, Releases, State};
use crate::document::{Document, Syntax, read_source};
use crate::report::{Result, display_path};

impl Library {
    /// What registry.json holds now.
    pub fn stored_registry(&self) -> Result<Value> {
        Document::new(read_source(&self.layout.registry_file(), MAX_STATE_BYTES)?, Syntax::Json).value()
    }

    /// What registry.json should hold for this state, given what it holds now.
    pub fn registry(&self, state: &State, stored: &Value) -> Value {
        let folder = self.layout.state_folder();
        let entries = state.skills.iter().filter_map(|(name, releases)| {
            let definition = self.definition(name, releases.live().next()?);
            let (description, triggers) = self.summary(definition, releases, &stored[name]);
            let mut entry = json!({
                "description": description,
                "triggers": triggers,
                "stable_version": releases.stable,
                "definitions": self.released_paths(name, releases, folder),
            });
            if let Some(canary) = &releases.canary {
                entry["canary"] = json!(canary);
            }
            Some((name.clone(), entry))
        });
        Value::Object(entries.collect())
    }

    /// The description and triggers. Where the file is broken, gone or edited, agents keep those that they have.
    fn summary(&self, definition: Option<&Definition>, releases: &Releases, stored: &Value) -> (Value, Value) {
        let kept = || (stored["description"].clone(), stored["triggers"].clone());
        let Some(definition) = definition else { return kept() };
        let Some(skill) = &definition.skill else { return kept() };
        let description = json!(skill.description);
        let triggers = json!(skill.triggers);
        let differs = description != stored["description"] || triggers != stored["triggers"];
        let is_same_release = stored.is_object() && stored["stable_version"] == json!(releases.stable);
        if differs && is_same_release && self.confirm_unedited(definition).is_err() {
            kept()
        } else {
            (description, triggers)
        }
    }

    fn released_paths(&self, name: &str, releases: &Releases, from: &Path) -> Map<String, Value> {
        let usable = |version| releases.was_released(version) && !releases.withdrawn.contains(version);
        if self.layout.is_in_place() {
            let trees = releases.trees.iter().filter(|(version, _)| usable(version));
            return trees.map(|(version, tree)| (version.to_string(), format!("{tree}:SKILL.md").into())).collect();
        }
        let definitions = self.versions_of(name).iter().rev().filter(|definition| usable(&definition.version));
        definitions
            .map(|definition| (definition.version.to_string(), path_from(from, &definition.path).into()))
            .collect()
    }
}

fn path_from(folder: &Path, path: &Path) -> String {
    if let Ok(inside) = path.strip_prefix(folder) {
        return display_path(inside);
    }
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    display_path(&pathdiff::diff_paths(real(path), real(folder)).unwrap_or_else(|| path.into()))
}
