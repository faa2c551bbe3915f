//! One skill calls A before B, and another B before A.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::calls::{CallGraph, Caller};
use super::claims::{Certainty, Claim};
use super::{Conflict, ConflictKind, names, sorted};
use crate::library::Tools;
use crate::library::tools::has_side_effects;
use crate::report::Severity;
use crate::report::phrase::quote;
use crate::skill::Step;

/// A skill, and its step that makes the first of the two calls.
#[derive(Clone, Copy)]
struct Witness<'a> {
    skill: usize,
    step: &'a Step,
}

/// A skill that has the usual order, set against one that has the rarer order.
struct Opponent<'a> {
    witness: Witness<'a>,
    /// Why the two can be loaded together, if they can.
    meeting: Option<&'static str>,
}

/// For a pair of tools, the skills that may call them in that order, and those that may call them the other way round.
#[derive(Default)]
struct Suspects {
    forward: Vec<usize>,
    backward: Vec<usize>,
}

/// Two tools, and the skills that do call them in each order, each with its step that makes the first call.
struct Dispute<'a> {
    rare_order: [&'a str; 2],
    rare: BTreeMap<usize, &'a Step>,
    usual: BTreeMap<usize, &'a Step>,
}

/// Every pair of skills that can be loaded together is reported.
/// Any other skill that has the rarer order is set against just one that has the usual order.
pub(super) fn find(calls: &CallGraph, claims: &[Claim], catalogue: Option<&Tools>) -> Vec<Conflict> {
    let meetings = meetings(calls, claims);
    let mut conflicts = Vec::new();
    let mut reported = HashSet::new();
    for (tools, suspects) in disputed(calls) {
        let dispute = Dispute::of(calls, tools, &suspects);
        let has_effects = dispute.rare_order.iter().any(|tool| has_side_effects(catalogue, tool));
        for (&skill, &step) in &dispute.rare {
            for opponent in dispute.opponents(skill, &meetings[skill]) {
                let severity = match opponent.meeting {
                    Some(_) => Severity::Error,
                    None if has_effects => Severity::Warning,
                    None => Severity::Note,
                };
                if reported.insert((sorted([skill, opponent.witness.skill]), severity)) {
                    conflicts.push(dispute.conflict(calls, Witness { skill, step }, &opponent, severity));
                }
            }
        }
    }
    conflicts
}

/// The pairs of tools that are written in both orders, with the skills that may have each.
fn disputed<'a>(calls: &CallGraph<'a>) -> BTreeMap<[&'a str; 2], Suspects> {
    let mut users = HashMap::<&str, usize>::new();
    for &tool in calls.callers.iter().flat_map(|caller| caller.tools.keys()) {
        *users.entry(tool).or_default() += 1;
    }
    let mut orders = HashMap::<_, Suspects>::new();
    for (number, caller) in calls.callers.iter().enumerate() {
        let shared: Vec<_> = caller.tools.iter().filter(|(tool, _)| users[**tool] > 1).collect();
        for (at, &(&a, sites_a)) in shared.iter().enumerate() {
            for &(&b, sites_b) in &shared[at + 1..] {
                let suspects = orders.entry([a, b]).or_default();
                if sites_a.first() < sites_b.last() {
                    suspects.forward.push(number);
                }
                if sites_b.first() < sites_a.last() {
                    suspects.backward.push(number);
                }
            }
        }
    }
    orders.into_iter().filter(|(_, suspects)| !suspects.forward.is_empty() && !suspects.backward.is_empty()).collect()
}

