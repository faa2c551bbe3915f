//! Writes that leave the old file or the new one, whole, whatever happens to the process.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde_json::Value;

use super::{Layout, Library, State};
use crate::report::{Error, Result};

const TEMPORARY_PREFIX: &str = ".skillbook-";

/// The right to change the release state, or the candidates. The system frees it when the process ends, however it ends.
pub struct Lock(#[expect(dead_code, reason = "held for its lock")] File);

impl Layout {
    /// Waits for other writers. Read the library after this, so that a change is judged against what it replaces.
    pub fn lock(&self) -> Result<Lock> {
        let lock = self.lock_file("lock")?;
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
        self.lock_file("candidates.lock")
    }

    fn lock_file(&self, name: &str) -> Result<Lock> {
        self.require_versioned()?;
        let path = self.cache().join(name);
        create_ignored_folder(&self.cache())?;
        let file = File::options().create(true).append(true).open(&path).and_then(|file| file.lock().map(|()| file));
        Ok(Lock(file.map_err(|cause| Error::io("lock", &path, &cause))?))
    }

    pub fn save_state(&self, state: &State, _lock: &Lock) -> Result<()> {
        replace_file(&self.state_file(), sorted_json(state.to_json()).as_bytes())
    }

    /// Creates the folders that a user fills.
    pub fn prepare(&self) -> Result<()> {
        let create = |folder: &Path| fs::create_dir_all(folder).map_err(|cause| Error::io("create", folder, &cause));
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
