//! Makes small breaking edits in memory, to find those that no scenario would notice.

use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;
use serde::Serialize;

use super::coverage::Blind;
use super::{Report, Status, Verdict, compare};
use crate::document::Pointer;
use crate::library::View;
use crate::report::phrase::quote;
use crate::skill::expression::{Comparison, Node};
use crate::skill::{Action, Expression, Skill, Step};

#[derive(Debug, Serialize)]
pub struct Mutation {
    pub total: usize,
    pub caught: usize,
    pub missed: Vec<Blind>,
}

/// One edit: the steps that take the place of `length` steps, starting at the step `at`.
struct Mutant {
    kind: &'static str,
    message: String,
    at: Pointer,
    length: usize,
    steps: Vec<Step>,
}

/// Only scenarios that pass can notice an edit. An edit to a flow cannot change routing, so that is not repeated.
pub fn measure(view: &View, report: &Report) -> Mutation {
    let mut witnesses = HashMap::<&str, Vec<&Verdict>>::new();
    for verdict in report.with_status(Status::Passed) {
        let trail = verdict.run.iter().flat_map(|run| &run.trail);
        for name in trail.map(|(place, _)| place.skill.as_str()).collect::<BTreeSet<_>>() {
            witnesses.entry(name).or_default().push(verdict);
        }
    }
    let trials: Vec<Option<Blind>> = (view.skills().par_iter())
        .flat_map_iter(|skill| {
            let witnesses = witnesses.get(skill.name.as_str()).map_or(&[][..], Vec::as_slice);
            mutants(&skill.steps).into_iter().map(move |mutant| {
                let mut edited = Skill::clone(skill);
                mutant.apply(&mut edited.steps);
                let caught = witnesses.iter().any(|verdict| notices(verdict, &edited, view));
                let Mutant { kind, message, at, .. } = mutant;
                (!caught).then(|| Blind {
                    skill: skill.name.clone(),
                    kind,
                    message,
                    location: skill.locate(&at.key("id")),
                })
            })
        })
        .collect();
    let total = trials.len();
    let missed: Vec<_> = trials.into_iter().flatten().collect();
    Mutation { total, caught: total - missed.len(), missed }
}

fn notices(verdict: &Verdict, edited: &Skill, view: &View) -> bool {
    let skills = |name: &str| if name == edited.name { Some(edited) } else { view.get(name).map(|skill| &**skill) };
    let run = verdict.skill.and_then(skills).map(|skill| verdict.scenario.play(skill, &skills, &view.persistent()));
    run.is_some_and(|run| !compare::failures(&verdict.scenario.expect, &run, view, &|_| false).is_empty())
}

fn mutants(steps: &[Step]) -> Vec<Mutant> {
    let mut found = Vec::new();
    for (position, step) in steps.iter().enumerate() {
        let mut add =
            |kind, message, length, steps| found.push(Mutant { kind, message, at: step.at.clone(), length, steps });
        if let Some(name) = callee(step) {
            // The step's guard stays, so that only the missing call can give the edit away.
            let condition = Expression::parse("true", step.at.clone(), &|_| true);
            let action = Action::Branch { condition, then: Vec::new(), otherwise: Vec::new() };
            add("drop", format!("dropping the call of {name}"), 1, vec![Step { action, ..step.clone() }]);
            if let Some(next) = steps.get(position + 1)
                && let Some(other) = callee(next).filter(|other| *other != name)
            {
                add("swap", format!("calling {other} before {name}"), 2, vec![next.clone(), step.clone()]);
            }
        }
        if let Some(Expression { tree: Ok(tree), text, .. }) = step.condition() {
            add("negate", format!("negating {}", quote(text)), 1, vec![testing(step, Node::Not(tree.clone().into()))]);
            for moved in moved_boundaries(tree) {
                let message = format!("testing {} for {}", quote(&moved.to_string()), quote(text));
                add("boundary", message, 1, vec![testing(step, moved)]);
            }
        }
        if let Action::Branch { then, otherwise, .. } = &step.action {
            found.extend(mutants(then).into_iter().chain(mutants(otherwise)));
        }
    }
    found
}

fn callee(step: &Step) -> Option<&str> {
    step.tool().or(step.callee())
}

/// The step with another condition.
fn testing(step: &Step, tree: Node) -> Step {
    let mut step = step.clone();
    match (&mut step.action, &mut step.gate) {
        (Action::Branch { condition, .. }, _) => condition.tree = Ok(tree),
        (_, Some(gate)) => gate.condition.tree = Ok(tree),
        (_, None) => {}
    }
    step
}

/// Each way to turn one `>` into `>=`, one `<` into `<=`, or the reverse.
fn moved_boundaries(node: &Node) -> Vec<Node> {
    let in_one_part = |parts: &[Node], whole: fn(Vec<Node>) -> Node| {
        let moves =
            parts.iter().enumerate().flat_map(|(n, part)| moved_boundaries(part).into_iter().map(move |to| (n, to)));
        moves.map(|(n, moved)| whole([&parts[..n], &[moved], &parts[n + 1..]].concat())).collect()
    };
    match node {
        Node::All(parts) => in_one_part(parts, Node::All),
        Node::Any(parts) => in_one_part(parts, Node::Any),
        Node::Not(inner) => moved_boundaries(inner).into_iter().map(|moved| Node::Not(moved.into())).collect(),
        Node::Compare(left, comparison, right) => {
            let moved = match comparison {
                Comparison::Less => Comparison::AtMost,
                Comparison::AtMost => Comparison::Less,
                Comparison::Greater => Comparison::AtLeast,
                Comparison::AtLeast => Comparison::Greater,
                _ => return Vec::new(),
            };
            vec![Node::Compare(left.clone(), moved, right.clone())]
        }
        _ => Vec::new(),
    }
}

impl Mutant {
    fn apply(&self, steps: &mut Vec<Step>) {
        if let Some(start) = steps.iter().position(|step| step.at == self.at) {
            steps.splice(start..start + self.length, self.steps.iter().cloned());
            return;
        }
        for step in steps {
            if let Action::Branch { then, otherwise, .. } = &mut step.action {
                self.apply(then);
                self.apply(otherwise);
            }
        }
    }
}
