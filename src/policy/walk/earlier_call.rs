//! Finds the earlier call that stands for a step on the way.

use serde_json::{Map, Value};

use super::{AfterStep, RouteWalk, shape};
use crate::policy::condition::{ConditionRole, describe_call};
use crate::policy::path::{Distance, Path};
use crate::policy::reader::{Evaluation, no_answer_yet, no_result};
use crate::policy::unknown::ValueGap;
use crate::policy::{Answer, Call};
use crate::skill::variables::Origin;
use crate::skill::{Argument, Arguments, Place, Recovery, Step};

/// How many of a tool's latest calls are tried when nothing tells which arguments the flow gave it.
const MAX_CANDIDATES: usize = 256;

#[derive(Clone, Copy)]
struct LookupStep<'a> {
    place: Place<'a>,
    tool: &'a str,
    is_optional: bool,
}

impl<'a> RouteWalk<'_, 'a> {
    pub(super) fn earlier_call(
        &mut self,
        path: &mut Path<'a>,
        place: Place<'a>,
        tool: &'a str,
        arguments: &'a Arguments,
        is_optional: bool,
    ) -> AfterStep {
        let lookup = LookupStep { place, tool, is_optional };
        let mut known = Map::new();
        let mut open = Vec::new();
        let mut lacks_an_input = false;
        for (name, argument) in arguments {
            match path.reader(self.case, &path.moment()).argument(argument) {
                Evaluation::Value(value) => {
                    known.insert(name.clone(), value);
                }
                Evaluation::Open(gap) => {
                    lacks_an_input |= matches!(gap, ValueGap::Input(_));
                    open.push((name, argument));
                }
                Evaluation::Failed(_) => open.push((name, argument)),
            }
        }
        if open.is_empty() {
            self.take_latest(path, lookup, &known);
            return AfterStep::GoesOn;
        }
        // Matching a call to this step would pin down what the user or a judge said. That is pointless if the step is
        // optional and nothing reads its result.
        let is_idle = is_optional && !lacks_an_input && !shape::result_matters(place.skill, place.step);
        if !is_idle {
            self.try_each_call(path, lookup, &known, &open);
        }
        self.go_without(path, lookup, &known);
        AfterStep::GoesOn
    }

    /// Forks once for each set of values that earlier calls gave the open arguments, newest first.
    fn try_each_call(
        &mut self,
        path: &Path<'a>,
        lookup: LookupStep<'a>,
        known: &Map<String, Value>,
        open: &[(&'a String, &'a Argument)],
    ) {
        let mut tried = Vec::new();
        for (_, call) in self.case.session.history.matching(lookup.tool, known).take(MAX_CANDIDATES) {
            let values: Vec<_> = open.iter().map(|(name, _)| call.args.get(*name)).collect();
            if self.is_over {
                return;
            }
            if tried.contains(&values) {
                continue;
            }
            self.fork(path, |walk, other| {
                let mut args = known.clone();
                for ((name, argument), value) in open.iter().zip(&values) {
                    let given = value.unwrap_or(&Value::Null);
                    if !walk.match_argument(other, ConditionRole::Fork(lookup.place), name, argument, given) {
                        return AfterStep::Ends;
                    }
                    if let Some(value) = *value {
                        args.insert(name.to_string(), value.clone());
                    }
                }
                walk.take_latest(other, lookup, &args);
                AfterStep::GoesOn
            });
            tried.push(values);
        }
    }

    fn take_latest(&self, path: &mut Path<'a>, lookup: LookupStep<'a>, args: &Map<String, Value>) {
        let Some((number, call)) = self.find(path, lookup.tool, args) else {
            return self.go_without(path, lookup, args);
        };
        let Place { skill, step } = lookup.place;
        match &call.answer {
            Answer::Returns(result) => self.keep_result(path, step, result),
            Answer::Unrecorded => self.keep_gap(path, step, no_result(lookup.tool)),
            Answer::Pending if lookup.is_optional => self.keep_gap(path, step, no_answer_yet(lookup.tool)),
            Answer::Pending => {
                let message = format!("{} has had no answer yet. Wait for it.", describe_call(lookup.tool, args));
                path.deny(lookup.place, Distance::MissingCall, message);
                self.keep_gap(path, step, ValueGap::Excused);
            }
            Answer::Error(_) | Answer::Timeout => {
                let is_timeout = call.answer == Answer::Timeout;
                let recovery = if is_timeout { skill.fallback.on_step_timeout } else { skill.fallback.on_tool_failure };
                if lookup.is_optional || recovery == Some(Recovery::SkipAndContinue) {
                    self.skip(path, lookup, args);
                } else {
                    let call = describe_call(lookup.tool, args);
                    path.deny(lookup.place, Distance::MissingCall, format!("{call} failed. It must succeed first."));
                    self.keep_gap(path, step, ValueGap::Excused);
                }
            }
        }
        path.horizon.pass(number);
        path.calls.push(number);
        if !lookup.is_optional || shape::result_matters(skill, step) {
            path.basis.push(number);
        }
    }

    /// The earlier call that stands for a step with these arguments, and its number.
    fn find(&self, path: &Path<'a>, tool: &str, args: &Map<String, Value>) -> Option<(usize, &'a Call)> {
        self.find_hidden(path, tool, args).or_else(|| self.find_in_sight(path, tool, args))
    }

    /// Calls since the flow's first side effect are met again in the order in which they were made.
    fn find_hidden(&self, path: &Path<'a>, tool: &str, args: &Map<String, Value>) -> Option<(usize, &'a Call)> {
        let since = path.horizon.since?;
        let history = &self.case.session.history;
        let later = history.matching(tool, args).take_while(|(number, _)| *number >= since);
        let hidden: Vec<_> = later.filter(|(number, call)| is_hidden(path, *number, call)).collect();
        path.overlooked.borrow_mut().extend(hidden.iter().map(|(number, _)| *number));

        // The rounds of a loop are an exception, since an agent may take them in any order.
        let mut first_rounds = history.calls()[since].licence.iter().flat_map(|licence| &licence.rounds);
        let began_in_this_loop = first_rounds.any(|round| path.loops_passed.contains(&round.step));
        let &(oldest, call) = hidden.last()?;
        let is_next = oldest == since || began_in_this_loop || !path.horizon.hides(since);
        is_next.then_some((oldest, call))
    }

    fn find_in_sight(&self, path: &Path<'a>, tool: &str, args: &Map<String, Value>) -> Option<(usize, &'a Call)> {
        // One side effect never stands for two steps, and a failed repeat does not undo it.
        let acts = self.case.policy.has_side_effects(tool);
        let mut unfinished = None;
        for (number, call) in self.case.session.history.matching(tool, args) {
            if is_hidden(path, number, call) || (acts && path.calls.contains(&number)) {
                continue;
            }
            if call.past().is_some() || (!acts && call.answer != Answer::Pending) {
                return Some((number, call));
            }
            unfinished.get_or_insert((number, call));
        }
        unfinished
    }

    fn go_without(&self, path: &mut Path<'a>, lookup: LookupStep<'a>, args: &Map<String, Value>) {
        if lookup.is_optional {
            return self.skip(path, lookup, args);
        }
        let message = format!("this step was never taken. Call {} first.", describe_call(lookup.tool, args));
        path.deny(lookup.place, Distance::MissingCall, message);
        self.keep_gap(path, lookup.place.step, ValueGap::Excused);
    }

    fn skip(&self, path: &mut Path<'a>, lookup: LookupStep<'a>, args: &Map<String, Value>) {
        let step = lookup.place.step;
        path.names_mut().variables.miss(step);
        let names = match &step.output_key {
            Some(name) => vec![name.as_str()],
            None => shape::loose_names(lookup.place.skill),
        };
        for name in names {
            path.not_made.insert(name, describe_call(lookup.tool, args));
        }
    }

    fn keep_result(&self, path: &mut Path<'a>, step: &'a Step, result: &Value) {
        if let Some(name) = &step.output_key {
            path.names_mut().unlink(name);
        } else {
            shape::unlink_keys_of(result, path);
        }
        path.names_mut().variables.keep(step, result.clone(), Origin::Tool);
    }

    fn keep_gap(&self, path: &mut Path<'a>, step: &'a Step, gap: ValueGap) {
        let result = path.unknowns.add(gap, None);
        self.keep_unknown(path, step, result);
    }
}

/// The horizon hides only calls that succeeded.
fn is_hidden(path: &Path, number: usize, call: &Call) -> bool {
    call.past().is_some() && path.horizon.hides(number)
}
