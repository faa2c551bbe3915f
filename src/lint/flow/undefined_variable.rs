use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::lint::suggestion;
use crate::lint::variables::{Lack, Unset};
use crate::report::Severity;
use crate::report::phrase::quote;

pub const RULE: Rule = Rule {
    name: "undefined-variable",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "A variable is read that nothing has set: it is misspelt, or its step comes later.

Reading an undefined variable fails the run. A skill has `input`, `params`, `context`, its `inputs` and the
`output_key` of each earlier step; a constraint also has `args`.

This is an error once the skill declares `inputs`. Without them the caller may supply any name, so it is a warning. It
is also a warning for a `context.x` outside `inputs`, and where an earlier call with no `output_key` may return a key
of that name, unless the name is close to a known one.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let inputs = subject.skill.inputs.as_deref();
    for Unset { name, expression, lack } in &subject.unset {
        let &Lack::Never { may_be_supplied } = lack else { continue };
        faults.add(|| {
            let at = subject.word_at(&expression.at, name);
            if let Some(setter) = subject.steps().find(|step| step.output_key.as_deref() == Some(name)) {
                let message = format!("{} is read before it is set", quote(name));
                let fault = Fault::new(
                    at,
                    message,
                    format!("{} sets it: that step must come earlier on this path", setter.label()),
                );
                return fault
                    .related([subject.skill.locate(&setter.at.key("output_key"))])
                    .doubtful_if(inputs.is_none());
            }
            let outputs = subject.steps().filter_map(|step| step.output_key.as_deref());
            let known =
                inputs.into_iter().flatten().map(String::as_str).chain(outputs).chain(["input", "params", "context"]);
            let as_param = subject.skill.params.contains_key(*name).then(|| format!("did you mean `params.{name}`?"));
            let meant = as_param.or_else(|| suggestion(name, known));
            let doubtful = inputs.is_none() || (may_be_supplied && meant.is_none());
            let hint =
                meant.unwrap_or_else(|| "list it in `inputs`, or make it the `output_key` of an earlier step".into());
            Fault::new(at, format!("{} is neither an input nor set by a step", quote(name)), hint).doubtful_if(doubtful)
        });
    }
}
