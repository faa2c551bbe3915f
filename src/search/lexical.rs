//! TF-IDF vectors of words and character n-grams, compared with each skill's centroid.

use std::collections::{BTreeMap, HashMap};

use rust_stemmers::{Algorithm, Stemmer};

use super::text::{Script, normalize, runs};

type Vector = BTreeMap<String, f64>;

pub struct Lexical {
    idf: HashMap<String, f64>,
    unseen_idf: f64,
    rows: Vec<Vec<Vector>>,
    /// For each term, its weight in the sum of each skill's rows.
    postings: HashMap<String, Vec<(usize, f64)>>,
    squared_lengths: Vec<f64>,
}

impl Lexical {
    pub fn new(skills: &[Vec<String>]) -> Self {
        let mut idf: HashMap<String, f64> = HashMap::new();
        for term in skills.iter().flatten().flat_map(|text| terms(text)).flat_map(Vector::into_keys) {
            *idf.entry(term).or_default() += 1.0;
        }
        let unseen_idf = (skills.iter().flatten().count() as f64 + 1.0).ln() + 1.0;
        idf.values_mut().for_each(|count| *count = unseen_idf - count.ln_1p());
        let mut this =
            Self { idf, unseen_idf, rows: Vec::new(), postings: HashMap::new(), squared_lengths: Vec::new() };
        for (skill, texts) in skills.iter().enumerate() {
            let rows: Vec<_> = texts.iter().map(|text| this.vector(text)).collect();
            let mut sum = Vector::new();
            rows.iter().flatten().for_each(|(term, weight)| *sum.entry(term.clone()).or_default() += weight);
            this.squared_lengths.push(dot(&sum, &sum));
            sum.into_iter().for_each(|(term, weight)| this.postings.entry(term).or_default().push((skill, weight)));
            this.rows.push(rows);
        }
        this
    }

    /// The cosine to every skill; `without` is the skill and row that the text came from.
    pub fn similarities(&self, text: &str, without: Option<(usize, usize)>) -> Vec<f64> {
        let mut dots = vec![0.0; self.rows.len()];
        for (term, weight) in self.vector(text) {
            self.postings.get(&term).into_iter().flatten().for_each(|(skill, sum)| dots[*skill] += weight * sum);
        }
        dots.iter_mut().zip(&self.squared_lengths).for_each(|(dot, squared)| *dot /= squared.sqrt().max(1e-6));
        if let Some((skill, row)) = without {
            dots[skill] = self.own_similarity(skill, row);
        }
        dots
    }

    /// Each example's cosine to the rest of its skill.
    pub fn own_similarities(&self) -> impl Iterator<Item = f64> {
        let rows = self.rows.iter().enumerate().flat_map(|(skill, rows)| (1..rows.len()).map(move |row| (skill, row)));
        rows.map(|(skill, row)| self.own_similarity(skill, row))
    }

    fn own_similarity(&self, skill: usize, row: usize) -> f64 {
        let own = &self.rows[skill][row];
        let (all, itself) = (self.rows[skill].iter().map(|other| dot(own, other)).sum::<f64>(), dot(own, own));
        (all - itself) / (self.squared_lengths[skill] - 2.0 * all + itself).max(1e-6).sqrt()
    }

    fn vector(&self, text: &str) -> Vector {
        let mut blocks = terms(text);
        for block in &mut blocks {
            for (term, count) in block.iter_mut() {
                *count = (1.0 + count.ln()) * self.idf.get(term).unwrap_or(&self.unseen_idf);
            }
            let length = (2.0 * dot(block, block)).sqrt();
            block.values_mut().for_each(|weight| *weight /= length);
        }
        blocks.into_iter().flatten().collect()
    }
}

fn dot(a: &Vector, b: &Vector) -> f64 {
    a.iter().filter_map(|(term, weight)| Some(weight * b.get(term)?)).sum()
}

/// The counts of words and of character n-grams.
fn terms(text: &str) -> [Vector; 2] {
    let stemmer = Stemmer::create(Algorithm::English);
    let mut blocks = [Vector::new(), Vector::new()];
    let mut add = |block: usize, term: &str| *blocks[block].entry(format!("{block}{term}")).or_default() += 1.0;
    for (script, run) in runs(&normalize(text)) {
        let (chars, sizes): (Vec<char>, _) = match script {
            Script::Spaced => (format!(" {run} ").chars().collect(), 3..=5),
            Script::Unspaced => (run.chars().collect(), 1..=2),
        };
        sizes.flat_map(|size| chars.windows(size)).for_each(|gram| add(1, &String::from_iter(gram)));
        match script {
            Script::Spaced => add(0, &stemmer.stem(run)),
            Script::Unspaced => chars.windows(2).for_each(|pair| add(0, &String::from_iter(pair))),
        }
    }
    blocks
}
