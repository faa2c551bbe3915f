use crate::library::Library;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "missing-release",
    severity: Severity::Error,
    check: Check::Library(check),
    explanation: "A stable version or a canary has no file.

Agents cannot load it. Restore the file, or leave the version with `rollback`. The files of superseded and withdrawn
versions may be deleted.",
};

fn check(library: &Library, faults: &mut Faults) {
    for (name, releases) in library.state.iter().flat_map(|state| &state.skills) {
        for version in releases.live().filter(|version| library.definition(name, version).is_none()) {
            faults.add(|| Fault::of_error(&library.gone(name, version), &library.layout.state_file()).about(name));
        }
    }
}