impl<'a> Dispute<'a> {
    fn of(calls: &CallGraph<'a>, [a, b]: [&'a str; 2], suspects: &Suspects) -> Self {
        let witnesses = |skills: &[usize], first, second| -> BTreeMap<usize, &'a Step> {
            skills.iter().filter_map(|&skill| Some((skill, leads(&calls.callers[skill], first, second)?))).collect()
        };
        let forward = witnesses(&suspects.forward, a, b);
        let backward = witnesses(&suspects.backward, b, a);
        if forward.len() <= backward.len() {
            Self { rare_order: [a, b], rare: forward, usual: backward }
        } else {
            Self { rare_order: [b, a], rare: backward, usual: forward }
        }
    }

    /// The skills of the usual order that this skill meets. If it meets none, the first other skill of that order.
    fn opponents(&self, skill: usize, meetings: &BTreeMap<usize, &'static str>) -> Vec<Opponent<'a>> {
        let mut opponents = Vec::new();
        for (&other, &how) in meetings {
            if let Some(&step) = self.usual.get(&other) {
                opponents.push(Opponent { witness: Witness { skill: other, step }, meeting: Some(how) });
            }
        }
        if opponents.is_empty()
            && let Some((&other, &step)) = self.usual.iter().find(|(other, _)| **other != skill)
        {
            opponents.push(Opponent { witness: Witness { skill: other, step }, meeting: None });
        }
        opponents
    }

    fn conflict(&self, calls: &CallGraph, witness: Witness, opponent: &Opponent, severity: Severity) -> Conflict {
        let sides = [witness, opponent.witness];
        let skills = sides.map(|side| calls.callers[side.skill].skill);
        let [first, second] = self.rare_order.map(quote);
        let [a, b] = skills.map(|skill| quote(&skill.name));
        let usual = self.usual.len();
        let allies = if usual > 1 { format!(" and {} more", usual - 1) } else { String::new() };
        let evidence = format!("{a} calls {first} before {second}; in {b}{allies}, {second} comes before {first}");
        let (score, message) = match opponent.meeting {
            Some(how) => (1.0, format!("{evidence}; an agent gets both, since {how}")),
            None => (usual as f64 / (self.rare.len() + usual) as f64, evidence.clone()),
        };
        Conflict {
            kind: ConflictKind::FlowOrder,
            severity,
            skills: names(skills),
            score,
            message,
            evidence,
            hint: "use one order in both, or accept the pair under `conflicts.accept` if both are right".into(),
            locations: sides.map(|side| calls.callers[side.skill].skill.locate(&side.step.at)),
        }
    }
}

/// A step that calls `first` on a real path to `second`. Calling a tool again, as in read, write, read, is no new order,
/// and nor is the next round of a loop.
fn leads<'a>(caller: &Caller<'a>, first: &str, second: &str) -> Option<&'a Step> {
    // An order within a called skill is that skill's own.
    let only = |tool, other| {
        let sites = caller.tools[tool].iter().filter(move |at| caller.tools[other].binary_search(at).is_err());
        sites.map(|&at| &caller.flow.sites[at])
    };
    let seconds = only(second, first);
    let mut firsts = only(first, second)
        .filter(|site| !seconds.clone().any(|earlier| caller.flow.can_precede_in_one_round(earlier, site)));
    firsts
        .find(|site| seconds.clone().any(|later| caller.flow.can_precede_in_one_round(site, later)))
        .map(|site| site.step)
}

/// For each skill, those that can be loaded with it, and why.
fn meetings(calls: &CallGraph, claims: &[Claim]) -> Vec<BTreeMap<usize, &'static str>> {
    let mut meetings = vec![BTreeMap::new(); calls.callers.len()];
    let mut meet = |a: usize, b: usize, how| {
        if a != b {
            meetings[a].entry(b).or_insert(how);
            meetings[b].entry(a).or_insert(how);
        }
    };
    for (number, caller) in calls.callers.iter().enumerate() {
        for callee in skills_run_by(calls, number) {
            meet(number, callee, "one runs the other");
        }
        for next in caller.skill.next_skills.iter().filter_map(|name| calls.number(name)) {
            meet(number, next, "one is in the other's `next_skills`");
        }
        if caller.skill.persistent && caller.tools.len() > 1 {
            for other in 0..calls.callers.len() {
                meet(number, other, "one is always loaded");
            }
        }
    }
    for claim in claims.iter().filter(|claim| claim.certainty != Certainty::Separated) {
        if let [Some(a), Some(b)] = claim.skills.map(|skill| calls.number(&skill.name)) {
            meet(a, b, "they claim the same inputs");
        }
    }
    meetings
}

/// The skills that one runs, at any depth. Above a cycle or too deep a chain, only those that it runs directly.
fn skills_run_by(calls: &CallGraph, number: usize) -> BTreeSet<usize> {
    let goes_deeper = calls.callers[number].height.is_some();
    let mut below = BTreeSet::new();
    let mut pending = vec![number];
    while let Some(skill) = pending.pop() {
        for (_, callee) in calls.callees(skill) {
            let is_new = below.insert(callee);
            if is_new && goes_deeper {
                pending.push(callee);
            }
        }
    }
    below
}
