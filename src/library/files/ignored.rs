//! The files that a clone would lack. Only git knows all of its rules, and which files it tracks in spite of them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::folder_of;
use crate::library::git::{self, Git};
use crate::report::{Error, Result, display_path};

pub const FILE_NAME: &str = ".gitignore";

/// By path from the skill's folder.
#[derive(Default)]
pub struct Ignored(HashSet<PathBuf>);

impl Ignored {
    pub fn covers(&self, path: &Path) -> bool {
        path.ancestors().any(|part| self.0.contains(part))
    }
}

/// What git ignores in the folder of a SKILL.md. Where no repository would keep the skill at all, only the skill's own
/// .gitignore files count.
pub fn beside(definition: &Path, has_ignore_file: bool) -> Result<Ignored> {
    let folder = folder_of(definition);
    let name = Path::new(definition.file_name().unwrap_or_default());
    if git::top_of(folder).is_some()
        && let Ok(ignored) = list(&Git::at(folder), "--exclude-standard")
        && !ignored.covers(name)
    {
        return Ok(ignored);
    }
    if !has_ignore_file {
        return Ok(Ignored::default());
    }
    by_own_rules(folder).map_err(|cause| {
        Error::new(format!("the {FILE_NAME} in {} is not applied: {cause}", display_path(folder)))
            .hint("skillbook needs git to read it")
    })
}

/// git lists nothing without a repository, so it is lent an empty one.
fn by_own_rules(folder: &Path) -> Result<Ignored> {
    let repository = TempDir::new().map_err(|cause| Error::io("create a folder in", &std::env::temp_dir(), &cause))?;
    Git::at(repository.path()).run(&["init", "--quiet", "--template="])?;
    let git = Git::at(folder).with("GIT_DIR", repository.path().join(".git")).with("GIT_WORK_TREE", ".");
    list(&git, "--exclude-per-directory=.gitignore")
}

fn list(git: &Git, rules: &str) -> Result<Ignored> {
    let listing = git.run(&["ls-files", "-z", "--others", "--ignored", rules])?;
    Ok(Ignored(listing.split_terminator('\0').map(PathBuf::from).collect()))
}
