use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::report::phrase::{list, quote};

pub const RULE: Rule = Rule {
    name: "missing-argument",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "A call leaves out an argument that the tool requires.

A step that gives no arguments at all leaves them to the agent, so for it this is a warning.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    for call in subject.listed_calls() {
        let required = call.schema["required"].as_array().into_iter().flatten().filter_map(|name| name.as_str());
        let missing: Vec<_> = required.filter(|name| !call.arguments.contains_key(*name)).map(quote).collect();
        if !missing.is_empty() {
            let message = format!("this call lacks {}, which {} requires", list(missing), quote(call.tool));
            let hint = "add what is missing to `input` or `input_mapping`";
            faults.add(|| Fault::new(subject.tool_at(call.step), message, hint).doubtful_if(call.arguments.is_empty()));
        }
    }
}
