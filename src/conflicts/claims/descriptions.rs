//! Skills that have only a description to go by, where it says much the same as another's.
//!
//! A router's score would not do here: it ranks, while this needs one symmetric scale for every library.

use std::collections::HashMap;

use rayon::prelude::*;

use super::Certainty::{Likely, Separated};
use super::{Claim, Rival, Rivals, claim, unless_separated};
use crate::conflicts::has_triggers;
use crate::text::{Topic, topics};

/// A word's rarity is judged as if the library had this many more skills, which lack it.
/// Otherwise, in a library of two, all that they share would count for nothing.
const UNSEEN_SKILLS: f64 = 20.0;
/// How many users of its rarest words are read for each skill, and how many of those are compared in full.
const LOOKUPS: usize = 200;
const COMPARED: usize = 5;
/// Three words, or six Chinese characters: "books rooms" and "books desks" share half and are no paraphrase.
const LEAST_SHARED: usize = 6;
/// How alike two descriptions must be in the smallest library. The `conflicts` benchmark shows what a change does.
const LEAST_LIKENESS: f64 = 0.45;
/// The more skills there are, the more alike the nearest is by chance. This is added for each factor of e in their number.
const LIKENESS_BY_CHANCE: f64 = 0.02;

/// Each skill is paired with its nearest alone, so that a family of ten is not 45 reports.
pub(super) fn find<'a>(rivals: &Rivals<'a>) -> Vec<Claim<'a>> {
    let index = TopicIndex::of(&rivals.0);
    let least_likeness = LEAST_LIKENESS + LIKENESS_BY_CHANCE * (rivals.0.len() as f64).ln();
    let untriggered = rivals.0.par_iter().enumerate().filter(|(_, rival)| !has_triggers(rival.skill));
    let claims = untriggered.filter_map(|(number, rival)| {
        let (likeness, nearest) = index.nearest(number).filter(|&(likeness, _)| likeness >= least_likeness)?;
        paraphrase(rival, nearest, likeness)
    });
    claims.collect()
}

/// The claim of two skills whose descriptions are alike, unless they share too little or an exclusion parts them.
fn paraphrase<'a>(a: &Rival<'a>, b: &Rival<'a>, likeness: f64) -> Option<Claim<'a>> {
    let shared_size: usize = shared(a, b).map(|word| usize::from(word.size)).sum();
    let shares_enough = a.topics == b.topics || shared_size >= LEAST_SHARED;
    if !shares_enough || a.excludes(&b.description.topic) || b.excludes(&a.description.topic) {
        return None;
    }
    let is_variant = has_own_subject(a, b) && has_own_subject(b, a);
    let certainty = if is_variant { Separated } else { unless_separated(a, b, Likely) };
    let sides = [a, b].map(|rival| (rival, "/description".into()));
    Some(claim(sides, certainty, likeness, &a.description.topic, "describe much the same job".into()))
}

fn shared<'r>(a: &'r Rival, b: &'r Rival) -> impl Iterator<Item = &'r Topic> {
    a.topics.iter().filter(|word| b.topics.binary_search(word).is_ok())
}

/// Whether it is named after something with a capital, such as AWS or Kotlin, that the other does not mention.
fn has_own_subject(rival: &Rival, other: &Rival) -> bool {
    let name = topics(&rival.skill.name);
    let other_name = topics(&other.skill.name);
    let is_own = |word: &Topic| name.contains(word) && !other_name.contains(word) && !other.topics.contains(word);
    let mut proper_names = rival.description.topic.split(". ").flat_map(|sentence| {
        let words = sentence.split(|c: char| !c.is_ascii_alphanumeric()).enumerate();
        // The capital that starts a sentence does not count.
        words.filter(|(at, word)| word.chars().skip(usize::from(*at == 0)).any(|c| c.is_ascii_uppercase()))
    });
    proper_names.any(|(_, word)| topics(word).iter().any(is_own))
}

struct TopicIndex<'r, 'a> {
    rivals: &'r [Rival<'a>],
    users: HashMap<Topic, Vec<usize>>,
}

impl<'r, 'a> TopicIndex<'r, 'a> {
    fn of(rivals: &'r [Rival<'a>]) -> Self {
        let mut users = HashMap::<_, Vec<_>>::new();
        for (number, rival) in rivals.iter().enumerate() {
            for &word in &rival.topics {
                users.entry(word).or_default().push(number);
            }
        }
        Self { rivals, users }
    }

    /// The skill with the highest TF-IDF cosine, among those that share the rarest words.
    fn nearest(&self, own: usize) -> Option<(f64, &'r Rival<'a>)> {
        let rival = &self.rivals[own];
        let mut lists: Vec<_> = rival.topics.iter().map(|word| &self.users[word]).collect();
        lists.sort_by_key(|users| users.len());
        let mut others: Vec<_> = lists.into_iter().flatten().filter(|&&other| other != own).take(LOOKUPS).collect();
        others.sort_unstable();
        // A skill is listed once for each word that it shares.
        let mut by_skill: Vec<_> = others.chunk_by(|a, b| a == b).collect();
        by_skill.sort_by_key(|mentions| std::cmp::Reverse(mentions.len()));

        let own_weight = self.weight(rival.topics.iter());
        let cosine =
            |other: &Rival| self.weight(shared(rival, other)) / (own_weight * self.weight(other.topics.iter())).sqrt();
        // `max_by` takes the last of equals. Reversed, that is the skill that shares the most words.
        let compared = by_skill.iter().take(COMPARED).rev().map(|mentions| &self.rivals[*mentions[0]]);
        compared.map(|other| (cosine(other), other)).max_by(|(a, _), (b, _)| a.total_cmp(b))
    }

    /// A word of one skill weighs no more than one that only the pair has.
    fn weight<'w>(&self, words: impl Iterator<Item = &'w Topic>) -> f64 {
        let skills = self.rivals.len() as f64 + UNSEEN_SKILLS;
        words.map(|word| (skills / self.users[word].len().max(2) as f64).ln().powi(2)).sum()
    }
}
