//! How strongly the runs speak for a change.

use super::change::ProposedChange;
use super::run::SampledRun;
use crate::trace::Tally;

/// The share of runs that makes a habit.
const HABIT_SHARE: f64 = 0.8;
/// A lead that would still be in doubt with this many times the runs is no lead.
const MOST_GROWTH: u64 = 10;

#[derive(Clone, Copy)]
pub struct ChangeSupport {
    pub with: Tally,
    pub without: Tally,
    is_habit: bool,
}

impl ChangeSupport {
    pub fn of(change: &ProposedChange, runs: &[&SampledRun]) -> Self {
        let mut with = Tally::default();
        let mut without = Tally::default();
        for run in runs {
            match change.is_followed_by(run) {
                Some(true) => with.add(run.trace.outcome),
                Some(false) => without.add(run.trace.outcome),
                None => {}
            }
        }
        Self { with, without, is_habit: change.is_habit() }
    }

    /// Whether there was anything to test. For a contrast, the runs must have gone both ways.
    pub fn is_a_test(&self) -> bool {
        self.with.judged() > 0 && (self.is_habit || self.without.judged() > 0)
    }

    /// How often chance alone would speak as strongly, before any allowance for the number of changes tried.
    pub fn chance(&self) -> f64 {
        if !self.is_habit {
            return self.without.chance_of_being_worse_than(self.with);
        }
        let kept = self.with.judged();
        let all = self.runs();
        // A habit is no good if the runs that lack it plainly do better.
        let does_harm = self.with.chance_of_being_worse_than(self.without) < 1.0 - HABIT_SHARE;
        if (kept as f64) < HABIT_SHARE * all as f64 || does_harm { 1.0 } else { chance_of_heads(kept, all) }
    }

    /// How many times the runs it would take, in the same proportions, for the chance to fall below the limit.
    pub fn growth_needed(&self, limit: f64) -> Option<f64> {
        let mut larger = (11..=10 * MOST_GROWTH).map(|tenths| self.scaled(tenths));
        let enough = larger.find(|support| support.chance() < limit)?;
        Some(enough.runs() as f64 / self.runs() as f64)
    }

    /// The same with `tenths / 10` times the runs, rounded to whole runs.
    fn scaled(&self, tenths: u64) -> Self {
        let scale = |runs: Tally| Tally {
            successes: (runs.successes * tenths + 5) / 10,
            failures: (runs.failures * tenths + 5) / 10,
            unknown: 0,
        };
        Self { with: scale(self.with), without: scale(self.without), ..*self }
    }

    fn runs(&self) -> u64 {
        self.with.judged() + self.without.judged()
    }
}

/// The sign test: how often a fair coin gives at least so many heads.
fn chance_of_heads(heads: u64, tosses: u64) -> f64 {
    // The logarithm of the chance of exactly `tails` tails.
    let mut ln_exactly = tosses as f64 * 0.5_f64.ln();
    let mut chance = 0.0;
    for tails in 0..=tosses - heads {
        chance += ln_exactly.exp();
        ln_exactly += ((tosses - tails) as f64 / (tails + 1) as f64).ln();
    }
    chance
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_sign_test_agrees_with_exact_fractions() {
        for (heads, tosses, expected) in [(7, 7, 1.0 / 128.0), (8, 10, 56.0 / 1024.0), (0, 3, 1.0)] {
            assert!((super::chance_of_heads(heads, tosses) - expected).abs() < 1e-12);
        }
    }
}
