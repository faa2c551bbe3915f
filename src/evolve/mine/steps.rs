//! A chosen flow's steps: its calls, with the questions and loops that its runs show.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use serde_json::{Map, Value, json};

use super::dialogue::{self, Occasion};
use super::flow::{MAX_STEPS, MinedFlow};
use super::loops::{self, Head, Rounds};
use super::rounds::{self, Place};
use super::survey::is_conversation;
use crate::evolve::arguments::{AGREEMENT, Known, StepWriter, identifier};
use crate::evolve::sequence::{Sequence, ToolNames};
use crate::library::Tools;
use crate::library::tools::has_side_effects;
use crate::trace::Trace;

/// How many of a call's arguments a `confirm` shows.
const SHOWN: usize = 6;

struct Slot<'a> {
    tool: &'a str,
    optional: bool,
    /// Its calls in each run. A run that left it out has none.
    places: Vec<Place>,
}

struct Builder<'a> {
    writer: StepWriter<'a>,
    traces: Vec<&'a Trace>,
    slots: Vec<Slot<'a>>,
    steps: Vec<Value>,
}

/// The steps, and the inputs that they need.
pub fn write(
    flow: &MinedFlow,
    runs: &[(Sequence, Trace)],
    names: &ToolNames,
    tools: Option<&Tools>,
) -> (Vec<Value>, Vec<String>) {
    let slot = |it: &super::flow::Slot| Slot { tool: names.name(it.tool), optional: it.optional, places: Vec::new() };
    let mut slots: Vec<_> = flow.0.iter().map(slot).collect();
    for (sequence, trace) in runs {
        let (places, aligned) = (rounds::places(trace, tools), flow.align(sequence).unwrap_or_default());
        for (position, slot) in slots.iter_mut().enumerate() {
            let place = aligned.get(position).copied().flatten().and_then(|place| places.get(place));
            slot.places.push(place.cloned().unwrap_or_default());
        }
    }
    let known = runs.iter().map(|(_, trace)| Known { input: trace.input.clone(), ..Known::default() }).collect();
    let spare_steps = MAX_STEPS - slots.len();
    let writer = StepWriter { runs: known, tools, taken: HashSet::new(), inputs: Vec::new(), spare_steps };
    let mut builder =
        Builder { writer, traces: runs.iter().map(|(_, trace)| trace).collect(), slots, steps: Vec::new() };
    let mut start = 0;
    while start < builder.slots.len() {
        let block = start..builder.end_of_round(start);
        start = block.end;
        builder.block(block);
    }
    (builder.steps, builder.writer.inputs)
}

