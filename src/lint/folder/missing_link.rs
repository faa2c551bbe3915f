use std::path::Path;

use super::links;
use super::reach::{self, Reach};
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::phrase::quote;
use crate::report::{Location, Severity};

pub const RULE: Rule = Rule {
    name: "missing-link",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: "A SKILL.md, or a Markdown file beside it, links to a file that does not exist.

The agent will try to read it, and fail. Only relative Markdown links count, outside code and HTML comments; a target
with a placeholder in it, such as `{name}`, is passed over. So are the links in `assets/`, and in a file with
`template`, `example` or `fixture` in its path. A link may start from its own file's folder or from the skill's.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let Some(folder) = subject.definition.bundle() else { return };
    let is_dead = |from: &Path, link: &str| {
        let exists = folder.join(from).join(link).exists() || folder.join(link).exists();
        !exists && matches!(reach::of(subject, from, link), Reach::Skills | Reach::Package)
    };
    for (source, links) in links::faulty(subject, is_dead) {
        for link in links {
            let message = format!("the linked file {} does not exist", quote(&link.path));
            let hint = "add it, or correct the link: it starts from this file's folder";
            faults.add(|| Fault::new(Location::new(source, link.span), message, hint));
        }
        faults.end_file();
    }
}
