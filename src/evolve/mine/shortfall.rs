//! How much more data a flow needs to become a candidate.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::Serialize;

use super::flow::ChosenFlow;
use crate::evolve::sequence::ToolNames;
use crate::library::config::EvolveConfig;
use crate::trace::Tally;

const SHOWN: usize = 5;

#[derive(Serialize, JsonSchema)]
pub struct FlowShortfall {
    pub tools: Vec<String>,
    pub runs: Tally,
    /// How many more successes it needs, with no further failure.
    pub successes_needed: u64,
}

/// `u64::MAX` where no number would do, as when the settings allow no failure.
pub fn successes_needed(runs: Tally, settings: &EvolveConfig) -> u64 {
    let rate = settings.min_success_rate;
    let for_the_rate = match runs.success_rate() {
        // The margin keeps 7.000000001 from becoming 8.
        Some(so_far) if so_far < rate => (rate * runs.failures as f64 / (1.0 - rate) - 1e-9).ceil() as u64,
        _ => return settings.min_successes.saturating_sub(runs.successes),
    };
    if for_the_rate == u64::MAX {
        u64::MAX
    } else {
        for_the_rate.max(settings.min_successes).saturating_sub(runs.successes).max(1)
    }
}

/// The few with the most successes so far.
pub fn nearest(unproven: &[ChosenFlow], names: &ToolNames, settings: &EvolveConfig) -> Vec<FlowShortfall> {
    let shortfall = |ChosenFlow { flow, runs, .. }: &ChosenFlow| FlowShortfall {
        tools: flow.0.iter().filter(|step| !step.optional).map(|step| names.name(step.tool).into()).collect(),
        runs: *runs,
        successes_needed: successes_needed(*runs, settings),
    };
    let mut all: Vec<_> = unproven.iter().map(shortfall).filter(|flow| flow.successes_needed < u64::MAX).collect();
    all.sort_by_key(|flow| (Reverse(flow.runs.successes), flow.successes_needed, flow.tools.len()));
    all.truncate(SHOWN);
    all
}
