//! One skill reaches a tool with side effects only behind a check, and another calls it bare.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::calls::{Caller, Calls};
use super::{Conflict, Kind, names};
use crate::document::Pointer;
use crate::library::Tools;
use crate::library::tools::has_side_effects;
use crate::report::Severity;
use crate::report::phrase::quote;
use crate::skill::expression::{Comparison, Node};
use crate::skill::{Action, Argument, Expression, Skill, Step};

/// How many of a tool's guarded users are searched for one that makes the same kind of call.
const COMPARED: usize = 50;

#[derive(Clone, Copy)]
enum Cover<'a> {
    Bare,
    /// Behind a condition that may be a check or a mere option.
    Unclear,
    /// Behind this check, in this skill.
    Checked(&'a Expression, &'a Skill),
}

/// For each tool of a skill, its least covered call.
type Covers<'a> = BTreeMap<&'a str, (Cover<'a>, &'a Step)>;

pub(super) fn find(calls: &Calls, catalogue: Option<&Tools>) -> Vec<Conflict> {
    let mut callees_first: Vec<_> = (0..calls.0.len()).collect();
    callees_first.sort_by_key(|&number| calls.0[number].height.unwrap_or(usize::MAX));
    let mut all = vec![(Covers::new(), None); calls.0.len()];
    for number in callees_first {
        all[number] = covers(calls, number, &all);
    }

    let mut guarded = HashMap::<_, Vec<_>>::new();
    for (caller, (covers, _)) in calls.0.iter().zip(&all) {
        for (tool, &(cover, step)) in covers.iter().filter(|(tool, _)| has_side_effects(catalogue, tool)) {
            if let Cover::Checked(check, home) = cover {
                guarded.entry(*tool).or_default().push((caller.skill, step, check, home));
            }
        }
    }
    let called: HashSet<_> = calls.0.iter().flat_map(|caller| caller.skill.callees()).collect();
    let mut conflicts = Vec::new();
    for (Caller { skill, .. }, (covers, _)) in calls.0.iter().zip(&all) {
        // A skill with no triggers that others call is a subroutine: its callers answer for it.
        if called.contains(&*skill.name) && skill.triggers.keywords.is_empty() && skill.triggers.examples.is_empty() {
            continue;
        }
        for (tool, &(_, bare)) in covers.iter().filter(|(_, (cover, _))| matches!(cover, Cover::Bare)) {
            let Some(others) = guarded.get(tool) else { continue };
            let is_constraint = |check: &Expression| check.at.to_string().starts_with("constraints");
            let alike =
                others.iter().take(COMPARED).find(|(_, step, check, _)| is_constraint(check) || !differ(bare, step));
            let &(other, _, check, home) = alike.unwrap_or(&others[0]);
            let [a, b, tool, test] = [&*skill.name, &other.name, tool, &check.text].map(quote);
            let evidence = format!("{a} calls {tool} with no check; {b} calls it only after checking {test}");
            conflicts.push(Conflict {
                kind: Kind::GuardBypass,
                severity: if alike.is_some() { Severity::Warning } else { Severity::Note },
                skills: names([skill, other]),
                score: if alike.is_some() { 1.0 } else { 0.5 },
                message: if alike.is_some() {
                    evidence.clone()
                } else {
                    format!("{evidence}, but with other arguments")
                },
                evidence,
                hint: format!("add the same check to {a}, or have it run {b} with a `skill_call`"),
                locations: [skill.locate(&bare.at), home.locate(&check.at)],
            });
        }
    }
    conflicts
}

/// A skill's covers, and a check that its callers pass by running it.
fn covers<'a>(
    calls: &Calls<'a>,
    number: usize,
    known: &[(Covers<'a>, Option<Cover<'a>>)],
) -> (Covers<'a>, Option<Cover<'a>>) {
    let Caller { skill, flow, tools, .. } = &calls.0[number];
    let conditions = conditions(skill);
    let callees: BTreeMap<_, _> = calls.callees(number).collect();
    let vetting: Vec<_> =
        callees.iter().filter_map(|(&at, &callee)| Some((&flow.sites[at], known[callee].1?))).collect();
    let mut covers = Covers::new();
    for (&tool, sites) in tools {
        let constraint = skill.constraints.iter().flat_map(|it| &it.check).find(|check| check.covers(tool));
        let cover_of = |at: usize| {
            let site = &flow.sites[at];
            let inside = callees.get(&at).and_then(|&callee| Some(known[callee].0.get(tool)?.0));
            let own = flow.facts(site).map(|fact| conditions[&fact.condition.at]);
            let earlier = vetting.iter().filter(|(call, _)| flow.can_precede(call, site)).map(|&(_, cover)| cover);
            let all =
                constraint.map(|check| Cover::Checked(&check.require, skill)).into_iter().chain(inside).chain(own);
            (strongest(all.chain(earlier)), site.step)
        };
        covers.extend(
            sites.iter().map(|&at| cover_of(at)).min_by_key(|(cover, _)| cover.rank()).map(|least| (tool, least)),
        );
    }
    let stops = flow.sites.iter().filter(|site| site.reachable && can_stop(site.step));
    let own = stops.flat_map(|site| flow.facts(site)).map(|fact| conditions[&fact.condition.at]);
    let vets = strongest(own.chain(vetting.iter().map(|&(_, cover)| cover)));
    (covers, matches!(vets, Cover::Checked(..)).then_some(vets))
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

/// Whether the step can end a run, and with it the caller's, other than as `completed`.
fn can_stop(step: &Step) -> bool {
    let gives_up = matches!(step.action, Action::Reply { outcome: Some(outcome), .. } if outcome != crate::skill::Outcome::Completed);
    gives_up || step.gate.as_ref().is_some_and(|gate| gate.on_fail.is_some())
}

/// What each condition of a skill is worth. A choice by the model only tells what the user wants, and checks nothing.
fn conditions(skill: &Skill) -> HashMap<&Pointer, Cover<'_>> {
    let outputs = |wanted: fn(&Step) -> bool| -> HashSet<_> {
        skill.all_steps().filter(|step| wanted(step)).filter_map(|step| step.output_key.as_deref()).collect()
    };
    let (judged, fetched) =
        (outputs(|it| matches!(it.action, Action::Judge { .. })), outputs(|it| it.tool().or(it.callee()).is_some()));
    let worth = skill.all_steps().filter_map(|step| {
        let condition = step.condition()?;
        let mut nodes = condition.tree.iter().flat_map(Node::descendants);
        let is_threshold = nodes.any(|node| {
            use Comparison::{AtLeast, AtMost, Greater, Less};
            matches!(node, Node::Compare(_, Less | AtMost | Greater | AtLeast, _))
        });
        let cover = if can_stop(step) || is_threshold || condition.variables().any(|it| fetched.contains(&*it.name)) {
            Cover::Checked(condition, skill)
        } else if condition.variables().all(|it| judged.contains(&*it.name)) {
            Cover::Bare
        } else {
            Cover::Unclear
        };
        Some((&condition.at, cover))
    });
    worth.collect()
}

/// Whether two calls give one argument different fixed texts, such as two e-mail templates: then they are different acts.
fn differ(a: &Step, b: &Step) -> bool {
    let (Action::ToolCall { arguments: a, .. }, Action::ToolCall { arguments: b, .. }) = (&a.action, &b.action) else {
        return false;
    };
    a.iter().any(|(name, argument)| match (argument, b.get(name)) {
        (Argument::Literal(a), Some(Argument::Literal(b))) => a.is_string() && a != b,
        _ => false,
    })
}
