//! A flow: tools in order, of which some reads may be left out.

use std::collections::BTreeSet;

use crate::evolve::sequence::{Sequence, ToolNames, collapsed};
use crate::trace::Tally;

pub const MAX_STEPS: usize = crate::lint::MOST_STEPS;
/// Sixteen paths. A flow with more no longer says what to do.
pub const MAX_OPTIONAL: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FlowStep {
    pub tool: u32,
    pub optional: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MinedFlow(pub Vec<FlowStep>);

/// A flow, and how the runs that took its paths went.
pub struct ChosenFlow {
    pub flow: MinedFlow,
    pub runs: Tally,
    /// The failures left out of `runs`, because their request was for another job.
    pub other_jobs: u64,
}

impl MinedFlow {
    pub fn of(sequence: &[u32]) -> Self {
        Self(sequence.iter().map(|&tool| FlowStep { tool, optional: false }).collect())
    }

    pub fn tools(&self) -> impl Iterator<Item = u32> {
        self.0.iter().map(|step| step.tool)
    }

    pub fn tool_names<'n>(&self, names: &'n ToolNames) -> Vec<&'n str> {
        self.tools().map(|tool| names.name(tool)).collect()
    }

    pub fn optional_steps(&self) -> usize {
        self.0.iter().filter(|step| step.optional).count()
    }

    /// The steps of each way through it, by position.
    fn ways(&self) -> Vec<Vec<usize>> {
        let mut ways = vec![Vec::new()];
        for (position, step) in self.0.iter().enumerate() {
            let skipping = if step.optional { ways.clone() } else { Vec::new() };
            for way in &mut ways {
                way.push(position);
            }
            ways.extend(skipping);
        }
        ways
    }

    fn path(&self, way: &[usize]) -> Sequence {
        collapsed(way.iter().map(|&position| self.0[position].tool))
    }

    pub fn paths(&self) -> BTreeSet<Sequence> {
        self.ways().iter().map(|way| self.path(way)).collect()
    }

    /// For each step, which of the sequence's calls it was, if the sequence is a path.
    pub fn align(&self, sequence: &[u32]) -> Option<Vec<Option<usize>>> {
        let way = self.ways().into_iter().filter(|way| self.path(way) == sequence).min_by_key(Vec::len)?;
        let mut calls = vec![None; self.0.len()];
        for (call, steps) in way.chunk_by(|&a, &b| self.0[a].tool == self.0[b].tool).enumerate() {
            for &step in steps {
                calls[step] = Some(call);
            }
        }
        Some(calls)
    }

    /// The flow with the fewest optional steps that has this one's paths and the sequence too.
    pub fn widened(&self, sequence: &[u32], is_read: &dyn Fn(u32) -> bool) -> Option<Self> {
        // Cell (i, j) is the best way to join the first i steps with the first j calls.
        let mut best = vec![vec![None::<Self>; sequence.len() + 1]; self.0.len() + 1];
        best[0][0] = Some(Self(Vec::new()));
        for i in 0..=self.0.len() {
            for j in 0..=sequence.len() {
                let so_far = best[i][j].clone().filter(|flow| flow.optional_steps() <= MAX_OPTIONAL);
                let Some(so_far) = so_far else { continue };
                let step = self.0.get(i).copied();
                let call = sequence.get(j).copied();
                if let Some(step) = step {
                    if Some(step.tool) == call {
                        keep_better(&mut best[i + 1][j + 1], so_far.followed_by(step));
                    }
                    // The sequence leaves this step out.
                    if is_read(step.tool) {
                        keep_better(&mut best[i + 1][j], so_far.followed_by(FlowStep { optional: true, ..step }));
                    }
                }
                // The flow lacks this call.
                if let Some(tool) = call
                    && is_read(tool)
                {
                    keep_better(&mut best[i][j + 1], so_far.followed_by(FlowStep { tool, optional: true }));
                }
            }
        }
        let flow = best[self.0.len()][sequence.len()].take()?;
        // At least one step stays required.
        let most_optional = MAX_OPTIONAL.min(flow.0.len() - 1);
        (flow.optional_steps() <= most_optional && flow.0.len() <= MAX_STEPS).then_some(flow)
    }

    fn followed_by(&self, step: FlowStep) -> Self {
        Self([&self.0[..], &[step]].concat())
    }
}

fn keep_better(best: &mut Option<MinedFlow>, flow: MinedFlow) {
    if best.as_ref().is_none_or(|best| flow.optional_steps() < best.optional_steps()) {
        *best = Some(flow);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
        #[test]
        fn widening_keeps_every_path_and_every_side_effect(runs in prop::collection::vec(prop::collection::vec(0..4_u32, 2..5), 2..5)) {
            let is_read = |tool| tool > 0;
            let runs: Vec<_> = runs.into_iter().map(collapsed).collect();
            let mut flow = MinedFlow::of(&runs[0]);
            for run in &runs[1..] {
                let Some(wider) = flow.widened(run, &is_read) else { continue };
                prop_assert!(wider.paths().is_superset(&flow.paths()) && wider.paths().len() <= 16);
                prop_assert!(wider.align(run).is_some());
                prop_assert!(wider.0.iter().all(|step| is_read(step.tool) || !step.optional));
                flow = wider;
            }
        }
    }
}
