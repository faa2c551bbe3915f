//! The files of one SKILL.md skill, in memory.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::library::files::{Files, SkillFile};
use crate::library::hash;
use crate::library::limits::{MAX_BYTES, MAX_FILES};
use crate::report::{Error, Result, display_path};

/// By path, relative to the skill's folder.
pub type Bundle = BTreeMap<PathBuf, SkillFile>;

pub fn read(files: &Files) -> Result<Bundle> {
    if files.size() > MAX_BYTES || files.paths().count() > MAX_FILES {
        let message = format!("{} holds more than the limit of 256 MiB or 20,000 files", display_path(files.folder()));
        return Err(Error::new(message).hint("move what the skill does not need out of its folder"));
    }
    if let Some(path) = files.paths().find(|path| path.to_str().is_none()) {
        let message = format!("the name of {} is not UTF-8", display_path(&files.folder().join(path)));
        return Err(Error::new(message).hint("rename it"));
    }
    files.paths().map(|path| Ok((path.into(), files.read(path)?))).collect()
}

/// A file's hash, and whether it is runnable. Line ends are ignored, since git may have changed them in a checkout.
pub fn digest(file: &SkillFile) -> (String, bool) {
    (hash::of_file(&file.bytes), file.mode.is_runnable())
}

/// The hash that a release of these files would have.
pub fn hash(files: &Bundle) -> Result<String> {
    hash::of_folder(files.iter().map(|(path, file)| (display_path(path), hash::of_file(&file.bytes))).collect())
}
