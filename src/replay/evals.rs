//! The evals that skill-creator writes, one file a skill.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::expect::Expect;
use super::fixture::Fixture;
use super::{ExpectedRoute, Scenario};
use crate::document::{Document, MIB, Pointer, Shape, Syntax, read_source};
use crate::library::{Definition, Library, discover};
use crate::report::{Error, Location, Result, display_path};
use crate::skill::template::as_text;
use crate::skill::version;

#[derive(Clone, Copy)]
pub(super) enum EvalKind {
    /// `[{"query": "…", "should_trigger": true}]`.
    Triggers,
    /// `{"skill_name": "…", "evals": [{"prompt": "…"}]}`.
    Tasks,
}

#[derive(Deserialize, JsonSchema)]
struct TriggerEval {
    query: String,
    should_trigger: bool,
}

#[derive(Deserialize, JsonSchema)]
struct TaskEval {
    prompt: String,
    expected_output: Option<String>,
    #[serde(default)]
    files: Vec<String>,
    /// Each is text, or has it under `text`. Some versions of skill-creator call them `assertions`.
    #[serde(default)]
    expectations: Vec<Value>,
    #[serde(default)]
    assertions: Vec<Value>,
}

static TRIGGER_SHAPE: Shape<TriggerEval> = Shape::new();
static TASK_SHAPE: Shape<TaskEval> = Shape::new();

impl TaskEval {
    /// Its expectations, or else its description of the output.
    fn rubric(&self) -> Vec<String> {
        let statements = self.expectations.iter().chain(&self.assertions);
        let mut rubric: Vec<_> =
            statements.map(|statement| as_text(statement.get("text").unwrap_or(statement).clone())).collect();
        if rubric.is_empty()
            && let Some(output) = &self.expected_output
            && !output.trim().is_empty()
        {
            rubric.push(format!("The result fits this description: {output}"));
        }
        rubric
    }
}

impl EvalKind {
    /// By the look of the text, so that a file with a syntax error is not passed over.
    fn is_in(self, text: &str) -> bool {
        match self {
            Self::Triggers => text.trim_start().starts_with('[') && text.contains("\"should_trigger\""),
            Self::Tasks => {
                text.trim_start().starts_with('{') && text.contains("\"evals\"") && text.contains("\"prompt\"")
            }
        }
    }
}

pub(super) fn is_eval(item: &Value) -> bool {
    item.get("expect").is_none() && (item.get("should_trigger").is_some() || item.get("query").is_some())
}

pub(super) fn holds_tasks(file: &Value) -> bool {
    file["evals"].is_array() && file.get("expect").is_none()
}

/// The eval files in the `evals` folder of each current SKILL.md. Other tools keep other kinds of file there too.
pub(super) fn bundled(library: &Library, kinds: &[EvalKind]) -> impl Iterator<Item = PathBuf> {
    let current = library.definitions().filter(|definition| library.standing(definition).is_current());
    let folders =
        current.filter_map(Definition::bundle).map(|bundle| bundle.join("evals")).filter(|folder| folder.is_dir());
    let files = folders.flat_map(|folder| discover::visible_entries(&folder).flatten()).map(|entry| entry.into_path());
    files.filter(|file| Syntax::of(file) == Some(Syntax::Json)).filter(|file| {
        !library.config.excludes(file, &library.layout.root)
            && read_source(file, 32 * MIB).is_ok_and(|source| kinds.iter().any(|kind| kind.is_in(&source.text)))
    })
}

pub(super) fn read_triggers(
    items: Vec<Value>,
    document: &Arc<Document>,
    library: &Library,
) -> Result<Vec<Result<Scenario>>> {
    let file = EvalFile::of(document, None, library)?;
    let read = |(position, item)| {
        let at = Pointer::root().index(position);
        let TriggerEval { query, should_trigger } = TRIGGER_SHAPE.read_exact(item, document, &at)?;
        let route =
            if should_trigger { ExpectedRoute::To(file.skill.into()) } else { ExpectedRoute::NotTo(file.skill.into()) };
        file.scenario(position, query, route, at).checked()
    };
    Ok(items.into_iter().enumerate().map(read).collect())
}

pub(super) fn read_tasks(
    mut value: Value,
    document: &Arc<Document>,
    library: &Library,
) -> Result<Vec<Result<Scenario>>> {
    let file = EvalFile::of(document, value["skill_name"].as_str(), library)?;
    let Value::Array(items) = value["evals"].take() else { return Ok(Vec::new()) };
    let mut scenarios = Vec::new();
    for (position, item) in items.into_iter().enumerate() {
        match file.task(position, item) {
            Ok(pair) => scenarios.extend(pair.into_iter().map(Scenario::checked)),
            Err(error) => scenarios.push(Err(error)),
        }
    }
    Ok(scenarios)
}

