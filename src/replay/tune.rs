//! Fits the router's weights and each skill's threshold to the scenarios that say where an input must go.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::{ExpectedRoute, Scenario};
use crate::library::{SearchConfig, View};
use crate::report::{Error, Result};
use crate::search::{Contestant, Router, order};

/// With fewer labels than this, the figures are mostly noise.
pub const ENOUGH_LABELS: usize = 50;
pub const FOLDS: usize = 5;

const VECTOR_WEIGHTS: [f64; 7] = [0.6, 0.5, 0.7, 0.4, 0.8, 0.2, 1.0];
/// A setting is changed only if that puts this many more labels right, since a single one may be chance.
const LEAST_GAIN: usize = 2;
/// The thresholds that are tried, in twentieths: from 0.3 to 0.95.
const THRESHOLD_TWENTIETHS: Range<i32> = 6..20;
/// The place of the present weights among those that are tried.
const PRESENT: usize = 0;
const CANDIDATES: usize = 10;
const CONFUSIONS_SHOWN: usize = 10;

/// The routing settings that fit the scenarios best.
#[derive(Serialize, JsonSchema)]
pub struct Tuning {
    /// How many labelled inputs the scenarios gave.
    pub labels: usize,
    pub accuracy: Accuracy,
    /// The present weights.
    pub before: Weights,
    /// The fitted weights.
    pub after: Weights,
    /// The thresholds that would fit better.
    pub thresholds: Vec<Threshold>,
    /// With the present settings, the most frequent first.
    pub confusions: Vec<Confusion>,
}

/// The share of labels routed right. Fitted settings are judged on labels that they were not fitted to.
#[derive(Serialize, JsonSchema)]
pub struct Accuracy {
    pub before: f64,
    pub with_weights: f64,
    pub with_thresholds: f64,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub struct Weights {
    pub vector_weight: f64,
    pub keyword_weight: f64,
}

#[derive(Serialize, JsonSchema)]
pub struct Threshold {
    pub skill: String,
    pub before: f64,
    pub after: f64,
}

/// Inputs that went to another skill than expected. Null stands for no skill.
#[derive(Serialize, JsonSchema)]
pub struct Confusion {
    pub expected: Option<String>,
    pub routed: Option<String>,
    pub count: usize,
    /// The id of one such scenario.
    pub example: String,
}

/// A label, and how the skills stand against its input under one pair of weights.
struct RankedLabel<'a> {
    expected: Option<usize>,
    candidates: Vec<Contestant<'a>>,
}

/// By skill, where they differ from the present ones.
type Thresholds = BTreeMap<usize, f64>;

pub fn tune(router: &Router, view: &View, settings: &SearchConfig, scenarios: &[Scenario]) -> Result<Tuning> {
    let labels = labels(router, view, scenarios);
    if labels.is_empty() {
        let hint = "write scenarios with an `input` and an `expect.skill`, which is null for what no skill may take";
        return Err(Error::new("no scenario says where its input must go").hint(hint));
    }
    let before = Weights { vector_weight: settings.vector_weight, keyword_weight: settings.keyword_weight };
    let weights = weights_to_try(before);
    let rankers = router.reweighted(&weights.iter().map(Weights::vector_share).collect::<Vec<_>>())?;
    let messages = rankers[PRESENT].read(&labels.iter().map(|label| label.input).collect::<Vec<_>>())?;
    let mut cases_by_weights: Vec<Vec<RankedLabel>> = Vec::new();
    for ranker in &rankers {
        let cases = labels.par_iter().zip(&messages).map(|(label, message)| RankedLabel {
            expected: label.skill,
            candidates: ranker.rank(message, CANDIDATES),
        });
        cases_by_weights.push(cases.collect());
    }

    let all: Vec<_> = (0..labels.len()).collect();
    let right = cross_validate(&cases_by_weights, &all);
    // What did not help on unseen labels is not advised.
    let weights_help = right.with_weights > right.before;
    let thresholds_help = right.with_thresholds > right.with_weights.max(right.before);
    let best = if weights_help { fit_weights(&cases_by_weights, &all) } else { PRESENT };
    let fitted = if thresholds_help { fit_thresholds(&cases_by_weights[best], &all) } else { Thresholds::new() };

    let mut thresholds = Vec::new();
    for (skill, after) in fitted {
        let skill = &router.skills()[skill];
        let before = skill.triggers.semantic_threshold.unwrap_or(settings.threshold);
        thresholds.push(Threshold { skill: skill.name.clone(), before, after });
    }
    Ok(Tuning {
        labels: labels.len(),
        accuracy: right.out_of(labels.len()),
        before,
        after: weights[best],
        thresholds,
        confusions: confusions(&cases_by_weights[PRESENT], &labels, router),
    })
}

impl Weights {
    fn vector_share(&self) -> f32 {
        (self.vector_weight / (self.vector_weight + self.keyword_weight)) as f32
    }
}

fn weights_to_try(present: Weights) -> Vec<Weights> {
    let mut tried = vec![present];
    for vector_weight in VECTOR_WEIGHTS {
        // Rounded to a tenth, since `1.0 - 0.7` is not 0.3.
        let keyword_weight = (10.0 - 10.0 * vector_weight).round() / 10.0;
        let weights = Weights { vector_weight, keyword_weight };
        if weights != present {
            tried.push(weights);
        }
    }
    tried
}

/// How many labels are routed right.
struct RightCounts {
    before: usize,
    with_weights: usize,
    with_thresholds: usize,
}

impl RightCounts {
    fn out_of(&self, labels: usize) -> Accuracy {
        let share = |right: usize| right as f64 / labels as f64;
        Accuracy {
            before: share(self.before),
            with_weights: share(self.with_weights),
            with_thresholds: share(self.with_thresholds),
        }
    }
}

