//! Where a library's files live.

use std::env;
use std::path::{Path, PathBuf};

use super::discover::hosts::{self, HOMES, Search};
use super::write::{create_ignored_folder, create_private_folder};
use super::{hash, state};
use crate::report::{Error, Result, display_path};

pub(super) const STATE_FILE: &str = "versions.json";
const PLAIN_CONFIG_FILE: &str = "skillbook.yaml";
pub(super) const REGISTRY_FILE: &str = "registry.json";

/// In the root of a library that is released in place: its logs and sessions, which git ignores.
pub(super) const OWN_FOLDER: &str = ".skillbook";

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
    /// It has none: there are only SKILL.md folders.
    Plain(Search),
    /// SKILL.md folders are the drafts, and git keeps the releases.
    InPlace {
        search: Search,
        /// The root in the repository. That of a past revision is a temporary folder.
        checkout: PathBuf,
    },
}

impl Layout {
    /// The library in the folder given, or else the nearest one around the current folder.
    pub fn find(given: Option<&Path>) -> Result<Self> {
        let found = match given {
            Some(folder) if !folder.is_dir() => {
                let message = format!("{} is not a folder", display_path(folder));
                return Err(Error::new(message).hint("give --library the folder that holds the skills"));
            }
            Some(folder) => {
                Self::versioned_at(folder).or_else(|| Self::in_place_with_home(folder)).or_else(|| Self::whole(folder))
            }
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
        Self { root: root.into(), home: root.join("skills"), form: Form::Tree }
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
            return Some(Self { root, home: folder.into(), form: Form::Tree });
        }
        if let Some(in_place) = Self::in_place_at(folder) {
            return Some(in_place);
        }
        // Git keeps no empty folder, and other tools have a versions.json too: hence the pair of files.
        Some(layout).filter(|layout| layout.state_file().is_file() && layout.registry_file().is_file())
    }

    /// The library that releasing this folder's skills in place would make.
    pub fn start_in_place(root: &Path) -> Result<Self> {
        let holds_skills = |home: &&str| hosts::holds_skill_md(&root.join(home), root);
        let if_empty = if root.join(".claude").is_dir() { ".claude/skills" } else { "skills" };
        let layout = Self::in_place(root, HOMES.into_iter().chain(["."]).find(holds_skills).unwrap_or(if_empty));
        layout.require_repository()?;
        match [layout.state_file(), layout.registry_file()].iter().find(|file| file.exists()) {
            Some(file) => {
                Err(Error::new(format!("{} is another program's, and would be replaced", display_path(file)))
                    .hint("name the folder of the skills with --library, so that the releases are recorded there"))
            }
            None => Ok(layout),
        }
    }

    /// `home` is one of `HOMES`, or `.`.
    fn in_place(root: &Path, home: &str) -> Self {
        let search = if home == "." { Search::everywhere(root) } else { Search::of_hosts(root) };
        let form = Form::InPlace { search, checkout: root.into() };
        Self { root: root.into(), home: root.join(home).components().collect(), form }
    }

    fn in_place_at(root: &Path) -> Option<Self> {
        Some(Self::in_place(root, state::home_in_place(&root.join(STATE_FILE))?))
    }

    /// Naming the folder of the skills must not give their drafts in place of their releases.
    fn in_place_with_home(folder: &Path) -> Option<Self> {
        let real = folder.canonicalize().ok()?;
        let mut around = real.ancestors().skip(1).take(2).filter_map(Self::in_place_at);
        around.find(|layout| layout.home == real)
    }

    /// The plain library that a command would read if it were run in this folder.
    pub fn plain_at(root: &Path) -> Option<Self> {
        Self::of_hosts(root).or_else(|| Self::whole(root))
    }

    fn of_hosts(root: &Path) -> Option<Self> {
        let home = HOMES.iter().map(|home| root.join(home)).find(|home| hosts::holds_skill_md(home, root))?;
        Some(Self { root: root.into(), home, form: Form::Plain(Search::of_hosts(root)) })
    }

