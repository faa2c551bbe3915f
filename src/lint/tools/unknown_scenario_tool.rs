use std::cell::LazyCell;
use std::collections::BTreeSet;

use crate::library::{Library, Tools};
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::suggestion;
use crate::replay::Suite;
use crate::report::Severity;
use crate::report::phrase::quote;
use crate::skill::{Expression, Step};

pub const RULE: Rule = Rule {
    name: "unknown-scenario-tool",
    severity: Severity::Warning,
    check: Check::Scenarios(check),
    explanation: "A scenario names a tool that no skill uses and tools.json does not list.

The names in `mocks`, `never` and `earlier_calls` are checked. A misspelt name in `never` forbids nothing, so the
scenario passes whatever happens. Without a tools.json, only a name close to that of a used tool is reported.",
};

/// Where a scenario names a tool.
enum Mention {
    Mock,
    Never(usize),
    EarlierCall(usize),
}

const HOST_TOOLS: [&str; 8] = ["Bash", "Edit", "Glob", "Grep", "Read", "WebFetch", "WebSearch", "Write"];

fn check(library: &Library, suite: &Suite, faults: &mut Faults) {
    let catalogue = library.tools().ok().flatten();
    let known = LazyCell::new(|| known_tools(library, catalogue));
    for scenario in &suite.scenarios {
        let document = &scenario.document;
        let at = &scenario.at;
        let mut mentions: Vec<_> = scenario.mocks.tools().map(|tool| (tool, Mention::Mock)).collect();
        for (position, call) in scenario.expect.never.iter().enumerate() {
            // A host has tools of its own, which no catalogue lists.
            if !scenario.agent_only && !HOST_TOOLS.contains(&call.tool()) {
                mentions.push((call.tool(), Mention::Never(position)));
            }
        }
        for (position, call) in scenario.earlier_calls.calls().iter().enumerate() {
            mentions.push((&call.tool, Mention::EarlierCall(position)));
        }
        for (tool, mention) in mentions.into_iter().filter(|(tool, _)| !known.contains(tool)) {
            let hint = match suggestion(tool, known.iter().copied()) {
                Some(hint) => hint,
                None if catalogue.is_some() => "correct the name, or add the tool to tools.json".into(),
                None => continue,
            };
            let location = match mention {
                Mention::Never(position) => document.locate(&at.key("expect").key("never").index(position)),
                Mention::EarlierCall(position) => document.locate(&at.key("earlier_calls").index(position).key("tool")),
                Mention::Mock => document.locate_key(&at.key("mocks").key(tool)),
            };
            faults.add(|| Fault::new(location, format!("there is no tool named {}", quote(tool)), hint));
        }
    }
}

/// The tools that any version of a skill calls or reads, and those that the catalogue lists.
fn known_tools<'a>(library: &'a Library, catalogue: Option<&'a Tools>) -> BTreeSet<&'a str> {
    let mut known = BTreeSet::new();
    for skill in library.definitions().filter_map(|definition| definition.skill.as_deref()) {
        known.extend(skill.all_steps().filter_map(Step::tool));
        known.extend(skill.expressions().flat_map(Expression::tools_read));
    }
    if let Some(tools) = catalogue {
        known.extend(tools.by_name.keys().map(String::as_str));
    }
    known
}
