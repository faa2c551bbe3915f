//! Hosts know a plugin's skill as `plugin:name`, so two plugins may have a skill of one name.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::discover::hosts::{PLUGIN_FOLDER, is_plugin};
use super::{Definition, State, hash};
use crate::document::{Document, MIB, Syntax, read_source};

/// The name of the plugin that holds this folder, looking no further up than `root`.
pub fn plugin_of(folder: &Path, root: &Path) -> Option<String> {
    let plugin =
        folder.ancestors().skip(1).take_while(|above| above.starts_with(root)).find(|above| is_plugin(above))?;
    let declared = || {
        let source = read_source(&plugin.join(PLUGIN_FOLDER).join("plugin.json"), MIB).ok()?;
        Document::new(source, Syntax::Json).value().ok()?["name"].as_str().map(String::from)
    };
    declared().or_else(|| Some(plugin.file_name()?.to_str()?.into()))
}

/// Puts its plugin's name before that of each skill which needs it. A released skill keeps the name that it has.
pub(super) fn qualify(definitions: &mut [Definition], root: &Path, state: Option<&State>) {
    let released = state.iter().flat_map(|state| &state.skills);
    let released: HashMap<_, _> =
        released.filter_map(|(name, releases)| Some((root.join(releases.folder.as_ref()?), name))).collect();
    let contested = contested_names(definitions, root);
    for definition in definitions {
        match released.get(&definition.folder) {
            // A file that can't be read may not even tell its name.
            Some(name) if definition.skill.is_none() || stands_for(name, &definition.name) => definition.rename(name),
            _ if contested.contains(&definition.name) => {
                if let Some(plugin) = plugin_of(&definition.folder, root) {
                    definition.rename(&format!("{plugin}:{}", definition.name));
                }
            }
            _ => {}
        }
    }
}

/// The names that several skills have, not all of them in one plugin.
fn contested_names(definitions: &[Definition], root: &Path) -> HashSet<String> {
    let mut folders_by_name = HashMap::<_, Vec<_>>::new();
    for definition in definitions {
        folders_by_name.entry(&definition.name).or_default().push(&definition.folder);
    }
    let mut contested = HashSet::new();
    for (name, folders) in folders_by_name.into_iter().filter(|(_, folders)| folders.len() > 1) {
        let plugins: HashSet<_> = folders.into_iter().map(|folder| plugin_of(folder, root)).collect();
        if plugins.len() > 1 {
            contested.insert(name.clone());
        }
    }
    contested
}

/// A published skill's folder is named for the hash of the name under which it was released.
pub(super) fn qualify_in_mirror(definitions: &mut [Definition], state: &State) {
    let qualified = state.skills.keys().filter(|name| name.contains(':'));
    let by_folder: HashMap<_, _> = qualified.map(|name| (hash::file_name(name), name)).collect();
    for definition in definitions {
        if let Some(name) = by_folder.get(&definition.folder_name()) {
            definition.rename(name);
        }
    }
}

/// Whether the library's name for a skill is its own name, perhaps after a plugin's.
pub(super) fn stands_for(name: &str, own_name: &str) -> bool {
    name.strip_suffix(own_name).is_some_and(|before| before.is_empty() || before.ends_with(':'))
}
