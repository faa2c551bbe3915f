//! SKILL.md: YAML front matter between `---` lines, then instructions.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::manual;
use crate::document::Syntax;
use crate::report::phrase::is_slip_for;
use crate::report::{Error, Location, Result, Source};

pub const FILE_NAME: &str = "SKILL.md";

/// The keys of the specification, then those that Claude Code and Cursor add, then our own.
pub const KEYS: [(&str, KeyType); 24] = [
    ("name", KeyType::Text),
    ("description", KeyType::Text),
    ("license", KeyType::Text),
    ("compatibility", KeyType::Text),
    ("metadata", KeyType::Map),
    ("allowed-tools", KeyType::TextOrList),
    ("when_to_use", KeyType::TextOrList),
    ("argument-hint", KeyType::TextOrList),
    ("arguments", KeyType::TextOrList),
    ("disable-model-invocation", KeyType::Flag),
    ("user-invocable", KeyType::Flag),
    ("disallowed-tools", KeyType::TextOrList),
    ("model", KeyType::Text),
    ("effort", KeyType::Text),
    ("context", KeyType::Text),
    ("agent", KeyType::Text),
    ("background", KeyType::Flag),
    ("hooks", KeyType::Map),
    ("paths", KeyType::TextOrList),
    ("shell", KeyType::Text),
    ("globs", KeyType::TextOrList),
    ("icon", KeyType::Text),
    ("color", KeyType::Text),
    ("version", KeyType::Text),
];

/// What a key of the front matter takes.
#[derive(Clone, Copy)]
pub enum KeyType {
    Text,
    TextOrList,
    Flag,
    Map,
}

impl KeyType {
    pub fn takes(self, value: &Value) -> bool {
        match self {
            // YAML text needs no quotes, so a number is text as well.
            Self::Text => !value.is_array() && !value.is_object(),
            Self::TextOrList => !value.is_object(),
            Self::Flag => manual::flag(value).is_some(),
            Self::Map => value.is_object(),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::TextOrList => "text or a list",
            Self::Flag => "true or false",
            Self::Map => "a map",
        }
    }
}

/// The folder of a definition that is a SKILL.md, whose other files belong to it.
pub fn folder_of(definition: &Path) -> Option<&Path> {
    if Syntax::of(definition).is_none() { definition.parent() } else { None }
}

/// The known key that this one is, or is a slip for.
pub fn nearest_key(typed: &str) -> Option<&'static str> {
    let mut keys = KEYS.iter().map(|&(key, _)| key);
    keys.clone().find(|key| *key == typed).or_else(|| keys.find(|key| is_slip_for(typed, key)))
}

/// The bytes of the front matter and of the body.
pub fn split(source: &Arc<Source>) -> Result<(Range<usize>, Range<usize>)> {
    let mut offset = 0;
    let mut lines = source.text.split_inclusive('\n').map(|line| {
        offset += line.len();
        (line.trim_end(), offset - line.len()..offset)
    });
    let refuse =
        |message: &str, hint: &str| Error::new(message).hint(hint).at(Location::new(source, source.line_span(1)));
    let Some(("---", opening)) = lines.find(|(line, _)| !line.is_empty()) else {
        return Err(refuse(
            "there is no front matter",
            "start the file with `---`, a `name`, a `description` and `---`",
        ));
    };
    let Some((_, closing)) = lines.find(|(line, _)| *line == "---") else {
        return Err(refuse("the front matter never ends", "add a `---` line after its last key"));
    };
    Ok((opening.end..closing.start, closing.end..source.text.len()))
}
