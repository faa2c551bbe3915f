//! Where a library's files live.

use std::env;
use std::path::{Path, PathBuf};

use super::write::{create_ignored_folder, create_private_folder};
use super::{discover, hash};
use crate::report::{Error, Result, display_path};

pub(super) const STATE_FILE: &str = "versions.json";
const PLAIN_CONFIG_FILE: &str = "skillbook.yaml";
const REGISTRY_FILE: &str = "registry.json";

/// Where hosts look for SKILL.md skills, from a project's root.
const HOST_FOLDERS: [&str; 3] = [".claude/skills", ".agents/skills", "skills"];

/// Paths stay as the user would type them, relative to the current folder, because messages show them.
#[derive(Debug, Clone)]
pub struct Layout {
    pub root: PathBuf,
    /// The folder of the settings, tools and scenarios.
    home: PathBuf,
    /// The folders of a plain library: SKILL.md skills with no release state. Empty for a versioned one.
    pub plain_folders: Vec<PathBuf>,
    is_mirror: bool,
}

impl Layout {
    /// The library in the folder given, or else the nearest one around the current folder.
    pub fn find(given: Option<&Path>) -> Result<Self> {
        let found = match given {
            Some(folder) if !folder.is_dir() => {
                let message = format!("{} is not a folder", display_path(folder));
                return Err(Error::new(message).hint("give --library the folder that holds the skills"));
            }
            Some(folder) => Self::versioned_at(folder).or_else(|| Self::plain(folder, &[""])),
            None => Self::search_upward()?,
        };
        found.ok_or_else(|| {
            let place = given.map_or("here or in any folder above".into(), |at| format!("in {}", display_path(at)));
            Error::new(format!("there is no skill library {place}"))
                .hint("start one with `skillbook init`, or name one with --library")
        })
    }

    /// A versioned library whose root is this folder, whether or not it exists yet.
    pub fn versioned(root: &Path) -> Self {
        Self { root: root.into(), home: root.join("skills"), plain_folders: Vec::new(), is_mirror: false }
    }

    /// The versioned library that has this folder as its root or as its `skills` folder.
    pub fn versioned_at(folder: &Path) -> Option<Self> {
        let layout = Self::versioned(folder);
        if layout.definitions().is_dir() {
            return Some(layout);
        }
        if folder.join("definitions").is_dir() {
            let root = match folder.file_name().and(folder.parent()) {
                Some(parent) if parent != Path::new("") => parent.into(),
                Some(_) => ".".into(),
                None => folder.join(".."),
            };
            return Some(Self { root, home: folder.into(), plain_folders: Vec::new(), is_mirror: false });
        }
        // Git keeps no empty folder, and other tools have a versions.json too: hence the pair of files.
        Some(layout).filter(|layout| layout.state_file().is_file() && layout.registry_file().is_file())
    }

    /// The plain library that a command would read if it were run in this folder.
    pub fn plain_at(root: &Path) -> Option<Self> {
        Self::plain(root, &HOST_FOLDERS).or_else(|| Self::plain(root, &[""]))
    }

    fn plain(root: &Path, folders: &[&str]) -> Option<Self> {
        let folders = folders.iter().map(|folder| root.join(folder).components().collect::<PathBuf>());
        let plain_folders: Vec<_> = folders.filter(|folder| discover::holds_skill_md(folder)).collect();
        Some(Self { root: root.into(), home: plain_folders.first()?.clone(), plain_folders, is_mirror: false })
    }

    fn search_upward() -> Result<Option<Self>> {
        let here = env::current_dir().map_err(|cause| Error::io("open", Path::new("."), &cause))?;
        let user_home = env::home_dir();
        let mut relative = PathBuf::new();
        for folder in here.ancestors() {
            let shown = if folder == here { Path::new(".") } else { &relative };
            // The skills in a user's home folder are not those of each project below it.
            let is_project = folder == here || Some(folder) != user_home.as_deref();
            let versioned = Self::versioned_at(shown).filter(|found| found.root == shown);
            let found = versioned.or_else(|| is_project.then(|| Self::plain(shown, &HOST_FOLDERS)).flatten());
            if found.is_some() {
                return Ok(found);
            }
            relative.push("..");
        }
        Ok(Self::plain(Path::new("."), &[""]))
    }

    /// The library that a file or folder belongs to. Skills that belong to none make a plain library of their own.
    pub fn around(path: &Path) -> Option<Self> {
        let (real, here) = (path.canonicalize().ok()?, Path::new(".").canonicalize().ok()?);
        let shown = |folder: &Path| match pathdiff::diff_paths(folder, &here).filter(|_| path.is_relative()) {
            Some(relative) if relative.as_os_str().is_empty() => ".".into(),
            relative => relative.unwrap_or_else(|| folder.into()),
        };
        let folders: Vec<PathBuf> = real.ancestors().filter(|folder| folder.is_dir()).map(shown).collect();
        let in_skills_folder = |home: PathBuf| home.ends_with("skills") && real.starts_with(home);
        let holds_it = |layout: &Self| layout.reads(&real) || layout.home.canonicalize().is_ok_and(in_skills_folder);
        let versioned = || folders.iter().filter_map(|folder| Self::versioned_at(folder)).find(holds_it);
        let configured = || Self::plain(folders.iter().find(|it| it.join(PLAIN_CONFIG_FILE).is_file())?, &[""]);
        let own = || match real.is_dir() || real.ends_with(crate::skill::markdown::FILE_NAME) {
            true => Self::plain(folders.first()?, &[""]),
            false => None,
        };
        versioned().or_else(configured).or_else(own)
    }

