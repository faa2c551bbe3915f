//! A published release, kept in the user's cache as an ordinary library.

use std::collections::HashSet;
use std::fs;

use walkdir::WalkDir;

use super::{Fetched, MANIFEST, Manifest, PublishedFile, Store, transfer};
use crate::library::write::{replace_derived_file, replace_file};
use crate::library::{Layout, hash, mode};
use crate::report::{Error, Result};

pub struct Mirror {
    pub layout: Layout,
    store: Store,
}

impl Mirror {
    pub fn of(url: &str) -> Result<Self> {
        let store = Store::for_reading(url)?;
        Ok(Self { layout: Layout::mirror(store.address())?, store })
    }

    pub fn has_release(&self) -> bool {
        self.layout.state_file().is_file()
    }

    pub fn sync(&self) -> Result<()> {
        // The tag is kept in the cache, so deleting the cache forces a check of every file.
        let tag_file = self.layout.cache().join("manifest-tag");
        let fetch = || {
            let tag = fs::read_to_string(&tag_file).ok().filter(|tag| !tag.is_empty() && self.has_release());
            self.store.get(MANIFEST, tag.as_deref())
        };
        if matches!(fetch()?, Fetched::Unchanged) {
            return Ok(());
        }
        // Asked again under the lock, or a slow process could put an older release over a newer one.
        let _lock = self.layout.lock()?;
        match fetch()? {
            Fetched::Unchanged => Ok(()),
            Fetched::Forbidden(error) => Err(error),
            Fetched::Missing => Err(Error::new(format!("nothing is published at {}", self.store.address()))
                .hint("check the URL, or run `skillbook publish`")),
            Fetched::Found { bytes, tag } => {
                let manifest = Manifest::parse(&bytes)?;
                fs::remove_file(&tag_file).ok();
                self.install(&manifest)?;
                replace_derived_file(&tag_file, tag.unwrap_or_default().as_bytes())
            }
        }
    }

    /// Nothing changes until every file has arrived and matches its hash.
    fn install(&self, manifest: &Manifest) -> Result<()> {
        let state = manifest.state()?;
        let is_here = |path: &str, file: &PublishedFile| {
            fs::read(self.layout.published_file(path)).is_ok_and(|bytes| hash::of_bytes(&bytes) == file.hash)
        };
        let lacking: Vec<_> = manifest.files.iter().filter(|(path, file)| !is_here(path, file)).collect();
        let contents = transfer(&lacking, |(path, file)| self.download(path, file))?;
        for ((path, _), bytes) in lacking.into_iter().zip(contents) {
            replace_derived_file(&self.layout.published_file(path), &bytes)?;
        }
        for (path, file) in &manifest.files {
            let path = self.layout.published_file(path);
            mode::set_runnable(&path, file.executable).map_err(|cause| Error::io("write", &path, &cause))?;
        }
        replace_file(&self.layout.state_file(), format!("{:#}\n", state.to_json()).as_bytes())?;
        self.remove_unlisted(manifest);
        Ok(())
    }

    fn remove_unlisted(&self, manifest: &Manifest) {
        let listed: HashSet<_> = manifest.files.keys().map(|path| self.layout.published_file(path)).collect();
        let definitions = WalkDir::new(self.layout.definitions()).min_depth(1).contents_first(true);
        let definitions = definitions.into_iter().flatten().map(|entry| entry.into_path());
        let present = definitions.chain([self.layout.config_file(), self.layout.tools_file()]);
        for path in present.filter(|path| !listed.contains(path)) {
            // A folder goes only once it is empty.
            fs::remove_file(&path).or_else(|_| fs::remove_dir(&path)).ok();
        }
    }

    fn download(&self, path: &str, file: &PublishedFile) -> Result<Vec<u8>> {
        let fault = match self.store.get(&file.object(), None)? {
            Fetched::Found { bytes, .. } if hash::of_bytes(&bytes) == file.hash => return Ok(bytes),
            Fetched::Found { .. } => "fails its hash",
            Fetched::Missing | Fetched::Unchanged => "is missing",
            Fetched::Forbidden(_) => "is missing, or these keys may not read it",
        };
        Err(Error::new(format!("in {}, the object for {path} {fault}", self.store.address()))
            .hint("upload everything again with `skillbook publish --force`"))
    }
}
