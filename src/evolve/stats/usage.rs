//! The figures of one version of a skill.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

use crate::evolve::rounded;
use crate::trace::{Tally, Trace};

/// Anything seen less often than this may be chance.
pub const OFTEN: u64 = 5;
const TREND_POINTS: usize = 8;
const SECONDS_A_DAY: i64 = 86_400;

/// How one version of a skill is doing.
#[derive(Serialize, JsonSchema)]
pub struct Usage {
    pub skill: String,
    #[schemars(with = "Option<String>")]
    pub version: Option<Version>,
    /// How often an agent was given it.
    pub loads: u64,
    /// How many runs were its.
    pub uses: u64,
    /// How many of those did not name it, and were attributed to it.
    pub inferred: u64,
    /// How many more runs with a known outcome it takes before its failures are judged.
    pub runs_needed: u64,
    pub runs: Tally,
    pub success_rate: Option<f64>,
    /// The 95% interval for the success rate.
    pub interval: Option<[f64; 2]>,
    pub median_ms: Option<f64>,
    pub p95_ms: Option<f64>,
    /// The mean of the users' ratings.
    pub feedback: Option<f64>,
    /// The success rate in equal parts of the time that the log covers, a day at least.
    pub trend: Vec<Option<f64>>,
}

#[derive(Default)]
pub struct UsageCounter {
    pub loads: u64,
    runs: Tally,
    inferred: u64,
    by_day: BTreeMap<i64, Tally>,
    durations: Vec<f64>,
    feedback: Vec<f64>,
}

impl UsageCounter {
    pub fn add(&mut self, trace: &Trace) {
        self.runs.add(trace.outcome);
        self.inferred += u64::from(trace.inferred);
        self.durations.extend(trace.duration_ms);
        self.feedback.extend(trace.feedback);
        if let Some(at) = trace.at {
            self.by_day.entry(at.as_second().div_euclid(SECONDS_A_DAY)).or_default().add(trace.outcome);
        }
    }

    pub fn days(&self) -> impl Iterator<Item = i64> {
        self.by_day.keys().copied()
    }

    pub fn finish(mut self, skill: String, version: Option<Version>, period: &RangeInclusive<i64>) -> Usage {
        let days = (period.end() - period.start() + 1) as usize;
        let points = days.min(TREND_POINTS);
        let mut parts = vec![Tally::default(); points];
        for (day, tally) in self.by_day {
            parts[(day - period.start()) as usize * points / days] += tally;
        }
        self.durations.sort_by(f64::total_cmp);
        let ratings = self.feedback.len() as f64;
        Usage {
            skill,
            version,
            loads: self.loads,
            uses: self.runs.total(),
            inferred: self.inferred,
            runs_needed: OFTEN.saturating_sub(self.runs.judged()),
            runs: self.runs,
            success_rate: self.runs.success_rate().map(rounded),
            interval: self.runs.interval().map(|ends| ends.map(rounded)),
            median_ms: percentile(&self.durations, 50),
            p95_ms: percentile(&self.durations, 95),
            feedback: (ratings > 0.0).then(|| rounded(self.feedback.iter().sum::<f64>() / ratings)),
            trend: parts.into_iter().map(|part| part.success_rate().map(rounded)).collect(),
        }
    }
}

/// By the nearest-rank method.
fn percentile(sorted: &[f64], percent: usize) -> Option<f64> {
    let rank = (sorted.len() * percent).div_ceil(100).max(1);
    sorted.get(rank - 1).copied()
}
