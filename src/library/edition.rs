//! The versions that an agent may be given, each checked against its hash, and the last good copy of each.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use semver::Version;
use serde::{Deserialize, Serialize};

use super::write::{create_parent, replace_derived_file};
use super::{Definition, Layout, Library, Standing, hash, manual, plugins, sidecar};
use crate::document::{Syntax, read_source};
use crate::report::{Error, Result, Source};
use crate::skill::{self, MAX_DEFINITION_BYTES, Skill, markdown};

/// A sidecar's copy has this extension, and stands beside the copy of its SKILL.md.
const SIDECAR_EXTENSION: &str = "sidecar";

/// Enough to read one version again without the rest of the library.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Edition {
    pub name: String,
    pub version: Version,
    /// Missing when the file is gone.
    pub path: Option<PathBuf>,
    /// For a release in place, where hosts read the skill.
    folder: Option<PathBuf>,
    /// As recorded at its release.
    pub hash: Option<String>,
    /// Whether versions.json names it. If not, only its file says what it is.
    is_listed: bool,
}

impl Library {
    /// The live versions, and the earlier releases that are not withdrawn. With no release state, every version.
    pub fn editions(&self) -> Vec<Edition> {
        let Some(state) = &self.state else {
            let labels: BTreeSet<_> =
                self.definitions().map(|definition| (&definition.name, &definition.version)).collect();
            return labels.into_iter().map(|(name, version)| self.edition(name, version)).collect();
        };
        let mut editions = Vec::new();
        for (name, releases) in state.skills.iter().filter(|(_, releases)| releases.live().next().is_some()) {
            let mut versions: BTreeSet<_> = releases.released.keys().chain(releases.live()).collect();
            let on_disk = self.versions_of(name).iter().map(|definition| &definition.version);
            versions.extend(on_disk.filter(|version| releases.stable.is_some() && releases.predates_record(version)));
            versions.retain(|version| !releases.withdrawn.contains(version));
            editions.extend(versions.into_iter().map(|version| self.edition(name, version)));
        }
        editions
    }

    pub fn edition(&self, name: &str, version: &Version) -> Edition {
        let releases = self.releases(name);
        let definition = self.definition(name, version);
        Edition {
            name: name.into(),
            version: version.clone(),
            // An agent is not sent to the skill's own folder, which may be edited while it works.
            path: definition.map(|definition| definition.from_git.as_ref().unwrap_or(&definition.path).clone()),
            folder: if self.layout.is_in_place() {
                definition.map(|definition| definition.folder.clone())
            } else {
                None
            },
            hash: releases.and_then(|releases| releases.released.get(version).cloned()),
            is_listed: releases.is_some(),
        }
    }

    /// Whether a profile's pin to this version counts.
    pub fn may_be_pinned(&self, definition: &Definition) -> bool {
        !matches!(self.standing(definition), Standing::Draft | Standing::Withdrawn)
    }

    /// The edition's definition as this library read it, if it is usable and as released.
    pub fn intact(&self, edition: &Edition) -> Result<&Definition> {
        let gone = || if self.layout.is_in_place() { self.not_in_git(&edition.label()) } else { edition.gone() };
        let definition = self.definition(&edition.name, &edition.version).ok_or_else(gone)?;
        edition.verify(definition)?;
        Ok(definition)
    }
}

impl Edition {
    /// `name@version`.
    pub fn label(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }

    /// The same edition, for a process that reaches the library's root by another path.
    pub fn rerooted(&self, old_root: &Path, root: &Path) -> Self {
        let moved = self.path.as_deref().and_then(|path| Some(root.join(path.strip_prefix(old_root).ok()?)));
        Self { path: moved.or_else(|| self.path.clone()), ..self.clone() }
    }

    pub fn read(&self, layout: &Layout) -> Result<Arc<Skill>> {
        let path = self.path.clone().ok_or_else(|| self.gone())?;
        let skill = self.verify(&self.definition_in(path, layout))?;
        if skill.name != self.name {
            return Err(Error::new("the file now holds another skill").at(skill.locate(&"/name".into())));
        }
        Ok(skill)
    }

    /// Reads its last good copy. The skill in the copy may have another name than `self.name`, which is only a guess
    /// when the real file is too broken to read.
    pub fn read_copy(&self, layout: &Layout) -> Result<Arc<Skill>> {
        let copy_base = layout.copies()?.join(self.copy_name(layout));
        let files = ["json", "yaml", "md"].map(|extension| copy_base.with_extension(extension));
        let file = files.into_iter().chain([copy_base.join(markdown::FILE_NAME)]).find(|file| file.is_file());
        let file = file.ok_or_else(|| Error::new("there is no copy"))?;
        let version = (!layout.is_plain()).then(|| self.version.clone());
        match &self.path {
            // Only the SKILL.md was copied. It is read under its real path, so that the skill's other files are found.
            Some(path) if file == copy_base.with_extension("md") => {
                let source = Source::new(path, read_source(&file, MAX_DEFINITION_BYTES)?.text.clone());
                let sidecar = read_sidecar_copy(&copy_base, path)?;
                skill::read_with_sidecar(source, sidecar, version)
                    .skill
                    .map(manual::apply_switches)
                    .map(Arc::new)
                    .ok_or_else(|| Error::new("the copy is damaged"))
            }
            _ => self.verify(&self.definition_in(file, layout)),
        }
    }

