use serde_json::Value;

use crate::document::kind_of;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::skill::markdown::{KEYS, KeyType};

pub const RULE: Rule = Rule {
    name: "wrong-type",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "A key of a SKILL.md has a value of the wrong type.

A `metadata` that is not a map is an error, since Codex then refuses the skill. For other keys it is a warning.
Values inside `metadata` may be of any type, but Codex refuses a `short-description` that is not text.
`argument-hint: [file]` is a list in YAML, for which Copilot CLI drops the skill.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let Some(front) = &subject.skill.front_matter else { return };
    for (key, kind) in KEYS {
        let Some(value) = front.get(key).filter(|value| !value.is_null() && !kind.takes(value)) else { continue };
        let message = format!("`{key}` must be {}, not {}", kind.name(), kind_of(value));
        let hint =
            if key == "metadata" { "correct the value, or Codex refuses the skill" } else { "correct the value" };
        faults.add(|| Fault::new(subject.key_at(key), message, hint).doubtful_if(key != "metadata"));
    }
    if front.get("argument-hint").is_some_and(Value::is_array) {
        let message = "`argument-hint` is a list, so Copilot CLI drops the skill";
        faults.add(|| Fault::new(subject.key_at("argument-hint"), message, "put the value in quotes").doubtful());
    }
    let short_description = front.get("metadata").and_then(|metadata| metadata.get("short-description"));
    if let Some(value) = short_description.filter(|value| !KeyType::Text.takes(value)) {
        let message = format!("`short-description` is {}, so Codex refuses the skill", kind_of(value));
        faults.add(|| Fault::new(subject.at("/metadata/short-description"), message, "make it text").doubtful());
    }
}
