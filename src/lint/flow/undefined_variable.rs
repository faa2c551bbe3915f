use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::lint::suggestion;
use crate::report::Severity;
use crate::report::phrase::quote;
use crate::skill::flow::variables::{Lack, Unset, declared, item_name};
use crate::skill::{Action, Expression};

pub const RULE: Rule = Rule {
    name: "undefined-variable",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "A variable is read that nothing has set: it is misspelt, or its step comes later.

Reading an undefined variable fails the run. A skill has `input`, `params`, `context`, its `inputs` and the
`output_key` of each earlier step; a constraint also has `args`. The `as` of a `for_each` exists only inside the loop,
and each round starts without the variables that the last one introduced.

This is an error once the skill declares `inputs`. Without them the caller may supply any name, so it is a warning. It
is also a warning for a `context.x` outside `inputs`, and where an earlier call with no `output_key` may return a key
of that name, unless the name is close to a known one.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    for Unset { name, expression, lack } in &subject.unset {
        match lack {
            Lack::Never { may_be_supplied } => faults.add(|| fault(subject, name, expression, *may_be_supplied)),
            Lack::NotInContext => faults.add(|| {
                let message = format!("{} is set by a step, which does not put it in `context`", quote(name));
                let hint = format!("write `{name}` without `context.`, or list it in `inputs`");
                Fault::new(subject.word_at(&expression.at, name), message, hint).doubtful()
            }),
            Lack::Sometimes { .. } | Lack::InLoop { .. } | Lack::IfCallFails { .. } => {}
        }
    }
}

fn fault(subject: &Subject, name: &str, expression: &Expression, may_be_supplied: bool) -> Fault {
    let skill = subject.skill;
    let at = subject.word_at(&expression.at, name);
    let has_no_inputs = skill.inputs.is_none();
    if let Some(setter) = subject.steps().find(|step| step.output_key.as_deref() == Some(name)) {
        let hint = format!("{} sets it: that step must come earlier on this path", setter.label());
        // A caller may supply the answer to an `ask`.
        let is_asked = matches!(setter.action, Action::Ask { .. });
        return Fault::new(at, format!("{} is read before it is set", quote(name)), hint)
            .related([skill.locate(&setter.at.key("output_key"))])
            .doubtful_if(has_no_inputs || is_asked);
    }
    if let Some(owner) = subject.steps().find(|step| item_name(step) == Some(name)) {
        let hint = format!("it exists only in the steps of {}", owner.label());
        return Fault::new(at, format!("{} is read outside its loop", quote(name)), hint)
            .related([skill.locate(&owner.at.key("as"))])
            .doubtful_if(has_no_inputs);
    }
    let meant = if skill.params.contains_key(name) {
        Some(format!("did you mean `params.{name}`?"))
    } else {
        suggestion(name, declared(skill).chain(["input", "params", "context"]))
    };
    let doubtful = has_no_inputs || (may_be_supplied && meant.is_none());
    let hint = match meant {
        Some(meant) => meant,
        None if subject.is_markdown() => {
            "a SKILL.md has neither: read `args`, `params`, `context` or `result()`".into()
        }
        None => "list it in `inputs`, or make it the `output_key` of an earlier step".into(),
    };
    Fault::new(at, format!("{} is neither an input nor set by a step", quote(name)), hint).doubtful_if(doubtful)
}
