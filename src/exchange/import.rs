//! Adds SKILL.md skills to a library as drafts. It runs nothing, and reads nothing outside the source.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use semver::Version;
use serde::Serialize;
use serde_json::json;

use super::bundle::{self, Bundle};
use super::record::Record;
use super::render::{skill_md, with_bare_dollars};
use super::source::Source;
use crate::diff::{self, Level};
use crate::library::files::{File, Files};
use crate::library::write::{Lock, replace_file};
use crate::library::{Definition, Library, discover, hash};
use crate::report::phrase::{self, quote};
use crate::report::{Error, Result, display_path};
use crate::skill::{Skill, markdown, sidecar};

#[derive(Default)]
pub struct Import {
    pub skills: Vec<Imported>,
    /// Why each skill that was not imported was not.
    pub errors: Vec<Error>,
    pub warnings: Vec<Error>,
    pub commit: Option<String>,
}

#[derive(Serialize)]
pub struct Imported {
    pub skill: String,
    pub version: Version,
    /// Otherwise the library had the same files already, as this version.
    pub added: bool,
}

struct Importer<'a> {
    library: &'a Library,
    source: &'a Source,
    /// Whether a real path is inside the source and outside the library's own definitions.
    admits: &'a dyn Fn(&Path) -> bool,
    /// The skill folders in use, in lower case, since some file systems fold it.
    taken: HashSet<String>,
    /// The library's skills, by the name that an export gives them.
    by_slug: HashMap<String, Vec<&'a str>>,
    warnings: Vec<Error>,
}

pub fn import(library: &Library, typed: &str, _lock: &Lock) -> Result<Import> {
    let source = &Source::open(typed)?;
    let root = source.folder.canonicalize().map_err(|cause| Error::io("read", &source.folder, &cause))?;
    let own = [library.layout.definitions(), library.layout.cache()].map(|folder| folder.canonicalize().ok());
    let own: Vec<_> = own.into_iter().flatten().filter(|own| !root.starts_with(own)).collect();
    let admits = &|real: &Path| real.starts_with(&root) && !own.iter().any(|own| real.starts_with(own));
    let mut found = discover::plain_within(std::slice::from_ref(&source.folder), &root);
    found.files.retain(|(file, _)| file.canonicalize().is_ok_and(|real| admits(&real)));
    found.files.retain(|(file, _)| source.only.as_ref().is_none_or(|only| only.components().eq(file.components())));
    if found.files.is_empty() {
        let error = Error::new(format!("there is no {} in {}", markdown::FILE_NAME, quote(&source.label())));
        return Err(error.hint("name a skill's folder, a folder of such folders, or a git repository"));
    }
    let mut errors = Vec::new();
    found.files.retain(|(file, _)| {
        let sidecar = file.with_file_name(sidecar::FILE_NAME);
        let leads_out = sidecar.canonicalize().is_ok_and(|real| !admits(&real));
        if leads_out {
            errors.push(super::sidecar::linked_outside(&sidecar));
        }
        !leads_out
    });
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for definition in Definition::read_all(found.files) {
        by_name.entry(definition.name.clone()).or_default().push(definition);
    }
    let folders = fs::read_dir(library.layout.definitions()).into_iter().flatten().flatten();
    let taken = folders.map(|entry| entry.file_name().to_string_lossy().to_lowercase()).collect();
    let mut by_slug = HashMap::<_, Vec<_>>::new();
    library.names().for_each(|name| by_slug.entry(super::slug(name)).or_default().push(name));
    let mut importer = Importer { library, source, admits, taken, by_slug, warnings: found.strays };
    let mut import =
        Import { commit: source.repository.as_ref().map(|it| it.commit.clone()), errors, ..Import::default() };
    for (name, definitions) in by_name {
        let result = match &definitions[..] {
            [definition] => importer.add(definition),
            several => {
                let paths = phrase::list(several.iter().map(|definition| display_path(&definition.path)));
                let error = Error::new(format!("{} is the name of several skills: {paths}", quote(&name)));
                Err(error.hint("import the folder of the one that you want"))
            }
        };
        result.map_or_else(|error| import.errors.push(error), |imported| import.skills.push(imported));
    }
    Ok(Import { warnings: importer.warnings, ..import })
}

