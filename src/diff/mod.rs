//! What changed between two versions of a skill, by meaning, and the bump that it calls for.

mod abilities;
mod align;
mod behaviour;
mod blocks;
mod bump;
mod compare;
mod condition;
mod constraints;
mod direction;
mod drafts;
mod files;
mod implication;
mod inputs;
mod instructions;
mod library_settings;
mod lines;
mod marked;
mod passages;
mod prose;
mod restatement;
mod routing;
mod rule_words;
mod scenario_edits;
mod sentence;
mod settings;
mod steps;
mod values;
mod wording;

use std::collections::HashSet;
use std::fmt::Display;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

pub use behaviour::ScenarioChange;
pub use bump::{Level, bump_between, bumped, bumped_past};
pub use compare::{DiffReport, Differ, SkillAbility, SkillChange, SkillDiff};
pub use drafts::{number_drafts, number_of_draft};
pub use scenario_edits::EditKind;
pub use values::ValueDifference;

use self::files::{BundledFiles, SkillWithFiles};
use self::instructions::NewVersion;
use self::marked::whole;
use crate::library::Definition;
use crate::report::Result;
use crate::report::phrase;
use crate::skill::Skill;

/// How many items of a list a message spells out. `before` and `after` hold them all.
const LISTED: usize = 8;

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Change {
    pub level: Level,
    /// Where it is in the new version, or was in the old one: `steps[2].condition`.
    pub path: String,
    /// Null for an addition.
    pub before: Value,
    /// Null for a removal.
    pub after: Value,
    pub message: String,
}

/// The changes to the definition itself, gravest first. [`changes_with_files`] adds the files beside a SKILL.md.
pub fn changes(before: &Skill, after: &Skill) -> Vec<Change> {
    let files = &BundledFiles::new();
    changes_with_bundles(SkillWithFiles { skill: before, files }, SkillWithFiles { skill: after, files })
}

/// [`changes`], and those to the scripts and references that are bundled with a SKILL.md.
pub fn changes_with_files(before: &Definition, after: &Definition) -> Result<Vec<Change>> {
    let before = SkillWithFiles { skill: before.usable()?, files: &before.bundled_files()? };
    let after = SkillWithFiles { skill: after.usable()?, files: &after.bundled_files()? };
    Ok(changes_with_bundles(before, after))
}

fn changes_with_bundles(before: SkillWithFiles, after: SkillWithFiles) -> Vec<Change> {
    let mut found = Changes::default();
    for diff in [routing::diff, inputs::diff, settings::diff, steps::diff, constraints::diff] {
        diff(before.skill, after.skill, &mut found);
    }
    let [old, new] = [before.skill, after.skill].map(|skill| skill.instructions.as_deref().unwrap_or_default());
    let version = NewVersion::new(std::iter::once(new).chain(files::markdown_in(after.files)));
    instructions::diff("instructions", old, new, &version, &mut found);
    files::diff(before.files, after.files, &version, &mut found);
    found.gravest_first()
}

/// Nothing when the versions mean the same.
pub fn required_bump(changes: &[Change]) -> Option<Level> {
    changes.iter().map(|change| change.level).max()
}

#[derive(Default)]
struct Changes {
    list: Vec<Change>,
}

impl Changes {
    fn add(
        &mut self,
        level: Level,
        path: impl Display,
        before: impl Into<Value>,
        after: impl Into<Value>,
        message: String,
    ) {
        self.list.push(Change { level, path: path.to_string(), before: before.into(), after: after.into(), message });
    }

    /// "name 500 → 300", if the two differ.
    fn setting(&mut self, level: Level, path: impl Display, name: &str, before: Value, after: Value) {
        if crate::skill::expression::equal(&before, &after) {
            return;
        }
        let message = match (&before, &after) {
            (Value::Null, _) => format!("sets {name} to {}", show(&after)),
            (_, Value::Null) => format!("no longer sets {name} (was {})", show(&before)),
            _ => format!("{name} {} → {}", show(&before), show(&after)),
        };
        self.add(level, path, before, after, message);
    }

    fn lost(&mut self, level: Level, path: impl Display, noun: &str, items: Vec<&str>) {
        if !items.is_empty() {
            self.add(level, path, items.clone(), Value::Null, format!("loses {}", named(noun, &items)));
        }
    }

    fn gained(&mut self, level: Level, path: impl Display, noun: &str, items: Vec<&str>) {
        if !items.is_empty() {
            self.add(level, path, Value::Null, items.clone(), format!("gains {}", named(noun, &items)));
        }
    }

    fn gravest_first(mut self) -> Vec<Change> {
        self.list.sort_by_key(|change| std::cmp::Reverse(change.level));
        self.list
    }
}

/// The items of `these` that `those` lacks, each once. Items with one `key` are the same.
fn missing<'a>(these: &'a [String], those: &[String], key: fn(&str) -> String) -> Vec<&'a str> {
    let mut seen: HashSet<String> = those.iter().map(|item| key(item)).collect();
    these.iter().map(String::as_str).filter(|item| seen.insert(key(item))).collect()
}

/// "the keywords `a`, `b`".
fn named(noun: &str, items: &[&str]) -> String {
    let plural = if items.len() == 1 { "" } else { "s" };
    let rest = if items.len() > LISTED { format!(" and {} more", items.len() - LISTED) } else { String::new() };
    format!("the {noun}{plural} {}{rest}", phrase::list(items.iter().take(LISTED).map(|item| whole(item))))
}

fn show(value: &Value) -> String {
    match value {
        Value::String(text) => whole(text),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod properties;
#[cfg(test)]
mod prose_tests;
#[cfg(test)]
mod tests;
