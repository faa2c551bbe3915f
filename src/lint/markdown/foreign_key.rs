use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::report::phrase::{list, quote, shorten};
use crate::skill::markdown::nearest_key;

pub const RULE: Rule = Rule {
    name: "foreign-key",
    severity: Severity::Note,
    check: Check::Skill(check),
    explanation: "A SKILL.md has keys that neither the specification nor a host that skillbook knows defines.

Hosts pass over them, but the specification's validator refuses them. Keys of your own belong under `metadata`.

| defined by | keys |
|---|---|
| the specification | `name`, `description`, `license`, `compatibility`, `metadata`, `allowed-tools` |
| Claude Code | `when_to_use`, `argument-hint`, `arguments`, `disable-model-invocation`, `user-invocable`, `disallowed-tools`, `model`, `effort`, `context`, `agent`, `background`, `hooks`, `paths`, `shell` |
| Cursor | `paths`, `globs`, `disable-model-invocation`, `icon`, `color` |
| Codex | none of its own: it reads `metadata.short-description` and `agents/openai.yaml` |
| skillbook | `version` |",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let keys = subject.front_matter.iter().flat_map(|front| front.keys());
    let foreign: Vec<_> = keys.filter(|key| nearest_key(key).is_none()).collect();
    let Some(first) = foreign.first() else { return };
    let message = format!("no known host reads {}", shorten(&list(foreign.iter().map(|key| quote(key))), 200));
    faults.add(|| Fault::new(subject.key_at(first), message, "move keys of your own under `metadata`"));
}
