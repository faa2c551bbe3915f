//! What one run of `lint` covers: a whole library, or the files and folders that the user named.

use std::path::{Path, PathBuf};

use super::{LintReport, fix};
use crate::library::config::RuleLevel;
use crate::library::{Config, Definition, Layout, Library, discover, sidecar};
use crate::report::{Error, Result, display_path};
use crate::skill::markdown;

/// A library, and the part of it that is checked.
pub struct LintScope {
    /// Missing for files that belong to no library.
    layout: Option<Layout>,
    /// The real paths to check. If this and `loose` are both empty, the whole library is checked.
    inside: Vec<PathBuf>,
    /// What the library does not read itself, such as a candidate. Each is checked as a draft of it.
    loose: Vec<PathBuf>,
}

impl LintScope {
    pub fn whole(layout: Layout) -> Self {
        Self { layout: Some(layout), inside: Vec::new(), loose: Vec::new() }
    }

    /// One scope for each library that the paths lie in. `given` is the user's choice of library.
    pub fn of_paths(paths: &[PathBuf], given: Option<&Layout>) -> Result<Vec<Self>> {
        let mut scopes: Vec<Self> = Vec::new();
        for path in paths {
            let path = &sidecar::owner_or_self(path);
            let real = path.canonicalize().map_err(|cause| Error::io("open", path, &cause))?;
            let known = scopes.iter().filter_map(|scope| scope.layout.as_ref()).find(|layout| layout.reads(&real));
            let layout = given.or(known).cloned().or_else(|| Layout::around(path));
            let root = layout.as_ref().map(|layout| &layout.root);
            let same_root = scopes.iter().position(|scope| scope.layout.as_ref().map(|layout| &layout.root) == root);
            let position = match same_root {
                Some(position) => position,
                None => {
                    scopes.push(Self { layout, inside: Vec::new(), loose: Vec::new() });
                    scopes.len() - 1
                }
            };
            let scope = &mut scopes[position];
            match scope.layout.as_ref().filter(|layout| layout.reads(&real)) {
                Some(layout) => {
                    // A plain library reads SKILL.md files alone.
                    if !layout.is_tree() {
                        scope.loose.extend(discover::freely_named(path));
                    }
                    // A SKILL.md stands for its whole folder.
                    if real.ends_with(markdown::FILE_NAME)
                        && let Ok(folder) = path.with_file_name(".").canonicalize()
                    {
                        scope.inside.push(folder);
                    }
                    scope.inside.push(real);
                }
                None => scope.loose.push(path.clone()),
            }
        }
        Ok(scopes)
    }

    pub fn open(&self) -> Result<Library> {
        let Some(layout) = &self.layout else {
            // Files on their own have no neighbours to refer to.
            let mut config = Config::default();
            config.lint.rules.insert("unknown-skill".into(), RuleLevel::Off);
            let file = self.loose_definitions()?.first().map(|definition| definition.path.clone());
            return Ok(Library::empty(Layout::versioned(&file.unwrap_or_default()), config));
        };
        Library::open(layout.clone())
    }

    pub fn check(&self, library: &Library) -> Result<LintReport> {
        if self.is_whole(library) {
            return super::library(library);
        }
        let mut report = super::check(library, &self.chosen(library));
        let covered = |finding: &crate::report::Finding| {
            std::iter::once(&finding.location)
                .chain(&finding.related)
                .any(|at| self.covers(&sidecar::owner_or_self(&at.source.path)))
        };
        report.findings.retain(covered);

        let loose = self.loose_definitions()?;
        let view = library.latest();
        let findings = loose.iter().flat_map(|definition| super::definition(library, definition, &view));
        Ok(report.merged(LintReport { files: loose.len(), findings: findings.collect() }))
    }

    /// Mends what can be, and names the files that changed.
    pub fn fix(&self, library: &Library) -> Result<Vec<PathBuf>> {
        let loose = self.loose_definitions()?;
        let current = self.chosen(library).into_iter().filter(|definition| library.standing(definition).is_current());
        let mut changed = Vec::new();
        for definition in current.chain(&loose) {
            if fix::file(library, definition)? {
                changed.push(definition.path.clone());
            }
        }
        Ok(changed)
    }

    fn is_whole(&self, library: &Library) -> bool {
        let names_root = || library.layout.root.canonicalize().is_ok_and(|root| self.inside.contains(&root));
        self.loose.is_empty() && (self.inside.is_empty() || names_root())
    }

    fn chosen<'a>(&self, library: &'a Library) -> Vec<&'a Definition> {
        let all = self.is_whole(library);
        library
            .definitions()
            .filter(|definition| all || self.covers(&definition.path) || self.lies_in(definition))
            .collect()
    }

    /// Whether one of the paths is among the files beside this SKILL.md.
    fn lies_in(&self, definition: &Definition) -> bool {
        let folder = definition.bundle().and_then(|folder| folder.join(".").canonicalize().ok());
        folder.is_some_and(|folder| self.inside.iter().any(|path| path.starts_with(&folder)))
    }

    fn covers(&self, file: &Path) -> bool {
        // A file that is missing, or a link that leads nowhere, still lies in a folder.
        let Ok(file) = std::path::absolute(file) else { return false };
        let real = file.ancestors().find_map(|existing| existing.canonicalize().ok());
        real.is_some_and(|real| self.inside.iter().any(|path| real.starts_with(path)))
    }

    fn loose_definitions(&self) -> Result<Vec<Definition>> {
        let mut files = Vec::new();
        for path in &self.loose {
            let found = discover::loose(path);
            if found.is_empty() {
                let hint = "name a library, a folder of skills, a SKILL.md, or a skill in JSON or YAML";
                return Err(Error::new(format!("there is no skill in {}", display_path(path))).hint(hint));
            }
            files.extend(found);
        }
        Ok(Definition::read_all(files))
    }
}
