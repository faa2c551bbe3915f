//! How alike two messages are, in the terms and weights of the skills' index.

use std::collections::BTreeMap;

use super::terms::{self, Kind, Term};
use super::{Ranker, normalize};

impl Ranker {
    /// For each of the others, from 0 to 1. Words that tell the library's skills apart count most.
    pub fn likeness<'t>(&self, message: &str, others: impl Iterator<Item = &'t str>) -> Vec<f32> {
        let own: BTreeMap<_, _> = self.unit_vector(message).into_iter().collect();
        let product = |(term, weight): (Term, f32)| own.get(&term).map_or(0.0, |own| own * weight);
        others.map(|other| self.unit_vector(other).into_iter().map(product).sum()).collect()
    }

    fn unit_vector(&self, text: &str) -> Vec<(Term, f32)> {
        // Requests differ in their ids and amounts without being any less alike.
        let text = normalize(text);
        let words = text.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let without_id = |word: &'_ str| match word.contains(|c: char| c.is_ascii_digit()) {
            true => word.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').to_string(),
            false => word.to_string(),
        };
        let counts = terms::count(&words.map(without_id).collect::<String>());
        let wording = counts.into_iter().filter(|(term, _)| term.kind() != Kind::Keyword);
        let mut vector: Vec<_> = wording.map(|(term, _)| (term, self.index.vocabulary.weight(term))).collect();
        let length = vector.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
        vector.iter_mut().for_each(|(_, weight)| *weight /= length);
        vector
    }
}
