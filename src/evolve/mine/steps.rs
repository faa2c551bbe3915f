//! A chosen flow's steps: its calls, with the questions and loops that its runs show.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use serde_json::{Map, Value, json};

use super::dialogue::{self, Occasion, nearly_all};
use super::flow::{MAX_STEPS, MinedFlow};
use super::loops::{self, LoopHead, Rounds};
use super::rounds::{self, StepCalls};
use crate::evolve::arguments::{RunKnowledge, StepWriter, identifier};
use crate::evolve::attribute::is_conversation;
use crate::evolve::sequence::{Sequence, ToolNames};
use crate::library::Tools;
use crate::library::tools::has_side_effects;
use crate::trace::{Call, Trace};

/// How many of a call's arguments a `confirm` shows.
const SHOWN: usize = 6;

/// A step of the mined flow, as the runs made it.
struct ObservedStep<'a> {
    tool: &'a str,
    optional: bool,
    /// A run that left the step out has no calls.
    calls_by_run: Vec<StepCalls>,
}

/// Its methods name a step by its position in `observed`.
struct FlowWriter<'a> {
    writer: StepWriter<'a>,
    traces: Vec<&'a Trace>,
    observed: Vec<ObservedStep<'a>>,
    written: Vec<Value>,
}

/// The steps, and the inputs that they need.
pub fn write(
    flow: &MinedFlow,
    runs: &[(Sequence, Trace)],
    names: &ToolNames,
    tools: Option<&Tools>,
) -> (Vec<Value>, Vec<String>) {
    let observed = observe(flow, runs, names, tools);
    let known =
        runs.iter().map(|(_, trace)| RunKnowledge { input: trace.input.clone(), ..RunKnowledge::default() }).collect();
    let spare_steps = MAX_STEPS - observed.len();
    let writer = StepWriter { runs: known, tools, taken: HashSet::new(), inputs: Vec::new(), spare_steps };
    let traces = runs.iter().map(|(_, trace)| trace).collect();
    let mut flow_writer = FlowWriter { writer, traces, observed, written: Vec::new() };

    let mut start = 0;
    while start < flow_writer.observed.len() {
        let end = flow_writer.end_of_round(start);
        flow_writer.write_block(start..end);
        start = end;
    }
    (flow_writer.written, flow_writer.writer.inputs)
}

fn observe<'a>(
    flow: &MinedFlow,
    runs: &[(Sequence, Trace)],
    names: &'a ToolNames,
    tools: Option<&Tools>,
) -> Vec<ObservedStep<'a>> {
    let mut observed: Vec<_> = flow
        .0
        .iter()
        .map(|step| ObservedStep { tool: names.name(step.tool), optional: step.optional, calls_by_run: Vec::new() })
        .collect();
    for (sequence, trace) in runs {
        let steps_of_run = rounds::calls_by_step(trace, tools);
        let aligned = flow.align(sequence).unwrap_or_default();
        for (position, step) in observed.iter_mut().enumerate() {
            let position_in_run = aligned.get(position).copied().flatten();
            let calls = position_in_run.and_then(|position| steps_of_run.get(position));
            step.calls_by_run.push(calls.cloned().unwrap_or_default());
        }
    }
    observed
}

