//! Shares what is released through object storage: every file first, then one swap of the manifest.

use std::collections::{BTreeMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use crate::library::files::{self, Files};
use crate::library::{Definition, Library, Releases, State, hash};
use crate::load::fleet::{Fetched, Hashes, MANIFEST, Manifest, PublishedFile, Store, transfer};
use crate::report::phrase::{count, list};
use crate::report::{Error, Result, display_path};

const SKILLS_NAMED: usize = 5;

/// What was uploaded.
#[derive(Serialize, JsonSchema)]
pub struct Publication {
    pub status: PublishStatus,
    /// How many skills are live.
    pub skills: usize,
    /// How many files were uploaded.
    pub uploaded: usize,
    /// Why it was refused.
    pub reason: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PublishStatus {
    Published,
    Unchanged,
    Refused,
}

/// With `force`, it uploads everything and replaces whatever release it finds. Even so, it is refused if
/// another release is published at the same time.
pub fn publish(library: &Library, store: &Store, force: bool, warnings: &mut Vec<Error>) -> Result<Publication> {
    let state = library.require_state()?;
    let Gathered { files, contents, hashes } = gather(library, warnings)?;
    let manifest = Manifest::new(state, files, hashes);
    let bytes = serde_json::to_vec(&manifest).map_err(|cause| Error::new(cause.to_string()))?;
    let skills = state.skills.values().filter(|releases| releases.live().next().is_some()).count();
    let end = |status, uploaded, reason| Ok(Publication { status, skills, uploaded, reason });
    let is_ours = |fetched: &Fetched| matches!(fetched, Fetched::Found { bytes: found, .. } if *found == bytes);

    let fetched = store.get(MANIFEST, None)?;
    let mut present = HashSet::new();
    if !force && let Fetched::Found { bytes, .. } = &fetched {
        if is_ours(&fetched) {
            return end(PublishStatus::Unchanged, 0, None);
        }
        let published = Manifest::parse(bytes)?;
        if let Some(reason) = staleness(state, &published.library_state()?) {
            return end(PublishStatus::Refused, 0, Some(reason));
        }
        present.extend(published.files.values().map(PublishedFile::object));
    }

    let lacking: Vec<_> = contents.iter().filter(|(object, _)| !present.contains(*object)).collect();
    transfer(&lacking, |(object, bytes)| store.put(object, bytes.to_vec()))?;
    // Where reading was forbidden, the swap only creates, so it can't replace a release that it did not see.
    if !store.swap(MANIFEST, bytes.clone(), &fetched)? {
        match store.get(MANIFEST, None)? {
            Fetched::Forbidden(error) => return Err(error),
            // A swap whose reply was lost is tried again, and then fails against itself.
            found if is_ours(&found) => {}
            _ => {
                let reason = "another release was published at the same time";
                return end(PublishStatus::Refused, lacking.len(), Some(reason.into()));
            }
        }
    }
    end(PublishStatus::Published, lacking.len(), None)
}

#[derive(Default)]
struct Gathered {
    /// By path in the manifest.
    files: BTreeMap<String, PublishedFile>,
    /// The bytes of each object.
    contents: BTreeMap<String, Vec<u8>>,
    /// Of each SKILL.md release, as a reader will find it.
    hashes: Hashes,
}

fn gather(library: &Library, warnings: &mut Vec<Error>) -> Result<Gathered> {
    library.tools()?;
    let mut gathered = Gathered::default();
    for (name, path) in [("config.yaml", library.layout.config_file()), ("tools.json", library.layout.tools_file())] {
        if path.exists() {
            gathered.add(name.into(), files::SkillFile::read(&path)?);
        }
    }
    for edition in library.editions() {
        let releases = library.releases(&edition.name);
        let is_live = releases.is_some_and(|releases| releases.live().any(|live| *live == edition.version));
        let about = |verdict: &str, error: Error| Error {
            message: format!("{verdict} {}: {}", edition.label(), error.message),
            ..error
        };
        match library.intact(&edition) {
            Ok(definition) => gathered.add_version(definition, warnings)?,
            Err(error) if is_live => return Err(about("cannot publish", error)),
            Err(error) if edition.path.is_some() => warnings.push(about("left out the earlier version", error)),
            Err(_) => {}
        }
    }
    Ok(gathered)
}

impl Gathered {
    fn add(&mut self, published: String, file: files::SkillFile) {
        let entry = PublishedFile::of(&file.bytes, file.mode.is_runnable());
        self.contents.insert(entry.object(), file.bytes);
        self.files.insert(published, entry);
    }

    fn add_version(&mut self, definition: &Definition, warnings: &mut Vec<Error>) -> Result<()> {
        // A name may be anything, and so never becomes a path.
        let stem = format!("definitions/{}/v{}", hash::file_name(&definition.name), definition.version);
        if definition.bundle().is_none() {
            let extension = definition.path.extension().unwrap_or_default().to_string_lossy();
            self.add(format!("{stem}.{extension}"), files::SkillFile::read(&definition.path)?);
            return Ok(());
        }
        let listed = Files::of(&definition.path)?;
        warnings.extend(listed.warnings());
        let mut hashes = BTreeMap::new();
        for path in listed.paths() {
            let file = listed.read(path)?;
            hashes.insert(display_path(path), hash::of_file(&file.bytes));
            self.add(format!("{stem}/{}", display_path(path)), file);
        }
        let versions = self.hashes.entry(definition.name.clone()).or_default();
        versions.insert(definition.version.clone(), hash::of_folder(hashes)?);
        Ok(())
    }
}

/// Why publishing ours would undo something that is published, if it would.
fn staleness(ours: &State, published: &State) -> Option<String> {
    let mut behind = Vec::new();
    for (name, theirs) in &published.skills {
        if !ours.skills.get(name).is_some_and(|ours| follows(ours, theirs)) {
            behind.push(name);
        }
    }
    if behind.is_empty() {
        return None;
    }
    let number = count(behind.len(), "skill");
    let names = list(behind.iter().take(SKILLS_NAMED));
    Some(format!("this library lacks releases or rollbacks that are published, of {number}: {names}"))
}

/// Whether our record of a skill is the same as theirs, or a later one.
fn follows(ours: &Releases, theirs: &Releases) -> bool {
    // The iterator is shared, so their events must occur among ours in the same order.
    let mut our_events = ours.history.iter();
    let has_their_history = theirs.history.iter().all(|their_event| our_events.any(|event| event == their_event));
    let has_their_hashes = theirs.released.iter().all(|(version, hash)| ours.released.get(version) == Some(hash));
    if !has_their_history || !has_their_hashes {
        return false;
    }
    if ours.history.len() > theirs.history.len() {
        return true;
    }
    // A state written by hand has no history to show that it came later.
    let keeps_their_stable =
        theirs.stable <= ours.stable || theirs.stable.as_ref().is_none_or(|stable| ours.withdrawn.contains(stable));
    ours.withdrawn.is_superset(&theirs.withdrawn) && (keeps_their_stable || ours.retired)
}
