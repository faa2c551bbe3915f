//! The files of what a machine has proposed. Each version has its scenarios and its evidence beside it.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use semver::Version;
use serde_json::json;

use super::{Definition, Layout, Library, discover, write};
use crate::document::{Document, Pointer, Syntax, read_source};
use crate::report::{Error, Result, Source};
use crate::skill;

/// The folder, among the scenarios, for those that came with accepted candidates.
const EVOLVED: &str = "evolved";

impl Layout {
    /// What people have accepted and rejected.
    pub fn decisions_file(&self) -> PathBuf {
        self.candidates().join("decisions.jsonl")
    }

    /// The scenarios that `evolve scenarios` made from recorded runs.
    pub fn recorded_scenarios(&self) -> PathBuf {
        self.scenarios().join("recorded")
    }

    pub fn evolved_scenarios(&self) -> PathBuf {
        self.scenarios().join(EVOLVED)
    }
}

/// The files of one candidate.
pub struct CandidateFiles {
    pub definition: PathBuf,
    pub scenarios: PathBuf,
    pub evidence: PathBuf,
}

impl CandidateFiles {
    pub fn of(candidate: &Definition) -> Self {
        let beside = |kind| candidate.path.with_file_name(format!("{kind}-{}.yaml", candidate.version));
        Self { definition: candidate.path.clone(), scenarios: beside("scenarios"), evidence: beside("evidence") }
    }

    pub fn remove(&self) -> Result<()> {
        for path in [&self.definition, &self.scenarios, &self.evidence].into_iter().filter(|path| path.exists()) {
            fs::remove_file(path).map_err(|cause| Error::io("remove", path, &cause))?;
        }
        // This fails, as it should, while the folder holds another version.
        if let Some(folder) = self.definition.parent() {
            fs::remove_dir(folder).ok();
        }
        Ok(())
    }
}

/// A name is the user's text, and must not lead out of the folder.
fn folder_name(name: &str) -> String {
    name.replace(|c: char| !c.is_alphanumeric() && c != '-', "_")
}

impl Library {
    pub fn candidates(&self) -> Vec<Definition> {
        let mut candidates = Definition::read_all(discover::versioned(&self.layout.candidates()).files);
        candidates.sort_by(|a, b| (&a.name, &a.version).cmp(&(&b.name, &b.version)));
        candidates
    }

    /// The candidate that this JSON would be, with nothing written yet.
    pub fn draft_candidate(&self, name: &str, version: &Version, json: String) -> Definition {
        let folder = self.layout.candidates().join(folder_name(name));
        let path = folder.join(format!("v{version}.json"));
        let reading = skill::read(Source::new(&path, json), Some(version.clone()));
        Definition {
            name: name.into(),
            version: version.clone(),
            path,
            folder,
            skill: reading.skill.map(Into::into),
            problems: reading.problems,
            from_git: None,
            plugin: None,
        }
    }

    /// Copies a candidate into the definitions and the regression set, and says which files that made.
    pub fn adopt_candidate(&self, candidate: &Definition) -> Result<Vec<PathBuf>> {
        let name = folder_name(&candidate.name);
        let folder = match self.versions_of(&candidate.name).last() {
            Some(sibling) => sibling.folder.clone(),
            None => self.layout.definitions().join(&name),
        };
        let files = CandidateFiles::of(candidate);
        let definition = folder.join(files.definition.file_name().unwrap_or_default());
        let scenarios = self.layout.evolved_scenarios().join(format!("{name}-{}.yaml", candidate.version));
        let tests = if files.scenarios.exists() { Some(scenarios_for(candidate, &files.scenarios)?) } else { None };

        write::create_file(&definition, candidate.usable()?.document.source.text.as_bytes())?;
        let Some(tests) = tests else { return Ok(vec![definition]) };
        if let Err(error) = write::create_file(&scenarios, tests.as_bytes()) {
            fs::remove_file(&definition).ok();
            return Err(error);
        }
        Ok(vec![definition, scenarios])
    }
}

/// A reviewer may have renamed the candidate. Its folder and its scenarios then still have the old name.
fn scenarios_for(candidate: &Definition, file: &Path) -> Result<String> {
    let document = Document::new(read_source(file, skill::MAX_DEFINITION_BYTES)?, Syntax::Yaml);
    let scenarios = document.value()?;
    let mut text = document.source.text.clone();
    let old_name = candidate.folder_name();
    if folder_name(&candidate.name) == old_name {
        return Ok(text);
    }

    let mut edits = Vec::new();
    for (position, scenario) in scenarios.as_array().into_iter().flatten().enumerate() {
        let at = Pointer::root().index(position);
        let places = [(at.key("id"), &scenario["id"]), (at.key("expect").key("skill"), &scenario["expect"]["skill"])];
        for (at, value) in places {
            let Some(rest) = value.as_str().and_then(|written| written.strip_prefix(&old_name)) else { continue };
            if rest.is_empty() || rest.starts_with('-') {
                edits.push((document.locate(&at).span, json!(format!("{}{rest}", candidate.name))));
            }
        }
    }
    // From the end, so that an edit moves none of the places still to be edited.
    edits.sort_by_key(|(span, _)| Reverse(span.start));
    for (span, value) in edits {
        text.replace_range(span, &value.to_string());
    }
    Ok(text)
}
