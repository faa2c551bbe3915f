//! Sets a skill's failures against its successes, one possible change at a time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::Run;
use super::change::Change;
use super::facts::Rule;
use crate::skill::{Action, Skill};

/// Of the skill's tools, and of the others that its runs call: the most frequent so many are tried.
const MAX_TOOLS: usize = 20;

/// Every change to try, chosen without a look at any outcome. Of two that fit alike, the earlier says more.
pub fn changes<'a>(skill: &'a Skill, runs: &[&'a Run]) -> Vec<Change<'a>> {
    let mut uses = BTreeMap::<&str, usize>::new();
    for run in runs {
        let tools: BTreeSet<_> = run.trace.calls.iter().map(|call| call.tool.as_str()).collect();
        tools.into_iter().for_each(|tool| *uses.entry(tool).or_default() += 1);
    }
    let mut used: Vec<_> = uses.keys().copied().collect();
    used.sort_by_key(|tool| Reverse(uses[tool]));
    let (mut own, mut foreign): (Vec<_>, Vec<_>) =
        used.into_iter().partition(|&tool| skill.step_calling(tool).is_some());
    [&mut own, &mut foreign].into_iter().for_each(|tools| tools.truncate(MAX_TOOLS));

    let pairs = |right: &[&'a str]| own.iter().flat_map(|&a| right.iter().map(move |&b| (a, b))).collect::<Vec<_>>();
    let mut changes: Vec<_> = pairs(&foreign).into_iter().map(|(old, new)| Change::Replace { old, new }).collect();
    changes
        .extend(pairs(&own).into_iter().filter(|(a, b)| a != b).map(|(first, second)| Change::Order { first, second }));
    // A step under a condition is left out by design, and those runs may well be the harder ones.
    let is_unconditional = |tool: &&&str| {
        let mut steps = skill.steps.iter().filter(|step| step.tool() == Some(tool));
        steps.any(|step| step.precondition.is_none() || matches!(step.action, Action::ToolCall { optional: true, .. }))
    };
    for &tool in foreign.iter().chain(own.iter().filter(is_unconditional)) {
        changes.extend(usual_place(tool, &own, runs));
    }
    for &before in &own {
        let rules = Rule::all(runs.iter().filter_map(|run| run.facts.get(before)));
        changes.extend(rules.into_iter().map(|rule| Change::Require { before, rule }));
    }
    changes
}

/// Before the skill's tool that most often follows it, or after the last where none does.
fn usual_place<'a>(tool: &'a str, own: &[&'a str], runs: &[&'a Run]) -> Option<Change<'a>> {
    let mut places = BTreeMap::<(bool, &str), usize>::new();
    for calls in runs.iter().map(|run| &run.trace.calls) {
        let Some(at) = calls.iter().position(|call| call.tool == tool) else { continue };
        let is_own = |call: &&crate::trace::Call| call.tool != tool && own.contains(&call.tool.as_str());
        let next = calls[at..].iter().find(is_own).map(|call| (true, call.tool.as_str()));
        if let Some(place) = next.or_else(|| Some((false, &calls[..at].iter().rfind(is_own)?.tool))) {
            *places.entry(place).or_default() += 1;
        }
    }
    Some(match places.into_iter().max_by_key(|&(_, runs)| runs)?.0 {
        (true, before) => Change::Insert { tool, before },
        (false, after) => Change::Append { tool, after },
    })
}
