//! The router's files in the library's cache, or in the user's cache for a plain folder.
//!
//! A file's name is a hash of all that it was made from, so no file can be stale.
//!
//! A cache that can't be written, as in a read-only checkout, costs time and changes no answer.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::{cmp, env};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::store::{self, Stored};
use crate::document::MIB;
use crate::library::mode::Mode;
use crate::library::write::{Durability, atomically, create_ignored_folder};
use crate::library::{FileState, Layout, Stamp};

/// Enough for the views that `check` and a few releases go through.
const FILES_KEPT: usize = 12;
/// Of files larger than this, only half as many are kept.
const LARGE_FILE: u64 = 64 * MIB;

#[derive(Clone)]
pub struct Cache {
    /// Missing if the user has no cache folder that can be written.
    root: Option<PathBuf>,
    /// Within the root. Only the files of one folder push each other out.
    folder: &'static str,
    /// Tells this build from others, which may index differently under the same version number.
    build: CacheKey,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct CacheKey([u8; 16]);

impl CacheKey {
    pub fn of(value: &impl Serialize) -> Self {
        let digest = Sha256::digest(serde_json::to_vec(value).expect("keys are made of plain data"));
        Self(std::array::from_fn(|byte| digest[byte]))
    }
}

/// Leads from the unread files of a library to the index of one of its views.
#[derive(Serialize, Deserialize)]
pub struct Shortcut<Note> {
    pub stamp: Stamp,
    pub skills: CacheKey,
    /// Whatever else its maker learnt from the files.
    pub note: Note,
}

impl Cache {
    pub fn of(layout: &Layout) -> Self {
        Self::at(Some(layout.cache()))
    }

    pub fn at(root: Option<PathBuf>) -> Self {
        let program = env::current_exe().ok().and_then(|program| FileState::of(&program));
        Self { root, folder: "search", build: CacheKey::of(&(env!("CARGO_PKG_VERSION"), program)) }
    }

    /// For a model's vectors and tokenizer, which cost far more to make again than an index.
    pub fn for_models(&self) -> Self {
        Self { folder: "model", ..self.clone() }
    }

    /// `name` is whatever the file was made from.
    pub fn read<T: Stored>(&self, name: &impl Serialize) -> Option<T> {
        store::read(&self.path(name)?)
    }

    pub fn write(&self, name: &impl Serialize, value: &impl Stored) {
        self.replace(name, |file| store::write(value, file));
    }

    pub fn shortcut<Note: DeserializeOwned>(&self, view: &str) -> Option<Shortcut<Note>> {
        serde_json::from_slice(&fs::read(self.path(&view)?).ok()?).ok()
    }

    pub fn leave_shortcut(&self, view: &str, shortcut: &Shortcut<impl Serialize>) {
        self.replace(&view, |file| Ok(serde_json::to_writer(file, shortcut)?));
    }

    fn path(&self, name: &impl Serialize) -> Option<PathBuf> {
        let CacheKey(key) = CacheKey::of(&(self.build, name));
        Some(self.root.as_ref()?.join(self.folder).join(format!("{:032x}", u128::from_be_bytes(key))))
    }

    fn replace(
        &self,
        name: &impl Serialize,
        write: impl FnOnce(&mut BufWriter<&mut File>) -> io::Result<()>,
    ) -> Option<()> {
        let path = self.path(name)?;
        let folder = path.parent()?;
        create_ignored_folder(self.root.as_ref()?).ok()?;
        fs::create_dir_all(folder).ok()?;
        let fill = |file: &mut File| {
            let mut file = BufWriter::new(file);
            write(&mut file)?;
            file.flush()
        };
        atomically(&path, Mode::PLAIN, Durability::Derived, fill).ok()?;
        remove_oldest(folder, &path)
    }
}

/// `newest` is the file that was just written, whose size decides how many are kept.
fn remove_oldest(folder: &Path, newest: &Path) -> Option<()> {
    let mut files: Vec<_> = fs::read_dir(folder).ok()?.flatten().collect();
    files.sort_by_cached_key(|file| cmp::Reverse(file.metadata().and_then(|metadata| metadata.modified()).ok()));
    let is_large = fs::metadata(newest).ok()?.len() > LARGE_FILE;
    let kept = if is_large { FILES_KEPT / 2 } else { FILES_KEPT };
    for old in files.iter().skip(kept) {
        fs::remove_file(old.path()).ok();
    }
    Some(())
}
