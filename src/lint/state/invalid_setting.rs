use crate::document::Pointer;
use crate::library::Library;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "invalid-setting",
    severity: Severity::Error,
    check: Check::Library(check),
    explanation: "The `lint` settings name a rule or a skill that does not exist.

The setting then does nothing. An unknown rule is an error; an unknown skill, which may have been removed, a warning.",
};

fn check(library: &Library, faults: &mut Faults) {
    let Some(document) = &library.config.document else { return };
    let settings = &library.config.lint;
    let mut named: Vec<_> = settings.rules.keys().map(|rule| (rule, Pointer::from("/lint/rules").key(rule))).collect();
    for (skill, rules) in &settings.ignore {
        let at = Pointer::from("/lint/ignore").key(skill);
        named.extend(rules.iter().enumerate().map(|(position, rule)| (rule, at.index(position))));
        if library.versions_of(skill).is_empty() {
            let error = library.unknown_skill(skill).at(document.locate_key(&at));
            faults.add(|| Fault::of_error(&error, &document.source.path).doubtful());
        }
    }
    for (name, at) in named {
        if let Err(error) = crate::lint::rule(name) {
            faults.add(|| Fault::of_error(&error.at(document.locate_key(&at)), &document.source.path));
        }
    }
}
