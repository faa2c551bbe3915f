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

use super::condition::Role;
use super::names::Horizon;
use super::path::{Block, Distance, Path};
use super::reader::Reading;
use super::route::Route;
use super::settle::{PathVerdict, settle_route};
use super::unknown::{Gap, Link};
use super::{Case, Verdict};
use crate::skill::expression::truthy;
use crate::skill::{Action, Expression, Place, ReplyOutcome, Step, Template};

/// For one call, over all its routes and paths.
pub const MAX_STEPS: usize = 100_000;
/// On one path. Each fork takes a level of the stack.
const MAX_FORKS: usize = 100;

pub struct Walk<'w, 'a> {
    case: &'w Case<'a>,
    route: &'w Route<'a>,
    forks: usize,
    nearest: Option<PathVerdict>,
    is_over: bool,
}

/// Whether a path goes on after a step. One that ends has been settled, or has been handed on to its forks.
#[derive(PartialEq)]
enum Next {
    GoesOn,
    Ends,
}

/// The path on this route that comes nearest to permitting the call.
pub fn nearest_path<'a>(case: &Case<'a>, route: &Route<'a>, horizon: Horizon) -> Option<PathVerdict> {
    let mut walk = Walk { case, route, forks: 0, nearest: None, is_over: false };
    let path = walk.start(horizon);
    walk.follow(path);
    walk.nearest
}

