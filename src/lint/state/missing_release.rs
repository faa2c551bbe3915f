use crate::library::Library;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::report::phrase::quote;
use crate::report::{Location, Severity};

pub const RULE: Rule = Rule {
    name: "missing-release",
    severity: Severity::Error,
    check: Check::Library(check),
    explanation: "A stable version or a canary has no file.

Agents cannot load it. Restore the file, or leave the version with `rollback`. The files of superseded and withdrawn
versions may be deleted.

In place, it is an error that git lacks such a release, as a shallow clone may. It is a warning that a skill's folder is
gone while the skill is still live.",
};

fn check(library: &Library, faults: &mut Faults) {
    for (name, releases) in library.state.iter().flat_map(|state| &state.skills) {
        for version in releases.live().filter(|version| library.definition(name, version).is_none()) {
            faults.add(|| Fault::of_error(&library.gone(name, version), &library.layout.state_file()).about(name));
        }
        if library.layout.is_in_place() && releases.live().next().is_some() && library.folder_of(name).is_none() {
            let at = library.state.as_ref().and_then(|state| state.locate(name, "stable"));
            let at = at.unwrap_or_else(|| Location::of_file(&library.layout.state_file()));
            let message = format!("{} is still live, but no folder holds it", quote(name));
            let hint = format!("`skillbook retire {name}`, or after a rename `skillbook promote NEW --retire {name}`");
            faults.add(|| Fault::new(at, message, hint).doubtful().about(name));
        }
    }
}
