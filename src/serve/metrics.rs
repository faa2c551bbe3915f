//! Counts for Prometheus, in its text format. No label holds a user's text, so there are few series.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use super::live::{Live, lock};
use crate::load::Delivery;
use crate::policy::Verdict;

const BUCKETS: [f64; 10] = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, f64::INFINITY];

#[derive(Default)]
pub struct Metrics(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    loads: u64,
    fallbacks: u64,
    reloads: u64,
    failures: BTreeMap<&'static str, u64>,
    verdicts: BTreeMap<Verdict, u64>,
    latencies: BTreeMap<&'static str, Histogram>,
}

#[derive(Default)]
struct Histogram {
    /// How many took no longer than each bucket's bound.
    within: [u64; BUCKETS.len()],
    seconds: f64,
}

impl Metrics {
    pub fn count_request(&self, operation: &'static str, took: Duration, failed: bool) {
        let (mut counts, seconds) = (lock(&self.0), took.as_secs_f64());
        *counts.failures.entry(operation).or_default() += u64::from(failed);
        let histogram = counts.latencies.entry(operation).or_default();
        histogram.seconds += seconds;
        histogram.within.iter_mut().zip(BUCKETS).for_each(|(count, bound)| *count += u64::from(seconds <= bound));
    }

    pub fn count_answer(&self, answer: &Delivery) {
        let mut counts = lock(&self.0);
        counts.loads += answer.skills.len() as u64;
        counts.fallbacks += answer.fallbacks as u64;
    }

    pub fn count_failure(&self, operation: &'static str) {
        *lock(&self.0).failures.entry(operation).or_default() += 1;
    }

    pub fn count_verdict(&self, verdict: Verdict) {
        *lock(&self.0).verdicts.entry(verdict).or_default() += 1;
    }

    pub fn count_reload(&self) {
        lock(&self.0).reloads += 1;
    }
}

pub fn exposition(live: &Live) -> String {
    let (loader, problems) = (&live.latest().loader, live.problems().len());
    let (cached, bytes, reads) = loader.shelf.usage();
    let counts = lock(&live.metrics.0);
    let heading = |name: &str, kind: &str, help: &str| {
        format!("# HELP skillbook_{name} {help}\n# TYPE skillbook_{name} {kind}\n")
    };
    let single = [
        ("loads_total", "counter", "Skills given to agents.", counts.loads),
        (
            "fallbacks_total",
            "counter",
            "Skills given from a copy or in an earlier version, or skipped.",
            counts.fallbacks,
        ),
        ("reloads_total", "counter", "Times that the library was read again.", counts.reloads),
        ("skills", "gauge", "Skills that are served.", loader.names().count() as u64),
        ("degraded", "gauge", "Problems that are being worked around.", problems as u64),
        ("cached_skills", "gauge", "Skills in memory.", cached as u64),
        ("cached_bytes", "gauge", "The size of their definitions.", bytes as u64),
        ("reads_total", "counter", "Definitions read into memory. A reload resets it.", reads),
    ];
    let mut text: String = single
        .map(|(name, kind, help, value)| format!("{}skillbook_{name} {value}\n", heading(name, kind, help)))
        .concat();
    text += &heading("failures_total", "counter", "Requests, reloads and reads of the store that failed.");
    for (operation, count) in &counts.failures {
        text += &format!("skillbook_failures_total{{operation=\"{operation}\"}} {count}\n");
    }
    text += &heading("verdicts_total", "counter", "Calls that the gateway judged.");
    for (verdict, count) in &counts.verdicts {
        text += &format!("skillbook_verdicts_total{{verdict=\"{verdict}\"}} {count}\n");
    }
    text += &heading("request_seconds", "histogram", "The time taken to answer.");
    for (operation, Histogram { within, seconds }) in &counts.latencies {
        let label = format!("operation=\"{operation}\"");
        for (count, bound) in within.iter().zip(BUCKETS) {
            let bound = if bound.is_finite() { bound.to_string() } else { "+Inf".into() };
            text += &format!("skillbook_request_seconds_bucket{{{label},le=\"{bound}\"}} {count}\n");
        }
        text += &format!("skillbook_request_seconds_sum{{{label}}} {seconds}\n");
        text += &format!("skillbook_request_seconds_count{{{label}}} {}\n", within[BUCKETS.len() - 1]);
    }
    text
}
