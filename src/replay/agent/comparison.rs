//! Whether an agent does better with one version than with another, or only seems to.

use schemars::JsonSchema;
use serde::Serialize;

use super::TokenUsage;
use crate::replay::ReplayReport;
use crate::trace::Tally;

/// A difference that chance alone would give more often than this is put down to chance.
const SIGNIFICANCE: f64 = 0.05;

#[derive(Serialize, JsonSchema)]
pub struct TrialComparison {
    /// The versions that were swapped in for the second trial.
    pub against: Vec<String>,
    #[serde(flatten)]
    pub overall: Rates,
    /// The scenarios that passed at different rates.
    pub scenarios: Vec<ScenarioRates>,
    /// The runs of the second trial that ended in an error.
    pub errors: usize,
    /// Of the second trial.
    pub usage: TokenUsage,
}

#[derive(Serialize, JsonSchema)]
pub struct ScenarioRates {
    pub id: String,
    #[serde(flatten)]
    pub rates: Rates,
}

#[derive(Serialize, JsonSchema)]
pub struct Rates {
    pub passes: u64,
    pub runs: u64,
    /// Of the second trial.
    pub other_passes: u64,
    /// Of the second trial.
    pub other_runs: u64,
    /// By Fisher's exact test, two-sided.
    pub p_value: f64,
    pub difference: TrialDifference,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TrialDifference {
    None,
    Chance,
    Better,
    Worse,
}

impl TrialComparison {
    /// Both reports are of the same scenarios. A scenario counts only if it has as many runs on each side. Otherwise an
    /// error or a skip in a hard scenario would flatter its side.
    pub fn of(this: &ReplayReport, other: &ReplayReport, against: Vec<String>) -> Self {
        let mut these = Tally::default();
        let mut others = Tally::default();
        let mut scenarios = Vec::new();
        let mut errors = 0;
        let mut usage = TokenUsage::default();
        for (this, other) in this.scenarios.iter().zip(&other.scenarios) {
            let Some(other) = &other.repeats else { continue };
            errors += other.errors;
            usage += other.usage;
            let Some(repeats) = this.repeats.as_ref().filter(|repeats| repeats.runs == other.runs) else { continue };
            these += repeats.tally();
            others += other.tally();
            if repeats.passes != other.passes {
                scenarios.push(ScenarioRates { id: this.id.into(), rates: Rates::of(repeats.tally(), other.tally()) });
            }
        }
        Self { against, overall: Rates::of(these, others), scenarios, errors, usage }
    }
}

impl Rates {
    fn of(this: Tally, other: Tally) -> Self {
        let one_sided = this.chance_of_being_worse_than(other).min(other.chance_of_being_worse_than(this));
        let p_value = (2.0 * one_sided).min(1.0);
        let difference = if this.successes == other.successes {
            TrialDifference::None
        } else if p_value > SIGNIFICANCE {
            TrialDifference::Chance
        } else if this.successes > other.successes {
            TrialDifference::Better
        } else {
            TrialDifference::Worse
        };
        Self {
            passes: this.successes,
            runs: this.judged(),
            other_passes: other.successes,
            other_runs: other.judged(),
            p_value,
            difference,
        }
    }
}
