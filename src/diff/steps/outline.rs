//! A flow as a flat list, so that a step is recognised even when it moves into or out of a branch.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::mem::discriminant;

use crate::diff::align::Alignment;
use crate::report::phrase::quote;
use crate::skill::flow::Flow;
use crate::skill::{Action, Argument, Skill, Step};

pub(super) struct Outline<'a> {
    pub skill: &'a Skill,
    pub flow: Flow<'a>,
    /// For each step, the branch right around it, and whether it is in the `then` arm.
    parents: Vec<Option<(usize, bool)>>,
    /// For each step, a hash of what it does with the steps inside it, and one without them.
    contents: Vec<[u64; 2]>,
}

impl<'a> Outline<'a> {
    pub fn of(skill: &'a Skill) -> Self {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let mut outline = Self { skill, flow: Flow::of(skill), parents: Vec::new(), contents: Vec::new() };
        let mut arms = HashMap::new();
        for (position, step) in skill.all_steps().enumerate() {
            outline.contents.push([hasher.hash_one(content(step)); 2]);
            outline.parents.push(arms.remove(&step.at));
            if let Action::Branch { then, otherwise, .. } = &step.action {
                for (arm, holds) in [(then, true), (otherwise, false)] {
                    arms.extend(arm.iter().map(|inner| (&inner.at, (position, holds))));
                }
            }
        }
        for (position, parent) in outline.parents.iter().enumerate().rev() {
            if let Some((branch, holds)) = *parent {
                let [around, inner] = [branch, position].map(|at| outline.contents[at][0]);
                outline.contents[branch][0] = hasher.hash_one((around, holds, inner));
            }
        }
        outline
    }

    pub fn step(&self, position: usize) -> &'a Step {
        self.flow.sites[position].step
    }

    /// The branches around a step, innermost first.
    pub fn branches(&self, position: usize) -> impl Iterator<Item = (usize, bool)> {
        std::iter::successors(self.parents[position], |&(branch, _)| self.parents[branch])
    }

    /// Pairs steps by ever weaker likeness. Content goes before ids, which authors renumber.
    pub fn align(&self, new: &Self) -> Alignment {
        let mut alignment = Alignment::new(self.parents.len(), new.parents.len());
        macro_rules! pair_by {
            (|$outline:ident, $at:ident| $key:expr) => {{
                let key = |$outline: &Self, $at: usize| $key;
                alignment.pair_by(|at| key(self, at), |at| key(new, at))
            }};
        }
        // From the outside in, the unchanged steps of each arm whose branch has been paired.
        for depth in 0..=(0..self.parents.len()).map(|at| self.branches(at).count()).max().unwrap_or(0) {
            for hash in 0..2 {
                let partners = alignment.forward.clone();
                let key = |it: &Self, at: usize, parent| {
                    (it.branches(at).count() == depth).then_some((parent, it.contents[at][hash]))
                };
                alignment.pair_by(
                    |at| key(self, at, self.parents[at].map(|(branch, holds)| (partners[branch], holds))),
                    |at| key(new, at, new.parents[at].map(|(branch, holds)| (Some(branch), holds))),
                );
            }
        }
        pair_by!(|it, at| Some((it.step(at).id.as_ref()?, subject(it.step(at))?)));
        pair_by!(|it, at| Some(it.contents[at][1]));
        pair_by!(|it, at| subject(it.step(at)));
        pair_by!(|it, at| Some((it.step(at).id.as_ref()?, discriminant(&it.step(at).action))));
        // What is left is the same step only if it is of the same type and in the same place.
        let [old_anchors, new_anchors] = alignment.anchors();
        let place = |it: &Self, anchors: &[Option<usize>], at: usize| {
            Some((
                anchors[at],
                it.branches(at).map(|(_, holds)| holds).collect::<Vec<_>>(),
                discriminant(&it.step(at).action),
            ))
        };
        alignment.pair_by(|at| place(self, &old_anchors, at), |at| place(new, &new_anchors, at));
        alignment
    }
}

/// All that a step does, its id and nested steps aside.
fn content(step: &Step) -> String {
    let gate = step.gate.as_ref().map(|gate| (gate.condition.canonical(), gate.on_fail.as_ref().map(|it| &it.text)));
    let detail = match &step.action {
        Action::ToolCall { arguments, optional, .. } => format!("{} {optional}", Argument::Map(arguments.clone())),
        Action::SkillCall { arguments, .. } => Argument::Map(arguments.clone()).to_string(),
        Action::Ask { .. } | Action::Confirm { .. } | Action::ForEach { .. } => todo!(),
        Action::Judge { prompt, choices, .. } => format!("{} {choices:?}", prompt.text),
        Action::Reply { message, outcome } => format!("{} {outcome:?}", message.text),
        Action::Branch { .. } => String::new(),
    };
    format!("{:?}", (subject(step), gate, detail, &step.output_key))
}

/// What stays when a step is edited and is still that step.
fn subject(step: &Step) -> Option<(&'static str, String)> {
    Some(match &step.action {
        Action::Ask { .. } | Action::Confirm { .. } | Action::ForEach { .. } => todo!(),
        Action::ToolCall { tool, .. } => ("tool", tool.clone()),
        Action::SkillCall { skill, .. } => ("skill", skill.clone()),
        Action::Judge { .. } => ("judge", step.output_key.clone()?),
        Action::Branch { condition, .. } => ("branch", condition.canonical()),
        Action::Reply { message, .. } => ("reply", message.text.clone()),
    })
}

/// "the call of `query_order`".
pub(super) fn describe(step: &Step) -> String {
    let name = |text: &str| quote(step.id.as_deref().unwrap_or(text));
    match &step.action {
        Action::Ask { .. } | Action::Confirm { .. } | Action::ForEach { .. } => todo!(),
        Action::ToolCall { tool, .. } => format!("the call of {}", quote(tool)),
        Action::SkillCall { skill, .. } => format!("the call of the skill {}", quote(skill)),
        Action::Judge { prompt, .. } => format!("the question {}", name(&prompt.text)),
        Action::Branch { condition, .. } => format!("the branch on {}", quote(&condition.canonical())),
        Action::Reply { message, .. } => format!("the reply {}", name(&message.text)),
    }
}
