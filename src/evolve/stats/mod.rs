//! How each skill is doing, what to do about it, and what the tools are used for.

mod advice;
mod usage;

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

pub use advice::Advice;
pub use usage::Usage;

use super::faults::{BrokenRule, FailingStep, FaultCounts};
use super::sequence::{Sequence, ToolNames};
use super::verdicts::Auditor;
use super::version_of;
use crate::library::Library;
use crate::report::Result;
use crate::trace::{LogReader, Retrieval, Tally, Timestamp, Trace};
use advice::Signs;
use usage::UsageCounter;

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

/// `now` is the time of the runs whose record has none.
pub fn gather(library: &Library, history: &LogReader, now: Option<Timestamp>) -> Result<StatsReport> {
    let view = library.stable();
    // With a catalogue that cannot be read no run can be judged, but the other figures stand.
    let mut auditor = Auditor::of_sample(library, &view, now).ok();
    let mut totals = LogTotals::default();
    history.retrievals(|retrieval| totals.add_retrieval(retrieval))?;
    history.traces(|trace| {
        if let Some(denials) = auditor.as_mut().and_then(|auditor| auditor.denials(&trace)) {
            totals.faults.add(library, &trace, &denials);
        }
        totals.add_trace(library, &trace);
    })?;
    if let Some(auditor) = auditor
        && let Some(warning) = auditor.finish()?
    {
        history.warn(warning);
    }
    Ok(totals.into_report(library))
}

/// What has been counted so far.
#[derive(Default)]
struct LogTotals {
    traces: Tally,
    retrievals: u64,
    signs: Signs,
    faults: FaultCounts,
    /// By skill and version.
    counters: BTreeMap<(String, Option<Version>), UsageCounter>,
    names: ToolNames,
    /// By the tool's number in `names`. The name is filled in at the end.
    tools: HashMap<u32, ToolUse>,
    sequences: HashMap<Sequence, Tally>,
}

impl LogTotals {
    fn add_retrieval(&mut self, retrieval: Retrieval) {
        self.retrievals += 1;
        self.signs.add_retrieval(&retrieval);
        for loaded in retrieval.loaded {
            self.counters.entry((loaded.skill, Some(loaded.version))).or_default().loads += 1;
        }
    }

    /// Call this only after every retrieval has been added.
    fn add_trace(&mut self, library: &Library, trace: &Trace) {
        self.traces.add(trace.outcome);
        for call in &trace.calls {
            let tool = self.tools.entry(self.names.number(&call.tool)).or_default();
            tool.calls += 1;
            tool.errors += u64::from(call.error.is_some());
        }
        if let Some(name) = &trace.skill {
            self.counters.entry((name.clone(), version_of(library, trace))).or_default().add(trace);
            return;
        }
        // The retrievals have the same messages, and know better whether any skill took them.
        if self.retrievals == 0 {
            self.signs.add_untaken(&trace.input);
        }
        if !trace.calls.is_empty() {
            self.sequences.entry(self.names.sequence(trace)).or_default().add(trace.outcome);
        }
    }

    fn into_report(self, library: &Library) -> StatsReport {
        let audited = self.faults.audited;
        let (broken_rules, failing_steps) = self.faults.finish();
        let skills = usages(self.counters);
        StatsReport {
            traces: self.traces,
            retrievals: self.retrievals,
            advice: self.signs.advice(library, &skills),
            skills,
            audited,
            broken_rules,
            failing_steps,
            tools: most_called_first(self.tools, &self.names),
            sequences: top_sequences(self.sequences, &self.names),
        }
    }
}

fn usages(counters: BTreeMap<(String, Option<Version>), UsageCounter>) -> Vec<Usage> {
    let days = || counters.values().flat_map(UsageCounter::days);
    let period = days().min().unwrap_or(0)..=days().max().unwrap_or(0);
    counters.into_iter().map(|((skill, version), counter)| counter.finish(skill, version, &period)).collect()
}

fn most_called_first(tools: HashMap<u32, ToolUse>, names: &ToolNames) -> Vec<ToolUse> {
    let mut tools: Vec<_> =
        tools.into_iter().map(|(number, counts)| ToolUse { tool: names.name(number).into(), ..counts }).collect();
    tools.sort_by(|a, b| b.calls.cmp(&a.calls).then(a.tool.cmp(&b.tool)));
    tools
}

fn top_sequences(sequences: HashMap<Sequence, Tally>, names: &ToolNames) -> Vec<SequenceUse> {
    let mut sequences: Vec<_> = sequences.into_iter().collect();
    sequences.sort_unstable_by(|(a, a_runs), (b, b_runs)| b_runs.total().cmp(&a_runs.total()).then_with(|| a.cmp(b)));
    let named = |(sequence, runs): (Sequence, Tally)| SequenceUse {
        tools: names.names(&sequence).into_iter().map(String::from).collect(),
        runs,
    };
    sequences.into_iter().take(TOP_SEQUENCES).map(named).collect()
}
