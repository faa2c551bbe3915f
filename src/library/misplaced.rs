//! Files that look meant for skillbook, but have a name or a place that it does not read.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::discover::{is_leftover, visible_entries};
use super::{Layout, Library, config};
use crate::document::{Document, MIB, Pointer, Syntax, read_source};
use crate::report::phrase::is_slip_for;
use crate::report::{Error, Location, display_path};
use crate::skill::markdown;

const DATA_EXTENSIONS: [&str; 8] = ["yaml", "yml", "json", "jsonl", "ndjson", "jsonc", "json5", "toml"];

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
                let is_fixture = file.strip_prefix(&scenarios).is_ok_and(|it| it.iter().any(|part| part == "fixtures"));
                if (has_data_extension(&file) && !is_fixture) || (!is_readme(&file) && holds_scenarios(&text_of(&file)))
                {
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
            let holds = |test: fn(&str) -> bool| files_under(path, SEARCH_DEPTH).any(|it| is_data_with(&it, test));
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
        found.retain(|it| !it.location.as_ref().is_some_and(|at| self.config.excludes(&at.source.path, &layout.root)));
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

    /// One that is named for a skill of the library is its export, or what it was imported from.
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

/// Whether it is a SKILL.md under another name: `Skill.md`, `SKILL.md.txt`, or `refund.md` where skills are expected.
pub(super) fn is_misnamed_skill_md(file: &Path, skills_are_expected: bool) -> bool {
    let name = lower_case_name(file);
    let is_near = matches!(name.split('.').next(), Some("skill" | "skills"));
    if !(is_near || (skills_are_expected && name.ends_with(".md") && !is_readme(file))) {
        return false;
    }
    if file.with_file_name(markdown::FILE_NAME).is_file() {
        return false;
    }
    let text = text_of(file);
    text.starts_with("---") && has_key(&text, "description")
}

/// Anywhere after the first dot, as in `a.yaml.txt`.
pub(super) fn has_data_extension(path: &Path) -> bool {
    lower_case_name(path).split('.').skip(1).any(|part| DATA_EXTENSIONS.contains(&part))
}

/// By the look of the text, so that a file with a syntax error is not passed over.
pub(super) fn holds_definition(text: &str) -> bool {
    let has = |key| text.contains(&format!("\"{key}\"")) || text.lines().any(|it| it.starts_with(&format!("{key}:")));
    has("name") && has("description") && ["steps", "triggers", "instructions"].into_iter().any(has)
}

fn holds_scenarios(text: &str) -> bool {
    has_key(text, "id") && has_key(text, "expect")
}

fn has_key(text: &str, key: &str) -> bool {
    text.contains(&format!("\"{key}\"")) || text.contains(&format!("{key}:"))
}

fn holds_settings(file: &Path) -> bool {
    if lower_case_name(file).contains("skillbook") {
        return true;
    }
    let Some((document, value)) = parsed(file) else { return false };
    value.as_object().is_some_and(|keys| !keys.is_empty())
        && config::SHAPE.read_exact(value, &document, &Pointer::root()).is_ok()
}

fn holds_tools(file: &Path) -> bool {
    let Some((_, value)) = parsed(file) else { return false };
    let first = ["/0", "/tools/0", "/result/tools/0"].into_iter().find_map(|at| value.pointer(at));
    let keys = ["inputSchema", "input_schema", "parameters", "function", "annotations"];
    first.is_some_and(|tool| keys.iter().any(|key| tool.get(key).is_some()))
}

fn parsed(file: &Path) -> Option<(Document, Value)> {
    let source = read_source(file, 4 * MIB).ok()?;
    let document = Document::new(source, Syntax::of(file).unwrap_or(Syntax::Yaml));
    let value = document.value().ok()?;
    Some((document, value))
}

fn is_data_with(file: &Path, test: fn(&str) -> bool) -> bool {
    has_data_extension(file) && test(&text_of(file))
}

/// Empty for what is too large, not text, or no ordinary file.
pub(super) fn text_of(file: &Path) -> String {
    if !file.is_file() {
        return String::new();
    }
    read_source(file, 4 * MIB).map(|source| source.text.clone()).unwrap_or_default()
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

fn is_readme(file: &Path) -> bool {
    lower_case_name(file).starts_with("readme")
}

fn lower_case_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}
