//! The second stage: a logistic regression that learns what tells each skill from its nearest rivals.
//!
//! It starts from the first stage's similarities and learns only a correction. Each example meets a fixed number of
//! rivals, so the cost grows with the examples and not with skills times examples.

use rayon::prelude::*;

use super::calibration::Calibration;
use super::dense;
use super::sparse::{Cell, Sum, best_first};
use super::store::{Lists, stored};
use super::vocabulary::TextVector;
use super::whitening::Whitening;

const PASSES: usize = 6;
const STEP: f32 = 3.0;
/// The inverse of the strength of L2 regularization.
const C: f32 = 10.0;
/// A first step smaller than this is not worth its cost.
const SMALLEST_STEP: f32 = 0.02;
/// A weight smaller than this is not worth keeping.
const SMALLEST_WEIGHT: f32 = 0.08;

/// How many of the best skills are reranked, and how far behind the very best they may be.
const RERANKED: usize = 12;
const WITHIN_REACH: f32 = 0.15;

/// One of a skill's texts, and the skills that the first stage found for it, its own included.
pub struct Lesson<'a> {
    pub vector: &'a TextVector,
    pub skill: u32,
    pub candidates: Vec<Cell>,
}

/// Small libraries can afford more rivals, which gains a little accuracy.
pub fn rivals_per_lesson(lessons: usize) -> usize {
    (100_000 / lessons.max(1)).clamp(4, 32)
}

/// A lesson as one of its candidates sees it.
struct Meeting {
    lesson: usize,
    prior: f32,
    logit: f32,
    /// How much of the lesson's vector is in the candidate's weights.
    share: f32,
}

/// What the reranker has learnt: for each skill a correction, in units of similarity.
pub struct Corrections {
    /// Empty for a skill that takes no part.
    wording: Lists<Cell>,
    /// For the model's vector, once it is whitened.
    detail: Lists<f32>,
    whitening: Whitening,
    conviction: f32,
    usual_lift: f32,
}

stored!(Corrections { wording, detail, whitening, conviction, usual_lift });

/// One skill's correction while it is learnt, in logits.
struct SkillWeights {
    wording: Sum,
    detail: Vec<f32>,
}

/// The lessons of one skill must be next to each other. `terms` is the size of the vocabulary.
pub fn train(lessons: &[Lesson], skills: usize, terms: usize, calibration: &Calibration) -> Corrections {
    let by_skill = lessons.chunk_by(|a, b| a.skill == b.skill);
    let by_skill = by_skill.map(|lessons| lessons.iter().map(|lesson| lesson.vector.embedding.detail()).collect());
    let whitening = Whitening::fit(&by_skill.collect::<Vec<_>>());
    let details = lessons.par_iter().map(|lesson| whitening.apply(lesson.vector.embedding.detail())).collect();
    let trainer =
        Trainer { lessons, details, terms, sharpness: calibration.sharpness, wording_share: calibration.wording_share };

    let mut meetings = trainer.meetings(skills);
    for _ in 0..PASSES {
        let mut totals = vec![0.0; lessons.len()];
        for meeting in meetings.iter().flatten() {
            totals[meeting.lesson] += f64::from(meeting.logit).exp();
        }
        // Each skill sees its rivals as they were before the pass, so the order of the threads can't matter.
        meetings.par_iter_mut().enumerate().for_each(|(skill, meetings)| trainer.pass(skill, meetings, &totals));
    }

    let usual_lift = usual_lift(&meetings, lessons.len(), calibration);
    let (wording, detail): (Vec<_>, Vec<_>) =
        meetings.into_par_iter().map(|meetings| trainer.correction(&meetings)).unzip();
    Corrections {
        wording: wording.into_iter().collect(),
        detail: detail.into_iter().collect(),
        whitening,
        conviction: calibration.conviction,
        usual_lift,
    }
}

/// What stays the same throughout training.
struct Trainer<'a> {
    lessons: &'a [Lesson<'a>],
    /// For each lesson, the model's vector, whitened.
    details: Vec<Vec<f32>>,
    terms: usize,
    sharpness: f32,
    wording_share: f32,
}

