//! How each skill is doing, what to do about it, and what the tools are used for.

mod advice;
mod usage;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

pub use advice::Advice;
pub use usage::Usage;

use super::faults::{BrokenRule, FailingStep, Faults};
use super::sequence::{Sequence, ToolNames};
use super::verdicts::Auditor;
use super::version_of;
use crate::library::Library;
use crate::report::Result;
use crate::trace::{LogReader, Tally, Timestamp};

const TOP_SEQUENCES: usize = 20;

/// What the logs say of the library.
#[derive(Serialize, JsonSchema)]
pub struct StatsReport {
    pub traces: Tally,
    /// How many requests for skills were logged.
    pub retrievals: u64,
    pub skills: Vec<Usage>,
    /// How many of the traces the next two are counted from: all, or a sample of a large log.
    pub audited: u64,
    pub broken_rules: Vec<BrokenRule>,
    pub failing_steps: Vec<FailingStep>,
    pub advice: Vec<Advice>,
    /// The most called first.
    pub tools: Vec<ToolUse>,
    /// The most frequent among the runs that no skill led.
    pub sequences: Vec<SequenceUse>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct ToolUse {
    pub tool: String,
    pub calls: u64,
    pub errors: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct SequenceUse {
    pub tools: Vec<String>,
    pub runs: Tally,
}

pub fn gather(library: &Library, history: &LogReader) -> Result<StatsReport> {
    gather_at(library, history, None)
}

/// `now` is the time of the runs whose record has none.
pub fn gather_at(library: &Library, history: &LogReader, now: Option<Timestamp>) -> Result<StatsReport> {
    let (mut traces, mut retrievals, mut signs) = (Tally::default(), 0, advice::Signs::default());
    let mut counters = BTreeMap::<(String, Option<Version>), usage::Counter>::new();
    let (mut names, mut tools) = (ToolNames::default(), HashMap::<u32, ToolUse>::new());
    let mut sequences = HashMap::<Sequence, Tally>::new();
    let view = library.stable();
    // With a catalogue that cannot be read no run can be judged, but the other figures stand.
    let (mut auditor, mut faults) = (Auditor::of_sample(library, &view, now).ok(), Faults::default());
    history.retrievals(|retrieval| {
        retrievals += 1;
        signs.add_retrieval(&retrieval);
        retrieval
            .loaded
            .into_iter()
            .for_each(|it| counters.entry((it.skill, Some(it.version))).or_default().loads += 1);
    })?;
    history.traces(|trace| {
        traces.add(trace.outcome);
        if let Some(denials) = auditor.as_mut().and_then(|auditor| auditor.denials(&trace)) {
            faults.add(library, &trace, &denials);
        }
        for call in &trace.calls {
            let tool = tools.entry(names.number(&call.tool)).or_default();
            (tool.calls, tool.errors) = (tool.calls + 1, tool.errors + u64::from(call.error.is_some()));
        }
        match &trace.skill {
            Some(name) => counters.entry((name.clone(), version_of(library, &trace))).or_default().add(&trace),
            // The retrievals have the same messages, and know better whether any skill took them.
            None if retrievals == 0 => signs.add_untaken(&trace.input),
            None => {}
        }
        if trace.skill.is_none() && !trace.calls.is_empty() {
            sequences.entry(names.sequence(&trace)).or_default().add(trace.outcome);
        }
    })?;
    auditor.map(Auditor::finish).transpose()?;
    let audited = faults.audited;
    let (broken_rules, failing_steps) = faults.finish();

    let days: HashSet<_> = counters.values().flat_map(|counter| counter.days()).collect();
    let period = days.iter().min().zip(days.iter().max()).map_or(0..=0, |(&first, &last)| first..=last);
    let skills: Vec<_> = counters.into_iter().map(|((name, version), it)| it.finish(name, version, &period)).collect();
    let mut tools: Vec<_> =
        tools.into_iter().map(|(tool, it)| ToolUse { tool: names.name(tool).into(), ..it }).collect();
    tools.sort_by(|a, b| b.calls.cmp(&a.calls).then(a.tool.cmp(&b.tool)));
    let mut sequences: Vec<_> = sequences.into_iter().collect();
    sequences.sort_unstable_by(|a, b| (Reverse(a.1.total()), &a.0).cmp(&(Reverse(b.1.total()), &b.0)));
    let named = |(sequence, runs): (Sequence, _)| SequenceUse {
        tools: names.names(&sequence).into_iter().map(String::from).collect(),
        runs,
    };
    let sequences = sequences.into_iter().take(TOP_SEQUENCES).map(named).collect();
    Ok(StatsReport {
        traces,
        retrievals,
        advice: signs.advice(library, &skills),
        skills,
        audited,
        broken_rules,
        failing_steps,
        tools,
        sequences,
    })
}
