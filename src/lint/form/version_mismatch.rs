use crate::lint::rule::{Check, Edit, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "version-mismatch",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "The `version` field disagrees with the file's name.

The file's name counts. This usually follows from copying the last version to start the next. In a SKILL.md it is only a
warning, since an imported skill keeps its author's numbering. In place, it means that a skill was edited and its
declared version was not raised.

`--fix` sets the field of a JSON or YAML skill to the version in the name.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let named = &subject.definition.version;
    let Some(declared) = subject.skill.declared_version.as_ref().filter(|declared| *declared != named) else { return };
    if subject.library.layout.is_in_place() {
        let message = format!("`version` is {declared}, but the skill has changed since that was released");
        return faults.add(|| {
            Fault::new(subject.skill.version_location(), message, "raise it as `skillbook diff` advises").doubtful()
        });
    }
    let message = format!("`version` is {declared}, but the file is that of version {named}");
    let hint = format!("write {named} here, or rename the file");
    if subject.is_markdown() {
        return faults.add(|| Fault::new(subject.skill.version_location(), message, hint).doubtful());
    }
    let at = subject.at("/version");
    let spelt = at.text().trim_matches(['"', '\'']);
    let is_version = crate::skill::version::parse(spelt).is_some();
    let edit = is_version.then(|| Edit::new(at.span.clone(), at.text().replace(spelt, &named.to_string())));
    faults.add(|| Fault::new(at, message, hint).fixed_by(edit));
}
