use std::path::Path;

use super::links;
use super::reach::{self, Reach};
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::phrase::{count, quote};
use crate::report::{Location, Severity};

pub const RULE: Rule = Rule {
    name: "link-leaves-skill",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: "A skill links to a file outside its own folder.

Installers copy the skill's folder alone, so the link works in the repository and is dead for everyone who installs the
skill. A link into a skill beside it or around it is fine.

A file gets one finding. It is a note if the links stay within the skill's plugin, or within the project whose
`.claude/skills` or the like holds it, since such a skill is seldom copied alone.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let leaves = |from: &Path, link: &str| matches!(reach::of(subject, from, link), Reach::Package | Reach::Outside);
    for (source, links) in links::faulty(subject, leaves) {
        let from = subject.definition.bundle().and_then(|folder| source.path.strip_prefix(folder).ok()?.parent());
        let from = from.unwrap_or(Path::new(""));
        let outside = links.iter().find(|link| reach::of(subject, from, &link.path) == Reach::Outside);
        let Some(shown) = outside.or(links.first()) else { continue };
        let mut message = format!("the link to {} is dead once the skill is installed on its own", quote(&shown.path));
        if links.len() > 1 {
            message += &format!(" ({} in this file)", count(links.len(), "such link"));
        }
        let hint = "move the file into the skill's folder, or link to its web address";
        let fault = Fault::new(Location::new(source, shown.span.clone()), message, hint);
        faults.add(|| fault.minor_if(outside.is_none()).of_extent(links.len()));
    }
}
