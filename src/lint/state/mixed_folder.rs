use std::collections::HashMap;

use crate::library::Library;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::report::Severity;
use crate::report::phrase::quote;

pub const RULE: Rule = Rule {
    name: "mixed-folder",
    severity: Severity::Warning,
    check: Check::Library(check),
    explanation: "The versions in one folder have different names.

A name is a skill's identity, so these are two skills, and the later does not replace the earlier. To rename a skill,
give it a new folder and release it with `promote NEW --retire OLD`.",
};

fn check(library: &Library, faults: &mut Faults) {
    if !library.layout.is_tree() {
        return;
    }
    let mut owners = HashMap::new();
    let latest = library.names().filter_map(|name| library.latest_of(name));
    for definition in latest.filter(|definition| definition.skill.is_some()) {
        let Some(other) = owners.insert(definition.folder.as_os_str(), definition) else { continue };
        let (earlier, later) =
            if other.version < definition.version { (other, definition) } else { (definition, other) };
        let message = format!("{} shares its folder with another skill, {}", quote(&later.name), quote(&earlier.name));
        let hint = "correct the name, or give the skill a folder of its own";
        faults.add(|| Fault::new(later.location(), message, hint).related([earlier.location()]).about(&later.name));
    }
}
