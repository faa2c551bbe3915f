//! When the values that conditions read may change. Two tests of one thing agree unless a change lies between them.

use std::collections::{HashMap, HashSet};

use crate::skill::expression::Node;
use crate::skill::variables::{ContextAdmission, Origin};
use crate::skill::{Expression, RESERVED_NAMES, Skill, Step, walk};

/// Times count up from 1 in reading order. Each list of them is sorted.
#[derive(Debug)]
pub(super) struct ValueChanges<'a> {
    now: usize,
    writes: HashMap<&'a str, Vec<usize>>,
    /// Calls with no `output_key`. The keys of their results become variables, where the name is still free.
    loose_calls: Vec<usize>,
    /// The starts and ends of loops with such a call, whose keys get new values in each round.
    loose_rounds: Vec<usize>,
    /// The names that the context may hold, until such a key takes their place.
    replaceable: HashSet<&'a str>,
}

impl<'a> ValueChanges<'a> {
    pub fn new(skill: &'a Skill) -> Self {
        let admission = ContextAdmission::of(skill);
        let read: HashSet<_> = skill.expressions().flat_map(Expression::variables).map(|read| &*read.name).collect();
        let written: HashSet<_> = skill.all_steps().filter_map(|step| step.output_key.as_deref()).collect();
        let mut replaceable = &read - &written;
        replaceable.retain(|name| !RESERVED_NAMES.contains(name) && admission.origin_of(name) == Some(Origin::Context));
        Self { now: 0, writes: HashMap::new(), loose_calls: Vec::new(), loose_rounds: Vec::new(), replaceable }
    }

    pub fn tick(&mut self) -> usize {
        self.now += 1;
        self.now
    }

    pub fn after(&mut self, step: &'a Step) {
        let now = self.tick();
        if let Some(name) = &step.output_key {
            self.writes.entry(name).or_default().push(now);
        } else if is_loose_call(step) {
            self.loose_calls.push(now);
        }
    }

    /// Other rounds may run before and after the one that is being read, and change all that the body sets.
    pub fn between_rounds(&mut self, item: &'a str, body: &'a [Step]) {
        let now = self.tick();
        let outputs = walk(body).filter_map(|step| step.output_key.as_deref());
        for name in outputs.chain([item]) {
            self.writes.entry(name).or_default().push(now);
        }
        if walk(body).any(is_loose_call) {
            self.loose_calls.push(now);
            self.loose_rounds.push(now);
        }
    }

    /// The last time, up to `time`, at which the node's value may have changed. It is 0 if there is none.
    pub fn latest(&self, node: &Node, time: usize) -> usize {
        let mut latest = 0;
        for part in node.descendants() {
            if let Node::Variable(variable) = part {
                if let Some(writes) = self.writes.get(variable.name.as_str()) {
                    latest = latest.max(last_up_to(writes, time));
                }
                if !RESERVED_NAMES.contains(&variable.name.as_str()) {
                    latest = latest.max(last_up_to(&self.loose_rounds, time));
                }
                if self.replaceable.contains(variable.name.as_str()) {
                    latest = latest.max(last_up_to(&self.loose_calls, time));
                }
            }
            if let Node::Defined(operand) = part
                && let Node::Variable(variable) = &**operand
                && !RESERVED_NAMES.contains(&variable.name.as_str())
            {
                latest = latest.max(last_up_to(&self.loose_calls, time));
            }
        }
        latest
    }

    /// Whether a value from the context may be gone by `until`. A call with no `output_key` drops it by being
    /// skipped after a failure, or by replacing it in a round that is then over.
    pub fn may_drop(&self, name: &str, since: usize, until: usize, skips_failures: bool) -> bool {
        let times = if skips_failures { &self.loose_calls } else { &self.loose_rounds };
        self.replaceable.contains(name) && last_up_to(times, until) > since
    }
}

pub(super) fn is_loose_call(step: &Step) -> bool {
    step.output_key.is_none() && (step.tool().is_some() || step.callee().is_some())
}

fn last_up_to(times: &[usize], limit: usize) -> usize {
    let count = times.partition_point(|&time| time <= limit);
    times[..count].last().copied().unwrap_or(0)
}
