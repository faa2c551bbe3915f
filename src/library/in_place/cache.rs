//! Git trees as folders in the cache, so that a version's files are on disk whichever layout keeps them.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rayon::prelude::*;

use crate::library::git::{Git, Objects};
use crate::library::write::create_ignored_folder;
use crate::library::{Layout, State, hash};
use crate::report::{Error, Result};
use crate::skill::markdown;

pub struct ReleaseCache<'a> {
    layout: &'a Layout,
    folder: PathBuf,
    /// Started when the cache first lacks something.
    objects: Option<Objects>,
}

pub struct WantedRelease<'a> {
    pub tree: &'a str,
    /// Where the skill stood. The copy has the same last name, by which hosts know a skill.
    pub folder: Option<&'a str>,
    pub hash: Option<&'a String>,
}

/// Whether the cache has all that is live. Until then, a fetch may change what can be served.
pub fn has_live_releases(layout: &Layout) -> bool {
    let Ok(state) = State::read(&layout.state_file()) else { return false };
    let cache = layout.releases_cache();
    state.skills.values().all(|releases| {
        releases.live().all(|version| releases.trees.get(version).is_some_and(|tree| cache.join(tree).is_dir()))
    })
}

impl<'a> ReleaseCache<'a> {
    pub fn of(layout: &'a Layout) -> Self {
        Self { layout, folder: layout.releases_cache(), objects: None }
    }

    /// The SKILL.md of each, or nothing for one that git lacks.
    pub fn files(&mut self, wanted: &[WantedRelease]) -> Vec<Result<Option<PathBuf>>> {
        let cached: Vec<_> = wanted.par_iter().map(|wanted| self.intact_file(wanted)).collect();
        let mut files = Vec::new();
        for (wanted, cached) in wanted.iter().zip(cached) {
            files.push(match cached {
                Some(file) => Ok(Some(file)),
                None => self.write(wanted),
            });
        }
        files
    }

    pub fn objects(&mut self) -> Result<&mut Objects> {
        let objects = match self.objects.take() {
            Some(objects) => objects,
            None => Git::at(self.layout.checkout()).objects()?,
        };
        Ok(self.objects.insert(objects))
    }

    /// A script that an agent ran may have written into the copy.
    fn intact_file(&self, wanted: &WantedRelease) -> Option<PathBuf> {
        let file = definition_in(&self.place(wanted))?;
        let is_intact = hash::covered_by(wanted.hash?, &file).ok()?.is_some();
        is_intact.then_some(file)
    }

    fn place(&self, wanted: &WantedRelease) -> PathBuf {
        let name = wanted.folder.and_then(|folder| Path::new(folder).file_name());
        self.folder.join(wanted.tree).join(name.unwrap_or("skill".as_ref()))
    }

    /// Writes the tree afresh.
    fn write(&mut self, wanted: &WantedRelease) -> Result<Option<PathBuf>> {
        let cache = self.folder.clone();
        let place = self.place(wanted);
        let failed = |cause| Error::io("write a release to", &cache, &cause);
        create_ignored_folder(&cache)?;
        let staging = tempfile::tempdir_in(&cache).map_err(failed)?;
        let new = staging.path().join("new");
        let old = staging.path().join("old");
        match self.objects()?.write_tree(wanted.tree, &new) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            written => written.map_err(failed)?,
        }
        // Another process may have written it meanwhile, and be reading it.
        if let Some(file) = self.intact_file(wanted) {
            return Ok(Some(file));
        }
        fs::create_dir_all(cache.join(wanted.tree)).map_err(failed)?;
        if place.exists() {
            fs::rename(&place, old).ok();
        }
        match fs::rename(new, &place) {
            Err(cause) if !place.exists() => Err(failed(cause)),
            _ => Ok(definition_in(&place)),
        }
    }

    /// The SKILL.md of a tree that is no release yet, in a folder that the caller owns.
    pub fn write_to(&mut self, tree: &str, folder: &Path) -> Result<Option<PathBuf>> {
        self.objects()?
            .write_tree(tree, folder)
            .map_err(|cause| Error::new(format!("cannot read it from git: {cause}")))?;
        Ok(definition_in(folder))
    }
}

fn definition_in(folder: &Path) -> Option<PathBuf> {
    [markdown::FILE_NAME, "skill.md"].into_iter().map(|name| folder.join(name)).find(|file| file.is_file())
}
