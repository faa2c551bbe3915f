//! Files that look meant for skillbook, but have a name or a place that it does not read.

use std::fs;
use std::path::{Path, PathBuf};

use super::discover::visible_entries;
use super::litter::is_leftover;
use super::resemblance::{
    has_data_extension, holds_definition, holds_scenarios, holds_settings, holds_tools, is_data_with, is_readme,
    lower_case_name, text_of,
};
use super::{Layout, Library};
use crate::document::Syntax;
use crate::report::phrase::is_slip_for;
use crate::report::{Error, Location, display_path};
use crate::skill::markdown;

/// The folders beside the settings that skillbook reads or writes.
const OWN_FOLDERS: [&str; 7] = ["definitions", "scenarios", "candidates", "logs", "runs", "sessions", "cache"];

/// How far below a folder of another name to look for definitions and scenarios.
const SEARCH_DEPTH: usize = 4;

impl Layout {
    /// Misnamed settings, tool catalogues, scenario files and folders. Quick enough for every command.
    pub fn misnamed(&self) -> Vec<Error> {
        let mut found = Vec::new();
        for path in self.entries_near() {
            if let Some((what, right)) = self.meant_as(&path).filter(|(_, right)| right.as_path() != path) {
                let verb = if right.exists() { "merge it into" } else { "move it to" };
                found.push(passed_over(&path, what, format!("{verb} {}", display_path(&right))));
            }
        }
        let scenarios = self.scenarios();
        // In a plain library, a folder of that name may be a skill.
        if scenarios.is_dir() && !scenarios.join(markdown::FILE_NAME).exists() {
            for file in files_under(&scenarios, usize::MAX).filter(|file| !is_read_as_scenarios(file)) {
                let is_fixture =
                    file.strip_prefix(&scenarios).is_ok_and(|inside| inside.iter().any(|part| part == "fixtures"));
                let is_data = has_data_extension(&file) && !is_fixture;
                if is_data || (!is_readme(&file) && holds_scenarios(&text_of(&file))) {
                    found.push(passed_over(&file, "scenarios", "end its name in .yaml, .json or .jsonl".into()));
                }
            }
        }
        found
    }

    /// What stands in the root and beside the scenarios, sorted.
    fn entries_near(&self) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for folder in [&self.root, self.home()] {
            let names = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
            paths.extend(names.filter(|name| !is_leftover(name)).map(|name| folder.join(name)));
        }
        paths.sort();
        paths.dedup();
        paths
    }

    /// What the name suggests that this is, and where that is read from.
    fn meant_as(&self, path: &Path) -> Option<(&'static str, PathBuf)> {
        let name = lower_case_name(path);
        let stem = name.trim_start_matches('.').split('.').next()?;
        let is_named = |words: &[&str]| words.iter().any(|word| is_slip_for(stem, word));
        // Anywhere else, a file may be another program's, so its content has to be ours too.
        let is_in_our_folder = self.is_tree() && path.parent() == Some(self.home());
        if path.is_dir() {
            let holds = |test: fn(&str) -> bool| files_under(path, SEARCH_DEPTH).any(|file| is_data_with(&file, test));
            return if is_named(&["scenarios"]) && !path.join(markdown::FILE_NAME).exists() && holds(holds_scenarios) {
                Some(("scenarios", self.scenarios()))
            } else if is_named(&["definitions"]) && self.is_tree() && holds(holds_definition) {
                Some(("definitions", self.definitions()))
            } else {
                None
            };
        }
        let has_data_name = has_data_extension(path) || (is_in_our_folder && (name == stem || name.ends_with(".txt")));
        if !has_data_name {
            return None;
        }
        if is_named(&["skillbook", "config", "configuration", "settings"]) {
            (is_in_our_folder || holds_settings(path)).then(|| ("settings", self.config_file()))
        } else if is_named(&["tools", "tool"]) {
            let is_ours = is_in_our_folder || (!self.tools_file().exists() && holds_tools(path));
            is_ours.then(|| ("a tool catalogue", self.tools_file()))
        } else if is_named(&["scenarios"]) && holds_scenarios(&text_of(path)) {
            Some(("scenarios", self.scenarios().join(path.file_name()?)))
        } else {
            None
        }
    }
}

impl Library {
    /// What `Layout::misnamed` finds, and the definitions and scenarios that only their content gives away.
    pub fn misplaced(&self) -> Vec<Error> {
        let layout = &self.layout;
        let mut found = layout.misnamed();
        found.retain(|error| {
            !error.location.as_ref().is_some_and(|at| self.config.excludes(&at.source.path, &layout.root))
        });
        if !layout.is_tree() {
            return found;
        }
        let is_own = |path: &Path| OWN_FOLDERS.iter().any(|name| path.ends_with(name));
        let home = layout.home();
        for path in layout.entries_near() {
            let is_hidden = lower_case_name(&path).starts_with('.');
            if path.parent() != Some(home) || is_hidden || is_own(&path) || layout.meant_as(&path).is_some() {
                continue;
            }
            for file in files_under(&path, SEARCH_DEPTH) {
                let (what, folder) = if is_data_with(&file, holds_definition) || self.is_unknown_skill_md(&file) {
                    ("a definition", layout.definitions())
                } else if is_data_with(&file, holds_scenarios) {
                    ("scenarios", layout.scenarios())
                } else {
                    continue;
                };
                found.push(passed_over(&file, what, format!("move it into {}", display_path(&folder))));
            }
        }
        found
    }

    /// If its folder is named for a skill of the library, it is known: an export, or the source of an import.
    fn is_unknown_skill_md(&self, file: &Path) -> bool {
        if !file.ends_with(markdown::FILE_NAME) {
            return false;
        }
        let folder = file.parent().map(lower_case_name).unwrap_or_default().replace('_', "-");
        !self.names().any(|name| name.to_lowercase().replace('_', "-") == folder)
    }
}

fn passed_over(path: &Path, what: &str, hint: String) -> Error {
    let kind = if path.is_dir() { "folder" } else { "file" };
    Error::new(format!("this {kind} seems to hold {what}, but is not read")).hint(hint).at(Location::of_file(path))
}

fn files_under(path: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let mut entries = visible_entries(path);
    std::iter::from_fn(move || {
        loop {
            let Ok(entry) = entries.next()? else { continue };
            if entry.file_type().is_file() {
                return Some(entry.into_path());
            }
            if entry.file_type().is_dir() && (entry.depth() >= depth || entry.file_name() == "node_modules") {
                entries.skip_current_dir();
            }
        }
    })
}

fn is_read_as_scenarios(file: &Path) -> bool {
    Syntax::of(file).is_some() || lower_case_name(file).ends_with(".jsonl")
}
