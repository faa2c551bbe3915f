//! How alike two messages are, in the terms and weights of the skills' index.

use std::collections::BTreeMap;

use super::terms::{self, Term, TermKind};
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
        let words = text.split_inclusive(|c| !is_id_character(c));
        let counts = terms::count(&words.map(without_id).collect::<String>());
        let wording = counts.into_iter().filter(|(term, _)| term.kind() != TermKind::Keyword);
        let mut vector: Vec<_> = wording.map(|(term, _)| (term, self.index.vocabulary.weight(term))).collect();
        let length = vector.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
        for (_, weight) in &mut vector {
            *weight /= length;
        }
        vector
    }
}

fn is_id_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// `word` ends with its separator. Of a word with a digit in it, only the separator is left.
fn without_id(word: &str) -> &str {
    if word.contains(|c: char| c.is_ascii_digit()) { word.trim_start_matches(is_id_character) } else { word }
}
