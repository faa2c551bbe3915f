//! The tools that each skill can reach, by its own steps or through `skill_call`.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::library::View;
use crate::skill::flow::Flow;
use crate::skill::{MAX_CALL_DEPTH, Skill};

pub(super) struct CallGraph<'a> {
    /// Sorted by name. A skill's number is its position here.
    pub callers: Vec<Caller<'a>>,
}

pub(super) struct Caller<'a> {
    pub skill: &'a Skill,
    pub flow: Flow<'a>,
    /// For each tool, the sites that lead to it, in order.
    pub tools: BTreeMap<&'a str, Vec<usize>>,
    /// How many levels of `skill_call` lie below it.
    /// `None` for a cycle or too deep a chain, which is not followed: lint reports it.
    pub height: Option<usize>,
}

impl<'a> Caller<'a> {
    /// With the tools of its own steps only.
    fn of(skill: &'a Skill) -> Self {
        let flow = Flow::of(skill);
        let mut tools = BTreeMap::<_, Vec<_>>::new();
        for (at, site) in flow.sites.iter().enumerate().filter(|(_, site)| site.reachable) {
            if let Some(tool) = site.step.tool() {
                tools.entry(tool).or_default().push(at);
            }
        }
        Self { skill, flow, tools, height: None }
    }
}

impl<'a> CallGraph<'a> {
    pub fn of(view: &'a View) -> Self {
        let mut calls = Self { callers: view.skills().par_iter().map(|skill| Caller::of(skill)).collect() };
        let mut waiting: Vec<_> = (0..calls.callers.len()).collect();
        for height in 0..=MAX_CALL_DEPTH {
            let (ready, still_waiting): (Vec<_>, Vec<_>) =
                waiting.into_iter().partition(|&number| calls.callees_are_done(number));
            for number in ready {
                calls.add_tools_of_callees(number);
                calls.callers[number].height = Some(height);
            }
            waiting = still_waiting;
        }
        calls
    }

    fn callees_are_done(&self, number: usize) -> bool {
        self.callees(number).all(|(_, callee)| self.callers[callee].height.is_some())
    }

    fn add_tools_of_callees(&mut self, number: usize) {
        let mut tools = std::mem::take(&mut self.callers[number].tools);
        for (at, callee) in self.callees(number) {
            for &tool in self.callers[callee].tools.keys() {
                tools.entry(tool).or_default().push(at);
            }
        }
        for sites in tools.values_mut() {
            sites.sort_unstable();
        }
        self.callers[number].tools = tools;
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        self.callers.binary_search_by(|caller| caller.skill.name.as_str().cmp(name)).ok()
    }

    /// Each reachable `skill_call` of a skill: its site, and the skill that it runs.
    pub fn callees(&self, number: usize) -> impl Iterator<Item = (usize, usize)> {
        let sites = self.callers[number].flow.sites.iter().enumerate().filter(|(_, site)| site.reachable);
        sites.filter_map(|(at, site)| Some((at, self.number(site.step.callee()?)?)))
    }
}
