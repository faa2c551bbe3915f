//! SKILL.md: YAML front matter between `---` lines, then instructions.

use std::ops::Range;
use std::sync::Arc;

use schemars::JsonSchema;
use semver::Version;
use serde::Deserialize;
use serde_json::Value;

use super::read::interpret;
use super::{Reading, Skill, version, written};
use crate::document::{Document, Pointer, Shape, Syntax};
use crate::report::{Error, Location, Result, Source};

pub const FILE_NAME: &str = "SKILL.md";

/// The keys that skillbook acts on. Hosts add their own, so others are let through.
#[derive(Deserialize, JsonSchema)]
struct FrontMatter {
    name: String,
    description: String,
    when_to_use: Option<String>,
    #[serde(rename = "allowed-tools")]
    allowed_tools: Option<AllowedTools>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum AllowedTools {
    Text(String),
    List(Vec<String>),
}

static SHAPE: Shape<FrontMatter> = Shape::new();

pub(super) fn read(source: Arc<Source>, version: Option<Version>) -> Result<Reading> {
    let (front, body) = split(&source)?;
    let instructions = source.text[body].trim().replace("\r\n", "\n");
    let document = Arc::new(Document::within(source, Syntax::Yaml, front));
    let mut problems = Vec::new();
    let value = document.parse(&mut problems)?;
    let name = value.get("name").and_then(Value::as_str).map(String::from);
    let declared_version = declared_version(&value, &document);
    let skill = SHAPE.read(value, &document, &Pointer::root(), &mut problems).and_then(|front| {
        let mut written = written::Definition::default();
        (written.name, written.description) = (front.name, front.description);
        written.instructions = Some(instructions).filter(|text| !text.is_empty());
        let skill = interpret(written, version.or_else(|| declared_version.clone()), &document, &mut problems)?;
        let allowed_tools = match front.allowed_tools {
            Some(AllowedTools::Text(text)) => split_tools(&text),
            Some(AllowedTools::List(tools)) => tools,
            None => Vec::new(),
        };
        Some(Skill { when_to_use: front.when_to_use, allowed_tools, declared_version, ..skill })
    });
    Ok(Reading { name, skill, problems })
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
