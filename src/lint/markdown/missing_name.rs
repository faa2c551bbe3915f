use crate::lint::rule::{Check, Edit, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "missing-name",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "A SKILL.md has no `name`.

The specification requires one. skillbook, like Claude Code, falls back on the folder's name; other hosts may not load
the skill.

`--fix` adds the folder's name.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    if subject.skill.front_matter.as_ref().is_none_or(|front| front.contains_key("name")) {
        return;
    }
    let document = &subject.skill.document;
    let line_end = if document.source.text[..document.range.start].ends_with("\r\n") { "\r\n" } else { "\n" };
    let name = subject.definition.own_name();
    let is_plain = name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '-');
    let start = document.range.start;
    let edit = is_plain.then(|| Edit::new(start..start, format!("name: {name}{line_end}")));
    faults.add(|| Fault::new(subject.at(""), "`name` is missing", format!("add `name: {name}`")).fixed_by(edit));
}
