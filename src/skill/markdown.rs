//! SKILL.md: YAML front matter between `---` lines, then instructions.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use schemars::JsonSchema;
use semver::Version;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::read::interpret;
use super::written::TextOrList;
use super::{Reading, Skill, manual, sidecar, version, written};
use crate::document::{Document, Pointer, Problem, ProblemKind, Shape, Syntax};
use crate::report::phrase::{is_slip_for, quote};
use crate::report::{Error, Location, Result, Source};

pub const FILE_NAME: &str = "SKILL.md";

/// The keys of the specification, then those that Claude Code and Cursor add, then our own.
pub const KEYS: [(&str, Kind); 24] = [
    ("name", Kind::Text),
    ("description", Kind::Text),
    ("license", Kind::Text),
    ("compatibility", Kind::Text),
    ("metadata", Kind::Map),
    ("allowed-tools", Kind::TextOrList),
    ("when_to_use", Kind::TextOrList),
    ("argument-hint", Kind::TextOrList),
    ("arguments", Kind::TextOrList),
    ("disable-model-invocation", Kind::Flag),
    ("user-invocable", Kind::Flag),
    ("disallowed-tools", Kind::TextOrList),
    ("model", Kind::Text),
    ("effort", Kind::Text),
    ("context", Kind::Text),
    ("agent", Kind::Text),
    ("background", Kind::Flag),
    ("hooks", Kind::Map),
    ("paths", Kind::TextOrList),
    ("shell", Kind::Text),
    ("globs", Kind::TextOrList),
    ("icon", Kind::Text),
    ("color", Kind::Text),
    ("version", Kind::Text),
];

/// What a key of the front matter takes.
#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    TextOrList,
    Flag,
    Map,
}

impl Kind {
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

/// The keys that skillbook acts on. Hosts add their own, so others are let through.
#[derive(Deserialize, JsonSchema)]
struct FrontMatter {
    name: Option<String>,
    description: String,
    when_to_use: Option<TextOrList>,
    #[serde(rename = "allowed-tools")]
    allowed_tools: Option<TextOrList>,
}

static SHAPE: Shape<FrontMatter> = Shape::new();

/// The folder of a definition that is a SKILL.md, whose other files belong to it.
pub fn folder_of(definition: &Path) -> Option<&Path> {
    if Syntax::of(definition).is_none() { definition.parent() } else { None }
}

pub(super) fn read(source: Arc<Source>, sidecar: Option<Arc<Source>>, version: Option<Version>) -> Result<Reading> {
    let (front, body) = split(&source)?;
    let instructions = source.text[body].trim().replace("\r\n", "\n");
    let document = Arc::new(Document::within(source, Syntax::Yaml, front));
    let mut problems = Vec::new();
    let value = document.parse(&mut problems)?;
    problems.extend(misspelt_keys(&value, &document));
    let mut name = value.get("name").and_then(Value::as_str).map(String::from);
    let declared_version = declared_version(&value, &document);
    let manual = manual::is_set_in(&value);
    let sidecar = sidecar.map(|source| Arc::new(Document::new(source, Syntax::Yaml)));
    let fields = sidecar.as_ref().and_then(|sidecar| sidecar::read(sidecar, &mut problems));
    let skill = SHAPE.read(value, &document, &Pointer::root(), &mut problems).and_then(|front| {
        let mut written = written::Definition::default();
        written.name = front.name.unwrap_or_else(|| folder_name(&document.source, version.is_some()));
        written.description = front.description;
        name = Some(written.name.clone());
        written.instructions = Some(instructions).filter(|text| !text.is_empty());
        fields.unwrap_or_default().add_to(&mut written);
        let version = version.or_else(|| declared_version.clone());
        let skill = interpret(written, version, &document, sidecar.as_ref(), &mut problems)?;
        let allowed_tools = match front.allowed_tools {
            Some(TextOrList::Text(text)) => split_tools(&text),
            Some(TextOrList::List(tools)) => tools,
            None => Vec::new(),
        };
        let when_to_use = front.when_to_use.map(|written| match written {
            TextOrList::Text(text) => text,
            TextOrList::List(cases) => cases.join("\n"),
        });
        Some(Skill { when_to_use, allowed_tools, declared_version, manual, ..skill })
    });
    Ok(Reading { name, skill, problems })
}

/// What Claude Code calls a skill that has no `name`.
fn folder_name(source: &Source, in_version_folder: bool) -> String {
    let path = std::path::absolute(&source.path).unwrap_or_default();
    path.iter().nth_back(1 + usize::from(in_version_folder)).unwrap_or_default().to_string_lossy().into()
}

/// The known key that this one is, or is a slip for.
pub fn nearest_key(typed: &str) -> Option<&'static str> {
    let mut keys = KEYS.iter().map(|&(key, _)| key);
    keys.clone().find(|key| *key == typed).or_else(|| keys.find(|key| is_slip_for(typed, key)))
}

fn misspelt_keys(front: &Value, document: &Document) -> impl Iterator<Item = Problem> {
    front.as_object().into_iter().flat_map(Map::keys).filter_map(|key| {
        let meant = nearest_key(key).filter(|meant| meant != key)?;
        let error = Error::new(format!("unknown key {}", quote(key))).hint(format!("did you mean `{meant}`?"));
        let error = error.at(document.locate_key(&Pointer::root().key(key)));
        Some(Problem::new(ProblemKind::UnknownKey { meant: Some(meant.into()) }, error))
    })
}

/// Every key of a skill that was read from a SKILL.md.
pub fn front_matter(skill: &Skill) -> Option<Map<String, Value>> {
    match skill.document.value() {
        Ok(Value::Object(keys)) => Some(keys),
        _ => None,
    }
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

/// The version as it is spelt, since YAML would read `1.10` as 1.1.
fn declared_version(front: &Value, document: &Document) -> Option<Version> {
    ["/metadata/version", "/version"].into_iter().find_map(|at| match front.pointer(at)? {
        Value::String(text) => version::parse(text),
        _ => version::parse(document.locate(&at.into()).text()),
    })
}

/// Spaces and commas separate tools, except inside the brackets of `Bash(git log:*)`.
fn split_tools(text: &str) -> Vec<String> {
    let mut depth = 0;
    let separates = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth <= 0 && (c == ',' || c.is_whitespace())
    };
    text.split(separates).filter(|tool| !tool.is_empty()).map(String::from).collect()
}
