//! Where a library's files live.

mod find;

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::discover::hosts::SkillSearch;
use super::names::{OWN_FOLDER, PLAIN_CONFIG_FILE, REGISTRY_FILE, STATE_FILE};
use super::write::{create_ignored_folder, create_private_folder};
use super::{git, hash};
use crate::report::{Error, Result, display_path};

/// Paths stay as the user would type them, relative to the current folder, because messages show them.
#[derive(Debug, Clone)]
pub struct Layout {
    pub root: PathBuf,
    /// The folder of the tools and scenarios.
    home: PathBuf,
    pub form: Form,
}

/// How a library keeps its versions.
#[derive(Debug, Clone)]
pub enum Form {
    /// Each is a file or a folder under `skills/definitions`.
    Tree,
    /// A tree in the user's cache, copied from a published release.
    Mirror,
    /// There are no versions, only SKILL.md folders.
    Plain(SkillSearch),
    /// SKILL.md folders are the drafts, and git keeps the releases.
    InPlace {
        search: SkillSearch,
        /// The root in the repository. It differs from `root` for a past revision, which is in a temporary folder.
        checkout: PathBuf,
    },
}

impl Layout {
    /// Whether this real path is, holds or lies among the files that the library reads.
    pub fn reads(&self, real: &Path) -> bool {
        let files = [self.tools_file(), self.config_file(), self.state_file(), self.registry_file()];
        let folders = [self.definitions(), self.scenarios()].into_iter().chain(self.skill_folders().iter().cloned());
        let within_root = self.root.canonicalize().is_ok_and(|root| real.starts_with(root));
        let mut parts = folders.chain(files).filter_map(|part| part.canonicalize().ok());
        parts.any(|part| real.starts_with(&part) || (within_root && part.starts_with(real)))
    }

    /// The same layout under another root.
    pub(super) fn moved(&self, root: &Path) -> Self {
        let home = match self.home.strip_prefix(&self.root) {
            Ok(inside) => root.join(inside),
            Err(_) => root.join(self.home.canonicalize().unwrap_or_default().file_name().unwrap_or_default()),
        };
        let form = match &self.form {
            Form::Tree | Form::Mirror => Form::Tree,
            Form::Plain(search) => Form::Plain(search.moved(root)),
            Form::InPlace { search, checkout } => {
                Form::InPlace { search: search.moved(root), checkout: checkout.clone() }
            }
        };
        Self { root: root.into(), home, form }
    }

    pub fn is_plain(&self) -> bool {
        matches!(self.form, Form::Plain(_))
    }

    pub fn is_in_place(&self) -> bool {
        matches!(self.form, Form::InPlace { .. })
    }

    /// Whether versions are files under `skills/definitions`. If not, skills stand where hosts read them.
    pub fn is_tree(&self) -> bool {
        self.search().is_none()
    }

    pub(super) fn search(&self) -> Option<&SkillSearch> {
        match &self.form {
            Form::Tree | Form::Mirror => None,
            Form::Plain(search) | Form::InPlace { search, .. } => Some(search),
        }
    }

    /// The folders that are searched for SKILL.md files. A tree has none.
    pub fn skill_folders(&self) -> &[PathBuf] {
        self.search().map_or(&[], SkillSearch::folders)
    }

    /// The root, or for a past revision the root that it was read from.
    pub(super) fn checkout(&self) -> &Path {
        match &self.form {
            Form::InPlace { checkout, .. } => checkout,
            Form::Tree | Form::Mirror | Form::Plain(_) => &self.root,
        }
    }

    /// Refuses a job that writes into the library, when it is a plain folder.
    pub fn require_versioned(&self) -> Result<()> {
        if !self.is_plain() {
            return Ok(());
        }
        let message = format!("{} is a plain folder of skills, with no versions", display_path(&self.home));
        Err(Error::new(message)
            .hint("give it releases with `skillbook init --in-place`, or start a tree with `skillbook init`"))
    }

    /// Refuses a job that writes flows, which only a tree can hold.
    pub fn require_tree(&self) -> Result<()> {
        if self.is_in_place() {
            let error = Error::new("a library that is released in place holds only SKILL.md skills, and no flows");
            return Err(error.hint("start a tree for flows in another folder, with `skillbook init`"));
        }
        self.require_versioned()
    }

    /// The top of the repository, for a job that needs a commit.
    pub fn require_repository(&self) -> Result<PathBuf> {
        git::top_of(&self.root).ok_or_else(|| {
            let message =
                format!("releases in place are kept in git, and {} is in no repository", display_path(&self.root));
            Error::new(message).hint("run `git init`, and commit the skills")
        })
    }

