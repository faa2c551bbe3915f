use std::collections::HashSet;
use std::ffi::OsStr;

use crate::library::{Definition, Library};
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::report::Severity;
use crate::report::phrase::quote;

pub const RULE: Rule = Rule {
    name: "duplicate-name",
    severity: Severity::Error,
    check: Check::Definition(check),
    explanation: "Two folders hold a skill of one name, or two files claim one version of it.

A skill's name is its identity, so only one of the two would ever be used. `v1.json` and `v1.0.0.yaml` are the same
version.

One skill kept for several hosts, as in `.claude/skills/x` and `.agents/skills/x`, is fine while the copies are
equal, and a warning once they differ.",
};

/// How many places are shown.
const SHOWN: usize = 20;

fn check(library: &Library, definition: &Definition, faults: &mut Faults) {
    let versions = library.versions_of(&definition.name);
    if versions.len() < 2 {
        return;
    }
    let mut folders = HashSet::new();
    let one_per_folder: Vec<_> = versions.iter().filter(|other| folders.insert(&other.folder)).take(SHOWN).collect();
    let same_version: Vec<_> =
        versions.iter().filter(|other| other.version == definition.version).take(SHOWN).collect();
    let name = quote(&definition.name);
    if one_per_folder.len() == 1 && same_version.len() > 1 {
        let message = format!("version {} of {name} is defined by several files", definition.version);
        faults.add(|| fault(&same_version, message, "remove one, or give it a version of its own"));
    } else if one_per_folder.len() > 1 && !are_copies_for_hosts(&one_per_folder) {
        let message = format!("{name} is the name of skills in several folders");
        faults.add(|| fault(&one_per_folder, message, "give each its own `name`, or remove one"));
    } else if one_per_folder.iter().any(|copy| texts(copy) != texts(one_per_folder[0])) {
        let message = format!("the copies of {name} for different hosts differ");
        faults
            .add(|| fault(&one_per_folder, message, "bring them in line, or make one a link to the other").doubtful());
    }
}

fn fault(places: &[&Definition], message: String, hint: &str) -> Fault {
    Fault::new(places[0].location(), message, hint).related(places[1..].iter().map(|other| other.location()))
}

fn are_copies_for_hosts(places: &[&Definition]) -> bool {
    let mut hosts = HashSet::new();
    places.iter().all(|copy| copy.folder.file_name() == places[0].folder.file_name() && hosts.insert(host(copy)))
}

/// The nearest hidden folder around a skill, such as `.claude`.
fn host(definition: &Definition) -> Option<&OsStr> {
    definition.folder.iter().rfind(|part| part.as_encoded_bytes().starts_with(b".") && *part != "." && *part != "..")
}

fn texts(definition: &Definition) -> Vec<&str> {
    let documents = definition.skill.iter().flat_map(|skill| skill.documents());
    documents.map(|document| document.source.text.as_str()).collect()
}
