use indexmap::IndexMap;

use super::{Argument, Expression, Outcome, Template};
use crate::document::Pointer;
use crate::report::phrase::quote;

pub type Arguments = IndexMap<String, Argument>;

#[derive(Debug, Clone)]
pub struct Step {
    pub at: Pointer,
    pub id: Option<String>,
    pub gate: Option<Gate>,
    pub action: Action,
    pub output_key: Option<String>,
}

/// A condition tested before a step. If false the step is skipped, or, with `on_fail`, the run stops: a guard.
#[derive(Debug, Clone)]
pub struct Gate {
    pub condition: Expression,
    pub on_fail: Option<Template>,
}

#[derive(Debug, Clone)]
pub enum Action {
    ToolCall { tool: String, arguments: Arguments, optional: bool },
    Judge { prompt: Template, choices: Vec<String> },
    Branch { condition: Expression, then: Vec<Step>, otherwise: Vec<Step> },
    SkillCall { skill: String, arguments: Arguments },
    Reply { message: Template, outcome: Option<Outcome> },
}

impl Step {
    pub fn tool(&self) -> Option<&str> {
        match &self.action {
            Action::ToolCall { tool, .. } => Some(tool),
            _ => None,
        }
    }

    pub fn callee(&self) -> Option<&str> {
        match &self.action {
            Action::SkillCall { skill, .. } => Some(skill),
            _ => None,
        }
    }

    /// The condition of its gate, or the one that it branches on.
    pub fn condition(&self) -> Option<&Expression> {
        match &self.action {
            Action::Branch { condition, .. } => Some(condition),
            _ => self.gate.as_ref().map(|gate| &gate.condition),
        }
    }

    /// Its condition, and those in the message of a guard that fails.
    pub fn gate_expressions(&self) -> impl Iterator<Item = &Expression> {
        let on_fail = self.gate.iter().flat_map(|gate| &gate.on_fail);
        self.condition().into_iter().chain(on_fail.flat_map(Template::expressions))
    }

    /// Those that are evaluated only if its condition holds.
    pub fn action_expressions(&self) -> Vec<&Expression> {
        match &self.action {
            Action::ToolCall { arguments, .. } | Action::SkillCall { arguments, .. } => {
                arguments.values().flat_map(Argument::expressions).collect()
            }
            Action::Judge { prompt: text, .. } | Action::Reply { message: text, .. } => text.expressions().collect(),
            Action::Branch { .. } => Vec::new(),
        }
    }

    /// How messages name it: its id, else its place.
    pub fn label(&self) -> String {
        self.id.as_deref().map_or_else(|| self.at.to_string(), quote)
    }
}

pub(super) fn walk(steps: &[Step]) -> impl Iterator<Item = &Step> {
    let mut pending = vec![steps.iter()];
    std::iter::from_fn(move || {
        loop {
            let Some(step) = pending.last_mut()?.next() else {
                pending.pop();
                continue;
            };
            if let Action::Branch { then, otherwise, .. } = &step.action {
                pending.extend([otherwise.iter(), then.iter()]);
            }
            return Some(step);
        }
    })
}
