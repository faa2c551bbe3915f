//! Opening a library in order to change it. It is read under the lock, so a change is judged against what it replaces.

use super::write::Lock;
use super::{Config, Layout, Library};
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
