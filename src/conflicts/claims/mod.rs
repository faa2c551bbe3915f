//! Which pairs of skills claim the same inputs, and how surely.

mod descriptions;
mod examples;
mod phrases;

use std::cmp::Reverse;
use std::collections::HashSet;

use rayon::prelude::*;

use super::{Accepted, Winners};
use crate::document::Pointer;
use crate::library::View;
use crate::report::phrase::{quote, shorten};
use crate::report::{Location, Result};
use crate::search::{Description, HeldOut};
use crate::skill::Skill;
use crate::text::{Topic, normalize, occurs, topics, whole_names};

const EVIDENCE_CHARS: usize = 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Certainty {
    /// The descriptions are close, but an author has drawn the line.
    Separated,
    Likely,
    Certain,
}

pub(super) struct Claim<'a> {
    /// Sorted by name.
    pub skills: [&'a Skill; 2],
    pub certainty: Certainty,
    pub score: f64,
    /// An input that both claim.
    pub input: String,
    /// Completes "`a` and `b` …".
    pub cause: String,
    places: [Pointer; 2],
}

impl Claim<'_> {
    pub fn subject(&self) -> String {
        format!("{} and {} {}", quote(&self.skills[0].name), quote(&self.skills[1].name), self.cause)
    }

    pub fn locations(&self) -> [Location; 2] {
        [0, 1].map(|side| self.skills[side].locate(&self.places[side]))
    }
}

/// A skill that competes for inputs.
struct Rival<'a> {
    skill: &'a Skill,
    /// Its description and `when_to_use`, normalized.
    about: String,
    description: Description,
    /// The topics of its description, without the "Not for …" clauses.
    topics: Vec<Topic>,
}

/// Sorted by name.
struct Rivals<'a>(Vec<Rival<'a>>);

impl Rivals<'_> {
    fn number(&self, skill: &Skill) -> Option<usize> {
        self.0.binary_search_by(|rival| rival.skill.name.cmp(&skill.name)).ok()
    }
}

/// The surest claim of each pair that no exclusion settles.
pub(super) fn find<'a>(
    view: &'a View,
    winners: &Winners,
    held_out: &[HeldOut],
    accepted: &Accepted,
) -> Result<Vec<Claim<'a>>> {
    let competing = view.competing().into_par_iter();
    let rivals = Rivals(competing.map(|skill| Rival::of(skill)).collect());
    let mut claims = phrases::find(&rivals, winners, held_out, accepted)?;
    claims.extend(examples::find(&rivals, held_out));
    claims.extend(descriptions::find(&rivals));
    claims.sort_by_key(|claim| Reverse(claim.certainty));
    let mut seen = HashSet::new();
    claims.retain(|claim| seen.insert(claim.skills.map(|skill| &skill.name)));
    Ok(claims)
}

impl<'a> Rival<'a> {
    fn of(skill: &'a Skill) -> Self {
        let about = format!("{}\n{}", skill.description, skill.when_to_use.as_deref().unwrap_or_default());
        let description = Description::parse(&about);
        Self { skill, topics: topics(&description.topic), description, about: normalize(&about) }
    }

    fn excludes(&self, input: &str) -> bool {
        self.skill.triggers.exclusions.iter().any(|exclusion| occurs(exclusion, input))
    }

    /// Whether the other is a SKILL.md inside its folder: a hub and its parts are meant to share their subject.
    fn encloses(&self, other: &Self) -> bool {
        let [outer, inner] = [self, other].map(|rival| rival.skill.document.source.path.as_path());
        outer.file_name() == inner.file_name()
            && outer.extension().is_some_and(|extension| extension == "md")
            && outer.parent().is_some_and(|folder| inner.starts_with(folder))
    }

    /// Whether this skill leaves some inputs to the other: it names the other, disclaims its subject, or encloses it.
    fn defers_to(&self, other: &Self) -> bool {
        let name = normalize(&other.skill.name);
        // A name of one word may be just a word, so it needs a mark or a verb before it.
        let is_meant = |before: &str| {
            name.contains(['-', '_'])
                || before.ends_with(['`', '/'])
                || ["use", "see", "用"].iter().any(|verb| before.trim_end().trim_end_matches(" the").ends_with(verb))
        };
        let names_it = whole_names(&self.about, &name, "-_").any(|span| is_meant(&self.about[..span.start]));
        names_it || self.disclaims(other) || self.encloses(other)
    }

    /// Whether it is "not for" something that the other skill is about and this one is not.
    fn disclaims(&self, other: &Self) -> bool {
        if self.description.not_for.is_empty() {
            return false;
        }
        let [own, theirs] =
            [self, other].map(|rival| topics(&format!("{} {}", rival.skill.name, rival.description.topic)));
        let items = self.description.not_for.iter().flat_map(|clause| clause.split([',', '，', '、', '或']));
        items.flat_map(|item| item.split(" or ")).any(|item| {
            let named: Vec<_> = topics(item).into_iter().filter(|word| !own.contains(word)).collect();
            2 * named.iter().filter(|word| theirs.contains(*word)).count() >= named.len().max(1)
        })
    }
}

/// A claim of two skills, each with the place that makes it.
fn claim<'a>(
    mut sides: [(&Rival<'a>, Pointer); 2],
    certainty: Certainty,
    score: f64,
    input: &str,
    cause: String,
) -> Claim<'a> {
    sides.sort_by_key(|(rival, _)| &rival.skill.name);
    let [(a, first), (b, second)] = sides;
    Claim {
        skills: [a.skill, b.skill],
        places: [first, second],
        certainty,
        score,
        input: shorten(input, EVIDENCE_CHARS),
        cause,
    }
}

/// A claim that rests on wording alone counts for less once an author has told the two apart.
fn unless_separated(a: &Rival, b: &Rival, certainty: Certainty) -> Certainty {
    if a.defers_to(b) || b.defers_to(a) { Certainty::Separated } else { certainty }
}

/// Where a keyword or an example stands, in either form of `triggers`.
fn trigger_at(skill: &Skill, key: &str, position: usize) -> Pointer {
    let is_list = skill.triggers.keywords == skill.triggers.examples
        && skill.document_at(&"/triggers".into()).value().is_ok_and(|written| written["triggers"].is_array());
    if is_list {
        Pointer::from("/triggers").index(position)
    } else {
        Pointer::from("/triggers").key(key).index(position)
    }
}
