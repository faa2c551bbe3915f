use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::report::phrase::{list, quote};
use crate::skill::markdown::KEYS;

pub const RULE: Rule = Rule {
    name: "refused-upload",
    severity: Severity::Note,
    check: Check::Skill(check),
    explanation: "claude.ai would refuse a SKILL.md for its name, or for a key that another host defines.

An uploaded skill may not have `claude` or `anthropic` in its name, nor any key but the specification's six. That rules
out Claude Code's own keys, and `version`, which can go under `metadata`. If you upload skills, raise this rule to an
error; if you never do, turn it off.",
};

const RESERVED_WORDS: [&str; 2] = ["claude", "anthropic"];
const SPECIFIED_KEYS: [&str; 6] = ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];

fn check(subject: &Subject, faults: &mut Faults) {
    let Some(front) = &subject.skill.front_matter else { return };
    let name = subject.definition.own_name();
    if let Some(word) = RESERVED_WORDS.iter().find(|word| name.contains(**word)) {
        let message = format!("claude.ai refuses a skill with `{word}` in its name");
        faults.add(|| Fault::new(subject.at("/name"), message, "rename it before you upload it"));
    }
    // The keys that no host knows are left to `foreign-key`.
    let is_a_hosts_own =
        |key: &&String| !SPECIFIED_KEYS.contains(&key.as_str()) && KEYS.iter().any(|(known, _)| known == *key);
    let keys: Vec<_> = front.keys().filter(is_a_hosts_own).collect();
    let Some(first) = keys.first() else { return };
    let message = format!("claude.ai refuses a skill with {}", list(keys.iter().map(|key| quote(key))));
    let hint = "leave such keys out of a copy that you upload";
    faults.add(|| Fault::new(subject.key_at(first), message, hint).of_extent(keys.len()));
}