impl Trainer<'_> {
    /// For each skill, the lessons in which it is a candidate.
    fn meetings(&self, skills: usize) -> Vec<Vec<Meeting>> {
        let mut meetings: Vec<Vec<Meeting>> = (0..skills).map(|_| Vec::new()).collect();
        for (lesson, Lesson { candidates, .. }) in self.lessons.iter().enumerate() {
            for candidate in candidates {
                let prior = self.sharpness * candidate.weight;
                meetings[candidate.id as usize].push(Meeting { lesson, prior, logit: prior, share: 0.0 });
            }
        }
        meetings
    }

    /// Takes one step for each of a skill's meetings. `totals` has each lesson's sum of `exp(logit)` before the pass.
    fn pass(&self, skill: usize, meetings: &mut [Meeting], totals: &[f64]) {
        let mut weights = self.weights_from(meetings);
        for meeting in meetings {
            let Lesson { vector, skill: owner, .. } = self.lessons[meeting.lesson];
            let rivals = (totals[meeting.lesson] - f64::from(meeting.logit).exp()).max(1e-9);
            let detail = dense::dot(&weights.detail, &self.details[meeting.lesson]);
            meeting.logit = meeting.prior + weights.wording.dot(&vector.wording) + detail;
            let chance = 1.0 / (1.0 + rivals * f64::from(-meeting.logit).exp()) as f32;
            let step = STEP * (f32::from(owner as usize == skill) - chance - meeting.share / C);
            if step.abs() >= SMALLEST_STEP {
                self.add_lesson(&mut weights, meeting.lesson, step);
                meeting.share += step;
                meeting.logit += step;
            }
        }
    }

    fn weights_from(&self, meetings: &[Meeting]) -> SkillWeights {
        let mut weights = SkillWeights { wording: Sum::new(self.terms), detail: Vec::new() };
        for meeting in meetings {
            if meeting.share != 0.0 {
                self.add_lesson(&mut weights, meeting.lesson, meeting.share);
            }
        }
        weights
    }

    fn add_lesson(&self, weights: &mut SkillWeights, lesson: usize, share: f32) {
        weights.wording.add(&self.lessons[lesson].vector.wording, self.wording_share * share);
        dense::add(&mut weights.detail, &self.details[lesson], (1.0 - self.wording_share) * share);
    }

    /// One skill's final weights for wording and for detail, in units of similarity.
    fn correction(&self, meetings: &[Meeting]) -> (Vec<Cell>, Vec<f32>) {
        let SkillWeights { mut wording, detail } = self.weights_from(meetings);
        let smallest = self.wording_share * SMALLEST_WEIGHT;
        let kept = wording.take().into_iter().filter(|cell| cell.weight.abs() >= smallest);
        let mut cells: Vec<_> = kept.map(|cell| cell.times(1.0 / self.sharpness)).collect();
        // An empty correction would mark the skill as taking no part in reranking.
        if cells.is_empty() && !meetings.is_empty() {
            cells.push(Cell { id: 0, weight: 0.0 });
        }
        cells.shrink_to_fit();
        (cells, detail.into_iter().map(|weight| weight / self.sharpness).collect())
    }
}

/// How much the corrections raise the similarity at which `refused_share` of the lessons are refused.
fn usual_lift(meetings: &[Vec<Meeting>], lessons: usize, calibration: &Calibration) -> f32 {
    let at_refusal = |logit: fn(&Meeting) -> f32| {
        let mut bests = vec![0.0_f32; lessons];
        for meeting in meetings.iter().flatten() {
            bests[meeting.lesson] = bests[meeting.lesson].max(logit(meeting));
        }
        bests.sort_unstable_by(f32::total_cmp);
        bests.get((lessons as f32 * calibration.refused_share) as usize).copied().unwrap_or_default()
    };
    // Without its own share, a lesson is judged about as an input would be.
    (at_refusal(|meeting| meeting.logit - meeting.share) - at_refusal(|meeting| meeting.prior)) / calibration.sharpness
}

impl Corrections {
    /// Reorders the best skills that have examples. `terms` is the size of the vocabulary.
    ///
    /// With conviction, those skills also move together. They rise if the corrections lift this input more than they
    /// lift the library's own examples, and fall if less.
    pub(super) fn rerank(
        &self,
        text: &TextVector,
        terms: usize,
        shortlist: &mut [Cell],
        may_win: impl Fn(u32) -> bool,
    ) {
        let is_learnt = |skill: u32| !self.wording.get(skill as usize).is_empty();
        let rivals = rivals(shortlist, |skill| is_learnt(skill) && may_win(skill));
        if rivals.is_empty() || rivals.len() == 1 && self.conviction == 0.0 {
            return;
        }
        let mut wording = Sum::new(terms);
        wording.add(&text.wording, 1.0);
        let detail = self.whitening.apply(text.embedding.detail());
        let correction = |skill| wording.dot(self.wording.get(skill)) + dense::dot(&detail, self.detail.get(skill));
        let lift = reorder(rivals, correction);

        let change = self.conviction * (lift - self.usual_lift);
        for cell in &mut *shortlist {
            if is_learnt(cell.id) {
                cell.weight += change;
            }
        }
        shortlist.sort_unstable_by(best_first);
    }
}

/// Sorts the shortlist, and gives those that take part and are near enough to the best of them.
pub fn rivals(shortlist: &mut [Cell], takes_part: impl Fn(u32) -> bool) -> Vec<&mut Cell> {
    shortlist.sort_unstable_by(best_first);
    let mut rivals: Vec<_> =
        shortlist.iter_mut().filter(|cell| cell.weight > 0.0 && takes_part(cell.id)).take(RERANKED).collect();
    let best = rivals.first().map_or(0.0, |best| best.weight);
    rivals.retain(|cell| cell.weight >= best - WITHIN_REACH);
    rivals
}

/// Corrects the rivals, and returns how much the best similarity has gained.
///
/// That gain is then taken from them all, so the best similarity stays the same. Reordering thus changes neither
/// whether an input is taken nor how the rivals stand against the other skills.
pub fn reorder(rivals: Vec<&mut Cell>, correction: impl Fn(usize) -> f32) -> f32 {
    let Some(best) = rivals.first().map(|best| best.weight) else { return 0.0 };
    let corrected: Vec<_> = rivals.iter().map(|cell| cell.weight + correction(cell.id as usize)).collect();
    let winner = corrected.iter().copied().fold(f32::MIN, f32::max);
    for (cell, corrected) in rivals.into_iter().zip(corrected) {
        cell.weight = (best - (winner - corrected)).max(cell.weight / 10.0);
    }
    winner - best
}
