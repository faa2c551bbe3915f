//! Adds SKILL.md skills to a library as drafts. It runs nothing, and reads nothing outside the source.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

use super::bundle::{self, Bundle};
use super::offer::{Incoming, Offers, SourceSelection};
use super::origin::ImportOrigin;
use super::record::ExportRecord;
use super::render::{skill_md, with_bare_dollars};
use super::source::ImportSource;
use crate::diff::{self, Level};
use crate::library::files::{Files, SkillFile};
use crate::library::write::Lock;
use crate::library::{Definition, Library, hash};
use crate::report::phrase::quote;
use crate::report::{Error, Result, display_path};
use crate::skill::{Skill, markdown, sidecar};

#[derive(Default)]
pub struct Import {
    pub skills: Vec<Imported>,
    /// One for each skill that could not be imported.
    pub errors: Vec<Error>,
    pub warnings: Vec<Error>,
    pub commit: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Imported {
    pub skill: String,
    #[schemars(with = "String")]
    pub version: Version,
    /// False if the library had the same files already, as this version.
    pub added: bool,
}

pub(super) struct SkillImporter<'a> {
    library: &'a Library,
    /// The skill folders in use, in lower case, since some file systems fold it.
    taken: HashSet<String>,
    /// The library's skills, by the name that an export gives them.
    by_slug: HashMap<String, Vec<&'a str>>,
    pub warnings: Vec<Error>,
}

pub fn import(library: &Library, source: &ImportSource, part: &SourceSelection, _lock: &Lock) -> Result<Import> {
    let offers = Offers::of(source, part, library)?;
    let mut importer = SkillImporter::new(library);
    let commit = source.repository.as_ref().map(|repository| repository.commit.clone());
    let mut import = Import { commit, ..Import::default() };
    for (name, definition) in &offers.skills {
        let incoming = offers.read(name, definition, &mut importer.warnings);
        match incoming.and_then(|incoming| importer.add(&incoming, source)) {
            Ok(imported) => {
                if imported.added && *name != definition.name {
                    let message = format!("{} is imported as {}", quote(&offers.path_of(definition)), quote(name));
                    importer.warnings.push(Error::new(format!("{message}, since another skill there has its name")));
                }
                import.skills.push(imported);
            }
            Err(error) => import.errors.push(error),
        }
    }
    import.errors.splice(..0, offers.errors);
    Ok(Import { warnings: [offers.warnings, importer.warnings].concat(), ..import })
}

impl<'a> SkillImporter<'a> {
    pub fn new(library: &'a Library) -> Self {
        let folders = fs::read_dir(parent_of_new_skills(library)).into_iter().flatten().flatten();
        let taken = folders.map(|entry| entry.file_name().to_string_lossy().to_lowercase()).collect();
        let mut by_slug = HashMap::<_, Vec<_>>::new();
        for name in library.names() {
            by_slug.entry(super::slug(name)).or_default().push(name);
        }
        Self { library, taken, by_slug, warnings: Vec::new() }
    }

    pub fn add(&mut self, incoming: &Incoming, source: &ImportSource) -> Result<Imported> {
        let name = &incoming.definition.name;
        let last = ImportOrigin::of(self.library, name)?;
        let mut origin = ImportOrigin { hash: Some(bundle::hash(&incoming.files)?), ..ImportOrigin::default() };
        if let Some(repository) = &source.repository {
            origin.url = Some(repository.url.clone());
            origin.commit = Some(repository.commit.clone());
            origin.reference = repository.reference.clone();
            origin.path = Some(incoming.path.clone());
        }

        if let Some(same) = self.holder_of(name, &incoming.files, last.as_ref()) {
            // Nothing is added, but `update` has to follow the source that was named last.
            let is_followed = last.as_ref().is_some_and(|last| last.has_same_source(&origin));
            if origin.url.is_some() && same.bundle().is_some() && !is_followed {
                self.record(origin, name, &same.version, &same.folder)?;
            }
            return Ok(Imported { skill: same.name.clone(), version: same.version.clone(), added: false });
        }

        self.require_no_fork(&incoming.definition)?;
        let folder = match self.library.versions_of(name).last() {
            Some(existing) => existing.folder.clone(),
            None => self.free_folder(name),
        };
        let version = if self.library.layout.is_tree() {
            self.add_version(incoming, &folder)?
        } else {
            self.fill_folder(incoming, &folder, last.as_ref())?
        };
        self.record(origin, name, &version, &folder)?;
        Ok(Imported { skill: name.clone(), version, added: true })
    }

