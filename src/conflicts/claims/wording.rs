//! How alike two skills are worded. Unlike a router's score, it is symmetric and has one scale in every library.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rayon::prelude::*;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_segmentation::UnicodeSegmentation;

use super::{Rival, Rivals};
use crate::search::normalize;

/// A word's rarity is judged as if the library had this many more skills, which lack it.
/// Otherwise, in a library of two, all that they share would count for nothing.
const UNSEEN_SKILLS: f64 = 20.0;

type Vector = BTreeMap<String, f64>;

pub(super) struct Wording<'a> {
    rivals: &'a [Rival<'a>],
    /// For each word, how many skills use it.
    users: HashMap<String, u32>,
}

impl<'a> Wording<'a> {
    pub fn of(rivals: &'a Rivals) -> Self {
        let words = |rival: &Rival| {
            let texts = rival.skill.triggers.examples.iter().chain([&rival.description.topic]);
            texts.flat_map(|text| topics(text)).collect::<BTreeSet<_>>()
        };
        let mut users = HashMap::new();
        for word in rivals.0.par_iter().map(words).collect::<Vec<_>>().into_iter().flatten() {
            *users.entry(word).or_default() += 1;
        }
        Self { rivals: &rivals.0, users }
    }

    /// The cosine of the two descriptions.
    pub fn of_descriptions(&self, pair: [usize; 2]) -> f64 {
        let [a, b] = pair.map(|number| self.vector(&self.rivals[number].description.topic));
        dot(&a, &b)
    }

    /// How alike an example of one is to an example of the other, where 1 is as alike as two of the same skill.
    pub fn of_examples(&self, pair: [usize; 2]) -> f64 {
        let [(a, within_a), (b, within_b)] = pair.map(|number| {
            let examples = &self.rivals[number].skill.triggers.examples;
            let count = examples.len() as f64;
            let mut mean = Vector::new();
            for (word, weight) in examples.iter().flat_map(|text| self.vector(text)) {
                *mean.entry(word).or_default() += weight / count;
            }
            let within = (count * dot(&mean, &mean) - 1.0) / (count - 1.0).max(1.0);
            (mean, within.max(0.05))
        });
        dot(&a, &b) / (within_a * within_b).sqrt()
    }

    fn vector(&self, text: &str) -> Vector {
        let rarity = |word: &String| {
            ((self.rivals.len() as f64 + UNSEEN_SKILLS) / f64::from(self.users.get(word).copied().unwrap_or(1))).ln()
        };
        let mut vector: Vector = topics(text).into_iter().map(|word| (word.clone(), rarity(&word))).collect();
        let length = dot(&vector, &vector).sqrt();
        vector.values_mut().for_each(|weight| *weight /= length);
        vector
    }
}

fn dot(a: &Vector, b: &Vector) -> f64 {
    a.iter().filter_map(|(word, weight)| Some(weight * b.get(word)?)).sum()
}

/// The stems of the words.
pub(super) fn topics(text: &str) -> BTreeSet<String> {
    let stemmer = Stemmer::create(Algorithm::English);
    normalize(text).unicode_words().map(|word| stemmer.stem(word).into()).collect()
}

/// Two words, or four Chinese characters.
pub(super) fn is_specific(phrase: &str) -> bool {
    phrase.unicode_words().map(|word| if word.is_ascii() { 2 } else { 1 }).sum::<usize>() >= 4
}
