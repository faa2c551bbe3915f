//! A JSON or YAML skill as a SKILL.md.

use serde_json::Value;

use crate::report::phrase::{self, shorten};
use crate::skill::{Skill, prose};

pub const MAX_DESCRIPTION_CHARS: usize = 1024;

pub fn skill_md(skill: &Skill, name: &str) -> String {
    // A host routes on the description alone, so the triggers join it as far as they fit.
    let mut description = skill.description.trim().to_string();
    let quoted = |phrases: &[String]| phrase::list(phrases.iter().map(|phrase| format!("\"{phrase}\"")));
    let clauses = [
        Some("Always follow this skill.".to_string()).filter(|_| skill.persistent),
        Some(&skill.triggers.keywords)
            .filter(|it| !it.is_empty())
            .map(|it| format!("Use when the user says {}.", quoted(it))),
        Some(&skill.triggers.exclusions).filter(|it| !it.is_empty()).map(|it| format!("Not for {}.", quoted(it))),
    ];
    for clause in clauses.into_iter().flatten() {
        if description.chars().count() + clause.chars().count() < MAX_DESCRIPTION_CHARS {
            description = format!("{description} {clause}");
        }
    }
    let (listed, overflow) = match description.chars().count() > MAX_DESCRIPTION_CHARS {
        true => (shorten(&description, MAX_DESCRIPTION_CHARS - 1), format!("{}\n\n", prose::escape(&description))),
        false => (description, String::new()),
    };
    let [name_value, listed, version] = [name, &listed, &skill.version.to_string()].map(scalar);
    let body = prose::body(skill);
    format!(
        "---\nname: {name_value}\ndescription: {listed}\nmetadata:\n  version: {version}\n---\n\n# {name}\n\n{overflow}{}\n",
        body.trim_end()
    )
}

/// A double-quoted YAML scalar on one line. It never holds `---`, at which some readers end the front matter.
fn scalar(text: &str) -> String {
    let unprintable =
        |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    let escape = |c: char| if unprintable(c) { format!("\\u{:04x}", c as u32) } else { c.into() };
    Value::from(text).to_string().chars().map(escape).collect::<String>().replace("--", "-\\u002d")
}
