//! versions.json: what is released. Keys that this release doesn't know are carried through every rewrite.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};
use std::sync::Arc;

use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Layout;
use super::git::is_object_id;
use super::state_text::{IN_PLACE_KEY, MAX_STATE_BYTES, has_merge_markers, known_home};
use crate::document::{Document, Pointer, Syntax, read_source};
use crate::report::phrase::{self, quote};
use crate::report::{Error, Location, Result, display_path};
use crate::skill::version;

const FIRST_FORMAT: u64 = 1;
/// A library that is released in place has a format of its own, since a reader of the first would serve its drafts.
const IN_PLACE_FORMAT: u64 = 2;

#[derive(Debug, Clone, Default)]
pub struct State {
    pub skills: BTreeMap<String, Releases>,
    other: Map<String, Value>,
    document: Option<Arc<Document>>,
}

/// One skill's entry.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Releases {
    pub stable: Option<Version>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub canary: Option<Canary>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub retired: bool,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub withdrawn: BTreeSet<Version>,
    /// The hash of each version that was ever live.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub released: BTreeMap<Version, String>,
    /// In place: the git tree of each of those.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub trees: BTreeMap<Version, String>,
    /// In place: where the skill stood at its last release, from the root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<ReleaseEvent>,
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Canary {
    pub version: Version,
    pub percent: u8,
    /// Shared by the skills released together, so that a session gets all of them or none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub release: Option<String>,
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

/// A line of a skill's history. All but `action` may be missing from one written by hand.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReleaseEvent {
    /// One of the constants here, or a word of a later release.
    pub action: String,
    /// The version that the action was done to: released, retired or withdrawn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<Version>,
    /// The stable version that a promotion replaced, or that a rollback returned to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub percent: Option<u8>,
    /// Shared by the events of skills that were released together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<String>,
    /// The checks that `--force` overrode.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forced: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

impl Canary {
    /// What decides the sessions that are in it. One written by hand stands alone.
    pub fn key(&self, skill: &str) -> String {
        self.release.clone().unwrap_or_else(|| format!("{skill}@{}", self.version))
    }
}

impl ReleaseEvent {
    pub const PROMOTE: &str = "promote";
    pub const CANARY: &str = "canary";
    pub const RETIRE: &str = "retire";
    pub const ROLLBACK: &str = "rollback";

    /// The reason on a version that `init` found in use.
    pub const ADOPTED: &str = "adopted";
}

impl Releases {
    /// The versions that agents are given: stable, then the canary.
    pub fn live(&self) -> impl Iterator<Item = &Version> {
        self.stable.iter().chain(self.canary.as_ref().map(|canary| &canary.version))
    }

    /// The version that was stable when the skill was retired, if it still is retired.
    pub fn retired_version(&self) -> Option<&Version> {
        if !self.retired {
            return None;
        }
        let retirement = self.history.iter().rfind(|event| event.action == ReleaseEvent::RETIRE)?;
        retirement.version.as_ref().filter(|version| !self.withdrawn.contains(version))
    }

    /// Whether the version may have been live before the record began. Below a first promotion there are only drafts.
    pub fn predates_record(&self, version: &Version) -> bool {
        let Some(lowest) = self.released.keys().chain(self.live()).min() else { return false };
        let begins_with_promotion = self.history.first().is_some_and(|first| {
            first.version.as_ref() == Some(lowest) && first.reason.as_deref() != Some(ReleaseEvent::ADOPTED)
        });
        version < lowest && !begins_with_promotion
    }

    /// Whether the history has this action on this version.
    pub fn had(&self, action: &str, version: &Version) -> bool {
        self.history.iter().any(|event| event.action == action && event.version.as_ref() == Some(version))
    }

    /// The highest version that was ever live.
    pub fn highest(&self) -> Option<&Version> {
        self.released.keys().chain(&self.withdrawn).chain(self.live()).max()
    }

    /// Whether a draft could be released under this version.
    pub fn is_new(&self, version: &Version) -> bool {
        !self.was_released(version) && self.stable.as_ref() < Some(version)
    }

    pub fn was_released(&self, version: &Version) -> bool {
        self.released.contains_key(version)
            || self.withdrawn.contains(version)
            || self.live().any(|live| live == version)
    }
}

impl State {
    /// With nothing released.
    pub fn new(layout: &Layout) -> Self {
        let mut state = Self::default();
        if layout.is_in_place() {
            let home = display_path(layout.home().strip_prefix(&layout.root).unwrap_or(Path::new("")));
            state.other.insert(IN_PLACE_KEY.into(), home.into());
        }
        state
    }

    /// The same releases, as a tree records them.
    pub fn without_git(mut self) -> Self {
        if self.is_in_place() {
            self.other.shift_remove(IN_PLACE_KEY);
        }
        for releases in self.skills.values_mut() {
            releases.trees.clear();
            releases.folder = None;
        }
        self
    }

    fn is_in_place(&self) -> bool {
        names_a_home(&self.other)
    }

    pub fn read(path: &Path) -> Result<Self> {
        let document = Document::new(read_source(path, MAX_STATE_BYTES)?, Syntax::Json);
        let merging = has_merge_markers(&document.source.text);
        Self::parse(document).map_err(|error| {
            if merging { error.hint("run `skillbook index` to finish the merge, or resolve it by hand") } else { error }
        })
    }

    pub fn parse(document: Document) -> Result<Self> {
        let mut other = match document.value()? {
            Value::Object(members) => members,
            _ => Map::new(),
        };
        take_format(&mut other, &document)?;
        let mut skills = BTreeMap::new();
        for (name, entry) in take_entries(&mut other, &document)? {
            let releases = Releases::parse(entry).map_err(|why| {
                Error::new(format!("the entry of {} cannot be read: {why}", quote(&name)))
                    .hint("correct it, or restore the file from git")
                    .at(document.locate(&Pointer::from("/skills").key(&name)))
            })?;
            skills.insert(name, releases);
        }
        Ok(Self { skills, other, document: Some(Arc::new(document)) })
    }

    pub fn to_json(&self) -> Value {
        let mut members = self.other.clone();
        let format = if self.is_in_place() { IN_PLACE_FORMAT } else { FIRST_FORMAT };
        members.insert("format".into(), format.into());
        members.insert("skills".into(), serde_json::json!(self.skills));
        members.into()
    }

    /// A key of a skill's entry in the file that was read.
    pub fn locate(&self, name: &str, key: &str) -> Option<Location> {
        Some(self.document.as_ref()?.locate(&Pointer::from("/skills").key(name).key(key)))
    }
}

fn names_a_home(members: &Map<String, Value>) -> bool {
    members.get(IN_PLACE_KEY).and_then(Value::as_str).and_then(known_home).is_some()
}

/// Removes `format` from the file's members, and refuses a format that this release cannot read.
fn take_format(members: &mut Map<String, Value>, document: &Document) -> Result<()> {
    let error = match members.shift_remove("format").as_ref().and_then(Value::as_u64) {
        Some(FIRST_FORMAT) => return Ok(()),
        Some(IN_PLACE_FORMAT) if names_a_home(members) => return Ok(()),
        Some(IN_PLACE_FORMAT) => {
            Error::new(format!("this file has format 2, but its `{IN_PLACE_KEY}` is missing or wrong"))
                .hint("restore the file from git, or upgrade skillbook")
        }
        Some(later) if later > IN_PLACE_FORMAT => {
            Error::new(format!("this file has format {later}, and this skillbook reads up to {IN_PLACE_FORMAT}"))
                .hint("upgrade skillbook")
        }
        _ => Error::new("`format` is missing or wrong").hint(r#"write "format": 1"#),
    };
    Err(error.at(document.locate(&"/format".into())))
}

/// Removes `skills` from the file's members, and gives its entries.
fn take_entries(members: &mut Map<String, Value>, document: &Document) -> Result<Map<String, Value>> {
    match members.shift_remove("skills") {
        Some(Value::Object(entries)) => Ok(entries),
        Some(_) => {
            let error = Error::new("`skills` must be a map").hint("key it by skill name");
            Err(error.at(document.locate(&"/skills".into())))
        }
        None => match members.keys().find(|key| phrase::nearest(key, ["skills"]).is_some()) {
            Some(misspelt) => {
                let error = Error::new(format!("unknown key {}", quote(misspelt))).hint("did you mean `skills`?");
                Err(error.at(document.locate(&Pointer::root().key(misspelt))))
            }
            None => Ok(Map::new()),
        },
    }
}

impl Releases {
    fn parse(mut entry: Value) -> Result<Self, String> {
        if entry.get("stable").is_none() {
            return Err("`stable` is missing".into());
        }
        spell_out_versions(&mut entry);
        let releases: Self = serde_json::from_value(entry).map_err(|cause| cause.to_string())?;
        if let Some(version) = releases.live().find(|version| releases.withdrawn.contains(version)) {
            return Err(format!("{version} is both live and withdrawn"));
        }
        if releases.retired && releases.live().next().is_some() {
            return Err("a retired skill has no stable version or canary".into());
        }
        if releases.canary.as_ref().is_some_and(|canary| canary.percent > 100) {
            return Err("a canary's percent is at most 100".into());
        }
        if let Some(tree) = releases.trees.values().find(|tree| !is_object_id(tree)) {
            return Err(format!("{} is not the id of a git tree", quote(tree)));
        }
        let leaves_root = |folder: &String| {
            Path::new(folder).components().any(|part| !matches!(part, Component::Normal(_) | Component::CurDir))
        };
        if releases.folder.as_ref().is_some_and(leaves_root) {
            return Err("its `folder` leads out of the library".into());
        }
        Ok(releases)
    }
}

/// People write `1.1` for 1.1.0 in a skill's entry, as they do in file names.
fn spell_out_versions(entry: &mut Value) {
    for at in ["/stable", "/canary/version"] {
        if let Some(version) = entry.pointer_mut(at) {
            spell_out(version);
        }
    }
    if let Some(Value::Array(withdrawn)) = entry.get_mut("withdrawn") {
        for version in withdrawn {
            spell_out(version);
        }
    }
    if let Some(Value::Array(history)) = entry.get_mut("history") {
        for event in history {
            for key in ["version", "previous"] {
                if let Some(version) = event.get_mut(key) {
                    spell_out(version);
                }
            }
        }
    }
}

fn spell_out(value: &mut Value) {
    if let Some(version) = value.as_str().and_then(version::parse) {
        *value = version.to_string().into();
    }
}
