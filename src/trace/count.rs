//! Counting outcomes, and what the counts support.

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TraceOutcome;

/// How many runs ended in each way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tally {
    pub successes: u64,
    /// Including partial outcomes.
    pub failures: u64,
    /// The runs with no outcome.
    pub unknown: u64,
}

impl Tally {
    pub fn add(&mut self, outcome: TraceOutcome) {
        match outcome {
            TraceOutcome::Success => self.successes += 1,
            TraceOutcome::Failure | TraceOutcome::Partial => self.failures += 1,
            TraceOutcome::Unknown => self.unknown += 1,
        }
    }

    /// The runs whose outcome is known.
    pub fn judged(self) -> u64 {
        self.successes + self.failures
    }

    pub fn total(self) -> u64 {
        self.judged() + self.unknown
    }

    pub fn success_rate(self) -> Option<f64> {
        (self.judged() > 0).then(|| self.successes as f64 / self.judged() as f64)
    }

    pub fn fails_more_than(self, rate: f64) -> bool {
        self.judged() > 0 && self.failures as f64 / self.judged() as f64 > rate
    }

    /// Wilson's 95% interval for the success rate, which stays honest for few runs and for rates near 0 or 1.
    pub fn interval(self) -> Option<[f64; 2]> {
        const Z: f64 = 1.959_964;
        let rate = self.success_rate()?;
        let runs = self.judged() as f64;
        let centre = rate + Z * Z / (2.0 * runs);
        let spread = Z * (rate * (1.0 - rate) / runs + Z * Z / (4.0 * runs * runs)).sqrt();
        Some([centre - spread, centre + spread].map(|end| (end / (1.0 + Z * Z / runs)).clamp(0.0, 1.0)))
    }

    /// Fisher's exact test, one-sided: how often chance alone would put this many of both groups' failures in this one.
    pub fn chance_of_being_worse_than(self, other: Self) -> f64 {
        let failures = self.failures + other.failures;
        let all = ln_choose(self.judged() + other.judged(), failures);
        let exactly = |here| (ln_choose(self.judged(), here) + ln_choose(other.judged(), failures - here) - all).exp();
        (self.failures..=failures.min(self.judged())).map(exactly).sum::<f64>().min(1.0)
    }
}

fn ln_choose(from: u64, chosen: u64) -> f64 {
    ln_factorial(from) - ln_factorial(chosen) - ln_factorial(from - chosen)
}

fn ln_factorial(number: u64) -> f64 {
    if number < 16 {
        return ((1..=number).product::<u64>() as f64).ln();
    }
    // Stirling's series, good to nine digits from here on.
    let n = number as f64;
    n * n.ln() - n + (std::f64::consts::TAU * n).ln() / 2.0 + 1.0 / (12.0 * n) - 1.0 / (360.0 * n * n * n)
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.successes += other.successes;
        self.failures += other.failures;
        self.unknown += other.unknown;
    }
}

#[cfg(test)]
mod tests {
    use super::Tally;

    fn tally(successes: u64, failures: u64) -> Tally {
        Tally { successes, failures, unknown: 9 }
    }

    #[test]
    fn the_exact_test_agrees_with_exact_fractions() {
        for (worse, other, expected) in [
            (tally(1, 3), tally(3, 1), 17.0 / 70.0),
            (tally(0, 10), tally(10, 0), 1.0 / 184_756.0),
            (tally(1, 9), tally(11, 3), 3_731.0 / 2_704_156.0),
            (tally(10, 0), tally(0, 10), 1.0),
            (tally(0, 0), tally(0, 0), 1.0),
        ] {
            let chance = worse.chance_of_being_worse_than(other);
            assert!((chance / expected - 1.0).abs() < 1e-6, "{worse:?}: {chance}");
        }
    }

    #[test]
    fn the_interval_is_wilsons() {
        let [low, high] = tally(81, 182).interval().unwrap();
        assert_eq!(format!("{low:.4} {high:.4}"), "0.2553 0.3662");
        assert_eq!(tally(0, 0).interval(), None);
    }
}
