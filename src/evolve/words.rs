//! What users' messages have in common: their likeness, and the phrases that they share.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use unicode_segmentation::UnicodeSegmentation;

use crate::text::fold_case;

/// Two messages this alike are one request in nearly the same words.
pub const SAME_REQUEST: f64 = 0.8;

/// The words that say nothing of a task, so that no keyword starts or ends with one.
const FILLER: &str = "a about all also am an and any are as at be been but by can can't could did do does don't for from \
    get give had has have hello help here hey hi how i i'd i'll i'm i've if in into is it it's its just know let like look \
    looking make may me my need no not now of on one or our out please should so some tell than thank thanks that the their \
    them then there these they this to up us want was we what what's when where which who will with would you your \
    的 了 吗 呢 吧 啊 我 你 您 他 她 它 们 是 在 有 要 想 请 帮 把 给 这 那 个 一 下 和 就 都 也 能 么";

fn is_unspaced(word: &str) -> bool {
    word.starts_with(|c| matches!(c, '\u{3040}'..='\u{9fff}' | '\u{f900}'..='\u{faff}'))
}

fn is_word(token: &str) -> bool {
    token.chars().all(|c| c.is_alphabetic() || c == '\'')
}

/// The phrases that could be keywords: up to three words, or two to four Chinese characters, with no value among them.
pub fn phrases(text: &str) -> BTreeSet<String> {
    let text = fold_case(text);
    let tokens: Vec<_> = text.unicode_word_indices().collect();
    static FILLERS: LazyLock<HashSet<&str>> = LazyLock::new(|| FILLER.split(' ').collect());
    let is_filler = |word: &str| FILLERS.contains(word);
    let mut phrases = BTreeSet::new();
    for (first, &(start, opening)) in tokens.iter().enumerate().filter(|(_, (_, word))| !is_filler(word)) {
        let mut end = start;
        for &(at, word) in tokens[first..].iter().take(if is_unspaced(opening) { 4 } else { 3 }) {
            let is_break = text[..at].ends_with('<') || ["and", "or", "but", "that", "where", "i"].contains(&word);
            if !is_word(word)
                || is_break
                || !text[end..at].trim().is_empty()
                || is_unspaced(word) != is_unspaced(opening)
            {
                break;
            }
            end = at + word.len();
            if !is_filler(word) && text[start..end].chars().count() >= if is_unspaced(word) { 2 } else { 3 } {
                phrases.insert(text[start..end].into());
            }
        }
    }
    phrases
}

/// A text's words, or pairs of Chinese characters. Ids and numbers are left out.
fn terms(text: &str) -> BTreeSet<String> {
    let text = fold_case(text);
    let words: Vec<_> = text.unicode_words().filter(|word| is_word(word)).collect();
    let pairs = words.windows(2).filter(|pair| pair.iter().all(|word| is_unspaced(word))).map(<[_]>::concat);
    words.iter().map(|word| word.to_string()).chain(pairs).collect()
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
        let weighed = |&term: &usize| (term, (1.0 + all.len() as f64 / counts[term]).ln());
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
    use super::phrases;

    #[test]
    fn phrases_hold_no_value_and_cross_no_punctuation() {
        let of = |text| phrases(text).into_iter().collect::<Vec<_>>();
        assert_eq!(of("Please track my parcel A1, to <email>"), ["parcel", "track", "track my parcel"]);
        assert_eq!(of("我要退款，订单A1"), ["订单", "退款"]);
    }
}
