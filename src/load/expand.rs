//! Fills in the placeholders of a SKILL.md, as Claude Code does when it invokes one.
//!
//! A retrieved skill has no arguments, and loading runs nothing. Where the host would put either, the model is told
//! what belongs there. The user's own words never go in, since a placeholder often stands in a shell command.

use std::path::Path;

use serde_json::Value;

use super::path::whole_path;
use crate::skill::Skill;

/// `body` is the skill's text. A JSON or YAML skill has no placeholders.
pub(super) fn expand(body: String, skill: &Skill, session: Option<&str>) -> String {
    let Some(folder) = skill.folder() else { return body };
    let body = leave_commands_to_the_model(&body);
    if !body.contains('$') {
        return body;
    }
    let placeholders = Placeholders { folder, session, argument_names: argument_names(skill) };
    let mut parts = body.split('$');
    let mut expanded = parts.next().unwrap_or_default().to_string();
    for part in parts {
        let filled = placeholders.fill(part);
        let is_special = filled.is_some() || part.starts_with(|c: char| c.is_ascii_digit());
        let is_escaped = is_special && expanded.ends_with('\\') && !expanded.ends_with("\\\\");
        if is_escaped {
            expanded.pop();
        }
        let (value, rest) = match filled {
            Some(filled) if !is_escaped => filled,
            _ => ("$".into(), part),
        };
        expanded.extend([&value, rest]);
    }
    expanded
}

struct Placeholders<'a> {
    folder: &'a Path,
    session: Option<&'a str>,
    argument_names: Vec<String>,
}

impl Placeholders<'_> {
    /// Given what follows a `$`: the value of the placeholder that begins there, and the text after it.
    fn fill<'t>(&self, text: &'t str) -> Option<(String, &'t str)> {
        if let Some(braced) = text.strip_prefix('{') {
            let (name, rest) = braced.split_once('}')?;
            return Some((self.variable(name)?, rest));
        }
        let word_end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
        let (word, rest) = text.split_at(word_end);
        if word != "ARGUMENTS" {
            let is_argument = self.argument_names.iter().any(|name| name == word);
            return is_argument.then(|| (format!("<{word}, from the user's message>"), rest));
        }
        let indexed = rest.strip_prefix('[').and_then(|inside| inside.split_once(']'));
        Some(match indexed.and_then(|(index, rest)| Some((index.parse::<u16>().ok()?, rest))) {
            Some((index, rest)) => (format!("<argument {}, from the user's message>", u32::from(index) + 1), rest),
            None => ("<arguments, from the user's message>".into(), rest),
        })
    }

    fn variable(&self, name: &str) -> Option<String> {
        let is_a_word = |id: &&str| id.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        Some(match name {
            "CLAUDE_SKILL_DIR" => whole_path(self.folder),
            "CLAUDE_SESSION_ID" => self.session.filter(is_a_word).unwrap_or("<the session's id>").into(),
            // The host sets it for its hooks.
            "CLAUDE_PROJECT_DIR" => std::env::var(name).unwrap_or_else(|_| "<the project's root folder>".into()),
            "CLAUDE_PLUGIN_ROOT" => {
                let folder = whole_path(self.folder);
                whole_path(Path::new(&folder).ancestors().find(|parent| parent.join(".claude-plugin").is_dir())?)
            }
            "CLAUDE_EFFORT" => "<your effort level>".into(),
            _ => return None,
        })
    }
}

/// The names under `arguments` in the front matter.
fn argument_names(skill: &Skill) -> Vec<String> {
    match skill.front_matter.as_ref().and_then(|keys| keys.get("arguments")) {
        Some(Value::String(names)) => names.split_whitespace().map(String::from).collect(),
        Some(Value::Array(names)) => names.iter().filter_map(Value::as_str).map(String::from).collect(),
        _ => Vec::new(),
    }
}

/// The host runs a code span that follows a `!` at the start of a word, and a block whose fence ends in `!`.
fn leave_commands_to_the_model(body: &str) -> String {
    let mut text = String::with_capacity(body.len());
    for mut line in body.split_inclusive('\n') {
        if line.trim() == "```!" {
            let indent = &line[..line.len() - line.trim_start().len()];
            text += &format!("{indent}Run this, and use its output here:\n{}", line.replace('!', ""));
            continue;
        }
        while let Some((before, after)) = line.split_once("!`") {
            text += before;
            let starts_a_word = text.is_empty() || text.ends_with(char::is_whitespace);
            line = match after.split_once('`') {
                Some((command, rest)) if starts_a_word && !command.is_empty() => {
                    text += &format!("(run `{command}`, and use its output here)");
                    rest
                }
                _ => {
                    text += "!`";
                    after
                }
            };
        }
        text += line;
    }
    text
}
