//! Counts for Prometheus, in its text format. No label holds a user's text, so there are few series.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use super::mutex::lock;
use crate::load::{Delivery, Loader};
use crate::policy::Verdict;

const BUCKETS: [f64; 10] = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, f64::INFINITY];

#[derive(Default)]
pub struct Metrics(Mutex<MetricCounts>);

#[derive(Default)]
struct MetricCounts {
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
        let seconds = took.as_secs_f64();
        let mut counts = lock(&self.0);
        *counts.failures.entry(operation).or_default() += u64::from(failed);
        let histogram = counts.latencies.entry(operation).or_default();
        histogram.seconds += seconds;
        for (count, bound) in histogram.within.iter_mut().zip(BUCKETS) {
            if seconds <= bound {
                *count += 1;
            }
        }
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

    /// The page at /metrics. `problems` is how many are being worked around.
    pub fn exposition(&self, loader: &Loader, problems: usize) -> String {
        let (cached, bytes, reads) = loader.shelf.usage();
        let counts = lock(&self.0);
        let mut text = [
            counter("loads_total", "Skills given to agents.", counts.loads),
            counter(
                "fallbacks_total",
                "Skills given from a copy or in an earlier version, or skipped.",
                counts.fallbacks,
            ),
            counter("reloads_total", "Times that the library was read again.", counts.reloads),
            gauge("skills", "Skills that are served.", loader.names().count()),
            gauge("degraded", "Problems that are being worked around.", problems),
            gauge("cached_skills", "Skills in memory.", cached),
            gauge("cached_bytes", "The size of their definitions.", bytes),
            counter("reads_total", "Definitions read into memory. A reload resets it.", reads),
        ]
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
        for (operation, histogram) in &counts.latencies {
            histogram.write(operation, &mut text);
        }
        text
    }
}

impl Histogram {
    fn write(&self, operation: &str, text: &mut String) {
        let label = format!("operation=\"{operation}\"");
        for (count, bound) in self.within.iter().zip(BUCKETS) {
            let bound = if bound.is_finite() { bound.to_string() } else { "+Inf".into() };
            *text += &format!("skillbook_request_seconds_bucket{{{label},le=\"{bound}\"}} {count}\n");
        }
        *text += &format!("skillbook_request_seconds_sum{{{label}}} {}\n", self.seconds);
        *text += &format!("skillbook_request_seconds_count{{{label}}} {}\n", self.within[BUCKETS.len() - 1]);
    }
}

fn counter(name: &str, help: &str, value: u64) -> String {
    format!("{}skillbook_{name} {value}\n", heading(name, "counter", help))
}

fn gauge(name: &str, help: &str, value: usize) -> String {
    format!("{}skillbook_{name} {value}\n", heading(name, "gauge", help))
}

fn heading(name: &str, kind: &str, help: &str) -> String {
    format!("# HELP skillbook_{name} {help}\n# TYPE skillbook_{name} {kind}\n")
}
