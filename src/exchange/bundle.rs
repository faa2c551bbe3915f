//! The files of one SKILL.md skill, in memory.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::document::MIB;
use crate::library::discover::is_litter;
use crate::library::mode;
use crate::library::write::replace_file;
use crate::report::{Error, Result, display_path};

const MAX_BYTES: u64 = 256 * MIB;
const MAX_ENTRIES: usize = 20_000;

/// By path, relative to the skill's folder.
pub type Bundle = BTreeMap<PathBuf, File>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct File {
    pub bytes: Vec<u8>,
    pub runnable: bool,
}

/// Reads a folder. A link is read as what it points to; whatever `admits` refuses, by its real path, is left out.
pub fn read(folder: &Path, admits: &dyn Fn(&Path) -> bool, warnings: &mut Vec<Error>) -> Result<Bundle> {
    let mut entries = WalkDir::new(folder).follow_links(true).into_iter();
    let (mut bundle, mut size, mut seen) = (Bundle::new(), 0, 0);
    let mut leave_out =
        |path: &Path, why: &str| warnings.push(Error::new(format!("left out {}: {why}", display_path(path))));
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(cause) if cause.path().is_some_and(Path::is_symlink) => {
                leave_out(cause.path().unwrap_or(folder), "the link loops or leads nowhere");
                continue;
            }
            Err(cause) => return Err(Error::io("read", folder, &cause.into())),
        };
        let (path, kind) = (entry.path(), entry.file_type());
        let littered = entry.depth() > 0 && is_litter(entry.file_name());
        if littered || !path.canonicalize().is_ok_and(|real| admits(&real)) {
            if !littered && entry.path_is_symlink() {
                leave_out(path, "the link leads out of the source");
            }
            if kind.is_dir() {
                entries.skip_current_dir();
            }
            continue;
        }
        if entry.relative_path().to_str().is_none() {
            return Err(Error::new(format!("the name of {} is not UTF-8", display_path(path))).hint("rename it"));
        }
        seen += 1;
        size += entry.metadata().map_or(0, |metadata| metadata.len());
        if size > MAX_BYTES || seen > MAX_ENTRIES {
            let message = format!("{} holds more than the limit of 256 MiB or 20,000 files", display_path(folder));
            return Err(Error::new(message).hint("move what the skill does not need out of its folder"));
        }
        if kind.is_file() {
            bundle.insert(entry.relative_path().into(), File::read(path)?);
        }
    }
    Ok(bundle)
}

impl File {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || Ok(Self { bytes: fs::read(path)?, runnable: mode::is_runnable(&fs::metadata(path)?) });
        read().map_err(|cause| Error::io("read", path, &cause))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        replace_file(path, &self.bytes)?;
        mode::set_runnable(path, self.runnable).map_err(|cause| Error::io("write", path, &cause))
    }
}
