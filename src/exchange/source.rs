//! Where skills are imported from: a folder, a SKILL.md, or a git repository.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::report::phrase::{quote, shorten};
use crate::report::{Error, Result};

pub struct Source {
    pub folder: PathBuf,
    /// The one SKILL.md that was named, if one was.
    pub only: Option<PathBuf>,
    pub repository: Option<Repository>,
}

pub struct Repository {
    /// With no password or token in it, since it is stored.
    pub url: String,
    pub commit: String,
    _clone: TempDir,
}

impl Source {
    pub fn open(typed: &str) -> Result<Self> {
        let path = Path::new(typed);
        let is_bare_repository = path.join("HEAD").is_file() && path.join("objects").is_dir();
        let is_url = typed.contains("://") || typed.split_once(':').is_some_and(|(host, _)| host.contains('@'));
        if is_bare_repository || (is_url && !path.exists()) {
            return clone(typed);
        }
        let only = path.metadata().map_err(|cause| Error::io("read", path, &cause))?.is_file().then(|| path.to_owned());
        let folder = match only.as_ref().and(path.parent()) {
            Some(parent) if parent == Path::new("") => return Self::open(&format!("./{typed}")),
            Some(parent) => parent,
            None => path,
        };
        Ok(Self { folder: folder.into(), only, repository: None })
    }
}

/// The files come out as they were committed, and no hook, submodule or transport helper runs.
fn clone(typed: &str) -> Result<Source> {
    let url = without_secret(typed);
    let temporary = TempDir::new().map_err(|cause| Error::io("create", &std::env::temp_dir(), &cause))?;
    // A skill at the top of a repository has the repository's name as its folder's.
    let name = url.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']).next().unwrap_or_default();
    let folder = temporary.path().join(super::folder_name(name));
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        let no_hooks = format!("core.hooksPath={}", temporary.path().join(".no-hooks").display());
        for setting in ["core.autocrlf=false", "protocol.ext.allow=never", &no_hooks] {
            git.args(["-c", setting]);
        }
        git.args(arguments).env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
        let output =
            git.output().map_err(|cause| Error::new(format!("cannot run git: {cause}")).hint("install git"))?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).trim().to_string());
        }
        let complaint = String::from_utf8_lossy(&output.stderr).replace(typed, &url);
        let message =
            format!("cannot clone {}: {}", quote(&url), shorten(complaint.lines().next().unwrap_or_default(), 300));
        Err(Error::new(message).hint("check the address and your access, or clone it yourself and import the folder"))
    };
    let target = folder.to_string_lossy();
    git(&["clone", "--quiet", "--depth=1", "--template=", "--", typed, &target])?;
    let commit = git(&["-C", &target, "rev-parse", "HEAD"])?;
    Ok(Source { folder, only: None, repository: Some(Repository { url, commit, _clone: temporary }) })
}

fn without_secret(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://").filter(|(scheme, _)| scheme.starts_with("http")) else {
        return url.into();
    };
    let authority = rest.split('/').next().unwrap_or_default();
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_token_in_an_address_is_not_kept() {
        assert_eq!(super::without_secret("https://me:t@k@example.com/a@b.git"), "https://example.com/a@b.git");
        assert_eq!(super::without_secret("ssh://git@example.com/a"), "ssh://git@example.com/a");
    }
}
