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
pub type Place = Vec<usize>;

/// A read that worked and gave an empty text, such as a model's scratch pad, is no part of a procedure.
pub fn is_aside(call: &Call, tools: Option<&Tools>) -> bool {
    call.result == "" && call.error.is_none() && !has_side_effects(tools, &call.tool)
}

/// The run's steps. `find A, refund A, find B, refund B` has two, if A and B were known from the start.
pub fn places(trace: &Trace, tools: Option<&Tools>) -> Vec<Place> {
    let mut places = Vec::<Place>::new();
    for (position, call) in trace.calls.iter().enumerate().filter(|(_, call)| !is_aside(call, tools)) {
        match places.last_mut() {
            Some(place) if trace.calls[place[0]].tool == call.tool => place.push(position),
            _ => places.push(vec![position]),
        }
        if let Some(width) = (2..=WIDEST_ROUND).find(|&width| ends_with_another_round(trace, &places, width)) {
            let round = places.split_off(places.len() - width);
            let start = places.len() - width;
            places[start..].iter_mut().zip(round).for_each(|(place, calls)| place.extend(calls));
        }
    }
    places
}

fn ends_with_another_round(trace: &Trace, places: &[Place], width: usize) -> bool {
    let Some(start) = places.len().checked_sub(2 * width) else { return false };
    let (earlier, round) = places[start..].split_at(width);
    let is_for_another_item = |(earlier, again): (&Place, &Place)| {
        let (first, next) = (&trace.calls[earlier[0]], &trace.calls[again[0]]);
        first.tool == next.tool && first.args != next.args && first.error.is_none() && next.error.is_none()
    };
    earlier.iter().zip(round).all(is_for_another_item) && items(trace, &[earlier[0][0], round[0][0]]).len() > 1
}

/// The call that stands for the place: the first that worked.
pub fn first_of(trace: &Trace, place: &[usize]) -> usize {
    place.iter().copied().find(|&position| trace.calls[position].error.is_none()).unwrap_or(place[0])
}

/// One call for each item. A later call is for another item if it passes a new value that was known before the first.
/// A page's cursor was not, and neither was what the user suggested after a refusal.
pub fn items<'t>(trace: &'t Trace, place: &[usize]) -> Vec<&'t Call> {
    let first = first_of(trace, place);
    let mut calls = vec![&trace.calls[first]];
    if place.len() == 1 {
        return calls;
    }
    let said = trace.turns.iter().filter(|turn| turn.role == Role::User && turn.after_calls <= first);
    let results = trace.calls[..first].iter().map(|call| as_text(call.result.clone()));
    let known: Vec<_> = results.chain(said.map(|turn| turn.text.clone())).chain([trace.input.clone()]).collect();
    let known = normalize(&known.join("\n"));
    // A small number, such as a page's, is in most texts by chance.
    let was_known = |value: &Value| as_text(value.clone()).chars().count() > 1 && mentions(&known, value);
    for call in place.iter().map(|&position| &trace.calls[position]).filter(|call| call.error.is_none()) {
        let is_new = |name: &str, value| calls.iter().all(|earlier| earlier.args.get(name) != Some(value));
        // If the first value was a guess, this one corrects it.
        let follows_an_item = |name: &str| calls[0].args.get(name).is_some_and(was_known);
        if call.args.iter().any(|(name, value)| is_new(name, value) && was_known(value) && follows_an_item(name)) {
            calls.push(call);
        }
    }
    calls
}
