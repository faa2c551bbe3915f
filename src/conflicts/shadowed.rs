//! A skill loses most of its own examples to others.

use std::cmp::Reverse;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Conflict, ConflictKind, Winners, names};
use crate::report::phrase::quote;
use crate::report::{Result, Severity};
use crate::search::{HeldOut, Hit};
use crate::skill::Skill;

/// An example that goes to another skill.
struct Loss<'a> {
    taker: Arc<Skill>,
    input: &'a str,
}

pub(super) fn find(winners: &Winners, held_out: &[HeldOut]) -> Result<Vec<Conflict>> {
    let skills = held_out.par_chunk_by(|a, b| a.skill.name == b.skill.name);
    skills.filter_map(|examples| check(winners, examples).transpose()).collect()
}

fn check(winners: &Winners, examples: &[HeldOut]) -> Result<Option<Conflict>> {
    let skill = &examples[0].skill;
    let takes = |hit: &Hit| hit.triggered && hit.skill.name != skill.name;
    let is_most = |lost: usize| lost > 1 && 2 * lost > examples.len();
    // Only the examples that were lost while held out are routed again.
    let doubtful: Vec<_> = examples.iter().filter(|example| example.hits.first().is_some_and(takes)).collect();
    if !is_most(doubtful.len()) {
        return Ok(None);
    }
    let mut lost = Vec::new();
    for example in doubtful {
        if let Some(taker) = winners.of(&example.text)?
            && taker.name != skill.name
        {
            lost.push(Loss { taker, input: &example.text });
        }
    }
    if !is_most(lost.len()) {
        return Ok(None);
    }

    // The skill that takes the most is named. Of equals, it is the first by name.
    lost.sort_by(|a, b| a.taker.name.cmp(&b.taker.name));
    let most_taken = lost.chunk_by(|a, b| a.taker.name == b.taker.name).min_by_key(|taken| Reverse(taken.len()));
    let Some([Loss { taker, input }, ..]) = most_taken else { return Ok(None) };

    let loser = quote(&skill.name);
    let winner = quote(&taker.name);
    let (cause, hint) = if taker.priority > skill.priority {
        (
            "/priority",
            format!("raise the `priority` of {loser} above {}, or add an exclusion to {winner}", taker.priority),
        )
    } else {
        ("/triggers", format!("narrow the triggers of {winner}, or merge {loser} into it"))
    };
    Ok(Some(Conflict {
        kind: ConflictKind::Shadowed,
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
