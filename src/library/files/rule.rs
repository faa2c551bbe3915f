//! The walk of a skill's folder, and what it leaves out by name or by where a link leads.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{Files, OwnFile, folder_of, ignored};
use crate::library::litter::{is_litter, is_named_like_a_backup};
use crate::library::{names, state_text};
use crate::report::{Error, Result};
use crate::skill::sidecar;

/// These are left out in silence. Any other hidden file is left out with a warning.
const CACHES: [&str; 11] = [
    names::OWN_FOLDER,
    "__pycache__",
    ".pytest_cache",
    ".ruff_cache",
    ".mypy_cache",
    ".hypothesis",
    ".ipynb_checkpoints",
    ".tox",
    ".cache",
    ".coverage",
    ".eslintcache",
];

/// A folder that holds this says that it is a cache. Cargo's `target` does.
const CACHE_MARKER: &str = "CACHEDIR.TAG";
const VIRTUAL_ENVIRONMENT_MARKER: &str = "pyvenv.cfg";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omission {
    Cache,
    Packages,
    Hidden,
    Ignored,
    LeadsOut,
    DeadLink,
    RepeatedLink,
}

impl Omission {
    /// Why, and what to do. Nobody needs to be told of a cache.
    pub fn explanation(self) -> Option<(&'static str, &'static str)> {
        let copy = "if the skill needs it, replace the link with a copy";
        Some(match self {
            Self::Cache => return None,
            Self::Packages => ("installed packages are no part of a skill", "have the skill say how to install them"),
            Self::Hidden => ("a hidden file is no part of a skill", "if an agent must read it, give it a visible name"),
            Self::Ignored => ("git ignores it", "if the skill needs it, `git add --force` it or change the .gitignore"),
            Self::LeadsOut => ("the link leads out of the skill", copy),
            Self::DeadLink => ("the link loops or leads nowhere", "repair or remove it"),
            Self::RepeatedLink => ("another link leads to the same folder", copy),
        })
    }
}

/// Lists a skill's files, without asking git which of them it ignores.
pub fn list(definition: &Path, in_source: Option<&dyn Fn(&Path) -> bool>) -> Result<Files> {
    let folder = folder_of(definition);
    let real_folder = folder.canonicalize().map_err(|cause| Error::io("read", folder, &cause))?;
    let library = real_folder.ancestors().find(|above| above.ends_with("definitions")).and_then(Path::parent);
    let mut lister = FileLister {
        real_folder: &real_folder,
        library,
        in_source,
        shared_link: None,
        has_met_link: false,
        files: Files {
            definition: definition.into(),
            own: Vec::new(),
            shared: Vec::new(),
            left_out: Vec::new(),
            git_failure: None,
        },
    };
    let passed_over = walk(folder, |entry| lister.enter(entry))?;
    lister.files.left_out.extend(passed_over);
    Ok(lister.files)
}

/// Sorts the entries of a walk into a skill's own files, shared files, and what is left out.
struct FileLister<'a> {
    real_folder: &'a Path,
    /// The real folder that holds `definitions`, if the skill is in a tree.
    library: Option<&'a Path>,
    /// For an import: whether a real path lies in its source.
    in_source: Option<&'a dyn Fn(&Path) -> bool>,
    /// The link into the rest of the library that the walk is now below.
    shared_link: Option<PathBuf>,
    has_met_link: bool,
    files: Files,
}

impl FileLister<'_> {
    /// Records the entry, and says whether the walk may go into it.
    fn enter(&mut self, entry: &DirEntry) -> bool {
        let path = entry.relative_path();
        if is_release_state(path, self.files.folder()) {
            return false;
        }
        self.has_met_link |= entry.path_is_symlink();
        let real = if self.has_met_link {
            entry.path().canonicalize().unwrap_or_default()
        } else {
            self.real_folder.join(path)
        };
        let target = pathdiff::diff_paths(&real, self.real_folder).unwrap_or_default();
        let is_inside = match self.in_source {
            Some(in_source) => in_source(&real),
            None => real.starts_with(self.real_folder),
        };
        self.shared_link.take_if(|link| !path.starts_with(link));

        if !is_definition(path, &self.files.definition) {
            let reason = match by_name(entry.path(), entry.file_type().is_dir()) {
                None if !is_inside && !self.may_be_shared(&real) => Some(Omission::LeadsOut),
                // What is left out by its name must not come in through a link with another name.
                None if entry.path_is_symlink() => by_any_name(self.real_folder, &target),
                reason => reason,
            };
            if let Some(reason) = reason {
                // An import's source may hold the library itself. That counts as outside, but is no link to warn of.
                if reason != Omission::LeadsOut || entry.path_is_symlink() {
                    self.files.left_out.push((path.into(), reason));
                }
                return false;
            }
            if !is_inside && self.shared_link.is_none() {
                self.files.left_out.push((path.into(), Omission::LeadsOut));
                self.shared_link = Some(path.into());
            }
        }

        if entry.file_type().is_file() {
            if self.shared_link.is_some() {
                self.files.shared.push(path.into());
            } else {
                let size = entry.metadata().map_or(0, |metadata| metadata.len());
                self.files.own.push(OwnFile { path: path.into(), target, size });
            }
        }
        true
    }

    fn may_be_shared(&self, real: &Path) -> bool {
        self.in_source.is_none() && self.library.is_some_and(|library| real.starts_with(library))
    }
}

