//! Walks a flow along a route, with the session's earlier calls standing in for its steps.
//!
//! The engine follows one path, as it knows every value. This walk doesn't know what the user or a judge said, so it
//! tries each path that their answers could lead to. It goes on past a broken rule, in order to name them all.
#![deny(clippy::wildcard_enum_match_arm)]

mod arguments;
mod earlier_call;
mod loops;
mod shape;
mod skill_call;

use std::rc::Rc;

use serde_json::json;

use super::condition::ConditionRole;
use super::names::Horizon;
use super::path::{Distance, OpenBlock, PassedConfirm, Path};
use super::reader::Evaluation;
use super::route::Route;
use super::settle::{PathVerdict, settle_route};
use super::unknown::{ValueGap, ValueLink};
use super::{CallCase, Verdict};
use crate::skill::expression::truthy;
use crate::skill::{Action, Expression, Place, Precondition, ReplyOutcome, Step, Template};

/// On one path. Each fork takes a level of the stack.
const MAX_FORKS: usize = 100;

pub struct RouteWalk<'w, 'a> {
    case: &'w CallCase<'a>,
    route: &'w Route<'a>,
    forks: usize,
    nearest: Option<PathVerdict>,
    is_over: bool,
}

/// Whether a path goes on after a step. One that ends has been settled, or has been handed on to its forks.
#[derive(PartialEq)]
enum AfterStep {
    GoesOn,
    Ends,
}

/// The path on this route that comes nearest to permitting the call.
pub fn nearest_path<'a>(case: &CallCase<'a>, route: &Route<'a>, horizon: Horizon) -> Option<PathVerdict> {
    let mut walk = RouteWalk { case, route, forks: 0, nearest: None, is_over: false };
    let path = walk.start(horizon);
    walk.follow(path);
    walk.nearest
}

