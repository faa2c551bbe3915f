//! The files of one SKILL.md skill, in memory.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::document::MIB;
use crate::library::files::{File, Files};
use crate::library::hash;
use crate::library::mode::Mode;
use crate::report::{Error, Result, display_path};

const MAX_BYTES: u64 = 256 * MIB;
const MAX_FILES: usize = 20_000;

/// By path, relative to the skill's folder.
pub type Bundle = BTreeMap<PathBuf, File>;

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

/// What tells two files apart. Line ends don't, since git may have changed them in either checkout.
pub fn digest(file: &File) -> (String, bool) {
    (hash::of_file(&file.bytes), file.mode.is_runnable())
}

/// Atomically. The copy is open to nobody who could not read the original, or the file that it replaces.
pub fn write(file: &File, path: &Path) -> Result<()> {
    let write = || -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mode = fs::metadata(path).map_or(file.mode, |old| file.mode.no_wider_than(Mode::of(&old)));
        let mut temporary = tempfile::Builder::new().prefix(".skillbook-").make_in(folder, |path| mode.create(path))?;
        temporary.as_file_mut().write_all(&file.bytes)?;
        temporary.as_file().sync_all()?;
        Ok(temporary.persist(path).map(drop)?)
    };
    write().map_err(|cause| Error::io("write", path, &cause))
}
