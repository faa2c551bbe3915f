//! versions.json: what is released. Keys that this release doesn't know are carried through every rewrite.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};
use std::sync::Arc;

use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Layout;
use super::discover::hosts::HOMES;
use super::git::is_object_id;
use crate::document::{Document, MIB, Pointer, Syntax, read_source};
use crate::report::phrase::{self, quote};
use crate::report::{Error, Location, Result, display_path};
use crate::skill::version;

const FIRST_FORMAT: u64 = 1;
/// Of a library that is released in place. A reader of the first format would serve its drafts.
const IN_PLACE_FORMAT: u64 = 2;
/// Its value is the library's home folder.
const IN_PLACE_KEY: &str = "in_place";
pub(super) const MAX_STATE_BYTES: u64 = 256 * MIB;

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
        let retirement = self.history.iter().rfind(|event| self.retired && event.action == ReleaseEvent::RETIRE)?;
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

    /// Of all that were ever live.
    pub fn highest(&self) -> Option<&Version> {
        self.released.keys().chain(&self.withdrawn).chain(self.live()).max()
    }

    /// Whether a draft could be released under this version.
    pub fn is_new(&self, version: &Version) -> bool {
        !self.was_released(version) && self.stable.as_ref() < Some(version)
    }

    pub fn was_released(&self, version: &Version) -> bool {
        self.released.contains_key(version) || self.withdrawn.contains(version) || self.live().any(|v| v == version)
    }
}

/// The home folder that a versions.json names, if it is that of a library in place. Every command asks this first, so it
/// does not parse the file, which may be large or in the middle of a merge.
pub(super) fn home_in_place(file: &Path) -> Option<&'static str> {
    let source = read_source(file, MAX_STATE_BYTES).ok()?;
    source.text.split(&format!("\"{IN_PLACE_KEY}\"")).skip(1).find_map(|after_key| {
        let value = after_key.trim_start().strip_prefix(':')?.trim_start().strip_prefix('"')?;
        known_home(value.split_once('"')?.0)
    })
}

fn known_home(written: &str) -> Option<&'static str> {
    HOMES.into_iter().chain(["."]).find(|home| *home == written)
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
            (releases.trees, releases.folder) = (BTreeMap::new(), None);
        }
        self
    }

    fn is_in_place(&self) -> bool {
        self.other.get(IN_PLACE_KEY).and_then(Value::as_str).and_then(known_home).is_some()
    }

    pub fn read(path: &Path) -> Result<Self> {
        let document = Document::new(read_source(path, MAX_STATE_BYTES)?, Syntax::Json);
        let merging = super::merge::has_markers(&document.source.text);
        Self::parse(document).map_err(|error| {
            if merging { error.hint("run `skillbook index` to finish the merge, or resolve it by hand") } else { error }
        })
    }

    pub fn parse(document: Document) -> Result<Self> {
        let refuse = |at: &Pointer, message: String, hint: &str| Error::new(message).hint(hint).at(document.locate(at));
        let mut other = match document.value()? {
            Value::Object(members) => members,
            _ => Map::new(),
        };
        match other.shift_remove("format").as_ref().and_then(Value::as_u64) {
            Some(FIRST_FORMAT) => {}
            Some(IN_PLACE_FORMAT) if other.get(IN_PLACE_KEY).and_then(Value::as_str).and_then(known_home).is_some() => {
            }
            Some(IN_PLACE_FORMAT) => {
                let message = format!("this file has format 2, but its `{IN_PLACE_KEY}` is missing or wrong");
                return Err(refuse(&"/format".into(), message, "restore the file from git, or upgrade skillbook"));
            }
            Some(later) if later > IN_PLACE_FORMAT => {
                let message = format!("this file has format {later}, and this skillbook reads up to {IN_PLACE_FORMAT}");
                return Err(refuse(&"/format".into(), message, "upgrade skillbook"));
            }
            _ => return Err(refuse(&"/format".into(), "`format` is missing or wrong".into(), r#"write "format": 1"#)),
        }
        let entries = match other.shift_remove("skills") {
            Some(Value::Object(entries)) => entries,
            None => match other.keys().find(|key| phrase::nearest(key, ["skills"]).is_some()) {
                Some(key) => {
                    let message = format!("unknown key {}", quote(key));
                    return Err(refuse(&Pointer::root().key(key), message, "did you mean `skills`?"));
                }
                None => Map::new(),
            },
            Some(_) => return Err(refuse(&"/skills".into(), "`skills` must be a map".into(), "key it by skill name")),
        };
        let read_entry = |(name, entry): (String, Value)| match Releases::parse(entry) {
            Ok(releases) => Ok((name, releases)),
            Err(why) => {
                let message = format!("the entry of {} cannot be read: {why}", quote(&name));
                Err(refuse(&Pointer::from("/skills").key(&name), message, "correct it, or restore the file from git"))
            }
        };
        let skills = entries.into_iter().map(read_entry).collect::<Result<_>>()?;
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

impl Releases {
    fn parse(mut entry: Value) -> Result<Self, String> {
        if entry.get("stable").is_none() {
            return Err("`stable` is missing".into());
        }
        // People write `1.1` for 1.1.0 here as they do in file names.
        for at in ["/stable", "/canary/version"] {
            entry.pointer_mut(at).into_iter().for_each(spell_out);
        }
        entry.get_mut("withdrawn").and_then(Value::as_array_mut).into_iter().flatten().for_each(spell_out);
        for event in entry.get_mut("history").and_then(Value::as_array_mut).into_iter().flatten() {
            ["version", "previous"].iter().for_each(|key| event.get_mut(key).into_iter().for_each(spell_out));
        }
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

fn spell_out(value: &mut Value) {
    if let Some(version) = value.as_str().and_then(version::parse) {
        *value = version.to_string().into();
    }
}
