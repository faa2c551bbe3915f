//! The order in which a run used its tools, and whether a skill allows that order.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexSet;

use crate::library::View;
use crate::skill::{Action, MAX_CALL_DEPTH, Skill, Step};
use crate::trace::{Call, Trace};

/// Paging and retries repeat a call without being another step.
pub fn collapsed<T: PartialEq>(tools: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut tools: Vec<_> = tools.into_iter().collect();
    tools.dedup();
    tools
}

pub fn tools_of(trace: &Trace) -> Vec<&str> {
    collapsed(trace.calls.iter().map(|call| call.tool.as_str()))
}

/// One call for each of [`tools_of`]: the first of its repeats that worked.
pub fn calls_of(trace: &Trace) -> Vec<&Call> {
    let repeats = trace.calls.chunk_by(|a, b| a.tool == b.tool);
    repeats.map(|calls| calls.iter().find(|call| call.error.is_none()).unwrap_or(&calls[0])).collect()
}

/// Tools by number, since a million sequences of names would be too much to hold.
pub type Sequence = Vec<u32>;

#[derive(Default)]
pub struct ToolNames(IndexSet<String>);

impl ToolNames {
    pub fn number(&mut self, tool: &str) -> u32 {
        self.0.get_index_of(tool).unwrap_or_else(|| self.0.insert_full(tool.into()).0) as u32
    }

    pub fn sequence(&mut self, trace: &Trace) -> Sequence {
        tools_of(trace).into_iter().map(|tool| self.number(tool)).collect()
    }

    pub fn name(&self, tool: u32) -> &str {
        &self.0[tool as usize]
    }

    pub fn names(&self, sequence: &[u32]) -> Vec<&str> {
        sequence.iter().map(|&tool| self.name(tool)).collect()
    }
}

/// Whether some path through the skill makes just these calls, repeats collapsed. Any condition may go either way.
pub fn is_path<'a>(skill: &'a Skill, tools: &[&str], view: &'a View) -> bool {
    let mut walk = Walk { tools, view, ended: Progress::new(), callees: HashMap::new() };
    let running = walk.steps(&skill.steps, Progress::from([0]), 0);
    running.contains(&tools.len()) || walk.ended.contains(&tools.len())
}

/// How many of the calls each of the paths so far has made. Paths are not listed, for there may be too many.
type Progress = BTreeSet<usize>;

struct Walk<'a, 't> {
    tools: &'t [&'t str],
    view: &'a View,
    /// Of the paths that a guard or a reply has ended.
    ended: Progress,
    /// Remembered, since skills that each call the next twice would otherwise take for ever.
    callees: HashMap<(&'a str, Progress), Progress>,
}

impl<'a> Walk<'a, '_> {
    fn steps(&mut self, steps: &'a [Step], mut progress: Progress, depth: usize) -> Progress {
        for step in steps {
            if progress.is_empty() {
                break;
            }
            let mut after = self.perform(step, &progress, depth);
            match &step.gate {
                Some(gate) if gate.on_fail.is_some() => self.ended.append(&mut progress),
                Some(_) => after.append(&mut progress),
                None => {}
            }
            progress = after;
        }
        progress
    }

    fn perform(&mut self, step: &'a Step, before: &Progress, depth: usize) -> Progress {
        match &step.action {
            Action::Ask { .. } | Action::Confirm { .. } | Action::ForEach { .. } => todo!(),
            Action::ToolCall { tool, optional, .. } => {
                let is_at = |position: usize| self.tools.get(position) == Some(&tool.as_str());
                let advanced = before.iter().filter(|&&made| is_at(made)).map(|made| made + 1);
                let stayed = before.iter().copied().filter(|&made| *optional || made > 0 && is_at(made - 1));
                advanced.chain(stayed).collect()
            }
            Action::Branch { then, otherwise, .. } => {
                &self.steps(then, before.clone(), depth) | &self.steps(otherwise, before.clone(), depth)
            }
            Action::SkillCall { skill, .. } => {
                let key = (skill.as_str(), before.clone());
                if !self.callees.contains_key(&key) {
                    let callee = self.view.get(skill).filter(|_| depth < MAX_CALL_DEPTH);
                    let after = callee.map(|callee| self.steps(&callee.steps, before.clone(), depth + 1));
                    self.callees.insert(key.clone(), after.unwrap_or_default());
                }
                self.callees[&key].clone()
            }
            Action::Reply { outcome: Some(_), .. } => {
                self.ended.extend(before);
                Progress::new()
            }
            Action::Reply { .. } | Action::Judge { .. } => before.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::skill::from_yaml;

    #[test]
    fn paths_follow_options_branches_guards_and_callees() {
        let skill = from_yaml(
            "{name: n, description: d, steps: [{action: a}, {action: a}, {action: b, optional: true},
              {action: c, condition: x, on_fail: no},
              {action: branch, condition: y, then: [{action: d}, {type: reply, message: m, outcome: escalated}]},
              {type: skill_call, skill: m}]}",
        );
        let view = View::from_iter([from_yaml("{name: m, description: d, steps: [{action: e}]}").into()]);
        let follows = |tools: &str| is_path(&skill, &tools.split(' ').collect::<Vec<_>>(), &view);
        assert!(["a", "a b", "a c d", "a b c e"].into_iter().all(follows));
        assert!(!["a c", "a e", "a c d e", "b c e", "a c b e"].into_iter().any(follows));
    }
}