impl Importer<'_> {
    fn add(&mut self, incoming: &Definition) -> Result<Imported> {
        let skill = incoming.usable()?;
        let listed = Files::in_source(&incoming.path, self.admits)?;
        self.warnings.extend(listed.warnings());
        let mut files = bundle::read(&listed)?;
        if let Some(file) = incoming.path.file_name().and_then(|name| files.remove(Path::new(name))) {
            files.insert(markdown::FILE_NAME.into(), file);
        }
        let existing = self.library.versions_of(&skill.name);
        // A source that stood still never undoes later work here, but one that went back has changed.
        let mut recent =
            existing.last().into_iter().chain(last_imported(existing)).chain(self.library.latest_of(&skill.name));
        if let Some(same) = recent.find(|it| holds(it, &files)).or_else(|| self.exported_as(&skill.name, &files)) {
            return Ok(Imported { skill: same.name.clone(), version: same.version.clone(), added: false });
        }
        self.require_no_fork(incoming)?;
        let folder = existing.last().map_or_else(|| self.free_folder(&skill.name), |last| last.folder.clone());
        let failed = |cause| Error::io("write", &folder, &cause);
        // Hidden until it is whole, so that a killed import leaves no half of a version.
        let staging = folder.join(".import");
        fs::remove_dir_all(&staging).ok();
        files.iter().try_for_each(|(path, file)| bundle::write(file, &staging.join(path)))?;
        let staged = Definition { path: staging.join(markdown::FILE_NAME), ..incoming.clone() };
        let version = self.number(&staged);
        let home = folder.join(format!("v{version}"));
        fs::rename(&staging, &home).map_err(failed)?;
        // The library's repository may ignore what the source's did not.
        self.warnings.extend(Files::of(&home.join(markdown::FILE_NAME)).iter().flat_map(Files::warnings));
        self.record(incoming, &version, &folder)?;
        Ok(Imported { skill: skill.name.clone(), version, added: true })
    }

    /// A SKILL.md can't be turned back into the flow that it was written from, nor share that flow's folder in an export.
    fn require_no_fork(&self, incoming: &Definition) -> Result<()> {
        let is_new = self.library.versions_of(&incoming.name).is_empty();
        let namesakes = self.by_slug.get(&incoming.name.to_lowercase()).into_iter().flatten();
        let mut flows = namesakes.filter_map(|name| self.library.latest_of(name)).filter(|it| it.bundle().is_none());
        let is_forked = |flow: &&Definition| match flow.name == incoming.name {
            true => Record::lists(&incoming.folder),
            false => is_new && !self.library.releases(&flow.name).is_some_and(|releases| releases.retired),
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
    fn exported_as(&self, name: &str, files: &Bundle) -> Option<&Definition> {
        let file = files.get(Path::new(markdown::FILE_NAME))?;
        let sidecar = files.get(Path::new(sidecar::FILE_NAME));
        if files.len() > 1 + usize::from(sidecar.is_some()) {
            return None;
        }
        let versions = self.by_slug.get(name)?.iter().flat_map(|name| self.library.versions_of(name));
        let reads = |file: &File, text: String| hash::of_file(text.as_bytes()) == hash::of_file(&file.bytes);
        // The exports of earlier releases have no sidecar, and escape no dollar sign.
        let same = |skill: &Arc<Skill>| {
            (reads(file, skill_md(skill, name)) || reads(file, with_bare_dollars(skill, name)))
                && sidecar.is_none_or(|file| {
                    super::sidecar::text(skill, self.library).is_ok_and(|text| reads(file, text.unwrap_or_default()))
                })
        };
        versions.rev().find(|it| it.bundle().is_none() && it.skill.as_ref().is_some_and(same))
    }

    /// The version that the source declares, unless the changes need a higher one.
    fn number(&self, staged: &Definition) -> Version {
        let Some(highest) = self.library.highest_version(&staged.name) else { return staged.version.clone() };
        // The gate compares with the stable version, and a reader with the last one.
        let earlier = self.library.versions_of(&staged.name).last();
        let stable = self
            .library
            .releases(&staged.name)
            .and_then(|it| self.library.definition(&staged.name, it.stable.as_ref()?));
        let needed = earlier.into_iter().chain(stable).map(|before| {
            let level =
                diff::changes_with_files(before, staged).map_or(Some(Level::Major), |it| diff::required_bump(&it));
            diff::bumped(&before.version, level.unwrap_or(Level::Patch))
        });
        let declared = staged.skill.as_ref().and_then(|skill| skill.declared_version.clone());
        needed.chain(declared).fold(diff::bumped(highest, Level::Patch), Version::max)
    }

    fn free_folder(&mut self, name: &str) -> PathBuf {
        let plain = super::folder_name(name);
        let mut candidates = std::iter::once(plain.clone()).chain((2..).map(|number| format!("{plain}-{number}")));
        let free = candidates.find(|folder| self.taken.insert(folder.to_lowercase()));
        self.library.layout.definitions().join(free.unwrap_or_default())
    }

    fn record(&self, incoming: &Definition, version: &Version, folder: &Path) -> Result<()> {
        let mut line = json!({"version": version});
        if let Some(repository) = &self.source.repository {
            line["url"] = json!(repository.url);
            line["commit"] = json!(repository.commit);
            line["path"] =
                display_path(incoming.folder.strip_prefix(&self.source.folder).unwrap_or(Path::new(""))).into();
        }
        let path = folder.join(Definition::IMPORT_LOG);
        let mut log = if path.exists() { File::read(&path)?.bytes } else { Vec::new() };
        log.extend(format!("{line}\n").bytes());
        replace_file(&path, &log)
    }
}

fn last_imported(versions: &[Definition]) -> Option<&Definition> {
    let log = fs::read_to_string(versions.last()?.folder.join(Definition::IMPORT_LOG)).ok()?;
    let line: serde_json::Value = serde_json::from_str(log.trim_end().lines().last()?).ok()?;
    versions.iter().find(|definition| line["version"] == definition.version.to_string())
}

/// With or without what git ignores here, which need not be what it ignores in the source.
fn holds(definition: &Definition, files: &Bundle) -> bool {
    let is_same = |listed: Result<Files>| {
        let Ok(listed) = listed else { return false };
        let has = |(path, file): (&PathBuf, &File)| {
            listed.read(path).is_ok_and(|held| bundle::digest(&held) == bundle::digest(file))
        };
        listed.paths().count() == files.len() && files.iter().all(has)
    };
    definition.bundle().is_some()
        && (is_same(Files::with_ignored(&definition.path)) || is_same(Files::of(&definition.path)))
}

impl Source {
    fn label(&self) -> String {
        self.repository
            .as_ref()
            .map_or_else(|| display_path(self.only.as_ref().unwrap_or(&self.folder)), |it| it.url.clone())
    }
}
