use crate::document::kind_of;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::skill::markdown::KEYS;

pub const RULE: Rule = Rule {
    name: "wrong-type",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "A key of a SKILL.md has a value of the wrong type.

A `metadata` that is not a map is an error, since Codex then refuses the skill. For other keys it is a warning. Values
inside `metadata` may be of any type.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let Some(front) = &subject.front_matter else { return };
    for (key, kind) in KEYS {
        let Some(value) = front.get(key).filter(|value| !value.is_null() && !kind.takes(value)) else { continue };
        let message = format!("`{key}` must be {}, not {}", kind.name(), kind_of(value));
        faults.add(|| Fault::new(subject.key_at(key), message, "correct the value").doubtful_if(key != "metadata"));
    }
}
