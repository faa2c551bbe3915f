//! The pass over a skill's steps that fills in a [`Flow`].

use super::{Fact, Flow, LinkedFact, Site};
use crate::skill::{Action, Expression, Precondition, Step};

/// What is known of a run between two steps.
#[derive(Clone, Copy)]
struct RunState<'a> {
    /// False once every path has ended.
    running: bool,
    newest_fact: Option<usize>,
    confirmed_by: Option<&'a Step>,
    enclosing_loop: Option<usize>,
}

impl<'a> Flow<'a> {
    pub(super) fn walk(&mut self) {
        let start = RunState { running: true, newest_fact: None, confirmed_by: None, enclosing_loop: None };
        (self.top, _) = self.block(&self.skill.steps, start);
    }

    /// The positions of the steps, and the state after the last.
    fn block(&mut self, steps: &'a [Step], mut state: RunState<'a>) -> (Vec<usize>, RunState<'a>) {
        let first_site = self.sites.len();
        let mut positions = Vec::new();
        for step in steps {
            positions.push(self.sites.len());
            state = self.step(step, state);
        }
        if !state.running {
            let last_site = self.sites.len().saturating_sub(1);
            for site in &mut self.sites[first_site..] {
                site.horizon = site.horizon.min(last_site);
            }
        }
        (positions, state)
    }

    fn step(&mut self, step: &'a Step, before: RunState<'a>) -> RunState<'a> {
        let time = self.changes.tick();
        let performing = match &step.precondition {
            Some(precondition) => self.learn(before, &precondition.condition, true, time),
            None => before,
        };
        let position = self.sites.len();
        self.sites.push(Site {
            step,
            reachable: performing.running,
            confirmed_by: performing.confirmed_by,
            position,
            time,
            blocks: Vec::new(),
            end: position,
            horizon: usize::MAX,
            enclosing_loop: performing.enclosing_loop,
            newest_fact: performing.newest_fact,
        });
        let performed = self.action(position, performing);
        self.sites[position].end = self.sites.len() - 1;
        self.changes.after(step);
        match &step.precondition {
            Some(Precondition { condition, on_fail: None }) => {
                let skipped = self.learn(before, condition, false, time);
                join(before, performed, skipped)
            }
            Some(Precondition { on_fail: Some(_), .. }) | None => performed,
        }
    }

    fn action(&mut self, position: usize, state: RunState<'a>) -> RunState<'a> {
        let Site { step, time, .. } = self.sites[position];
        match &step.action {
            Action::Branch { condition, then, otherwise } => {
                let if_true = self.learn(state, condition, true, time);
                let after_then = self.inner_block(position, then, if_true);
                let if_false = self.learn(state, condition, false, time);
                let after_else = self.inner_block(position, otherwise, if_false);
                join(state, after_then, after_else)
            }
            Action::ForEach { name, steps, .. } => {
                self.changes.between_rounds(name, steps);
                self.inner_block(position, steps, RunState { enclosing_loop: Some(position), ..state });
                self.changes.between_rounds(name, steps);
                // There may be no items, so nothing that a round learns is known afterwards.
                state
            }
            Action::Confirm { .. } => RunState { confirmed_by: Some(step), ..state },
            Action::Reply { outcome: Some(_), .. } => RunState { running: false, ..state },
            Action::Reply { outcome: None, .. }
            | Action::ToolCall { .. }
            | Action::Judge { .. }
            | Action::Ask { .. }
            | Action::SkillCall { .. } => state,
        }
    }

    fn inner_block(&mut self, owner: usize, steps: &'a [Step], start: RunState<'a>) -> RunState<'a> {
        let (positions, after) = self.block(steps, start);
        self.sites[owner].blocks.push(positions);
        after
    }

    fn learn(&mut self, state: RunState<'a>, condition: &'a Expression, holds: bool, time: usize) -> RunState<'a> {
        self.facts.push(LinkedFact { fact: Fact { condition, holds, time }, previous: state.newest_fact });
        RunState { newest_fact: Some(self.facts.len() - 1), ..state }
    }
}

/// Where two ways that parted at `fork` meet again.
fn join<'a>(fork: RunState<'a>, one: RunState<'a>, other: RunState<'a>) -> RunState<'a> {
    if !one.running {
        return other;
    }
    if !other.running {
        return one;
    }
    RunState { confirmed_by: other.confirmed_by.and(one.confirmed_by), ..fork }
}
