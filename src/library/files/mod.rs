//! Which files belong to a SKILL.md skill. Hashing, `diff`, import, export, serve and publish all ask here.

mod ignored;
mod rule;

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::mode::Mode;
use super::write::{Durability, atomically, create_parent};
use crate::report::phrase::{list, shorten};
use crate::report::{Error, Result, display_path};
use rule::Omission;
pub(super) use rule::first_release_listings;

/// The files of one version. Callers name them by their paths from the skill's folder, and never open them themselves.
pub struct Files {
    /// The SKILL.md.
    definition: PathBuf,
    /// Sorted.
    own: Vec<OwnFile>,
    /// What links reach elsewhere in the library. It is not the skill's, but an agent here reads it, so a hash covers it.
    shared: Vec<PathBuf>,
    left_out: Vec<(PathBuf, Omission)>,
    git_failure: Option<Error>,
}

struct OwnFile {
    path: PathBuf,
    /// The same path with its links resolved.
    target: PathBuf,
    size: u64,
}

#[derive(Debug, Clone)]
pub struct SkillFile {
    pub bytes: Vec<u8>,
    pub mode: Mode,
}

impl Files {
    /// Of the skill that has this SKILL.md.
    pub fn of(definition: &Path) -> Result<Self> {
        Ok(Self::with_ignored(definition)?.without_ignored())
    }

    /// For an import, which also takes what a link reaches in the rest of its source. `in_source` judges real paths.
    pub fn in_source(definition: &Path, in_source: &dyn Fn(&Path) -> bool) -> Result<Self> {
        Ok(rule::list(definition, Some(in_source))?.without_ignored())
    }

    /// Without asking git, for a caller that only compares them with a known set.
    pub fn with_ignored(definition: &Path) -> Result<Self> {
        rule::list(definition, None)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.own.iter().map(|entry| entry.path.as_path())
    }

    /// The hidden files that are left out. Whoever copies the whole folder gets those too.
    pub fn hidden(&self) -> impl Iterator<Item = &Path> {
        self.left_out.iter().filter(|(_, reason)| *reason == Omission::Hidden).map(|(path, _)| path.as_path())
    }

    /// Whether git ignores a path in the folder. This starts a process.
    pub fn ignored_by_git(&self) -> impl Fn(&Path) -> bool + use<> {
        let ignored = ignored::beside(&self.definition, self.has_ignore_file()).unwrap_or_default();
        move |path| ignored.covers(path)
    }

    fn has_ignore_file(&self) -> bool {
        self.left_out.iter().any(|(path, _)| path.ends_with(ignored::FILE_NAME))
    }

    /// The paths that the hash of a new release covers.
    pub(super) fn hashed_paths(&self) -> Vec<PathBuf> {
        self.paths().map(PathBuf::from).chain(self.shared.iter().cloned()).collect()
    }

    /// The total, in bytes.
    pub fn size(&self) -> u64 {
        self.own.iter().map(|entry| entry.size).sum()
    }

    pub fn read(&self, path: &Path) -> Result<SkillFile> {
        SkillFile::read(&self.folder().join(path))
    }

    pub fn folder(&self) -> &Path {
        folder_of(&self.definition)
    }

    /// Names what was left out that its author may have meant to be in.
    pub fn warnings(&self) -> Vec<Error> {
        let mut by_reason = BTreeMap::<_, Vec<_>>::new();
        for (path, reason) in &self.left_out {
            by_reason.entry(*reason).or_default().push(display_path(&self.folder().join(path)));
        }
        let mut warnings = Vec::new();
        for (reason, paths) in by_reason {
            let Some((why, hint)) = reason.explanation() else { continue };
            warnings.push(Error::new(format!("left out {}: {why}", shorten(&list(paths), 400))).hint(hint));
        }
        warnings.extend(self.git_failure.clone());
        warnings
    }

    fn without_ignored(mut self) -> Self {
        if self.paths().all(|path| rule::is_definition(path, &self.definition)) {
            return self;
        }
        match ignored::beside(&self.definition, self.has_ignore_file()) {
            Ok(ignored) => {
                let is_ignored = |entry: &mut OwnFile| {
                    !rule::is_definition(&entry.path, &self.definition)
                        && (ignored.covers(&entry.path) || ignored.covers(&entry.target))
                };
                self.left_out.extend(self.own.extract_if(.., is_ignored).map(|entry| (entry.path, Omission::Ignored)));
                self.shared.retain(|path| !ignored.covers(path));
            }
            Err(error) => self.git_failure = Some(error),
        }
        self
    }
}

impl SkillFile {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || Ok(Self { bytes: fs::read(path)?, mode: Mode::of(&fs::metadata(path)?) });
        read().map_err(|cause| Error::io("read", path, &cause))
    }

    /// Writes atomically. Whoever could not read the original, or the file that is replaced, cannot read the copy.
    pub fn write(&self, path: &Path) -> Result<()> {
        let write = || -> io::Result<()> {
            create_parent(path)?;
            let mode = match fs::metadata(path) {
                Ok(old) => self.mode.no_wider_than(Mode::of(&old)),
                Err(_) => self.mode,
            };
            atomically(path, mode, Durability::Durable, |file| file.write_all(&self.bytes))
        };
        write().map_err(|cause| Error::io("write", path, &cause))
    }
}

fn folder_of(definition: &Path) -> &Path {
    definition.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}
