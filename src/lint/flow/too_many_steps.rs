use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "too-many-steps",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: "A skill has more than 10 steps, counting those inside branches and loops.

Models follow a long procedure less reliably, and it takes many scenarios to cover. Move a stretch that stands on its
own into another skill, and run it with `skill_call`.",
};

pub const MOST_STEPS: usize = 10;

fn check(subject: &Subject, faults: &mut Faults) {
    let number = subject.flow.sites.len();
    if number <= MOST_STEPS {
        return;
    }
    let steps = &subject.skill.steps;
    let hint = match steps.get(steps.len() / 2) {
        Some(middle) if steps.len() > 1 => {
            format!("split it: {} and what follows could be a skill of their own", middle.label())
        }
        _ => "split it: the steps inside it could be a skill of their own".into(),
    };
    let at = subject.skill.document.locate_key(&"/steps".into());
    faults.add(|| Fault::new(at, format!("{number} steps are more than {MOST_STEPS}"), hint));
}