    /// Whether this real path is, holds or lies among the files that the library reads.
    pub fn reads(&self, real: &Path) -> bool {
        let files = [self.tools_file(), self.config_file(), self.state_file(), self.registry_file()];
        let folders = [self.definitions(), self.scenarios()].into_iter().chain(self.plain_folders.iter().cloned());
        let within_root = self.root.canonicalize().is_ok_and(|root| real.starts_with(root));
        let mut parts = folders.chain(files).filter_map(|part| part.canonicalize().ok());
        parts.any(|part| real.starts_with(&part) || (within_root && part.starts_with(real)))
    }

    /// The same layout under another root.
    pub(super) fn moved(&self, root: &Path) -> Self {
        let moved = |path: &PathBuf| match path.strip_prefix(&self.root) {
            Ok(inside) => root.join(inside),
            Err(_) => root.join(path.canonicalize().unwrap_or_default().file_name().unwrap_or_default()),
        };
        Self {
            root: root.into(),
            home: moved(&self.home),
            plain_folders: self.plain_folders.iter().map(moved).collect(),
            is_mirror: false,
        }
    }

    pub fn is_plain(&self) -> bool {
        !self.plain_folders.is_empty()
    }

    /// Refuses a job that writes into the library, when it is a plain folder.
    pub fn require_versioned(&self) -> Result<()> {
        if !self.is_plain() {
            return Ok(());
        }
        let message = format!("{} is a plain folder of skills, with no versions", display_path(&self.home));
        Err(Error::new(message).hint("start a versioned library with `skillbook init`"))
    }

    pub(super) fn home(&self) -> &Path {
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
        let file = if self.is_plain() { self.root.join(PLAIN_CONFIG_FILE) } else { self.home.join("config.yaml") };
        Some(file.with_extension("yml")).filter(|short| short.is_file() && !file.is_file()).unwrap_or(file)
    }

    pub fn cache(&self) -> PathBuf {
        self.home.join("cache")
    }

    /// Where sessions and last good copies are kept, made if need be. Those of a plain folder are in the user's cache.
    pub fn loader_cache(&self) -> Result<PathBuf> {
        let folder = match self.is_plain() {
            true => user_cache("folders", &self.root.canonicalize().unwrap_or_default().to_string_lossy())?,
            false => self.cache(),
        };
        create_ignored_folder(&folder).map(|()| folder)
    }

    /// A folder for what is neither cache nor for git, such as sessions, made if need be. Only its owner can read it.
    ///
    /// Nothing is written into a plain folder, and a mirror is itself cache: theirs are in the user's state folder.
    pub fn private_folder(&self, name: &str) -> Result<PathBuf> {
        let home = if self.is_plain() || self.is_mirror {
            let owner = self.root.canonicalize().map_err(|cause| Error::io("open", &self.root, &cause))?;
            user_folder("XDG_STATE_HOME", ".local/state")?.join(hash::file_name(&owner.to_string_lossy()))
        } else {
            self.home.clone()
        };
        let folder = home.join(name);
        create_private_folder(&folder).map(|()| folder)
    }

    /// The library in the user's cache that mirrors the release published at this address.
    pub fn mirror(address: &str) -> Result<Self> {
        Ok(Self { is_mirror: true, ..Self::versioned(&user_cache("mirrors", address)?) })
    }

    /// Where a mirror keeps the file that has this path in a published release.
    pub fn published_file(&self, path: &str) -> PathBuf {
        self.home.join(path)
    }

    pub fn logs(&self) -> PathBuf {
        self.home.join("logs")
    }

    pub fn candidates(&self) -> PathBuf {
        self.home.join("candidates")
    }

    pub fn state_file(&self) -> PathBuf {
        self.state_folder().join(STATE_FILE)
    }

    pub fn registry_file(&self) -> PathBuf {
        self.state_folder().join(REGISTRY_FILE)
    }

    /// The root, unless the state is kept inside `skills/`.
    pub(super) fn state_folder(&self) -> &Path {
        let holder = |file| [&self.home, &self.root].into_iter().find(|folder| folder.join(file).is_file());
        holder(STATE_FILE).or_else(|| holder(REGISTRY_FILE)).unwrap_or(&self.root)
    }
}

fn user_cache(kind: &str, owner: &str) -> Result<PathBuf> {
    Ok(user_folder("XDG_CACHE_HOME", ".cache")?.join(kind).join(hash::file_name(owner)))
}

/// Ours within the folder that an XDG variable names, or else within its default under the home folder.
fn user_folder(variable: &str, default: &str) -> Result<PathBuf> {
    let chosen = env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
    match chosen.or_else(|| Some(env::home_dir()?.join(default))) {
        Some(folder) => Ok(folder.join("skillbook")),
        None => Err(Error::new("there is no home folder to keep files in").hint(format!("set {variable}"))),
    }
}