impl<'a> FlowWriter<'a> {
    /// `is_alone` says that the step's calls alternate with those of no other step.
    fn rounds(&self, step: usize, is_alone: bool) -> Rounds<'a> {
        let of_run = |(calls, trace): (&StepCalls, &&'a Trace)| {
            if calls.is_empty() {
                Vec::new()
            } else if is_alone {
                rounds::items(trace, calls)
            } else {
                // `calls_by_step` has already told apart the rounds that have several steps.
                calls.iter().map(|&call| &trace.calls[call]).collect()
            }
        };
        self.observed[step].calls_by_run.iter().zip(&self.traces).map(of_run).collect()
    }

    fn occasions(&self, step: usize) -> Vec<Occasion<'a>> {
        let mut occasions = Vec::new();
        for (run, calls) in self.observed[step].calls_by_run.iter().enumerate() {
            if !calls.is_empty() {
                let trace = self.traces[run];
                occasions.push(Occasion { run, trace, call: rounds::first_of(trace, calls) });
            }
        }
        occasions
    }

    /// Steps whose calls alternate are one loop's body.
    fn end_of_round(&self, start: usize) -> usize {
        let alternates = |&step: &usize| {
            let mut pairs = self.observed[start].calls_by_run.iter().zip(&self.observed[step].calls_by_run);
            pairs.any(|(first, later)| !later.is_empty() && first.last() > later.first())
        };
        (start + 1..self.observed.len()).rfind(alternates).unwrap_or(start) + 1
    }

    fn write_block(&mut self, block: Range<usize>) {
        let body: Vec<_> = block.clone().map(|step| self.rounds(step, block.len() == 1)).collect();
        if let Some(head) = self.loop_head(block.start, &body) {
            self.write_loop(block, head);
        } else {
            for step in block {
                self.write_single(step);
            }
        }
    }

    fn loop_head(&mut self, step: usize, body: &[Rounds]) -> Option<LoopHead> {
        if !loops::repeats(&body[0]) {
            return None;
        }
        if let Some(head) = loops::over_a_result(&mut self.writer, body) {
            return Some(head);
        }
        let ObservedStep { tool, optional, .. } = self.observed[step];
        // The model would be asked for a list even where the call is left out.
        if optional {
            return None;
        }
        loops::over_a_choice(&mut self.writer, tool, body)
    }

    fn write_single(&mut self, step: usize) {
        let mut steps = self.call_steps(step, &Map::new());
        let call = steps.pop().unwrap_or_default();
        self.written.extend(steps);
        if self.was_confirmed(step) {
            let mapping = call["input_mapping"].as_object().into_iter().flatten().take(SHOWN);
            let shown: Vec<_> =
                mapping.filter_map(|(name, expression)| Some((name.clone(), expression.as_str()?.into()))).collect();
            self.written.push(dialogue::confirm(&mut self.writer, self.observed[step].tool, &shown));
        }
        self.written.push(call);
    }

    fn write_loop(&mut self, block: Range<usize>, LoopHead { judge, items, item, mappings }: LoopHead) {
        self.written.extend(judge);
        let mut body = Vec::new();
        let mut results = Vec::new();
        for (position, mapping) in block.clone().zip(&mappings) {
            for step in self.call_steps(position, mapping) {
                if step["type"] == "tool_call" {
                    results.extend(step["output_key"].as_str().map(String::from));
                    body.push(step);
                } else if body.is_empty() {
                    self.written.push(step);
                } else {
                    // It may pick a value from this round's results, so it runs in each round.
                    body.push(step);
                }
            }
        }
        // After the loop these variables hold only the last round's results, so later steps must not use them.
        for run in &mut self.writer.runs {
            run.variables.retain(|name, _| !results.contains(name));
        }

        if let Some(step) = block.clone().find(|&step| self.was_confirmed(step)) {
            let shown = [("for each of".to_string(), items.clone())];
            self.written.push(dialogue::confirm(&mut self.writer, self.observed[step].tool, &shown));
        }
        let id = self.writer.unused(&format!("repeat_{}", identifier(self.observed[block.end - 1].tool)));
        self.written.push(json!({"id": id, "type": "for_each", "items": items, "as": item, "steps": body}));
    }

    /// The steps that get the call's arguments, and then the call. Questions to the user are written at once instead.
    fn call_steps(&mut self, step: usize, given: &Map<String, Value>) -> Vec<Value> {
        let ObservedStep { tool, optional, .. } = self.observed[step];
        let occasions = self.occasions(step);
        let mut calls = vec![None; self.traces.len()];
        for &Occasion { run, trace, call } in &occasions {
            calls[run] = Some(&trace.calls[call]);
        }

        let names: BTreeSet<_> = calls.iter().flatten().flat_map(|call| call.args.keys()).collect();
        for name in names.into_iter().filter(|name| !given.contains_key(*name)) {
            self.written.extend(dialogue::ask(&mut self.writer, name, &occasions));
        }

        let known_inputs = self.writer.inputs.len();
        let mut steps = self.writer.write_given(tool, optional, &calls, given);
        // In a conversation there is no caller to supply a value, unless the runs had it in their context.
        if self.traces.iter().all(|trace| is_conversation(trace)) {
            let is_composed = |name: &mut String| !self.traces.iter().any(|trace| trace.context.contains_key(name));
            let composed: Vec<_> = self.writer.inputs.extract_if(known_inputs.., is_composed).collect();
            steps.splice(..0, composed.iter().map(|name| dialogue::compose(&mut self.writer, tool, name)));
        }
        steps
    }

    /// One yes may cover several side effects in a row. It counts only for the first, which gets the `confirm`.
    fn was_confirmed(&self, step: usize) -> bool {
        let tools = self.writer.tools;
        if !has_side_effects(tools, self.observed[step].tool) {
            return false;
        }
        let took_effect = |call: &Call| has_side_effects(tools, &call.tool) && call.error.is_none();
        let occasions = self.occasions(step);
        let confirmed = occasions.iter().filter(|&&Occasion { trace, call, .. }| {
            let after_last_effect = trace.calls[..call].iter().rposition(took_effect).map_or(0, |last| last + 1);
            dialogue::was_confirmed(trace, call, after_last_effect)
        });
        nearly_all(confirmed.count(), occasions.len())
    }
}
