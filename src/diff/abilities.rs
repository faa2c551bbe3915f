//! What a version can do that the one before could not. This is a list for a reviewer, and judges nothing.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::files::{SkillWithFiles, as_text};
use super::marked::whole;
use super::settings::uncovered;
use crate::report::display_path;
use crate::skill::Skill;
use crate::text::built_in_pattern;

const SCRIPT_EXTENSIONS: &str = "sh bash zsh fish ps1 bat cmd py js mjs cjs ts rb pl php lua go rs swift exe jar wasm";

/// The host of a URL, of a git remote, or after `curl` or `wget`, which need no scheme.
static HOST: LazyLock<Regex> = LazyLock::new(|| {
    let url = r#"[a-z]://(?:[^\s/@"'`]*@)?([\w-]+(?:\.[\w-]+)*|\[[0-9a-f:]+\])"#;
    let bare = r#"(?:git@|(?:curl|wget) +(?:-[a-z]*[sfl] +)*["']?)([a-z0-9-]+(?:\.[a-z0-9-]+)+)"#;
    built_in_pattern(&format!("(?i){url}|{bare}"))
});

/// What Claude Code runs as it loads a skill: a code span after `!`, or a block that opens with "```!".
static INLINE_COMMAND: LazyLock<Regex> =
    LazyLock::new(|| built_in_pattern(r"(?m)(?:^|[^`\w])!`([^`\n]+)`|^[ \t]*```![ \t]*\r?\n((?s:.*?))```"));

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AbilityKind {
    Tool,
    Hook,
    Command,
    Script,
    Host,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Ability {
    pub kind: AbilityKind,
    pub name: String,
    /// The first file that has it, from the skill's folder.
    pub file: String,
}

impl Ability {
    pub fn message(&self) -> String {
        let name = whole(&self.name);
        match self.kind {
            AbilityKind::Tool => format!("may use {name} without asking"),
            AbilityKind::Hook => format!("has the hook {name}"),
            AbilityKind::Command => format!("runs {name} when it is loaded"),
            AbilityKind::Script => format!("has the script {name}"),
            AbilityKind::Host => format!("names the host {name}, in {}", whole(&self.file)),
        }
    }
}

/// With no old skill, all the abilities of the new one.
pub(super) fn gained(old: Option<SkillWithFiles>, new: SkillWithFiles) -> Vec<Ability> {
    let granted = old.map(|old| old.skill.allowed_tools.as_slice()).unwrap_or_default();
    let mut gained = Vec::new();
    for tool in uncovered(&new.skill.allowed_tools, granted) {
        gained.push(Ability { kind: AbilityKind::Tool, name: tool.into(), file: file_name(new.skill) });
    }

    let old_abilities = old.map(besides_tools).unwrap_or_default();
    let mut known: HashSet<_> = old_abilities.into_iter().map(|ability| (ability.kind, ability.name)).collect();
    for ability in besides_tools(new) {
        if known.insert((ability.kind, ability.name.clone())) {
            gained.push(ability);
        }
    }
    gained.sort_by_key(|ability| ability.kind);
    gained
}

fn besides_tools(SkillWithFiles { skill, files }: SkillWithFiles) -> Vec<Ability> {
    let mut all = Vec::new();
    let mut add = |kind, names: Vec<String>, file: &str| {
        all.extend(names.into_iter().map(|name| Ability { kind, name, file: file.into() }));
    };
    let definition = file_name(skill);
    add(AbilityKind::Hook, hooks(skill), &definition);
    add(
        AbilityKind::Command,
        captured(&INLINE_COMMAND, skill.instructions.as_deref().unwrap_or_default()),
        &definition,
    );
    add(AbilityKind::Host, hosts(&skill.document.source.text), &definition);
    for (name, bytes) in files {
        if is_script(name, bytes) {
            add(AbilityKind::Script, vec![name.clone()], name);
        }
        add(AbilityKind::Host, hosts(&as_text(bytes).unwrap_or_default()), name);
    }
    all
}

fn file_name(skill: &Skill) -> String {
    display_path(Path::new(skill.document.source.path.file_name().unwrap_or_default()))
}

/// Each entry with its event: `Stop: {"hooks":[…]}`.
fn hooks(skill: &Skill) -> Vec<String> {
    let keys = skill.document.value().unwrap_or_default();
    let events = match &keys["hooks"] {
        Value::Null => return Vec::new(),
        Value::Object(events) => events,
        other => return vec![other.to_string()],
    };
    let mut hooks = Vec::new();
    for (event, entries) in events {
        let entries = entries.as_array().map_or(std::slice::from_ref(entries), Vec::as_slice);
        hooks.extend(entries.iter().map(|entry| format!("{event}: {entry}")));
    }
    hooks
}

fn hosts(text: &str) -> Vec<String> {
    captured(&HOST, text).iter().map(|host| host.to_lowercase()).collect()
}

/// For each match, the one group of the pattern that took part.
fn captured(pattern: &Regex, text: &str) -> Vec<String> {
    let matches = pattern.captures_iter(text);
    matches.filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str().trim().into())).collect()
}

fn is_script(name: &str, bytes: &[u8]) -> bool {
    if bytes.starts_with(b"#!") {
        return true;
    }
    match Path::new(name).extension() {
        Some(extension) => SCRIPT_EXTENSIONS.split(' ').any(|known| extension.eq_ignore_ascii_case(known)),
        None => name.starts_with("scripts/") || name.starts_with("bin/"),
    }
}
