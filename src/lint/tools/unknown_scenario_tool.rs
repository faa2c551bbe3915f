use std::collections::BTreeSet;

use crate::library::Library;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::suggestion;
use crate::replay::Suite;
use crate::report::Severity;
use crate::report::phrase::quote;

pub const RULE: Rule = Rule {
    name: "unknown-scenario-tool",
    severity: Severity::Warning,
    check: Check::Scenarios(check),
    explanation: "A scenario mocks or forbids a tool that no skill calls and tools.json does not list.

A misspelt name in `never` forbids nothing, so the scenario passes whatever happens. Without a tools.json, only a name
close to that of a called tool is reported.",
};

fn check(library: &Library, suite: &Suite, faults: &mut Faults) {
    let catalogue = library.tools().ok().flatten();
    let known = std::cell::LazyCell::new(|| {
        let skills = library.definitions().filter_map(|definition| definition.skill.as_deref());
        let called = skills.flat_map(|skill| skill.all_steps().filter_map(|step| step.tool()));
        called.chain(catalogue.iter().flat_map(|tools| tools.0.keys().map(String::as_str))).collect::<BTreeSet<_>>()
    });
    for scenario in &suite.scenarios {
        let (document, at) = (&scenario.document, &scenario.at);
        let mocked = scenario.mocks.tools().map(|tool| (tool, None));
        let forbidden = scenario.expect.never.iter().enumerate().map(|(position, tool)| (&**tool, Some(position)));
        for (tool, position) in mocked.chain(forbidden).filter(|(tool, _)| !known.contains(tool)) {
            let unlisted = || catalogue.map(|_| "correct the name, or add the tool to tools.json".into());
            let Some(hint) = suggestion(tool, known.iter().copied()).or_else(unlisted) else { continue };
            let location = match position {
                Some(position) => document.locate(&at.key("expect").key("never").index(position)),
                None => document.locate_key(&at.key("mocks").key(tool)),
            };
            faults.add(|| Fault::new(location, format!("there is no tool named {}", quote(tool)), hint));
        }
    }
}
