//! The calls of one OpenTelemetry trace. Several spans and messages may tell of one call, and they are merged.

use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::IndexMap;

use super::calls::MessageCalls;
use crate::policy::tool_names;
use crate::trace::{Call, digest};

/// How many spans, such as those of HTTP, may lie between the two sides of one call.
const MAX_SPANS_BETWEEN: usize = 16;

/// One mention of a call.
#[derive(Clone)]
pub(super) struct Sighting {
    /// In Unix nanoseconds.
    pub time: u64,
    /// The model's id for the call, or empty.
    pub id: String,
    pub call: Call,
}

struct ToolSpan {
    span_id: String,
    sighting: Sighting,
}

#[derive(Default)]
pub(super) struct SpanCalls {
    /// By span id.
    parents: HashMap<String, String>,
    executed: Vec<ToolSpan>,
    /// The calls in messages, which each request repeats. The key is a call's hash, and its number among equal calls.
    spoken: IndexMap<(u128, usize), Sighting>,
}

impl SpanCalls {
    pub fn add_parent(&mut self, span: &str, parent: &str) {
        if !span.is_empty() && !parent.is_empty() {
            self.parents.insert(span.into(), parent.into());
        }
    }

    pub fn add_executed(&mut self, span: &str, sighting: Sighting) {
        self.executed.push(ToolSpan { span_id: span.into(), sighting });
    }

    /// The first `sent` calls were made before the span's `start`, and the model asked for the others at its `end`.
    pub fn add_spoken(&mut self, calls: MessageCalls, sent: usize, has_history: bool, [start, end]: [u64; 2]) {
        let mut repeats = HashMap::<u128, usize>::new();
        for (position, (id, call)) in calls.ids.into_iter().zip(calls.list).enumerate() {
            let time = if position < sent { start } else { end };
            // With neither an id nor the history, only its time tells a call from an equal one.
            let moment = if id.is_empty() && !has_history { Some(time) } else { None };
            let identity = digest(&(&id, &call.tool, &call.args, moment));
            let repeat = repeats.entry(identity).or_default();
            *repeat += 1;
            let first = || Sighting { time, id, call: call.clone() };
            let known = self.spoken.entry((identity, *repeat)).or_insert_with(first);
            known.time = known.time.min(time);
            take_answer(&mut known.call, &call);
        }
    }

    /// In order of time.
    pub fn finish(mut self) -> Vec<Sighting> {
        let mut calls = self.innermost();
        let mut spoken: Vec<_> = self.spoken.into_values().collect();
        spoken.sort_by_key(|sighting| sighting.time);
        let by_id: HashMap<_, _> =
            calls.iter().enumerate().rev().map(|(position, sighting)| (sighting.id.clone(), position)).collect();
        let mut unmatched: BTreeSet<_> = (0..calls.len()).collect();
        for said in spoken {
            let namesake = by_id.get(&said.id).filter(|position| !said.id.is_empty() && unmatched.contains(position));
            let mut candidates = namesake.into_iter().chain(&unmatched).copied();
            match candidates.find(|&position| is_execution_of(&calls[position], &said)) {
                // Arguments and results are opt-in on a tool's span, and the messages may have them.
                Some(position) => {
                    unmatched.remove(&position);
                    take_arguments(&mut calls[position].call, &said.call);
                    take_answer(&mut calls[position].call, &said.call);
                }
                // No span tells of a tool that the provider ran, or that is not instrumented.
                None => calls.push(said),
            }
        }
        calls.sort_by_key(|sighting| sighting.time);
        calls
    }

    /// A framework, an MCP client and its server may each have a span for one call, one inside the other.
    /// The innermost stands for it, so that a retry inside one outer span still counts as a call.
    fn innermost(&mut self) -> Vec<Sighting> {
        let mut spans = std::mem::take(&mut self.executed);
        // An exporter that retries sends a span again.
        let mut seen = HashSet::new();
        spans.retain(|ToolSpan { span_id, sighting }| {
            span_id.is_empty() || seen.insert(digest(&(span_id, sighting.time, &sighting.call)))
        });
        spans.sort_by_key(|span| span.sighting.time);
        let outers = self.outer_spans(&spans);
        let last_inner: HashMap<_, _> =
            outers.iter().enumerate().filter_map(|(inner, outer)| Some(((*outer)?, inner))).collect();

        let mut calls = Vec::new();
        for position in (0..spans.len()).filter(|position| !last_inner.contains_key(position)) {
            let mut sighting = spans[position].sighting.clone();
            let mut inner = position;
            let mut is_last_try = true;
            for outer in std::iter::successors(outers[position], |&span| outers[span]).take(MAX_SPANS_BETWEEN) {
                let around = &spans[outer].sighting;
                take_arguments(&mut sighting.call, &around.call);
                is_last_try &= last_inner[&outer] == inner;
                if is_last_try {
                    take_answer(&mut sighting.call, &around.call);
                    if sighting.id.is_empty() {
                        sighting.id.clone_from(&around.id);
                    }
                }
                inner = outer;
            }
            calls.push(sighting);
        }
        calls
    }

    /// For each span, the position of the nearest tool span around it, if that tells of the same call.
    fn outer_spans(&self, spans: &[ToolSpan]) -> Vec<Option<usize>> {
        let positions: HashMap<_, _> =
            spans.iter().enumerate().map(|(position, span)| (&span.span_id, position)).collect();
        let outer_of = |inner: usize| {
            let ToolSpan { span_id, sighting } = &spans[inner];
            let ancestors = std::iter::successors(self.parents.get(span_id), |span| self.parents.get(*span));
            let outer = *ancestors.take(MAX_SPANS_BETWEEN).find_map(|span| positions.get(span))?;
            let other = &spans[outer].sighting;
            let has_other_id = !other.id.is_empty() && !sighting.id.is_empty() && other.id != sighting.id;
            let is_same = outer != inner && !has_other_id && may_be_same(&other.call, &sighting.call);
            is_same.then_some(outer)
        };
        (0..spans.len()).map(outer_of).collect()
    }
}

/// Whether a tool's span and a message tell of the same call.
fn is_execution_of(executed: &Sighting, said: &Sighting) -> bool {
    let has_same_id = !executed.id.is_empty() && executed.id == said.id;
    let is_renamed = has_same_id && said.call.tool.ends_with(&executed.call.tool);
    let ids_agree = has_same_id || executed.id.is_empty() || said.id.is_empty();
    is_renamed || (ids_agree && may_be_same(&executed.call, &said.call))
}

/// A framework may put the server's name before the tool's, as in `mcp__shop__refund` or `shop.refund`.
fn may_be_same(one: &Call, other: &Call) -> bool {
    let qualifies = |long: &str, short: &str| {
        tool_names(long).any(|name| name == short)
            || long.strip_suffix(short).is_some_and(|server| server.ends_with(['.', '/', ':']))
    };
    let arguments_agree = one.args.is_empty() || other.args.is_empty() || one.args == other.args;
    arguments_agree && (qualifies(&one.tool, &other.tool) || qualifies(&other.tool, &one.tool))
}

fn take_arguments(call: &mut Call, from: &Call) {
    if call.args.is_empty() {
        call.args.clone_from(&from.args);
    }
}

fn take_answer(call: &mut Call, from: &Call) {
    if call.result.is_null() && call.error.is_none() {
        call.result = from.result.clone();
        call.error = from.error.clone();
    }
}
