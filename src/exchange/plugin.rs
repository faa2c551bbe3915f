//! A Claude Code marketplace of one plugin, around an export.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::export::ExportMode;
use crate::document::{Document, MIB, Syntax, read_optional_source};
use crate::library::discover::hosts::{EXPORT_RECORD, PLUGIN_FOLDER};
use crate::library::write::replace_file;
use crate::library::{Library, View, hash};
use crate::report::phrase::quote;
use crate::report::{Error, Location, Result, display_path};

pub struct Plugin {
    pub name: String,
    pub version: String,
    folder: PathBuf,
    /// Each manifest that is not as it should be, and what it should hold.
    stale: Vec<(PathBuf, Value)>,
}

impl Plugin {
    /// Reads what is in `target`, and writes nothing. Keys that a person has added to the manifests stay.
    pub fn plan(library: &Library, view: &View, target: &Path, name: Option<&str>, mode: ExportMode) -> Result<Self> {
        let marketplace_file = target.join(PLUGIN_FOLDER).join("marketplace.json");
        let old_marketplace = read(&marketplace_file)?;
        let name = match name {
            Some(name) if is_plugin_name(name) => name.into(),
            Some(name) => {
                let error = Error::new(format!("{} cannot be a plugin's name", quote(name)));
                return Err(error.hint("use lower-case ASCII letters and digits, joined by hyphens"));
            }
            None => exported_before(target, old_marketplace.as_ref()).unwrap_or_else(|| name_of(library)),
        };
        let folder = target.join("plugins").join(&name);
        let manifest_file = folder.join(PLUGIN_FOLDER).join("plugin.json");
        let old_manifest = read(&manifest_file)?;
        if old_manifest.is_some() && !folder.join("skills").join(EXPORT_RECORD).exists() && mode != ExportMode::Force {
            let error = Error::new(format!("{} is a plugin that export did not write", display_path(&folder)));
            return Err(error.hint("choose another name with --plugin=NAME, or take it over with --force"));
        }

        let version = version_of(library, view)?;
        let description = format!("The skills of {name}");
        let new_manifest = || json!({"name": name, "description": description, "author": {"name": name}});
        let mut manifest = old_manifest.clone().unwrap_or_else(new_manifest);
        manifest["version"] = json!(version);

        let mut marketplace = old_marketplace.clone().unwrap_or_else(|| new_marketplace(&name, &description));
        list_plugin(&mut marketplace, &name, &description, &version)
            .map_err(|error| error.at(Location::of_file(&marketplace_file)))?;

        let mut stale = Vec::new();
        if old_manifest.as_ref() != Some(&manifest) {
            stale.push((manifest_file, manifest));
        }
        if old_marketplace.as_ref() != Some(&marketplace) {
            stale.push((marketplace_file, marketplace));
        }
        Ok(Self { name, version, folder, stale })
    }

    pub fn skills_folder(&self) -> PathBuf {
        self.folder.join("skills")
    }

    pub fn is_stale(&self) -> bool {
        !self.stale.is_empty()
    }

    pub fn write(&self) -> Result<()> {
        self.stale.iter().try_for_each(|(file, value)| replace_file(file, format!("{value:#}\n").as_bytes()))
    }
}

fn new_marketplace(name: &str, description: &str) -> Value {
    json!({
        // Marketplace names such as `agent-skills` are reserved. No reserved name ends in `-library`.
        "name": format!("{name}-library"),
        "owner": {"name": name},
        "description": description,
        "plugins": [],
    })
}

/// Adds the plugin to the marketplace, or sets its version if it is there already.
fn list_plugin(marketplace: &mut Value, name: &str, description: &str, version: &str) -> Result<()> {
    let Some(entries) = marketplace["plugins"].as_array_mut() else {
        return Err(Error::new("`plugins` is not a list").hint("correct it"));
    };
    let source = format!("./plugins/{name}");
    match entries.iter_mut().find(|entry| entry["name"] == name) {
        Some(entry) if entry["source"] == source => entry["version"] = json!(version),
        Some(_) => {
            let error = Error::new(format!("the marketplace has another plugin named {}", quote(name)));
            return Err(error.hint("choose a name with --plugin=NAME"));
        }
        None => entries.push(json!({"name": name, "source": source, "description": description, "version": version})),
    }
    Ok(())
}

/// Hosts fetch a plugin only when this text changes. The number counts releases and rollbacks, so it never repeats.
/// The hash shows the changes that leave no history, such as edits to drafts.
fn version_of(library: &Library, view: &View) -> Result<String> {
    let skills = library.state.iter().flat_map(|state| state.skills.values());
    let events: usize = skills.map(|releases| releases.history.len()).sum();
    let mut contents = String::new();
    for skill in view.skills() {
        contents += &format!("{} {}\n", skill.label(), library.require(&skill.name, &skill.version)?.hash()?);
    }
    Ok(format!("1.0.{events}+{:.8}", hash::file_name(&contents)))
}

/// The name of the plugin that an earlier export wrote. It is kept even in a clone whose folder has another name.
fn exported_before(target: &Path, marketplace: Option<&Value>) -> Option<String> {
    let names = marketplace?["plugins"].as_array()?.iter().filter_map(|entry| entry["name"].as_str());
    let was_exported = |name: &&str| target.join("plugins").join(name).join("skills").join(EXPORT_RECORD).exists();
    names.filter(|name| is_plugin_name(name)).find(was_exported).map(String::from)
}

fn name_of(library: &Library) -> String {
    let root = library.layout.root.canonicalize().unwrap_or_default();
    let name = super::slug(&root.file_name().unwrap_or_default().to_string_lossy());
    if is_plugin_name(&name) { name } else { "skills".into() }
}

fn is_plugin_name(name: &str) -> bool {
    name.is_ascii() && super::slug(name) == name
}

fn read(file: &Path) -> Result<Option<Value>> {
    let Some(source) = read_optional_source(file, 4 * MIB)? else { return Ok(None) };
    match Document::new(source, Syntax::Json).value()? {
        manifest @ Value::Object(_) => Ok(Some(manifest)),
        _ => Err(Error::new("this is not a JSON object").hint("correct it, or delete it").at(Location::of_file(file))),
    }
}
