//! Breaking edits to a flow.

use super::boundary::moved_boundaries;
use super::{Mutant, MutantEdit};
use crate::report::phrase::quote;
use crate::skill::expression::Node;
use crate::skill::{Action, Expression, Step, walk};

pub(super) fn mutants(block: &[Step]) -> Vec<Mutant> {
    let mut found = Vec::new();
    for (position, step) in block.iter().enumerate() {
        found.extend(of_action(step, &block[position + 1..]));
        found.extend(of_condition(step));
        for inner in step.action.blocks() {
            found.extend(mutants(inner));
        }
    }
    found
}

/// `later` are the steps after it in its block.
fn of_action(step: &Step, later: &[Step]) -> Vec<Mutant> {
    let mut found = Vec::new();
    match &step.action {
        Action::ToolCall { tool: name, .. } | Action::SkillCall { skill: name, .. } => {
            found.push(dropped(step, &format!("the call of {name}")));
            if let Some(other) = later.first().and_then(called_name)
                && other != name
            {
                found.push(postponed(step, &later[..1], format!("calling {other} before {name}")));
            }
        }
        Action::Ask { .. } => {
            let name = quote(step.output_key.as_deref().unwrap_or_default());
            found.push(dropped(step, &format!("the ask for {name}")));
        }
        Action::Confirm { .. } => {
            found.push(dropped(step, &format!("the confirm {}", step.label())));
            if let Some((position, name)) = first_call(later) {
                let message = format!("calling {name} before the confirm {}", step.label());
                found.push(postponed(step, &later[..=position], message));
            }
        }
        Action::ForEach { items, name, steps } => {
            let Ok(tree) = &items.tree else { return found };
            let looping_over = |tree| {
                let items = Expression { tree: Ok(tree), ..items.clone() };
                Step { action: Action::ForEach { items, name: name.clone(), steps: steps.clone() }, ..step.clone() }
            };
            let message = format!("looping over only the first of {}", quote(&items.text));
            found.push(replaced("first", message, looping_over(first_item_only(tree))));
            for moved in moved_boundaries(tree) {
                let message = format!("looping over {} for {}", quote(&moved.to_string()), quote(&items.text));
                found.push(replaced("boundary", message, looping_over(moved)));
            }
        }
        Action::Judge { .. } | Action::Branch { .. } | Action::Reply { .. } => {}
    }
    found
}

fn of_condition(step: &Step) -> Vec<Mutant> {
    let Some(Expression { tree: Ok(tree), text, .. }) = step.condition() else { return Vec::new() };
    let negated = testing(step, Node::Not(tree.clone().into()));
    let mut found = vec![replaced("negate", format!("negating {}", quote(text)), negated)];
    for moved in moved_boundaries(tree) {
        let message = format!("testing {} for {}", quote(&moved.to_string()), quote(text));
        found.push(replaced("boundary", message, testing(step, moved)));
    }
    found
}

fn called_name(step: &Step) -> Option<&str> {
    step.tool().or(step.callee())
}

/// The first of the steps that is a call or has one inside it, and what it calls.
fn first_call(steps: &[Step]) -> Option<(usize, &str)> {
    for (position, step) in steps.iter().enumerate() {
        if let Some(name) = walk(std::slice::from_ref(step)).find_map(called_name) {
            return Some((position, name));
        }
    }
    None
}

/// Puts `edited` in place of the step that it was made from.
fn replaced(kind: &'static str, message: String, edited: Step) -> Mutant {
    let at = edited.at.key("id");
    Mutant { kind, message, at, edit: MutantEdit::Steps { first: edited.at.clone(), length: 1, steps: vec![edited] } }
}

/// The step's guard stays, so that only the missing action can give the edit away.
fn dropped(step: &Step, what: &str) -> Mutant {
    let condition = Expression::parse("true", step.at.clone(), &|_| true);
    let action = Action::Branch { condition, then: Vec::new(), otherwise: Vec::new() };
    replaced("drop", format!("dropping {what}"), Step { action, ..step.clone() })
}

/// Moves the step behind `passed`, which are the steps right after it.
fn postponed(step: &Step, passed: &[Step], message: String) -> Mutant {
    let mut steps = passed.to_vec();
    steps.push(step.clone());
    let edit = MutantEdit::Steps { first: step.at.clone(), length: steps.len(), steps };
    Mutant { kind: "swap", message, at: step.at.key("id"), edit }
}

/// `[items[0]] if items else items`. A bare index would fail on an empty list, and so be caught for the wrong reason.
fn first_item_only(items: &Node) -> Node {
    let first = Node::Access(items.clone().into(), vec![Node::Literal(0.into())]);
    Node::Conditional {
        then: Node::List(vec![first]).into(),
        condition: items.clone().into(),
        otherwise: items.clone().into(),
    }
}

/// The step with another condition.
fn testing(step: &Step, tree: Node) -> Step {
    let mut step = step.clone();
    if let Action::Branch { condition, .. } = &mut step.action {
        condition.tree = Ok(tree);
    } else if let Some(precondition) = &mut step.precondition {
        precondition.condition.tree = Ok(tree);
    }
    step
}
