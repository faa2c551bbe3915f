//! Each module uses only those that come before it in the table of docs/architecture.md, and no imports go in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use regex::Regex;
use walkdir::WalkDir;

use crate::support::project;

#[test]
fn no_module_uses_one_that_comes_after_it() {
    let page = fs::read_to_string(project("docs/architecture.md")).unwrap();
    let table = page.split_once("| module | job |").unwrap().1.split_once("\n\n").unwrap().0;
    let first_cells = table.lines().filter_map(|row| row.split('|').nth(1));
    let order: Vec<_> = first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();

    let mention = Regex::new(r"crate::(\w+|\{[^;]*\})").unwrap();
    let mut breaches = BTreeSet::new();
    for file in WalkDir::new(project("src")).into_iter().map(|entry| entry.unwrap().into_path()) {
        let relative = file.strip_prefix(project("src")).unwrap();
        let module = relative.iter().next().unwrap_or_default().to_str().unwrap().trim_end_matches(".rs");
        if file.extension().is_none_or(|extension| extension != "rs")
            || file.to_string_lossy().ends_with("tests.rs")
            || module == "main"
        {
            continue;
        }
        let place = order.iter().position(|name| *name == module);
        let later = &order[place.unwrap_or_else(|| panic!("the table lacks `{module}`")) + 1..];
        for used in mention.captures_iter(&fs::read_to_string(&file).unwrap()) {
            let names = used[1].split([',', '{', '}']).filter_map(|item| item.trim().split("::").next());
            for name in names.filter(|name| later.contains(name)) {
                breaches.insert(format!("{} uses `{name}`", relative.display()));
            }
        }
    }
    assert_eq!(breaches, BTreeSet::new());
}

/// A module's path from the crate's root.
type Module = Vec<String>;

/// A file may use its parent and its children. Imports through a parent's re-export are not followed.
#[test]
fn no_files_of_one_folder_import_each_other_in_a_circle() {
    let files = source_files();
    let mut uses = BTreeMap::<Module, BTreeSet<Module>>::new();
    for (module, text) in &files {
        for imported in imports(module, text) {
            let shared = module.iter().zip(&imported).take_while(|(a, b)| a == b).count();
            if let (Some(user), Some(used)) = (module.get(..=shared), imported.get(..=shared)) {
                uses.entry(user.to_vec()).or_default().insert(used.to_vec());
            }
        }
    }
    assert!(uses.len() > 100, "the imports were not found");

    // Whatever can't be peeled off from the bottom is in a circle, or leads to one.
    while let Some((bottom, _)) = uses.iter().find(|(_, used)| used.iter().all(|module| !uses.contains_key(module))) {
        uses.remove(&bottom.clone());
    }
    let tangled: Vec<_> = uses.keys().map(|module| module.join("::")).collect();
    assert_eq!(tangled, Vec::<String>::new());
}

/// Without their tests, which may use anything.
fn source_files() -> Vec<(Module, String)> {
    let mut files = Vec::new();
    for file in WalkDir::new(project("src")).into_iter().map(|entry| entry.unwrap().into_path()) {
        let relative = file.strip_prefix(project("src")).unwrap().to_str().unwrap();
        let Some(name) = relative.strip_suffix(".rs").filter(|name| !name.ends_with("tests")) else { continue };
        let module = name.trim_end_matches("/mod").split('/').map(String::from).collect();
        let text = fs::read_to_string(&file).unwrap();
        files.push((module, text.split("mod tests {").next().unwrap().to_string()));
    }
    files
}

/// The paths, from the crate's root, that the file's `use crate::…` and `use super::…` lines name.
fn imports(module: &Module, text: &str) -> Vec<Module> {
    let mut paths = Vec::new();
    for statement in text.split("\nuse ").skip(1).filter_map(|rest| rest.split(';').next()) {
        let (prefix, names) = statement.split_once('{').unwrap_or(("", statement));
        if !statement.starts_with("crate::") && !statement.starts_with("super::") {
            continue;
        }
        for name in names.trim_end_matches('}').split(',') {
            let mut path = module.clone();
            for part in format!("{prefix}{}", name.trim()).split("::") {
                match part {
                    "crate" => path.clear(),
                    "super" => drop(path.pop()),
                    _ => path.push(part.into()),
                }
            }
            paths.push(path);
        }
    }
    paths
}
