//! Tells, without reading them, whether a library's definitions and release state are as they were.

use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::discover::visible_entries;
use super::{Form, Layout, in_place, manual};

/// File systems keep time in ticks, and a second change within one would leave no trace.
const FINE_TICK: Duration = Duration::from_millis(50);
const COARSE_TICK: Duration = Duration::from_secs(3);

#[derive(Serialize, Deserialize)]
pub struct Stamp {
    /// Every file and folder among the definitions. A folder changes when something is put in it or taken out.
    paths: Vec<PathBuf>,
    digest: u64,
}

/// What a stamp has to vouch for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Covering {
    Releases,
    DraftsToo,
}

/// When a file last changed, and what else tells one state of it from another.
#[derive(Clone, PartialEq, Hash, Serialize)]
pub struct FileState {
    changed: Duration,
    size: u64,
    inode: u64,
}

impl FileState {
    pub fn of(path: &Path) -> Option<Self> {
        Self::from(&fs::metadata(path).ok()?)
    }

    /// Unlike the time of modification, the time of change can't be put back by `cp -p` or `touch`.
    #[cfg(unix)]
    fn from(file: &Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let changed = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
        Some(Self { changed, size: file.len(), inode: file.ino() })
    }

    #[cfg(not(unix))]
    fn from(file: &Metadata) -> Option<Self> {
        Some(Self { changed: file.modified().ok()?.duration_since(UNIX_EPOCH).ok()?, size: file.len(), inode: 0 })
    }

    fn is_settled_by(&self, moment: Duration) -> bool {
        // A time in whole milliseconds suggests a file system with coarse ticks.
        let is_coarse = self.changed.subsec_nanos().is_multiple_of(1_000_000);
        let tick = if is_coarse { COARSE_TICK } else { FINE_TICK };
        self.changed + tick < moment
    }
}

impl Layout {
    /// Take it before reading the library. There is none for a plain folder, or while a change is too recent to be sure of.
    pub fn stamp(&self, covering: Covering) -> Option<Stamp> {
        let can_tell = match self.form {
            Form::Tree | Form::Mirror => true,
            Form::Plain(_) => false,
            Form::InPlace { .. } => covering == Covering::Releases && in_place::has_live_releases(self),
        };
        if !can_tell {
            return None;
        }
        let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?;
        let folder = self.versions_folder();
        let inside = |entry: walkdir::DirEntry| Some(entry.path().strip_prefix(&folder).ok()?.to_owned());
        let paths: Vec<_> = visible_entries(&folder).map(|entry| inside(entry.ok()?)).collect::<Option<_>>()?;
        let states = self.states(&paths);
        let is_settled = states.iter().flatten().all(|state| state.is_settled_by(now));
        is_settled.then(|| Stamp { paths, digest: digest(&states) })
    }

    pub fn is_as_stamped(&self, stamp: &Stamp) -> bool {
        digest(&self.states(&stamp.paths)) == stamp.digest
    }

    /// Changes whenever a definition, the state, the settings or the tools do. For a server's poll.
    #[cfg(feature = "serve")]
    pub fn fingerprint(&self) -> u64 {
        let mut paths = vec![self.state_file(), self.config_file(), self.tools_file()];
        if self.is_plain() {
            for (definition, _) in super::discover::plain(&self.root, self.skill_folders()).files {
                paths.extend(super::sidecar::files_beside(&definition).unwrap_or_default());
                paths.extend(manual::switch_files(&definition));
                paths.push(definition);
            }
        } else {
            paths.extend(visible_entries(&self.versions_folder()).flatten().map(walkdir::DirEntry::into_path))
        }
        digest(&paths.iter().map(|path| FileState::of(path)).collect::<Vec<_>>())
    }

    fn states(&self, paths: &[PathBuf]) -> Vec<Option<FileState>> {
        let folder = self.versions_folder();
        let mut others = vec![self.state_file(), self.config_file()];
        if self.is_in_place() {
            others.extend(manual::CLAUDE_SETTINGS.map(|name| self.root.join(".claude").join(name)));
        }
        let definitions = paths.par_iter().with_min_len(256).map(|path| FileState::of(&folder.join(path)));
        definitions.chain(others.par_iter().with_min_len(others.len()).map(|path| FileState::of(path))).collect()
    }

    fn versions_folder(&self) -> PathBuf {
        if self.is_in_place() { self.releases_cache() } else { self.definitions() }
    }
}

fn digest(states: &[Option<FileState>]) -> u64 {
    let mut hasher = DefaultHasher::new();
    states.hash(&mut hasher);
    hasher.finish()
}
