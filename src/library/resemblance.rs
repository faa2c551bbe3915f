//! Guesses what a file was meant to be, from its name and the look of its text.

use std::path::Path;

use serde_json::Value;

use super::config;
use crate::document::{Document, MIB, Pointer, Syntax, read_source};
use crate::skill::markdown;

const DATA_EXTENSIONS: [&str; 8] = ["yaml", "yml", "json", "jsonl", "ndjson", "jsonc", "json5", "toml"];

/// A larger file is not looked into.
const MAX_BYTES_READ: u64 = 4 * MIB;

/// Whether it is a SKILL.md under another name: `Skill.md`, `SKILL.md.txt`, or `refund.md` where skills are expected.
pub fn is_misnamed_skill_md(file: &Path, skills_are_expected: bool) -> bool {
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

/// The extension may stand anywhere after the first dot, as in `a.yaml.txt`.
pub fn has_data_extension(path: &Path) -> bool {
    lower_case_name(path).split('.').skip(1).any(|part| DATA_EXTENSIONS.contains(&part))
}

/// The text is not parsed, so that a file with a syntax error is not passed over.
pub fn holds_definition(text: &str) -> bool {
    let has =
        |key| text.contains(&format!("\"{key}\"")) || text.lines().any(|line| line.starts_with(&format!("{key}:")));
    has("name") && has("description") && ["steps", "triggers", "instructions"].into_iter().any(has)
}

pub fn holds_scenarios(text: &str) -> bool {
    has_key(text, "id") && has_key(text, "expect")
}

fn has_key(text: &str, key: &str) -> bool {
    text.contains(&format!("\"{key}\"")) || text.contains(&format!("{key}:"))
}

pub fn holds_settings(file: &Path) -> bool {
    if lower_case_name(file).contains("skillbook") {
        return true;
    }
    let Some((document, value)) = parsed(file) else { return false };
    value.as_object().is_some_and(|keys| !keys.is_empty())
        && config::SHAPE.read_exact(value, &document, &Pointer::root()).is_ok()
}

pub fn holds_tools(file: &Path) -> bool {
    let Some((_, value)) = parsed(file) else { return false };
    let first = ["/0", "/tools/0", "/result/tools/0"].into_iter().find_map(|at| value.pointer(at));
    let keys = ["inputSchema", "input_schema", "parameters", "function", "annotations"];
    first.is_some_and(|tool| keys.iter().any(|key| tool.get(key).is_some()))
}

fn parsed(file: &Path) -> Option<(Document, Value)> {
    let source = read_source(file, MAX_BYTES_READ).ok()?;
    let document = Document::new(source, Syntax::of(file).unwrap_or(Syntax::Yaml));
    let value = document.value().ok()?;
    Some((document, value))
}

pub fn is_data_with(file: &Path, test: fn(&str) -> bool) -> bool {
    has_data_extension(file) && test(&text_of(file))
}

/// Empty for what is too large, not text, or no ordinary file.
pub fn text_of(file: &Path) -> String {
    if !file.is_file() {
        return String::new();
    }
    read_source(file, MAX_BYTES_READ).map(|source| source.text.clone()).unwrap_or_default()
}

pub fn is_readme(file: &Path) -> bool {
    lower_case_name(file).starts_with("readme")
}

pub fn lower_case_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}
