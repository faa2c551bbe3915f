//! Skills that compete for inputs or contradict each other. Pairs come from indexes, so no check tries them all.

mod calls;
mod claims;
mod cover;
mod duplicate;
mod flow_order;
mod guard_bypass;
mod shadowed;
mod trigger_overlap;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use schemars::JsonSchema;
use serde::Serialize;

pub use crate::library::config::ConflictKind;
use crate::library::{Library, View};
use crate::report::phrase::quote;
use crate::report::{Error, Finding, Location, Result, Severity};
use crate::search::Router;
use crate::skill::Skill;

/// Two skills that compete for the same inputs or contradict each other.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Conflict {
    pub kind: ConflictKind,
    pub severity: Severity,
    /// The one to change comes first where there is one; otherwise they are sorted.
    pub skills: [String; 2],
    /// How strong the evidence is, from 0 to 1.
    pub score: f64,
    /// An input that both claim, the two orders, or the guard.
    pub evidence: String,
    pub message: String,
    /// The way out.
    pub hint: String,
    /// One in each skill.
    pub locations: [Location; 2],
}

impl Conflict {
    /// What makes it the same conflict in another view.
    pub fn identity(&self) -> (ConflictKind, [String; 2]) {
        (self.kind, sorted(self.skills.clone()))
    }

    pub fn finding(&self) -> Finding {
        let [location, other] = self.locations.clone();
        Finding {
            rule: self.kind.name(),
            severity: self.severity,
            message: self.message.clone(),
            hint: Some(self.hint.clone()),
            location,
            related: vec![other],
            extent: None,
        }
    }
}

/// What the kind of this name means, and the way out.
pub fn explanation(kind: &str) -> Option<&'static str> {
    Some(match serde_json::from_value(kind.into()).ok()? {
        ConflictKind::TriggerOverlap => {
            "Two skills of one priority claim the same inputs, and their flows differ.\n\n\
             Narrow the triggers of one, or give one a higher priority."
        }
        ConflictKind::Duplicate => "Two skills claim the same inputs and do the same.\n\nRetire one of them.",
        ConflictKind::Shadowed => {
            "The router gives most of a skill's own examples to other skills.\n\n\
             Make its triggers more specific, or narrow those of the others."
        }
        ConflictKind::FlowOrder => {
            "Two skills call the same two tools in opposite orders.\n\nAgree on one order, or accept the pair in the settings."
        }
        ConflictKind::GuardBypass => {
            "One skill guards a tool with side effects, and another calls it bare.\n\n\
             Give the second the same guard, or have it call the first."
        }
    })
}

/// The conflicts that nobody has accepted: the gravest first, and at most one of a kind for a pair.
pub fn find(library: &Library, view: &View, router: &Router) -> Result<Vec<Conflict>> {
    let accepted = Accepted::of(library)?;
    let held_out = router.held_out()?;
    let winners = Winners { router, known: Mutex::default() };
    let claims = claims::find(view, &winners, &held_out, &accepted)?;
    let calls = calls::CallGraph::of(view);
    let tools = library.tools()?;

    let mut conflicts: Vec<_> =
        claims.iter().filter_map(|claim| duplicate::check(claim).or_else(|| trigger_overlap::check(claim))).collect();
    conflicts.extend(shadowed::find(&winners, &held_out)?);
    conflicts.extend(flow_order::find(&calls, &claims, tools));
    conflicts.extend(guard_bypass::find(&calls, tools));

    conflicts.retain(|conflict| !accepted.covers(conflict.kind, [&conflict.skills[0], &conflict.skills[1]]));
    for conflict in &mut conflicts {
        conflict.score = (conflict.score.clamp(0.0, 1.0) * 100.0).round() / 100.0;
    }
    // The bits of floats that are not negative sort as the floats do.
    conflicts.sort_by_cached_key(|conflict| {
        (Reverse(conflict.severity), conflict.kind, Reverse(conflict.score.to_bits()), conflict.skills.clone())
    });
    let mut seen = HashSet::new();
    conflicts.retain(|conflict| seen.insert(conflict.identity()));
    Ok(conflicts)
}

/// A warning for each name among the accepted pairs that no skill has.
pub fn unknown_accepted(library: &Library) -> Vec<Error> {
    let mut warnings = Vec::new();
    for (position, pair) in library.config.conflicts.accept.iter().enumerate() {
        for name in &pair.skills {
            if library.versions_of(name).is_empty() {
                warnings.push(Error { location: accepted_at(library, position), ..library.unknown_skill(name) });
            }
        }
    }
    warnings
}

fn accepted_at(library: &Library, position: usize) -> Option<Location> {
    let at = crate::document::Pointer::from("/conflicts/accept").index(position).key("skills");
    library.config.document.as_ref().map(|document| document.locate(&at))
}

/// Remembers which skill takes each input. A phrase that many skills share is slow to rank, and each of them asks.
struct Winners<'a> {
    router: &'a Router,
    known: Mutex<HashMap<String, Option<Arc<Skill>>>>,
}

impl Winners<'_> {
    fn of(&self, input: &str) -> Result<Option<Arc<Skill>>> {
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(winner) = known().get(input) {
            return Ok(winner.clone());
        }
        let winner = self.router.rank_without_bodies(input, 1)?.routed().map(|hit| Arc::clone(&hit.skill));
        known().insert(input.into(), winner.clone());
        Ok(winner)
    }
}

/// Sorted pairs of names, each with the kind that is accepted, or none for every kind.
struct Accepted<'a>(HashSet<([&'a str; 2], Option<ConflictKind>)>);

impl<'a> Accepted<'a> {
    fn of(library: &'a Library) -> Result<Self> {
        let mut pairs = HashSet::new();
        for (position, entry) in library.config.conflicts.accept.iter().enumerate() {
            let located = |error| Error { location: accepted_at(library, position), ..error };
            let [a, b] = &entry.skills[..] else {
                let error = Error::new("an accepted pair must name two skills").hint("write `skills: [first, second]`");
                return Err(located(error));
            };
            if entry.reason.trim().is_empty() {
                let error = Error::new(format!("{} and {} are accepted with no reason", quote(a), quote(b)))
                    .hint("say in `reason` why the conflict does no harm");
                return Err(located(error));
            }
            pairs.insert((sorted([&**a, &**b]), entry.kind));
        }
        Ok(Self(pairs))
    }

    fn covers(&self, kind: ConflictKind, names: [&str; 2]) -> bool {
        [None, Some(kind)].into_iter().any(|kind| self.0.contains(&(sorted(names), kind)))
    }
}

fn sorted<T: Ord>(mut pair: [T; 2]) -> [T; 2] {
    pair.sort();
    pair
}

fn names(skills: [&Skill; 2]) -> [String; 2] {
    skills.map(|skill| skill.name.clone())
}

/// Otherwise its description is all that says when it applies.
fn has_triggers(skill: &Skill) -> bool {
    !skill.triggers.keywords.is_empty() || !skill.triggers.examples.is_empty()
}
