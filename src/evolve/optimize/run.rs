//! One recorded run, as the search for a fix sees it.

use std::collections::{HashMap, HashSet};

use super::facts::{self, Facts};
use crate::evolve::focus::{focused, informs};
use crate::evolve::sample::lightened;
use crate::evolve::sessions::user_turns;
use crate::library::Tools;
use crate::library::tools::has_side_effects;
use crate::run::{Role, consent};
use crate::skill::Skill;
use crate::trace::audit::AuditViolation;
use crate::trace::{Call, Trace};

pub struct SampledRun {
    /// It begins with the reads of earlier tasks that it relied on, and has their messages too.
    pub trace: Trace,
    /// By the tool that they came before.
    pub facts: HashMap<String, Facts>,
    /// The tools of the calls that the skills deny as they are.
    pub denied: HashSet<String>,
    /// For each tool, whether the user had just said yes when it was first called. Empty if no message was recorded.
    pub agreed: HashMap<String, bool>,
}

impl SampledRun {
    pub fn new(
        skill: &Skill,
        trace: &Trace,
        earlier: &[Trace],
        denials: &[AuditViolation],
        tools: Option<&Tools>,
    ) -> Self {
        let agreed = agreement_by_tool(trace);

        let is_deed = |call: &Call| has_side_effects(tools, &call.tool);
        let was_relied_on =
            |read: &&Call| !is_deed(read) && trace.calls.iter().any(|call| is_deed(call) && informs(read, call));
        let relied_on = earlier.iter().flat_map(|task| &task.calls).filter(was_relied_on);
        let calls: Vec<_> = relied_on.chain(&trace.calls).cloned().collect();
        let turns = earlier.iter().flat_map(user_turns).chain(trace.turns.iter().cloned()).collect();
        let trace = lightened(Trace { calls: focused(&calls, tools), turns, ..trace.clone() });

        let own_tools = skill.all_steps().filter_map(|step| step.tool());
        Self {
            facts: own_tools.filter_map(|tool| Some((tool.into(), facts::before(tool, skill, &trace)?))).collect(),
            denied: denials.iter().map(|denial| denial.tool.clone()).collect(),
            agreed,
            trace,
        }
    }
}

fn agreement_by_tool(trace: &Trace) -> HashMap<String, bool> {
    let mut agreed = HashMap::new();
    if trace.turns.is_empty() {
        return agreed;
    }
    for (position, call) in trace.calls.iter().enumerate() {
        agreed.entry(call.tool.clone()).or_insert_with(|| {
            let last = trace.turns.iter().rfind(|turn| turn.role == Role::User && turn.after_calls <= position);
            last.is_some_and(|turn| consent::agrees(&turn.text, false))
        });
    }
    agreed
}
