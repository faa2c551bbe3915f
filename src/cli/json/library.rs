//! The JSON of `init`, `new`, `index`, `list` and `show`.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::library::{self, Definition, Library, Standing};
use crate::report::{Result, display_path};

/// What a new library took over. Both lists are empty if it was a library already.
#[derive(Default, Serialize, JsonSchema)]
pub struct Init<'a> {
    /// The versions that were made stable, as NAME@VERSION.
    pub adopted: &'a [String],
    /// Those that lint errors held back.
    pub drafts: &'a [String],
}

/// The draft that was created.
#[derive(Serialize, JsonSchema)]
pub struct New<'a> {
    pub skill: &'a str,
    pub version: String,
    /// The paths that were written.
    pub files: &'a [String],
}

/// What was rebuilt.
#[derive(Serialize, JsonSchema)]
pub struct Index {
    /// Whether a git merge of versions.json was finished.
    pub merged: bool,
    /// Whether registry.json was rewritten.
    pub changed: bool,
}

/// The library's skills.
#[derive(Serialize, JsonSchema)]
pub struct List<'a> {
    /// By name.
    pub skills: Vec<Versions<'a>>,
}

/// A skill, with what is released and what is waiting.
#[derive(Serialize, JsonSchema)]
pub struct Versions<'a> {
    pub name: &'a str,
    /// Null if no version is stable.
    pub stable: Option<String>,
    pub canary: Option<Canary>,
    /// Every version that the library holds, lowest first.
    pub versions: Vec<String>,
    /// The versions that await release.
    pub drafts: Vec<String>,
    /// The versions that were rolled back.
    pub withdrawn: Vec<String>,
    /// Whether the skill was taken out of service.
    pub retired: bool,
}

/// A version that a share of the sessions get.
#[derive(Serialize, JsonSchema)]
pub struct Canary {
    pub version: String,
    /// The share of sessions.
    pub percent: u8,
}

/// One version of a skill, and the skill's releases.
#[derive(Serialize, JsonSchema)]
pub struct Show<'a> {
    #[serde(flatten)]
    versions: Versions<'a>,
    /// The version that is shown.
    version: String,
    /// The path of its definition.
    file: String,
    description: &'a str,
    /// The definition's keys as they are written, and those of its sidecar.
    definition: Value,
    /// The path of its SKILL.skillbook.yaml, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    sidecar: Option<String>,
    /// Oldest first.
    history: Vec<Event<'a>>,
}

/// A line of a skill's history.
#[derive(Serialize, JsonSchema)]
struct Event<'a> {
    /// `promote`, `canary`, `retire`, `rollback`, or whatever else versions.json has there.
    action: &'a str,
    /// The version that was released, retired or withdrawn.
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    /// The stable version that a promotion replaced, or that a rollback returned to.
    #[serde(skip_serializing_if = "Option::is_none")]
    previous: Option<String>,
    /// A canary's share of the sessions.
    #[serde(skip_serializing_if = "Option::is_none")]
    percent: Option<u8>,
    /// Shared by the events of skills that were released together.
    #[serde(skip_serializing_if = "Option::is_none")]
    release: Option<&'a str>,
    /// The checks that `--force` overrode.
    #[serde(skip_serializing_if = "Option::is_none")]
    forced: Option<&'a [String]>,
    /// When it happened.
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<&'a str>,
    /// Who did it.
    #[serde(skip_serializing_if = "Option::is_none")]
    by: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    /// The keys in versions.json that this release does not know.
    #[serde(flatten)]
    other: &'a Map<String, Value>,
}

impl<'a> Versions<'a> {
    pub fn of(library: &'a Library, name: &'a str) -> Self {
        let definitions = library.versions_of(name);
        let standing = |wanted| {
            definitions
                .iter()
                .filter(move |definition| library.standing(definition) == wanted)
                .map(|definition| &definition.version)
        };
        let releases = library.releases(name);
        let stable = match releases {
            Some(releases) => releases.stable.as_ref(),
            None => standing(Standing::Stable).next_back(),
        };
        let canary = releases.and_then(|releases| releases.canary.as_ref());
        let versions: BTreeSet<_> = definitions.iter().map(|definition| &definition.version).collect();
        Self {
            name,
            stable: stable.map(Version::to_string),
            canary: canary.map(|canary| Canary { version: canary.version.to_string(), percent: canary.percent }),
            versions: versions.into_iter().map(Version::to_string).collect(),
            drafts: standing(Standing::Draft).map(Version::to_string).collect(),
            withdrawn: releases.iter().flat_map(|releases| &releases.withdrawn).map(Version::to_string).collect(),
            retired: releases.is_some_and(|releases| releases.retired),
        }
    }
}

impl<'a> Show<'a> {
    pub fn of(
        versions: Versions<'a>,
        definition: &'a Definition,
        history: &'a [library::ReleaseEvent],
    ) -> Result<Self> {
        let skill = definition.usable()?;
        let mut written = skill.document.value()?;
        if let Some(sidecar) = &skill.sidecar
            && let Value::Object(fields) = sidecar.value()?
        {
            for (key, value) in fields {
                written[key] = value;
            }
        }
        Ok(Self {
            versions,
            version: skill.version.to_string(),
            file: display_path(&definition.path),
            description: &skill.description,
            definition: written,
            sidecar: skill.sidecar.as_ref().map(|sidecar| display_path(&sidecar.source.path)),
            history: history.iter().map(Event::of).collect(),
        })
    }
}

impl<'a> Event<'a> {
    fn of(event: &'a library::ReleaseEvent) -> Self {
        Self {
            action: &event.action,
            version: event.version.as_ref().map(Version::to_string),
            previous: event.previous.as_ref().map(Version::to_string),
            percent: event.percent,
            release: event.release.as_deref(),
            forced: event.forced.as_deref(),
            at: event.at.as_deref(),
            by: event.by.as_deref(),
            reason: event.reason.as_deref(),
            other: &event.other,
        }
    }
}
