//! The variables of a skill whose flow is being walked, some known and some not.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::unknown::{Keys, ValueLink};
use crate::skill::Skill;
use crate::skill::expression::{Node, Variable};
use crate::skill::variables::Variables;

#[derive(Debug, Clone)]
pub struct FlowNames<'a> {
    pub skill: &'a Skill,
    pub variables: Variables,
    /// What is not known, by its name and keys: `amount`, or `context.amount`. These hide `variables`.
    pub links: BTreeMap<Keys, ValueLink>,
}

impl FlowNames<'_> {
    pub fn link(&mut self, name: &str, link: ValueLink) {
        self.unlink(name);
        self.links.insert(vec![name.into()], link);
    }

    pub fn unlink(&mut self, name: &str) {
        self.links.retain(|keys, _| keys[0] != name);
    }

    pub fn link_of(&self, name: &str) -> Option<&ValueLink> {
        self.links.get(&[name.to_string()][..])
    }

    pub fn has(&self, name: &str) -> bool {
        self.variables.get(name).is_some() || self.link_of(name).is_some()
    }

    /// Whether one of the skill's steps is meant to set it.
    pub fn is_output(&self, name: &str) -> bool {
        self.skill.all_steps().any(|step| step.output_key.as_deref() == Some(name))
    }
}

/// All that an expression could see at one point of a flow.
#[derive(Debug, Clone)]
pub struct Moment<'a> {
    pub names: Rc<FlowNames<'a>>,
    /// For a constraint: the names of the skill that makes the call.
    pub caller: Option<Rc<FlowNames<'a>>>,
    pub horizon: Horizon,
}

impl<'a> Moment<'a> {
    /// The names among which this one is looked up.
    pub fn owner(&self, name: &str) -> &FlowNames<'a> {
        match &self.caller {
            Some(caller) if !self.names.has(name) => caller,
            _ => &self.names,
        }
    }
}

/// Which of the session's calls had been made at that point.
///
/// A flow's own side effects can undo its guards: after it pays, "not paid yet" is false. So a later step is also
/// judged by a walk that starts before the flow's first side effect. The calls made since then are hidden. Each comes
/// into sight when the walk passes its step.
#[derive(Debug, Clone, Default)]
pub struct Horizon {
    /// The first call that is out of sight. With none, all are in sight.
    pub since: Option<usize>,
    passed: Rc<BTreeSet<usize>>,
}

impl Horizon {
    pub fn at(since: Option<usize>) -> Self {
        Self { since, passed: Rc::default() }
    }

    pub fn hides(&self, number: usize) -> bool {
        self.since.is_some_and(|since| number >= since) && !self.passed.contains(&number)
    }

    pub fn pass(&mut self, number: usize) {
        if self.hides(number) {
            Rc::make_mut(&mut self.passed).insert(number);
        }
    }
}

/// A variable's name and the keys that are spelt out after it, up to the first index or computed key.
pub fn spelt_keys(variable: &Variable) -> Keys {
    let keys = variable.path.iter().map_while(|segment| match segment {
        Node::Literal(key) => key.as_str(),
        _ => None,
    });
    std::iter::once(variable.name.as_str()).chain(keys).map(String::from).collect()
}

/// The name and keys of a node that is just a variable with spelt-out keys, such as `order.id`.
pub fn plain_keys(node: &Node) -> Option<Keys> {
    let Node::Variable(variable) = node else { return None };
    let keys = spelt_keys(variable);
    if keys.len() == variable.path.len() + 1 { Some(keys) } else { None }
}
