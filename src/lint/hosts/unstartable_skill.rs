use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::skill::manual::flag;

pub const RULE: Rule = Rule {
    name: "unstartable-skill",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: "A SKILL.md has both `disable-model-invocation: true` and `user-invocable: false`.

In Claude Code the first keeps the skill from the model and the second from the user, so nobody can start it.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let Some(front) = &subject.skill.front_matter else { return };
    let setting = |key: &str| front.get(key).and_then(flag);
    if setting("disable-model-invocation") == Some(true) && setting("user-invocable") == Some(false) {
        let message = "in Claude Code, neither the model nor the user can start this skill";
        let hint = "remove `user-invocable` or `disable-model-invocation`";
        faults.add(|| Fault::new(subject.key_at("user-invocable"), message, hint));
    }
}
