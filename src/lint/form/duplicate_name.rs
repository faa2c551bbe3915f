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
version.",
};

/// How many of the other places are shown.
const SHOWN: usize = 9;

fn check(library: &Library, definition: &Definition, faults: &mut Faults) {
    let versions = library.versions_of(&definition.name);
    let [first, rest @ ..] = versions else { return };
    let mut elsewhere: Vec<_> = rest.iter().filter(|other| other.folder != first.folder).take(SHOWN).collect();
    elsewhere.dedup_by_key(|other| &other.folder);
    if !elsewhere.is_empty() {
        let message = format!("{} is the name of skills in several folders", quote(&first.name));
        let fault = Fault::new(first.location(), message, "give each its own `name`, or remove one");
        return faults.add(|| fault.related(elsewhere.iter().map(|other| other.location())));
    }
    let twins: Vec<_> = versions.iter().filter(|other| other.version == definition.version).take(SHOWN).collect();
    if let [first, others @ ..] = &twins[..]
        && !others.is_empty()
    {
        let message = format!("{} is defined by several files", quote(&first.label()));
        let fault = Fault::new(first.location(), message, "remove one, or give it a version of its own");
        faults.add(|| fault.related(others.iter().map(|other| other.location())));
    }
}
