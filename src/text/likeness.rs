//! How alike two texts are, by the words that they share.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Script, Word, normalize, words};

/// Two messages this alike are one request in nearly the same words.
pub const SAME_REQUEST: f64 = 0.8;

/// How much a term tells, when `holders` of `texts` texts have it.
fn rarity(holders: f64, texts: usize) -> f64 {
    (1.0 + texts as f64 / holders).ln()
}

/// A text's words, and its pairs of unspaced characters. Ids and numbers are left out.
fn terms(text: &str) -> BTreeSet<String> {
    let text = normalize(text);
    let words: Vec<_> = words(&text).filter(|word| !word.text.contains(char::is_numeric)).collect();
    let is_unspaced = |word: &Word| word.script == Script::Unspaced;
    let pairs = words.windows(2).filter(|pair| pair.iter().all(is_unspaced));
    let pairs = pairs.map(|pair| [pair[0].text, pair[1].text].concat());
    words.iter().map(|word| word.text.to_string()).chain(pairs).collect()
}

/// A unit vector of weighted terms, sorted by term.
#[derive(Debug, Clone, Default)]
pub struct Vector(Vec<(usize, f64)>);

impl Vector {
    /// One for each text, rare terms weighing most.
    pub fn of_all<'t>(texts: impl Iterator<Item = &'t str>) -> Vec<Self> {
        let (mut numbers, mut counts) = (HashMap::new(), Vec::new());
        let mut number_of = |term| {
            let number = *numbers.entry(term).or_insert(counts.len());
            counts.resize(counts.len().max(number + 1), 0.0);
            counts[number] += 1.0;
            number
        };
        let all: Vec<Vec<usize>> = texts.map(|text| terms(text).into_iter().map(&mut number_of).collect()).collect();
        let weighed = |&term: &usize| (term, rarity(counts[term], all.len()));
        all.iter().map(|terms| Self::unit(terms.iter().map(weighed))).collect()
    }

    pub fn centre<'v>(vectors: impl IntoIterator<Item = &'v Self>) -> Self {
        Self::unit(vectors.into_iter().flat_map(|vector| vector.0.iter().copied()))
    }

    fn unit(weights: impl Iterator<Item = (usize, f64)>) -> Self {
        let mut sums = BTreeMap::<usize, f64>::new();
        weights.for_each(|(term, weight)| *sums.entry(term).or_default() += weight);
        let length = sums.values().map(|weight| weight * weight).sum::<f64>().sqrt();
        Self(sums.into_iter().map(|(term, weight)| (term, weight / length)).collect())
    }

    /// From 0 to 1.
    pub fn likeness(&self, other: &Self) -> f64 {
        let weight = |term| other.0.binary_search_by_key(&term, |it| it.0).map_or(0.0, |at| other.0[at].1);
        self.0.iter().map(|&(term, own)| own * weight(term)).sum()
    }
}

/// For each vector, the position of the first one that is at least this like it, which may be its own.
pub fn leaders(vectors: &[Vector], likeness: f64) -> Vec<usize> {
    // Vectors so alike share a weighty term, so only the leaders of those terms are tried.
    const TERMS: usize = 4;
    const TRIED: usize = 50;
    let mut by_term = HashMap::<usize, Vec<usize>>::new();
    let lead = |(position, vector): (usize, &Vector)| {
        let mut weighty = vector.0.clone();
        weighty.sort_by(|a, b| b.1.total_cmp(&a.1));
        weighty.truncate(TERMS);
        let near = weighty.iter().filter_map(|(term, _)| by_term.get(term)).flat_map(|it| it.iter().take(TRIED));
        near.copied().find(|&leader| vector.likeness(&vectors[leader]) >= likeness).unwrap_or_else(|| {
            weighty.iter().for_each(|&(term, _)| by_term.entry(term).or_default().push(position));
            position
        })
    };
    vectors.iter().enumerate().map(lead).collect()
}

#[cfg(test)]
mod tests {
    use super::Vector;

    #[test]
    fn ids_and_chinese_script_make_no_difference() {
        let texts = ["请退款，订单 A1", "請退款，訂單 B22", "where is my parcel"];
        let vectors = Vector::of_all(texts.into_iter());
        assert!(vectors[0].likeness(&vectors[1]) > 0.999);
        assert_eq!(vectors[0].likeness(&vectors[2]), 0.0);
    }
}
