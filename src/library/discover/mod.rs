//! Finds definition files, without reading them.

pub mod hosts;
mod ignored;

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use semver::Version;
use walkdir::{DirEntry, WalkDir};

use super::litter::is_leftover;
use super::{resemblance, sidecar};
use crate::document::Syntax;
use crate::report::{Error, Location, display_path};
use crate::skill::{markdown, version};
use ignored::IgnoreRules;

/// Folders of other people's packages and of build output, which a search of a whole repository must not enter.
const FOREIGN_FOLDERS: [&str; 5] = [".git", "node_modules", ".venv", "__pycache__", ".tox"];

/// How deep to look before deciding that a folder holds no skill. Skills are then found at any depth.
const PROBE_DEPTH: usize = 12;

#[derive(Default)]
pub struct Discovery {
    /// Each definition file, with the version that its name or its folder's gives.
    pub files: Vec<(PathBuf, Option<Version>)>,
    /// What looks like a definition, or may hold one, but is not read.
    pub strays: Vec<Error>,
    /// Within one folder, only a link can give a file a second path.
    has_met_link: bool,
}

/// The entries under a folder in a fixed order, links followed, with no hidden file or litter.
pub fn visible_entries(folder: &Path) -> walkdir::FilterEntry<fn(&DirEntry) -> bool> {
    WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(|entry| {
        entry.depth() == 0
            || !(is_leftover(entry.file_name()) || entry.file_name().as_encoded_bytes().starts_with(b"."))
    })
}

/// `vX.json`, `vX.yaml` and `vX/SKILL.md` under a folder.
pub fn versioned(folder: &Path) -> Discovery {
    let mut found = Discovery::default();
    if !folder.is_dir() {
        return found;
    }
    let mut entries = visible_entries(folder);
    while let Some(entry) = entries.next() {
        let Some(entry) = found.entered(entry) else { continue };
        let path = entry.path();
        if entry.file_type().is_dir() {
            let Some(version) = version_named(path.file_name()) else { continue };
            let file = path.join(markdown::FILE_NAME);
            if file.is_file() {
                found.files.push((file, Some(version)));
                entries.skip_current_dir();
            }
        } else if Syntax::of(path).is_some()
            && let Some(version) = version_named(path.file_stem())
        {
            found.files.push((entry.into_path(), Some(version)));
        } else if let Some(orphan) = sidecar::orphan(path) {
            found.strays.push(orphan);
        } else if resembles_definition(path) {
            let error = Error::new("this file is not read, because its name is not that of a version");
            let hint = "name it like v1.0.0.json, v1.0.0.yaml or v1.0.0/SKILL.md, or move it away";
            found.strays.push(error.hint(hint).at(Location::of_file(path)));
        }
    }
    if found.has_met_link {
        found.drop_aliases();
    }
    found
}

/// Every SKILL.md under the folders of the library at `root`, at any depth.
pub fn plain(root: &Path, folders: &[PathBuf]) -> Discovery {
    let mut found = Discovery::default();
    for folder in folders {
        let files_before = found.files.len();
        found.walk(folder, IgnoreRules::around(folder, root), None);
        // If git ignores every skill in the folder, they are one person's own. Hosts read them all the same.
        if found.files.len() == files_before {
            found.strays.retain(|stray| !is_about_a_file_in(stray, folder));
            found.walk(folder, IgnoreRules::within(folder), None);
        }
    }
    let mut exports = hosts::OwnExports::of(root);
    found.files.retain(|(file, _)| !exports.include(file));
    if found.has_met_link || folders.len() > 1 {
        found.drop_aliases();
    }
    found
}

/// The skills of a folder that is to be imported. No link is followed out of `boundary`, which is a real path.
pub fn in_source(folder: &Path, boundary: &Path) -> Discovery {
    let mut found = Discovery::default();
    found.walk(folder, IgnoreRules::within(folder), Some(boundary));
    found.drop_aliases();
    found
}

fn is_about_a_file_in(stray: &Error, folder: &Path) -> bool {
    stray.location.as_ref().is_some_and(|location| location.source.path.starts_with(folder))
}

/// The definitions that a path names, outside any library: a file of any name, or the skills in a folder.
pub fn loose(path: &Path) -> Vec<(PathBuf, Option<Version>)> {
    if Syntax::of(path).is_some() && path.is_file() {
        return vec![(path.into(), version_named(path.file_stem()))];
    }
    let mut files = versioned(path).files;
    if files.is_empty() {
        files = plain(path, &[path.into()]).files;
    }
    files.extend(freely_named(path).into_iter().map(|file| (file, None)));
    files
}

