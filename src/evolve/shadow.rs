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
use crate::run::{Outcome as Ending, Run};
use crate::skill::flow::is_path;
use crate::skill::{Action, Skill, Step};
use crate::trace::{LogReader, Outcome, Trace};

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
        self.ids.extend(trace.id.clone().filter(|_| self.count <= 20));
    }
}

/// What a run did: its tools, repeats collapsed, and how it ended.
#[derive(PartialEq)]
struct Conduct {
    tools: Vec<String>,
    ending: Ending,
}

impl Conduct {
    fn of(run: &Run) -> Self {
        Self { tools: collapsed(run.calls.iter().map(|call| call.tool.clone())), ending: run.ending.outcome }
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
    let (tools, dispensable) = (library.tools()?, dispensable(old.map(|old| &**old), new));
    let replay = |skill, trace: &Trace| {
        let (run, unrecorded) = play(skill, trace, view);
        let has_results = unrecorded.iter().all(|tool| dispensable.contains(tool.as_str()));
        let has_ended = !run.ending.is_fault() && run.ending.outcome != Ending::Waiting;
        (has_ended && has_results).then(|| Conduct::of(&run))
    };
    let is_variant = matches!(candidate.evidence, Evidence::Variant { .. });
    let required = new.all_steps().filter(|step| matches!(step.action, Action::ToolCall { optional: false, .. }));
    let last_call = required.last().and_then(Step::tool);
    let mut shadow = Shadow::default();
    history.traces(|mut trace| {
        trace.calls.retain(|call| !is_aside(call, tools) || new.step_calling(&call.tool).is_some());
        // A flow may end at any question, but a run that got no further says nothing of it.
        let takes_a_path = |trace: &Trace| {
            let called = tools_of(trace);
            last_call.is_none_or(|tool| called.contains(&tool)) && is_path(new, &called, &|name| view.find(name))
        };
        match old {
            Some(old)
                if is_variant
                    && (trace.skill.as_ref() == Some(&old.name) || trace.skill.is_none() && takes_a_path(&trace)) =>
            {
                rehearsal::prepare(new, &mut trace);
            }
            Some(old)
                if trace.skill.as_ref() == Some(&old.name)
                    && version_of(library, &trace).as_ref() == Some(&old.version) =>
            {
                recover_variables(old, &mut trace);
            }
            None if takes_a_path(&trace) => rehearsal::prepare(new, &mut trace),
            _ => return,
        }
        recover_variables(new, &mut trace);
        let as_recorded = |ending| Conduct { tools: tools_of(&trace).into_iter().map(String::from).collect(), ending };
        let before = match old {
            Some(old) => replay(old, &trace),
            None => Some(as_recorded(Ending::Completed)),
        };
        let Some((before, after)) = before.zip(replay(new, &trace)) else {
            shadow.not_replayable += 1;
            return;
        };
        shadow.replayed += 1;
        let recorded = as_recorded(before.ending);
        match trace.outcome {
            Outcome::Success => {
                shadow.successes += 1;
                let effects = after.effects(tools);
                if effects != before.effects(tools) && effects != recorded.effects(tools) {
                    shadow.successes_broken.add(&trace);
                }
            }
            Outcome::Failure | Outcome::Partial => {
                shadow.failures += 1;
                // Replay makes every optional call, so one that the agent left out is no change by a new skill.
                let is_same = if old.is_some() { before == after } else { before.ending == after.ending };
                if !is_same && after != recorded {
                    shadow.failures_changed.add(&trace);
                }
            }
            Outcome::Unknown => {}
        }
    })?;
    Ok(shadow)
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
                && (*optional || versions().any(|other| other.all_steps().all(|it| it.tool() != Some(tool))))
            {
                tools.insert(tool.as_str());
            }
        }
    }
    tools
}
