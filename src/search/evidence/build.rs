//! Works out how strongly each clue speaks for each skill: BM25, over the listing and the body as two fields.

use super::clue::{Clue, ClueFinder};
use super::{ASSUMED_RIVALS, BodyEvidence, body};
use crate::search::material::Material;
use crate::search::sparse::Cell;
use crate::search::store::Lists;
use crate::text::normalize;

/// BM25's k1 and b for the listing.
const LISTING_SATURATION: f32 = 1.2;
const LISTING_LENGTH_EFFECT: f32 = 0.75;

/// BM25's k1 for the body, whose b is 1. It is high because one mention in a long text means little.
const BODY_SATURATION: f32 = 4.0;

/// In words. It takes the place of BM25's mean length, so that evidence means the same in every library.
const USUAL_BODY: f32 = 1500.0;

/// A body shorter than this share of the usual is treated as that long, or each of its few words would be decisive.
const SHORTEST_BODY: f32 = 0.2;

/// What a word of a "Not for …" clause takes away, unless the listing also uses it elsewhere.
const DISCLAIMED: f32 = 0.4;

/// How often one skill has one clue, in each of its parts.
#[derive(Clone, Copy)]
struct Mentions {
    clue: Clue,
    skill: u32,
    listing: f32,
    body: f32,
    not_for: f32,
}

/// In words.
struct Lengths {
    listing: f32,
    body: f32,
}

/// How strongly each field of one skill holds one clue, from 0 to 1.
struct Strengths {
    listing: f32,
    body: f32,
}

impl Mentions {
    fn strengths(&self, lengths: &Lengths, mean_listing: f32) -> Strengths {
        let listing_length = 1.0 - LISTING_LENGTH_EFFECT + LISTING_LENGTH_EFFECT * lengths.listing / mean_listing;
        let body_length = (lengths.body / USUAL_BODY).max(SHORTEST_BODY);
        Strengths {
            listing: self.listing / (self.listing + LISTING_SATURATION * listing_length),
            body: self.body / (self.body + BODY_SATURATION * body_length),
        }
    }

    fn plus(self, other: &Self) -> Self {
        Self {
            listing: self.listing + other.listing,
            body: self.body + other.body,
            not_for: self.not_for + other.not_for,
            ..self
        }
    }
}

impl BodyEvidence {
    /// Skills whose body is not read get no evidence, but their texts help to tell which clues are rare.
    pub fn build(skills: &[Material]) -> Self {
        let mut finder = ClueFinder::default();
        let mut mentions = Vec::new();
        let lengths: Vec<_> =
            (0..).zip(skills).map(|(id, skill)| count(id, skill, &mut finder, &mut mentions)).collect();
        mentions.sort_unstable_by_key(|mention| (mention.clue.hash, mention.skill));

        let mean_listing = (lengths.iter().map(|length| length.listing).sum::<f32>() / skills.len() as f32).max(1.0);
        let strengths = |holder: &Mentions| holder.strengths(&lengths[holder.skill as usize], mean_listing);

        let mut clues = Vec::new();
        let mut starts = vec![0];
        let mut cells = Vec::new();
        for holders in mentions.chunk_by(|a, b| a.clue.hash == b.clue.hash) {
            // A skill that mentions a clue in passing is only a fraction of a holder.
            let holder_count = holders.iter().map(strengths).map(|Strengths { listing, body }| listing.max(body)).sum();
            let clue = holders[0].clue;
            let worth = clue.worth * rarity(holder_count, skills.len());
            for holder in holders.iter().filter(|holder| skills[holder.skill as usize].body.is_some()) {
                let Strengths { listing, body } = strengths(holder);
                let against = if holder.not_for > 0.0 && holder.listing == 0.0 { DISCLAIMED } else { 0.0 };
                cells.push(Cell { id: holder.skill, weight: worth * (listing + body - against) });
            }
            let has_new_cells = starts.last() != Some(&(cells.len() as u64));
            if has_new_cells {
                clues.push(clue.hash);
                starts.push(cells.len() as u64);
            }
        }
        Self {
            clues: clues.into(),
            postings: Lists { starts: starts.into(), items: cells.into() },
            reliance: skills.iter().map(Material::reliance_on_body).collect::<Vec<_>>().into(),
        }
    }
}

/// Adds one entry for each clue of the skill.
fn count(id: u32, skill: &Material, finder: &mut ClueFinder, all: &mut Vec<Mentions>) -> Lengths {
    let none = |clue| Mentions { clue, skill: id, listing: 0.0, body: 0.0, not_for: 0.0 };
    let mut mentions = Vec::new();
    let mut lengths = Lengths { listing: 0.0, body: 0.0 };
    for text in &skill.texts {
        lengths.listing += finder.find(&normalize(text), |clue| mentions.push(Mentions { listing: 1.0, ..none(clue) }));
    }
    for line in body::lines(skill.body.unwrap_or_default()) {
        lengths.body +=
            finder.find(&line.normalized, |clue| mentions.push(Mentions { body: line.emphasis, ..none(clue) }));
    }
    finder.find(&normalize(&skill.not_for), |clue| mentions.push(Mentions { not_for: 1.0, ..none(clue) }));

    mentions.sort_unstable_by_key(|mention| mention.clue.hash);
    let sums =
        mentions.chunk_by(|a, b| a.clue.hash == b.clue.hash).map(|same| same[1..].iter().fold(same[0], Mentions::plus));
    // Most pairs occur once, by chance. Leaving those out halves the index and costs no accuracy.
    all.extend(sums.filter(|sum| !sum.clue.is_pair || sum.listing > 0.0 || sum.body > 1.0));
    lengths
}

/// 1 for a clue that one skill holds, and less the more do.
fn rarity(holders: f32, skills: usize) -> f32 {
    let all = skills as f32 + 1.0 + ASSUMED_RIVALS;
    ((all / (holders + 0.5)).ln() / (all / 1.5).ln()).min(1.0)
}
