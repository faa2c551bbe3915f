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
pub struct WordVector(Vec<(usize, f64)>);

impl WordVector {
    /// One for each text, rare terms weighing most.
    pub fn of_all<'t>(texts: impl Iterator<Item = &'t str>) -> Vec<Self> {
        let mut numbers = HashMap::new();
        // For each term's number, how many texts have it.
        let mut holders = Vec::new();
        let mut number_of = |term| {
            let number = *numbers.entry(term).or_insert(holders.len());
            if number == holders.len() {
                holders.push(0.0);
            }
            holders[number] += 1.0;
            number
        };
        let all: Vec<Vec<usize>> = texts.map(|text| terms(text).into_iter().map(&mut number_of).collect()).collect();
        let weighed = |&term: &usize| (term, rarity(holders[term], all.len()));
        all.iter().map(|terms| Self::unit(terms.iter().map(weighed))).collect()
    }

    pub fn centre<'v>(vectors: impl IntoIterator<Item = &'v Self>) -> Self {
        Self::unit(vectors.into_iter().flat_map(|vector| vector.0.iter().copied()))
    }

    fn unit(weights: impl Iterator<Item = (usize, f64)>) -> Self {
        let mut sums = BTreeMap::<usize, f64>::new();
        for (term, weight) in weights {
            *sums.entry(term).or_default() += weight;
        }
        let length = sums.values().map(|weight| weight * weight).sum::<f64>().sqrt();
        Self(sums.into_iter().map(|(term, weight)| (term, weight / length)).collect())
    }

    /// From 0 to 1.
    pub fn likeness(&self, other: &Self) -> f64 {
        self.0.iter().map(|&(term, own)| own * other.weight_of(term)).sum()
    }

    fn weight_of(&self, term: usize) -> f64 {
        self.0.binary_search_by_key(&term, |&(term, _)| term).map_or(0.0, |at| self.0[at].1)
    }

    /// The terms that weigh most, with their weights, heaviest first.
    fn heaviest(&self, count: usize) -> Vec<(usize, f64)> {
        let mut terms = self.0.clone();
        terms.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        terms.truncate(count);
        terms
    }
}

/// For each vector, the position of its leader: an earlier leader with at least this likeness to it, or else itself.
pub fn leaders(vectors: &[WordVector], likeness: f64) -> Vec<usize> {
    // Vectors so alike share a heavy term, so only the leaders of those terms are tried.
    const TERMS: usize = 4;
    const TRIED: usize = 50;
    let mut leaders_by_term = HashMap::<usize, Vec<usize>>::new();
    let mut leaders = Vec::with_capacity(vectors.len());
    for (position, vector) in vectors.iter().enumerate() {
        let heaviest = vector.heaviest(TERMS);
        let leader = heaviest
            .iter()
            .filter_map(|(term, _)| leaders_by_term.get(term))
            .flat_map(|of_term| of_term.iter().take(TRIED).copied())
            .find(|&leader| vector.likeness(&vectors[leader]) >= likeness);
        if leader.is_none() {
            for (term, _) in heaviest {
                leaders_by_term.entry(term).or_default().push(position);
            }
        }
        leaders.push(leader.unwrap_or(position));
    }
    leaders
}

#[cfg(test)]
mod tests {
    use super::WordVector;

    #[test]
    fn ids_and_chinese_script_make_no_difference() {
        let texts = ["请退款，订单 A1", "請退款，訂單 B22", "where is my parcel"];
        let vectors = WordVector::of_all(texts.into_iter());
        assert!(vectors[0].likeness(&vectors[1]) > 0.999);
        assert_eq!(vectors[0].likeness(&vectors[2]), 0.0);
    }
}
