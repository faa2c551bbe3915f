//! One skill calls A before B, and another B before A.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::calls::{Caller, Calls};
use super::claims::{Certainty, Claim};
use super::{Conflict, Kind, names, sorted};
use crate::library::Tools;
use crate::library::tools::has_side_effects;
use crate::report::Severity;
use crate::report::phrase::quote;
use crate::skill::Step;

/// A skill, and its step that makes the first of the two calls.
type Witness<'a> = (usize, &'a Step);

/// Skills that meet are all reported. Of the rest, each that has the rarer order is set against one that has the usual.
pub(super) fn find(calls: &Calls, claims: &[Claim], catalogue: Option<&Tools>) -> Vec<Conflict> {
    let meetings = meetings(calls, claims);
    let mut conflicts = Vec::new();
    let mut reported = HashSet::new();
    for ([a, b], candidates) in disputed(calls) {
        let witnesses = |skills: &[usize], first, second| -> BTreeMap<usize, &Step> {
            skills.iter().filter_map(|&skill| Some((skill, leads(&calls.0[skill], first, second)?))).collect()
        };
        let mut sides = [(witnesses(&candidates[0], a, b), [a, b]), (witnesses(&candidates[1], b, a), [b, a])];
        sides.sort_by_key(|(skills, _)| skills.len());
        let [(rare, order), (usual, _)] = sides;
        let has_effects = order.iter().any(|tool| has_side_effects(catalogue, tool));
        for (&skill, &step) in &rare {
            let met =
                meetings[skill].iter().filter_map(|(other, how)| Some(((*other, *usual.get(other)?), Some(*how))));
            let mut others: Vec<(Witness, _)> = met.collect();
            if others.is_empty() {
                others.extend(
                    usual.iter().find(|(other, _)| **other != skill).map(|(&other, &step)| ((other, step), None)),
                );
            }
            for (other, how) in others {
                let severity =
                    how.map_or(if has_effects { Severity::Warning } else { Severity::Note }, |_| Severity::Error);
                if reported.insert((sorted([skill, other.0]), severity)) {
                    conflicts.push(conflict(
                        calls,
                        [(skill, step), other],
                        order,
                        severity,
                        how,
                        [rare.len(), usual.len()],
                    ));
                }
            }
        }
    }
    conflicts
}

/// The pairs of tools that are written in both orders, with the skills that may have each.
fn disputed<'a>(calls: &Calls<'a>) -> BTreeMap<[&'a str; 2], [Vec<usize>; 2]> {
    let mut users = HashMap::<&str, usize>::new();
    calls.0.iter().flat_map(|caller| caller.tools.keys()).for_each(|tool| *users.entry(tool).or_default() += 1);
    let mut orders = HashMap::<_, [Vec<usize>; 2]>::new();
    for (number, caller) in calls.0.iter().enumerate() {
        let shared: Vec<_> = caller.tools.iter().filter(|(tool, _)| users[**tool] > 1).collect();
        for (at, &(&a, sites_a)) in shared.iter().enumerate() {
            for &(&b, sites_b) in &shared[at + 1..] {
                let sides = orders.entry([a, b]).or_default();
                sides[0].extend((sites_a.first() < sites_b.last()).then_some(number));
                sides[1].extend((sites_b.first() < sites_a.last()).then_some(number));
            }
        }
    }
    orders.into_iter().filter(|(_, sides)| sides.iter().all(|skills| !skills.is_empty())).collect()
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
fn meetings(calls: &Calls, claims: &[Claim]) -> Vec<BTreeMap<usize, &'static str>> {
    let mut meetings = vec![BTreeMap::new(); calls.0.len()];
    let mut meet = |a: usize, b: usize, how| {
        if a != b {
            meetings[a].entry(b).or_insert(how);
            meetings[b].entry(a).or_insert(how);
        }
    };
    for (number, caller) in calls.0.iter().enumerate() {
        let mut below = BTreeSet::new();
        let mut pending = vec![number];
        while let Some(skill) = pending.pop() {
            let callees = calls.callees(skill).map(|(_, callee)| callee).filter(|&callee| below.insert(callee));
            for callee in callees {
                if caller.height.is_some() {
                    pending.push(callee);
                }
            }
        }
        below.into_iter().for_each(|callee| meet(number, callee, "one runs the other"));
        let next = caller.skill.next_skills.iter().filter_map(|name| calls.number(name));
        next.for_each(|next| meet(number, next, "one is in the other's `next_skills`"));
        if caller.skill.persistent && caller.tools.len() > 1 {
            (0..calls.0.len()).for_each(|other| meet(number, other, "one is always loaded"));
        }
    }
    for claim in claims.iter().filter(|claim| claim.certainty != Certainty::Separated) {
        if let [Some(a), Some(b)] = claim.skills.map(|skill| calls.number(&skill.name)) {
            meet(a, b, "they claim the same inputs");
        }
    }
    meetings
}

fn conflict(
    calls: &Calls,
    sides: [Witness; 2],
    order: [&str; 2],
    severity: Severity,
    meeting: Option<&str>,
    [rare, usual]: [usize; 2],
) -> Conflict {
    let skills = sides.map(|(skill, _)| calls.0[skill].skill);
    let ([first, second], [a, b]) = (order.map(quote), skills.map(|skill| quote(&skill.name)));
    let allies = if usual > 1 { format!(" and {} more", usual - 1) } else { String::new() };
    let evidence = format!("{a} calls {first} before {second}; in {b}{allies}, {second} comes before {first}");
    Conflict {
        kind: Kind::FlowOrder,
        severity,
        skills: names(skills),
        score: if meeting.is_some() { 1.0 } else { usual as f64 / (rare + usual) as f64 },
        message: meeting.map_or_else(|| evidence.clone(), |how| format!("{evidence}; an agent gets both, since {how}")),
        evidence,
        hint: "use one order in both, or accept the pair under `conflicts.accept` if both are right".into(),
        locations: [0, 1].map(|side| skills[side].locate(&sides[side].1.at)),
    }
}