/// The JSON and YAML files in a folder that are not named as versions, but read like skills.
pub fn freely_named(folder: &Path) -> Vec<PathBuf> {
    // The files beside a SKILL.md belong to that skill.
    if folder.join(markdown::FILE_NAME).exists() {
        return Vec::new();
    }
    let entries = repository_entries(WalkDir::new(folder).max_depth(1).sort_by_file_name()).flatten();
    let files = entries.filter(|entry| entry.depth() == 1).map(DirEntry::into_path);
    files
        .filter(|path| Syntax::of(path).is_some() && version_named(path.file_stem()).is_none())
        .filter(|path| resemblance::holds_definition(&resemblance::text_of(path)))
        .collect()
}

fn repository_entries(walk: WalkDir) -> walkdir::FilterEntry<fn(&DirEntry) -> bool> {
    walk.follow_links(true).into_iter().filter_entry(|entry| {
        entry.depth() == 0
            || !(is_leftover(entry.file_name()) || FOREIGN_FOLDERS.iter().any(|name| entry.file_name() == *name))
    })
}

fn is_skill_md(entry: &DirEntry) -> bool {
    entry.file_type().is_file() && (entry.file_name() == markdown::FILE_NAME || entry.file_name() == "skill.md")
}

fn version_named(name: Option<&OsStr>) -> Option<Version> {
    name?.to_str().filter(|name| name.starts_with(['v', 'V'])).and_then(version::parse)
}

fn resembles_definition(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let numbered = name.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
    numbered
        || name == "skill.md"
        || resemblance::has_data_extension(path)
        || resemblance::is_misnamed_skill_md(path, true)
        || (!name.ends_with(".md") && resemblance::holds_definition(&resemblance::text_of(path)))
}

impl Discovery {
    /// Leaves out what the settings exclude.
    pub fn exclude(&mut self, is_excluded: impl Fn(&Path) -> bool) {
        self.files.retain(|(file, _)| !is_excluded(file));
        self.strays.retain(|stray| !stray.location.as_ref().is_some_and(|location| is_excluded(&location.source.path)));
    }

    fn walk(&mut self, folder: &Path, mut ignore_rules: IgnoreRules, boundary: Option<&Path>) {
        let mut visited = HashSet::new();
        let mut entries = repository_entries(WalkDir::new(folder).sort_by_file_name());
        while let Some(entry) = entries.next() {
            let Some(entry) = self.entered(entry) else { continue };
            let is_folder = entry.file_type().is_dir();
            let is_passed_over = ignore_rules.cover(entry.relative_path(), is_folder)
                || (is_folder && entry.depth() > 0 && ignored::is_workspace(entry.path()));
            let target = entry.path_is_symlink().then(|| entry.path().canonicalize().unwrap_or_default());
            let escapes = target.as_ref().zip(boundary).is_some_and(|(target, boundary)| !target.starts_with(boundary));
            // Links that fan out could make the walk exponential if each were followed.
            if is_folder && (is_passed_over || escapes || target.is_some_and(|target| !visited.insert(target))) {
                entries.skip_current_dir();
            }
            if is_passed_over {
                continue;
            }
            if escapes && (is_folder || is_skill_md(&entry)) {
                let message = format!("left out {}: the link leads out of the source", display_path(entry.path()));
                self.strays.push(Error::new(message));
            } else if is_skill_md(&entry) {
                self.files.push((entry.into_path(), None));
            } else if !is_folder {
                self.strays.extend(sidecar::orphan(entry.path()));
                let skills_are_expected = entry.depth() == 1 && folder.ends_with("skills");
                if resemblance::is_misnamed_skill_md(entry.path(), skills_are_expected) {
                    let error = Error::new("this file seems to hold a skill, but is not read");
                    let hint = "name it SKILL.md, in a folder that is named for the skill";
                    self.strays.push(error.hint(hint).at(Location::of_file(entry.path())));
                }
            }
        }
    }

    /// A loop holds nothing new. Anything else that can't be entered may hide a skill, so it is reported.
    fn entered(&mut self, entry: Result<DirEntry, walkdir::Error>) -> Option<DirEntry> {
        match entry {
            Ok(entry) => {
                self.has_met_link |= entry.path_is_symlink();
                Some(entry)
            }
            Err(failure) => {
                if let (Some(path), Some(cause)) = (failure.path(), failure.io_error())
                    && !path.file_name().is_some_and(is_leftover)
                {
                    let error = Error::new(format!("cannot open {}: {cause}", display_path(path)));
                    self.strays.push(error.hint("repair or remove it").at(Location::of_file(path)));
                }
                None
            }
        }
    }

    /// Keeps one path to each file: the one without a link in it, if there is one.
    fn drop_aliases(&mut self) {
        let here = Path::new(".").canonicalize().unwrap_or_default();
        let mut files: Vec<_> =
            self.files.drain(..).map(|(path, version)| (path.canonicalize().ok(), path, version)).collect();
        // The paths without a link come first.
        files.sort_by_cached_key(|(real, path, _)| *real != Some(here.join(path)));
        let mut seen = HashSet::new();
        for (real, path, version) in files {
            if real.is_none() || seen.insert((real, version.clone())) {
                self.files.push((path, version));
            }
        }
        self.files.sort();
    }
}
