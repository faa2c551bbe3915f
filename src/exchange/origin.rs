//! imports.jsonl: a line for each import of a skill, which says where it came from.

use std::path::{Path, PathBuf};

use semver::Version;
use serde::{Deserialize, Serialize};

use crate::library::files::SkillFile;
use crate::library::write::replace_file;
use crate::library::{Definition, Library};
use crate::report::{Error, Result};
use crate::trace::Lines;

/// A stored format. The first release wrote `version`, and for a git source `url`, `commit` and `path`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ImportOrigin {
    /// In place, where all skills share one file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skill: Option<String>,
    /// In a tree, the version that it became.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// Of the skill's folder in the source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Of the files as they were imported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
}

impl ImportOrigin {
    /// The origin of the skill's last import.
    pub fn of(library: &Library, name: &str) -> Result<Option<Self>> {
        let Some(definition) = library.versions_of(name).last() else { return Ok(None) };
        let file = file(library, &definition.folder);
        if !file.exists() {
            return Ok(None);
        }
        let mut last = None;
        for line in Lines::open(&file)? {
            let origin: Self = line?.parse()?;
            if origin.skill.as_ref().is_none_or(|skill| skill == name) {
                last = Some(origin);
            }
        }
        Ok(last)
    }

    /// Whether `update` would look in the same place for both.
    pub fn has_same_source(&self, other: &Self) -> bool {
        self.url == other.url && self.reference == other.reference && self.path == other.path
    }

    /// `folder` is the skill's, in the library.
    pub fn record(&self, library: &Library, folder: &Path) -> Result<()> {
        let path = file(library, folder);
        let mut log = if path.exists() { SkillFile::read(&path)?.bytes } else { Vec::new() };
        if !log.is_empty() && !log.ends_with(b"\n") {
            log.push(b'\n');
        }
        serde_json::to_writer(&mut log, self).map_err(|cause| Error::new(cause.to_string()))?;
        log.push(b'\n');
        replace_file(&path, &log)
    }
}

/// In place it is in the root, since whatever is in a skill's folder is part of the skill.
fn file(library: &Library, folder: &Path) -> PathBuf {
    let parent = if library.layout.is_tree() { folder } else { &library.layout.root };
    parent.join(Definition::IMPORT_LOG)
}
