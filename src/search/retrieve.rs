//! The first stage: the similarity of a text to the skills, at a cost that does not grow with the library.

use std::cmp::Ordering;

use super::index::Index;
use super::sparse::{Cell, Sum};
use super::terms::Kind;
use super::vocabulary::Vector;
use super::{dense, profile};

/// How many postings are read for each place on the shortlist: for an input, and for one of the library's own texts.
const INPUT_BUDGET: usize = 128;
const OWN_TEXT_BUDGET: usize = 96;

/// When postings were left unread, this many skills are scored again in full, and all with half the best's similarity.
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

pub fn best_first(a: &Cell, b: &Cell) -> Ordering {
    b.weight.total_cmp(&a.weight).then(a.id.cmp(&b.id))
}

/// Takes the best `count` out of the cells, in order.
fn split_best(cells: &mut Vec<Cell>, count: usize) -> Vec<Cell> {
    let mut best = cells.split_off(cells.len().saturating_sub(count));
    best.sort_unstable_by(best_first);
    // Few cells beat the last of the best, so this is one well-predicted comparison for most.
    for cell in cells {
        if let Some(last) = best.pop_if(|last| cell.weight >= last.weight && best_first(cell, last).is_lt()) {
            best.insert(best.partition_point(|it| best_first(it, cell).is_lt()), *cell);
            *cell = last;
        }
    }
    best
}

impl Index {
    /// Shortlists the best `count` skills, and those in `wanted`, which is sorted.
    pub fn retrieve(&self, text: &Vector, source: TextOrigin, count: usize, wanted: &[u32]) -> Retrieved {
        let entries = &*self.entries;
        let mut sums = Sum::new(entries.len());
        let budget = count * if source == TextOrigin::Input { INPUT_BUDGET } else { OWN_TEXT_BUDGET };
        let mut complete = self.add_terms(text, budget, &mut sums);
        let scan = source == TextOrigin::Input || entries.len() <= MOST_SKILLS_TO_SCAN;
        let meaning = |id: u32| self.mix[2] * self.meaning_similarity(id as usize, text);
        if scan && self.has_model() {
            sums.add(&Vec::from_iter((0..entries.len() as u32).map(|id| Cell { id, weight: meaning(id) })), 1.0);
        }
        complete &= scan || !self.has_model();

        let mut asked: Vec<_> = wanted.iter().map(|&id| Cell { id, weight: sums.remove(id) }).collect();
        if let TextOrigin::Skill(id) = source {
            sums.remove(id);
        }
        let mut rest = sums.take();
        let finish = |cell: &mut Cell| cell.weight = (cell.weight - self.background) * entries[cell.id as usize].boost;
        rest.iter_mut().chain(&mut asked).for_each(finish);
        let mut shortlist = split_best(&mut rest, count);
        let promising =
            shortlist.partition_point(|cell| 2.0 * cell.weight >= shortlist[0].weight).max(ALWAYS_COMPLETED);
        asked.retain(|cell| source != TextOrigin::Skill(cell.id));
        let completed = asked.len() + promising;
        shortlist.splice(..0, asked);
        if !complete {
            let mut weighted = Sum::new(self.postings.len());
            text.parts().into_iter().zip(&*self.mix).for_each(|(part, share)| weighted.add(part, *share));
            for cell in shortlist.iter_mut().take(completed) {
                cell.weight = weighted.dot(self.profiles.get(cell.id as usize)) + meaning(cell.id);
                finish(cell);
            }
        }
        if let TextOrigin::Skill(id) = source {
            let skill = id as usize;
            let (cells, centroid) = (self.profiles.get(skill), self.centroids.get(skill));
            let mut parts = profile::similarities_without(cells, centroid, entries[skill].norms, text);
            parts[2] += dense::dot(self.disclaimed.get(skill), &text.embedding.meaning);
            let mut own = Cell { id, weight: self.mixed(parts) };
            finish(&mut own);
            shortlist.push(own);
        }
        shortlist.sort_unstable_by(best_first);
        Retrieved { shortlist, rest }
    }

    /// The model's part, before it is weighted.
    pub fn meaning_similarity(&self, skill: usize, text: &Vector) -> f32 {
        [&self.centroids, &self.disclaimed]
            .map(|rows| dense::dot(rows.get(skill), &text.embedding.meaning))
            .iter()
            .sum()
    }

    /// The weighted sum of the similarities of wording, keywords and meaning.
    pub fn mixed(&self, parts: [f32; 3]) -> f32 {
        parts.iter().zip(&*self.mix).map(|(part, share)| part * share).sum()
    }

    /// Reads the postings that tell most for their length until the budget is spent, and says whether that was all.
    fn add_terms(&self, text: &Vector, mut budget: usize, sums: &mut Sum) -> bool {
        let cells = text.parts().into_iter().zip(&*self.mix);
        let cells = cells.flat_map(|(part, share)| part.iter().map(|cell| cell.times(*share)));
        let mut lists: Vec<_> = cells.map(|cell| (self.postings.get(cell.id as usize), cell)).collect();
        let complete = lists.iter().map(|(list, _)| list.len()).sum::<usize>() <= budget;
        if !complete {
            lists.sort_by_cached_key(|(list, cell)| match self.vocabulary.term(cell.id).kind() {
                Kind::Keyword => list.len(),
                Kind::Word | Kind::Pair => 4 * list.len(),
                Kind::Piece => 10 * list.len(),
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
