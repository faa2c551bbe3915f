//! A flow as a flat list, so that a step is recognised even when it moves into or out of a branch or a loop.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::mem::discriminant;

use crate::diff::align::Alignment;
use crate::report::phrase::quote;
use crate::skill::expression::Pattern;
use crate::skill::flow::Flow;
use crate::skill::{Action, Argument, Skill, Step};

/// Which list of steps, in the branch or loop around them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Block {
    Then,
    Else,
    Body,
}

pub(super) struct Outline<'a> {
    pub skill: &'a Skill,
    pub flow: Flow<'a>,
    /// For each step, the branch or loop right around it.
    parents: Vec<Option<(usize, Block)>>,
    /// For each step, a hash of what it does, without the steps inside it.
    own_hashes: Vec<u64>,
    /// The same, with the steps inside it.
    deep_hashes: Vec<u64>,
}

impl<'a> Outline<'a> {
    pub fn of(skill: &'a Skill) -> Self {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let mut parents = Vec::new();
        let mut own_hashes = Vec::new();
        let mut parent_by_place = HashMap::new();
        for (position, step) in skill.all_steps().enumerate() {
            own_hashes.push(hasher.hash_one(content(step)));
            parents.push(parent_by_place.remove(&step.at));
            for (block, steps) in blocks(step) {
                parent_by_place.extend(steps.iter().map(|inner| (&inner.at, (position, block))));
            }
        }

        // Backwards, so that a step's hash is complete before it is added to its parent's.
        let mut deep_hashes = own_hashes.clone();
        for (position, parent) in parents.iter().enumerate().rev() {
            if let Some((parent, block)) = *parent {
                deep_hashes[parent] = hasher.hash_one((deep_hashes[parent], block, deep_hashes[position]));
            }
        }
        Self { skill, flow: Flow::of(skill), parents, own_hashes, deep_hashes }
    }

    pub fn step(&self, position: usize) -> &'a Step {
        self.flow.sites[position].step
    }

    /// The branches and loops around a step, innermost first.
    pub fn around(&self, position: usize) -> impl Iterator<Item = (usize, Block)> {
        std::iter::successors(self.parents[position], |&(parent, _)| self.parents[parent])
    }

    /// Whether either step is inside the other.
    pub fn are_nested(&self, first: usize, second: usize) -> bool {
        self.around(first.max(second)).any(|(parent, _)| parent == first.min(second))
    }

    /// The branches around a step, innermost first, each with whether the step is in its `then` arm.
    pub fn branches(&self, position: usize) -> impl Iterator<Item = (usize, bool)> {
        self.around(position).filter_map(|(parent, block)| match block {
            Block::Then => Some((parent, true)),
            Block::Else => Some((parent, false)),
            Block::Body => None,
        })
    }

    /// The loops around a step, innermost first.
    pub fn loops(&self, position: usize) -> impl Iterator<Item = usize> {
        self.around(position).filter(|&(_, block)| block == Block::Body).map(|(parent, _)| parent)
    }

    /// Pairs steps by ever weaker likeness. Content goes before ids, which authors renumber.
    pub fn align(&self, new: &Self) -> Alignment {
        let mut alignment = Alignment::new(self.parents.len(), new.parents.len());
        self.pair_unchanged(new, &mut alignment);
        self.pair_steps_by(new, &mut alignment, |step| Some((step.id.as_ref()?, subject(step)?)));
        alignment.pair_by(|at| Some(self.own_hashes[at]), |at| Some(new.own_hashes[at]));
        self.pair_steps_by(new, &mut alignment, subject);
        self.pair_steps_by(new, &mut alignment, |step| Some((step.id.as_ref()?, discriminant(&step.action))));

        // What is left is the same step only if it is of the same type and in the same place.
        let [old_anchors, new_anchors] = alignment.anchors();
        let place = |outline: &Self, anchors: &[Option<usize>], at: usize| {
            let blocks: Vec<_> = outline.around(at).map(|(_, block)| block).collect();
            Some((anchors[at], blocks, discriminant(&outline.step(at).action)))
        };
        alignment.pair_by(|at| place(self, &old_anchors, at), |at| place(new, &new_anchors, at));
        alignment
    }

    /// Pairs the unchanged steps of each block whose branch or loop has been paired, from the outside in.
    fn pair_unchanged(&self, new: &Self, alignment: &mut Alignment) {
        let deepest = (0..self.parents.len()).map(|at| self.depth(at)).max().unwrap_or(0);
        for depth in 0..=deepest {
            for (old_hashes, new_hashes) in [(&self.deep_hashes, &new.deep_hashes), (&self.own_hashes, &new.own_hashes)]
            {
                let partners = alignment.forward.clone();
                // Both keys name the parent by its new position.
                let old_key = |at: usize| {
                    let parent = self.parents[at].map(|(parent, block)| (partners[parent], block));
                    (self.depth(at) == depth).then_some((parent, old_hashes[at]))
                };
                let new_key = |at: usize| {
                    let parent = new.parents[at].map(|(parent, block)| (Some(parent), block));
                    (new.depth(at) == depth).then_some((parent, new_hashes[at]))
                };
                alignment.pair_by(old_key, new_key);
            }
        }
    }

    fn pair_steps_by<K: Hash + Eq>(&self, new: &Self, alignment: &mut Alignment, key: impl Fn(&'a Step) -> Option<K>) {
        alignment.pair_by(|at| key(self.step(at)), |at| key(new.step(at)));
    }

    fn depth(&self, position: usize) -> usize {
        self.around(position).count()
    }
}

