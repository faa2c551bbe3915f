//! Shadow runs: what a candidate would have done differently on recorded traces.
//!
//! They cannot say that a changed run would have succeeded: the tools' answers are those given to the old calls.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::mine::rounds::is_aside;
use super::queue::{Candidate, Evidence};
use super::recorded::{play, recover_variables, variables_read};
use super::rehearsal;
use super::sequence::{collapsed, tools_of};
use super::version_of;
use crate::library::tools::has_side_effects;
use crate::library::{Library, Tools, View};
use crate::report::Result;
use crate::run::{Outcome, Run};
use crate::skill::flow::is_path;
use crate::skill::{Action, Skill, Step};
use crate::trace::{LogReader, Trace, TraceOutcome};

const IDS_LISTED: u64 = 20;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Shadow {
    pub replayed: u64,
    /// The traces that lack a result, a variable, a message or a judge's answer that a flow needs.
    pub not_replayable: u64,
    pub failures: u64,
    /// The failures where the candidate makes other calls or ends otherwise.
    pub failures_changed: Traces,
    pub successes: u64,
    /// The successes where it ends otherwise or has other side effects.
    pub successes_broken: Traces,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Traces {
    pub count: u64,
    /// The first few.
    pub ids: Vec<String>,
}

impl Traces {
    fn add(&mut self, trace: &Trace) {
        self.count += 1;
        if self.count <= IDS_LISTED
            && let Some(id) = &trace.id
        {
            self.ids.push(id.clone());
        }
    }
}

/// What a run did: its tools, repeats collapsed, and how it ended.
#[derive(PartialEq)]
struct Conduct {
    tools: Vec<String>,
    ending: Outcome,
}

impl Conduct {
    fn of(run: &Run) -> Self {
        Self { tools: collapsed(run.calls.iter().map(|call| call.tool.clone())), ending: run.ending.outcome }
    }

    /// A trace does not say how a flow would have ended, so the caller does.
    fn as_recorded(trace: &Trace, ending: Outcome) -> Self {
        Self { tools: tools_of(trace).into_iter().map(String::from).collect(), ending }
    }

    fn effects(&self, tools: Option<&Tools>) -> Self {
        Self {
            tools: collapsed(self.tools.iter().filter(|tool| has_side_effects(tools, tool)).cloned()),
            ending: self.ending,
        }
    }
}

/// A fix runs beside its base, on the base's traces. A new skill runs on the traces that took one of its paths.
pub(super) fn run(library: &Library, candidate: &Candidate, view: &View, history: &LogReader) -> Result<Shadow> {
    let new = candidate.definition.usable()?;
    let old = candidate.base().map(|base| library.require(&candidate.skill, base)?.usable()).transpose()?;
    let old = old.map(|old| &**old);
    let required = new.all_steps().filter(|step| matches!(step.action, Action::ToolCall { optional: false, .. }));
    let runner = ShadowRunner {
        library,
        view,
        tools: library.tools()?,
        old,
        new,
        is_variant: matches!(candidate.evidence, Evidence::Variant { .. }),
        last_required_tool: required.last().and_then(Step::tool),
        dispensable: dispensable(old, new),
    };
    let mut shadow = Shadow::default();
    history.traces(|trace| {
        if let Some(trace) = runner.prepare(trace) {
            runner.compare(&trace, &mut shadow);
        }
    })?;
    Ok(shadow)
}

struct ShadowRunner<'a> {
    library: &'a Library,
    view: &'a View,
    tools: Option<&'a Tools>,
    /// The version that a fix or a variant changes.
    old: Option<&'a Skill>,
    new: &'a Skill,
    is_variant: bool,
    last_required_tool: Option<&'a str>,
    dispensable: HashSet<&'a str>,
}

impl ShadowRunner<'_> {
    /// Makes the trace ready to be played. Nothing if it has no bearing on the candidate.
    fn prepare(&self, mut trace: Trace) -> Option<Trace> {
        trace.calls.retain(|call| !is_aside(call, self.tools) || self.new.step_calling(&call.tool).is_some());
        if self.needs_rehearsal(&trace) {
            rehearsal::prepare(self.new, &mut trace);
        } else if let Some(old) = self.old
            && trace.skill.as_ref() == Some(&old.name)
            && version_of(self.library, &trace).as_ref() == Some(&old.version)
        {
            recover_variables(old, &mut trace);
        } else {
            return None;
        }
        recover_variables(self.new, &mut trace);
        Some(trace)
    }

    /// New skills and variants are tried on runs that did not follow their flow.
    fn needs_rehearsal(&self, trace: &Trace) -> bool {
        let Some(old) = self.old else { return self.takes_a_path(trace) };
        if !self.is_variant {
            return false;
        }
        match &trace.skill {
            Some(skill) => *skill == old.name,
            None => self.takes_a_path(trace),
        }
    }

    fn takes_a_path(&self, trace: &Trace) -> bool {
        let called = tools_of(trace);
        // A flow may end at any question, but a run that got no further says nothing of it.
        let got_to_the_end = self.last_required_tool.is_none_or(|tool| called.contains(&tool));
        got_to_the_end && is_path(self.new, &called, &|name| self.view.find(name))
    }

    /// Nothing if the trace lacks something that the flow needs.
    fn replay(&self, skill: &Skill, trace: &Trace) -> Option<Conduct> {
        let (run, unrecorded) = play(skill, trace, self.view);
        let has_results = unrecorded.iter().all(|tool| self.dispensable.contains(tool.as_str()));
        let has_ended = !run.ending.is_fault() && run.ending.outcome != Outcome::Waiting;
        (has_ended && has_results).then(|| Conduct::of(&run))
    }

    fn compare(&self, trace: &Trace, shadow: &mut Shadow) {
        let before = match self.old {
            Some(old) => self.replay(old, trace),
            None => Some(Conduct::as_recorded(trace, Outcome::Completed)),
        };
        let Some((before, after)) = before.zip(self.replay(self.new, trace)) else {
            shadow.not_replayable += 1;
            return;
        };
        shadow.replayed += 1;
        let recorded = Conduct::as_recorded(trace, before.ending);
        match trace.outcome {
            TraceOutcome::Success => {
                shadow.successes += 1;
                let effects = after.effects(self.tools);
                if effects != before.effects(self.tools) && effects != recorded.effects(self.tools) {
                    shadow.successes_broken.add(trace);
                }
            }
            TraceOutcome::Failure | TraceOutcome::Partial => {
                shadow.failures += 1;
                // Replay makes every optional call, so one that the agent left out is no change by a new skill.
                let is_same = if self.old.is_some() { before == after } else { before.ending == after.ending };
                if !is_same && after != recorded {
                    shadow.failures_changed.add(trace);
                }
            }
            TraceOutcome::Unknown => {}
        }
    }
}

/// The tools that a trace need not have called: optional ones and those that the change is about, if no expression
/// reads what they return.
fn dispensable<'a>(old: Option<&'a Skill>, new: &'a Skill) -> HashSet<&'a str> {
    let versions = || old.into_iter().chain([new]);
    let mut tools = HashSet::new();
    for skill in versions() {
        let read = variables_read(skill);
        for step in skill.all_steps().filter(|step| !step.output_key.as_deref().is_some_and(|key| read.contains(key))) {
            if let Action::ToolCall { tool, optional, .. } = &step.action
                && (*optional || versions().any(|other| other.all_steps().all(|step| step.tool() != Some(tool))))
            {
                tools.insert(tool.as_str());
            }
        }
    }
    tools
}
