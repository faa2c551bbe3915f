//! What a caller supplies to a skill, whether or not the skill declares it.
#![deny(clippy::wildcard_enum_match_arm)]

use std::collections::BTreeSet;

use super::expression::{Node, Variable};
use super::{Action, Expression, RESERVED_NAMES, Skill, Step};

#[derive(Debug, Default)]
pub struct Inputs<'a> {
    pub required: BTreeSet<&'a str>,
    /// Tested with `is defined`, or asked for when missing.
    pub optional: BTreeSet<&'a str>,
    /// Undeclared, and possibly a key of a result that has no `output_key`.
    pub doubtful: BTreeSet<&'a str>,
    /// The names for which the caller's value wins over a result's key: those read before any result could have
    /// them, and those that are passed on as arguments.
    pub firm: BTreeSet<&'a str>,
}

/// The state of a walk over the steps, in reading order.
#[derive(Default)]
struct InputWalk<'a> {
    inputs: Inputs<'a>,
    /// What earlier steps set.
    set: BTreeSet<&'a str>,
    /// The variables of the loops around the step.
    items: Vec<&'a str>,
    /// Whether a call with no `output_key` has added its result's keys.
    has_loose_keys: bool,
    /// The tools that are called before that.
    early_tools: BTreeSet<&'a str>,
}

impl<'a> Inputs<'a> {
    pub fn of(skill: &'a Skill) -> Self {
        let mut walk = InputWalk::default();
        walk.steps(&skill.steps);
        // A constraint also sees the variables of the loop or the other skill that makes the call.
        for step in skill.all_steps() {
            if let Action::ForEach { name, .. } = &step.action {
                walk.set.insert(name);
            }
        }
        let has_loose_keys = walk.has_loose_keys || skill.callees().next().is_some();
        for check in skill.constraints.iter().flat_map(|constraint| &constraint.check) {
            let is_checked_early = walk.early_tools.iter().any(|tool| check.covers(tool));
            walk.has_loose_keys = has_loose_keys && !is_checked_early;
            walk.read(&check.require, false);
        }
        let mut inputs = walk.inputs;
        inputs.required.extend(skill.inputs.iter().flatten().map(String::as_str));
        inputs.required.retain(|name| !inputs.optional.contains(name));
        inputs.doubtful.retain(|name| !inputs.optional.contains(name));
        inputs
    }

    pub fn may_require(&self, name: &str) -> bool {
        self.required.contains(name) || self.doubtful.contains(name)
    }

    pub fn knows(&self, name: &str) -> bool {
        self.may_require(name) || self.optional.contains(name)
    }
}

impl<'a> InputWalk<'a> {
    fn steps(&mut self, steps: &'a [Step]) {
        for step in steps {
            let is_call = step.tool().is_some() || step.callee().is_some();
            for expression in step.precondition_expressions() {
                self.read(expression, false);
            }
            for expression in step.action_expressions() {
                self.read(expression, is_call);
            }
            if !self.has_loose_keys {
                self.early_tools.extend(step.tool());
            }
            let outer_loops = self.items.len();
            match &step.action {
                Action::ForEach { name, .. } => self.items.push(name),
                Action::Ask { .. } => self.ask(step),
                Action::ToolCall { .. } | Action::SkillCall { .. } => self.has_loose_keys |= step.output_key.is_none(),
                Action::Judge { .. } | Action::Confirm { .. } | Action::Branch { .. } | Action::Reply { .. } => {}
            }
            for block in step.action.blocks() {
                self.steps(block);
            }
            self.items.truncate(outer_loops);
            self.set.extend(step.output_key.as_deref());
        }
    }

    fn ask(&mut self, step: &'a Step) {
        let Some(name) = step.output_key.as_deref() else { return };
        if !self.set.contains(name) && !self.inputs.required.contains(name) {
            self.inputs.optional.insert(name);
            self.inputs.firm.insert(name);
        }
    }

    fn read(&mut self, expression: &'a Expression, is_argument: bool) {
        for node in expression.tree.iter().flat_map(Node::descendants) {
            if let Node::Defined(operand) = node
                && let Node::Variable(variable) = &**operand
                && is_whole_name(variable)
            {
                self.inputs.optional.extend(self.supplied_name(variable));
            }
            if let Node::Variable(variable) = node
                && let Some(name) = self.supplied_name(variable)
            {
                let may_be_a_result = self.has_loose_keys && variable.name != "context";
                if may_be_a_result {
                    self.inputs.doubtful.insert(name);
                } else {
                    self.inputs.required.insert(name);
                }
                if variable.name != "context" && (is_argument || !may_be_a_result) {
                    self.inputs.firm.insert(name);
                }
            }
        }
    }

    /// The name in the context that the variable stands for, unless a step has set it.
    fn supplied_name(&self, variable: &'a Variable) -> Option<&'a str> {
        let name = variable.name.as_str();
        if name == "context" {
            return variable.field();
        }
        let is_ours = RESERVED_NAMES.contains(&name) || self.set.contains(name) || self.items.contains(&name);
        if is_ours { None } else { Some(name) }
    }
}

/// Whether it is `x` or `context.x`, with no further key.
fn is_whole_name(variable: &Variable) -> bool {
    if variable.name == "context" { variable.path.len() == 1 } else { variable.path.is_empty() }
}
