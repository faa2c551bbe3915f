//! Fits the router's weights and each skill's threshold to the scenarios that say where an input must go.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::{ExpectedRoute, Scenario};
use crate::library::{SearchConfig, View};
use crate::report::{Error, Result};
use crate::search::{Candidate, Router, order};

/// With fewer labels than this, the figures are mostly noise.
pub const ENOUGH_LABELS: usize = 50;
pub const FOLDS: usize = 5;

const VECTOR_WEIGHTS: [f64; 7] = [0.6, 0.5, 0.7, 0.4, 0.8, 0.2, 1.0];
/// A setting is changed only if that puts this many more labels right, since a single one may be chance.
const LEAST_GAIN: usize = 2;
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
struct Case<'a> {
    expected: Option<usize>,
    candidates: Vec<Candidate<'a>>,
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
    let others =
        VECTOR_WEIGHTS.map(|it| Weights { vector_weight: it, keyword_weight: (10.0 - 10.0 * it).round() / 10.0 });
    let weights: Vec<_> = [before].into_iter().chain(others.into_iter().filter(|it| *it != before)).collect();
    let share = |it: &Weights| (it.vector_weight / (it.vector_weight + it.keyword_weight)) as f32;
    let rankers = router.reweighted(&weights.iter().map(share).collect::<Vec<_>>())?;
    let messages = rankers[0].read(&labels.iter().map(|label| label.input).collect::<Vec<_>>())?;
    let cases = rankers.iter().map(|ranker| {
        let case = |(label, message): (&Label, _)| Case {
            expected: label.skill,
            candidates: ranker.rank(message, CANDIDATES),
        };
        labels.par_iter().zip(&messages).map(case).collect()
    });
    let cases: Vec<Vec<Case>> = cases.collect();

    let all: Vec<_> = (0..labels.len()).collect();
    let right_before = count_right(&cases[0], &all, &Thresholds::new());
    let mut right = [0, 0];
    for fold in 0..FOLDS {
        let (tested, fitted): (Vec<_>, Vec<_>) = all.iter().partition(|label| *label % FOLDS == fold);
        let cases = &cases[fit_weights(&cases, &fitted)];
        right[0] += count_right(cases, &tested, &Thresholds::new());
        right[1] += count_right(cases, &tested, &fit_thresholds(cases, &fitted));
    }
    // What did not help on unseen labels is not advised.
    let best = if right[0] > right_before { fit_weights(&cases, &all) } else { 0 };
    let helps = right[1] > right[0].max(right_before);
    let thresholds = if helps { fit_thresholds(&cases[best], &all) } else { Thresholds::new() };

    let name = |skill: usize| router.skills()[skill].name.clone();
    let present = |skill: usize| router.skills()[skill].triggers.semantic_threshold.unwrap_or(settings.threshold);
    let [accuracy_before, with_weights, with_thresholds] =
        [right_before, right[0], right[1]].map(|n| n as f64 / all.len() as f64);
    Ok(Tuning {
        labels: labels.len(),
        accuracy: Accuracy { before: accuracy_before, with_weights, with_thresholds },
        before,
        after: weights[best],
        thresholds: thresholds
            .into_iter()
            .map(|(skill, after)| Threshold { skill: name(skill), before: present(skill), after })
            .collect(),
        confusions: confusions(&cases[0], &labels, name),
    })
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
        scenarios.iter().filter(|it| it.reason_to_skip(view).is_none()).filter_map(label).collect();
    // Scenarios of a flow often share an input, which must not be both fitted to and tested on.
    labels.sort_by_key(|label| (label.skill, label.input));
    labels.dedup_by_key(|label| (label.skill, label.input));
    labels
}

impl Case<'_> {
    fn routed(&self, threshold: impl Fn(usize) -> Option<f64>) -> Option<usize> {
        let mut candidates = self.candidates.clone();
        candidates.iter_mut().for_each(|it| it.threshold = threshold(it.skill).unwrap_or(it.threshold));
        order(&mut candidates);
        candidates.first().filter(|first| first.triggered).map(|first| first.skill)
    }
}

fn count_right(cases: &[Case], labels: &[usize], thresholds: &Thresholds) -> usize {
    let cases = labels.iter().map(|label| &cases[*label]);
    cases.filter(|case| case.routed(|skill| thresholds.get(&skill).copied()) == case.expected).count()
}

/// Which of the weights to take. The present ones are the first.
fn fit_weights(cases: &[Vec<Case>], labels: &[usize]) -> usize {
    let right: Vec<_> = cases.iter().map(|cases| count_right(cases, labels, &Thresholds::new())).collect();
    let gaining = (0..right.len()).filter(|it| right[*it] >= right[0] + LEAST_GAIN);
    gaining.min_by_key(|it| Reverse(right[*it])).unwrap_or(0)
}

/// Moves each skill's threshold in turn, by the least that puts the most labels right.
fn fit_thresholds(cases: &[Case], labels: &[usize]) -> Thresholds {
    let mut by_skill = BTreeMap::<usize, (f64, Vec<&Case>)>::new();
    for case in labels.iter().map(|label| &cases[*label]) {
        for candidate in &case.candidates {
            by_skill.entry(candidate.skill).or_insert((candidate.threshold, Vec::new())).1.push(case);
        }
    }
    let mut fitted = Thresholds::new();
    for (skill, (present, cases)) in by_skill {
        let right = |tried: f64| {
            let threshold = |other| if other == skill { Some(tried) } else { fitted.get(&other).copied() };
            cases.iter().filter(|case| case.routed(threshold) == case.expected).count()
        };
        let needed = right(present) + LEAST_GAIN;
        let tried = (6..20).map(|step| f64::from(step) / 20.0).map(|threshold| (right(threshold), threshold));
        let distance = |threshold: f64| (threshold - present).abs();
        let best = tried.min_by(|a, b| b.0.cmp(&a.0).then(distance(a.1).total_cmp(&distance(b.1))));
        fitted.extend(best.filter(|best| best.0 >= needed).map(|best| (skill, best.1)));
    }
    fitted
}

fn confusions(cases: &[Case], labels: &[Label], name: impl Fn(usize) -> String) -> Vec<Confusion> {
    let mut pairs = BTreeMap::<_, Vec<&str>>::new();
    for (case, label) in cases.iter().zip(labels) {
        pairs.entry((case.expected, case.routed(|_| None))).or_default().push(label.id);
    }
    let wrong = pairs.into_iter().filter(|((expected, routed), _)| expected != routed);
    let confusion = |((expected, routed), ids): ((Option<usize>, Option<usize>), Vec<&str>)| Confusion {
        expected: expected.map(&name),
        routed: routed.map(&name),
        count: ids.len(),
        example: ids[0].into(),
    };
    let mut confusions: Vec<_> = wrong.map(confusion).collect();
    confusions.sort_by_key(|confusion| Reverse(confusion.count));
    confusions.truncate(CONFUSIONS_SHOWN);
    confusions
}