    /// Keeps a copy of what was just found intact. A cache that can't be written only leaves less to fall back on.
    pub fn keep_copy(&self, layout: &Layout, skill: &Skill) -> Option<()> {
        let copy_base = layout.copies().ok()?.join(self.copy_name(layout));
        let source = &skill.document.source;
        let whole_folder = if self.hash.is_some() { skill.folder() } else { None };
        let file = match Syntax::of(&source.path) {
            Some(Syntax::Json) => copy_base.with_extension("json"),
            Some(Syntax::Yaml) => copy_base.with_extension("yaml"),
            None if whole_folder.is_some() => copy_base.join(markdown::FILE_NAME),
            None => copy_base.with_extension("md"),
        };
        if skill.folder().is_some() && whole_folder.is_none() {
            keep_sidecar_copy(&copy_base, skill)?;
        }
        if holds(&file, &source.text) {
            return Some(());
        }
        if let Some((folder, recorded)) = whole_folder.zip(self.hash.as_ref()) {
            let covered = hash::covered_by(recorded, &source.path).ok()??;
            for inner in covered.iter().filter(|inner| *inner != Path::new(markdown::FILE_NAME)) {
                create_parent(&copy_base.join(inner)).ok()?;
                fs::copy(folder.join(inner), copy_base.join(inner)).ok()?;
            }
        }
        replace_derived_file(&file, source.text.as_bytes()).ok()
    }

    fn definition_in(&self, file: PathBuf, layout: &Layout) -> Definition {
        if layout.is_in_place() {
            return Definition::of_release(
                file,
                &self.name,
                &self.version,
                self.folder.as_ref().unwrap_or(&layout.root),
            );
        }
        let mut definition = Definition::read(file, layout.is_tree().then(|| self.version.clone()));
        if plugins::stands_for(&self.name, &definition.name) {
            definition.rename(&self.name);
        }
        definition
    }

    fn verify(&self, definition: &Definition) -> Result<Arc<Skill>> {
        let skill = definition.usable()?;
        match &self.hash {
            Some(recorded) if !definition.has_hash(recorded)? => {
                let error = Error::new("it was edited after its release, and fails its hash");
                Err(error
                    .hint("restore it from git, and release the change as a new version")
                    .at(definition.location()))
            }
            _ => Ok(Arc::clone(skill)),
        }
    }

    fn gone(&self) -> Error {
        Error::new("its file is gone").hint("restore it from git")
    }

    /// Without an extension.
    fn copy_name(&self, layout: &Layout) -> String {
        match &self.path {
            Some(path) if !self.is_listed => {
                hash::file_name(&path.strip_prefix(&layout.root).unwrap_or(path).to_string_lossy())
            }
            _ => hash::file_name(&format!("{} {}", self.label(), self.hash.as_deref().unwrap_or_default())),
        }
    }
}

/// The sidecar that was kept with the copy of the SKILL.md at `definition`.
fn read_sidecar_copy(copy_base: &Path, definition: &Path) -> Result<Option<Arc<Source>>> {
    let copy = copy_base.with_extension(SIDECAR_EXTENSION);
    if copy.is_file() {
        let text = read_source(&copy, MAX_DEFINITION_BYTES)?.text.clone();
        return Ok(Some(Source::new(definition.with_file_name(skill::sidecar::FILE_NAME), text)));
    }
    // A copy from before the skill had a sidecar would serve it without its constraints.
    if sidecar::files_beside(definition).is_ok_and(|files| !files.is_empty()) {
        return Err(Error::new("the copy is older than the skill's sidecar"));
    }
    Ok(None)
}

fn keep_sidecar_copy(copy_base: &Path, skill: &Skill) -> Option<()> {
    let copy = copy_base.with_extension(SIDECAR_EXTENSION);
    match &skill.sidecar {
        Some(sidecar) if holds(&copy, &sidecar.source.text) => Some(()),
        Some(sidecar) => replace_derived_file(&copy, sidecar.source.text.as_bytes()).ok(),
        None if copy.exists() => fs::remove_file(&copy).ok(),
        None => Some(()),
    }
}

fn holds(file: &Path, text: &str) -> bool {
    fs::read(file).is_ok_and(|kept| kept == text.as_bytes())
}

impl Layout {
    /// Deletes the copies of all other versions, the withdrawn among them.
    pub fn keep_only_copies_of(&self, editions: &[Edition]) {
        let kept: HashSet<_> = editions.iter().map(|edition| edition.copy_name(self)).collect();
        let Ok(folder) = self.copies() else { return };
        let Ok(entries) = fs::read_dir(folder) else { return };
        for entry in entries.flatten() {
            let path = entry.path();
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            if !kept.contains(&*stem) && !stem.starts_with('.') {
                fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).ok();
            }
        }
    }

    fn copies(&self) -> Result<PathBuf> {
        Ok(self.loader_cache()?.join("copies"))
    }
}