impl<'a> Builder<'a> {
    fn rounds(&self, slot: usize, is_alone: bool) -> Rounds<'a> {
        let of_run = |(place, trace): (&Place, &&'a Trace)| match place.as_slice() {
            [] => Vec::new(),
            // Rounds of several calls were told apart when the places were found.
            _ if !is_alone => place.iter().map(|&call| &trace.calls[call]).collect(),
            _ => rounds::items(trace, place),
        };
        self.slots[slot].places.iter().zip(&self.traces).map(of_run).collect()
    }

    fn occasions(&self, slot: usize) -> Vec<Occasion<'a>> {
        let made = self.slots[slot].places.iter().enumerate().filter(|(_, place)| !place.is_empty());
        made.map(|(run, place)| (run, self.traces[run], rounds::first_of(self.traces[run], place))).collect()
    }

    /// Steps whose calls alternate are one loop's body.
    fn end_of_round(&self, start: usize) -> usize {
        let alternates = |&slot: &usize| {
            let mut pairs = self.slots[start].places.iter().zip(&self.slots[slot].places);
            pairs.any(|(first, later)| !later.is_empty() && first.last() > later.first())
        };
        (start + 1..self.slots.len()).rfind(alternates).unwrap_or(start) + 1
    }

    fn block(&mut self, block: Range<usize>) {
        let body: Vec<_> = block.clone().map(|slot| self.rounds(slot, block.len() == 1)).collect();
        match self.head(block.start, &body) {
            Some(head) => self.repeated(block, head),
            None => block.for_each(|slot| self.single(slot)),
        }
    }

    fn head(&mut self, slot: usize, body: &[Rounds]) -> Option<Head> {
        if !loops::repeats(&body[0]) {
            return None;
        }
        let Slot { tool, optional, .. } = self.slots[slot];
        match loops::over_a_result(&mut self.writer, body) {
            // The model would be asked for a list even where the call is left out.
            None if !optional => loops::over_a_choice(&mut self.writer, tool, body),
            head => head,
        }
    }

    fn single(&mut self, slot: usize) {
        let mut steps = self.call(slot, &Map::new());
        let call = steps.pop().unwrap_or_default();
        self.steps.extend(steps);
        if self.was_confirmed(slot) {
            let mapping = call["input_mapping"].as_object().into_iter().flatten().take(SHOWN);
            let shown: Vec<_> = mapping.filter_map(|(name, it)| Some((name.clone(), it.as_str()?.into()))).collect();
            self.steps.push(dialogue::confirm(&mut self.writer, self.slots[slot].tool, &shown));
        }
        self.steps.push(call);
    }

    fn repeated(&mut self, block: Range<usize>, Head { judge, items, item, mappings }: Head) {
        self.steps.extend(judge);
        let (mut body, mut results) = (Vec::new(), Vec::new());
        for (slot, mapping) in block.clone().zip(&mappings) {
            for step in self.call(slot, mapping) {
                if step["type"] == "tool_call" {
                    results.extend(step["output_key"].as_str().map(String::from));
                }
                // A value that is picked from a round's own result is picked in each round.
                if body.is_empty() && step["type"] != "tool_call" { self.steps.push(step) } else { body.push(step) }
            }
        }
        // After the loop they hold only the last round's.
        self.writer.runs.iter_mut().for_each(|run| run.variables.retain(|name, _| !results.contains(name)));
        if let Some(slot) = block.clone().find(|&slot| self.was_confirmed(slot)) {
            let shown = [("for each of".to_string(), items.clone())];
            self.steps.push(dialogue::confirm(&mut self.writer, self.slots[slot].tool, &shown));
        }
        let id = self.writer.unused(&format!("repeat_{}", identifier(self.slots[block.end - 1].tool)));
        self.steps.push(json!({"id": id, "type": "for_each", "items": items, "as": item, "steps": body}));
    }

    /// The call's step, after those that get its arguments. The questions are added to the flow at once.
    fn call(&mut self, slot: usize, given: &Map<String, Value>) -> Vec<Value> {
        let (occasions, Slot { tool, optional, .. }) = (self.occasions(slot), &self.slots[slot]);
        let mut calls = vec![None; self.traces.len()];
        occasions.iter().for_each(|&(run, trace, call)| calls[run] = Some(&trace.calls[call]));
        let names: BTreeSet<_> = calls.iter().flatten().flat_map(|call| call.args.keys()).collect();
        for name in names.into_iter().filter(|name| !given.contains_key(*name)) {
            self.steps.extend(dialogue::ask(&mut self.writer, name, &occasions));
        }
        let known_inputs = self.writer.inputs.len();
        let mut steps = self.writer.write_given(tool, *optional, &calls, given);
        // In a conversation there is no caller to supply a value, unless the runs had it in their context.
        if self.traces.iter().all(|trace| is_conversation(trace)) {
            let is_composed = |name: &mut String| !self.traces.iter().any(|trace| trace.context.contains_key(name));
            let composed: Vec<_> = self.writer.inputs.extract_if(known_inputs.., is_composed).collect();
            steps.splice(..0, composed.iter().map(|name| dialogue::compose(&mut self.writer, tool, name)));
        }
        steps
    }

    /// One yes covers the side effects that follow it with no further word, so it is put before the first.
    fn was_confirmed(&self, slot: usize) -> bool {
        let is_effect = |tool: &str| has_side_effects(self.writer.tools, tool);
        let agreed = |&(_, trace, call): &Occasion| {
            let is_done = |it: &crate::trace::Call| is_effect(&it.tool) && it.error.is_none();
            dialogue::was_confirmed(trace, call, trace.calls[..call].iter().rposition(is_done).map_or(0, |at| at + 1))
        };
        let occasions = self.occasions(slot);
        let count = occasions.iter().filter(|it| agreed(it)).count();
        is_effect(self.slots[slot].tool) && count > 0 && count as f64 >= AGREEMENT * occasions.len() as f64
    }
}