    /// The version here that has these files already.
    pub fn holder_of(&self, name: &str, files: &Bundle, last: Option<&ImportOrigin>) -> Option<&'a Definition> {
        if !self.library.layout.is_tree() {
            return self.library.folder_of(name).filter(|folder| holds(folder, files));
        }
        let last_imported = last.and_then(|origin| self.library.definition(name, origin.version.as_ref()?));
        // An unchanged source must not undo later work here, so the last import counts. Older versions do not: a source
        // that went back to one has changed.
        let mut recent =
            self.library.versions_of(name).last().into_iter().chain(last_imported).chain(self.library.latest_of(name));
        recent.find(|definition| holds(definition, files)).or_else(|| self.exported_as(name, files))
    }

    fn add_version(&mut self, incoming: &Incoming, folder: &Path) -> Result<Version> {
        // Hidden until it is whole, so that a killed import leaves no half of a version.
        let staging = folder.join(".import");
        fs::remove_dir_all(&staging).ok();
        for (path, file) in &incoming.files {
            file.write(&staging.join(path))?;
        }
        let version =
            self.number(&Definition { path: staging.join(markdown::FILE_NAME), ..incoming.definition.clone() });
        let home = folder.join(format!("v{version}"));
        fs::rename(&staging, &home).map_err(|cause| Error::io("write", folder, &cause))?;
        // The library's repository may ignore what the source's did not.
        self.warnings.extend(Files::of(&home.join(markdown::FILE_NAME)).iter().flat_map(Files::warnings));
        Ok(version)
    }

    /// In place. A folder is replaced only while it is exactly what was imported last.
    fn fill_folder(&mut self, incoming: &Incoming, folder: &Path, last: Option<&ImportOrigin>) -> Result<Version> {
        let name = &incoming.definition.name;
        let current = self.library.folder_of(name);
        if current.is_some_and(|current| is_edited_since(current, last)) {
            let error = Error::new(format!(
                "{} has local edits, which the source's version would replace",
                display_path(folder)
            ));
            return Err(error.hint("merge the two by hand, or move the folder away and import again"));
        }
        let replacement = self.library.replacement(folder, current, incoming.files.clone())?;
        // Numbered before the folder is replaced, since the release may be read from that folder.
        let version = diff::number_of_draft(self.library, &incoming.definition);
        replacement.carry_out()?;
        let written = Definition { path: folder.join(markdown::FILE_NAME), ..incoming.definition.clone() };
        self.warnings.extend(written.files_left_out());
        Ok(version)
    }

    fn record(&self, origin: ImportOrigin, name: &str, version: &Version, folder: &Path) -> Result<()> {
        let origin = if self.library.layout.is_tree() {
            ImportOrigin { version: Some(version.clone()), ..origin }
        } else {
            ImportOrigin { skill: Some(name.into()), ..origin }
        };
        origin.record(self.library, folder)
    }

    /// Refuses a SKILL.md that has the exported name of a JSON or YAML skill. It can't be turned back into that flow,
    /// and the two can't share a folder in an export.
    fn require_no_fork(&self, incoming: &Definition) -> Result<()> {
        let is_new = self.library.versions_of(&incoming.name).is_empty();
        let namesakes = self.by_slug.get(&incoming.name.to_lowercase()).into_iter().flatten();
        let mut flows =
            namesakes.filter_map(|name| self.library.latest_of(name)).filter(|latest| latest.bundle().is_none());
        let is_forked = |flow: &&Definition| {
            if flow.name == incoming.name {
                ExportRecord::lists(&incoming.folder)
            } else {
                is_new && !self.library.releases(&flow.name).is_some_and(|releases| releases.retired)
            }
        };
        let Some(flow) = flows.find(is_forked) else { return Ok(()) };
        let message = format!(
            "{} is the exported name of {}, and a SKILL.md cannot be turned back into that",
            quote(&incoming.name),
            display_path(&flow.path)
        );
        let hint = format!(
            "make the change in a new version, from `skillbook new {} --from {}`; if this is another skill, rename it",
            flow.name, flow.version
        );
        Err(Error::new(message).hint(hint).at(incoming.location()))
    }

    /// The JSON or YAML skill of which these files are the export.
    fn exported_as(&self, name: &str, files: &Bundle) -> Option<&'a Definition> {
        let file = files.get(Path::new(markdown::FILE_NAME))?;
        let sidecar = files.get(Path::new(sidecar::FILE_NAME));
        if files.len() > 1 + usize::from(sidecar.is_some()) {
            return None;
        }
        let versions = self.by_slug.get(name)?.iter().flat_map(|name| self.library.versions_of(name));
        let is_exported_so = |skill: &Skill| {
            // The exports of earlier releases have no sidecar, and escape no dollar sign.
            let has_same_text =
                has_text(file, &skill_md(skill, name)) || has_text(file, &with_bare_dollars(skill, name));
            has_same_text && sidecar.is_none_or(|sidecar| self.is_sidecar_of(skill, sidecar))
        };
        versions
            .rev()
            .find(|version| version.bundle().is_none() && version.skill.as_deref().is_some_and(is_exported_so))
    }

    fn is_sidecar_of(&self, skill: &Skill, file: &SkillFile) -> bool {
        super::sidecar::text(skill, self.library).is_ok_and(|text| has_text(file, &text.unwrap_or_default()))
    }

    /// The version that the source declares, unless the changes need a higher one.
    fn number(&self, staged: &Definition) -> Version {
        let Some(highest) = self.library.highest_version(&staged.name) else { return staged.version.clone() };
        // The gate compares with the stable version, and a reader with the last one.
        let earlier = self.library.versions_of(&staged.name).last();
        let releases = self.library.releases(&staged.name);
        let stable = releases.and_then(|releases| self.library.definition(&staged.name, releases.stable.as_ref()?));
        let needed = earlier.into_iter().chain(stable).map(|before| {
            let level = match diff::changes_with_files(before, staged) {
                Ok(changes) => diff::required_bump(&changes).unwrap_or(Level::Patch),
                // Changes that can't be read may be of any size.
                Err(_) => Level::Major,
            };
            diff::bumped(&before.version, level)
        });
        let declared = staged.skill.as_ref().and_then(|skill| skill.declared_version.clone());
        needed.chain(declared).fold(diff::bumped(highest, Level::Patch), Version::max)
    }

    fn free_folder(&mut self, name: &str) -> PathBuf {
        let plain = super::folder_name(name);
        let mut candidates = std::iter::once(plain.clone()).chain((2..).map(|number| format!("{plain}-{number}")));
        let free = candidates.find(|folder| self.taken.insert(folder.to_lowercase()));
        parent_of_new_skills(self.library).join(free.unwrap_or_default())
    }
}

