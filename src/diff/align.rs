//! Tells which item of an old list became which of a new one.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use similar::{Algorithm, DiffOp};

pub(super) struct Alignment {
    /// For each old item, the new one that it became.
    pub forward: Vec<Option<usize>>,
    /// For each new item, the old one that it was.
    pub backward: Vec<Option<usize>>,
}

impl Alignment {
    pub fn new(old: usize, new: usize) -> Self {
        Self { forward: vec![None; old], backward: vec![None; new] }
    }

    pub fn pair(&mut self, old: usize, new: usize) {
        self.forward[old] = Some(new);
        self.backward[new] = Some(old);
    }

    /// Pairs the unpaired items that have equal keys. Where there is a choice, it keeps their order.
    pub fn pair_by<K: Hash + Eq>(
        &mut self,
        old_key: impl Fn(usize) -> Option<K>,
        new_key: impl Fn(usize) -> Option<K>,
    ) {
        let mut numbers = HashMap::new();
        let mut number = |key| {
            let next = numbers.len();
            *numbers.entry(key).or_insert(next)
        };
        let (old, old_keys): (Vec<_>, Vec<_>) =
            self.removed().filter_map(|at| Some((at, number(old_key(at)?)))).unzip();
        let (new, new_keys): (Vec<_>, Vec<_>) = self.added().filter_map(|at| Some((at, number(new_key(at)?)))).unzip();

        // First the items that kept their order.
        for operation in similar::capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys) {
            if let DiffOp::Equal { old_index, new_index, len } = operation {
                for step in 0..len {
                    self.pair(old[old_index + step], new[new_index + step]);
                }
            }
        }

        // Then the items that moved.
        let mut waiting = HashMap::<_, VecDeque<_>>::new();
        for (at, key) in new.into_iter().zip(new_keys).filter(|&(at, _)| self.backward[at].is_none()) {
            waiting.entry(key).or_default().push_back(at);
        }
        for (at, key) in old.into_iter().zip(old_keys) {
            if self.forward[at].is_none()
                && let Some(moved) = waiting.get_mut(&key).and_then(VecDeque::pop_front)
            {
                self.pair(at, moved);
            }
        }
    }

    /// For each old item and each new one, the last pair before it, as its old position.
    pub fn anchors(&self) -> [Vec<Option<usize>>; 2] {
        let own = self.forward.iter().enumerate().map(|(at, new)| new.and(Some(at))).collect();
        [own, self.backward.clone()].map(|mut anchors: Vec<_>| {
            for at in 1..anchors.len() {
                anchors[at] = anchors[at].or(anchors[at - 1]);
            }
            anchors
        })
    }

    pub fn removed(&self) -> impl Iterator<Item = usize> {
        (0..self.forward.len()).filter(|&at| self.forward[at].is_none())
    }

    pub fn added(&self) -> impl Iterator<Item = usize> {
        (0..self.backward.len()).filter(|&at| self.backward[at].is_none())
    }

    /// In the old order.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        self.forward.iter().enumerate().filter_map(|(old, new)| Some((old, (*new)?)))
    }

    /// The fewest moves that explain the new order. Only the old items for which `counts` is true are looked at.
    pub fn moves(&self, counts: impl Fn(usize) -> bool) -> Vec<MovedItem> {
        let pairs: Vec<_> = self.pairs().filter(|&(old, _)| counts(old)).collect();
        let fixed = longest_in_order(&pairs);
        let mut moves = Vec::new();
        for &(old, new) in pairs.iter().filter(|pair| fixed.binary_search(pair).is_err()) {
            let old_rank = fixed.partition_point(|&(fixed_old, _)| fixed_old < old);
            let new_rank = fixed.partition_point(|&(_, fixed_new)| fixed_new < new);
            let earlier = new_rank < old_rank;
            let (_, passed) = if earlier { fixed[new_rank] } else { fixed[new_rank - 1] };
            moves.push(MovedItem { old, new, earlier, passed });
        }
        moves
    }
}

/// The longest subsequence of these (old, new) pairs whose new positions increase.
fn longest_in_order(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    // `ends[n]` is the last pair of the best subsequence found of length n + 1.
    let mut ends = Vec::<usize>::new();
    // For each pair, the one before it in its subsequence.
    let mut previous = Vec::new();
    for (at, &(_, new)) in pairs.iter().enumerate() {
        let length = ends.partition_point(|&end| pairs[end].1 < new);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        if length == ends.len() {
            ends.push(at);
        } else {
            ends[length] = at;
        }
    }
    let mut longest: Vec<_> =
        std::iter::successors(ends.last().copied(), |&at| previous[at]).map(|at| pairs[at]).collect();
    longest.reverse();
    longest
}

pub(super) struct MovedItem {
    pub old: usize,
    pub new: usize,
    pub earlier: bool,
    /// The new position of the furthest item that it passed.
    pub passed: usize,
}
