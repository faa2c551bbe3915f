//! What stands between the start of a skill and each tool that it can call.

#![deny(clippy::wildcard_enum_match_arm)]

use std::collections::{BTreeMap, HashMap, HashSet};

use super::calls::{Caller, Calls};
use crate::document::Pointer;
use crate::skill::expression::{Comparison, Node};
use crate::skill::flow::Site;
use crate::skill::{Action, Expression, ReplyOutcome, Skill, Step};

#[derive(Clone, Copy)]
pub(super) enum Cover<'a> {
    Bare,
    /// Behind a condition that may be a check or a mere option, or a confirm that some paths pass by.
    Unclear,
    /// Behind this safeguard, in this skill.
    Checked(Safeguard<'a>, &'a Skill),
}

#[derive(Clone, Copy)]
pub(super) enum Safeguard<'a> {
    Condition(&'a Expression),
    Constraint(&'a Expression),
    Confirm(&'a Step),
}

#[derive(Clone, Default)]
pub(super) struct Protection<'a> {
    /// For each tool of a skill, its least covered call.
    pub tools: BTreeMap<&'a str, (Cover<'a>, &'a Step)>,
    /// A check that its callers pass by running it.
    vetting: Option<Cover<'a>>,
}

/// In the order of `calls`.
pub(super) fn of_each_skill<'a>(calls: &Calls<'a>) -> Vec<Protection<'a>> {
    let mut callees_first: Vec<_> = (0..calls.0.len()).collect();
    callees_first.sort_by_key(|&number| calls.0[number].height.unwrap_or(usize::MAX));
    let mut protections = vec![Protection::default(); calls.0.len()];
    for number in callees_first {
        protections[number] = protection(calls, number, &protections);
    }
    protections
}

fn protection<'a>(calls: &Calls<'a>, number: usize, known: &[Protection<'a>]) -> Protection<'a> {
    let Caller { skill, flow, tools, .. } = &calls.0[number];
    let conditions = conditions(skill);
    let by_conditions = |site| flow.facts(site).map(|fact| conditions[&fact.condition.at]);
    let by_confirm = |step| Cover::Checked(Safeguard::Confirm(step), skill);
    let callees: BTreeMap<_, _> = calls.callees(number).collect();
    let vetting_calls: Vec<(&Site, Cover)> =
        callees.iter().filter_map(|(&at, &callee)| Some((&flow.sites[at], known[callee].vetting?))).collect();
    let reachable = || flow.sites.iter().filter(|site| site.reachable);
    let confirms: Vec<_> = reachable().filter(|site| matches!(site.step.action, Action::Confirm { .. })).collect();

    let mut protection = Protection::default();
    for (&tool, sites) in tools {
        let constraint = skill.constraints.iter().flat_map(|it| &it.check).find(|check| check.covers(tool));
        let by_constraint = constraint.map(|check| Cover::Checked(Safeguard::Constraint(&check.require), skill));
        let covered = sites.iter().map(|&at| {
            let site = &flow.sites[at];
            let in_callee = callees.get(&at).and_then(|&callee| Some(known[callee].tools.get(tool)?.0));
            // What comes later in a loop does not protect the first round.
            let comes_first = |earlier: &Site| flow.can_precede_in_one_round(earlier, site);
            let covers = by_constraint
                .into_iter()
                .chain(in_callee)
                .chain(by_conditions(site))
                .chain(site.confirmed_by.map(by_confirm))
                .chain(vetting_calls.iter().filter(|(call, _)| comes_first(call)).map(|&(_, cover)| cover));
            match strongest(covers) {
                Cover::Bare if confirms.iter().any(|confirm| comes_first(confirm)) => (Cover::Unclear, site.step),
                cover @ (Cover::Bare | Cover::Unclear | Cover::Checked(..)) => (cover, site.step),
            }
        });
        if let Some(least) = covered.min_by_key(|(cover, _)| cover.rank()) {
            protection.tools.insert(tool, least);
        }
    }
    let stops = reachable().filter(|site| can_stop(site.step)).flat_map(by_conditions);
    let confirmed = confirms.iter().map(|site| by_confirm(site.step));
    let vetting = strongest(stops.chain(confirmed).chain(vetting_calls.iter().map(|&(_, cover)| cover)));
    protection.vetting = matches!(vetting, Cover::Checked(..)).then_some(vetting);
    protection
}

impl Cover<'_> {
    fn rank(self) -> u8 {
        match self {
            Self::Bare => 0,
            Self::Unclear => 1,
            Self::Checked(..) => 2,
        }
    }
}

fn strongest<'a>(covers: impl Iterator<Item = Cover<'a>>) -> Cover<'a> {
    let mut best = Cover::Bare;
    for cover in covers {
        match cover {
            Cover::Checked(..) => return cover,
            Cover::Unclear => best = cover,
            Cover::Bare => {}
        }
    }
    best
}

/// Whether the step's guard or outcome can end a run, and with it the caller's, other than as `completed`.
fn can_stop(step: &Step) -> bool {
    let gives_up =
        matches!(step.action, Action::Reply { outcome: Some(outcome), .. } if outcome != ReplyOutcome::Completed);
    gives_up || step.precondition.as_ref().is_some_and(|precondition| precondition.on_fail.is_some())
}

/// What each condition of a skill is worth. One on what the user wants checks nothing.
fn conditions(skill: &Skill) -> HashMap<&Pointer, Cover<'_>> {
    let origins = Origins::of(skill);
    let mut worth = HashMap::new();
    for step in skill.all_steps() {
        let Some(condition) = step.condition() else { continue };
        let cover = if can_stop(step) || has_threshold(condition) || origins.reads_a_result(condition) {
            Cover::Checked(Safeguard::Condition(condition), skill)
        } else if condition.variables().all(|variable| origins.wishes.contains(variable.name.as_str())) {
            Cover::Bare
        } else {
            Cover::Unclear
        };
        worth.insert(&condition.at, cover);
    }
    worth
}

fn has_threshold(condition: &Expression) -> bool {
    use Comparison::{AtLeast, AtMost, Greater, Less};
    let mut nodes = condition.tree.iter().flat_map(Node::descendants);
    nodes.any(|node| matches!(node, Node::Compare(_, Less | AtMost | Greater | AtLeast, _)))
}

/// A skill's variables, by where their values come from.
#[derive(Default)]
struct Origins<'a> {
    /// From tools and called skills.
    results: HashSet<&'a str>,
    /// From the user, or the model's reading of them.
    wishes: HashSet<&'a str>,
}

impl<'a> Origins<'a> {
    fn of(skill: &'a Skill) -> Self {
        let mut origins = Self::default();
        for step in skill.all_steps() {
            match &step.action {
                Action::ToolCall { .. } | Action::SkillCall { .. } => {
                    origins.results.extend(step.output_key.as_deref())
                }
                Action::Judge { .. } | Action::Ask { .. } => origins.wishes.extend(step.output_key.as_deref()),
                Action::ForEach { items, name, .. } => {
                    if origins.reads_a_result(items) {
                        origins.results.insert(name);
                    }
                }
                Action::Confirm { .. } | Action::Branch { .. } | Action::Reply { .. } => {}
            }
        }
        origins
    }

    fn reads_a_result(&self, expression: &Expression) -> bool {
        expression.variables().any(|variable| self.results.contains(variable.name.as_str()))
    }
}
