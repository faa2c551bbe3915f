//! A skill as a SKILL.md that the Agent Skills specification accepts.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::document::yaml;
use crate::report::Result;
use crate::report::phrase::{self, shorten};
use crate::skill::{Skill, markdown, prose};
use crate::text::built_in_pattern;

const MAX_DESCRIPTION_CHARS: usize = 1024;

pub fn skill_md(skill: &Skill, name: &str) -> String {
    let (front_matter, body) = parts(skill, name);
    front_matter + &escape_dollars(&body)
}

/// As the first release wrote it.
pub(super) fn with_bare_dollars(skill: &Skill, name: &str) -> String {
    let (front_matter, body) = parts(skill, name);
    front_matter + &body
}

/// A SKILL.md as written, but for a name or a description that the specification would refuse.
#[cfg_attr(not(feature = "serve"), allow(dead_code))]
pub fn conforming(skill: &Skill, name: &str) -> Result<String> {
    let source = &skill.document.source;
    let mut keys = skill.front_matter.clone().unwrap_or_default();
    let written = |key| keys.get(key).and_then(Value::as_str);
    let fits = written("description").is_some_and(|text| text.chars().count() <= MAX_DESCRIPTION_CHARS);
    if fits && written("name") == Some(name) && source.text.starts_with("---") {
        return Ok(source.text.clone());
    }
    let (listed, overflow) = fit(written("description").unwrap_or(&skill.description).into());
    keys.shift_insert(0, "name".into(), name.into());
    keys.insert("description".into(), listed.into());
    let (_, body) = markdown::split(source)?;
    Ok(format!("---\n{}---\n{overflow}{}", yaml::write(&keys)?, &source.text[body]))
}

/// The front matter and the body.
fn parts(skill: &Skill, name: &str) -> (String, String) {
    let (listed, overflow) = fit(description_with_triggers(skill));
    let [name_value, listed, version] = [name, &listed, &skill.version.to_string()].map(scalar);
    (
        format!("---\nname: {name_value}\ndescription: {listed}\nmetadata:\n  version: {version}\n---\n"),
        format!("\n# {name}\n\n{overflow}{}\n", prose::body(skill).trim_end()),
    )
}

/// A host routes on the description alone, so the triggers join it as far as they fit.
fn description_with_triggers(skill: &Skill) -> String {
    let quoted = |phrases: &[String]| phrase::list(phrases.iter().map(|phrase| format!("\"{phrase}\"")));
    let mut clauses = Vec::new();
    if skill.persistent {
        clauses.push("Always follow this skill.".to_string());
    }
    if !skill.triggers.keywords.is_empty() {
        clauses.push(format!("Use when the user says {}.", quoted(&skill.triggers.keywords)));
    }
    if !skill.triggers.exclusions.is_empty() {
        clauses.push(format!("Not for {}.", quoted(&skill.triggers.exclusions)));
    }

    let mut description = skill.description.trim().to_string();
    for clause in clauses {
        if description.chars().count() + clause.chars().count() < MAX_DESCRIPTION_CHARS {
            description = format!("{description} {clause}");
        }
    }
    description
}

/// The description, cut to the limit, and a paragraph for the body. That paragraph has the whole description if it
/// was cut, and is otherwise empty.
fn fit(description: String) -> (String, String) {
    if description.chars().count() > MAX_DESCRIPTION_CHARS {
        (shorten(&description, MAX_DESCRIPTION_CHARS - 1), format!("{}\n\n", prose::escape(&description)))
    } else {
        (description, String::new())
    }
}

/// Claude Code reads the `$1` of `$1.00` as an argument. Code stays as it is, since other hosts would keep the backslash.
fn escape_dollars(body: &str) -> String {
    static CODE_OR_AMOUNT: LazyLock<Regex> =
        LazyLock::new(|| built_in_pattern(r"\\.|(?s:```.*?```|~~~.*?~~~)|`[^`\n]*`|\$[0-9]"));
    let escape = |found: &Captures| format!("{}{}", if found[0].starts_with('$') { "\\" } else { "" }, &found[0]);
    CODE_OR_AMOUNT.replace_all(body, escape).into()
}

/// A double-quoted YAML scalar on one line. It never holds `---`, at which some readers end the front matter.
fn scalar(text: &str) -> String {
    let unprintable =
        |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    let escape = |c: char| if unprintable(c) { format!("\\u{:04x}", c as u32) } else { c.into() };
    Value::from(text).to_string().chars().map(escape).collect::<String>().replace("--", "-\\u002d")
}