    fn whole(root: &Path) -> Option<Self> {
        let home = root.components().collect();
        hosts::holds_skill_md(root, root).then(|| Self {
            root: root.into(),
            home,
            form: Form::Plain(Search::everywhere(root)),
        })
    }

    fn search_upward() -> Result<Option<Self>> {
        let here = env::current_dir().map_err(|cause| Error::io("open", Path::new("."), &cause))?;
        let user_home = env::home_dir();
        // Each folder from here up, and whether its skills are this project's. Those in a user's home are not.
        let mut folders = vec![(PathBuf::from("."), true)];
        let mut way_up = PathBuf::new();
        for folder in here.ancestors().skip(1) {
            way_up.push("..");
            folders.push((way_up.clone(), Some(folder) != user_home.as_deref()));
        }
        for (at, (folder, is_project)) in folders.iter().enumerate() {
            if let Some(versioned) = Self::versioned_at(folder).filter(|found| found.root == *folder) {
                return Ok(Some(versioned));
            }
            if *is_project && let Some(plain) = Self::of_hosts(folder) {
                // A package's skills belong to the library that its repository releases.
                let below_top = folders[at..].windows(2).take_while(|pair| !pair[0].0.join(".git").exists());
                return Ok(below_top.filter_map(|pair| Self::in_place_at(&pair[1].0)).next().or(Some(plain)));
            }
        }
        let mut marked = folders.iter().filter(|(folder, is_project)| *is_project && hosts::has_other_mark(folder));
        Ok(Self::whole(Path::new(".")).or_else(|| marked.find_map(|(folder, _)| Self::whole(folder))))
    }

    /// The library that a file or folder belongs to. Skills that belong to none make a plain library of their own.
    pub fn around(path: &Path) -> Option<Self> {
        let (real, here) = (path.canonicalize().ok()?, Path::new(".").canonicalize().ok()?);
        let shown = |folder: &Path| match pathdiff::diff_paths(folder, &here) {
            Some(relative) if path.is_relative() => {
                if relative.as_os_str().is_empty() {
                    ".".into()
                } else {
                    relative
                }
            }
            _ => folder.to_path_buf(),
        };
        let folders: Vec<PathBuf> = real.ancestors().filter(|folder| folder.is_dir()).map(shown).collect();
        let in_skills_folder = |home: PathBuf| home.ends_with("skills") && real.starts_with(home);
        let holds_it = |layout: &Self| layout.reads(&real) || layout.home.canonicalize().is_ok_and(in_skills_folder);
        let versioned = || folders.iter().filter_map(|folder| Self::versioned_at(folder)).find(holds_it);
        let configured = || Self::whole(folders.iter().find(|it| it.join(PLAIN_CONFIG_FILE).is_file())?);
        let own = || {
            if real.is_dir() || real.ends_with(crate::skill::markdown::FILE_NAME) {
                Self::whole(folders.first()?)
            } else {
                None
            }
        };
        versioned().or_else(configured).or_else(own)
    }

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

    pub(super) fn search(&self) -> Option<&Search> {
        match &self.form {
            Form::Tree | Form::Mirror => None,
            Form::Plain(search) | Form::InPlace { search, .. } => Some(search),
        }
    }

    /// The folders that are searched for SKILL.md files. A tree has none.
    pub fn skill_folders(&self) -> &[PathBuf] {
        self.search().map_or(&[], Search::folders)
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
        Some(file.with_extension("yml")).filter(|short| short.is_file() && !file.is_file()).unwrap_or(file)
    }

    /// Outside a tree it is in the user's cache, where no host finds the copies of skills that it holds.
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
        create_ignored_folder(&folder).map(|()| folder)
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
        create_private_folder(&folder).map(|()| folder)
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

/// Ours within the folder that an XDG variable names, or else within its default under the home folder.
fn user_folder(variable: &str, default: &str) -> Result<PathBuf> {
    let chosen = env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
    match chosen.or_else(|| Some(env::home_dir()?.join(default))) {
        Some(folder) => Ok(folder.join("skillbook")),
        None => Err(Error::new("there is no home folder to keep files in").hint(format!("set {variable}"))),
    }
}
