//! Each module uses only those that come before it in the table of docs/architecture.md.

use std::collections::BTreeSet;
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
