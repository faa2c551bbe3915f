use std::collections::HashSet;

use super::links;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::phrase::quote;
use crate::report::{Location, Severity};

pub const RULE: Rule = Rule {
    name: "missing-link",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: "A SKILL.md links to a file that does not exist.

The agent will try to read it, and fail. Only relative Markdown links count, outside code and HTML comments; a target
with a placeholder in it, such as `{name}`, is passed over.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let Some(folder) = subject.definition.bundle() else { return };
    let document = &subject.skill.document;
    let mut seen = HashSet::new();
    for span in links::targets(&document.source.text, document.range.end) {
        let Some(path) = links::relative_path(&document.source.text[span.clone()]) else { continue };
        // A link to a neighbour is meant for the folder that `export` writes.
        let leaves_version = path.starts_with("../") && subject.library.layout.is_tree();
        if !leaves_version && seen.insert(path.clone()) && !folder.join(&path).exists() {
            let message = format!("the linked file {} does not exist", quote(&path));
            let hint = "add it, or correct the link: it starts from the skill's folder";
            faults.add(|| Fault::new(Location::new(&document.source, span), message, hint));
        }
    }
}
