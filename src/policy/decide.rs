//! Decides a call: tries each route to its tool, and keeps the path that comes nearest to permitting it.

use std::collections::BTreeSet;

use serde_json::Map;

use super::names::Horizon;
use super::route::Route;
use super::settle::{PathVerdict, false_constraints, settle_constraints};
use super::walk::nearest_path;
use super::{CallCase, Decision, Objection, Verdict};
use crate::skill::{Action, Expression, Place, StepRef};

/// How many of a flow's latest side effects a call may be the sequel to.
const MAX_PASSES_UNDER_WAY: usize = 4;

impl<'a> CallCase<'a> {
    pub fn decide(&self) -> Decision {
        let has_side_effects = self.policy.has_side_effects(self.tool);
        let mut routes = self.policy.routes_to(self.tool).peekable();
        let decision = match routes.peek().map(|route| route.target) {
            Some(target) if has_side_effects => self.decide_by_routes(routes, target),
            _ => Decision::new(self.binding_objections(), None),
        };
        decision.with(self.objections_of_flows_in_use(has_side_effects))
    }

    /// If no path gives a verdict, the objection is placed at `first_target`.
    fn decide_by_routes(&self, routes: impl Iterator<Item = Route<'a>>, first_target: Place) -> Decision {
        // A search that gave up may have missed a better path, so only an allow or an ask from it counts.
        if let Some(nearest) = self.nearest(routes)
            && (nearest.verdict <= Verdict::Ask || !self.has_given_up())
        {
            return nearest.into_decision();
        }

        let (verdict, message) = if self.has_given_up() {
            (Verdict::Unknown, "the flow has too many paths to try. Split it, or shorten its lists.")
        } else {
            (Verdict::Deny, "no run of the flow comes to this call. Tell the user that it can't be done.")
        };
        let mut objections = self.binding_objections();
        objections.push(Objection::by_step(verdict, first_target, message.into()));
        Decision::new(objections, None)
    }

    fn nearest(&self, routes: impl Iterator<Item = Route<'a>>) -> Option<PathVerdict> {
        let mut nearest: Option<PathVerdict> = None;
        for route in routes {
            let mut finding = nearest_path(self, &route, Horizon::default());
            if finding.as_ref().is_none_or(|finding| finding.verdict > Verdict::Ask) {
                finding = self.as_a_sequel(&route).or(finding);
            }
            if let Some(finding) = finding
                && nearest.as_ref().is_none_or(|nearest| finding.is_nearer_than(nearest))
            {
                nearest = Some(finding);
            }
            if self.has_given_up() || nearest.as_ref().is_some_and(|nearest| nearest.verdict == Verdict::Allow) {
                break;
            }
        }
        nearest
    }

    /// Tries the call as a later step of a pass through the flow that is already under way. The earlier calls of that
    /// pass may have changed what its guards read.
    fn as_a_sequel(&self, route: &Route<'a>) -> Option<PathVerdict> {
        let starts = self.starts_of_passes(route).into_iter();
        let mut findings = starts.filter_map(|since| nearest_path(self, route, Horizon::at(Some(since))));
        findings.find(|finding| finding.verdict <= Verdict::Ask)
    }

    /// The calls with which such a pass may have begun: a side effect, or a lookup that the flow counts with `calls()`.
    fn starts_of_passes(&self, route: &Route<'a>) -> Vec<usize> {
        let history = &self.session.history;
        let mut starts = Vec::new();
        for &number in history.licensed_by(&route.skill.name).iter().rev().take(MAX_PASSES_UNDER_WAY) {
            let call = &history.calls()[number];
            let since = call.licence.as_ref().and_then(|licence| licence.since).unwrap_or(number);
            if !starts.contains(&since) && may_follow(call.step.as_ref(), route) {
                starts.push(since);
            }
        }
        let counted: BTreeSet<_> = route.skill.expressions().flat_map(Expression::tools_read).collect();
        for tool in counted {
            if !self.policy.has_side_effects(tool) && self.policy.reaches(route.skill, tool) {
                starts.extend(history.matching(tool, &Map::new()).take(MAX_PASSES_UNDER_WAY).map(|(number, _)| number));
            }
        }
        starts
    }

    fn binding_objections(&self) -> Vec<Objection> {
        self.binding.iter().flat_map(|skill| settle_constraints(self, skill)).collect()
    }

    /// No walk comes to a tool that only reads, or to one that the flow has no step for. The flow's constraints on such
    /// a tool still bind while the session uses the skill. They are checked against the context and the earlier calls.
    fn objections_of_flows_in_use(&self, has_side_effects: bool) -> Vec<Objection> {
        let mut objections = Vec::new();
        for skill in self.policy.constraining(self.tool) {
            let is_walked = has_side_effects && self.policy.reaches(skill, self.tool);
            let is_binding = self.binding.iter().any(|binding| binding.name == skill.name);
            if self.session.skills_in_use.contains(&skill.name) && !is_walked && !is_binding {
                objections.extend(false_constraints(self, skill));
            }
        }
        objections
    }
}

/// A step follows itself only in a loop.
fn may_follow(earlier: Option<&StepRef>, route: &Route) -> bool {
    let is_in_loop = route.steps.iter().any(|step| matches!(step.action, Action::ForEach { .. }));
    is_in_loop || earlier != Some(&route.target.reference())
}
