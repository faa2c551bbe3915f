use std::collections::HashSet;

use crate::library::Library;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::replay::Suite;
use crate::report::Severity;
use crate::report::phrase::quote;

pub const RULE: Rule = Rule {
    name: "no-scenario",
    severity: Severity::Note,
    check: Check::Scenarios(check),
    explanation: "No scenario expects a skill.

The gate can then show nothing about it: any change passes. In a plain folder of skills the rule applies only once
there is a scenario.",
};

fn check(library: &Library, suite: &Suite, faults: &mut Faults) {
    // A file that cannot be read may hold the missing ones.
    if !suite.errors.is_empty() || (!library.layout.is_tree() && suite.scenarios.is_empty()) {
        return;
    }
    let mut expected: HashSet<&str> = suite.scenarios.iter().filter_map(|scenario| scenario.skill()).collect();
    expected.extend(suite.scenarios.iter().flat_map(|scenario| scenario.route.wanted()).map(String::as_str));
    for definition in library.names().filter(|name| !expected.contains(name)).filter_map(|name| library.latest_of(name))
    {
        let message = format!("no scenario expects {}", quote(&definition.name));
        let hint = "add one with an `input` and this skill as `expect.skill`";
        faults.add(|| Fault::new(definition.location(), message, hint).about(&definition.name));
    }
}
