//! The record in an export's folder: which files export wrote, and for which library.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::document::{Document, MIB, Syntax, read_optional_source};
use crate::library::discover::hosts::EXPORT_RECORD;
use crate::library::write::replace_file;
use crate::report::{Error, Location, Result, display_path};

const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExportRecord {
    format: u32,
    /// For each folder, each file that we wrote and its hash. While a file is being replaced it has two.
    pub folders: BTreeMap<String, OwnedFiles>,
    /// For each folder, the way from the export to the library that wrote it. The first release kept none.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub libraries: BTreeMap<String, String>,
}

/// The hashes that each file may have, by its path in the folder.
pub type OwnedFiles = BTreeMap<String, BTreeSet<String>>;

/// Which library wrote a folder.
#[derive(PartialEq, Eq)]
pub enum WrittenBy {
    This,
    Other(PathBuf),
    /// It is no longer where it was, so it may be this one after a move.
    Gone,
    Unrecorded,
}

impl ExportRecord {
    pub fn new() -> Self {
        Self { format: FORMAT, folders: BTreeMap::new(), libraries: BTreeMap::new() }
    }

    pub fn read(target: &Path) -> Result<Self> {
        let path = target.join(EXPORT_RECORD);
        let Some(source) = read_optional_source(&path, 256 * MIB)? else { return Ok(Self::new()) };
        let value = Document::new(source, Syntax::Json).value()?;
        let refuse = |message: &str, hint: &str| Error::new(message).hint(hint).at(Location::of_file(&path));
        if value["format"].as_u64() > Some(FORMAT.into()) {
            return Err(refuse("a later release wrote this export", "upgrade skillbook"));
        }
        let record = serde_json::from_value(value).ok().filter(Self::is_sound);
        record.ok_or_else(|| refuse("the record of the last export is damaged", "delete it, and export with --force"))
    }

    /// Whether every path in it stays inside the export.
    fn is_sound(&self) -> bool {
        let stays_inside = |path: &String| {
            !path.is_empty() && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
        };
        self.folders.iter().all(|(name, owned)| super::folder_name(name) == *name && owned.keys().all(stays_inside))
    }

    pub fn save(&self, target: &Path, on_disk: &Self) -> Result<()> {
        if self == on_disk {
            return Ok(());
        }
        replace_file(&target.join(EXPORT_RECORD), format!("{:#}\n", serde_json::json!(self)).as_bytes())
    }

    /// Adds to the hashes that the folder's files may have.
    pub fn add_hashes(&mut self, folder: &str, files: &OwnedFiles) {
        for (path, hashes) in files {
            let owned = self.folders.entry(folder.into()).or_default();
            owned.entry(path.clone()).or_default().extend(hashes.clone());
        }
    }

    /// Whether export wrote this skill's folder.
    pub fn lists(folder: &Path) -> bool {
        let folder = real_path(folder);
        let Some((target, name)) = folder.parent().zip(folder.file_name()) else { return false };
        Self::read(target).is_ok_and(|record| record.folders.contains_key(&*name.to_string_lossy()))
    }

    /// `this` is the way to the library that asks.
    pub fn writer(&self, folder: &str, target: &Path, this: &str) -> WrittenBy {
        match self.libraries.get(folder) {
            None => WrittenBy::Unrecorded,
            Some(way) if way == this => WrittenBy::This,
            Some(way) => match target.join(way).canonicalize() {
                Ok(root) if root == real_path(&target.join(this)) => WrittenBy::This,
                Ok(root) => WrittenBy::Other(root),
                Err(_) => WrittenBy::Gone,
            },
        }
    }
}

/// The path from the export to the library. It is relative, so it holds in every clone of a repository that has both.
pub fn way(target: &Path, library: &Path) -> String {
    let library = real_path(library);
    display_path(&pathdiff::diff_paths(&library, real_path(target)).unwrap_or(library))
}

/// With links resolved, as far as the path exists.
fn real_path(path: &Path) -> PathBuf {
    let whole = std::path::absolute(Path::new(".").join(path)).unwrap_or_default();
    let resolve = |start: &Path| Some(start.canonicalize().ok()?.join(whole.strip_prefix(start).ok()?));
    whole.ancestors().find_map(resolve).unwrap_or_default().components().collect()
}
