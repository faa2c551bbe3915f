//! registry.json: the index that agents read, derived from the state and the definitions.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::state::MAX_STATE_BYTES;
use super::{Library, Releases, State};
use crate::document::{Document, Syntax, read_source};
use crate::report::{Result, display_path};

impl Library {
    /// What registry.json holds now.
    pub fn stored_registry(&self) -> Result<Value> {
        Document::new(read_source(&self.layout.registry_file(), MAX_STATE_BYTES)?, Syntax::Json).value()
    }

    /// What registry.json should hold for this state.
    pub fn registry(&self, state: &State) -> Value {
        let stored = std::cell::LazyCell::new(|| self.stored_registry().unwrap_or_default());
        let folder = self.layout.state_folder();
        let entries = state.skills.iter().filter_map(|(name, releases)| {
            let definition = self.definition(name, releases.live().next()?);
            // A rollback must not wait for other skills' files to be repaired, nor blank their entries.
            let (description, triggers) = match definition.and_then(|definition| definition.skill.as_ref()) {
                Some(skill) => (json!(skill.description), json!(skill.triggers)),
                None => (stored[name]["description"].clone(), stored[name]["triggers"].clone()),
            };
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

    fn released_paths(&self, name: &str, releases: &Releases, from: &Path) -> Map<String, Value> {
        let usable = |version| releases.was_released(version) && !releases.withdrawn.contains(version);
        let definitions = self.versions_of(name).iter().rev().filter(|definition| usable(&definition.version));
        let relative = |path: &Path| match path.strip_prefix(from) {
            Ok(inside) => display_path(inside),
            Err(_) => {
                let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
                display_path(&pathdiff::diff_paths(real(path), real(from)).unwrap_or_else(|| path.into()))
            }
        };
        definitions.map(|definition| (definition.version.to_string(), relative(&definition.path).into())).collect()
    }
}
