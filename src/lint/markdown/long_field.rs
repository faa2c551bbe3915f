use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "long-field",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "A SKILL.md's `description` is over 1,024 characters, or its `compatibility` over 500.

These are the limits of the specification, and some hosts refuse a skill that is past them. They count characters, not
bytes: 1,024 Chinese characters fit. It is a warning that `description` and `when_to_use` together are over 1,536, where
Claude Code cuts them.",
};

const MOST_LISTED_BY_CLAUDE_CODE: usize = 1536;

fn check(subject: &Subject, faults: &mut Faults) {
    let Some(front) = &subject.skill.front_matter else { return };
    for (key, most) in [("description", 1024), ("compatibility", 500)] {
        let length = front.get(key).and_then(|value| value.as_str()).map_or(0, |text| text.trim().chars().count());
        if length > most {
            let message = format!("`{key}` has {length} characters, and the limit is {most}");
            faults.add(|| Fault::new(subject.key_at(key), message, "move the details into the body").of_extent(length));
        }
    }
    let Some(when_to_use) = &subject.skill.when_to_use else { return };
    let length = subject.skill.description.trim().chars().count() + when_to_use.trim().chars().count();
    if length > MOST_LISTED_BY_CLAUDE_CODE {
        let message = format!(
            "`description` and `when_to_use` have {length} characters, and Claude Code cuts them at {MOST_LISTED_BY_CLAUDE_CODE}"
        );
        let fault = Fault::new(subject.key_at("when_to_use"), message, "move the details into the body");
        faults.add(|| fault.doubtful().of_extent(length));
    }
}
