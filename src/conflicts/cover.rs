//! What stands between the start of a skill and each tool that it can call.

#![deny(clippy::wildcard_enum_match_arm)]

use std::collections::{BTreeMap, HashMap, HashSet};

use super::calls::{CallGraph, Caller};
use crate::document::Pointer;
use crate::skill::expression::{Comparison, Node};
use crate::skill::flow::{Flow, Site};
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
pub(super) fn of_each_skill<'a>(calls: &CallGraph<'a>) -> Vec<Protection<'a>> {
    let mut callees_first: Vec<_> = (0..calls.callers.len()).collect();
    callees_first.sort_by_key(|&number| calls.callers[number].height.unwrap_or(usize::MAX));
    let mut protections = vec![Protection::default(); calls.callers.len()];
    for number in callees_first {
        protections[number] = protection(calls, number, &protections);
    }
    protections
}

/// `known` has the protection of the skills that this one runs.
fn protection<'a>(calls: &CallGraph<'a>, number: usize, known: &[Protection<'a>]) -> Protection<'a> {
    let checks = SkillChecks::of(calls, number, known);
    let mut tools = BTreeMap::new();
    for (&tool, sites) in &calls.callers[number].tools {
        let by_constraint = checks.by_constraint(tool);
        let covered =
            sites.iter().map(|&at| (checks.cover_of_call(tool, at, by_constraint), checks.flow.sites[at].step));
        if let Some(least) = covered.min_by_key(|(cover, _)| cover.rank()) {
            tools.insert(tool, least);
        }
    }
    Protection { tools, vetting: checks.vetting() }
}

/// All in one skill that may stand before a call.
struct SkillChecks<'c, 'a> {
    skill: &'a Skill,
    flow: &'c Flow<'a>,
    conditions: HashMap<&'a Pointer, Cover<'a>>,
    /// For the site of each `skill_call`, the protection of the skill that it runs.
    callees: BTreeMap<usize, &'c Protection<'a>>,
    /// Each `skill_call` that runs a check, with that check.
    vetting_calls: Vec<(&'c Site<'a>, Cover<'a>)>,
    confirms: Vec<&'c Site<'a>>,
}

impl<'c, 'a> SkillChecks<'c, 'a> {
    fn of(calls: &'c CallGraph<'a>, number: usize, known: &'c [Protection<'a>]) -> Self {
        let Caller { skill, flow, .. } = &calls.callers[number];
        let callees: BTreeMap<_, _> = calls.callees(number).map(|(at, callee)| (at, &known[callee])).collect();
        let vetting_calls =
            callees.iter().filter_map(|(&at, callee)| Some((&flow.sites[at], callee.vetting?))).collect();
        let is_confirm = |site: &&Site| site.reachable && matches!(site.step.action, Action::Confirm { .. });
        let confirms = flow.sites.iter().filter(is_confirm).collect();
        Self { skill, flow, conditions: conditions(skill), callees, vetting_calls, confirms }
    }

    fn by_constraint(&self, tool: &str) -> Option<Cover<'a>> {
        let mut checks = self.skill.constraints.iter().flat_map(|constraint| &constraint.check);
        let check = checks.find(|check| check.covers(tool))?;
        Some(Cover::Checked(Safeguard::Constraint(&check.require), self.skill))
    }

    fn by_conditions(&self, site: &Site) -> impl Iterator<Item = Cover<'a>> {
        self.flow.facts(site).map(move |fact| self.conditions[&fact.condition.at])
    }

    fn by_confirm(&self, step: &'a Step) -> Cover<'a> {
        Cover::Checked(Safeguard::Confirm(step), self.skill)
    }

    /// The strongest cover of the tool's call at one site.
    fn cover_of_call(&self, tool: &str, at: usize, by_constraint: Option<Cover<'a>>) -> Cover<'a> {
        let site = &self.flow.sites[at];
        let in_callee = self.callees.get(&at).and_then(|callee| callee.tools.get(tool)).map(|&(cover, _)| cover);
        // What comes later in a loop does not protect the first round.
        let comes_first = |earlier: &Site| self.flow.can_precede_in_one_round(earlier, site);
        let covers = by_constraint
            .into_iter()
            .chain(in_callee)
            .chain(self.by_conditions(site))
            .chain(site.confirmed_by.map(|step| self.by_confirm(step)))
            .chain(self.vetting_calls.iter().filter(|(call, _)| comes_first(call)).map(|&(_, cover)| cover));
        match strongest(covers) {
            Cover::Bare if self.confirms.iter().any(|confirm| comes_first(confirm)) => Cover::Unclear,
            cover @ (Cover::Bare | Cover::Unclear | Cover::Checked(..)) => cover,
        }
    }

    /// A check that the skill's callers pass by running it.
    fn vetting(&self) -> Option<Cover<'a>> {
        let stops = self.flow.sites.iter().filter(|site| site.reachable && can_stop(site.step));
        let covers = stops
            .flat_map(|site| self.by_conditions(site))
            .chain(self.confirms.iter().map(|site| self.by_confirm(site.step)))
            .chain(self.vetting_calls.iter().map(|&(_, cover)| cover));
        let cover = strongest(covers);
        matches!(cover, Cover::Checked(..)).then_some(cover)
    }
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
    gives_up || step.is_guarded()
}

/// What each condition of a skill is worth. A condition that only reads the user's wishes checks nothing.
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
