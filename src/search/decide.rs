//! From similarities to a verdict: which skills trigger, and in what order they stand.

use std::cmp::Reverse;

use super::calibrate;
use super::combine::Basis;
use super::evidence::Support;
use super::index::Index;
use super::phrases::Found;
use super::retrieve::{Retrieved, TextOrigin};
use super::sparse::Cell;
use super::vocabulary::Vector;

/// How many skills the first stage hands on.
const SHORTLIST: usize = 16;

/// A triggered skill this close to the best one contends with it, and priority decides.
const CONTENTION: f64 = 0.05;

/// A skill as it stands against one input.
#[derive(Debug, Clone)]
pub struct Candidate<'a> {
    /// Its place among the router's skills, which are sorted by name.
    pub skill: usize,
    pub score: f64,
    pub threshold: f64,
    pub priority: i64,
    pub triggered: bool,
    /// Whether priority, before score, decided its place.
    pub contends: bool,
    pub keyword: Option<&'a str>,
    pub exclusion: Option<&'a str>,
    /// Whether it matches only what the message refuses.
    pub is_refused: bool,
    /// What the score was made from, after reranking.
    pub(super) similarity: f32,
    pub(super) basis: Basis,
}

/// The phrases that count for one text.
pub struct Matches<'a> {
    pub keywords: Found<'a>,
    pub exclusions: Found<'a>,
}

impl Index {
    /// What it adds to a skill's similarity that one of its keywords occurs whole.
    pub fn keyword_bonus(&self) -> f32 {
        0.25 * self.mix[1]
    }

    /// The best `top_k` skills that match at all.
    pub fn rank<'a>(
        &'a self,
        matches: &Matches<'a>,
        vector: &Vector,
        support: &Support,
        source: TextOrigin,
        threshold: f64,
        top_k: usize,
    ) -> Vec<Candidate<'a>> {
        let Matches { keywords, exclusions } = matches;
        // A keyword that every skill has would make ranking all of the library's own texts quadratic.
        let mut named: Vec<_> =
            keywords.skills(if source == TextOrigin::Input { usize::MAX } else { SHORTLIST }).collect();
        named.sort_unstable();
        named.dedup();
        let mut wanted: Vec<_> = support.best(SHORTLIST.max(top_k)).chain(named.iter().copied()).collect();
        wanted.sort_unstable();
        wanted.dedup();
        let Retrieved { mut shortlist, mut rest } = self.retrieve(vector, source, SHORTLIST, &wanted);
        if source == TextOrigin::Input {
            self.match_tokens(vector, &mut shortlist, |skill| exclusions.of(skill).is_none());
        }
        support.apply(self, &mut shortlist);
        support.apply(self, &mut rest);
        let with_keyword = shortlist.iter_mut().filter(|cell| named.binary_search(&cell.id).is_ok());
        with_keyword.for_each(|cell| cell.weight += self.keyword_bonus());
        // The reranker has seen the library's own texts, so it can't judge them.
        if source == TextOrigin::Input {
            self.rerank(vector, &mut shortlist, |skill| exclusions.of(skill).is_none());
            // A skill further down may still be shown, trigger by a low threshold of its own, or contend by its priority.
            let shown = shortlist.get(top_k.saturating_sub(1)).map_or(0.0, |last| last.weight);
            let entries = &*self.entries;
            let reaches = |cell: &mut Cell| {
                let threshold = entries[cell.id as usize].threshold(threshold);
                cell.weight > shown || calibrate::may_reach(cell.weight, self.pivot, threshold)
            };
            shortlist.extend(rest.extract_if(.., reaches));
        }
        let judge = |Cell { id, weight }| {
            let entry = &self.entries[id as usize];
            let score = calibrate::score(weight, self.pivot);
            let (keyword, exclusion) = (keywords.of(id), exclusions.of(id));
            (score > 0.0 || keyword.is_some()).then_some(Candidate {
                skill: id as usize,
                score,
                threshold: entry.threshold(threshold),
                priority: entry.priority,
                triggered: false,
                contends: false,
                keyword,
                exclusion,
                is_refused: false,
                similarity: weight,
                basis: Basis::Request,
            })
        };
        let mut candidates: Vec<_> = shortlist.into_iter().filter_map(judge).collect();
        order(&mut candidates);
        candidates.truncate(top_k);
        candidates
    }
}

/// Decides which trigger, and puts first the contenders by priority, score and name; then the other triggered skills; then the rest,
/// with the refused ones last.
pub fn order(candidates: &mut [Candidate]) {
    for it in &mut *candidates {
        it.triggered = !it.is_refused && it.exclusion.is_none() && (it.keyword.is_some() || it.score >= it.threshold);
    }
    let standing = |it: &Candidate| (!it.triggered, it.is_refused);
    candidates
        .sort_by(|a, b| standing(a).cmp(&standing(b)).then(b.score.total_cmp(&a.score)).then(a.skill.cmp(&b.skill)));
    let Some((best, has_keyword)) = candidates.first().map(|best| (best.score, best.keyword.is_some())) else { return };
    for candidate in &mut *candidates {
        // Scores have four places; the margin keeps a gap of exactly 0.05 inside.
        let is_close = best - candidate.score <= CONTENTION + 1e-9;
        candidate.contends = candidate.triggered && (is_close || has_keyword && candidate.keyword.is_some());
    }
    candidates.sort_by_key(|candidate| Reverse(candidate.contends.then_some(candidate.priority)));
}