    /// Creates the folders that a user fills.
    pub fn prepare(&self) -> Result<()> {
        if self.is_in_place() {
            return Ok(());
        }
        for folder in [self.definitions(), self.scenarios()] {
            fs::create_dir_all(&folder).map_err(|cause| Error::io("create", &folder, &cause))?;
        }
        Ok(())
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    pub fn definitions(&self) -> PathBuf {
        self.home.join("definitions")
    }

    pub fn scenarios(&self) -> PathBuf {
        self.home.join("scenarios")
    }

    pub fn tools_file(&self) -> PathBuf {
        self.home.join("tools.json")
    }

    /// A plain folder may be any repository, whose own config.yaml is not ours.
    pub fn config_file(&self) -> PathBuf {
        let file = if self.is_tree() { self.home.join("config.yaml") } else { self.root.join(PLAIN_CONFIG_FILE) };
        let short = file.with_extension("yml");
        if short.is_file() && !file.is_file() { short } else { file }
    }

    /// Only a tree keeps its own cache. The others use the user's, so that no host finds the copies of skills in it.
    pub fn cache(&self) -> PathBuf {
        if self.is_tree() {
            return self.home.join("cache");
        }
        let owner = self.checkout().canonicalize().unwrap_or_default();
        user_cache("folders", &owner.to_string_lossy()).unwrap_or_else(|_| self.root.join(OWN_FOLDER).join("cache"))
    }

    /// Where sessions and last good copies are kept, made if need be.
    pub fn loader_cache(&self) -> Result<PathBuf> {
        let folder = self.cache();
        create_ignored_folder(&folder)?;
        Ok(folder)
    }

    /// Where the releases that were read from git are kept.
    pub(super) fn releases_cache(&self) -> PathBuf {
        self.cache().join("releases")
    }

    /// Where the transcripts of agents' failed runs are kept.
    pub fn transcripts(&self) -> PathBuf {
        self.cache().join("transcripts")
    }

    /// The parent of the logs and the sessions.
    fn own_folder(&self) -> PathBuf {
        if self.is_in_place() { self.root.join(OWN_FOLDER) } else { self.home.clone() }
    }

    /// A folder for what is neither cache nor for git, such as sessions, made if need be. Only its owner can read it.
    ///
    /// Nothing is written into a plain folder, and a mirror is itself cache: theirs are in the user's state folder.
    pub fn private_folder(&self, name: &str) -> Result<PathBuf> {
        let home = if matches!(self.form, Form::Plain(_) | Form::Mirror) {
            let owner = self.root.canonicalize().map_err(|cause| Error::io("open", &self.root, &cause))?;
            user_folder("XDG_STATE_HOME", ".local/state")?.join(hash::file_name(&owner.to_string_lossy()))
        } else {
            self.own_folder()
        };
        let folder = home.join(name);
        create_private_folder(&folder)?;
        Ok(folder)
    }

    /// The library in the user's cache that mirrors the release published at this address.
    pub fn mirror(address: &str) -> Result<Self> {
        Ok(Self { form: Form::Mirror, ..Self::versioned(&user_cache("mirrors", address)?) })
    }

    /// Where a mirror keeps the file that has this path in a published release.
    pub fn published_file(&self, path: &str) -> PathBuf {
        self.home.join(path)
    }

    pub fn logs(&self) -> PathBuf {
        self.own_folder().join("logs")
    }

    pub fn candidates(&self) -> PathBuf {
        self.own_folder().join("candidates")
    }

    pub fn state_file(&self) -> PathBuf {
        self.state_folder().join(STATE_FILE)
    }

    pub fn registry_file(&self) -> PathBuf {
        self.state_folder().join(REGISTRY_FILE)
    }

    /// The root, unless the state is kept inside `skills/`.
    pub(super) fn state_folder(&self) -> &Path {
        if self.is_in_place() {
            return &self.root;
        }
        let holder = |file| [&self.home, &self.root].into_iter().find(|folder| folder.join(file).is_file());
        holder(STATE_FILE).or_else(|| holder(REGISTRY_FILE)).unwrap_or(&self.root)
    }
}

fn user_cache(kind: &str, owner: &str) -> Result<PathBuf> {
    Ok(user_folder("XDG_CACHE_HOME", ".cache")?.join(kind).join(hash::file_name(owner)))
}

/// skillbook's folder inside the one that an XDG variable names. `default` is from the user's home folder.
fn user_folder(variable: &str, default: &str) -> Result<PathBuf> {
    let chosen = env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
    match chosen.or_else(|| Some(env::home_dir()?.join(default))) {
        Some(folder) => Ok(folder.join("skillbook")),
        None => Err(Error::new("there is no home folder to keep files in").hint(format!("set {variable}"))),
    }
}
