//! What a search for skills passes over: what git ignores, and what other tools keep beside skills.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::document::{MIB, read_source};
use crate::library::git;
use crate::skill::markdown;

/// The rules that apply at one point of a walk, outermost first. Paths are from where the walk began.
pub struct IgnoreRules {
    start: PathBuf,
    files: Vec<Gitignore>,
}

impl IgnoreRules {
    /// With no rule from above the folder.
    pub fn within(folder: &Path) -> Self {
        Self { start: folder.canonicalize().unwrap_or_default(), files: Vec::new() }
    }

    /// With the rules from above the folder, as far as its repository's top or else the library's root.
    pub fn around(folder: &Path, root: &Path) -> Self {
        let mut rules = Self::within(folder);
        let top = git::top_of(folder).unwrap_or_else(|| root.canonicalize().unwrap_or_default());
        rules.files.extend(read(&top, ".git/info/exclude"));
        let above: Vec<_> = rules.start.ancestors().skip(1).take_while(|above| above.starts_with(&top)).collect();
        rules.files.extend(above.into_iter().rev().filter_map(|above| read(above, ".gitignore")));
        rules
    }

    /// Whether the path is ignored. Call it for each entry in order: it reads a folder's rules on the way in.
    pub fn cover(&mut self, path: &Path, is_folder: bool) -> bool {
        let whole = self.start.join(path);
        while self.files.pop_if(|innermost| !whole.starts_with(innermost.path())).is_some() {}
        let mut verdicts = self.files.iter().rev().map(|file| file.matched(&whole, is_folder));
        let is_start = path == Path::new("");
        let is_ignored =
            !is_start && verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore());
        if is_folder && !is_ignored {
            self.files.extend(read(&whole, ".gitignore"));
        }
        is_ignored
    }
}

fn read(folder: &Path, name: &str) -> Option<Gitignore> {
    let file = folder.join(name);
    if !file.is_file() {
        return None;
    }
    let mut rules = GitignoreBuilder::new(folder);
    for line in read_source(&file, MIB).ok()?.text.lines() {
        // git passes over a line that it can't read, too.
        rules.add_line(None, line).ok();
    }
    rules.build().ok()
}

/// skill-creator keeps its runs, and a copy of the skill, in `NAME-workspace` beside the skill.
pub fn is_workspace(folder: &Path) -> bool {
    let Some(skill) = folder.file_name().and_then(|name| name.to_str()?.strip_suffix("-workspace")) else {
        return false;
    };
    let holds_skill = |folder: &Path| folder.join(markdown::FILE_NAME).is_file();
    !holds_skill(folder) && (holds_skill(&folder.with_file_name(skill)) || folder.join("skill-snapshot").is_dir())
}
