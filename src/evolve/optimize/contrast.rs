//! Sets a skill's failures against its successes, one possible change at a time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::change::ProposedChange;
use super::facts::FactRule;
use super::run::SampledRun;
use crate::evolve::calls::position;
use crate::skill::{Action, Skill};
use crate::trace::Call;

/// How many of the skill's own tools are tried, and how many of the others that its runs call.
const MAX_TOOLS: usize = 20;

/// Every change to try, chosen without a look at any outcome. Of two that fit alike, the earlier says more.
pub fn changes<'a>(skill: &'a Skill, runs: &[&'a SampledRun]) -> Vec<ProposedChange<'a>> {
    let (mut own, mut foreign): (Vec<_>, Vec<_>) =
        tools_by_use(runs).into_iter().partition(|&tool| skill.step_calling(tool).is_some());
    own.truncate(MAX_TOOLS);
    foreign.truncate(MAX_TOOLS);

    let mut changes = Vec::new();
    for &old in &own {
        changes.extend(foreign.iter().map(|&new| ProposedChange::Replace { old, new }));
    }
    for &first in &own {
        changes.extend(
            own.iter().filter(|&&second| second != first).map(|&second| ProposedChange::Order { first, second }),
        );
    }
    for &tool in foreign.iter().chain(own.iter().filter(|tool| is_unconditional(skill, tool))) {
        changes.extend(usual_place(tool, &own, runs));
    }
    for &before in &own {
        let rules = FactRule::all(runs.iter().filter_map(|run| run.facts.get(before)));
        changes.extend(rules.into_iter().map(|rule| ProposedChange::Require { before, rule }));
    }
    changes
}

/// Those that most runs call come first.
fn tools_by_use<'a>(runs: &[&'a SampledRun]) -> Vec<&'a str> {
    let mut uses = BTreeMap::<&str, usize>::new();
    for run in runs {
        let tools: BTreeSet<_> = run.trace.calls.iter().map(|call| call.tool.as_str()).collect();
        for tool in tools {
            *uses.entry(tool).or_default() += 1;
        }
    }
    let mut tools: Vec<_> = uses.keys().copied().collect();
    tools.sort_by_key(|tool| Reverse(uses[tool]));
    tools
}

/// A step under a condition is left out by design, and the runs that lack it may well be the harder ones.
fn is_unconditional(skill: &Skill, tool: &str) -> bool {
    let mut steps = skill.steps.iter().filter(|step| step.tool() == Some(tool));
    steps.any(|step| step.precondition.is_none() || matches!(step.action, Action::ToolCall { optional: true, .. }))
}

/// Where a call was, beside one of the skill's own tools. Of two that are equally common, the greater is taken.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum CallPlace<'a> {
    After(&'a str),
    Before(&'a str),
}

/// Before the skill's tool that most often follows it, or after the last where none does.
fn usual_place<'a>(tool: &'a str, own: &[&'a str], runs: &[&'a SampledRun]) -> Option<ProposedChange<'a>> {
    let is_own = |call: &&Call| call.tool != tool && own.contains(&call.tool.as_str());
    let mut places = BTreeMap::<CallPlace, usize>::new();
    for run in runs {
        let Some(at) = position(&run.trace, tool) else { continue };
        let (earlier, later) = run.trace.calls.split_at(at);
        if let Some(next) = later.iter().find(is_own) {
            *places.entry(CallPlace::Before(&next.tool)).or_default() += 1;
        } else if let Some(previous) = earlier.iter().rfind(is_own) {
            *places.entry(CallPlace::After(&previous.tool)).or_default() += 1;
        }
    }
    let (usual, _) = places.into_iter().max_by_key(|&(_, runs)| runs)?;
    Some(match usual {
        CallPlace::Before(before) => ProposedChange::Insert { tool, before },
        CallPlace::After(after) => ProposedChange::Append { tool, after },
    })
}