/// Tests each fold with the settings that fit the other folds.
fn cross_validate(cases_by_weights: &[Vec<RankedLabel>], labels: &[usize]) -> RightCounts {
    let before = count_right(&cases_by_weights[PRESENT], labels, &Thresholds::new());
    let mut right = RightCounts { before, with_weights: 0, with_thresholds: 0 };
    for fold in 0..FOLDS {
        let (tested, fitted): (Vec<_>, Vec<_>) = labels.iter().partition(|label| *label % FOLDS == fold);
        let cases = &cases_by_weights[fit_weights(cases_by_weights, &fitted)];
        right.with_weights += count_right(cases, &tested, &Thresholds::new());
        right.with_thresholds += count_right(cases, &tested, &fit_thresholds(cases, &fitted));
    }
    right
}

struct Label<'a> {
    id: &'a str,
    input: &'a str,
    skill: Option<usize>,
}

/// Sorted by skill, so that dealing them out in turn gives each fold its share of every skill.
fn labels<'a>(router: &Router, view: &View, scenarios: &'a [Scenario]) -> Vec<Label<'a>> {
    let label = |scenario: &'a Scenario| {
        let skill = match &scenario.route {
            ExpectedRoute::Anywhere | ExpectedRoute::NotTo(_) | ExpectedRoute::ToAnyOf(_) => return None,
            ExpectedRoute::Nowhere => None,
            ExpectedRoute::To(name) => Some(router.skills().binary_search_by(|skill| skill.name.cmp(name)).ok()?),
        };
        Some(Label { id: &scenario.id, input: scenario.input.as_deref()?, skill })
    };
    let mut labels: Vec<_> =
        scenarios.iter().filter(|scenario| scenario.reason_to_skip(view).is_none()).filter_map(label).collect();
    // Scenarios of a flow often share an input, which must not be both fitted to and tested on.
    labels.sort_by_key(|label| (label.skill, label.input));
    labels.dedup_by_key(|label| (label.skill, label.input));
    labels
}

impl RankedLabel<'_> {
    fn routed(&self, threshold: impl Fn(usize) -> Option<f64>) -> Option<usize> {
        let mut candidates = self.candidates.clone();
        for candidate in &mut candidates {
            candidate.threshold = threshold(candidate.skill).unwrap_or(candidate.threshold);
        }
        order(&mut candidates);
        candidates.first().filter(|first| first.triggered).map(|first| first.skill)
    }
}

fn count_right(cases: &[RankedLabel], labels: &[usize], thresholds: &Thresholds) -> usize {
    let cases = labels.iter().map(|label| &cases[*label]);
    cases.filter(|case| case.routed(|skill| thresholds.get(&skill).copied()) == case.expected).count()
}

/// The place of the best weights among those that are tried.
fn fit_weights(cases_by_weights: &[Vec<RankedLabel>], labels: &[usize]) -> usize {
    let right: Vec<_> = cases_by_weights.iter().map(|cases| count_right(cases, labels, &Thresholds::new())).collect();
    let gaining = (0..right.len()).filter(|&weights| right[weights] >= right[PRESENT] + LEAST_GAIN);
    gaining.min_by_key(|&weights| Reverse(right[weights])).unwrap_or(PRESENT)
}

struct TriedThreshold {
    threshold: f64,
    right: usize,
    /// How far it is from the present threshold.
    distance: f64,
}

/// Moves each skill's threshold in turn, by the least that puts the most labels right.
fn fit_thresholds(cases: &[RankedLabel], labels: &[usize]) -> Thresholds {
    // Each skill's present threshold, and the cases in which it is a candidate.
    let mut by_skill = BTreeMap::<usize, (f64, Vec<&RankedLabel>)>::new();
    for case in labels.iter().map(|label| &cases[*label]) {
        for candidate in &case.candidates {
            let (_, cases) = by_skill.entry(candidate.skill).or_insert((candidate.threshold, Vec::new()));
            cases.push(case);
        }
    }

    let mut fitted = Thresholds::new();
    for (skill, (present, cases)) in by_skill {
        let right_with = |tried: f64| {
            let threshold = |other| if other == skill { Some(tried) } else { fitted.get(&other).copied() };
            cases.iter().filter(|case| case.routed(threshold) == case.expected).count()
        };
        let needed = right_with(present) + LEAST_GAIN;
        let tried = THRESHOLD_TWENTIETHS.map(|twentieths| {
            let threshold = f64::from(twentieths) / 20.0;
            TriedThreshold { threshold, right: right_with(threshold), distance: (threshold - present).abs() }
        });
        let best = tried.min_by(|a, b| b.right.cmp(&a.right).then(a.distance.total_cmp(&b.distance)));
        if let Some(best) = best
            && best.right >= needed
        {
            fitted.insert(skill, best.threshold);
        }
    }
    fitted
}

fn confusions(cases: &[RankedLabel], labels: &[Label], router: &Router) -> Vec<Confusion> {
    let mut pairs = BTreeMap::<_, Vec<&str>>::new();
    for (case, label) in cases.iter().zip(labels) {
        pairs.entry((case.expected, case.routed(|_| None))).or_default().push(label.id);
    }

    let name = |skill: usize| router.skills()[skill].name.clone();
    let mut confusions = Vec::new();
    for ((expected, routed), ids) in pairs {
        if expected != routed {
            confusions.push(Confusion {
                expected: expected.map(name),
                routed: routed.map(name),
                count: ids.len(),
                example: ids[0].into(),
            });
        }
    }
    confusions.sort_by_key(|confusion| Reverse(confusion.count));
    confusions.truncate(CONFUSIONS_SHOWN);
    confusions
}
