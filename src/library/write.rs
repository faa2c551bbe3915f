//! Writes that leave the old file or the new one, whole, whatever happens to the process.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde_json::Value;

use super::{Layout, Library, State, lock};
use crate::report::{Error, Result};

const TEMPORARY_PREFIX: &str = ".skillbook-";

/// The right to change the release state, or the candidates. The system frees it when the process ends, however it ends.
pub struct Lock(#[expect(dead_code, reason = "held for their locks")] Vec<File>);

impl Layout {
    /// Waits for other writers. To change a library, begin a [`Transaction`](super::Transaction) instead.
    pub fn lock(&self) -> Result<Lock> {
        let lock = self.lock_both(if self.is_in_place() { &self.root } else { self.home() }, "lock")?;
        // Whoever left these was killed, since a living writer would hold the lock.
        for entry in fs::read_dir(self.state_folder()).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX) {
                fs::remove_file(entry.path()).ok();
            }
        }
        Ok(lock)
    }

    /// Candidates have a lock of their own, so that a rollback never waits for mining to end.
    pub fn lock_candidates(&self) -> Result<Lock> {
        self.require_tree()?;
        self.lock_both(&self.definitions(), "candidates.lock")
    }

    /// Locks a folder, which needs no right to write and outlasts a deleted cache. Also locks a file in the cache,
    /// which is the lock that older releases take, and the only kind that Windows has. One of the two is enough.
    fn lock_both(&self, folder: &Path, file_name: &str) -> Result<Lock> {
        self.require_versioned()?;
        // In a new library this creates the folder too.
        create_ignored_folder(&self.cache()).ok();
        let on_folder = lock::wait_for_existing(folder).ok();
        let path = self.cache().join(file_name);
        let on_file = lock::wait_for(&path).or_else(|cause| lock::wait_for_existing(&path).map_err(|_| cause));
        match (on_folder, on_file) {
            (None, Err(cause)) => Err(Error::io("lock", &path, &cause)),
            (on_folder, on_file) => Ok(Lock(on_folder.into_iter().chain(on_file).collect())),
        }
    }

    pub(super) fn save_state(&self, state: &State, _lock: &Lock) -> Result<()> {
        replace_file(&self.state_file(), sorted_json(state.to_json()).as_bytes())
    }

    /// Creates the folders that a user fills.
    pub fn prepare(&self) -> Result<()> {
        let create = |folder: &Path| fs::create_dir_all(folder).map_err(|cause| Error::io("create", folder, &cause));
        if self.is_in_place() {
            return Ok(());
        }
        create(&self.definitions()).and_then(|()| create(&self.scenarios()))
    }
}

impl Library {
    /// Stores a new state, then the registry that follows from it.
    pub fn save(&self, state: &State, lock: &Lock) -> Result<()> {
        self.layout.save_state(state, lock)?;
        self.save_registry(state, lock).map(drop).map_err(|error| {
            error.hint("versions.json has the change; run `skillbook index` to bring the registry up to date")
        })
    }

    /// Says whether the file had to change.
    pub fn save_registry(&self, state: &State, _lock: &Lock) -> Result<bool> {
        let stored = self.stored_registry().unwrap_or_default();
        let registry = self.registry(state, &stored);
        let stale = stored != registry;
        if stale {
            replace_file(&self.layout.registry_file(), sorted_json(registry).as_bytes())?;
        }
        Ok(stale)
    }
}

/// One key a line and in a fixed order, so that git merges changes to different skills.
fn sorted_json(mut value: Value) -> String {
    value.sort_all_objects();
    format!("{value:#}\n")
}

/// Creates or replaces a file atomically, keeping its mode and any link to it.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder)?;
        let mut temporary =
            tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder, |path| File::create_new(path))?;
        if let Ok(old) = fs::metadata(&target) {
            temporary.as_file().set_permissions(old.permissions())?;
        }
        temporary.as_file_mut().write_all(bytes)?;
        temporary.as_file().sync_all()?;
        temporary.persist(&target)?;
        // Makes the rename durable where a folder can be opened, which is not everywhere.
        File::open(folder).and_then(|folder| folder.sync_all()).ok();
        Ok(())
    };
    write().map_err(|cause| Error::io("write", path, &cause))
}

/// Like `replace_file`, for a file that can be made again, and so is not worth waiting for the disk.
pub fn replace_derived_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut temporary = tempfile::Builder::new().suffix(".tmp").make_in(folder, |path| File::create_new(path))?;
        temporary.as_file_mut().write_all(bytes)?;
        Ok(temporary.persist(path).map(drop)?)
    };
    write().map_err(|cause| Error::io("write", path, &cause))
}

/// Writes a file that must not exist yet.
pub fn create_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    folder.and_then(|()| File::create_new(path)?.write_all(bytes)).map_err(|cause| Error::io("create", path, &cause))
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
