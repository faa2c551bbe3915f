//! From a file's text to a [`Skill`].

mod skill_md;
mod steps;

use std::sync::Arc;

use semver::Version;
use serde_json::Value;

use super::written::{self, TextOrList, TriggerForm};
use super::{CallCheck, Constraint, Skill, Triggers, sidecar, template, version};
use crate::document::{Document, Pointer, Problem, ProblemKind, Syntax};
use crate::report::phrase::quote;
use crate::report::{Error, Result, Source};

/// All that could be learnt from a definition file.
#[derive(Debug, Default)]
pub struct ParsedDefinition {
    /// Known for most broken files too.
    pub name: Option<String>,
    /// Present unless a problem is fatal.
    pub skill: Option<Skill>,
    pub problems: Vec<Problem>,
}

impl ParsedDefinition {
    pub fn unreadable(error: Error) -> Self {
        Self { problems: vec![Problem::new(ProblemKind::Unreadable, error)], ..Self::default() }
    }
}

/// Reads a definition in the form that its extension names. `version` is the one in the file's name, if any.
pub fn read(source: Arc<Source>, version: Option<Version>) -> ParsedDefinition {
    read_with_sidecar(source, None, version)
}

/// Like `read`, for a SKILL.md that may have a SKILL.skillbook.yaml.
pub fn read_with_sidecar(
    source: Arc<Source>,
    sidecar: Option<Arc<Source>>,
    version: Option<Version>,
) -> ParsedDefinition {
    let reading = match Syntax::of(&source.path) {
        Some(syntax) => read_structured(Arc::new(Document::new(source, syntax)), version),
        None => skill_md::read(source, sidecar, version),
    };
    reading.unwrap_or_else(ParsedDefinition::unreadable)
}

fn read_structured(document: Arc<Document>, version: Option<Version>) -> Result<ParsedDefinition> {
    let mut problems = Vec::new();
    let value = document.parse(&mut problems)?;
    let name = value.get("name").and_then(Value::as_str).map(String::from);
    let definition = written::SHAPE.read(value, &document, &Pointer::root(), &mut problems);
    let skill = definition.and_then(|definition| interpret(definition, version, &document, None, &mut problems));
    Ok(ParsedDefinition { name, skill, problems })
}

/// Gives a well-shaped definition its meaning, unless `problems` has or gains a fatal one.
fn interpret(
    written: written::Definition,
    version: Option<Version>,
    document: &Arc<Document>,
    sidecar: Option<&Arc<Document>>,
    problems: &mut Vec<Problem>,
) -> Option<Skill> {
    let variables = steps::declared_variables(written.inputs.as_deref().unwrap_or_default(), &written.steps);
    let mut reader = DefinitionReader {
        document,
        sidecar: sidecar.map(Arc::as_ref),
        problems,
        is_variable: &|name| variables.contains(name),
    };

    for (key, text) in [("name", &written.name), ("description", &written.description)] {
        if text.trim().is_empty() {
            reader.refuse::<()>(&Pointer::root().key(key), format!("`{key}` is empty"), "fill it in");
        }
    }
    let declared_version = written.version.and_then(|text| {
        version::parse(&text).or_else(|| {
            reader.refuse(&"/version".into(), format!("{} is not a version", quote(&text)), "write it like 1.2.0")
        })
    });

    let required_tools = written.requires.into_iter().flat_map(|requires| requires.tools);
    let skill = Skill {
        name: written.name,
        version: version.or_else(|| declared_version.clone()).unwrap_or(Version::new(1, 0, 0)),
        declared_version,
        description: template::fill_params(&written.description, &written.params),
        written_description: written.description,
        when_to_use: None,
        triggers: match written.triggers {
            Some(TriggerForm::Detailed(triggers)) => triggers,
            Some(TriggerForm::Phrases(phrases)) => {
                Triggers { keywords: phrases.clone(), examples: phrases, ..Triggers::default() }
            }
            None => Triggers::default(),
        },
        priority: written.priority,
        persistent: written.persistent,
        manual: false,
        front_matter: None,
        next_skills: written.next_skills,
        tags: written.tags,
        inputs: written.inputs,
        params: written.params,
        required_tools: required_tools.filter_map(|(tool, range)| reader.requirement(tool, &range)).collect(),
        allowed_tools: Vec::new(),
        steps: reader.steps(written.steps, &"/steps".into()),
        instructions: written.instructions,
        constraints: written
            .constraints
            .into_iter()
            .enumerate()
            .filter_map(|(position, constraint)| reader.constraint(constraint, position))
            .collect(),
        fallback: written.fallback.unwrap_or_default(),
        auto_generated: written.auto_generated,
        document: Arc::clone(document),
        sidecar: sidecar.cloned(),
    };
    if problems.iter().any(Problem::is_fatal) { None } else { Some(skill) }
}

struct DefinitionReader<'a> {
    document: &'a Document,
    sidecar: Option<&'a Document>,
    problems: &'a mut Vec<Problem>,
    is_variable: &'a dyn Fn(&str) -> bool,
}

impl DefinitionReader<'_> {
    fn requirement(&mut self, tool: String, range: &str) -> Option<(String, version::Range)> {
        match version::Range::parse(range) {
            Some(range) => Some((tool, range)),
            None => {
                let at = Pointer::from("/requires/tools").key(&tool);
                self.refuse(
                    &at,
                    format!("{} is not a range of versions", quote(range)),
                    "write it like \">=2.0\", or \"*\" for any",
                )
            }
        }
    }

    fn constraint(&mut self, written: written::Constraint, position: usize) -> Option<Constraint> {
        let at = Pointer::from("/constraints").index(position);
        let written::DetailedConstraint { id, text, before, require } = match written {
            written::Constraint::Text(text) => return Some(Constraint { at, id: None, text, check: None }),
            written::Constraint::Detailed(detailed) => detailed,
        };
        let check = match (before.map(TextOrList::into_list), require) {
            (None, None) if text.is_some() => None,
            (Some(before), Some(require)) if !before.is_empty() => {
                Some(CallCheck { before, require: self.expression(&require, at.key("require")) })
            }
            _ => {
                let hint = "name the tool in `before` and the condition in `require`, or give only `text`";
                return self.refuse(&at, "a checkable constraint needs both `before` and `require`".into(), hint);
            }
        };
        Some(Constraint { at, id, text: text.unwrap_or_default(), check })
    }

    /// Records a fatal problem, and gives nothing.
    fn refuse<T>(&mut self, at: &Pointer, message: String, hint: &str) -> Option<T> {
        let error = Error::new(message).hint(hint).at(sidecar::holder(self.document, self.sidecar, at).locate(at));
        self.problems.push(Problem::new(ProblemKind::Schema, error));
        None
    }
}
