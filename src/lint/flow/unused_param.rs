use std::collections::HashSet;

use crate::document::Pointer;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::report::phrase::quote;

pub const RULE: Rule = Rule {
    name: "unused-param",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: "Nothing reads a param.

Whoever changes it will believe that they changed the skill. Use it as `params.x` or `{{params.x}}`, or remove it.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let params = &subject.skill.params;
    let expressions = subject.expressions.iter().copied().chain(&subject.prose_expressions);
    if params.is_empty() || subject.expressions.iter().any(|expression| expression.tree.is_err()) {
        return;
    }
    let reads = expressions.flat_map(|expression| expression.variables()).filter(|read| read.name == "params");
    // `params` alone, or `params[key]`, may read any of them.
    let Some(used) = reads.map(|read| read.field()).collect::<Option<HashSet<_>>>() else { return };
    for name in params.keys().filter(|name| !used.contains(name.as_str())) {
        faults.add(|| {
            let param = Pointer::from("/params").key(name);
            let at = subject.skill.document_at(&param).locate_key(&param);
            Fault::new(at, format!("nothing reads the param {}", quote(name)), "use it, or remove it")
        });
    }
}
