//! Where skills are imported from: a folder, a SKILL.md, or a git repository.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::library::git::Git;
use crate::report::phrase::quote;
use crate::report::{Error, Result, display_path};

pub struct ImportSource {
    pub folder: PathBuf,
    /// The one SKILL.md that was named, if one was.
    pub only: Option<PathBuf>,
    pub repository: Option<Repository>,
}

pub struct Repository {
    /// With no password or token in it, since it is stored.
    pub url: String,
    /// The branch, tag or commit that was asked for.
    pub reference: Option<String>,
    pub commit: String,
    _clone: TempDir,
}

/// Who gave an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NamedBy {
    User,
    /// A library's file. It may be a stranger's, so transports that start a helper program are refused.
    File,
}

impl ImportSource {
    pub fn open(typed: &str, reference: Option<&str>) -> Result<Self> {
        let path = Path::new(typed);
        let is_bare_repository = path.join("HEAD").is_file() && path.join("objects").is_dir();
        if is_bare_repository || (reference.is_some() && path.exists()) {
            let whole = path.canonicalize().map_err(|cause| Error::io("read", path, &cause))?;
            return Self::fetch(&whole.to_string_lossy(), reference, NamedBy::User);
        }
        let is_url = typed.contains("://") || typed.split_once(':').is_some_and(|(host, _)| host.contains('@'));
        if is_url && !path.exists() {
            return Self::fetch(typed, reference, NamedBy::User);
        }
        let metadata = path.metadata().map_err(|cause| Error::io("read", path, &cause))?;
        let only = metadata.is_file().then(|| path.to_owned());
        let folder = match only.as_ref().and(path.parent()) {
            Some(parent) if parent == Path::new("") => return Self::open(&format!("./{typed}"), None),
            Some(parent) => parent,
            None => path,
        };
        Ok(Self { folder: folder.into(), only, repository: None })
    }

    /// The files come out as they were committed, and no hook or submodule runs.
    pub fn fetch(address: &str, reference: Option<&str>, named_by: NamedBy) -> Result<Self> {
        let url = without_secret(address);
        let temporary = TempDir::new().map_err(|cause| Error::io("create", &std::env::temp_dir(), &cause))?;
        // A skill at the top of a repository has the repository's name as its folder's.
        let name = url.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']).next().unwrap_or_default();
        let folder = temporary.path().join(super::folder_name(name));

        let mut git = Git::at(Path::new("."));
        if named_by == NamedBy::File {
            git = git.with("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh");
        }
        let target = folder.to_string_lossy();
        let clone = |options: &[&str]| {
            let start = ["-c", "protocol.ext.allow=never", "clone", "--quiet", "--no-checkout", "--template="];
            git.run(&[&start, options, &["--", address, &target]].concat())
        };
        let unreachable = |error: Error| {
            Error::new(format!("cannot clone {}: {}", quote(&url), error.message.replace(address, &url)))
                .hint("check the address and your access, or clone it yourself and import the folder")
        };

        let commit = match reference {
            None => clone(&["--depth=1"]).and_then(|_| commit_of(&folder, "HEAD")).map_err(unreachable)?,
            Some(name) if clone(&["--depth=1", &format!("--branch={name}")]).is_ok() => commit_of(&folder, "HEAD")?,
            // Only the whole history can tell which commit a short id means.
            Some(name) => {
                clone(&[]).map_err(unreachable)?;
                commit_of(&folder, name).map_err(|_| {
                    Error::new(format!("{} has no branch, tag or commit {}", quote(&url), quote(name)))
                        .hint("check --ref")
                })?
            }
        };
        Git::at(&folder).run(&["-c", "core.autocrlf=false", "checkout", "--quiet", "--force", "--detach", &commit])?;
        let repository = Repository { url, reference: reference.map(String::from), commit, _clone: temporary };
        Ok(Self { folder, only: None, repository: Some(repository) })
    }

    pub fn label(&self) -> String {
        match &self.repository {
            Some(repository) => repository.url.clone(),
            None => display_path(self.only.as_ref().unwrap_or(&self.folder)),
        }
    }
}

fn commit_of(clone: &Path, name: &str) -> Result<String> {
    Git::at(clone).run(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")])
}

fn without_secret(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://").filter(|(scheme, _)| scheme.starts_with("http")) else {
        return url.into();
    };
    let authority = rest.split('/').next().unwrap_or_default();
    match authority.rfind('@') {
        Some(at) => format!("{scheme}://{}", &rest[at + 1..]),
        None => url.into(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_token_in_an_address_is_not_kept() {
        assert_eq!(super::without_secret("https://me:t@k@example.com/a@b.git"), "https://example.com/a@b.git");
        assert_eq!(super::without_secret("ssh://git@example.com/a"), "ssh://git@example.com/a");
    }
}