/// A skill at the root of a library would otherwise be changed by its own release.
fn is_release_state(path: &Path, folder: &Path) -> bool {
    [names::STATE_FILE, names::REGISTRY_FILE].iter().any(|name| path == Path::new(name))
        && state_text::home_in_place(&folder.join(names::STATE_FILE)).is_some()
}

/// The SKILL.md and its sidecar are the skill, wherever they lead and whatever ignores them.
pub fn is_definition(path: &Path, definition: &Path) -> bool {
    Some(path.as_os_str()) == definition.file_name() || path == Path::new(sidecar::FILE_NAME)
}

/// The sets of files that the first release of skillbook may have hashed. It hashed everything but litter, but running
/// the skill may have added files since. So the first set is all that is here now, and each later one leaves out more.
pub fn first_release_listings(definition: &Path) -> Result<Vec<Vec<PathBuf>>> {
    let folder = folder_of(definition);
    let mut files = Vec::new();
    walk(folder, |entry| {
        if entry.file_type().is_file() {
            files.push(entry.relative_path().to_owned());
        }
        true
    })?;
    let has_ignore_file = files.iter().any(|path| path.ends_with(ignored::FILE_NAME));
    let mut listings = vec![files.clone()];
    for reason in [Omission::Cache, Omission::Packages] {
        let is_below = |path: &PathBuf| {
            let mut parts = path.ancestors().filter(|part| *part != Path::new(""));
            parts.any(|part| by_name(&folder.join(part), true) == Some(reason))
        };
        files.retain(|path| !is_below(path));
        listings.push(files.clone());
    }
    if let Ok(ignored) = ignored::beside(definition, has_ignore_file) {
        files.retain(|path| !ignored.covers(path));
        listings.push(files);
    }
    listings.dedup();
    Ok(listings)
}

fn by_name(path: &Path, may_be_folder: bool) -> Option<Omission> {
    let holds = |marker: &str| may_be_folder && path.join(marker).is_file();
    let name = path.file_name()?;
    let extension = path.extension().and_then(OsStr::to_str);
    let is_compiled_python = extension == Some("pyc") && path.with_extension("py").is_file();
    if name == "node_modules" || extension == Some("egg-info") || holds(VIRTUAL_ENVIRONMENT_MARKER) {
        Some(Omission::Packages)
    } else if CACHES.iter().any(|cache| name == *cache) || is_compiled_python || holds(CACHE_MARKER) {
        Some(Omission::Cache)
    } else {
        name.as_encoded_bytes().starts_with(b".").then_some(Omission::Hidden)
    }
}

/// Judges each step of the way from `folder` to `target`.
fn by_any_name(folder: &Path, target: &Path) -> Option<Omission> {
    let steps = target.ancestors().filter(|step| matches!(step.components().next_back(), Some(Component::Normal(_))));
    steps.filter_map(|step| by_name(&folder.join(step), true)).max()
}

/// Calls `enter` on each entry but litter, in order and with links followed. `enter` says whether to go into a folder.
/// Returns the links that were not followed.
///
/// Stored hashes depend on what this passes over.
fn walk(folder: &Path, mut enter: impl FnMut(&DirEntry) -> bool) -> Result<Vec<(PathBuf, Omission)>> {
    let mut entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let mut linked = HashSet::new();
    let mut passed_over = Vec::new();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) if entry.depth() == 0 => continue,
            Ok(entry) => entry,
            Err(cause) => {
                let Some(link) = cause.path().filter(|path| path.is_symlink()) else {
                    return Err(Error::io("read", folder, &cause.into()));
                };
                if !link.file_name().is_some_and(is_litter) {
                    passed_over.push((link.strip_prefix(folder).unwrap_or(link).into(), Omission::DeadLink));
                }
                continue;
            }
        };
        let path = entry.path();
        let is_folder = entry.file_type().is_dir();
        let is_backup = is_named_like_a_backup(path) && path.with_extension("").is_file();
        // Links that fan out could make the walk exponential if each were followed.
        let is_repeat = entry.path_is_symlink() && is_folder && !linked.insert(path.canonicalize().ok());
        if is_repeat {
            passed_over.push((entry.relative_path().into(), Omission::RepeatedLink));
        }
        let is_entered = !(is_litter(entry.file_name()) || is_backup || is_repeat) && enter(&entry);
        if is_folder && !is_entered {
            entries.skip_current_dir();
        }
    }
    Ok(passed_over)
}
