//! The folders of a project in which hosts look for skills.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use walkdir::WalkDir;

use super::ignored::IgnoreRules;
use super::{FOREIGN_FOLDERS, PROBE_DEPTH, is_skill_md, repository_entries};
use crate::document::{Document, MIB, Syntax, read_source};

/// The first of these that holds a skill is the library's home. A project with none is searched whole.
pub const HOMES: [&str; 3] = [".claude/skills", ".agents/skills", "skills"];

/// What else shows that a folder is the root of a project with skills.
pub const OTHER_MARKS: [&str; 8] = [
    ".claude-plugin",
    ".codex/skills",
    ".cursor/skills",
    ".gemini/skills",
    ".github/skills",
    ".kiro/skills",
    ".opencode/skills",
    ".windsurf/skills",
];

/// How far below the root a package or a plugin may be, as in `apps/web/client`.
const PACKAGE_DEPTH: usize = 4;

pub const PLUGIN_FOLDER: &str = ".claude-plugin";

/// In the folder that `export` wrote to.
pub const EXPORT_RECORD: &str = ".skillbook-export.json";

/// Where a library's SKILL.md files are looked for.
#[derive(Debug, Clone)]
pub struct SkillSearch {
    root: PathBuf,
    is_everywhere: bool,
    /// Found on first use, since loading a release needs no search.
    folders: Arc<OnceLock<Vec<PathBuf>>>,
}

impl SkillSearch {
    pub fn everywhere(root: &Path) -> Self {
        Self { root: root.into(), is_everywhere: true, folders: Arc::default() }
    }

    pub fn of_hosts(root: &Path) -> Self {
        Self { is_everywhere: false, ..Self::everywhere(root) }
    }

    pub fn moved(&self, root: &Path) -> Self {
        Self { is_everywhere: self.is_everywhere, ..Self::everywhere(root) }
    }

    pub fn folders(&self) -> &[PathBuf] {
        self.folders.get_or_init(|| {
            let mut folders = if self.is_everywhere { vec![self.root.clone()] } else { host_folders(&self.root) };
            folders.retain(|folder| folder.is_dir());
            folders
        })
    }

    /// Whether a file may bear on what is found, going by its path alone.
    pub fn may_read(&self, file: &Path) -> bool {
        let Ok(inside) = file.strip_prefix(&self.root) else { return file.ends_with(".gitignore") };
        let names = ["skills", PLUGIN_FOLDER, ".claude", ".gitignore"];
        self.is_everywhere || inside.iter().any(|part| names.iter().any(|name| part == *name))
    }
}

pub fn has_other_mark(root: &Path) -> bool {
    OTHER_MARKS.iter().any(|mark| root.join(mark).is_dir())
}

/// A folder with a plugin's manifest, or one that a marketplace keeps under `plugins`.
pub fn is_plugin(folder: &Path) -> bool {
    folder.join(PLUGIN_FOLDER).join("plugin.json").is_file()
        || folder.parent().is_some_and(|parent| parent.ends_with("plugins"))
}

/// `skills` in the root, in a plugin, and in any hidden folder such as `.cursor`, of the root or of a package.
fn host_folders(root: &Path) -> Vec<PathBuf> {
    let mut folders: Vec<_> = HOMES.iter().map(|home| root.join(home)).collect();
    // What lies below the user's home folder is other projects.
    let is_user_home = env::home_dir().is_some_and(|home| home.canonicalize().ok() == root.canonicalize().ok());
    let depth = if is_user_home { 0 } else { PACKAGE_DEPTH + 1 };
    let mut ignore_rules = IgnoreRules::around(root, root);
    let mut entries = WalkDir::new(root).max_depth(depth).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let Some(entry) = entry.ok().filter(|entry| entry.file_type().is_dir()) else { continue };
        let is_ignored = ignore_rules.cover(entry.relative_path(), true);
        let path = entry.path();
        let name = entry.file_name();
        if entry.depth() == 0 {
            continue;
        }
        if is_ignored || FOREIGN_FOLDERS.iter().any(|foreign| name == *foreign) || path.join(".git").exists() {
            entries.skip_current_dir();
        } else if name.as_encoded_bytes().starts_with(b".") {
            folders.push(path.join("skills"));
            entries.skip_current_dir();
        } else if name == "skills" {
            if path.parent().is_some_and(is_plugin) {
                folders.push(path.into());
            }
            entries.skip_current_dir();
        }
    }
    let others = folders.split_off(HOMES.len());
    let others: Vec<_> = others.into_iter().filter(|other| !folders.contains(other)).collect();
    [folders, others].concat()
}

/// Whether a folder of the library at `root` holds a skill that is not that library's own export.
pub fn holds_skill_md(folder: &Path, root: &Path) -> bool {
    let mut exports = OwnExports::of(root);
    let mut entries = repository_entries(WalkDir::new(folder).max_depth(PROBE_DEPTH)).flatten();
    entries.any(|entry| is_skill_md(&entry) && !exports.include(entry.path()))
}

/// Tells the skills that a library has exported from those that it is made of.
pub struct OwnExports<'a> {
    root: &'a Path,
    /// For each folder that was asked about, the names of the skills in it that this library wrote.
    written: HashMap<PathBuf, Vec<String>>,
}

impl<'a> OwnExports<'a> {
    pub fn of(root: &'a Path) -> Self {
        Self { root, written: HashMap::new() }
    }

    pub fn include(&mut self, definition: &Path) -> bool {
        let root = self.root;
        let mut folders = definition.ancestors().skip(1).take_while(|folder| *folder != root);
        folders.any(|folder| {
            let (Some(target), Some(name)) = (folder.parent(), folder.file_name()) else { return false };
            let written =
                self.written.entry(target.into()).or_insert_with(|| written_by(root, target).unwrap_or_default());
            written.iter().any(|written| name == written.as_str())
        })
    }
}

/// The names of the skills that the library at `root` has exported to `target`.
fn written_by(root: &Path, target: &Path) -> Option<Vec<String>> {
    let source = read_source(&target.join(EXPORT_RECORD), 256 * MIB).ok()?;
    let record = Document::new(source, Syntax::Json).value().ok()?;
    let root = root.canonicalize().ok()?;
    let leads_to_root = |way: &str| target.join(way).canonicalize().is_ok_and(|writer| writer == root);
    let ours = record["libraries"].as_object()?.iter().filter(|(_, way)| way.as_str().is_some_and(leads_to_root));
    Some(ours.map(|(name, _)| name.clone()).collect())
}
