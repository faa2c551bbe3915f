use serde_json::Value;

use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::report::phrase::{did_you_mean, list, quote};

pub const RULE: Rule = Rule {
    name: "unknown-argument",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "A call passes an argument that the tool's schema does not list.

It is an error when the schema has `additionalProperties: false`, and a warning when it is silent on the matter.",
};

/// A schema with one of these keys may list arguments outside its `properties`.
const MAY_LIST_MORE: [&str; 5] = ["patternProperties", "allOf", "anyOf", "oneOf", "$ref"];

fn check(subject: &Subject, faults: &mut Faults) {
    for call in subject.listed_calls() {
        let Some(known) = call.schema["properties"].as_object() else { continue };
        let others = &call.schema["additionalProperties"];
        let allows_others = !matches!(others, Value::Null | Value::Bool(false));
        for name in call.arguments.keys().filter(|name| !known.contains_key(*name)) {
            if allows_others || MAY_LIST_MORE.iter().any(|key| call.schema.get(key).is_some()) {
                break;
            }
            faults.add(|| {
                let mapped = call.step.at.key("input_mapping").key(name);
                let at = if subject.has(&mapped) { mapped } else { call.step.at.key("input").key(name) };
                let hint = did_you_mean(name, known.keys().map(String::as_str)).unwrap_or_else(|| match known.len() {
                    0 => "it takes none".into(),
                    _ => format!("it takes {}", list(known.keys())),
                });
                let message = format!("{} has no argument {}", quote(call.tool), quote(name));
                Fault::new(subject.skill.document.locate_key(&at), message, hint).doubtful_if(others.is_null())
            });
        }
    }
}