struct EvalFile<'a> {
    document: &'a Arc<Document>,
    skill: &'a str,
    /// Evals that come with one version of a skill describe that version.
    version: Option<version::Range>,
    /// How its scenarios' ids begin.
    label: String,
    /// The paths in its `files` are relative to this.
    folder: PathBuf,
}

impl<'a> EvalFile<'a> {
    fn of(document: &'a Arc<Document>, named: Option<&str>, library: &'a Library) -> Result<Self> {
        let path = &document.source.path;
        let (skill, bundled_with) = subject(path, named, library).ok_or_else(|| {
            Error::new("these evals do not say which skill they are for")
                .hint("put the file in the skill's folder, or name it after the skill")
                .at(Location::of_file(path))
        })?;
        let from = |folder: &Path| display_path(path.strip_prefix(folder).unwrap_or(path));
        let label = match bundled_with.filter(|definition| definition.is_only_in_git()) {
            Some(release) => format!("{}/{}", release.label(), from(release.bundle().unwrap_or(path))),
            None => from(&library.layout.root),
        };
        let version = bundled_with.and_then(|definition| version::Range::parse(&format!("={}", definition.version)));
        let owner = bundled_with.or_else(|| library.latest_of(skill)).and_then(Definition::bundle);
        Ok(Self { document, skill, version, label, folder: owner.unwrap_or(&library.layout.root).into() })
    }

    /// One scenario checks that the prompt goes to the skill. With a rubric, a second has an agent's work graded.
    fn task(&self, position: usize, item: Value) -> Result<Vec<Scenario>> {
        let at = Pointer::from("/evals").index(position);
        let eval = TASK_SHAPE.read_exact(item, self.document, &at)?;
        let files = eval.files.iter().map(|path| Fixture::of_eval(path, &self.folder)).collect::<Result<Vec<_>>>();
        let files = files.map_err(|error| error.at(self.document.locate(&at.key("files"))))?;
        let routing = || {
            let scenario =
                self.scenario(position, eval.prompt.clone(), ExpectedRoute::To(self.skill.into()), at.clone());
            Scenario { is_task_eval: true, files: files.clone(), ..scenario }
        };
        let rubric = eval.rubric();
        let mut scenarios = vec![routing()];
        if !rubric.is_empty() {
            let id = format!("{}-graded", scenarios[0].id);
            scenarios.push(Scenario { id, agent_only: true, expect: Expect::of_rubric(rubric), ..routing() });
        }
        Ok(scenarios)
    }

    fn scenario(&self, position: usize, input: String, route: ExpectedRoute, at: Pointer) -> Scenario {
        let versions = self.version.iter().map(|range| (self.skill.to_string(), Some(range.clone()))).collect();
        let id = format!("{}#{}", self.label, position + 1);
        Scenario { versions, ..Scenario::of_routing(id, input, route, self.document, at) }
    }
}

/// The skill whose folder holds the file; else the one that it names or is named after; else the only one.
fn subject<'a>(file: &Path, named: Option<&str>, library: &'a Library) -> Option<(&'a str, Option<&'a Definition>)> {
    let real = file.canonicalize().ok()?;
    if let Some(definition) = holder(&real, library) {
        return Some((&definition.name, Some(definition)));
    }
    let only = if library.names().count() == 1 { library.names().next() } else { None };
    let named = named.and_then(|name| library.name_of(name).ok());
    let name = named.or_else(|| real.ancestors().take(3).find_map(|path| namesake(path, library))).or(only)?;
    Some((name, None))
}

/// The definition of the nearest SKILL.md above the file.
fn holder<'a>(real_file: &Path, library: &'a Library) -> Option<&'a Definition> {
    let holder = real_file.ancestors().find(|folder| folder.join(crate::skill::markdown::FILE_NAME).is_file())?;
    let is_holder = |folder: &Path| {
        let may_match = folder.file_name().is_none() || folder.file_name() == holder.file_name();
        may_match && folder.canonicalize().is_ok_and(|real| real == holder)
    };
    library.definitions().find(|definition| definition.bundle().is_some_and(is_holder))
}

/// The skill that a file or folder is named after, as `refunds-evals.json` is after `refunds`. The longest name wins.
fn namesake<'a>(path: &Path, library: &'a Library) -> Option<&'a str> {
    let file_name = path.file_name()?.to_str()?;
    let starts_it = |name: &&str| {
        file_name.strip_prefix(*name).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '-', '_']))
    };
    library.names().filter(starts_it).max_by_key(|name| name.len())
}
