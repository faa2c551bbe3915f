//! A library as it was at a git revision. Nothing in the repository is written.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::git::{Git, top_of};
use super::names::STATE_FILE;
use super::{Config, Layout, Library};
use crate::report::phrase::quote;
use crate::report::{Error, Result, display_path};

const LINK_MODE: &[u8] = b"120000";

/// The files last as long as this does.
pub struct PastLibrary {
    pub library: Library,
    _folder: TempDir,
}

impl Library {
    /// The library of that revision, empty if it had none. Where its settings cannot be read, it has today's.
    pub fn at_revision(&self, revision: &str) -> Result<PastLibrary> {
        let scratch = TempDir::new().map_err(|cause| Error::io("create a folder in", &std::env::temp_dir(), &cause))?;
        let index = scratch.path().join("index");
        let tree = scratch.path().join("tree");
        let root = &self.layout.root;
        let places = Git::at(root).run(&["rev-parse", "--show-cdup", "--show-prefix"]).map_err(|error| {
            error.hint(format!("a revision needs git, and {} to be inside a repository", display_path(root)))
        })?;
        let (way_up, prefix) = places.split_once('\n').unwrap_or_default();
        let git = Git::at(&root.join(way_up)).with("GIT_INDEX_FILE", index);
        let prefix = Path::new(prefix);

        let id = git.run(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{tree}}")]);
        let id = id.map_err(|_| {
            Error::new(format!("git knows no revision {}", quote(revision)))
                .hint("name a branch, tag or commit; in a shallow clone, fetch it first")
        })?;
        git.run(&["read-tree", &id])?;
        let listing = git.run_with_input(&["ls-files", "--stage", "-z"], b"")?;
        let paths = paths_to_check_out(&listing, &self.layout.moved(prefix));
        // A skill at the top of the repository has the name of the repository's folder.
        let top = tree.join(top_of(root).as_deref().and_then(Path::file_name).unwrap_or_default());
        git.run_with_input(&["checkout-index", "-z", "--stdin", &format!("--prefix={}/", top.display())], &paths)?;

        let layout = self.layout.moved(&top.join(prefix));
        let config = Config::read(&layout.config_file()).unwrap_or_else(|_| self.config.clone());
        let library = Self::open_with(layout, config).map_err(|error| {
            Error::new(format!("cannot read the library at {}: {}", quote(revision), error.message))
        })?;
        Ok(PastLibrary { library, _folder: scratch })
    }
}

struct IndexEntry<'a> {
    /// With the zero byte that ends it.
    path: &'a [u8],
    is_wanted: bool,
    is_link: bool,
}

/// Picks the library's files from the output of `git ls-files --stage -z`. If one is a link, it may lead anywhere, so
/// every file is picked.
fn paths_to_check_out(listing: &[u8], layout: &Layout) -> Vec<u8> {
    let mut places = vec![layout.scenarios(), layout.tools_file(), layout.definitions()];
    places.extend(["yaml", "yml"].map(|extension| layout.config_file().with_extension(extension)));
    places.extend([&layout.root, layout.home()].map(|folder| folder.join(STATE_FILE)));
    let mut entries = Vec::new();
    for entry in listing.split_inclusive(|&byte| byte == 0) {
        let Some(tab) = entry.iter().position(|&byte| byte == b'\t') else { continue };
        let path = &entry[tab + 1..];
        let spelt = PathBuf::from(String::from_utf8_lossy(path).trim_end_matches('\0'));
        let is_wanted = places.iter().any(|place| spelt.starts_with(place) || place.starts_with(&spelt))
            || layout.search().is_some_and(|search| search.may_read(&spelt));
        entries.push(IndexEntry { path, is_wanted, is_link: entry.starts_with(LINK_MODE) });
    }
    let has_link = entries.iter().any(|entry| entry.is_wanted && entry.is_link);
    entries.iter().filter(|entry| has_link || entry.is_wanted).flat_map(|entry| entry.path).copied().collect()
}
