//! The switches outside a SKILL.md by which hosts let only a person start it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::document::encoding::decode_lossy;
use crate::document::{Document, MIB, Syntax};
use crate::report::Source;
use crate::skill::Skill;
use crate::skill::manual::flag;

const CODEX_FILE: &str = "agents/openai.yaml";
const CODEX_KEY: &str = "allow_implicit_invocation";

/// In a `.claude` folder. The first that names a skill decides.
pub(super) const CLAUDE_SETTINGS: [&str; 2] = ["settings.local.json", "settings.json"];
const CLAUDE_KEY: &str = "skillOverrides";

/// The skill, marked as manual-only if a host's file says so.
pub(super) fn apply_switches(skill: Skill) -> Skill {
    let is_switched = |folder| is_off_in_codex(folder) || is_off_in_claude_code(folder, &skill.name);
    Skill { manual: skill.manual || skill.folder().is_some_and(is_switched), ..skill }
}

/// The files that may hold a switch for this definition, whether or not they exist.
#[cfg(feature = "serve")]
pub(super) fn switch_files(definition: &Path) -> Vec<PathBuf> {
    let Some(folder) = crate::skill::markdown::folder_of(definition) else { return Vec::new() };
    [vec![folder.join(CODEX_FILE)], claude_settings(folder)].concat()
}

fn is_off_in_codex(folder: &Path) -> bool {
    let file = folder.join(CODEX_FILE);
    let Some(text) = text_with(CODEX_KEY, &file) else { return false };
    match parse(&file, &text, Syntax::Yaml) {
        Some(settings) => flag(&settings["policy"][CODEX_KEY]) == Some(false),
        // A slip elsewhere in the file must not hand the skill to the model.
        None => {
            let mut lines = text.lines().filter_map(|line| parse(&file, line.trim(), Syntax::Yaml));
            lines.any(|line| flag(&line[CODEX_KEY]) == Some(false))
        }
    }
}

pub(super) fn is_off_in_claude_code(folder: &Path, name: &str) -> bool {
    let folder_name = folder.file_name().unwrap_or_default().to_string_lossy();
    let state_in = |file: &PathBuf| {
        let settings = parse(file, &text_with(CLAUDE_KEY, file)?, Syntax::Json)?;
        [&*folder_name, name].iter().find_map(|key| settings[CLAUDE_KEY][key].as_str().map(String::from))
    };
    matches!(claude_settings(folder).iter().find_map(state_in).as_deref(), Some("off" | "user-invocable-only"))
}

/// Those beside `.claude/skills`, for a skill that is in it.
fn claude_settings(folder: &Path) -> Vec<PathBuf> {
    let folder = std::path::absolute(Path::new(".").join(folder)).unwrap_or_default();
    match folder.parent().filter(|skills| skills.ends_with(".claude/skills")) {
        Some(skills) => CLAUDE_SETTINGS.iter().map(|name| skills.with_file_name(name)).collect(),
        None => Vec::new(),
    }
}

/// The text of a file that mentions the key. The file is another program's, so nothing in it is an error of ours.
fn text_with(key: &str, file: &Path) -> Option<String> {
    if !file.is_file() {
        return None;
    }
    let mut bytes = Vec::new();
    File::open(file).ok()?.take(MIB).read_to_end(&mut bytes).ok()?;
    let text = decode_lossy(&bytes);
    text.contains(key).then(|| text.into_owned())
}

fn parse(file: &Path, text: &str, syntax: Syntax) -> Option<Value> {
    Document::new(Source::new(file, text.into()), syntax).value().ok()
}
