//! Releases in place. A skill's folder is its draft, and each release is a git tree that versions.json names.

mod cache;
mod commit;
mod replace;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use semver::Version;

use super::git::{self, Git};
use super::{Definition, Layout, Library, Releases, State, manual};
use crate::report::Error;
use crate::report::phrase::quote;
pub(super) use cache::has_live_releases;
use cache::{ReleaseCache, WantedRelease};
pub use replace::Replacement;

/// Why a release has no files.
#[derive(Debug, Clone)]
pub(super) enum Absence {
    ShallowClone,
    NoRepository,
    NotFetched,
    Failure(Error),
}

/// The SKILL.md of each release in the cache, by the skill's name and the version.
type ReleaseFiles<'a> = BTreeMap<(&'a str, &'a Version), PathBuf>;

/// Gives each folder its version, and adds the releases that no folder holds now.
///
/// A release that neither git nor a folder has is left out. That is no error: a rollback must work whatever is broken.
pub(super) fn with_releases(
    layout: &Layout,
    state: &State,
    folders: Vec<Definition>,
    absence: &OnceLock<Absence>,
) -> Vec<Definition> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for definition in folders {
        by_name.entry(definition.name.clone()).or_default().push(definition);
    }
    let files = release_files(layout, state, absence);

    let released: Vec<_> = state
        .skills
        .iter()
        .map(|(name, releases)| (name, releases, by_name.remove(name).unwrap_or_default()))
        .collect();
    let mut definitions: Vec<_> = released
        .into_par_iter()
        .flat_map_iter(|(name, releases, copies)| versions_of_skill(layout, name, releases, copies, &files))
        .collect();
    definitions.extend(by_name.into_values().flatten());
    definitions
}

/// Brings every release from git into the cache. The first failure is kept in `absence`.
fn release_files<'a>(layout: &Layout, state: &'a State, absence: &OnceLock<Absence>) -> ReleaseFiles<'a> {
    let mut wanted = Vec::new();
    let mut labels = Vec::new();
    for (name, releases) in &state.skills {
        for (version, tree) in &releases.trees {
            wanted.push(WantedRelease {
                tree,
                folder: releases.folder.as_deref(),
                hash: releases.released.get(version),
            });
            labels.push((name.as_str(), version));
        }
    }
    let mut files = BTreeMap::new();
    for (label, file) in labels.into_iter().zip(ReleaseCache::of(layout).files(&wanted)) {
        match file {
            Ok(Some(file)) => {
                files.insert(label, file);
            }
            Ok(None) => {}
            Err(error) => {
                absence.get_or_init(|| Absence::Failure(error));
            }
        }
    }
    files
}

/// Numbers the definitions in one skill's folders, and adds its other releases to them.
fn versions_of_skill(
    layout: &Layout,
    name: &str,
    releases: &Releases,
    mut definitions: Vec<Definition>,
    files: &ReleaseFiles,
) -> Vec<Definition> {
    let file_of = |version: &Version| files.get(&(name, version)).cloned();
    let held = definitions.first().and_then(|first| release_held_by(first, releases));
    if let Some(first) = definitions.first() {
        let version = held.cloned().unwrap_or_else(|| number_of_draft(first, releases));
        // Copies for other hosts follow the first. Lint says if they differ.
        for copy in &mut definitions {
            copy.renumber(&version);
            copy.from_git = held.and_then(file_of);
        }
    }

    let folder = match definitions.first() {
        Some(first) => first.folder.clone(),
        None => layout.root.join(releases.folder.as_deref().unwrap_or(".")),
    };
    for version in releases.trees.keys().filter(|version| Some(*version) != held) {
        if let Some(file) = file_of(version) {
            definitions.push(Definition::of_release(file, name, version, &folder));
        }
    }
    definitions
}

/// A folder that was put back by hand to a superseded version is a new draft, since nothing else could release it.
fn release_held_by<'r>(folder: &Definition, releases: &'r Releases) -> Option<&'r Version> {
    let mut versions = releases.live().chain(releases.retired_version()).chain(releases.withdrawn.iter().rev());
    versions.find(|version| releases.released.get(version).is_some_and(|hash| folder.has_hash(hash).unwrap_or(false)))
}

/// The declared version if it can be released. If not, a free one, which `diff::number_drafts` then corrects.
fn number_of_draft(folder: &Definition, releases: &Releases) -> Version {
    match folder.declared_version() {
        Some(declared) if releases.is_new(declared) => declared.clone(),
        _ => match releases.highest() {
            Some(highest) => Version::new(highest.major, highest.minor, highest.patch.saturating_add(1)),
            None => folder.version.clone(),
        },
    }
}

impl Definition {
    /// A release whose SKILL.md is `file`, in the cache. `folder` is where hosts read the skill.
    pub(super) fn of_release(file: PathBuf, name: &str, version: &Version, folder: &Path) -> Self {
        let mut definition = Self::read(file.clone(), None);
        definition.rename(name);
        definition.renumber(version);
        if let Some(skill) = &mut definition.skill
            && manual::is_off_in_claude_code(folder, name)
        {
            Arc::make_mut(skill).manual = true;
        }
        Self { folder: folder.into(), from_git: Some(file), ..definition }
    }
}

impl Library {
    /// The skill as it stands in its folder, whichever version that is. In a tree, nothing.
    pub fn folder_of(&self, name: &str) -> Option<&Definition> {
        if self.layout.is_tree() {
            return None;
        }
        self.versions_of(name).iter().find(|definition| !definition.is_only_in_git())
    }

    /// Gives the draft in a skill's folder another version.
    pub fn renumber_draft(&mut self, name: &str, version: &Version) {
        let Some(definitions) = self.skills.get_mut(name) else { return };
        for definition in definitions.iter_mut().filter(|definition| !definition.is_only_in_git()) {
            definition.renumber(version);
        }
        definitions.sort_by(|a, b| a.version.cmp(&b.version));
    }

    /// The error for a release whose tree git lacks. The command is in the message, as an agent is shown no hint.
    pub(super) fn not_in_git(&self, label: &str) -> Error {
        let absence = self.absence.get_or_init(|| match git::top_of(self.layout.checkout()) {
            None => Absence::NoRepository,
            Some(top) if Git::at(&top).is_shallow() => Absence::ShallowClone,
            Some(_) => Absence::NotFetched,
        });
        let label = quote(label);
        match absence {
            Absence::ShallowClone => {
                Error::new(format!("this shallow clone lacks {label}; run `git fetch --unshallow --tags`"))
                    .hint("in GitHub Actions, check out with `fetch-depth: 0`")
            }
            Absence::NoRepository => Error::new(format!("{label} is kept in git, and this folder is in no repository"))
                .hint("use a clone, or what `skillbook export` writes"),
            Absence::NotFetched => Error::new(format!("this repository lacks {label}; run `git fetch --tags`"))
                .hint("if that does not bring it, run `git push --tags` where it was released"),
            Absence::Failure(error) => {
                Error { message: format!("cannot get {label}: {}", error.message), ..error.clone() }
            }
        }
    }
}
