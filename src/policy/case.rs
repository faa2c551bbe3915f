//! The judging of one call.

use std::cell::Cell;
use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::names::Horizon;
use super::route::Route;
use super::settle::{PathVerdict, false_constraints, settle_constraints};
use super::walk::{MAX_STEPS, nearest_path};
use super::{Decision, Objection, Policy, Session, Situation, Verdict};
use crate::skill::expression::Effort;
use crate::skill::{Action, Expression, Skill, StepRef};

/// How many of a flow's latest side effects a call may be the sequel to.
const MAX_PASSES_UNDER_WAY: usize = 4;

pub struct Case<'a> {
    pub policy: &'a Policy,
    pub session: &'a Session,
    pub tool: &'a str,
    pub args: &'a Map<String, Value>,
    pub args_as_value: Value,
    pub input: Option<Value>,
    pub now: Option<Timestamp>,
    /// The skills whose constraints bind the call whichever flow leads to it.
    pub binding: Vec<&'a Skill>,
    pub effort: Effort,
    steps_left: Cell<usize>,
}

impl<'a> Case<'a> {
    pub fn new(
        policy: &'a Policy,
        session: &'a Session,
        tool: &'a str,
        args: &'a Map<String, Value>,
        now: Option<Timestamp>,
    ) -> Self {
        let binds = |skill: &&Skill| {
            skill.persistent || (skill.steps.is_empty() && session.skills_in_use.contains(&skill.name))
        };
        Self {
            policy,
            session,
            tool,
            args,
            args_as_value: args.clone().into(),
            input: session.input.as_deref().map(Value::from),
            now,
            binding: policy.constraining(tool).filter(binds).collect(),
            effort: Effort::default(),
            steps_left: MAX_STEPS.into(),
        }
    }

    pub fn decide(&self) -> Decision {
        let has_side_effects = self.policy.has_side_effects(self.tool);
        let mut routes = self.policy.routes_to(self.tool).peekable();
        let decision = match routes.peek().map(|route| route.target) {
            Some(target) if has_side_effects => match self.nearest(routes) {
                Some(finding) if finding.verdict <= Verdict::Ask || !self.has_given_up() => finding.into_decision(),
                _ => {
                    let (verdict, message) = if self.has_given_up() {
                        (Verdict::Unknown, "the flow has too many paths to try. Split it, or shorten its lists.")
                    } else {
                        (Verdict::Deny, "no run of the flow comes to this call. Tell the user that it can't be done.")
                    };
                    let mut objections = self.binding_objections();
                    objections.push(Objection::by_step(verdict, target, message.into()));
                    Decision::new(objections, None)
                }
            },
            _ => Decision::new(self.binding_objections(), None),
        };
        decision.with(self.objections_of_flows_in_use(has_side_effects))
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

    /// Tries the call as a later step of a pass through the flow whose own calls have changed what its guards read.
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

    /// A flow's constraint may be on a tool that no walk comes to: one that only reads, or one that it has no step
    /// for. That binds while the session uses the skill, as far as the context and the earlier calls tell.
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

    pub fn situation(&self) -> Situation<'_> {
        let (input, history) = (self.input.as_ref(), &self.session.history);
        Situation { input, history, recent: &[], now: self.now, effort: &self.effort }
    }

    /// False once the limit is reached.
    pub fn take_step(&self) -> bool {
        self.spend(1);
        !self.has_given_up()
    }

    pub fn spend(&self, steps: usize) {
        self.steps_left.set(self.steps_left.get().saturating_sub(steps));
    }

    pub fn give_up(&self) {
        self.steps_left.set(0);
    }

    fn has_given_up(&self) -> bool {
        self.steps_left.get() == 0
    }
}

/// A step follows itself only in a loop.
fn may_follow(earlier: Option<&StepRef>, route: &Route) -> bool {
    let is_in_loop = route.steps.iter().any(|step| matches!(step.action, Action::ForEach { .. }));
    is_in_loop || earlier != Some(&route.target.reference())
}
