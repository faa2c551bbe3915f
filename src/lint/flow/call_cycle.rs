use std::collections::BTreeMap;

use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::skill::MAX_CALL_DEPTH;

pub const RULE: Rule = Rule {
    name: "call-cycle",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "`skill_call` steps lead back to the skill itself, or nest deeper than 16 levels.

A run that follows them fails at the limit. Move what the skills share into one that calls neither.",
};

/// The skills that are this many calls away, each with one that calls it.
type Level<'a> = BTreeMap<&'a str, &'a str>;

fn check(subject: &Subject, faults: &mut Faults) {
    let own = subject.skill.name.as_str();
    let mut levels: Vec<Level> = vec![subject.steps().filter_map(|step| Some((step.callee()?, own))).collect()];
    while let Some(last) = levels.last().filter(|last| !last.is_empty()) {
        if last.contains_key(own) {
            let chain = chain_to(own, &levels);
            let message = format!("this call leads back to the skill itself: {}", chain.join(" → "));
            return faults.add(|| fault(subject, &chain, message));
        }
        if levels.len() > MAX_CALL_DEPTH {
            let chain = chain_to(last.keys().next().unwrap_or(&own), &levels);
            // A cycle further down is reported on the skills that form it.
            if (1..chain.len()).all(|end| !chain[..end].contains(&chain[end])) {
                let message = format!("calls nest past the limit of {MAX_CALL_DEPTH} levels: {}", chain.join(" → "));
                faults.add(|| fault(subject, &chain, message));
            }
            return;
        }
        let callers = last.keys().filter_map(|name| subject.resolve(name));
        levels.push(callers.flat_map(|skill| skill.callees().map(|callee| (callee, skill.name.as_str()))).collect());
    }
}

fn chain_to<'a>(end: &'a str, levels: &[Level<'a>]) -> Vec<&'a str> {
    let mut chain = vec![end];
    for level in levels.iter().rev() {
        chain.extend(chain.last().and_then(|callee| level.get(callee)));
    }
    chain.reverse();
    chain
}

fn fault(subject: &Subject, chain: &[&str], message: String) -> Fault {
    let step = subject.steps().find(|step| step.callee() == chain.get(1).copied());
    let at = step.map_or_else(|| subject.at("/steps"), |step| subject.skill.locate(&step.at.key("skill")));
    Fault::new(at, message, "remove one of these calls")
}
