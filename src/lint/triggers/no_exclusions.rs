use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::search::Description;

pub const RULE: Rule = Rule {
    name: "no-exclusions",
    severity: Severity::Note,
    check: Check::Skill(check),
    explanation: r#"A JSON or YAML skill does not say what it is not for.

Near misses cause most wrong routing: "what is your refund policy?" is no request for a refund. Add `exclusions`, or a
"Not for …" sentence to the description."#,
};

fn check(subject: &Subject, faults: &mut Faults) {
    let skill = subject.skill;
    let lacks_them = skill.triggers.exclusions.is_empty() && !subject.routes_by_description() && subject.competes();
    if lacks_them && Description::parse(&skill.description).not_for.is_empty() {
        let hint = "add phrases to `triggers.exclusions`, or \"Not for …\" to the description";
        faults.add(|| Fault::new(subject.triggers_at(), "the skill does not say what it is not for", hint));
    }
}
