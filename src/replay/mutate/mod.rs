//! Makes small breaking edits in memory, to find those that no scenario would notice.
#![deny(clippy::wildcard_enum_match_arm)]

mod boundary;
mod constraints;
mod steps;

use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::coverage::Blind;
use super::{ReplayReport, ScenarioResult, ScenarioStatus, compare};
use crate::document::Pointer;
use crate::library::View;
use crate::skill::{Constraint, Skill, Step};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Mutation {
    /// How many faults were planted.
    pub total: usize,
    /// How many of them made a scenario fail.
    pub caught: usize,
    pub missed: Vec<Blind>,
}

struct Mutant {
    kind: &'static str,
    message: String,
    /// Where it is reported.
    at: Pointer,
    edit: MutantEdit,
}

enum MutantEdit {
    /// These steps take the place of `length` steps, starting at the step `first`.
    Steps { first: Pointer, length: usize, steps: Vec<Step> },
    /// These constraints take the place of the one at `position`.
    Constraint { position: usize, constraints: Vec<Constraint> },
}

/// Only scenarios that pass can notice an edit. No edit made here can change routing, so that is not repeated.
pub fn measure(view: &View, report: &ReplayReport) -> Mutation {
    let passed: Vec<&ScenarioResult> = report.with_status(ScenarioStatus::Passed).collect();
    let mut by_skill = HashMap::<&str, Vec<&ScenarioResult>>::new();
    for result in &passed {
        let trail = result.run.iter().flat_map(|run| &run.trail);
        for name in trail.map(|(place, _)| place.skill.as_str()).collect::<BTreeSet<_>>() {
            by_skill.entry(name).or_default().push(result);
        }
    }

    let mut mutants = Vec::new();
    for skill in view.skills() {
        for mutant in steps::mutants(&skill.steps).into_iter().chain(constraints::mutants(skill, view)) {
            mutants.push((&**skill, mutant));
        }
    }
    let total = mutants.len();
    let try_mutant = |(skill, mutant): (&Skill, Mutant)| {
        let witnesses = match mutant.edit {
            // A persistent skill's constraint also binds runs in which the skill takes no step.
            MutantEdit::Constraint { .. } if skill.persistent => passed.as_slice(),
            MutantEdit::Constraint { .. } | MutantEdit::Steps { .. } => {
                by_skill.get(skill.name.as_str()).map(Vec::as_slice).unwrap_or_default()
            }
        };
        if is_noticed(&mutant.edit.applied_to(skill), witnesses, view) {
            return None;
        }
        let Mutant { kind, message, at, .. } = mutant;
        Some(Blind { skill: skill.name.clone(), kind, message, location: skill.locate(&at) })
    };
    let missed: Vec<_> = mutants.into_par_iter().filter_map(try_mutant).collect();
    Mutation { total, caught: total - missed.len(), missed }
}

fn is_noticed(edited: &Skill, witnesses: &[&ScenarioResult], view: &View) -> bool {
    let skills = |name: &str| if name == edited.name { Some(edited) } else { view.get(name).map(|skill| &**skill) };
    let persistent: Vec<_> = view.persistent().iter().filter_map(|skill| skills(&skill.name)).collect();
    witnesses.iter().any(|result| {
        let Some(skill) = result.skill.and_then(skills) else { return false };
        let run = result.scenario.play(skill, &skills, &persistent);
        !compare::failures(&result.scenario.expect, &run, view, &|_| false).is_empty()
    })
}

impl MutantEdit {
    fn applied_to(&self, skill: &Skill) -> Skill {
        let mut edited = skill.clone();
        match self {
            Self::Steps { first, length, steps } => replace_steps(&mut edited.steps, first, *length, steps),
            Self::Constraint { position, constraints } => {
                edited.constraints.splice(*position..=*position, constraints.iter().cloned());
            }
        }
        edited
    }
}

fn replace_steps(block: &mut Vec<Step>, first: &Pointer, length: usize, steps: &[Step]) {
    if let Some(start) = block.iter().position(|step| step.at == *first) {
        block.splice(start..start + length, steps.iter().cloned());
        return;
    }
    for inner in block.iter_mut().flat_map(|step| step.action.blocks_mut()) {
        replace_steps(inner, first, length, steps);
    }
}