fn has_text(file: &SkillFile, text: &str) -> bool {
    hash::of_file(text.as_bytes()) == hash::of_file(&file.bytes)
}

fn parent_of_new_skills(library: &Library) -> PathBuf {
    if library.layout.is_tree() { library.layout.definitions() } else { library.layout.home().into() }
}

/// Whether a version differs from what was imported last. True if nothing was ever imported.
pub(super) fn is_edited_since(definition: &Definition, last: Option<&ImportOrigin>) -> bool {
    match last {
        Some(ImportOrigin { hash: Some(hash), .. }) => !definition.has_hash(hash).unwrap_or(false),
        Some(ImportOrigin { version, .. }) => version.as_ref() != Some(&definition.version),
        None => true,
    }
}

/// Whether the version has exactly these files. Git may ignore other files here than in the source, so the
/// version is compared both with its ignored files and without them.
fn holds(definition: &Definition, files: &Bundle) -> bool {
    let is_same = |listed: Result<Files>| {
        let Ok(listed) = listed else { return false };
        let has = |(path, file): (&PathBuf, &SkillFile)| {
            listed.read(path).is_ok_and(|held| bundle::digest(&held) == bundle::digest(file))
        };
        listed.paths().count() == files.len() && files.iter().all(has)
    };
    definition.bundle().is_some()
        && (is_same(Files::with_ignored(&definition.path)) || is_same(Files::of(&definition.path)))
}
