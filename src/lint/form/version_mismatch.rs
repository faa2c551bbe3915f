use crate::lint::rule::{Check, Edit, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "version-mismatch",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "The `version` field disagrees with the file's name.

The file's name counts. This usually follows from copying the last version to start the next.

`--fix` sets the field to the version in the name.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let named = &subject.definition.version;
    let Some(declared) = subject.skill.declared_version.as_ref().filter(|declared| *declared != named) else { return };
    let in_metadata = subject.is_markdown() && subject.has(&"/metadata/version".into());
    let at = subject.at(if in_metadata { "/metadata/version" } else { "/version" });
    let spelt = at.text().trim_matches(['"', '\'']);
    let edit = crate::skill::version::parse(spelt)
        .map(|_| Edit::new(at.span.clone(), at.text().replace(spelt, &named.to_string())));
    let message = format!("`version` is {declared}, but the file is that of version {named}");
    faults.add(|| Fault::new(at, message, format!("write {named} here, or rename the file")).fixed_by(edit));
}
