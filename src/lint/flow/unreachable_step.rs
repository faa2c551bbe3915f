use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::skill::flow::{Flow, RECENT, Site};

pub const RULE: Rule = Rule {
    name: "unreachable-step",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "No run can perform a step.

It is an error when every path has ended before the step, in a `reply` with an `outcome`. It is a warning when the
conditions on the way to the step cannot all hold, as with `amount > 500` inside `amount <= 100`.",
};

/// In bytes. Weighing a condition costs the square of its length.
const LONGEST_WEIGHED: usize = 256;

fn check(subject: &Subject, faults: &mut Faults) {
    let mut in_dead_stretch = false;
    for site in &subject.flow.sites {
        let dead = !site.reachable || contradicts_itself(&subject.flow, site);
        if dead && !in_dead_stretch {
            let (why, hint) = if site.reachable {
                ("the conditions that lead to it cannot all hold", "correct the conditions, or remove the step")
            } else {
                ("every path ends before it", "remove it, or the `outcome` of the reply before it")
            };
            let message = format!("{} never runs: {why}", site.step.label());
            faults.add(|| Fault::new(subject.skill.locate(&site.step.at), message, hint).doubtful_if(site.reachable));
        }
        in_dead_stretch = dead;
    }
}

/// Whether the conditions on the way to a step cannot all hold. Only the newest can bring a new contradiction. To do
/// so it must be a constant, or test a variable that is tested more than once.
fn contradicts_itself(flow: &Flow, site: &Site) -> bool {
    let facts = || flow.facts(site).take(RECENT).filter(|fact| fact.condition.text.len() <= LONGEST_WEIGHED);
    let Some(newest) = facts().next() else { return false };
    let own: Vec<_> = newest.condition.variables().collect();
    let tested_twice = |variable| own.iter().filter(|other| **other == variable).count() > 1;
    let tested_before =
        || facts().skip(1).flat_map(|fact| fact.condition.variables()).any(|variable| own.contains(&variable));
    (own.is_empty() || own.iter().copied().any(tested_twice) || tested_before()) && !flow.possible(facts())
}
