use crate::library::{Definition, Library};
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::report::Severity;
use crate::report::phrase::quote;

pub const RULE: Rule = Rule {
    name: "edited-release",
    severity: Severity::Error,
    check: Check::Definition(check),
    explanation: "A released version no longer has the hash that versions.json recorded.

Agents, scenarios and rollbacks rely on a version meaning one thing for ever. Restore the file, and make the change in
a new version. Indentation, key order, comments and line ends are not part of the hash.

This is the only rule that applies to superseded and withdrawn versions.",
};

fn check(library: &Library, definition: &Definition, faults: &mut Faults) {
    let Some(releases) = library.releases(&definition.name) else { return };
    let Some(recorded) = releases.released.get(&definition.version) else { return };
    if !crate::lint::is_released(library, definition) || definition.has_hash(recorded).unwrap_or(false) {
        return;
    }
    let message = format!("{} was edited after its release", quote(&definition.label()));
    let hint = "restore the file from git, and make the change in a new version";
    faults.add(|| Fault::new(definition.location(), message, hint));
}
