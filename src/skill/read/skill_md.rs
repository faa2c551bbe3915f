//! From a SKILL.md and its sidecar to a [`Skill`].

use std::sync::Arc;

use schemars::JsonSchema;
use semver::Version;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{ParsedDefinition, interpret};
use crate::document::{Document, Pointer, Problem, ProblemKind, Shape, Syntax};
use crate::report::phrase::quote;
use crate::report::{Error, Result, Source};
use crate::skill::markdown::{nearest_key, split};
use crate::skill::written::TextOrList;
use crate::skill::{Skill, manual, sidecar, version, written};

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

pub(super) fn read(
    source: Arc<Source>,
    sidecar: Option<Arc<Source>>,
    version: Option<Version>,
) -> Result<ParsedDefinition> {
    let (front, body) = split(&source)?;
    let instructions = source.text[body].trim().replace("\r\n", "\n");
    let document = Arc::new(Document::within(source, Syntax::Yaml, front));
    let mut problems = Vec::new();
    let value = document.parse(&mut problems)?;
    problems.extend(misspelt_keys(&value, &document));
    let declared_name = value.get("name").and_then(Value::as_str).map(String::from);
    let declared_version = declared_version(&value, &document);
    let manual = manual::is_set_in(&value);
    let front_matter = value.as_object().cloned();

    let sidecar = sidecar.map(|source| Arc::new(Document::new(source, Syntax::Yaml)));
    let fields = sidecar.as_ref().and_then(|sidecar| sidecar::read(sidecar, &mut problems));
    let Some(front) = SHAPE.read(value, &document, &Pointer::root(), &mut problems) else {
        return Ok(ParsedDefinition { name: declared_name, skill: None, problems });
    };

    let name = front.name.unwrap_or_else(|| folder_name(&document.source, version.is_some()));
    let mut written = written::Definition::default();
    written.name = name.clone();
    written.description = front.description;
    written.instructions = Some(instructions).filter(|text| !text.is_empty());
    fields.unwrap_or_default().add_to(&mut written);

    let version = version.or_else(|| declared_version.clone());
    let skill = interpret(written, version, &document, sidecar.as_ref(), &mut problems).map(|skill| Skill {
        when_to_use: front.when_to_use.map(as_lines),
        allowed_tools: front.allowed_tools.map(as_tools).unwrap_or_default(),
        declared_version,
        manual,
        front_matter,
        ..skill
    });
    Ok(ParsedDefinition { name: Some(name), skill, problems })
}

fn as_lines(written: TextOrList) -> String {
    match written {
        TextOrList::Text(text) => text,
        TextOrList::List(lines) => lines.join("\n"),
    }
}

fn as_tools(written: TextOrList) -> Vec<String> {
    match written {
        TextOrList::Text(text) => split_tools(&text),
        TextOrList::List(tools) => tools,
    }
}

/// What Claude Code calls a skill that has no `name`.
fn folder_name(source: &Source, in_version_folder: bool) -> String {
    let path = std::path::absolute(&source.path).unwrap_or_default();
    let levels_up = if in_version_folder { 2 } else { 1 };
    path.iter().nth_back(levels_up).unwrap_or_default().to_string_lossy().into()
}

fn misspelt_keys(front: &Value, document: &Document) -> impl Iterator<Item = Problem> {
    front.as_object().into_iter().flat_map(Map::keys).filter_map(|key| {
        let meant = nearest_key(key).filter(|meant| meant != key)?;
        let error = Error::new(format!("unknown key {}", quote(key))).hint(format!("did you mean `{meant}`?"));
        let error = error.at(document.locate_key(&Pointer::root().key(key)));
        Some(Problem::new(ProblemKind::UnknownKey { meant: Some(meant.into()) }, error))
    })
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
        match c {
            '(' => depth += 1,
            ')' => depth -= 1,
            _ => {}
        }
        depth <= 0 && (c == ',' || c.is_whitespace())
    };
    text.split(separates).filter(|tool| !tool.is_empty()).map(String::from).collect()
}
