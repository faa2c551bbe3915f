//! The scripts and references that are bundled with a SKILL.md.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::Changes;
use super::Level::{Major, Minor};
use super::instructions::{self, NewVersion};
use super::marked::whole;
use crate::library::hash;
use crate::report::phrase::{count, list, quote};
use crate::skill::Skill;

/// How many changed lines of a script fit in a message. `--text` shows any number.
const FEW_LINES: usize = 8;

/// The content of each file, by its path from the SKILL.md.
pub(super) type BundledFiles = BTreeMap<String, Vec<u8>>;

#[derive(Clone, Copy)]
pub(super) struct SkillWithFiles<'a> {
    pub skill: &'a Skill,
    pub files: &'a BundledFiles,
}

/// Nothing for a binary file. As in git, a file with a NUL is binary.
pub(super) fn as_text(bytes: &[u8]) -> Option<std::borrow::Cow<'_, str>> {
    (!bytes.contains(&0)).then(|| String::from_utf8_lossy(bytes))
}

pub(super) fn markdown_in(bundle: &BundledFiles) -> impl Iterator<Item = &str> {
    bundle.iter().filter(|(name, _)| name.ends_with(".md")).filter_map(|(_, bytes)| str::from_utf8(bytes).ok())
}

pub(super) fn diff(old: &BundledFiles, new: &BundledFiles, version: &NewVersion, found: &mut Changes) {
    for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let path = format!("files/{name}");
        let contents = [old.get(name), new.get(name)];
        let file = whole(name);
        let (level, message) = match contents {
            [old, new] if old == new => continue,
            [Some(old), Some(new)] => match (as_text(old), as_text(new)) {
                (Some(old), Some(new)) if name.ends_with(".md") => {
                    let first = found.list.len();
                    instructions::diff(&path, &old, &new, version, found);
                    for change in &mut found.list[first..] {
                        change.message = format!("{}: {}", quote(name), change.message);
                    }
                    continue;
                }
                (Some(old), Some(new)) => (Minor, format!("changes the file {file}: {}", changed_lines(&old, &new))),
                _ => (Minor, format!("changes the file {file}, which is binary")),
            },
            [Some(_), None] => (Major, format!("removes the file {file}")),
            [None, _] => (Minor, format!("adds the file {file}")),
        };
        let [old, new] = contents.map(|content| Value::from(content.map(|bytes| hash::of_bytes(bytes))));
        found.add(level, path, old, new, message);
    }
}

fn changed_lines(old: &str, new: &str) -> String {
    let lines = TextDiff::from_lines(old, new);
    let changed: Vec<_> = lines.iter_all_changes().filter(|line| line.tag() != ChangeTag::Equal).collect();
    if changed.is_empty() {
        return "in bytes that are not UTF-8".into();
    }
    if changed.len() > FEW_LINES {
        return format!("{} removed or added, which `diff --text` shows", count(changed.len(), "line"));
    }
    list(changed.iter().map(|line| whole(&format!("{} {}", line.tag(), line.value().trim_end()))))
}