impl<'a> Walk<'_, 'a> {
    fn follow(&mut self, mut path: Path<'a>) {
        while !self.is_over && self.case.take_step() {
            let block = path.frame.blocks.last_mut();
            let next = match block.and_then(|block| Some((block.steps.next()?, block.is_on_route))) {
                Some((step, is_on_route)) => self.step(&mut path, step, is_on_route),
                None => self.leave_block(&mut path),
            };
            if next == Next::Ends {
                return;
            }
        }
    }

    /// Follows a copy of the path to its end, after `diverge` has set it on another way.
    fn fork(&mut self, path: &Path<'a>, diverge: impl FnOnce(&mut Self, &mut Path<'a>) -> Next) {
        if self.forks == MAX_FORKS {
            self.case.give_up();
        }
        if self.is_over || !self.case.take_step() {
            return;
        }
        let mut other = path.clone();
        self.forks += 1;
        if diverge(self, &mut other) == Next::GoesOn {
            self.follow(other);
        }
        self.forks -= 1;
    }

    fn step(&mut self, path: &mut Path<'a>, step: &'a Step, block_is_on_route: bool) -> Next {
        let place = Place { skill: path.frame.names.skill, step };
        let next_on_route = self.route.steps.get(path.route_taken);
        let is_on_route = block_is_on_route && next_on_route.is_some_and(|next| std::ptr::eq(*next, step));
        if is_on_route {
            path.route_taken += 1;
        }
        if let Some(precondition) = &step.precondition {
            if is_on_route || precondition.on_fail.is_some() {
                path.require(&precondition.condition, true, Role::Guard(place, precondition.on_fail.as_ref()));
            } else if let Some(reply) = shape::final_reply(&step.action, path.frame.is_on_route) {
                path.require(&precondition.condition, false, Role::Guard(place, Some(reply)));
                return Next::GoesOn;
            } else if shape::is_inert(&step.action) || !self.decide(path, &precondition.condition, place, &|_| {}) {
                return Next::GoesOn;
            }
        }
        self.perform(path, place, is_on_route)
    }

    /// The condition's answer on this path. Where it may be either, a fork takes `false`, prepared by `when_false`.
    fn decide(
        &mut self,
        path: &mut Path<'a>,
        condition: &'a Expression,
        place: Place<'a>,
        when_false: &dyn Fn(&mut Path<'a>),
    ) -> bool {
        match path.read(self.case, condition) {
            Reading::Value(value) => truthy(&value),
            Reading::Failed(_) => {
                path.require(condition, false, Role::Guard(place, None));
                false
            }
            Reading::Open(_) => {
                // Without this, a loop would fork on the same question in every round.
                let question = path.reader(self.case, &path.moment()).lasting_question(condition).map(Rc::new);
                if let Some((_, answer)) = path.answers.iter().find(|(asked, _)| Some(asked) == question.as_ref()) {
                    return *answer;
                }
                self.fork(path, |_, other| {
                    other.answers.extend(question.clone().map(|question| (question, false)));
                    other.require(condition, false, Role::Fork(place));
                    when_false(other);
                    Next::GoesOn
                });
                path.answers.extend(question.map(|question| (question, true)));
                path.require(condition, true, Role::Fork(place));
                true
            }
        }
    }

    fn perform(&mut self, path: &mut Path<'a>, place: Place<'a>, is_on_route: bool) -> Next {
        if !is_on_route && shape::is_inert(&place.step.action) {
            return Next::GoesOn;
        }
        match &place.step.action {
            Action::ToolCall { arguments, .. } if is_on_route => {
                self.match_call(path, place, arguments);
                self.arrive(path);
                return Next::Ends;
            }
            Action::ToolCall { tool, arguments, optional } => {
                return self.earlier_call(path, place, tool, arguments, *optional);
            }
            Action::Judge { choices, schema, .. } => {
                let schema = if choices.is_empty() { schema.clone() } else { Some(json!({"enum": choices})) };
                let answer = path.unknowns.add(Gap::Free, schema.map(|schema| (place, schema)));
                self.keep_unknown(path, place.step, answer);
            }
            Action::Ask { .. } => self.ask(path, place.step),
            Action::Confirm { .. } => {
                let is_unavoidable =
                    place.step.precondition.is_none() && path.frame.blocks.iter().all(|block| block.is_on_route);
                path.confirms.push((place, path.moment(), is_unavoidable));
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
        Next::GoesOn
    }

    fn branch(
        &mut self,
        path: &mut Path<'a>,
        place: Place<'a>,
        condition: &'a Expression,
        [then, otherwise]: [&'a [Step]; 2],
        is_on_route: bool,
    ) {
        let reply_that_ends = |arm| shape::final_reply_in(arm, path.frame.is_on_route);
        let (then_ends, otherwise_ends) = (reply_that_ends(then), reply_that_ends(otherwise));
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
                path.require(condition, holds, Role::Guard(place, if holds { otherwise_ends } else { then_ends }));
                holds
            }
            None => self.decide(path, condition, place, &|other| other.frame.blocks.push(Block::new(otherwise, false))),
        };
        path.frame.blocks.push(Block::new(if holds { then } else { otherwise }, is_on_route));
    }

    fn ask(&mut self, path: &mut Path<'a>, step: &'a Step) {
        let Some(name) = &step.output_key else { return };
        let is_asked = match path.frame.names.link_of(name) {
            Some(link) => path.unknowns.is_missing_input(link),
            None => path.frame.names.variables.get(name).is_none_or(serde_json::Value::is_null),
        };
        if is_asked {
            let answer = path.unknowns.add(Gap::Free, None);
            self.keep_unknown(path, step, answer);
        }
    }

    /// Keeps a result that is not known. With no `output_key`, any name that may be one of its keys is not known.
    fn keep_unknown(&self, path: &mut Path<'a>, step: &'a Step, result: Link) {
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

    fn leave_block(&mut self, path: &mut Path<'a>) -> Next {
        match path.frame.blocks.pop() {
            // The route's next step was not found in it.
            Some(block) if block.is_on_route => return Next::Ends,
            Some(Block { looping: Some(looping), .. }) => self.next_round(path, looping),
            Some(_) => {}
            None => self.leave_skill(path),
        }
        Next::GoesOn
    }

    fn arrive(&mut self, path: &mut Path<'a>) {
        let Some(finding) = settle_route(self.case, self.route, path) else { return };
        let must_be_confirmed = path.confirms.iter().any(|(.., is_unavoidable)| *is_unavoidable);
        self.is_over = finding.verdict == Verdict::Allow || (finding.verdict == Verdict::Ask && must_be_confirmed);
        if self.nearest.as_ref().is_none_or(|nearest| finding.is_nearer_than(nearest)) {
            self.nearest = Some(finding);
        }
    }
}
