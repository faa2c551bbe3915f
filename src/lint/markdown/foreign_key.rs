use crate::document::Pointer;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::report::phrase::{list, quote, shorten};
use crate::skill::markdown::nearest_key;
use crate::skill::sidecar;

pub const RULE: Rule = Rule {
    name: "foreign-key",
    severity: Severity::Note,
    check: Check::Skill(check),
    explanation: "A SKILL.md has keys that neither the specification nor a host that skillbook knows defines.

Hosts pass over them, but the specification's validator refuses them. Keys of your own belong under `metadata`.
`constraints`, `triggers` and skillbook's other fields belong in SKILL.skillbook.yaml, and do nothing here.

| defined by | keys |
|---|---|
| the specification | `name`, `description`, `license`, `compatibility`, `metadata`, `allowed-tools` |
| Claude Code | `when_to_use`, `argument-hint`, `arguments`, `disable-model-invocation`, `user-invocable`, `disallowed-tools`, `model`, `effort`, `context`, `agent`, `background`, `hooks`, `paths`, `shell` |
| Cursor | `paths`, `globs`, `disable-model-invocation`, `icon`, `color` |
| Codex | none of its own: it reads `metadata.short-description` and `agents/openai.yaml` |
| skillbook | `version` |",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let keys = subject.skill.front_matter.iter().flat_map(|front| front.keys());
    let foreign: Vec<_> = keys.filter(|key| nearest_key(key).is_none()).collect();
    let Some(first) = foreign.first() else { return };
    let message = format!("no known host reads {}", shorten(&list(foreign.iter().map(|key| quote(key))), 200));
    let misplaced: Vec<_> = foreign.iter().filter(|key| sidecar::KEYS.contains(&key.as_str())).collect();
    let mut hint = String::from("move keys of your own under `metadata`");
    if !misplaced.is_empty() {
        let keys = list(misplaced.iter().map(|key| quote(key)));
        hint += &format!("; skillbook reads {keys} only from {}", sidecar::FILE_NAME);
    }
    // Not `key_at`, which would give the sidecar's key of the same name.
    faults.add(|| Fault::new(subject.skill.document.locate_key(&Pointer::root().key(first)), message, hint));
}
