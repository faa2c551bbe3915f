//! A release in object storage: files under their content hashes, and one manifest that names them.

mod mirror;
#[cfg_attr(not(feature = "s3"), path = "no_store.rs")]
mod store;

use std::collections::BTreeMap;

use rayon::prelude::*;
use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use mirror::Mirror;
pub use store::Store;

use crate::document::{Document, Syntax};
use crate::library::{State, hash};
use crate::report::phrase::quote;
use crate::report::{Error, Result, Source};

pub const MANIFEST: &str = "manifest.json";
const FIRST_FORMAT: u64 = 1;
/// For a release that holds a sidecar. A reader of the first format would serve that skill without its constraints.
const SIDECAR_FORMAT: u64 = 2;

/// Requests spend their time waiting, so far more of them run at once than there are cores.
const TRANSFERS: usize = 16;

/// A stored format. It holds no time or counter, so one release always gives one manifest.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    format: u64,
    /// versions.json.
    state: Value,
    /// By path from the `skills` folder.
    pub files: BTreeMap<String, PublishedFile>,
    /// A release may have files that are not published. `state` then has the hash of the published files alone,
    /// and the library's own hash is kept here.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    library_hashes: Hashes,
}

/// By skill and version.
pub type Hashes = BTreeMap<String, BTreeMap<Version, String>>;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct PublishedFile {
    /// Of its bytes.
    pub hash: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub executable: bool,
}

/// What a store answers when asked for an object.
#[cfg_attr(not(feature = "s3"), allow(dead_code))]
pub enum Fetched {
    Missing,
    /// S3 also says this of a missing object, to a caller who may not list the bucket.
    Forbidden(Error),
    /// It still has the tag that the caller gave.
    Unchanged,
    Found {
        bytes: Vec<u8>,
        tag: Option<String>,
    },
}

impl Manifest {
    /// `hashes` are those of the releases as they are published.
    pub fn new(state: &State, files: BTreeMap<String, PublishedFile>, hashes: Hashes) -> Self {
        let mut state = state.clone().without_git();
        let library_hashes = replace_hashes(&mut state, hashes);
        let has_sidecar = files.keys().any(|path| path.rsplit('/').next() == Some(crate::skill::sidecar::FILE_NAME));
        Self {
            format: if has_sidecar { SIDECAR_FORMAT } else { FIRST_FORMAT },
            state: state.to_json(),
            files,
            library_hashes,
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let damaged = |why: String| {
            Error::new(format!("the published manifest cannot be read: {why}"))
                .hint("check the URL, or replace what is there with `skillbook publish --force`")
        };
        let value: Value = serde_json::from_slice(bytes).map_err(|cause| damaged(cause.to_string()))?;
        if value["format"].as_u64() > Some(SIDECAR_FORMAT) {
            return Err(Error::new("the published manifest is in a newer format").hint("upgrade skillbook"));
        }
        let manifest: Self = serde_json::from_value(value).map_err(|cause| damaged(cause.to_string()))?;
        match manifest.files.keys().find(|path| !is_library_path(path)) {
            Some(path) => Err(damaged(format!("{} is no file of a library", quote(path)))),
            None => Ok(manifest),
        }
    }

    pub fn state(&self) -> Result<State> {
        State::parse(Document::new(Source::new(MANIFEST, self.state.to_string()), Syntax::Json))
    }

    /// The state as the publisher's library has it.
    pub fn library_state(&self) -> Result<State> {
        let mut state = self.state()?;
        replace_hashes(&mut state, self.library_hashes.clone());
        Ok(state)
    }
}

/// Puts the hashes into the state, and gives the old value of each one that changed.
fn replace_hashes(state: &mut State, hashes: Hashes) -> Hashes {
    let mut replaced = Hashes::new();
    for (name, versions) in hashes {
        for (version, hash) in versions {
            let recorded = state.skills.get_mut(&name).and_then(|releases| releases.released.get_mut(&version));
            if let Some(recorded) = recorded.filter(|recorded| **recorded != hash) {
                replaced.entry(name.clone()).or_default().insert(version, std::mem::replace(recorded, hash));
            }
        }
    }
    replaced
}

impl PublishedFile {
    pub fn of(bytes: &[u8], executable: bool) -> Self {
        Self { hash: hash::of_bytes(bytes), executable }
    }

    /// Its key in the store.
    pub fn object(&self) -> String {
        format!("objects/{}", self.hash.trim_start_matches("sha256:"))
    }
}

/// Whether the path stays inside the library on this system.
pub fn is_library_path(path: &str) -> bool {
    let is_name = |part: &str| {
        let is_windows_path = cfg!(windows) && part.contains(['\\', ':']);
        !["", ".", ".."].contains(&part) && !is_windows_path
    };
    let is_definition = path.starts_with("definitions/") && path.split('/').all(is_name);
    is_definition || path == "config.yaml" || path == "tools.json"
}

/// Runs a transfer for each item, and stops at the first that fails.
pub fn transfer<T: Sync, R: Send>(items: &[T], each: impl Fn(&T) -> Result<R> + Sync + Send) -> Result<Vec<R>> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(items.len().clamp(1, TRANSFERS)).build();
    let pool = pool.map_err(|cause| Error::new(format!("cannot start the transfers: {cause}")))?;
    pool.install(|| items.par_iter().map(each).collect())
}
