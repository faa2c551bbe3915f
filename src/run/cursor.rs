//! Where a run stands in a skill's steps. It is data, not the Rust stack, so that a run can be stored.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::skill::Step;
use crate::skill::variables::LoopScope;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Cursor {
    /// The position among the skill's own steps.
    position: usize,
    /// The branches and loops that the run is inside, outermost first.
    inside: Vec<BlockPosition>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct BlockPosition {
    /// Which of its step's blocks it is.
    arm: usize,
    position: usize,
    rounds: Option<Rounds>,
}

/// A loop under way.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rounds {
    pub items_left: VecDeque<Value>,
    pub scope: LoopScope,
}

impl Cursor {
    /// Nothing at the end of a block.
    pub fn step<'a>(&self, steps: &'a [Step]) -> Option<&'a Step> {
        let mut step = steps.get(self.position)?;
        for block in &self.inside {
            step = step.action.blocks().get(block.arm)?.get(block.position)?;
        }
        Some(step)
    }

    /// The steps that may come after the current one: the rest of each block, and all of a loop with rounds to go.
    #[cfg(feature = "serve")]
    pub fn blocks_ahead<'a>(&self, steps: &'a [Step]) -> Vec<&'a [Step]> {
        let after = |steps: &'a [Step], position: usize| steps.get(position + 1..).unwrap_or_default();
        let mut ahead = vec![after(steps, self.position)];
        let mut current = steps.get(self.position);
        for block in &self.inside {
            let Some(steps) = current.and_then(|step| step.action.blocks().get(block.arm).copied()) else { break };
            let repeats = block.rounds.as_ref().is_some_and(|rounds| !rounds.items_left.is_empty());
            ahead.push(if repeats { steps } else { after(steps, block.position) });
            current = steps.get(block.position);
        }
        ahead
    }

    pub fn next(&mut self) {
        match self.inside.last_mut() {
            Some(block) => block.position += 1,
            None => self.position += 1,
        }
    }

    pub fn enter(&mut self, arm: usize, rounds: Option<Rounds>) {
        self.inside.push(BlockPosition { arm, position: 0, rounds });
    }

    /// Goes back out to the branch or loop, and gives the loop's state.
    pub fn leave(&mut self) -> Option<Rounds> {
        self.inside.pop()?.rounds
    }

    pub fn is_nested(&self) -> bool {
        !self.inside.is_empty()
    }

    pub fn is_in_loop(&self) -> bool {
        self.inside.iter().any(|block| block.rounds.is_some())
    }
}