fn blocks(step: &Step) -> Vec<(Block, &[Step])> {
    match &step.action {
        Action::Branch { then, otherwise, .. } => vec![(Block::Then, then), (Block::Else, otherwise)],
        Action::ForEach { steps, .. } => vec![(Block::Body, steps)],
        Action::ToolCall { .. }
        | Action::SkillCall { .. }
        | Action::Judge { .. }
        | Action::Ask { .. }
        | Action::Confirm { .. }
        | Action::Reply { .. } => Vec::new(),
    }
}

/// All that a step does, its id and nested steps aside.
fn content(step: &Step) -> String {
    let precondition = step.precondition.as_ref().map(|precondition| {
        (precondition.condition.canonical(), precondition.on_fail.as_ref().map(|reply| &reply.text))
    });
    let detail = match &step.action {
        Action::ToolCall { arguments, optional, .. } => format!("{} {optional}", Argument::Map(arguments.clone())),
        Action::SkillCall { arguments, .. } => Argument::Map(arguments.clone()).to_string(),
        Action::Judge { prompt, choices, schema } => format!("{} {choices:?} {schema:?}", prompt.text),
        Action::Ask { message, pattern } => format!("{} {:?}", message.text, pattern.as_ref().map(Pattern::text)),
        Action::Confirm { on_fail, .. } => format!("{:?}", on_fail.as_ref().map(|reply| &reply.text)),
        Action::ForEach { name, .. } => name.clone(),
        Action::Reply { message, outcome } => format!("{} {outcome:?}", message.text),
        Action::Branch { .. } => String::new(),
    };
    format!("{:?}", (subject(step), precondition, detail, &step.output_key))
}

/// What stays when a step is edited and is still that step.
fn subject(step: &Step) -> Option<(&'static str, String)> {
    Some(match &step.action {
        Action::ToolCall { tool, .. } => ("tool", tool.clone()),
        Action::SkillCall { skill, .. } => ("skill", skill.clone()),
        Action::Judge { .. } => ("judge", step.output_key.clone()?),
        Action::Ask { .. } => ("ask", step.output_key.clone()?),
        Action::Confirm { message, .. } => ("confirm", message.text.clone()),
        Action::ForEach { items, .. } => ("loop", items.canonical()),
        Action::Branch { condition, .. } => ("branch", condition.canonical()),
        Action::Reply { message, .. } => ("reply", message.text.clone()),
    })
}

/// "the call of `query_order`".
pub(super) fn describe(step: &Step) -> String {
    let name = |text: &str| quote(step.id.as_deref().unwrap_or(text));
    match &step.action {
        Action::ToolCall { tool, .. } => format!("the call of {}", quote(tool)),
        Action::SkillCall { skill, .. } => format!("the call of the skill {}", quote(skill)),
        Action::Judge { prompt, .. } => format!("the question {}", name(&prompt.text)),
        Action::Ask { .. } => format!("the ask for {}", quote(step.output_key.as_deref().unwrap_or_default())),
        Action::Confirm { message, .. } => format!("the confirm {}", name(&message.text)),
        Action::ForEach { items, .. } => format!("the loop over {}", quote(&items.canonical())),
        Action::Branch { condition, .. } => format!("the branch on {}", quote(&condition.canonical())),
        Action::Reply { message, .. } => format!("the reply {}", name(&message.text)),
    }
}
