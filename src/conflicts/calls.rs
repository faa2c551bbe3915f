//! The tools that each skill can reach, by its own steps or through `skill_call`.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::library::View;
use crate::skill::flow::Flow;
use crate::skill::{MAX_CALL_DEPTH, Skill};

/// Sorted by name.
pub(super) struct Calls<'a>(pub Vec<Caller<'a>>);

pub(super) struct Caller<'a> {
    pub skill: &'a Skill,
    pub flow: Flow<'a>,
    /// For each tool, the sites that lead to it, in order.
    pub tools: BTreeMap<&'a str, Vec<usize>>,
    /// How many levels of `skill_call` lie below it. A cycle or too deep a chain is for lint to report, and is not followed.
    pub height: Option<usize>,
}

impl<'a> Calls<'a> {
    pub fn of(view: &'a View) -> Self {
        let caller = |skill: &'a Skill| {
            let flow = Flow::of(skill);
            let mut tools = BTreeMap::<_, Vec<_>>::new();
            for (at, site) in flow.sites.iter().enumerate().filter(|(_, site)| site.reachable) {
                site.step.tool().into_iter().for_each(|tool| tools.entry(tool).or_default().push(at));
            }
            Caller { skill, flow, tools, height: None }
        };
        let mut calls = Self(view.skills().par_iter().map(|skill| caller(skill)).collect());
        let mut waiting: Vec<_> = (0..calls.0.len()).collect();
        for height in 0..=MAX_CALL_DEPTH {
            let is_ready = |&number: &usize| calls.callees(number).all(|(_, callee)| calls.0[callee].height.is_some());
            let ready: Vec<_>;
            (ready, waiting) = waiting.into_iter().partition(is_ready);
            for number in ready {
                let mut tools = std::mem::take(&mut calls.0[number].tools);
                for (at, callee) in calls.callees(number) {
                    calls.0[callee].tools.keys().for_each(|tool| tools.entry(tool).or_default().push(at));
                }
                tools.values_mut().for_each(|sites| sites.sort_unstable());
                (calls.0[number].tools, calls.0[number].height) = (tools, Some(height));
            }
        }
        calls
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        self.0.binary_search_by(|caller| caller.skill.name.as_str().cmp(name)).ok()
    }

    /// Each reachable `skill_call` of a skill: its site, and the skill that it runs.
    pub fn callees(&self, number: usize) -> impl Iterator<Item = (usize, usize)> {
        let sites = self.0[number].flow.sites.iter().enumerate().filter(|(_, site)| site.reachable);
        sites.filter_map(|(at, site)| Some((at, self.number(site.step.callee()?)?)))
    }
}
