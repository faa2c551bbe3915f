//! The files that a clone would lack. Only git knows all of its rules, and which files it tracks in spite of them.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::folder_of;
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
    let is_in_repository = folder.canonicalize().is_ok_and(|real| real.ancestors().any(|it| it.join(".git").exists()));
    if is_in_repository
        && let Ok(ignored) = list(git(folder), "--exclude-standard")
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
fn by_own_rules(folder: &Path) -> io::Result<Ignored> {
    let repository = TempDir::new()?;
    output(git(repository.path()).args(["init", "--quiet", "--template="]))?;
    let mut command = git(folder);
    command.env("GIT_DIR", repository.path().join(".git")).env("GIT_WORK_TREE", ".");
    list(command, "--exclude-per-directory=.gitignore")
}

fn list(mut git: Command, rules: &str) -> io::Result<Ignored> {
    let listing = output(git.args(["ls-files", "-z", "--others", "--ignored", rules]))?;
    Ok(Ignored(String::from_utf8_lossy(&listing).split_terminator('\0').map(PathBuf::from).collect()))
}

/// The folder may be a stranger's, and `core.fsmonitor` in its settings names a program to run.
fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder).args(["-c", "core.fsmonitor=", "-c", "safe.bareRepository=explicit"]);
    git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
    git
}

fn output(command: &mut Command) -> io::Result<Vec<u8>> {
    let output = command.output()?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim())),
    }
}
