//! The JSON of `import`, `update` and `export`.

use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

use crate::exchange::export::{ExportStatus, Exported};
use crate::exchange::import::Imported;
use crate::exchange::plugin;
use crate::exchange::update::Updated;

/// What was imported.
#[derive(Serialize, JsonSchema)]
pub struct Import<'a> {
    pub skills: &'a [Imported],
    /// The reason for each skill that was not imported.
    pub errors: &'a [String],
    /// Null unless the source is a git repository.
    pub commit: Option<&'a str>,
}

/// How the imported skills stand against their repositories.
#[derive(Serialize, JsonSchema)]
pub struct Update<'a> {
    pub skills: &'a [Updated],
    /// What could not be fetched or imported.
    pub errors: &'a [String],
}

/// What was written, or with `--check` would be.
#[derive(Serialize, JsonSchema)]
pub struct Export<'a> {
    skills: Vec<Folder<'a>>,
    /// Only with `--plugin`.
    #[serde(skip_serializing_if = "Option::is_none")]
    plugin: Option<Plugin<'a>>,
}

/// One folder of the export.
#[derive(Serialize, JsonSchema)]
struct Folder<'a> {
    /// Its name.
    folder: &'a str,
    /// Null for a folder whose skill has left the view.
    skill: Option<&'a str>,
    version: Option<String>,
    status: ExportStatus,
    /// The files that export may not replace or remove.
    obstacles: &'a [String],
}

/// The Claude Code plugin that holds the skills.
#[derive(Serialize, JsonSchema)]
struct Plugin<'a> {
    name: &'a str,
    version: &'a str,
}

impl<'a> Export<'a> {
    pub fn of(folders: &'a [Exported], plugin: Option<&'a plugin::Plugin>) -> Self {
        Self {
            skills: folders.iter().map(Folder::of).collect(),
            plugin: plugin.map(|plugin| Plugin { name: &plugin.name, version: &plugin.version }),
        }
    }
}

impl<'a> Folder<'a> {
    fn of(exported: &'a Exported) -> Self {
        Self {
            folder: &exported.folder,
            skill: exported.skill.as_deref(),
            version: exported.version.as_ref().map(Version::to_string),
            status: exported.status,
            obstacles: &exported.obstacles,
        }
    }
}
