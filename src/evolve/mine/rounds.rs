//! Which calls of a run are one step, made again for a retry, a further page or the next item of a list.

use serde_json::Value;

use crate::evolve::arguments::mentions;
use crate::library::Tools;
use crate::library::tools::has_side_effects;
use crate::run::Role;
use crate::skill::template::as_text;
use crate::text::normalize;
use crate::trace::{Call, Trace};

/// The most calls in one round of a loop.
const WIDEST_ROUND: usize = 3;

/// One step's calls, by their positions in the trace. Never empty.
pub type StepCalls = Vec<usize>;

/// A read that worked and gave an empty text, such as a model's scratch pad, is no part of a procedure.
pub fn is_aside(call: &Call, tools: Option<&Tools>) -> bool {
    call.result == "" && call.error.is_none() && !has_side_effects(tools, &call.tool)
}

/// The run's steps. `find A, refund A, find B, refund B` has two, if A and B were known from the start.
pub fn calls_by_step(trace: &Trace, tools: Option<&Tools>) -> Vec<StepCalls> {
    let mut steps = Vec::<StepCalls>::new();
    for (position, call) in trace.calls.iter().enumerate().filter(|(_, call)| !is_aside(call, tools)) {
        match steps.last_mut() {
            Some(step) if trace.calls[step[0]].tool == call.tool => step.push(position),
            _ => steps.push(vec![position]),
        }
        // A further round is folded into the one before it.
        if let Some(width) = (2..=WIDEST_ROUND).find(|&width| ends_with_another_round(trace, &steps, width)) {
            let round = steps.split_off(steps.len() - width);
            let start = steps.len() - width;
            for (step, calls) in steps[start..].iter_mut().zip(round) {
                step.extend(calls);
            }
        }
    }
    steps
}

/// Whether the last `width` steps repeat the `width` before them, for another item.
fn ends_with_another_round(trace: &Trace, steps: &[StepCalls], width: usize) -> bool {
    let Some(start) = steps.len().checked_sub(2 * width) else { return false };
    let (earlier, round) = steps[start..].split_at(width);
    let repeats_with_other_args = |(earlier, again): (&StepCalls, &StepCalls)| {
        let first = &trace.calls[earlier[0]];
        let next = &trace.calls[again[0]];
        first.tool == next.tool && first.args != next.args && first.error.is_none() && next.error.is_none()
    };
    let openers = [earlier[0][0], round[0][0]];
    earlier.iter().zip(round).all(repeats_with_other_args) && items(trace, &openers).len() > 1
}

/// The call that stands for the step: the first that worked, or else the first.
pub fn first_of(trace: &Trace, step: &[usize]) -> usize {
    step.iter().copied().find(|&position| trace.calls[position].error.is_none()).unwrap_or(step[0])
}

/// One call for each item. A later call is for another item if it passes a new value that was known before the first
/// call. That rules out a page's cursor, and whatever the user suggested after a refusal.
pub fn items<'t>(trace: &'t Trace, step: &[usize]) -> Vec<&'t Call> {
    let first = first_of(trace, step);
    let mut calls = vec![&trace.calls[first]];
    if step.len() == 1 {
        return calls;
    }
    let known = known_before(trace, first);
    // A small number, such as a page's, is in most texts by chance.
    let was_known = |value: &Value| as_text(value.clone()).chars().count() > 1 && mentions(&known, value);
    for call in step.iter().map(|&position| &trace.calls[position]).filter(|call| call.error.is_none()) {
        let is_new = |name: &str, value| calls.iter().all(|earlier| earlier.args.get(name) != Some(value));
        // If the first call's value was not known, it was a guess, and this call only corrects it.
        let follows_an_item = |name: &str| calls[0].args.get(name).is_some_and(was_known);
        if call.args.iter().any(|(name, value)| is_new(name, value) && was_known(value) && follows_an_item(name)) {
            calls.push(call);
        }
    }
    calls
}

/// All that the tools and the user had said before a call, as one normalized text.
fn known_before(trace: &Trace, call: usize) -> String {
    let said = trace.turns.iter().filter(|turn| turn.role == Role::User && turn.after_calls <= call);
    let results = trace.calls[..call].iter().map(|call| as_text(call.result.clone()));
    let known: Vec<_> = results.chain(said.map(|turn| turn.text.clone())).chain([trace.input.clone()]).collect();
    normalize(&known.join("\n"))
}
