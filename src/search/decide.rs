//! From similarities to a verdict: which skills trigger, and in what order they stand.

use std::cmp::Reverse;

use super::evidence::Support;
use super::index::{Index, KEYWORDS};
use super::phrases::FoundPhrases;
use super::rerank::{reorder, rivals};
use super::retrieve::{Retrieved, TextOrigin};
use super::sparse::Cell;
use super::vocabulary::TextVector;
use super::{calibrate, profile};

/// How many skills the first stage hands on.
const SHORTLIST: usize = 16;

/// A triggered skill this close to the best one contends with it, and priority decides.
const CONTENTION: f64 = 0.05;

/// What a whole keyword adds to a similarity, as a share of the weight of keywords.
const KEYWORD_BONUS: f32 = 0.25;

/// The text of a message that a score was made from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    Request,
    /// By its place among the message's parts.
    Part(usize),
    /// With what was set aside.
    Whole,
}

/// A skill as it stands against one input.
#[derive(Debug, Clone)]
pub struct Contestant<'a> {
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
    pub keywords: FoundPhrases<'a>,
    pub exclusions: FoundPhrases<'a>,
}

impl Index {
    /// What a skill's similarity gains when one of its keywords occurs whole.
    pub fn keyword_bonus(&self) -> f32 {
        KEYWORD_BONUS * self.mix[KEYWORDS]
    }

    /// The best `top_k` skills that match at all.
    pub fn rank<'a>(
        &'a self,
        matches: &Matches<'a>,
        vector: &TextVector,
        support: &Support,
        source: TextOrigin,
        threshold: f64,
        top_k: usize,
    ) -> Vec<Contestant<'a>> {
        let is_input = source == TextOrigin::Input;
        let may_win = |skill: u32| matches.exclusions.of(skill).is_none();
        // A keyword that every skill has would make ranking all of the library's own texts quadratic.
        let named = sorted_set(matches.keywords.skills(if is_input { usize::MAX } else { SHORTLIST }));
        let wanted = sorted_set(support.best(SHORTLIST.max(top_k)).chain(named.iter().copied()));
        let Retrieved { mut shortlist, mut rest } = self.retrieve(vector, source, SHORTLIST, &wanted);

        if is_input {
            self.match_tokens(vector, &mut shortlist, may_win);
        }
        support.apply(self, &mut shortlist);
        support.apply(self, &mut rest);
        for cell in &mut shortlist {
            if named.binary_search(&cell.id).is_ok() {
                cell.weight += self.keyword_bonus();
            }
        }
        // The reranker has seen the library's own texts, so it can't judge them.
        if is_input {
            self.corrections.rerank(vector, self.postings.len(), &mut shortlist, may_win);
            self.widen_shortlist(&mut shortlist, &mut rest, threshold, top_k);
        }

        let mut candidates: Vec<_> =
            shortlist.into_iter().filter_map(|cell| self.candidate(cell, matches, threshold)).collect();
        order(&mut candidates);
        candidates.truncate(top_k);
        candidates
    }

    /// Reorders the best skills that have few examples or none. What a "Not for …" clause took away stays away.
    fn match_tokens(&self, text: &TextVector, shortlist: &mut [Cell], may_win: impl Fn(u32) -> bool) {
        let tokens = &self.tokens;
        if tokens.is_empty() {
            return;
        }
        let takes_part = |skill: u32| tokens.has_skill(skill as usize) && may_win(skill);
        let correction = |skill: usize| {
            let topic = profile::topic_similarities(self.profiles.get(skill), self.centroids.get(skill), text);
            let replaced = self.mixed(topic) - self.background;
            tokens.share * self.entries[skill].boost * (tokens.similarity(&text.embedding, skill) - replaced)
        };
        reorder(rivals(shortlist, takes_part), correction);
    }

    /// A skill further down may still be shown, trigger by a low threshold of its own, or contend by its priority.
    fn widen_shortlist(&self, shortlist: &mut Vec<Cell>, rest: &mut Vec<Cell>, default_threshold: f64, top_k: usize) {
        let last_shown = shortlist.get(top_k.saturating_sub(1)).map_or(0.0, |last| last.weight);
        let entries = &*self.entries;
        let may_matter = |cell: &mut Cell| {
            let threshold = entries[cell.id as usize].threshold(default_threshold);
            cell.weight > last_shown || calibrate::may_reach(cell.weight, self.pivot, threshold)
        };
        shortlist.extend(rest.extract_if(.., may_matter));
    }

    /// `None` if the skill does not match at all.
    fn candidate<'a>(&self, cell: Cell, matches: &Matches<'a>, default_threshold: f64) -> Option<Contestant<'a>> {
        let entry = &self.entries[cell.id as usize];
        let score = calibrate::score(cell.weight, self.pivot);
        let keyword = matches.keywords.of(cell.id);
        (score > 0.0 || keyword.is_some()).then(|| Contestant {
            skill: cell.id as usize,
            score,
            threshold: entry.threshold(default_threshold),
            priority: entry.priority,
            triggered: false,
            contends: false,
            keyword,
            exclusion: matches.exclusions.of(cell.id),
            is_refused: false,
            similarity: cell.weight,
            basis: Basis::Request,
        })
    }
}

fn sorted_set(skills: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut skills: Vec<_> = skills.collect();
    skills.sort_unstable();
    skills.dedup();
    skills
}

/// Decides which candidates trigger, and sorts them.
///
/// The contenders come first, by priority, score and name. The other triggered skills follow, and then the rest.
/// Refused skills come last.
pub fn order(candidates: &mut [Contestant]) {
    for candidate in &mut *candidates {
        let matches = candidate.keyword.is_some() || candidate.score >= candidate.threshold;
        candidate.triggered = matches && !candidate.is_refused && candidate.exclusion.is_none();
    }
    let standing = |candidate: &Contestant| (!candidate.triggered, candidate.is_refused);
    candidates
        .sort_by(|a, b| standing(a).cmp(&standing(b)).then(b.score.total_cmp(&a.score)).then(a.skill.cmp(&b.skill)));

    let Some(best) = candidates.first() else { return };
    let best_score = best.score;
    let best_has_keyword = best.keyword.is_some();
    for candidate in &mut *candidates {
        // Scores have four places; the margin keeps a gap of exactly 0.05 inside.
        let is_close = best_score - candidate.score <= CONTENTION + 1e-9;
        candidate.contends = candidate.triggered && (is_close || best_has_keyword && candidate.keyword.is_some());
    }
    // The sort is stable, so equal priorities and the skills that don't contend keep their order.
    candidates.sort_by_key(|candidate| Reverse(candidate.contends.then_some(candidate.priority)));
}
