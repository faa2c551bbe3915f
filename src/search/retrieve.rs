//! The first stage: the similarity of a text to the skills, at a cost that does not grow with the library.

use super::index::{Index, MEANING};
use super::sparse::{Cell, Sum, best_first};
use super::store::Lists;
use super::terms::TermKind;
use super::vocabulary::TextVector;
use super::{dense, profile};

/// How many postings are read for each place on the shortlist: for an input, and for one of the library's own texts.
const INPUT_BUDGET: usize = 128;
const OWN_TEXT_BUDGET: usize = 96;

/// When postings were left unread, the promising skills are scored again in full.
/// They are those with at least half the best similarity, and never fewer than this many.
const ALWAYS_COMPLETED: usize = 5;

/// In a larger library, the embeddings of its own texts are compared only with skills that share some wording.
const MOST_SKILLS_TO_SCAN: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub enum TextOrigin {
    Input,
    /// The text is one of this skill's own, and is left out of its profile.
    Skill(u32),
}

/// Skills with their similarities.
pub struct Retrieved {
    /// The best skills and those asked for, the most similar first.
    pub shortlist: Vec<Cell>,
    /// The others that match at all. In a large library their similarities lack the terms that most skills share.
    pub rest: Vec<Cell>,
}

/// Takes the best `count` out of the cells, in order.
fn split_best(cells: &mut Vec<Cell>, count: usize) -> Vec<Cell> {
    let mut best = cells.split_off(cells.len().saturating_sub(count));
    best.sort_unstable_by(best_first);
    // Few cells beat the last of the best, so this is one well-predicted comparison for most.
    for cell in cells {
        if let Some(last) = best.pop_if(|last| cell.weight >= last.weight && best_first(cell, last).is_lt()) {
            best.insert(best.partition_point(|kept| best_first(kept, cell).is_lt()), *cell);
            *cell = last;
        }
    }
    best
}

impl Index {
    /// Shortlists the best `count` skills, and those in `wanted`, which is sorted.
    pub fn retrieve(&self, text: &TextVector, source: TextOrigin, count: usize, wanted: &[u32]) -> Retrieved {
        let is_input = source == TextOrigin::Input;
        let skills = self.entries.len();
        let mut sums = Sum::new(skills);
        let budget = count * if is_input { INPUT_BUDGET } else { OWN_TEXT_BUDGET };
        let mut is_complete = self.add_terms(text, budget, &mut sums);
        if self.has_model() {
            if is_input || skills <= MOST_SKILLS_TO_SCAN {
                let meanings = (0..skills as u32).map(|id| Cell { id, weight: self.weighted_meaning(id, text) });
                sums.add(&Vec::from_iter(meanings), 1.0);
            } else {
                is_complete = false;
            }
        }

        let mut asked: Vec<_> = wanted.iter().map(|&id| Cell { id, weight: sums.remove(id) }).collect();
        if let TextOrigin::Skill(id) = source {
            sums.remove(id);
        }
        let mut rest = sums.take();
        self.finish(&mut rest);
        self.finish(&mut asked);

        let mut shortlist = split_best(&mut rest, count);
        let promising =
            shortlist.partition_point(|cell| 2.0 * cell.weight >= shortlist[0].weight).max(ALWAYS_COMPLETED);
        asked.retain(|cell| source != TextOrigin::Skill(cell.id));
        let completed = asked.len() + promising.min(shortlist.len());
        shortlist.splice(..0, asked);
        if !is_complete {
            self.score_in_full(text, &mut shortlist[..completed]);
        }
        if let TextOrigin::Skill(id) = source {
            shortlist.push(self.score_own_text(id, text));
        }
        shortlist.sort_unstable_by(best_first);
        Retrieved { shortlist, rest }
    }

    /// Turns weighted sums into similarities.
    fn finish(&self, cells: &mut [Cell]) {
        let entries = &*self.entries;
        for cell in cells {
            cell.weight = (cell.weight - self.background) * entries[cell.id as usize].boost;
        }
    }

    /// Scores the skills again from their profiles, so that no term is left out.
    fn score_in_full(&self, text: &TextVector, cells: &mut [Cell]) {
        let mut weighted = Sum::new(self.postings.len());
        for (part, share) in text.parts().into_iter().zip(&*self.mix) {
            weighted.add(part, *share);
        }
        for cell in &mut *cells {
            cell.weight = weighted.dot(self.profiles.get(cell.id as usize)) + self.weighted_meaning(cell.id, text);
        }
        self.finish(cells);
    }

    /// The similarity of one of a skill's own texts to the rest of that skill.
    fn score_own_text(&self, id: u32, text: &TextVector) -> Cell {
        let skill = id as usize;
        let norms = self.entries[skill].norms;
        let mut parts = profile::similarities_without(self.profiles.get(skill), self.centroids.get(skill), norms, text);
        parts[MEANING] += dense::dot(self.disclaimed.get(skill), &text.embedding.meaning);
        let mut own = Cell { id, weight: self.mixed(parts) };
        self.finish(std::slice::from_mut(&mut own));
        own
    }

    /// The model's part of a similarity.
    pub fn weighted_meaning(&self, skill: u32, text: &TextVector) -> f32 {
        let similarity = |rows: &Lists<f32>| dense::dot(rows.get(skill as usize), &text.embedding.meaning);
        self.mix[MEANING] * (similarity(&self.centroids) + similarity(&self.disclaimed))
    }

    /// The weighted sum of the similarities of wording, keywords and meaning.
    pub fn mixed(&self, parts: [f32; 3]) -> f32 {
        parts.iter().zip(&*self.mix).map(|(part, share)| part * share).sum()
    }

    /// Reads the postings that tell most for their length until the budget is spent, and says whether that was all.
    fn add_terms(&self, text: &TextVector, mut budget: usize, sums: &mut Sum) -> bool {
        let cells = text.parts().into_iter().zip(&*self.mix);
        let cells = cells.flat_map(|(part, share)| part.iter().map(|cell| cell.times(*share)));
        let mut lists: Vec<_> = cells.map(|cell| (self.postings.get(cell.id as usize), cell)).collect();
        let complete = lists.iter().map(|(list, _)| list.len()).sum::<usize>() <= budget;
        if !complete {
            // Cheapest first. A word tells less than a keyword, and a piece of a word less again, so their lists count as longer.
            lists.sort_by_cached_key(|(list, cell)| match self.vocabulary.term(cell.id).kind() {
                TermKind::Keyword => list.len(),
                TermKind::Word | TermKind::Pair => 4 * list.len(),
                TermKind::Piece => 10 * list.len(),
            });
        }
        for (list, cell) in lists {
            if budget == 0 {
                break;
            }
            let read = list.len().min(budget);
            sums.add(&list[..read], cell.weight);
            budget -= read;
        }
        complete
    }
}
