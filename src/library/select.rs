//! From what a user typed, `NAME`, `FOLDER` or `NAME@VERSION`, to a skill and a version.

use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::path::Path;

use semver::Version;

use super::{Definition, Library};
use crate::report::phrase::{self, quote};
use crate::report::{Error, Result, display_path};
use crate::skill::version;

impl Library {
    /// The name of the skill that has this name or folder.
    pub fn name_of(&self, typed: &str) -> Result<&str> {
        let listed = || self.state.as_ref()?.skills.get_key_value(typed).map(|(name, _)| name);
        if let Some(name) = self.skills.get_key_value(typed).map(|(name, _)| name).or_else(listed) {
            let folders: BTreeSet<_> =
                self.versions_of(name).iter().map(|definition| display_path(&definition.folder)).collect();
            if folders.len() > 1 && self.layout.is_plain() {
                let message = format!("{} is the name of several skills: {}", quote(name), phrase::list(folders));
                return Err(Error::new(message).hint("give each its own `name`"));
            }
            return Ok(name);
        }
        let folder = Path::new(typed.trim_start_matches("./"));
        let namesakes = folder.file_name().and_then(|last| self.by_folder().get(last)).into_iter().flatten();
        let in_folder =
            namesakes.flat_map(|name| self.versions_of(name)).filter(|definition| definition.folder.ends_with(folder));
        let names: BTreeSet<&str> = in_folder.map(|definition| definition.name.as_str()).collect();
        match names.first() {
            Some(name) if names.len() == 1 => Ok(name),
            Some(_) => Err(Error::new(format!("{} is the folder of several skills", quote(typed)))
                .hint(format!("name one of {}", phrase::list(names)))),
            None => Err(self.unknown_skill(typed)),
        }
    }

    /// The skill in a folder of this name, when no skill has the name itself.
    pub(super) fn name_in_folder(&self, folder: &str) -> Option<&str> {
        if self.skills.contains_key(folder) {
            return None;
        }
        self.by_folder().get(OsStr::new(folder))?.first().map(String::as_str)
    }

    fn by_folder(&self) -> &HashMap<OsString, BTreeSet<String>> {
        self.by_folder.get_or_init(|| {
            let mut names = HashMap::<_, BTreeSet<_>>::new();
            for definition in self.definitions() {
                names
                    .entry(definition.folder.file_name().unwrap_or_default().into())
                    .or_default()
                    .insert(definition.name.clone());
            }
            names
        })
    }

    pub fn unknown_skill(&self, typed: &str) -> Error {
        let by_folder = || {
            let folders = self.definitions().filter_map(|definition| definition.folder.file_name()?.to_str());
            let folder = phrase::nearest(typed, folders)?;
            self.definitions()
                .find(|definition| definition.folder.ends_with(folder))
                .map(|definition| definition.name.as_str())
        };
        let hint = match phrase::nearest(typed, self.names()).or_else(by_folder) {
            Some(name) => format!("did you mean {}?", quote(name)),
            None => "`skillbook list` shows the skills".into(),
        };
        Error::new(format!("there is no skill named {}", quote(typed))).hint(hint)
    }

    /// Reads `NAME` or `NAME@VERSION`. The version need not exist.
    pub fn target(&self, typed: &str) -> Result<(&str, Option<Version>)> {
        match typed.rsplit_once('@') {
            Some((name, version)) if !self.skills.contains_key(typed) => {
                Ok((self.name_of(name)?, Some(parse_version(version)?)))
            }
            _ => Ok((self.name_of(typed)?, None)),
        }
    }

    /// That version, or an error that lists the ones there are.
    pub fn require(&self, name: &str, version: &Version) -> Result<&Definition> {
        self.definition(name, version).ok_or_else(|| {
            if self.releases(name).is_some_and(|releases| releases.trees.contains_key(version)) {
                return self.gone(name, version);
            }
            let versions = phrase::list(self.versions_of(name).iter().map(|definition| &definition.version));
            let hint =
                if versions.is_empty() { "restore its files from git".into() } else { format!("it has {versions}") };
            Error::new(format!("{} has no file for version {version}", quote(name))).hint(hint)
        })
    }

    /// Reads `NAME@VERSION`. A bare name means its latest version.
    pub fn select(&self, typed: &str) -> Result<&Definition> {
        match self.target(typed)? {
            (name, Some(version)) => self.require(name, &version),
            (name, None) => self.latest_of(name).ok_or_else(|| {
                Error::new(format!("{} has no current version", quote(name))).hint("name one, as in NAME@VERSION")
            }),
        }
    }
}

pub fn parse_version(typed: &str) -> Result<Version> {
    version::parse(typed)
        .ok_or_else(|| Error::new(format!("{} is not a version", quote(typed))).hint("write it like 1.2.0"))
}
