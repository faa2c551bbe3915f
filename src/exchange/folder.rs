//! One skill's folder in an export: how it differs from what it should hold, and bringing it up to date.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::bundle::{self, Bundle};
use super::record::OwnedFiles;
use crate::library::files::SkillFile;
use crate::report::{Error, Result, display_path};
use crate::skill::sidecar;

pub struct ExportFolder<'a> {
    pub path: &'a Path,
    /// The files that the record says an earlier export wrote here.
    pub owned: Option<&'a OwnedFiles>,
    /// What it should hold.
    pub files: &'a Bundle,
}

impl ExportFolder<'_> {
    pub fn owns(&self, name: &str) -> bool {
        self.recorded_hashes(name).is_some()
    }

    fn recorded_hashes(&self, name: &str) -> Option<&BTreeSet<String>> {
        self.owned?.get(name)
    }

    /// The files that are not as they should be, and those among them that someone else wrote or edited.
    pub fn compare(&self) -> Result<(BTreeSet<String>, Vec<String>)> {
        let owned = self.owned.into_iter().flat_map(|owned| owned.keys().cloned());
        let names: BTreeSet<_> = self.files.keys().map(|path| display_path(path)).chain(owned).collect();
        let mut stale = BTreeSet::new();
        let mut obstacles = Vec::new();
        for name in names {
            let path = self.path.join(&name);
            let in_the_way = match self.obstruction(&path) {
                None if path.is_dir() && !self.owns_under(&name) => Some(path.as_path()),
                obstruction => obstruction,
            };
            let found = if in_the_way.is_none() && path.is_file() {
                Some(bundle::digest(&SkillFile::read(&path)?))
            } else {
                None
            };
            let wanted = self.files.get(Path::new(&name)).map(bundle::digest);
            if found == wanted && in_the_way.is_none() {
                continue;
            }

            if let Some(obstacle) = in_the_way
                && !self.is_own_file(obstacle)
            {
                obstacles.push(display_path(obstacle));
            } else if let Some((hash, _)) = found
                && !self.recorded_hashes(&name).is_some_and(|ours| ours.contains(&hash))
            {
                obstacles.push(display_path(&path));
            }
            stale.insert(name);
        }
        obstacles.dedup();
        Ok((stale, obstacles))
    }

    /// Whether it lacks only a sidecar, and never had one. Upgrading skillbook must not fail a user's `--check`.
    pub fn predates_sidecars(&self, stale: &BTreeSet<String>) -> bool {
        !self.owns(sidecar::FILE_NAME) && stale.iter().all(|name| name == sidecar::FILE_NAME)
    }

    fn is_own_file(&self, path: &Path) -> bool {
        let is_recorded = path.strip_prefix(self.path).is_ok_and(|name| self.owns(&display_path(name)));
        is_recorded && path.is_file() && !path.is_symlink()
    }

    fn owns_under(&self, name: &str) -> bool {
        self.owned.is_some_and(|owned| owned.keys().any(|path| path != name && Path::new(path).starts_with(name)))
    }

    /// The path and the folders above it, up to this one.
    fn ancestors_of<'p>(&self, path: &'p Path) -> impl Iterator<Item = &'p Path> {
        path.ancestors().take_while(|part| part.starts_with(self.path))
    }

    /// A link on the way to the path, which would lead a write elsewhere, or a file where a folder must be.
    fn obstruction<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        self.ancestors_of(path).filter(|part| part.is_symlink() || (*part != path && part.is_file())).last()
    }

    /// Removes first, so that a file and a folder can trade places.
    pub fn update(&self, stale: &BTreeSet<String>) -> Result<()> {
        let (written, removed): (Vec<_>, Vec<_>) =
            stale.iter().partition(|name| self.files.contains_key(Path::new(name)));
        for name in removed.into_iter().chain(written) {
            let path = self.path.join(name);
            let file = self.files.get(Path::new(name));
            let unwanted = match self.obstruction(&path) {
                None if file.is_none() && path.is_file() => Some(path.as_path()),
                obstruction => obstruction,
            };
            if let Some(unwanted) = unwanted {
                fs::remove_file(unwanted).map_err(|cause| Error::io("remove", unwanted, &cause))?;
            }
            match file {
                Some(file) => file.write(&path)?,
                None => {
                    // Only empty folders can be removed this way, so whatever else is there stays.
                    for folder in self.ancestors_of(&path) {
                        fs::remove_dir(folder).ok();
                    }
                }
            }
        }
        Ok(())
    }
}
