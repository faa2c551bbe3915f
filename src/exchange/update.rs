//! Brings newer versions of imported skills from the repositories that they came from.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

use super::bundle;
use super::import::{SkillImporter, is_edited_since};
use super::offer::{Offers, SourceSelection};
use super::origin::ImportOrigin;
use super::source::{ImportSource, NamedBy};
use crate::library::Library;
use crate::library::write::Lock;
use crate::report::phrase::quote;
use crate::report::{Error, Result};

pub struct Update {
    pub skills: Vec<Updated>,
    pub errors: Vec<Error>,
    pub warnings: Vec<Error>,
}

#[derive(Serialize, JsonSchema)]
pub struct Updated {
    pub skill: String,
    pub status: UpdateStatus,
    /// The draft that was added.
    #[schemars(with = "Option<String>")]
    pub version: Option<Version>,
    /// The repository.
    pub url: String,
    /// The commit that the skill was imported at.
    pub from: Option<String>,
    /// The commit that the repository has now.
    pub to: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum UpdateStatus {
    Current,
    /// The source has changed, and nothing was written.
    Outdated,
    Updated,
    /// The source no longer has the skill.
    Gone,
}

/// With no names, every skill that came from git. With no lock it only looks.
pub fn update(library: &Library, names: &[String], lock: Option<&Lock>) -> Result<Update> {
    let mut by_source = BTreeMap::<_, Vec<_>>::new();
    for (name, origin) in followed(library, names)? {
        let source = (origin.url.clone().unwrap_or_default(), origin.reference.clone());
        by_source.entry(source).or_default().push((name, origin));
    }
    // All are fetched first, so that one which can't be reached leaves nothing half done.
    let fetch =
        |(url, reference): &(String, Option<String>)| ImportSource::fetch(url, reference.as_deref(), NamedBy::File);
    let sources: Vec<_> = by_source.keys().map(fetch).collect::<Result<_>>()?;
    let offers = sources.iter().map(|source| Offers::of(source, &SourceSelection::default(), library));
    let offers: Vec<_> = offers.collect::<Result<_>>()?;

    let mut updater = Updater { library, importer: SkillImporter::new(library), lock, warnings: Vec::new() };
    let mut skills = Vec::new();
    let mut errors = Vec::new();
    for ((source, offers), followers) in sources.iter().zip(&offers).zip(by_source.values()) {
        for (name, origin) in followers {
            let mut entry = Updated {
                skill: name.to_string(),
                status: UpdateStatus::Gone,
                version: None,
                url: source.label(),
                from: origin.commit.clone(),
                to: source.repository.as_ref().map(|repository| repository.commit.clone()),
            };
            if let Err(error) = updater.bring(&mut entry, origin, source, offers) {
                errors.push(error);
            }
            skills.push(entry);
        }
    }
    skills.sort_by(|a, b| a.skill.cmp(&b.skill));
    let mut warnings = updater.warnings;
    warnings.append(&mut updater.importer.warnings);
    Ok(Update { skills, errors, warnings })
}

struct Updater<'a> {
    library: &'a Library,
    importer: SkillImporter<'a>,
    lock: Option<&'a Lock>,
    warnings: Vec<Error>,
}

impl Updater<'_> {
    /// Imports one skill if it has changed, and notes the result in `entry`. After an error it is left as outdated.
    fn bring(
        &mut self,
        entry: &mut Updated,
        origin: &ImportOrigin,
        source: &ImportSource,
        offers: &Offers,
    ) -> Result<()> {
        let name = &entry.skill;
        let Some(definition) = offers.find(name, origin.path.as_deref()) else { return Ok(()) };
        entry.status = UpdateStatus::Outdated;
        let mut warnings = Vec::new();
        let incoming = offers.read(name, definition, &mut warnings)?;
        let is_as_imported = origin.hash.as_ref() == Some(&bundle::hash(&incoming.files)?);
        if is_as_imported || self.importer.holder_of(name, &incoming.files, Some(origin)).is_some() {
            entry.status = UpdateStatus::Current;
        } else if self.lock.is_some() {
            entry.version = Some(self.importer.add(&incoming, source)?.version);
            entry.status = UpdateStatus::Updated;
            self.warnings.extend(warnings);
            self.warnings.extend(edits_left_behind(self.library, name, origin));
        }
        Ok(())
    }
}

fn followed<'a>(library: &'a Library, typed: &[String]) -> Result<Vec<(&'a str, ImportOrigin)>> {
    let from_git = |name| -> Result<_> { Ok(ImportOrigin::of(library, name)?.filter(|origin| origin.url.is_some())) };
    let mut followed = BTreeMap::new();
    if typed.is_empty() {
        let is_in_use = |name: &&str| {
            if library.layout.is_tree() { library.latest_of(name).is_some() } else { library.folder_of(name).is_some() }
        };
        for name in library.names().filter(is_in_use) {
            if let Some(origin) = from_git(name)? {
                followed.insert(name, origin);
            }
        }
    }
    for typed in typed {
        let name = library.name_of(typed)?;
        let origin = from_git(name)?.ok_or_else(|| {
            Error::new(format!("{} was not imported from git", quote(name)))
                .hint("`skillbook import` it from its repository's address, or from its folder again")
        })?;
        followed.insert(name, origin);
    }
    Ok(followed.into_iter().collect())
}

/// In a tree nothing is overwritten, but the new draft has only the source's text.
fn edits_left_behind(library: &Library, name: &str, origin: &ImportOrigin) -> Option<Error> {
    if !library.layout.is_tree() {
        return None;
    }
    let edited = library.latest_of(name).filter(|latest| is_edited_since(latest, Some(origin)))?;
    let warning = Error::new(format!("the new draft lacks the local edits in {}", quote(&edited.label())));
    Some(warning.hint(format!("`skillbook diff {name} {}` shows what it would undo", edited.version)))
}
