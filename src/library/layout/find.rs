//! Finds the root of a library, and tells which form it has.

use std::env;
use std::path::{Path, PathBuf};

use super::{Form, Layout};
use crate::library::discover::hosts::{self, HOMES, SkillSearch};
use crate::library::names::{PLAIN_CONFIG_FILE, STATE_FILE};
use crate::library::state_text;
use crate::report::{Error, Result, display_path};
use crate::skill::markdown;

/// The current folder, or one above it.
struct Ancestor {
    /// From the current folder.
    path: PathBuf,
    /// False for the user's home folder, whose skills belong to no project.
    may_be_project: bool,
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
            let place = match given {
                Some(folder) => format!("in {}", display_path(folder)),
                None => "here or in any folder above".into(),
            };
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
        // git keeps no empty folder, so `definitions` may be missing. Other tools have a versions.json too, so both
        // files must be there.
        (layout.state_file().is_file() && layout.registry_file().is_file()).then_some(layout)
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
        let search = if home == "." { SkillSearch::everywhere(root) } else { SkillSearch::of_hosts(root) };
        let form = Form::InPlace { search, checkout: root.into() };
        Self { root: root.into(), home: root.join(home).components().collect(), form }
    }

    fn in_place_at(root: &Path) -> Option<Self> {
        Some(Self::in_place(root, state_text::home_in_place(&root.join(STATE_FILE))?))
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
        Some(Self { root: root.into(), home, form: Form::Plain(SkillSearch::of_hosts(root)) })
    }

    fn whole(root: &Path) -> Option<Self> {
        let home = root.components().collect();
        hosts::holds_skill_md(root, root).then(|| Self {
            root: root.into(),
            home,
            form: Form::Plain(SkillSearch::everywhere(root)),
        })
    }

    fn search_upward() -> Result<Option<Self>> {
        let ancestors = ancestors_of_current_folder()?;
        for (position, ancestor) in ancestors.iter().enumerate() {
            let folder = &ancestor.path;
            if let Some(versioned) = Self::versioned_at(folder).filter(|found| found.root == *folder) {
                return Ok(Some(versioned));
            }
            if ancestor.may_be_project
                && let Some(plain) = Self::of_hosts(folder)
            {
                // A package's skills belong to the library that its repository releases.
                return Ok(Some(Self::in_place_above(&ancestors[position..]).unwrap_or(plain)));
            }
        }
        if let Some(here) = Self::whole(Path::new(".")) {
            return Ok(Some(here));
        }
        let mut marked = ancestors.iter().filter(|above| above.may_be_project && hosts::has_other_mark(&above.path));
        Ok(marked.find_map(|project| Self::whole(&project.path)))
    }

    /// The nearest library in place above the first of these folders, no further up than the top of its repository.
    fn in_place_above(ancestors: &[Ancestor]) -> Option<Self> {
        for (folder, parent) in ancestors.iter().zip(ancestors.iter().skip(1)) {
            if folder.path.join(".git").exists() {
                break;
            }
            if let Some(layout) = Self::in_place_at(&parent.path) {
                return Some(layout);
            }
        }
        None
    }

    /// The library that a file or folder belongs to. Skills that belong to none make a plain library of their own.
    pub fn around(path: &Path) -> Option<Self> {
        let real = path.canonicalize().ok()?;
        let here = Path::new(".").canonicalize().ok()?;
        let real_folders = real.ancestors().filter(|folder| folder.is_dir());
        let folders: Vec<PathBuf> = real_folders.map(|folder| spelt_like(path, folder, &here)).collect();

        let mut versioned = folders.iter().filter_map(|folder| Self::versioned_at(folder));
        if let Some(layout) = versioned.find(|layout| layout.reads(&real) || layout.has_in_skills_folder(&real)) {
            return Some(layout);
        }
        let configured = folders.iter().find(|folder| folder.join(PLAIN_CONFIG_FILE).is_file());
        if let Some(layout) = configured.and_then(|folder| Self::whole(folder)) {
            return Some(layout);
        }
        if real.is_dir() || real.ends_with(markdown::FILE_NAME) { Self::whole(folders.first()?) } else { None }
    }

    fn has_in_skills_folder(&self, real: &Path) -> bool {
        self.home.canonicalize().is_ok_and(|home| home.ends_with("skills") && real.starts_with(home))
    }
}

/// The current folder comes first.
fn ancestors_of_current_folder() -> Result<Vec<Ancestor>> {
    let here = env::current_dir().map_err(|cause| Error::io("open", Path::new("."), &cause))?;
    let user_home = env::home_dir();
    let mut ancestors = vec![Ancestor { path: ".".into(), may_be_project: true }];
    let mut way_up = PathBuf::new();
    for folder in here.ancestors().skip(1) {
        way_up.push("..");
        ancestors.push(Ancestor { path: way_up.clone(), may_be_project: Some(folder) != user_home.as_deref() });
    }
    Ok(ancestors)
}

/// Spells a real folder from `here` if the user typed a relative path.
fn spelt_like(typed: &Path, folder: &Path, here: &Path) -> PathBuf {
    if typed.is_absolute() {
        return folder.into();
    }
    match pathdiff::diff_paths(folder, here) {
        Some(relative) if relative.as_os_str().is_empty() => ".".into(),
        Some(relative) => relative,
        None => folder.into(),
    }
}
