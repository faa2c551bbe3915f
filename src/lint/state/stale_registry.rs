use std::collections::BTreeSet;

use serde_json::{Map, Value};

use crate::library::Library;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::report::phrase::{list, quote, shorten};
use crate::report::{Location, Severity};

pub const RULE: Rule = Rule {
    name: "stale-registry",
    severity: Severity::Error,
    check: Check::Library(check),
    explanation: "registry.json does not match versions.json and the definitions.

Agents read the registry, so they have other skills than the ones released. This follows from a merge, or from editing
versions.json by hand. `skillbook index` rebuilds it. A registry that does not exist is a warning.",
};

fn check(library: &Library, faults: &mut Faults) {
    let Some(state) = &library.state else { return };
    let file = library.layout.registry_file();
    let fault = |message| Fault::new(Location::of_file(&file), message, "run `skillbook index`");
    let stored = match library.stored_registry() {
        Ok(stored) => stored,
        Err(_) if !file.exists() => return faults.add(|| fault("there is no registry".into()).doubtful()),
        Err(error) => return faults.add(|| Fault::of_error(&error.hint("run `skillbook index`"), &file)),
    };
    let fresh = library.registry(state, &stored);
    if stored != fresh {
        let names = [&stored, &fresh].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
        let stale: BTreeSet<_> =
            names.filter(|name| stored.get(name) != fresh.get(name)).map(|name| quote(name)).collect();
        faults.add(|| fault(format!("the registry is out of date for {}", shorten(&list(stale), 200))));
    }
}
