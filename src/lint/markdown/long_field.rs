use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "long-field",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "A SKILL.md's `description` is over 1,024 characters, or its `compatibility` over 500.

These are the limits of the specification, and some hosts refuse a skill that is past them. They count characters, not
bytes: 1,024 Chinese characters fit.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let Some(front) = &subject.front_matter else { return };
    for (key, most) in [("description", 1024), ("compatibility", 500)] {
        let length = front.get(key).and_then(|value| value.as_str()).map_or(0, |text| text.trim().chars().count());
        if length > most {
            let message = format!("`{key}` has {length} characters, and the limit is {most}");
            faults.add(|| Fault::new(subject.key_at(key), message, "move the details into the body").of_extent(length));
        }
    }
}
