//! Replaces the files in a skill's folder, with those of a release or of an import, and loses nothing that is only there.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use semver::Version;

use super::cache::ReleaseCache;
use super::commit::tree_at_head;
use crate::library::files::{Files, SkillFile};
use crate::library::{Definition, Library, hash};
use crate::report::{Error, Result, display_path};

/// What has to change in one folder. Planning it writes nothing.
pub struct Replacement {
    pub folder: PathBuf,
    removed: Vec<PathBuf>,
    written: Vec<(PathBuf, SkillFile)>,
}

impl Library {
    /// Refuses whatever would lose something that git does not have.
    pub fn restoration(&self, name: &str, version: &Version) -> Result<Replacement> {
        let release = self.definition(name, version).ok_or_else(|| self.gone(name, version))?;
        let current = self.folder_of(name);
        if let Some(draft) = current.filter(|current| current.from_git.is_none()) {
            tree_at_head(draft, &self.layout.require_repository()?, &mut ReleaseCache::of(&self.layout))?;
        }
        let listed = match &release.from_git {
            Some(file) => Files::with_ignored(file)?,
            None => Files::of(&release.path)?,
        };
        let files = listed.paths().map(|path| Ok((path.into(), listed.read(path)?)));
        self.replacement(&release.folder, current, files.collect::<Result<_>>()?)
    }

    /// How to make a folder hold these files in place of those of `current`. What is no part of a skill stays.
    pub fn replacement(
        &self,
        folder: &Path,
        current: Option<&Definition>,
        wanted: BTreeMap<PathBuf, SkillFile>,
    ) -> Result<Replacement> {
        let present: BTreeSet<PathBuf> = match current {
            Some(current) => Files::of(&current.path)?.paths().map(PathBuf::from).collect(),
            None => BTreeSet::new(),
        };
        let removed: Vec<_> = present.iter().filter(|path| !wanted.contains_key(*path)).cloned().collect();
        let mut written = Vec::new();
        for (path, file) in wanted {
            let target = folder.join(&path);
            let is_same = |old: SkillFile| {
                hash::of_file(&old.bytes) == hash::of_file(&file.bytes)
                    && old.mode.is_runnable() == file.mode.is_runnable()
            };
            if SkillFile::read(&target).is_ok_and(is_same) {
                continue;
            }
            if target.is_file() && !present.contains(&path) {
                return Err(in_the_way(&target));
            }
            written.push((path, file));
        }
        let changed = removed.iter().chain(written.iter().map(|(path, _)| path));
        self.refuse_links(folder, changed)?;
        Ok(Replacement { folder: folder.into(), removed, written })
    }

    /// A link would lead a change elsewhere. The folder itself may be one, as long as it stays in the repository.
    fn refuse_links<'p>(&self, folder: &Path, changed: impl Iterator<Item = &'p PathBuf>) -> Result<()> {
        let mut subfolders = changed.flat_map(|path| path.ancestors().skip(1));
        if let Some(link) = subfolders.find(|part| *part != Path::new("") && folder.join(part).is_symlink()) {
            return Err(in_the_way(&folder.join(link)));
        }
        let real = folder.ancestors().find_map(|existing| existing.canonicalize().ok());
        if real.is_some_and(|real| self.layout.require_repository().is_ok_and(|top| !real.starts_with(top))) {
            return Err(in_the_way(folder));
        }
        Ok(())
    }
}

impl Replacement {
    pub fn is_needed(&self) -> bool {
        !self.removed.is_empty() || !self.written.is_empty()
    }

    pub fn carry_out(&self) -> Result<()> {
        for path in &self.removed {
            let file = self.folder.join(path);
            fs::remove_file(&file).map_err(|cause| Error::io("remove", &file, &cause))?;
            // Only an empty folder can be removed in this way.
            for emptied in path.ancestors().skip(1).filter(|part| *part != Path::new("")) {
                fs::remove_dir(self.folder.join(emptied)).ok();
            }
        }
        for (path, file) in &self.written {
            file.write(&self.folder.join(path))?;
        }
        Ok(())
    }
}

fn in_the_way(path: &Path) -> Error {
    Error::new(format!("{} is in the way: it is a link, or git does not keep it", display_path(path)))
        .hint("move it away")
}
