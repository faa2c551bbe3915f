//! The walk of a skill's folder, and what it leaves out by name or by where a link leads.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{Entry, Files, folder_of, ignored};
use crate::library::discover::{is_litter, is_named_like_a_backup};
use crate::library::{layout, state};
use crate::report::{Error, Result};
use crate::skill::sidecar;

/// Those that are hidden would be left out anyway, but with a warning.
const CACHES: [&str; 11] = [
    layout::OWN_FOLDER,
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
pub enum Reason {
    Cache,
    Packages,
    Hidden,
    Ignored,
    LeadsOut,
    DeadLink,
    RepeatedLink,
}

impl Reason {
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

/// Everything but what git ignores.
pub fn list(definition: &Path, in_source: Option<&dyn Fn(&Path) -> bool>) -> Result<Files> {
    let folder = folder_of(definition);
    let real_folder = folder.canonicalize().map_err(|cause| Error::io("read", folder, &cause))?;
    let library = real_folder.ancestors().find(|it| it.ends_with("definitions")).and_then(Path::parent);
    let (mut own, mut shared, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
    // The link into the rest of the library that the walk is now below.
    let mut shared_link: Option<PathBuf> = None;
    let mut has_met_link = false;
    let passed_over = walk(folder, |entry| {
        let path = entry.relative_path();
        if is_release_state(path, folder) {
            return false;
        }
        has_met_link |= entry.path_is_symlink();
        let real = if has_met_link { entry.path().canonicalize().unwrap_or_default() } else { real_folder.join(path) };
        let target = pathdiff::diff_paths(&real, &real_folder).unwrap_or_default();
        let is_inside = in_source.map_or_else(|| real.starts_with(&real_folder), |in_source| in_source(&real));
        shared_link.take_if(|link| !path.starts_with(link));
        if !is_definition(path, definition) {
            let may_be_shared = in_source.is_none() && library.is_some_and(|library| real.starts_with(library));
            let reason = match by_name(entry.path(), entry.file_type().is_dir()) {
                None if !is_inside && !may_be_shared => Some(Reason::LeadsOut),
                // A link gives no other name to what is left out.
                None if entry.path_is_symlink() => by_any_name(&real_folder, &target),
                reason => reason,
            };
            if let Some(reason) = reason {
                // An import's source may hold the library itself, which is outside it though no link leads there.
                if reason != Reason::LeadsOut || entry.path_is_symlink() {
                    left_out.push((path.into(), reason));
                }
                return false;
            }
            if !is_inside && shared_link.is_none() {
                left_out.push((path.into(), Reason::LeadsOut));
                shared_link = Some(path.into());
            }
        }
        if entry.file_type().is_file() {
            match shared_link {
                Some(_) => shared.push(path.into()),
                None => own.push(Entry { path: path.into(), target, size: entry.metadata().map_or(0, |it| it.len()) }),
            }
        }
        true
    })?;
    left_out.extend(passed_over);
    Ok(Files { definition: definition.into(), own, shared, left_out, git_failure: None })
}

/// A skill at the root of a library would otherwise be changed by its own release.
fn is_release_state(path: &Path, folder: &Path) -> bool {
    [layout::STATE_FILE, layout::REGISTRY_FILE].iter().any(|name| path == Path::new(name))
        && state::home_in_place(&folder.join(layout::STATE_FILE)).is_some()
}

/// The SKILL.md and its sidecar are the skill, wherever they lead and whatever ignores them.
pub fn is_definition(path: &Path, definition: &Path) -> bool {
    Some(path.as_os_str()) == definition.file_name() || path == Path::new(sidecar::FILE_NAME)
}

/// The first release of skillbook hashed everything but litter. These are the sets that it may have found: all that is
/// here now, then less and less of what running the skill may have left since.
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
    for reason in [Reason::Cache, Reason::Packages] {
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

fn by_name(path: &Path, may_be_folder: bool) -> Option<Reason> {
    let holds = |marker: &str| may_be_folder && path.join(marker).is_file();
    let name = path.file_name()?;
    let extension = path.extension().and_then(OsStr::to_str);
    let is_compiled_python = extension == Some("pyc") && path.with_extension("py").is_file();
    if name == "node_modules" || extension == Some("egg-info") || holds(VIRTUAL_ENVIRONMENT_MARKER) {
        Some(Reason::Packages)
    } else if CACHES.iter().any(|cache| name == *cache) || is_compiled_python || holds(CACHE_MARKER) {
        Some(Reason::Cache)
    } else {
        name.as_encoded_bytes().starts_with(b".").then_some(Reason::Hidden)
    }
}

/// Judges each step of the way from `folder` to `target`.
fn by_any_name(folder: &Path, target: &Path) -> Option<Reason> {
    let steps = target.ancestors().filter(|it| matches!(it.components().next_back(), Some(Component::Normal(_))));
    steps.filter_map(|step| by_name(&folder.join(step), true)).max()
}

/// Shows `enter` all but litter, in order and with links followed; it says whether to go into a folder. Gives the links
/// that were not followed. Stored hashes depend on what this passes over.
fn walk(folder: &Path, mut enter: impl FnMut(&DirEntry) -> bool) -> Result<Vec<(PathBuf, Reason)>> {
    let mut entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let (mut linked, mut passed_over) = (HashSet::new(), Vec::new());
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) if entry.depth() == 0 => continue,
            Ok(entry) => entry,
            Err(cause) => {
                let Some(link) = cause.path().filter(|path| path.is_symlink()) else {
                    return Err(Error::io("read", folder, &cause.into()));
                };
                if !link.file_name().is_some_and(is_litter) {
                    passed_over.push((link.strip_prefix(folder).unwrap_or(link).into(), Reason::DeadLink));
                }
                continue;
            }
        };
        let (path, is_folder) = (entry.path(), entry.file_type().is_dir());
        let is_backup = is_named_like_a_backup(path) && path.with_extension("").is_file();
        // Links that fan out could make the walk exponential if each were followed.
        let is_repeat = entry.path_is_symlink() && is_folder && !linked.insert(path.canonicalize().ok());
        if is_repeat {
            passed_over.push((entry.relative_path().into(), Reason::RepeatedLink));
        }
        let is_entered = !(is_litter(entry.file_name()) || is_backup || is_repeat) && enter(&entry);
        if is_folder && !is_entered {
            entries.skip_current_dir();
        }
    }
    Ok(passed_over)
}
