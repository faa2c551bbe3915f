//! Brings newer versions of imported skills from the repositories that they came from.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

use super::bundle;
use super::import::{Importer, is_edited_since};
use super::offer::{Offers, Part};
use super::origin::Origin;
use super::source::{ImportSource, NamedBy};
use crate::library::Library;
use crate::library::write::Lock;
use crate::report::phrase::quote;
use crate::report::{Error, Result};

#[derive(Default)]
pub struct Update {
    pub skills: Vec<Updated>,
    pub errors: Vec<Error>,
    pub warnings: Vec<Error>,
}

#[derive(Serialize, JsonSchema)]
pub struct Updated {
    pub skill: String,
    pub status: Status,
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
pub enum Status {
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
        by_source
            .entry((origin.url.clone().unwrap_or_default(), origin.reference.clone()))
            .or_default()
            .push((name, origin));
    }
    // All are fetched first, so that one which can't be reached leaves nothing half done.
    let fetch =
        |(url, reference): &(String, Option<String>)| ImportSource::fetch(url, reference.as_deref(), NamedBy::File);
    let sources: Vec<_> = by_source.keys().map(fetch).collect::<Result<_>>()?;
    let offers = sources.iter().map(|source| Offers::of(source, &Part::default(), library));
    let offers: Vec<_> = offers.collect::<Result<_>>()?;

    let (mut update, mut importer) = (Update::default(), Importer::new(library));
    for ((source, offers), skills) in sources.iter().zip(&offers).zip(by_source.values()) {
        for (name, origin) in skills {
            let mut entry = Updated {
                skill: name.to_string(),
                status: Status::Gone,
                version: None,
                url: source.label(),
                from: origin.commit.clone(),
                to: source.repository.as_ref().map(|repository| repository.commit.clone()),
            };
            let mut bring = || -> Result<()> {
                let Some(definition) = offers.find(name, origin.path.as_deref()) else { return Ok(()) };
                entry.status = Status::Outdated;
                let mut warnings = Vec::new();
                let incoming = offers.read(name, definition, &mut warnings)?;
                let is_as_imported = origin.hash.as_ref() == Some(&bundle::hash(&incoming.files)?);
                if is_as_imported || importer.holder_of(name, &incoming.files, Some(origin)).is_some() {
                    entry.status = Status::Current;
                } else if lock.is_some() {
                    entry.version = Some(importer.add(&incoming, source)?.version);
                    entry.status = Status::Updated;
                    update.warnings.extend(warnings.into_iter().chain(edits_left_behind(library, name, origin)));
                }
                Ok(())
            };
            update.errors.extend(bring().err());
            update.skills.push(entry);
        }
    }
    update.skills.sort_by(|a, b| a.skill.cmp(&b.skill));
    update.warnings.append(&mut importer.warnings);
    Ok(update)
}

fn followed<'a>(library: &'a Library, typed: &[String]) -> Result<Vec<(&'a str, Origin)>> {
    let from_git = |name| -> Result<_> { Ok(Origin::of(library, name)?.filter(|origin| origin.url.is_some())) };
    let mut followed = BTreeMap::new();
    if typed.is_empty() {
        let is_in_use = |name: &&str| {
            if library.layout.is_tree() { library.latest_of(name).is_some() } else { library.folder_of(name).is_some() }
        };
        for name in library.names().filter(is_in_use) {
            followed.extend(from_git(name)?.map(|origin| (name, origin)));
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

/// In a tree nothing is overwritten, but the new draft is the source's alone.
fn edits_left_behind(library: &Library, name: &str, origin: &Origin) -> Option<Error> {
    let edited = library.latest_of(name).filter(|it| library.layout.is_tree() && is_edited_since(it, Some(origin)))?;
    let warning = Error::new(format!("the new draft lacks the local edits in {}", quote(&edited.label())));
    Some(warning.hint(format!("`skillbook diff {name} {}` shows what it would undo", edited.version)))
}
