//! What a caller must supply, whether or not the skill declares it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Changes;
use super::Level::{Major, Minor, Patch};
use crate::skill::expression::{Node, Variable};
use crate::skill::{Action, Expression, RESERVED_NAMES, Skill, Step};

pub(super) fn diff(before: &Skill, after: &Skill, found: &mut Changes) {
    let (old, new) = (Inputs::of(before), Inputs::of(after));
    let required: Vec<_> = new.required.iter().copied().filter(|name| !old.may_require(name)).collect();
    let optional: Vec<_> = new.optional.iter().copied().filter(|name| !old.knows(name)).collect();
    let dropped: Vec<_> = before.inputs.iter().flatten().map(String::as_str).filter(|name| !new.knows(name)).collect();
    if before.inputs.is_some() != after.inputs.is_some() && required.is_empty() && dropped.is_empty() {
        let message = if after.inputs.is_some() { "declares its inputs" } else { "no longer declares its inputs" };
        let [old, new] = [before, after].map(|skill| Value::from(skill.inputs.clone()));
        found.add(Patch, "inputs", old, new, message.into());
    }
    found.gained(Major, "inputs", "required input", required);
    found.gained(Minor, "inputs", "optional input", optional);
    found.lost(Minor, "inputs", "input", dropped);
}

#[derive(Default)]
struct Inputs<'a> {
    required: BTreeSet<&'a str>,
    /// Tested with `is defined`.
    optional: BTreeSet<&'a str>,
    /// Undeclared, and possibly a key of a result that has no `output_key`.
    doubtful: BTreeSet<&'a str>,
}

impl<'a> Inputs<'a> {
    fn of(skill: &'a Skill) -> Self {
        let mut inputs = Self::default();
        let mut set = BTreeSet::new();
        let mut spilled = false;
        for step in skill.all_steps() {
            for node in expressions(step).into_iter().flat_map(|it| &it.tree).flat_map(Node::descendants) {
                let (variable, names) = match node {
                    Node::Defined(operand) => match &**operand {
                        Node::Variable(variable) if variable.path.len() == usize::from(variable.name == "context") => {
                            (variable, &mut inputs.optional)
                        }
                        _ => continue,
                    },
                    Node::Variable(variable) if spilled && variable.name != "context" => {
                        (variable, &mut inputs.doubtful)
                    }
                    Node::Variable(variable) => (variable, &mut inputs.required),
                    _ => continue,
                };
                names.extend(supplied_name(variable).filter(|name| !set.contains(name)));
            }
            set.extend(step.output_key.as_deref());
            spilled |= step.output_key.is_none() && step.tool().or(step.callee()).is_some();
        }
        inputs.required.extend(skill.inputs.iter().flatten().map(String::as_str));
        inputs.required.retain(|name| !inputs.optional.contains(name));
        inputs.doubtful.retain(|name| !inputs.optional.contains(name));
        inputs
    }

    fn may_require(&self, name: &str) -> bool {
        self.required.contains(name) || self.doubtful.contains(name)
    }

    fn knows(&self, name: &str) -> bool {
        self.may_require(name) || self.optional.contains(name)
    }
}

fn supplied_name(variable: &Variable) -> Option<&str> {
    match variable.name.as_str() {
        "context" => variable.field(),
        name => Some(name).filter(|name| !RESERVED_NAMES.contains(name)),
    }
}

fn expressions(step: &Step) -> Vec<&Expression> {
    let mut all: Vec<_> = step.condition().into_iter().collect();
    all.extend(step.gate.iter().flat_map(|gate| &gate.on_fail).flat_map(|text| text.expressions()));
    match &step.action {
        Action::Ask { .. } | Action::Confirm { .. } | Action::ForEach { .. } => todo!(),
        Action::ToolCall { arguments, .. } | Action::SkillCall { arguments, .. } => {
            all.extend(arguments.values().flat_map(|argument| argument.expressions()))
        }
        Action::Judge { prompt: text, .. } | Action::Reply { message: text, .. } => all.extend(text.expressions()),
        Action::Branch { .. } => {}
    }
    all
}
