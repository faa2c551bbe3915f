//! The routes to a tool: where its steps stand in the flows, and in the flows that run those.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use super::Policy;
use crate::skill::{MAX_CALL_DEPTH, Place, Skill, Step};

/// The branches, loops and skill calls that a run must go into, outermost first, and then the step itself.
#[derive(Debug, Clone)]
pub struct Route<'a> {
    /// Where the run begins.
    pub skill: &'a Skill,
    pub steps: Vec<&'a Step>,
    pub target: Place<'a>,
    skill_calls: usize,
}

impl Policy {
    /// Shortest first.
    pub(super) fn routes_to<'a>(&'a self, tool: &str) -> impl Iterator<Item = Route<'a>> + use<'a> {
        let mut waiting = VecDeque::new();
        for skill in self.naming.get(tool).into_iter().flatten() {
            for (step, steps) in ways_in(&skill.steps, &|step| step.tool() == Some(tool)) {
                waiting.push_back(Route { skill, steps, target: Place { skill, step }, skill_calls: 0 });
            }
        }
        std::iter::from_fn(move || {
            let route = waiting.pop_front()?;
            if route.skill_calls < MAX_CALL_DEPTH {
                waiting.extend(self.routes_through_callers(&route));
            }
            Some(route)
        })
    }

    /// Whether the skill has a step for the tool, or runs a skill that does.
    pub(super) fn reaches(&self, skill: &Skill, tool: &str) -> bool {
        let mut seen = HashSet::from([skill.name.as_str()]);
        let mut waiting = vec![skill];
        while let Some(skill) = waiting.pop() {
            if skill.step_calling(tool).is_some() {
                return true;
            }
            let new_callees = skill.callees().filter(|name| seen.insert(name));
            waiting.extend(new_callees.filter_map(|name| self.skills.get(name)).map(Arc::as_ref));
        }
        false
    }

    fn routes_through_callers<'a>(&'a self, route: &Route<'a>) -> Vec<Route<'a>> {
        let mut routes = Vec::new();
        for skill in self.callers.get(&route.skill.name).into_iter().flatten() {
            for (_, mut steps) in ways_in(&skill.steps, &|step| step.callee() == Some(&route.skill.name)) {
                steps.extend(&route.steps);
                routes.push(Route { skill, steps, target: route.target, skill_calls: route.skill_calls + 1 });
            }
        }
        routes
    }
}

/// Each wanted step, and the steps down to it, itself included.
fn ways_in<'a>(steps: &'a [Step], is_wanted: &dyn Fn(&Step) -> bool) -> Vec<(&'a Step, Vec<&'a Step>)> {
    let mut found = Vec::new();
    for step in steps {
        if is_wanted(step) {
            found.push((step, vec![step]));
        }
        for block in step.action.blocks() {
            for (wanted, mut way) in ways_in(block, is_wanted) {
                way.insert(0, step);
                found.push((wanted, way));
            }
        }
    }
    found
}
