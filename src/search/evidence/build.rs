//! Works out how strongly each clue speaks for each skill: BM25, over the listing and the body as two fields.

use super::clue::{Clue, Finder};
use super::{ASSUMED_RIVALS, Evidence, body};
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

impl Evidence {
    /// Skills whose body is not read get no evidence, but their texts help to tell which clues are rare.
    pub fn build(skills: &[Material]) -> Self {
        let mut finder = Finder::default();
        let mut mentions = Vec::new();
        let lengths: Vec<_> =
            (0..).zip(skills).map(|(id, skill)| count(id, skill, &mut finder, &mut mentions)).collect();
        mentions.sort_unstable_by_key(|it| (it.clue.hash, it.skill));

        let mean_listing = (lengths.iter().map(|it| it.listing).sum::<f32>() / skills.len() as f32).max(1.0);
        let strengths = |it: &Mentions| {
            let length = &lengths[it.skill as usize];
            let listing_length = 1.0 - LISTING_LENGTH_EFFECT + LISTING_LENGTH_EFFECT * length.listing / mean_listing;
            let body_length = (length.body / USUAL_BODY).max(SHORTEST_BODY);
            (
                it.listing / (it.listing + LISTING_SATURATION * listing_length),
                it.body / (it.body + BODY_SATURATION * body_length),
            )
        };

        let (mut clues, mut starts, mut cells) = (Vec::new(), vec![0], Vec::new());
        for holders in mentions.chunk_by(|a, b| a.clue.hash == b.clue.hash) {
            // A skill that mentions a clue in passing is only a fraction of a holder.
            let holder_count = holders.iter().map(strengths).map(|(listing, body)| listing.max(body)).sum();
            let clue = holders[0].clue;
            let worth = clue.worth * rarity(holder_count, skills.len());
            for it in holders.iter().filter(|it| skills[it.skill as usize].body.is_some()) {
                let (listing, body) = strengths(it);
                let against = if it.not_for > 0.0 && it.listing == 0.0 { DISCLAIMED } else { 0.0 };
                cells.push(Cell { id: it.skill, weight: worth * (listing + body - against) });
            }
            if starts.last() != Some(&(cells.len() as u64)) {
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
fn count(id: u32, skill: &Material, finder: &mut Finder, all: &mut Vec<Mentions>) -> Lengths {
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

    mentions.sort_unstable_by_key(|it| it.clue.hash);
    let add = |sum: Mentions, it: &Mentions| Mentions {
        listing: sum.listing + it.listing,
        body: sum.body + it.body,
        not_for: sum.not_for + it.not_for,
        ..sum
    };
    let sums = mentions.chunk_by(|a, b| a.clue.hash == b.clue.hash).map(|same| same[1..].iter().fold(same[0], add));
    // Most pairs occur once, by chance. Leaving those out halves the index and costs no accuracy.
    all.extend(sums.filter(|it| !it.clue.is_pair || it.listing > 0.0 || it.body > 1.0));
    lengths
}

/// 1 for a clue that one skill holds, and less the more do.
fn rarity(holders: f32, skills: usize) -> f32 {
    let all = skills as f32 + 1.0 + ASSUMED_RIVALS;
    ((all / (holders + 0.5)).ln() / (all / 1.5).ln()).min(1.0)
}
