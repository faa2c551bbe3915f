//! Which files belong to a SKILL.md skill. Hashing, `diff`, import, export, serve and publish all ask here.

mod ignored;
mod rule;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::mode::Mode;
use crate::report::phrase::{list, shorten};
use crate::report::{Error, Result, display_path};
use rule::Reason;
pub(super) use rule::first_release_listings;

/// The files of one version. Callers name them by their paths from the skill's folder, and never open them themselves.
pub struct Files {
    /// The SKILL.md.
    definition: PathBuf,
    /// Sorted.
    own: Vec<Entry>,
    /// What links reach elsewhere in the library. It is not the skill's, but an agent here reads it, so a hash covers it.
    shared: Vec<PathBuf>,
    left_out: Vec<(PathBuf, Reason)>,
    git_failure: Option<Error>,
}

struct Entry {
    path: PathBuf,
    /// The same path with its links resolved.
    target: PathBuf,
    size: u64,
}

#[derive(Debug, Clone)]
pub struct File {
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

    /// The paths that the hash of a new release covers.
    pub(super) fn hashed_paths(&self) -> Vec<PathBuf> {
        self.paths().map(PathBuf::from).chain(self.shared.iter().cloned()).collect()
    }

    /// Of all of them, in bytes.
    pub fn size(&self) -> u64 {
        self.own.iter().map(|entry| entry.size).sum()
    }

    pub fn read(&self, path: &Path) -> Result<File> {
        File::read(&self.folder().join(path))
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
        let warning = |(reason, paths): (Reason, Vec<String>)| {
            let (why, hint) = reason.explanation()?;
            Some(Error::new(format!("left out {}: {why}", shorten(&list(paths), 400))).hint(hint))
        };
        by_reason.into_iter().filter_map(warning).chain(self.git_failure.clone()).collect()
    }

    fn without_ignored(mut self) -> Self {
        if self.paths().all(|path| rule::is_definition(path, &self.definition)) {
            return self;
        }
        let has_ignore_file = self.left_out.iter().any(|(path, _)| path.ends_with(ignored::FILE_NAME));
        match ignored::beside(&self.definition, has_ignore_file) {
            Ok(ignored) => {
                let is_ignored = |entry: &mut Entry| {
                    !rule::is_definition(&entry.path, &self.definition)
                        && (ignored.covers(&entry.path) || ignored.covers(&entry.target))
                };
                self.left_out.extend(self.own.extract_if(.., is_ignored).map(|entry| (entry.path, Reason::Ignored)));
                self.shared.retain(|path| !ignored.covers(path));
            }
            Err(error) => self.git_failure = Some(error),
        }
        self
    }
}

impl File {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || Ok(Self { bytes: fs::read(path)?, mode: Mode::of(&fs::metadata(path)?) });
        read().map_err(|cause| Error::io("read", path, &cause))
    }
}

fn folder_of(definition: &Path) -> &Path {
    definition.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}
