//! Which skills to retire when a library has too many.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::rounded;
use crate::library::{Library, ReleaseEvent, Releases};
use crate::report::{Error, Result};
use crate::trace::{LogReader, Tally, Timestamp, time};

/// A use counts half as much after this long.
const HALF_LIFE_DAYS: f64 = 30.0;

/// The skills that could be retired. Where `--apply` retires some, it prints what `promote` does.
#[derive(Serialize, JsonSchema)]
pub struct PruneReport {
    /// How many skills are live.
    pub live: usize,
    /// The setting `evolve.max_skills`.
    pub cap: usize,
    /// The least valuable first. There are fewer than `live - cap` when the rest are protected.
    pub retire: Vec<Ranked>,
}

#[derive(Serialize, JsonSchema)]
pub struct Ranked {
    pub skill: String,
    /// Recent uses, times the chance that one succeeds.
    pub value: f64,
    pub uses: u64,
    pub runs: Tally,
    pub days_idle: Option<u64>,
}

#[derive(Clone, Copy, Default)]
struct WeightedUses {
    count: u64,
    weight: f64,
    latest: Option<Timestamp>,
}

impl WeightedUses {
    fn add(&mut self, at: Timestamp, now: Timestamp) {
        self.count += 1;
        self.weight += 0.5_f64.powf(time::days_between(at, now).max(0.0) / HALF_LIFE_DAYS);
        self.latest = self.latest.max(Some(at));
    }
}

/// What the two logs say of each skill.
#[derive(Default)]
struct UseRecords {
    traced: HashMap<String, (WeightedUses, Tally)>,
    loaded: HashMap<String, WeightedUses>,
}

impl UseRecords {
    fn read(history: &LogReader, now: Timestamp) -> Result<Self> {
        let mut records = Self::default();
        history.traces(|trace| {
            if let Some(name) = trace.skill {
                let (uses, runs) = records.traced.entry(name).or_default();
                uses.add(trace.at.unwrap_or(now), now);
                runs.add(trace.outcome);
            }
        })?;
        history.retrievals(|retrieval| {
            for loaded in retrieval.loaded {
                records.loaded.entry(loaded.skill).or_default().add(retrieval.at, now);
            }
        })?;
        Ok(records)
    }

    fn has(&self, name: &str) -> bool {
        self.traced.contains_key(name) || self.loaded.contains_key(name)
    }

    fn rank(&self, name: &str, now: Timestamp) -> Ranked {
        let (traced, runs) = self.traced.get(name).copied().unwrap_or_default();
        let loaded = self.loaded.get(name).copied().unwrap_or_default();
        // A use may be in either log or in both. The chance of success is Laplace's rule of succession.
        let value = traced.weight.max(loaded.weight) * (runs.successes + 1) as f64 / (runs.judged() + 2) as f64;
        let days_idle = traced.latest.max(loaded.latest).map(|at| time::days_between(at, now) as u64);
        Ranked { skill: name.into(), value, uses: traced.count.max(loaded.count), runs, days_idle }
    }
}

pub fn propose(library: &Library, history: &LogReader) -> Result<PruneReport> {
    let state = library.require_state()?;
    let settings = &library.config.evolve;
    let now = Timestamp::now();
    let live: Vec<_> = state.skills.iter().filter(|(_, releases)| releases.live().next().is_some()).collect();
    let mut report = PruneReport { live: live.len(), cap: settings.max_skills, retire: Vec::new() };
    if report.live <= report.cap {
        return Ok(report);
    }
    let records = UseRecords::read(history, now)?;
    if !live.iter().any(|(name, _)| records.has(name)) {
        return Err(Error::new("no use of any live skill is recorded, so there is nothing to rank them by")
            .hint("record traces that name their `skill`, or let agents use `load` for a while"));
    }

    let protected = protected(library, &live)?;
    for (name, releases) in live {
        if !protected.contains(name.as_str()) && !is_new(releases, now, settings.grace_days) {
            report.retire.push(records.rank(name, now));
        }
    }
    report.retire.sort_by(|a, b| a.value.total_cmp(&b.value));
    report.retire.truncate(report.live - report.cap);
    for ranked in &mut report.retire {
        ranked.value = rounded(ranked.value);
    }
    Ok(report)
}

/// The persistent skills, and those that a live skill calls.
fn protected<'a>(library: &'a Library, live: &[(&'a String, &'a Releases)]) -> Result<HashSet<&'a str>> {
    let mut protected = HashSet::new();
    for &(name, releases) in live {
        for version in releases.live() {
            // What cannot be read might call any skill.
            let skill = library.definition(name, version).ok_or_else(|| library.gone(name, version))?.usable()?;
            protected.extend(skill.callees());
            if skill.persistent {
                protected.insert(name.as_str());
            }
        }
    }
    Ok(protected)
}

fn is_new(releases: &Releases, now: Timestamp, grace_days: f64) -> bool {
    let in_service = releases.history.iter().rev().take_while(|event| event.action != ReleaseEvent::RETIRE);
    let since = in_service.filter_map(time::of_event).min();
    releases.canary.is_some() || since.is_some_and(|since| time::days_between(since, now) < grace_days)
}
