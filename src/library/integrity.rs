//! What a version's hash covers, and whether a release still has the hash that was recorded for it.

use std::collections::BTreeMap;
use std::path::Path;

use super::files::Files;
use super::hash::{covered_by, of_files, of_json, portable};
use super::{Definition, Library};
use crate::document::{Document, Syntax, read_source};
use crate::report::phrase::quote;
use crate::report::{Error, Result, display_path};
use crate::skill::{MAX_DEFINITION_BYTES, sidecar};

impl Definition {
    /// Hashes the content as written. Layout, key order, line ends and our defaults do not count.
    pub fn hash(&self) -> Result<String> {
        match (Syntax::of(&self.path), &self.skill) {
            (Some(_), Some(skill)) => of_json(skill.document.value()?),
            (Some(syntax), None) => {
                of_json(Document::new(read_source(&self.path, MAX_DEFINITION_BYTES)?, syntax).value()?)
            }
            (None, _) => of_files(&Files::of(&self.path)?),
        }
    }

    /// Whether it is what was released with this hash. Comparing with `hash` would miss the releases whose hash covers
    /// files that no longer count.
    pub fn has_hash(&self, recorded: &str) -> Result<bool> {
        match self.bundle() {
            Some(_) => Ok(covered_by(recorded, &self.path)?.is_some()),
            None => Ok(self.hash()? == recorded),
        }
    }

    /// The content of each file that comes with a SKILL.md, by its path from there. A nested skill keeps its own.
    /// The sidecar is part of the definition, and so not among them.
    pub fn bundled_files(&self) -> Result<BTreeMap<String, Vec<u8>>> {
        if self.bundle().is_none() {
            return Ok(BTreeMap::new());
        }
        let files = Files::of(&self.path)?;
        let (skills, others): (Vec<_>, Vec<_>) =
            files.hashed_paths().into_iter().partition(|file| file.file_name() == self.path.file_name());
        let nested: Vec<_> =
            skills.iter().filter_map(|file| file.parent()).filter(|folder| *folder != Path::new("")).collect();
        let own = others.iter().filter(|file| !nested.iter().any(|inner| file.starts_with(inner)));
        let own = own.filter(|file| *file != Path::new(sidecar::FILE_NAME));
        own.map(|file| Ok((display_path(file), portable(&files.read(file)?.bytes).into_owned()))).collect()
    }
}

impl Library {
    /// The definition's hash, unless it was released with another.
    pub fn confirm_unedited(&self, definition: &Definition) -> Result<String> {
        definition.usable()?;
        let released = self.releases(&definition.name).and_then(|releases| releases.released.get(&definition.version));
        let Some(released) = released else { return definition.hash() };
        if definition.has_hash(released)? {
            return Ok(released.clone());
        }
        let error = Error::new(format!("{} was edited after its release", quote(&definition.label())));
        Err(error.hint("restore it from git, and put the change in a new version").at(definition.location()))
    }

    /// The error for a file that can be read, but is no longer what was released.
    pub fn edit_of(&self, definition: &Definition) -> Option<Error> {
        if definition.skill.is_some() { self.confirm_unedited(definition).err() } else { None }
    }
}
