//! A flow: tools in order, of which some reads may be left out.

use std::collections::BTreeSet;

use crate::evolve::sequence::{Sequence, collapsed};

pub const MAX_STEPS: usize = crate::lint::MOST_STEPS;
/// Sixteen paths. A flow with more no longer says what to do.
pub const MAX_OPTIONAL: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Slot {
    pub tool: u32,
    pub optional: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MinedFlow(pub Vec<Slot>);

impl MinedFlow {
    pub fn of(sequence: &[u32]) -> Self {
        Self(sequence.iter().map(|&tool| Slot { tool, optional: false }).collect())
    }

    pub fn optional(&self) -> usize {
        self.0.iter().filter(|slot| slot.optional).count()
    }

    /// The steps of each way through it, by position.
    fn ways(&self) -> Vec<Vec<usize>> {
        let mut ways = vec![Vec::new()];
        for (position, slot) in self.0.iter().enumerate() {
            let skipping = if slot.optional { ways.clone() } else { Vec::new() };
            ways.iter_mut().for_each(|way| way.push(position));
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
            steps.iter().for_each(|&step| calls[step] = Some(call));
        }
        Some(calls)
    }

    /// The flow with the fewest optional steps that has this one's paths and the sequence too.
    pub fn widened(&self, sequence: &[u32], is_read: &dyn Fn(u32) -> bool) -> Option<Self> {
        // Cell (i, j) is the best way to join the first i steps with the first j calls.
        let mut best = vec![vec![None::<Self>; sequence.len() + 1]; self.0.len() + 1];
        best[0][0] = Some(Self(Vec::new()));
        for (i, j) in (0..=self.0.len()).flat_map(|i| (0..=sequence.len()).map(move |j| (i, j))) {
            let Some(so_far) = best[i][j].clone().filter(|flow| flow.optional() <= MAX_OPTIONAL) else { continue };
            let (step, call) = (self.0.get(i).copied(), sequence.get(j).copied());
            let optional = |tool| is_read(tool).then_some(Slot { tool, optional: true });
            let moves = [
                (i + 1, j + 1, step.filter(|step| Some(step.tool) == call)),
                (i + 1, j, step.and_then(|step| optional(step.tool))),
                (i, j + 1, call.and_then(optional)),
            ];
            for (i, j, slot) in moves.into_iter().filter_map(|(i, j, slot)| Some((i, j, slot?))) {
                let next = Self([&so_far.0[..], &[slot]].concat());
                if best[i][j].as_ref().is_none_or(|other| next.optional() < other.optional()) {
                    best[i][j] = Some(next);
                }
            }
        }
        let flow = best.pop()?.pop()??;
        (flow.optional() <= MAX_OPTIONAL.min(flow.0.len() - 1) && flow.0.len() <= MAX_STEPS).then_some(flow)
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
                prop_assert!(wider.0.iter().all(|slot| is_read(slot.tool) || !slot.optional));
                flow = wider;
            }
        }
    }
}
