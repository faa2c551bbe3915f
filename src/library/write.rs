//! Writes that leave the old file or the new one, whole, whatever happens to the process.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use super::lock;
use super::mode::Mode;
use crate::report::{Error, Result};

const TEMPORARY_PREFIX: &str = ".skillbook-";

/// The right to change the release state, or the candidates. The system frees it when the process ends, however it ends.
pub struct Lock(#[expect(dead_code, reason = "held for their locks")] Vec<File>);

impl Lock {
    /// Waits for the lock on a folder, then for the lock on a file. Either of the two is enough.
    ///
    /// Locking a folder needs no right to write, and outlasts a deleted cache. Older releases lock only the file, and
    /// Windows cannot lock a folder.
    pub(super) fn wait_for(folder: &Path, file: &Path) -> Result<Self> {
        let on_folder = lock::wait_for_existing(folder).ok();
        let on_file = lock::wait_for(file).or_else(|cause| lock::wait_for_existing(file).map_err(|_| cause));
        match (on_folder, on_file) {
            (None, Err(cause)) => Err(Error::io("lock", file, &cause)),
            (on_folder, on_file) => Ok(Self(on_folder.into_iter().chain(on_file).collect())),
        }
    }
}

/// Removes the temporary files that killed writers left in a folder. A living writer would hold the lock.
pub(super) fn remove_temporary_files(folder: &Path, _lock: &Lock) {
    let Ok(entries) = fs::read_dir(folder) else { return };
    for entry in entries.flatten() {
        if entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX) {
            fs::remove_file(entry.path()).ok();
        }
    }
}

/// Whether a write waits for the disk.
#[derive(Clone, Copy)]
pub enum Durability {
    Durable,
    /// For a file that can be made again.
    Derived,
}

/// Fills a temporary file beside `path`, and renames it to that. The folder must exist.
pub fn atomically(
    path: &Path,
    mode: Mode,
    durability: Durability,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let mut name = tempfile::Builder::new();
    match durability {
        Durability::Durable => name.prefix(TEMPORARY_PREFIX),
        // No lock covers these, so `remove_temporary_files` must not take them.
        Durability::Derived => name.suffix(".tmp"),
    };
    let mut temporary = name.make_in(path.parent().unwrap_or(path), |path| mode.create(path))?;
    fill(temporary.as_file_mut())?;
    if let Durability::Durable = durability {
        temporary.as_file().sync_all()?;
    }
    temporary.persist(path)?;
    Ok(())
}

/// Creates or replaces a file atomically, keeping its mode and any link to it.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        create_parent(&target)?;
        atomically(&target, Mode::PLAIN, Durability::Durable, |file| {
            if let Ok(old) = fs::metadata(&target) {
                file.set_permissions(old.permissions())?;
            }
            file.write_all(bytes)
        })?;
        // Makes the rename durable where a folder can be opened, which is not everywhere.
        File::open(target.parent().unwrap_or(&target)).and_then(|folder| folder.sync_all()).ok();
        Ok(())
    };
    write().map_err(|cause| Error::io("write", path, &cause))
}

/// Like `replace_file`, for a file that can be made again.
pub fn replace_derived_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        create_parent(path)?;
        atomically(path, Mode::PLAIN, Durability::Derived, |file| file.write_all(bytes))
    };
    write().map_err(|cause| Error::io("write", path, &cause))
}

/// Writes a file that must not exist yet.
pub fn create_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let create = || {
        create_parent(path)?;
        File::create_new(path)?.write_all(bytes)
    };
    create().map_err(|cause| Error::io("create", path, &cause))
}

pub fn create_parent(path: &Path) -> io::Result<()> {
    match path.parent() {
        Some(folder) => fs::create_dir_all(folder),
        None => Ok(()),
    }
}

/// Creates a folder that git ignores without any help from the user's own .gitignore.
pub fn create_ignored_folder(folder: &Path) -> Result<()> {
    let marker = folder.join(".gitignore");
    if marker.exists() {
        return Ok(());
    }
    let created = fs::create_dir_all(folder).and_then(|()| fs::write(marker, "*\n"));
    created.map_err(|cause| Error::io("create", folder, &cause))
}

/// Like `create_ignored_folder`, for a folder that only its owner may enter.
pub fn create_private_folder(folder: &Path) -> Result<()> {
    if folder.join(".gitignore").exists() {
        return Ok(());
    }
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(|cause| Error::io("create", folder, &cause))?;
    create_ignored_folder(folder)
}