impl<'a> RouteWalk<'_, 'a> {
    fn follow(&mut self, mut path: Path<'a>) {
        while !self.is_over && self.case.take_step() {
            let block = path.frame.blocks.last_mut();
            let next = match block.and_then(|block| Some((block.steps.next()?, block.is_on_route))) {
                Some((step, is_on_route)) => self.step(&mut path, step, is_on_route),
                None => self.leave_block(&mut path),
            };
            if next == AfterStep::Ends {
                return;
            }
        }
    }

    /// Follows a copy of the path to its end, after `diverge` has set it on another way.
    fn fork(&mut self, path: &Path<'a>, diverge: impl FnOnce(&mut Self, &mut Path<'a>) -> AfterStep) {
        if self.forks == MAX_FORKS {
            self.case.give_up();
        }
        if self.is_over || !self.case.take_step() {
            return;
        }
        let mut other = path.clone();
        self.forks += 1;
        if diverge(self, &mut other) == AfterStep::GoesOn {
            self.follow(other);
        }
        self.forks -= 1;
    }

    fn step(&mut self, path: &mut Path<'a>, step: &'a Step, block_is_on_route: bool) -> AfterStep {
        let place = Place { skill: path.frame.names.skill, step };
        let next_on_route = self.route.steps.get(path.route_taken);
        let is_on_route = block_is_on_route && next_on_route.is_some_and(|next| std::ptr::eq(*next, step));
        if is_on_route {
            path.route_taken += 1;
        }
        if let Some(precondition) = &step.precondition
            && !self.meets_precondition(path, place, precondition, is_on_route)
        {
            return AfterStep::GoesOn;
        }
        self.perform(path, place, is_on_route)
    }

    /// Whether this path performs the step, or skips it.
    fn meets_precondition(
        &mut self,
        path: &mut Path<'a>,
        place: Place<'a>,
        precondition: &'a Precondition,
        is_on_route: bool,
    ) -> bool {
        let Precondition { condition, on_fail } = precondition;
        if is_on_route || on_fail.is_some() {
            path.require(condition, true, ConditionRole::Guard(place, on_fail.as_ref()));
            return true;
        }
        // The step would end the run, so only a path that skips it can come to the call.
        if let Some(reply) = shape::final_reply(&place.step.action, path.frame.is_on_route) {
            path.require(condition, false, ConditionRole::Guard(place, Some(reply)));
            return false;
        }
        if shape::is_inert(&place.step.action) {
            return false;
        }
        self.decide(path, condition, place, &|_| {})
    }

    /// The condition's answer on this path. If it may be either, this path takes true and a fork takes false.
    /// `when_false` prepares that fork.
    fn decide(
        &mut self,
        path: &mut Path<'a>,
        condition: &'a Expression,
        place: Place<'a>,
        when_false: &dyn Fn(&mut Path<'a>),
    ) -> bool {
        match path.read(self.case, condition) {
            Evaluation::Value(value) => truthy(&value),
            Evaluation::Failed(_) => {
                path.require(condition, false, ConditionRole::Guard(place, None));
                false
            }
            Evaluation::Open(_) => {
                // Without this, a loop would fork on the same question in every round.
                let question = path.reader(self.case, &path.moment()).lasting_question(condition).map(Rc::new);
                if let Some((_, answer)) = path.answers.iter().find(|(asked, _)| Some(asked) == question.as_ref()) {
                    return *answer;
                }
                self.fork(path, |_, other| {
                    if let Some(question) = &question {
                        other.answers.push((Rc::clone(question), false));
                    }
                    other.require(condition, false, ConditionRole::Fork(place));
                    when_false(other);
                    AfterStep::GoesOn
                });
                if let Some(question) = question {
                    path.answers.push((question, true));
                }
                path.require(condition, true, ConditionRole::Fork(place));
                true
            }
        }
    }

    fn perform(&mut self, path: &mut Path<'a>, place: Place<'a>, is_on_route: bool) -> AfterStep {
        if !is_on_route && shape::is_inert(&place.step.action) {
            return AfterStep::GoesOn;
        }
        match &place.step.action {
            Action::ToolCall { arguments, .. } if is_on_route => {
                self.match_call(path, place, arguments);
                self.arrive(path);
                return AfterStep::Ends;
            }
            Action::ToolCall { tool, arguments, optional } => {
                return self.earlier_call(path, place, tool, arguments, *optional);
            }
            Action::Judge { choices, schema, .. } => {
                let schema = if choices.is_empty() { schema.clone() } else { Some(json!({"enum": choices})) };
                let answer = path.unknowns.add(ValueGap::Free, schema.map(|schema| (place, schema)));
                self.keep_unknown(path, place.step, answer);
            }
            Action::Ask { .. } => self.ask(path, place.step),
            Action::Confirm { .. } => {
                let is_unavoidable =
                    place.step.precondition.is_none() && path.frame.blocks.iter().all(|block| block.is_on_route);
                path.confirms.push(PassedConfirm { place, moment: path.moment(), is_unavoidable });
            }
            Action::Branch { condition, then, otherwise } => {
                self.branch(path, place, condition, [then, otherwise], is_on_route);
            }
            Action::ForEach { items, name, steps } => {
                let each = loops::Loop { place, items, name, steps };
                return if is_on_route { self.enter_loop(path, each) } else { self.pass_loop(path, each) };
            }
            Action::SkillCall { skill, arguments } => self.call_skill(path, place, skill, arguments, is_on_route),
            Action::Reply { outcome: None, .. } => {}
            Action::Reply { outcome: Some(ReplyOutcome::Completed), .. } if !path.frame.is_on_route => {
                self.leave_skill(path)
            }
            Action::Reply { message, .. } => self.pass_ending(path, place, message),
        }
        AfterStep::GoesOn
    }

    fn branch(
        &mut self,
        path: &mut Path<'a>,
        place: Place<'a>,
        condition: &'a Expression,
        [then, otherwise]: [&'a [Step]; 2],
        is_on_route: bool,
    ) {
        let then_ends = shape::final_reply_in(then, path.frame.is_on_route);
        let otherwise_ends = shape::final_reply_in(otherwise, path.frame.is_on_route);
        // There is no choice if the route lies in one arm, or if just one arm ends the run.
        let forced = if is_on_route {
            let next = self.route.steps[path.route_taken];
            Some(then.iter().any(|step| std::ptr::eq(step, next)))
        } else if then_ends.is_some() != otherwise_ends.is_some() {
            Some(otherwise_ends.is_some())
        } else {
            None
        };
        let holds = match forced {
            Some(holds) => {
                path.require(
                    condition,
                    holds,
                    ConditionRole::Guard(place, if holds { otherwise_ends } else { then_ends }),
                );
                holds
            }
            None => {
                self.decide(path, condition, place, &|other| other.frame.blocks.push(OpenBlock::new(otherwise, false)))
            }
        };
        path.frame.blocks.push(OpenBlock::new(if holds { then } else { otherwise }, is_on_route));
    }

    fn ask(&mut self, path: &mut Path<'a>, step: &'a Step) {
        let Some(name) = &step.output_key else { return };
        let is_asked = match path.frame.names.link_of(name) {
            Some(link) => path.unknowns.is_missing_input(link),
            None => path.frame.names.variables.get(name).is_none_or(serde_json::Value::is_null),
        };
        if is_asked {
            let answer = path.unknowns.add(ValueGap::Free, None);
            self.keep_unknown(path, step, answer);
        }
    }

    /// Keeps a result that is not known. With no `output_key`, any name that may be one of its keys is not known.
    fn keep_unknown(&self, path: &mut Path<'a>, step: &'a Step, result: ValueLink) {
        if let Some(name) = &step.output_key {
            path.names_mut().link(name, result);
            self.learn_early(path, name, Some(step));
            return;
        }
        path.names_mut().variables.miss(step);
        for name in shape::loose_names(path.frame.names.skill) {
            if path.frame.names.variables.get(name).is_none() && !shape::is_answered(path, name) {
                path.names_mut().link(name, result.followed_by(&[name.into()]));
            }
        }
    }

    fn pass_ending(&self, path: &mut Path<'a>, place: Place<'a>, message: &Template) {
        let reply = path.reader(self.case, &path.moment()).render(message);
        path.deny(
            place,
            Distance::BrokenRule,
            format!("the flow ends before this call. Instead, tell the user: {reply}"),
        );
    }

    fn leave_block(&mut self, path: &mut Path<'a>) -> AfterStep {
        match path.frame.blocks.pop() {
            // The route's next step was not found in it.
            Some(block) if block.is_on_route => return AfterStep::Ends,
            Some(OpenBlock { looping: Some(looping), .. }) => self.next_round(path, looping),
            Some(_) => {}
            None => self.leave_skill(path),
        }
        AfterStep::GoesOn
    }

    fn arrive(&mut self, path: &mut Path<'a>) {
        let Some(finding) = settle_route(self.case, self.route, path) else { return };
        let must_be_confirmed = path.confirms.iter().any(|confirm| confirm.is_unavoidable);
        self.is_over = finding.verdict == Verdict::Allow || (finding.verdict == Verdict::Ask && must_be_confirmed);
        if self.nearest.as_ref().is_none_or(|nearest| finding.is_nearer_than(nearest)) {
            self.nearest = Some(finding);
        }
    }
}
