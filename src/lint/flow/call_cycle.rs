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

/// The skills that are a given number of calls away. Each is mapped to one of its callers.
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
            let has_cycle = (1..chain.len()).any(|end| chain[..end].contains(&chain[end]));
            if !has_cycle {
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
        if let Some(&caller) = chain.last().and_then(|callee| level.get(callee)) {
            chain.push(caller);
        }
    }
    chain.reverse();
    chain
}

fn fault(subject: &Subject, chain: &[&str], message: String) -> Fault {
    let step = subject.steps().find(|step| step.callee() == chain.get(1).copied());
    let at = match step {
        Some(step) => subject.skill.locate(&step.at.key("skill")),
        None => subject.at("/steps"),
    };
    Fault::new(at, message, "remove one of these calls")
}
