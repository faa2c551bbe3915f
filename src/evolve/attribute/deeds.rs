//! What calls tell of a skill. Lookups are shared among skills, so most is told by the calls that get something done.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use crate::library::{Tools, View};
use crate::skill::{Action, Skill, Step};
use crate::trace::Call;

/// The tools of each skill, by its place among the router's.
pub struct Flows {
    flows: Vec<FlowTools>,
    /// The skills that call each tool, in order.
    callers: HashMap<String, Vec<usize>>,
    /// The tools that get something done.
    deed_tools: HashSet<String>,
    read_only: HashSet<String>,
    pub has_prose_skill: bool,
}

struct FlowTools {
    /// With those of the skills that it calls.
    tools: HashSet<String>,
    /// Those that every run to its end calls.
    required: BTreeSet<String>,
}

/// One or more calls that get the same thing done.
#[derive(Clone)]
pub struct Deed {
    /// The skills that make all of these calls, apart from any that no skill makes.
    pub doers: Vec<usize>,
    /// One of the calls is made by no skill.
    pub goes_beyond_skills: bool,
}

impl Deed {
    pub fn and(&self, other: &Self) -> Self {
        let is_unknown = |deed: &Self| deed.doers.is_empty() && deed.goes_beyond_skills;
        let doers = if is_unknown(self) {
            other.doers.clone()
        } else if is_unknown(other) {
            self.doers.clone()
        } else {
            self.doers.iter().copied().filter(|skill| other.doers.binary_search(skill).is_ok()).collect()
        };
        Self { doers, goes_beyond_skills: self.goes_beyond_skills || other.goes_beyond_skills }
    }
}

impl Flows {
    pub fn of(skills: &[Arc<Skill>], view: &View, catalogue: Option<&Tools>) -> Self {
        let flows: Vec<_> = skills.iter().map(|skill| FlowTools::of(skill, view)).collect();
        let mut callers = HashMap::<String, Vec<usize>>::new();
        for (skill, flow) in flows.iter().enumerate() {
            for tool in &flow.tools {
                callers.entry(tool.clone()).or_default().push(skill);
            }
        }
        let listed = catalogue.into_iter().flat_map(|tools| &tools.by_name);
        Self {
            callers,
            deed_tools: deed_tools(skills, catalogue).map(String::from).collect(),
            read_only: listed.filter(|(_, tool)| tool.read_only).map(|(name, _)| name.clone()).collect(),
            has_prose_skill: flows.iter().any(|flow| flow.tools.is_empty()),
            flows,
        }
    }

    pub fn callers(&self, call: &Call) -> &[usize] {
        self.callers.get(&call.tool).map_or(&[], Vec::as_slice)
    }

    pub fn deed(&self, call: &Call) -> Option<Deed> {
        if !self.deed_tools.contains(&call.tool) {
            return None;
        }
        let doers = self.callers(call);
        Some(Deed { doers: doers.to_vec(), goes_beyond_skills: doers.is_empty() })
    }

    /// All that these calls may have changed, as one deed. If that would take two skills, it has no doer.
    pub fn changes(&self, calls: &[Call]) -> Option<Deed> {
        let changing = calls.iter().filter(|call| !self.read_only.contains(&call.tool));
        let mut deeds: Vec<_> = changing.filter_map(|call| self.deed(call)).collect();
        // Deeds that no skill does come last, so that they cannot hide a disagreement between two skills.
        deeds.sort_by_key(|deed| deed.goes_beyond_skills);
        deeds.into_iter().reduce(|all, deed| all.and(&deed))
    }

    /// It names no tool, so any calls may be its own.
    pub fn is_prose(&self, skill: usize) -> bool {
        self.flows[skill].tools.is_empty()
    }

    /// Whether the run has at least half of the calls that the flow requires.
    pub fn is_mostly_run(&self, skill: usize, calls: &[Call]) -> bool {
        let required = &self.flows[skill].required;
        2 * required.iter().filter(|tool| calls.iter().any(|call| call.tool == **tool)).count() >= required.len()
    }

    /// The share of tools that the run and the flow agree on, among those that the run called or the flow requires.
    pub fn fit(&self, skill: usize, calls: &[Call]) -> f64 {
        let flow = &self.flows[skill];
        let called: BTreeSet<_> = calls.iter().map(|call| &call.tool).collect();
        let shared = called.iter().filter(|tool| flow.tools.contains(**tool)).count();
        let missing = flow.required.iter().filter(|tool| !called.contains(tool)).count();
        shared as f64 / (called.len() + missing).max(1) as f64
    }
}

impl FlowTools {
    fn of(skill: &Skill, view: &View) -> Self {
        let callees = view.reach(skill.callees()).into_iter().filter_map(|name| view.find(name));
        let steps = callees.chain([skill]).flat_map(Skill::all_steps);
        let required = skill.steps.iter().filter(|step| is_required_call(step)).filter_map(Step::tool);
        Self {
            tools: steps.filter_map(Step::tool).map(String::from).collect(),
            required: required.map(String::from).collect(),
        }
    }
}

fn is_required_call(step: &Step) -> bool {
    matches!(step.action, Action::ToolCall { optional: false, .. })
}

/// The tools with side effects. Also the last tool of each flow that has none, unless some flow uses it as a lookup.
fn deed_tools<'a>(skills: &'a [Arc<Skill>], catalogue: Option<&'a Tools>) -> impl Iterator<Item = &'a str> {
    // A catalogue that marks no tool as read-only does not tell which are.
    let catalogue = catalogue.filter(|tools| tools.by_name.values().any(|tool| tool.read_only));
    let listed = catalogue.into_iter().flat_map(|tools| &tools.by_name);
    let changing: HashSet<_> = listed.filter(|(_, tool)| !tool.read_only).map(|(name, _)| name.as_str()).collect();
    let mut ends = HashSet::new();
    let mut lookups = HashSet::new();
    for skill in skills {
        let tools: Vec<_> = skill.all_steps().filter_map(Step::tool).collect();
        let has_side_effects = tools.iter().any(|tool| changing.contains(tool));
        let end = if has_side_effects { None } else { tools.last() };
        ends.extend(end.copied());
        lookups.extend(tools.iter().filter(|tool| Some(*tool) != end).copied());
    }
    changing.into_iter().chain(ends.into_iter().filter(move |tool| !lookups.contains(tool)))
}
