//! A skill loses most of its own examples to others.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::{Conflict, Kind, Winners, names};
use crate::report::phrase::quote;
use crate::report::{Result, Severity};
use crate::search::{HeldOut, Hit};

pub(super) fn find(winners: &Winners, held_out: &[HeldOut]) -> Result<Vec<Conflict>> {
    let skills = held_out.par_chunk_by(|a, b| a.skill.name == b.skill.name);
    skills.filter_map(|examples| check(winners, examples).transpose()).collect()
}

fn check(winners: &Winners, examples: &[HeldOut]) -> Result<Option<Conflict>> {
    let skill = &examples[0].skill;
    let takes = |hit: &&Hit| hit.triggered && hit.skill.name != skill.name;
    let is_most = |lost: usize| lost > 1 && 2 * lost > examples.len();
    // An example that its skill wins without knowing it needs no second look.
    let doubtful: Vec<_> = examples.iter().filter(|it| it.hits.first().filter(takes).is_some()).collect();
    if !is_most(doubtful.len()) {
        return Ok(None);
    }
    let mut lost = Vec::new();
    for example in doubtful {
        lost.extend(winners.of(&example.text)?.filter(|it| it.name != skill.name).map(|it| (it, &example.text)));
    }
    lost.sort_by(|a, b| a.0.name.cmp(&b.0.name));
    let by_taker = lost.chunk_by(|a, b| a.0.name == b.0.name).min_by_key(|taken| Reverse(taken.len()));
    if !is_most(lost.len()) {
        return Ok(None);
    }
    let Some([(taker, input), ..]) = by_taker else { return Ok(None) };

    let (loser, winner) = (quote(&skill.name), quote(&taker.name));
    let (cause, hint) = if taker.priority > skill.priority {
        (
            "/priority",
            format!("raise the `priority` of {loser} above {}, or add an exclusion to {winner}", taker.priority),
        )
    } else {
        ("/triggers", format!("narrow the triggers of {winner}, or merge {loser} into it"))
    };
    Ok(Some(Conflict {
        kind: Kind::Shadowed,
        severity: Severity::Warning,
        skills: names([skill, taker]),
        score: lost.len() as f64 / examples.len() as f64,
        evidence: input.to_string(),
        message: format!(
            "{loser} loses {} of its {} examples: {} goes to {winner}",
            lost.len(),
            examples.len(),
            quote(input)
        ),
        hint,
        locations: [skill.locate(&"/triggers/examples".into()), taker.locate(&cause.into())],
    }))
}
