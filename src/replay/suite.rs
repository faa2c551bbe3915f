//! The regression set: every scenario in the files given.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;

use super::Scenario;
use super::evals::{self, EvalKind};
use crate::document::{Document, MIB, Pointer, Syntax, read_source};
use crate::library::{Library, discover};
use crate::report::phrase::quote;
use crate::report::{Error, Location, Result, Source};
use crate::skill::markdown;

const MAX_FILE_BYTES: u64 = 32 * MIB;
const MAX_SCENARIOS_A_FILE: usize = 200_000;

#[derive(Debug, Default)]
pub struct Suite {
    pub scenarios: Vec<Scenario>,
    /// What could not be read. Each has a location.
    pub errors: Vec<Error>,
}

impl Suite {
    /// Reads these files and folders, or the library's own scenarios when none is given.
    pub fn load(library: &Library, paths: &[PathBuf]) -> Self {
        Self::read(library, paths, &[EvalKind::Triggers])
    }

    /// The library's own scenarios, and the tasks in its skills' `evals/evals.json`.
    pub fn with_task_evals(library: &Library) -> Self {
        Self::read(library, &[], &[EvalKind::Triggers, EvalKind::Tasks])
    }

    /// The first scenario in the text of a YAML file that is not written yet, if it can be read.
    pub fn scenario_in(library: &Library, path: PathBuf, text: &str) -> Option<Scenario> {
        let document = Document::new(Source::new(path, text.into()), Syntax::Yaml);
        read_document(document, library).ok()?.into_iter().next()?.ok()
    }

    fn read(library: &Library, paths: &[PathBuf], bundled: &[EvalKind]) -> Self {
        let files: Vec<_> = if paths.is_empty() {
            own_files(library, bundled)
        } else {
            paths.iter().flat_map(|path| files_under(path)).collect()
        };
        let read: Vec<_> = files
            .into_par_iter()
            .flat_map(|file| file.and_then(|file| read_file(&file, library)).unwrap_or_else(|error| vec![Err(error)]))
            .collect();
        Self::with_unique_ids(without_fixtures(read))
    }

    /// A scenario that repeats an earlier one's id becomes an error.
    fn with_unique_ids(read: Vec<Result<Scenario>>) -> Self {
        let mut suite = Self::default();
        let mut positions = HashMap::<String, usize>::new();
        for scenario in read {
            match scenario {
                Ok(scenario) => match positions.entry(scenario.id.clone()) {
                    Entry::Occupied(earlier) => {
                        suite.errors.push(repeated_id(&scenario, &suite.scenarios[*earlier.get()]));
                    }
                    Entry::Vacant(position) => {
                        position.insert(suite.scenarios.len());
                        suite.scenarios.push(scenario);
                    }
                },
                Err(error) => suite.errors.push(error),
            }
        }
        suite
    }
}

fn repeated_id(scenario: &Scenario, first: &Scenario) -> Error {
    Error::new(format!("the id {} is already used at {}", quote(&scenario.id), first.location()))
        .hint("give each scenario its own id")
        .at(scenario.location())
}

/// The files in the library's scenarios folder, and then its skills' evals.
fn own_files(library: &Library, bundled: &[EvalKind]) -> Vec<Result<PathBuf>> {
    let mut files = Vec::new();
    let folder = library.layout.scenarios();
    // In a plain library, a folder of that name may be a skill.
    if folder.exists() && !folder.join(markdown::FILE_NAME).exists() {
        files.extend(files_under(&folder));
    }
    files.extend(evals::bundled(library, bundled).map(Ok));
    files
}

/// Drops the errors from fixtures. A scenario's `files` may lie among the scenarios and hold their own JSON or YAML.
fn without_fixtures(mut read: Vec<Result<Scenario>>) -> Vec<Result<Scenario>> {
    let real = |file: &Path| file.canonicalize().unwrap_or_default();
    let mut fixtures = BTreeSet::new();
    for scenario in read.iter().flatten() {
        let sources = scenario.files.iter().map(|fixture| fixture.source.clone());
        fixtures.extend(sources.filter(|source| !real(&scenario.document.source.path).starts_with(source)));
    }
    read.retain(|scenario| {
        let Some(location) = scenario.as_ref().err().and_then(|error| error.location.as_ref()) else { return true };
        fixtures.is_empty() || !real(&location.source.path).ancestors().any(|folder| fixtures.contains(folder))
    });
    read
}

fn is_json_lines(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jsonl"))
}

/// A file that is named outright is read whatever it is called; in a folder, only those of the known kinds.
fn files_under(path: &Path) -> impl Iterator<Item = Result<PathBuf>> {
    discover::visible_entries(path).filter_map(move |entry| match entry {
        Ok(entry) if entry.file_type().is_dir() => None,
        Ok(entry) => {
            let wanted = entry.depth() == 0 || Syntax::of(entry.path()).is_some() || is_json_lines(entry.path());
            if wanted { Some(Ok(entry.into_path())) } else { None }
        }
        Err(cause) => {
            let path = cause.path().unwrap_or(path).to_owned();
            Some(Err(Error::io("read", &path, &cause.into_io_error()?).at(Location::of_file(&path))))
        }
    })
}

fn read_file(path: &Path, library: &Library) -> Result<Vec<Result<Scenario>>> {
    let source = read_source(path, MAX_FILE_BYTES).map_err(|error| error.at(Location::of_file(path)))?;
    if !is_json_lines(path) {
        return read_document(Document::new(source, Syntax::of(path).unwrap_or(Syntax::Yaml)), library);
    }
    let lines = (1..=source.text.lines().count()).map(|line| source.line_span(line));
    let filled = lines.filter(|span| !source.text[span.clone()].trim().is_empty());
    let filled: Vec<_> = filled.take(MAX_SCENARIOS_A_FILE + 1).collect();
    check_count(filled.len(), path)?;
    let read_line = |span| read_document(Document::within(Arc::clone(&source), Syntax::Json, span), library);
    Ok(filled.into_par_iter().flat_map_iter(|span| read_line(span).unwrap_or_else(|error| vec![Err(error)])).collect())
}

/// A list of scenarios, a map with such a list under `scenarios`, or a single one.
fn read_document(document: Document, library: &Library) -> Result<Vec<Result<Scenario>>> {
    let document = Arc::new(document);
    let (at, value) = match document.value()? {
        Value::Object(mut members) if members.keys().filter(|key| *key != "$schema").eq(["scenarios"]) => {
            ("/scenarios".into(), members.remove("scenarios").unwrap_or_default())
        }
        value if evals::holds_tasks(&value) => return evals::read_tasks(value, &document, library),
        value => (Pointer::root(), value),
    };
    check_count(value.as_array().map_or(1, Vec::len), &document.source.path)?;
    let read = |value, at| Scenario::read(value, &document, at, library);
    Ok(match value {
        Value::Null => Vec::new(),
        Value::Array(items) if items.first().is_some_and(evals::is_eval) => {
            evals::read_triggers(items, &document, library)?
        }
        Value::Array(items) => {
            items.into_par_iter().enumerate().map(|(position, item)| read(item, at.index(position))).collect()
        }
        single => vec![read(single, at)],
    })
}

fn check_count(scenarios: usize, file: &Path) -> Result<()> {
    if scenarios <= MAX_SCENARIOS_A_FILE {
        return Ok(());
    }
    Err(Error::new("this file has more scenarios than the limit of 200,000")
        .hint("split it")
        .at(Location::of_file(file)))
}
