//! One version of one skill, as it is on disk.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use rayon::prelude::*;
use regex::Regex;
use semver::Version;

use super::files::Files;
use super::{manual, sidecar};
use crate::document::{Problem, ProblemKind, Syntax, read_source};
use crate::report::{Error, Location, Result};
use crate::skill::{self, MAX_DEFINITION_BYTES, ParsedDefinition, Skill};
use crate::text::built_in_pattern;

#[derive(Debug, Clone)]
pub struct Definition {
    pub name: String,
    pub version: Version,
    /// The JSON, YAML or SKILL.md file.
    pub path: PathBuf,
    /// The skill's folder, which holds its versions; in a plain library, the one that holds the SKILL.md.
    pub folder: PathBuf,
    /// Missing when a problem is fatal.
    pub skill: Option<Arc<Skill>>,
    pub problems: Vec<Problem>,
    /// For a release in place: its SKILL.md as git has it. `path` is this too, once the skill's folder has changed.
    pub from_git: Option<PathBuf>,
    /// Set when another skill has the same name. `name` is then `plugin:name`.
    pub plugin: Option<String>,
}

impl Definition {
    /// Beside the versions of an imported skill: a line for each, with the commit that it came from.
    pub const IMPORT_LOG: &str = "imports.jsonl";

    /// Reads files in parallel. Each comes with the version that its name gives, if any.
    pub fn read_all(files: Vec<(PathBuf, Option<Version>)>) -> Vec<Self> {
        let mut definitions: Vec<_> = files.into_par_iter().map(|(path, version)| Self::read(path, version)).collect();
        // A broken file most likely belongs to the skill whose other versions stand beside it.
        let nameless = |definition: &Self| definition.name.is_empty();
        if definitions.iter().any(nameless) {
            let named = definitions.iter().filter(|definition| !nameless(definition));
            let names: HashMap<_, _> = named.map(|named| (named.folder.clone(), named.name.clone())).collect();
            for broken in definitions.iter_mut().filter(|definition| nameless(definition)) {
                broken.name = names.get(&broken.folder).cloned().unwrap_or_else(|| broken.guess_name());
            }
        }
        definitions
    }

    pub(super) fn read(path: PathBuf, version: Option<Version>) -> Self {
        let ParsedDefinition { name, skill, mut problems } = read_files(&path, version.clone());
        for problem in &mut problems {
            problem.error.location.get_or_insert_with(|| Location::of_file(&path));
        }
        let in_version_folder = version.is_some() && Syntax::of(&path).is_none();
        let levels_up = if in_version_folder { 2 } else { 1 };
        let folder = path.ancestors().nth(levels_up).unwrap_or(Path::new("")).into();
        let version = version.or_else(|| Some(skill.as_ref()?.version.clone())).unwrap_or(Version::new(1, 0, 0));
        let skill = skill.map(manual::apply_switches).map(Arc::new);
        Self { name: name.unwrap_or_default(), version, path, folder, skill, problems, from_git: None, plugin: None }
    }

    /// For a skill that is already read.
    pub fn of(skill: &Arc<Skill>) -> Self {
        let path = &skill.document.source.path;
        Self {
            name: skill.name.clone(),
            version: skill.version.clone(),
            path: path.clone(),
            folder: path.parent().unwrap_or(Path::new("")).into(),
            skill: Some(Arc::clone(skill)),
            problems: Vec::new(),
            from_git: None,
            plugin: None,
        }
    }

    pub(super) fn rename(&mut self, name: &str) {
        if self.name == name {
            return;
        }
        self.plugin = name.strip_suffix(self.own_name()).and_then(|rest| rest.strip_suffix(':')).map(String::from);
        self.name = name.into();
        if let Some(skill) = &mut self.skill {
            Arc::make_mut(skill).name = name.into();
        }
    }

    pub(super) fn renumber(&mut self, version: &Version) {
        self.version = version.clone();
        if let Some(skill) = &mut self.skill {
            Arc::make_mut(skill).version = version.clone();
        }
    }

    /// Whether its files are a copy in the cache, which nobody edits.
    pub fn is_only_in_git(&self) -> bool {
        self.from_git.as_ref() == Some(&self.path)
    }

    /// What its own file calls it.
    pub fn own_name(&self) -> &str {
        let in_plugin = self.plugin.as_ref().and_then(|plugin| self.name.strip_prefix(plugin)?.strip_prefix(':'));
        in_plugin.unwrap_or(&self.name)
    }

    pub fn declared_version(&self) -> Option<&Version> {
        self.skill.as_ref()?.declared_version.as_ref()
    }

    fn guess_name(&self) -> String {
        static NAME: LazyLock<Regex> =
            LazyLock::new(|| built_in_pattern(r#"(?m)(?:^name|"name")\s*:[ \t]*["']?([^"',\s]+)"#));
        let source = self.problems.iter().find_map(|problem| problem.error.location.as_ref());
        let spelt = source.and_then(|at| Some(NAME.captures(&at.source.text)?[1].to_string()));
        spelt.unwrap_or_else(|| self.folder_name())
    }

    pub fn folder_name(&self) -> String {
        let whole = std::path::absolute(&self.folder).unwrap_or_default();
        whole.file_name().unwrap_or_default().to_string_lossy().into()
    }

    /// `name@version`.
    pub fn label(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }

    /// The folder of a SKILL.md, whose other files belong to it.
    pub fn bundle(&self) -> Option<&Path> {
        skill::markdown::folder_of(&self.path)
    }

    /// Names what is in a SKILL.md's folder, but would be no part of its release.
    pub fn files_left_out(&self) -> Vec<Error> {
        if self.bundle().is_none() {
            return Vec::new();
        }
        Files::of(&self.path).map(|files| files.warnings()).unwrap_or_default()
    }

    /// The skill, or the first reason why there is none.
    pub fn usable(&self) -> Result<&Arc<Skill>> {
        if let Some(skill) = &self.skill {
            return Ok(skill);
        }
        match self.problems.iter().find(|problem| problem.is_fatal()) {
            Some(fatal) => Err(fatal.error.clone()),
            None => Err(Error::new("this file cannot be read").at(self.location())),
        }
    }

    /// Its `name`, or the file when it is broken.
    pub fn location(&self) -> Location {
        match &self.skill {
            Some(skill) => skill.locate(&"/name".into()),
            None => Location::of_file(&self.path),
        }
    }

    /// A broken or misnamed sidecar counts.
    pub(super) fn has_sidecar(&self) -> bool {
        sidecar::files_beside(&self.path).is_ok_and(|files| !files.is_empty())
    }
}

/// Reads a definition file together with its sidecar.
fn read_files(path: &Path, version: Option<Version>) -> ParsedDefinition {
    let source = match read_source(path, MAX_DEFINITION_BYTES) {
        Ok(source) => source,
        Err(error) => return ParsedDefinition::unreadable(error),
    };
    match sidecar::read(path) {
        Ok(sidecar) => skill::read_with_sidecar(source, sidecar, version),
        Err(error) => {
            // The SKILL.md still gives the name, but must not be used without its constraints.
            let mut reading = skill::read(source, version);
            reading.skill = None;
            reading.problems.push(Problem::new(ProblemKind::Unreadable, error));
            reading
        }
    }
}
