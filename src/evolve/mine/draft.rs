//! A chosen flow, written as a new skill with its scenarios.

use std::cmp::Reverse;
use std::collections::HashSet;

use semver::Version;
use serde_json::{Value, json};

use super::flow::{ChosenFlow, MinedFlow};
use super::job::{Job, JobStep};
use super::steps;
use super::wording::{self, Wording};
use crate::evolve::queue::{Candidate, Evidence};
use crate::evolve::sequence::{Sequence, ToolNames, tools_of};
use crate::evolve::{rounded, scenarios, source_ids};
use crate::library::tools::has_side_effects;
use crate::library::{Library, Tools, View};
use crate::report::Result;
use crate::search::Router;
use crate::skill::Skill;
use crate::text;
use crate::trace::Trace;

/// Of each kind: for the flow, and for routing.
const SCENARIOS: usize = 3;
/// An argument within both limits is taken for the name of a person or a thing.
const VALUE_WORDS: usize = 3;
const VALUE_BYTES: usize = 40;

/// Nothing if no name is left for it. `requests` are those of its runs that no other skill takes.
pub fn new_skill(
    library: &Library,
    ChosenFlow { flow, runs: tally, other_jobs }: &ChosenFlow,
    runs: &[(Sequence, Trace)],
    requests: Vec<String>,
    names: &ToolNames,
    wording: &mut Wording,
) -> Result<Option<Candidate>> {
    let tools = library.tools()?;
    let job = job_of(flow, runs, requests, names, tools);
    let Some((name, triggers)) = wording.name_and_triggers(&job) else { return Ok(None) };

    let (steps, inputs) = steps::write(flow, runs, names, tools);
    let version = Version::new(1, 0, 0);
    let mut definition = json!({
        "name": name,
        "version": version,
        "description": wording::description(&job, &triggers),
        "triggers": triggers,
        "inputs": inputs,
        "steps": steps,
        "fallback": {"on_tool_failure": "reply_and_escalate", "on_step_timeout": "reply_and_escalate"},
        "auto_generated": true,
        "source_trace": source_ids(runs.iter().map(|(_, trace)| trace)),
        "confidence": tally.interval().map(|[low, _]| rounded(low)),
    });
    // Where it and a live skill both claim a message, the live skill wins.
    if let Some(lowest) = library.stable().competing().iter().map(|skill| skill.priority).min() {
        definition["priority"] = lowest.saturating_sub(1).into();
    }
    let paths = flow.paths().iter().map(|path| names.names(path).into_iter().map(String::from).collect()).collect();
    let evidence = Evidence::Skill { paths, runs: *tally, other_jobs: *other_jobs };
    Ok(Some(Candidate::from_json(library, &name, &version, &definition, evidence)))
}

fn job_of<'a>(
    flow: &MinedFlow,
    runs: &[(Sequence, Trace)],
    requests: Vec<String>,
    names: &'a ToolNames,
    tools: Option<&Tools>,
) -> Job<'a> {
    let steps: Vec<_> =
        flow.0.iter().map(|step| JobStep { tool: names.name(step.tool), optional: step.optional }).collect();
    let effects = steps.iter().map(|step| step.tool).filter(|tool| has_side_effects(tools, tool)).collect();
    let passed = runs.iter().flat_map(|(_, trace)| &trace.calls).flat_map(|call| call.args.values());
    let short_texts = passed
        .filter_map(Value::as_str)
        .filter(|text| text.split(' ').count() <= VALUE_WORDS && text.len() <= VALUE_BYTES);
    Job { steps, effects, inputs: requests, values: short_texts.flat_map(text::phrases).collect() }
}

/// The router has the other candidates too, so these scenarios still pass once those are accepted.
pub fn regression_set(skill: &Skill, runs: &[(Sequence, Trace)], view: &View, router: &Router) -> Vec<Value> {
    let mut set = flow_scenarios(skill, runs.iter().map(|(_, trace)| trace), view);
    // Scores shift with the rest of the library; a keyword does not.
    let is_taken = |input: &&String| {
        let Ok(ranking) = router.rank(input, 1) else { return false };
        ranking.routed().is_some_and(|hit| hit.skill.name == skill.name && hit.keyword.is_some())
    };
    let taken = skill.triggers.examples.iter().filter(is_taken).take(SCENARIOS);
    set.extend(taken.zip(1..).map(|(input, number)| scenarios::of_routing(skill, input, number)));
    set
}

pub fn flow_scenarios<'t>(skill: &Skill, traces: impl Iterator<Item = &'t Trace>, view: &View) -> Vec<Value> {
    let mut traces: Vec<_> = traces.collect();
    // Runs with no failed call come first, and the longest among them.
    traces.sort_by_key(|trace| (trace.calls.iter().any(|call| call.error.is_some()), Reverse(tools_of(trace).len())));
    let mut set = Vec::new();
    let mut inputs = HashSet::new();
    for trace in traces {
        if set.len() < SCENARIOS
            && !inputs.contains(&trace.input)
            && let Some(scenario) = scenarios::from_trace(skill, trace, view, set.len() + 1)
        {
            inputs.insert(&trace.input);
            set.push(scenario);
        }
    }
    set
}
