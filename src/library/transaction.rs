//! Changing a library: locking it, reading it and saving its state. It is read under the lock, so a change is judged
//! against what it replaces.

use std::path::Path;

use serde_json::Value;

use super::write::{Lock, create_ignored_folder, remove_temporary_files, replace_file};
use super::{Config, Layout, Library, State};
use crate::report::Result;

/// Other writers wait until `lock` is dropped.
pub struct Transaction {
    pub library: Library,
    pub lock: Lock,
}

impl Transaction {
    pub fn begin(layout: Layout) -> Result<Self> {
        let lock = layout.lock()?;
        Ok(Self { library: Library::open(layout)?, lock })
    }

    /// For a rollback, which broken settings must not stop.
    pub fn begin_in_emergency(layout: Layout) -> Result<Self> {
        let lock = layout.lock()?;
        let config = Config::read(&layout.config_file()).unwrap_or_default();
        Ok(Self { library: Library::open_with(layout, config)?, lock })
    }

    /// First finishes a git merge of versions.json, and says whether there was one.
    pub fn begin_after_merge(layout: Layout) -> Result<(Self, bool)> {
        let lock = layout.lock()?;
        let merged = layout.merged_state()?;
        if let Some(state) = &merged {
            layout.save_state(state, &lock)?;
        }
        Ok((Self { library: Library::open(layout)?, lock }, merged.is_some()))
    }
}

impl Layout {
    /// Waits for other writers. To change a library, begin a [`Transaction`] instead.
    pub fn lock(&self) -> Result<Lock> {
        let folder = if self.is_in_place() { &self.root } else { self.home() };
        let lock = self.lock_both(folder, "lock")?;
        remove_temporary_files(self.state_folder(), &lock);
        Ok(lock)
    }

    /// Candidates have a lock of their own, so that a rollback never waits for mining to end.
    pub fn lock_candidates(&self) -> Result<Lock> {
        self.require_tree()?;
        self.lock_both(&self.definitions(), "candidates.lock")
    }

    /// Locks a folder, and a file in the cache.
    fn lock_both(&self, folder: &Path, file_name: &str) -> Result<Lock> {
        self.require_versioned()?;
        let cache = self.cache();
        // In a new library this creates `folder` too.
        create_ignored_folder(&cache).ok();
        Lock::wait_for(folder, &cache.join(file_name))
    }

    fn save_state(&self, state: &State, _lock: &Lock) -> Result<()> {
        replace_file(&self.state_file(), sorted_json(state.to_json()).as_bytes())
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
