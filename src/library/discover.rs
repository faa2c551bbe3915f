//! Finds definition files, without reading them.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use semver::Version;
use walkdir::{DirEntry, WalkDir};

use super::{misplaced, sidecar};
use crate::document::Syntax;
use crate::report::{Error, Location, display_path};
use crate::skill::{markdown, version};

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
}

/// What editors and file managers leave behind, and nobody would name a file of their own.
pub fn is_litter(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    [".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX", "__pycache__", ".git"].contains(&&*name)
        || [("._", ""), (".#", ""), ("#", "#"), ("~$", ""), ("", "~"), (".", ".swp"), (".", ".swo")]
            .iter()
            .any(|(start, end)| name.starts_with(start) && name.ends_with(end))
}

pub(super) fn is_named_like_a_backup(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["bak", "orig", "tmp", "swp"].iter().any(|it| extension == *it))
}

pub(super) fn is_leftover(name: &OsStr) -> bool {
    is_litter(name) || is_named_like_a_backup(name.as_ref())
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
    let mut linked = false;
    while let Some(entry) = entries.next() {
        let Some(entry) = found.entered(entry) else { continue };
        linked |= entry.path_is_symlink();
        let path = entry.path();
        if entry.file_type().is_dir() {
            let Some(version) = version_named(path.file_name()) else { continue };
            let file = path.join(markdown::FILE_NAME);
            if file.is_file() {
                found.files.push((file, Some(version)));
                entries.skip_current_dir();
            }
        } else if let Some(version) = Syntax::of(path).and_then(|_| version_named(path.file_stem())) {
            found.files.push((entry.into_path(), Some(version)));
        } else if let Some(orphan) = sidecar::orphan(path) {
            found.strays.push(orphan);
        } else if resembles_definition(path) {
            let error = Error::new("this file is not read, because its name is not that of a version");
            let hint = "name it like v1.0.0.json, v1.0.0.yaml or v1.0.0/SKILL.md, or move it away";
            found.strays.push(error.hint(hint).at(Location::of_file(path)));
        }
    }
    if linked {
        found.drop_aliases();
    }
    found
}

/// Every SKILL.md under the folders, at any depth.
pub fn plain(folders: &[PathBuf]) -> Discovery {
    plain_within(folders, Path::new(""))
}

/// Like `plain`, but follows no link out of `boundary`, which is a real path.
pub fn plain_within(folders: &[PathBuf], boundary: &Path) -> Discovery {
    let mut found = Discovery::default();
    let mut visited = HashSet::new();
    for folder in folders {
        let mut entries = repository_entries(WalkDir::new(folder).sort_by_file_name());
        while let Some(entry) = entries.next() {
            let Some(entry) = found.entered(entry) else { continue };
            let target = entry.path_is_symlink().then(|| entry.path().canonicalize().unwrap_or_default());
            let is_folder = entry.file_type().is_dir();
            let escapes = target.as_ref().is_some_and(|target| !target.starts_with(boundary));
            if escapes && (is_folder || is_skill_md(&entry)) {
                let message = format!("left out {}: the link leads out of the source", display_path(entry.path()));
                found.strays.push(Error::new(message));
            } else if is_skill_md(&entry) {
                found.files.push((entry.into_path(), None));
            } else if !is_folder {
                found.strays.extend(sidecar::orphan(entry.path()));
                if misplaced::is_misnamed_skill_md(entry.path(), entry.depth() == 1 && folder.ends_with("skills")) {
                    let error = Error::new("this file seems to hold a skill, but is not read");
                    let hint = "name it SKILL.md, in a folder that is named for the skill";
                    found.strays.push(error.hint(hint).at(Location::of_file(entry.path())));
                }
            }
            // Links that fan out could make the walk exponential if each were followed.
            if is_folder && (escapes || target.is_some_and(|target| !visited.insert(target))) {
                entries.skip_current_dir();
            }
        }
    }
    found.drop_aliases();
    found
}

/// The definitions that a path names, outside any library: a file of any name, or the skills in a folder.
pub fn loose(path: &Path) -> Vec<(PathBuf, Option<Version>)> {
    if Syntax::of(path).is_some() && path.is_file() {
        return vec![(path.into(), version_named(path.file_stem()))];
    }
    let versions = Some(versioned(path).files).filter(|files| !files.is_empty());
    let mut files = versions.unwrap_or_else(|| plain(&[path.into()]).files);
    files.extend(freely_named(path).into_iter().map(|file| (file, None)));
    files
}

/// The JSON and YAML files in a folder that are not named as versions, but read like skills.
pub fn freely_named(folder: &Path) -> Vec<PathBuf> {
    // Those beside a SKILL.md are its own.
    let depth = usize::from(!folder.join(markdown::FILE_NAME).exists());
    let entries = repository_entries(WalkDir::new(folder).max_depth(depth).sort_by_file_name()).flatten();
    let files = entries.filter(|entry| entry.depth() == 1).map(DirEntry::into_path);
    files
        .filter(|path| Syntax::of(path).is_some() && version_named(path.file_stem()).is_none())
        .filter(|path| misplaced::holds_definition(&misplaced::text_of(path)))
        .collect()
}

pub fn holds_skill_md(folder: &Path) -> bool {
    repository_entries(WalkDir::new(folder).max_depth(PROBE_DEPTH)).flatten().any(|entry| is_skill_md(&entry))
}

fn repository_entries(walk: WalkDir) -> walkdir::FilterEntry<fn(&DirEntry) -> bool> {
    walk.follow_links(true).into_iter().filter_entry(|entry| {
        entry.depth() == 0
            || !(is_leftover(entry.file_name()) || FOREIGN_FOLDERS.iter().any(|n| entry.file_name() == *n))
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
        || misplaced::has_data_extension(path)
        || misplaced::is_misnamed_skill_md(path, true)
        || (!name.ends_with(".md") && misplaced::holds_definition(&misplaced::text_of(path)))
}

impl Discovery {
    /// A loop holds nothing new. Anything else that can't be entered may hide a skill, so it is reported.
    fn entered(&mut self, entry: Result<DirEntry, walkdir::Error>) -> Option<DirEntry> {
        let report = |failure: &walkdir::Error| {
            if let (Some(path), Some(cause)) = (failure.path(), failure.io_error())
                && !path.file_name().is_some_and(is_leftover)
            {
                let error = Error::new(format!("cannot open {}: {cause}", display_path(path)));
                self.strays.push(error.hint("repair or remove it").at(Location::of_file(path)));
            }
        };
        entry.inspect_err(report).ok()
    }

    /// Keeps one path to each file: the one without a link in it, if there is one.
    fn drop_aliases(&mut self) {
        let here = Path::new(".").canonicalize().unwrap_or_default();
        let mut files: Vec<_> = self.files.drain(..).map(|file| (file.0.canonicalize().ok(), file)).collect();
        files.sort_by_cached_key(|(real, (path, _))| *real != Some(here.join(path)));
        let mut seen = HashSet::new();
        files.retain(|(real, (_, version))| real.is_none() || seen.insert((real.clone(), version.clone())));
        self.files = files.into_iter().map(|(_, file)| file).collect();
        self.files.sort();
    }
}
