//! Finds the git tree of each folder that is to be released, and keeps it from being lost.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use semver::Version;
use tempfile::TempDir;

use super::cache::ReleaseCache;
use crate::library::files::Files;
use crate::library::git::{self, Git};
use crate::library::{Definition, Layout, Library, State, hash};
use crate::report::phrase::{list, quote, shorten};
use crate::report::{Error, Result, display_path};

/// The folders of one release, as they are committed.
#[derive(Default)]
pub struct Committed(Vec<CommittedFolder>);

struct CommittedFolder {
    name: String,
    version: Version,
    tree: String,
    /// From the library's root.
    folder: String,
}

impl Library {
    /// Finds the git tree of each definition, and refuses one with uncommitted edits.
    /// The result is empty unless the library is released in place.
    pub fn committed(&self, definitions: &[&Definition]) -> Result<Committed> {
        let mut committed = Committed::default();
        if !self.layout.is_in_place() {
            return Ok(committed);
        }
        let top = self.layout.require_repository()?;
        let mut cache = ReleaseCache::of(&self.layout);
        for definition in definitions {
            if self.releases(&definition.name).is_some_and(|known| known.trees.contains_key(&definition.version)) {
                continue;
            }
            let tree = tree_at_head(definition, &top, &mut cache)?;
            let folder = display_path(definition.folder.strip_prefix(&self.layout.root).unwrap_or(Path::new("")));
            committed.0.push(CommittedFolder {
                name: definition.name.clone(),
                version: definition.version.clone(),
                tree,
                folder,
            });
        }
        Ok(committed)
    }
}

impl Committed {
    pub fn record_in(&self, state: &mut State) {
        for CommittedFolder { name, version, tree, folder } in &self.0 {
            let releases = state.skills.entry(name.clone()).or_default();
            releases.trees.insert(version.clone(), tree.clone());
            releases.folder = Some(folder.clone());
        }
    }

    /// Tags the trees. History alone would lose one that is edited again on a branch which is then squashed.
    ///
    /// The tag is of a tree and not of a commit, so that `git describe` never takes it for a version of the project.
    pub fn keep(&self, layout: &Layout) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let trees: BTreeSet<_> = self.0.iter().map(|folder| &folder.tree).collect();
        let entries: String = trees.into_iter().map(|tree| format!("040000 tree {tree}\t{tree}\n")).collect();
        let git = Git::at(&layout.root);
        let all = git.run_with_input(&["mktree"], entries.as_bytes())?;
        let all = String::from_utf8_lossy(all.trim_ascii());
        git.run(&["update-ref", &format!("refs/tags/skillbook/{all:.12}"), &all]).map(drop)
    }
}

/// The id of the git tree that HEAD has for the definition's folder. It is an error if the folder differs from it.
///
/// Litter, caches and what git ignores are no part of a skill, so the files are compared and `git status` is not asked.
pub(super) fn tree_at_head(definition: &Definition, top: &Path, cache: &mut ReleaseCache) -> Result<String> {
    let name = quote(&definition.name);
    let shown = display_path(&definition.folder);
    let real = Path::new(".").join(&definition.folder).canonicalize().unwrap_or_default();
    let is_in_repository = git::top_of(&real).as_deref() == Some(top);
    let inside = match real.strip_prefix(top) {
        Ok(inside) if is_in_repository => inside,
        _ => {
            let error = Error::new(format!("{name} is outside this repository: {shown} is a link or a submodule"));
            let hint = "copy it in, as `skillbook import` does, or name it under `exclude` in skillbook.yaml";
            return Err(error.hint(hint));
        }
    };
    let path = if inside == Path::new("") { String::new() } else { display_path(inside) };
    let Some(tree) = cache.objects()?.tree_id(&format!("HEAD:{path}")) else {
        return Err(Error::new(format!("{name} is not committed")).hint(format!("`git add {shown}`, and commit")));
    };
    let scratch = TempDir::new().map_err(|cause| Error::io("create a folder in", &std::env::temp_dir(), &cause))?;
    let in_git = match cache.write_to(&tree, &scratch.path().join("skill"))? {
        Some(file) => hashes(&Files::with_ignored(&file)?)?,
        None => BTreeMap::new(),
    };
    if hashes(&Files::with_ignored(&definition.path)?).is_ok_and(|all| all == in_git) {
        return Ok(tree);
    }
    let in_folder = hashes(&Files::of(&definition.path)?)?;
    let paths: BTreeSet<_> = in_git.keys().chain(in_folder.keys()).collect();
    let differing: Vec<_> = paths.into_iter().filter(|path| in_git.get(*path) != in_folder.get(*path)).collect();
    if differing.is_empty() {
        return Ok(tree);
    }
    let files = shorten(&list(differing.iter().map(|path| display_path(&definition.folder.join(path)))), 400);
    Err(Error::new(format!("{name} has uncommitted edits: {files}")).hint(
        "commit them first; a file that Git LFS keeps, or a SKILL.md that is a link out, can't be released in place",
    ))
}

fn hashes(files: &Files) -> Result<BTreeMap<PathBuf, String>> {
    files.paths().map(|path| Ok((path.into(), hash::of_file(&files.read(path)?.bytes)))).collect()
}
