//! Finds the earlier call that stands for a step on the way.

use serde_json::{Map, Value};

use super::{Next, Walk, shape};
use crate::policy::condition::{Role, describe_call};
use crate::policy::path::{Distance, Path};
use crate::policy::reader::{Reading, no_answer_yet, no_result};
use crate::policy::unknown::Gap;
use crate::policy::{Answer, Call};
use crate::skill::variables::Origin;
use crate::skill::{Argument, Arguments, Place, Recovery, Step};

/// How many of a tool's latest calls are tried when nothing tells which arguments the flow gave it.
const MAX_CANDIDATES: usize = 256;

#[derive(Clone, Copy)]
struct Lookup<'a> {
    place: Place<'a>,
    tool: &'a str,
    is_optional: bool,
}

impl<'a> Walk<'_, 'a> {
    pub(super) fn earlier_call(
        &mut self,
        path: &mut Path<'a>,
        place: Place<'a>,
        tool: &'a str,
        arguments: &'a Arguments,
        is_optional: bool,
    ) -> Next {
        let lookup = Lookup { place, tool, is_optional };
        let mut known = Map::new();
        let mut open = Vec::new();
        let mut lacks_an_input = false;
        for (name, argument) in arguments {
            match path.reader(self.case, &path.moment()).argument(argument) {
                Reading::Value(value) => _ = known.insert(name.clone(), value),
                Reading::Open(gap) => {
                    lacks_an_input |= matches!(gap, Gap::Input(_));
                    open.push((name, argument));
                }
                Reading::Failed(_) => open.push((name, argument)),
            }
        }
        if open.is_empty() {
            self.take_latest(path, lookup, &known);
            return Next::GoesOn;
        }
        // Taking some call for this step would fix what the user or a judge said, and to no purpose.
        let is_idle = is_optional && !lacks_an_input && !shape::result_matters(place.skill, place.step);
        if !is_idle {
            self.try_each_call(path, lookup, &known, &open);
        }
        self.go_without(path, lookup, &known);
        Next::GoesOn
    }

    /// Forks once for each set of values that earlier calls gave the open arguments, newest first.
    fn try_each_call(
        &mut self,
        path: &Path<'a>,
        lookup: Lookup<'a>,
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
                    if !walk.match_argument(other, Role::Fork(lookup.place), name, argument, given) {
                        return Next::Ends;
                    }
                    args.extend(value.map(|value| (name.to_string(), value.clone())));
                }
                walk.take_latest(other, lookup, &args);
                Next::GoesOn
            });
            tried.push(values);
        }
    }

    fn take_latest(&self, path: &mut Path<'a>, lookup: Lookup<'a>, args: &Map<String, Value>) {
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
                self.keep_gap(path, step, Gap::Excused);
            }
            Answer::Error(_) | Answer::Timeout => {
                let is_timeout = call.answer == Answer::Timeout;
                let recovery = if is_timeout { skill.fallback.on_step_timeout } else { skill.fallback.on_tool_failure };
                if lookup.is_optional || recovery == Some(Recovery::SkipAndContinue) {
                    self.skip(path, lookup, args);
                } else {
                    let call = describe_call(lookup.tool, args);
                    path.deny(lookup.place, Distance::MissingCall, format!("{call} failed. It must succeed first."));
                    self.keep_gap(path, step, Gap::Excused);
                }
            }
        }
        path.horizon.pass(number);
        path.calls.push(number);
        if !lookup.is_optional || shape::result_matters(skill, step) {
            path.basis.push(number);
        }
    }

    fn find(&self, path: &Path<'a>, tool: &str, args: &Map<String, Value>) -> Option<(usize, &'a Call)> {
        let history = &self.case.session.history;
        let is_hidden = |number, call: &Call| call.past().is_some() && path.horizon.hides(number);
        if let Some(since) = path.horizon.since {
            // Calls since the flow's first side effect are met again in the order in which they were made.
            let later = history.matching(tool, args).take_while(|(number, _)| *number >= since);
            let hidden: Vec<_> = later.filter(|(number, call)| is_hidden(*number, call)).collect();
            path.overlooked.borrow_mut().extend(hidden.iter().map(|(number, _)| *number));
            // The exception is the rounds of a loop, which an agent may take in any order.
            let mut first_rounds = history.calls()[since].licence.iter().flat_map(|licence| &licence.rounds);
            let began_in_this_loop = first_rounds.any(|round| path.loops_passed.contains(&round.step));
            if let Some(&(oldest, call)) = hidden.last()
                && (oldest == since || began_in_this_loop || !path.horizon.hides(since))
            {
                return Some((oldest, call));
            }
        }
        // One side effect never stands for two steps, and a failed repeat does not undo it.
        let acts = self.case.policy.has_side_effects(tool);
        let mut unfinished = None;
        for (number, call) in history.matching(tool, args) {
            if is_hidden(number, call) || (acts && path.calls.contains(&number)) {
                continue;
            }
            if call.past().is_some() || (!acts && call.answer != Answer::Pending) {
                return Some((number, call));
            }
            unfinished.get_or_insert((number, call));
        }
        unfinished
    }

    fn go_without(&self, path: &mut Path<'a>, lookup: Lookup<'a>, args: &Map<String, Value>) {
        if lookup.is_optional {
            return self.skip(path, lookup, args);
        }
        let message = format!("this step was never taken. Call {} first.", describe_call(lookup.tool, args));
        path.deny(lookup.place, Distance::MissingCall, message);
        self.keep_gap(path, lookup.place.step, Gap::Excused);
    }

    fn skip(&self, path: &mut Path<'a>, lookup: Lookup<'a>, args: &Map<String, Value>) {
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

    fn keep_gap(&self, path: &mut Path<'a>, step: &'a Step, gap: Gap) {
        let result = path.unknowns.add(gap, None);
        self.keep_unknown(path, step, result);
    }
}
