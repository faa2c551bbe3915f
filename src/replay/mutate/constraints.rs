//! Breaking edits to checkable constraints. Each tool of a constraint is tried on its own.

use std::collections::BTreeSet;

use super::boundary::moved_boundaries;
use super::{Mutant, MutantEdit};
use crate::library::View;
use crate::report::phrase::quote;
use crate::skill::expression::{Node, Variable};
use crate::skill::{CallCheck, Constraint, Expression, Skill};

pub(super) fn mutants(skill: &Skill, view: &View) -> Vec<Mutant> {
    let mut found = Vec::new();
    for (position, constraint) in skill.constraints.iter().enumerate() {
        let Some(check) = &constraint.check else { continue };
        let Ok(tree) = &check.require.tree else { continue };
        let text = quote(&check.require.text);
        let mut add = |kind, message, checks: Vec<CallCheck>| {
            let constraints = checks.into_iter().map(|check| Constraint { check: Some(check), ..constraint.clone() });
            let edit = MutantEdit::Constraint { position, constraints: constraints.collect() };
            found.push(Mutant { kind, message, at: check.require.at.clone(), edit });
        };
        let requiring =
            |tree, before| CallCheck { before, require: Expression { tree: Ok(tree), ..check.require.clone() } };

        let bound = bound_skills(skill, view);
        let mut can_be_broken = false;
        for tool in &check.before {
            // Replay makes only the calls that flows make.
            if !bound.iter().any(|skill| skill.all_steps().any(|step| step.tool() == Some(tool))) {
                continue;
            }
            let mut without_tool = check.clone();
            without_tool.before.retain(|other| other != tool);
            let negated = requiring(Node::Not(tree.clone().into()), vec![tool.clone()]);
            add("negate", format!("negating {text} before {tool}"), vec![without_tool.clone(), negated]);
            // Behind a flow's own test of the same value, a weaker constraint changes no run: no scenario could tell.
            if bound.iter().any(|skill| calls_untested(skill, tool, tree)) {
                can_be_broken = true;
                add("drop", format!("dropping the check of {text} before {tool}"), vec![without_tool]);
            }
        }
        if can_be_broken {
            for moved in moved_boundaries(tree) {
                let message = format!("requiring {} for {text}", quote(&moved.to_string()));
                add("boundary", message, vec![requiring(moved, check.before.clone())]);
            }
        }
    }
    found
}

/// The skills whose calls must meet this skill's constraints.
fn bound_skills<'a>(skill: &'a Skill, view: &'a View) -> Vec<&'a Skill> {
    if skill.persistent {
        return view.skills().iter().map(|skill| &**skill).collect();
    }
    let mut bound = vec![skill];
    let mut next = 0;
    while let Some(&caller) = bound.get(next) {
        for callee in caller.all_steps().filter_map(|step| view.get(step.callee()?)) {
            if bound.iter().all(|known| known.name != callee.name) {
                bound.push(callee);
            }
        }
        next += 1;
    }
    bound
}

/// Whether the flow calls the tool before its conditions have looked at all that `required` reads.
fn calls_untested(skill: &Skill, tool: &str, required: &Node) -> bool {
    let mut untested = subjects(required);
    for step in skill.all_steps() {
        if let Some(Expression { tree: Ok(condition), .. }) = step.condition() {
            untested = &untested - &subjects(condition);
        }
        if step.tool() == Some(tool) {
            return !untested.is_empty();
        }
    }
    false
}

/// The last name of each value that it reads, since a flow's `order.amount` is a constraint's `args.amount`.
fn subjects(node: &Node) -> BTreeSet<&str> {
    if let Node::Variable(Variable { name, path }) = node {
        if name == "params" {
            return BTreeSet::new();
        }
        return BTreeSet::from([last_key(path).unwrap_or(name)]);
    }
    if let Node::Access(_, path) = node
        && let Some(key) = last_key(path)
    {
        return BTreeSet::from([key]);
    }
    if let Node::History(history) = node {
        return BTreeSet::from([history.tool.as_str()]);
    }
    node.children().into_iter().flat_map(subjects).collect()
}

fn last_key(path: &[Node]) -> Option<&str> {
    path.iter().rev().find_map(|key| if let Node::Literal(key) = key { key.as_str() } else { None })
}
