//! The files of a new skill, and of a skill's next version.

use std::fs;
use std::path::{Path, PathBuf};

use semver::Version;
use serde_json::json;

use super::files::Files;
use super::write::{create_file, create_parent};
use super::{Definition, Library};
use crate::document::Syntax;
use crate::report::phrase::quote;
use crate::report::{Error, Result, display_path};

const MAX_NAME_CHARS: usize = 64;

/// Refuses a name that is not a plain folder name on every system.
pub fn require_folder_name(name: &str) -> Result<()> {
    let is_plain =
        name.starts_with(char::is_alphanumeric) && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit()).to_ascii_lowercase();
    let is_device = match stem.as_str() {
        "con" | "prn" | "aux" | "nul" => stem.len() == name.len(),
        "com" | "lpt" => stem.len() + 1 == name.len(),
        _ => false,
    };
    if is_plain && !is_device && name.chars().count() <= MAX_NAME_CHARS {
        return Ok(());
    }
    let hint = format!("use up to {MAX_NAME_CHARS} letters, digits, `_` and `-`, and no Windows device name");
    Err(Error::new(format!("{} cannot be a skill's name", quote(name))).hint(hint))
}

impl Library {
    /// Writes a small skill that works, and a scenario for it. Gives the paths.
    pub fn scaffold(&self, name: &str, version: &Version) -> Result<Vec<PathBuf>> {
        self.layout.require_versioned()?;
        require_folder_name(name)?;
        if self.name_of(name).is_ok() {
            let error = Error::new(format!("{} exists already", quote(name)));
            return Err(error.hint(format!("start its next version with `skillbook new {name} --from`")));
        }
        let words = name.replace(['_', '-'], " ");
        let description = format!("Use when asked for {words}.");
        if self.layout.is_in_place() {
            let file = self.layout.home().join(name).join("SKILL.md");
            let text = format!("---\nname: {}\ndescription: {}\n---\n\n# {words}\n", json!(name), json!(description));
            require_absent(&file)?;
            create_file(&file, text.as_bytes())?;
            return Ok(vec![file]);
        }
        let skill = json!({
            "name": name,
            "version": version,
            "description": description,
            "triggers": {"keywords": [words], "examples": [], "exclusions": []},
            "inputs": [],
            "steps": [{"id": "answer", "type": "reply", "message": format!("This is {words}.")}],
        });
        let scenario = format!(
            "- id: {}\n  input: {}\n  expect:\n    skill: {}\n    tools: []\n    outcome: completed\n",
            json!(format!("{name}-answers")),
            json!(format!("I need {words}")),
            json!(name),
        );
        let files = [
            (self.layout.definitions().join(name).join(format!("v{version}.json")), format!("{skill:#}\n")),
            (self.layout.scenarios().join(format!("{name}.yaml")), scenario),
        ];
        for (path, _) in &files {
            require_absent(path)?;
        }
        for (path, text) in &files {
            create_file(path, text.as_bytes())?;
        }
        Ok(files.into_iter().map(|(path, _)| path).collect())
    }

    /// The highest version that the skill has or ever had.
    pub fn highest_version(&self, name: &str) -> Option<&Version> {
        let recorded =
            self.releases(name).into_iter().flat_map(|releases| releases.released.keys().chain(&releases.withdrawn));
        self.versions_of(name).iter().map(|definition| &definition.version).chain(recorded).max()
    }

    /// The next minor version.
    pub fn next_version(&self, name: &str) -> Version {
        match self.highest_version(name) {
            Some(highest) => Version::new(highest.major, highest.minor.saturating_add(1), 0),
            None => Version::new(1, 0, 0),
        }
    }

    /// Copies a version under a new number, with its comments and layout. Gives the new definition's path.
    pub fn copy_version(&self, from: &Definition, version: &Version) -> Result<PathBuf> {
        if self.layout.is_in_place() {
            let error =
                Error::new(format!("the folder of {} is its draft, so there is nothing to copy", quote(&from.name)));
            return Err(error.hint(format!("edit {}, commit, and `skillbook promote` it", display_path(&from.folder))));
        }
        self.layout.require_versioned()?;
        let name = &from.name;
        if self.definition(name, version).is_some()
            || self.releases(name).is_some_and(|releases| releases.was_released(version))
        {
            let error = Error::new(format!("{} exists already", quote(&format!("{name}@{version}"))));
            return Err(error.hint(format!("{} is free", self.next_version(name))));
        }
        let text = text_with_version(from, version)?;

        let Some(bundle) = from.bundle() else {
            let extension = from.path.extension().unwrap_or_default().to_string_lossy();
            let path = from.folder.join(format!("v{version}.{extension}"));
            create_file(&path, text.as_bytes())?;
            return Ok(path);
        };
        let folder = from.folder.join(format!("v{version}"));
        require_absent(&folder)?;
        let path = folder.join(from.path.file_name().unwrap_or_default());
        for file in Files::of(&from.path)?.hashed_paths().iter().filter(|file| folder.join(file) != path) {
            let copy = folder.join(file);
            let copied = create_parent(&copy).and_then(|()| fs::copy(bundle.join(file), &copy));
            copied.map_err(|cause| Error::io("create", &copy, &cause))?;
        }
        create_file(&path, text.as_bytes())?;
        Ok(path)
    }
}

/// The definition's text, with the version that it declares, if any, replaced.
fn text_with_version(from: &Definition, version: &Version) -> Result<String> {
    let skill = from.usable()?;
    let mut text = skill.document.source.text.clone();
    let written = skill.document.value()?;
    let own_keys =
        if Syntax::of(&from.path).is_some() { &["/version"][..] } else { &["/metadata/version", "/version"] };
    if let Some(&at) = own_keys.iter().find(|at| written.pointer(at).is_some_and(|value| !value.is_null())) {
        text.replace_range(skill.locate(&at.into()).span, &json!(version).to_string());
    }
    Ok(text)
}

fn require_absent(path: &Path) -> Result<()> {
    if path.exists() {
        Err(Error::new(format!("{} exists already", display_path(path))).hint("move it away first"))
    } else {
        Ok(())
    }
}
