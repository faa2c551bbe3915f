//! Where a loader's library comes from: a folder, or the mirror of a published release.

use std::sync::Arc;

use super::fleet::Mirror;
use crate::library::write::Lock;
use crate::library::{Config, Layout, Tools};
use crate::report::{self, Result};

pub struct LibrarySource {
    pub layout: Layout,
    mirror: Option<Mirror>,
}

impl LibrarySource {
    pub fn local(layout: Layout) -> Self {
        Self { layout, mirror: None }
    }

    pub fn published(url: &str) -> Result<Self> {
        let mirror = Mirror::of(url)?;
        Ok(Self { layout: mirror.layout.clone(), mirror: Some(mirror) })
    }

    /// Brings a mirror up to date. If that fails and an earlier release is there to serve, says so instead of failing.
    pub fn sync(&self) -> Result<Option<String>> {
        let Some(mirror) = &self.mirror else { return Ok(None) };
        match mirror.sync() {
            Ok(()) => Ok(None),
            Err(error) if mirror.has_release() => Ok(Some(format!("the cached release is served: {error}"))),
            Err(error) => Err(error),
        }
    }

    /// Keeps other processes from changing a mirror while it is read.
    pub fn hold(&self) -> Result<Option<Lock>> {
        self.mirror.as_ref().map(|mirror| mirror.layout.lock()).transpose()
    }
}

/// The two files that affect every skill. A server keeps the last good pair.
#[derive(Clone)]
pub struct LoaderSettings {
    pub config: Config,
    /// Parsed only when a catalog has to be made.
    pub tools: Option<Arc<report::Source>>,
}

impl LoaderSettings {
    pub fn read(layout: &Layout) -> Result<Self> {
        Ok(Self { config: Config::read(&layout.config_file())?, tools: Tools::source(layout)? })
    }
}
