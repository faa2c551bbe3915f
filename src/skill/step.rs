//! The steps of a flow, whichever dialect they were written in.
#![deny(clippy::wildcard_enum_match_arm)]

use indexmap::IndexMap;
use serde_json::Value;

use super::expression::Pattern;
use super::{Argument, Expression, ReplyOutcome, Template};
use crate::document::Pointer;
use crate::report::phrase::quote;

pub type Arguments = IndexMap<String, Argument>;

#[derive(Debug, Clone)]
pub struct Step {
    pub at: Pointer,
    pub id: Option<String>,
    pub precondition: Option<Precondition>,
    pub action: Action,
    pub output_key: Option<String>,
}

/// A condition tested before a step. If false the step is skipped, or, with `on_fail`, the run stops: a guard.
#[derive(Debug, Clone)]
pub struct Precondition {
    pub condition: Expression,
    pub on_fail: Option<Template>,
}

impl Precondition {
    /// A guard stops the run when it is false. Any other precondition only skips its step.
    pub fn is_guard(&self) -> bool {
        self.on_fail.is_some()
    }
}

#[derive(Debug, Clone)]
pub enum Action {
    ToolCall {
        tool: String,
        arguments: Arguments,
        optional: bool,
    },
    Judge {
        prompt: Template,
        choices: Vec<String>,
        schema: Option<Value>,
    },
    /// Its step always has an `output_key`.
    Ask {
        message: Template,
        pattern: Option<Pattern>,
    },
    /// `on_fail` is the reply to a no.
    Confirm {
        message: Template,
        on_fail: Option<Template>,
    },
    Branch {
        condition: Expression,
        then: Vec<Step>,
        otherwise: Vec<Step>,
    },
    /// `name` holds each item in turn, and only inside `steps`.
    ForEach {
        items: Expression,
        name: String,
        steps: Vec<Step>,
    },
    SkillCall {
        skill: String,
        arguments: Arguments,
    },
    Reply {
        message: Template,
        outcome: Option<ReplyOutcome>,
    },
}

impl Action {
    /// The lists of steps inside it, in reading order.
    pub fn blocks(&self) -> Vec<&[Step]> {
        match self {
            Self::Branch { then, otherwise, .. } => vec![then, otherwise],
            Self::ForEach { steps, .. } => vec![steps],
            Self::ToolCall { .. }
            | Self::Judge { .. }
            | Self::Ask { .. }
            | Self::Confirm { .. }
            | Self::SkillCall { .. }
            | Self::Reply { .. } => Vec::new(),
        }
    }

    pub fn blocks_mut(&mut self) -> Vec<&mut Vec<Step>> {
        match self {
            Self::Branch { then, otherwise, .. } => vec![then, otherwise],
            Self::ForEach { steps, .. } => vec![steps],
            Self::ToolCall { .. }
            | Self::Judge { .. }
            | Self::Ask { .. }
            | Self::Confirm { .. }
            | Self::SkillCall { .. }
            | Self::Reply { .. } => Vec::new(),
        }
    }

    /// Whether it gives a value that an `output_key` can name.
    pub fn gives_result(&self) -> bool {
        match self {
            Self::ToolCall { .. } | Self::Judge { .. } | Self::Ask { .. } | Self::SkillCall { .. } => true,
            Self::Confirm { .. } | Self::Branch { .. } | Self::ForEach { .. } | Self::Reply { .. } => false,
        }
    }
}

impl Step {
    pub fn is_guarded(&self) -> bool {
        self.precondition.as_ref().is_some_and(Precondition::is_guard)
    }

    pub fn tool(&self) -> Option<&str> {
        if let Action::ToolCall { tool, .. } = &self.action { Some(tool) } else { None }
    }

    pub fn callee(&self) -> Option<&str> {
        if let Action::SkillCall { skill, .. } = &self.action { Some(skill) } else { None }
    }

    /// The condition that it branches on, or else its precondition.
    pub fn condition(&self) -> Option<&Expression> {
        if let Action::Branch { condition, .. } = &self.action {
            return Some(condition);
        }
        self.precondition.as_ref().map(|precondition| &precondition.condition)
    }

    /// Its condition, and the expressions in a guard's `on_fail`.
    pub fn precondition_expressions(&self) -> impl Iterator<Item = &Expression> {
        let on_fail = self.precondition.iter().flat_map(|precondition| &precondition.on_fail);
        self.condition().into_iter().chain(on_fail.flat_map(Template::expressions))
    }

    /// The expressions that are evaluated only if its condition holds.
    pub fn action_expressions(&self) -> Vec<&Expression> {
        match &self.action {
            Action::ToolCall { arguments, .. } | Action::SkillCall { arguments, .. } => {
                arguments.values().flat_map(Argument::expressions).collect()
            }
            Action::Judge { prompt: text, .. }
            | Action::Ask { message: text, .. }
            | Action::Reply { message: text, .. } => text.expressions().collect(),
            Action::Confirm { message, on_fail } => {
                message.expressions().chain(on_fail.iter().flat_map(Template::expressions)).collect()
            }
            Action::ForEach { items, .. } => vec![items],
            Action::Branch { .. } => Vec::new(),
        }
    }

    /// How messages name it: its id, else its place.
    pub fn label(&self) -> String {
        match &self.id {
            Some(id) => quote(id),
            None => self.at.to_string(),
        }
    }
}

/// These steps and those inside them, in reading order.
pub fn walk(steps: &[Step]) -> impl Iterator<Item = &Step> {
    let mut pending = vec![steps.iter()];
    std::iter::from_fn(move || {
        loop {
            let Some(step) = pending.last_mut()?.next() else {
                pending.pop();
                continue;
            };
            pending.extend(step.action.blocks().into_iter().rev().map(<[Step]>::iter));
            return Some(step);
        }
    })
}
