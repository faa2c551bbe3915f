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
struct Uses {
    count: u64,
    weight: f64,
    latest: Option<Timestamp>,
}

impl Uses {
    fn add(&mut self, at: Timestamp, now: Timestamp) {
        self.count += 1;
        self.weight += 0.5_f64.powf(time::days_between(at, now).max(0.0) / HALF_LIFE_DAYS);
        self.latest = self.latest.max(Some(at));
    }
}

pub fn propose(library: &Library, history: &LogReader) -> Result<PruneReport> {
    let (state, settings, now) = (library.require_state()?, &library.config.evolve, Timestamp::now());
    let live: Vec<_> = state.skills.iter().filter(|(_, releases)| releases.live().next().is_some()).collect();
    let mut report = PruneReport { live: live.len(), cap: settings.max_skills, retire: Vec::new() };
    if report.live <= report.cap {
        return Ok(report);
    }
    let (mut traced, mut loaded) = (HashMap::<String, (Uses, Tally)>::new(), HashMap::<String, Uses>::new());
    history.traces(|trace| {
        if let Some((uses, runs)) = trace.skill.map(|name| traced.entry(name).or_default()) {
            uses.add(trace.at.unwrap_or(now), now);
            runs.add(trace.outcome);
        }
    })?;
    history
        .retrievals(|it| it.loaded.into_iter().for_each(|one| loaded.entry(one.skill).or_default().add(it.at, now)))?;
    if !live.iter().any(|(name, _)| traced.contains_key(*name) || loaded.contains_key(*name)) {
        return Err(Error::new("no use of any live skill is recorded, so there is nothing to rank them by")
            .hint("record traces that name their `skill`, or let agents use `load` for a while"));
    }

    let mut protected = HashSet::new();
    for (name, version) in live.iter().flat_map(|&(name, releases)| releases.live().map(move |it| (name, it))) {
        // What cannot be read might call any skill.
        let skill = library.definition(name, version).ok_or_else(|| library.gone(name, version))?.usable()?;
        protected.extend(skill.callees().chain(skill.persistent.then_some(name.as_str())));
    }
    let is_new = |releases: &Releases| {
        let in_service = releases.history.iter().rev().take_while(|event| event.action != ReleaseEvent::RETIRE);
        let since = in_service.filter_map(time::of_event).min();
        releases.canary.is_some() || since.is_some_and(|since| time::days_between(since, now) < settings.grace_days)
    };
    let rank = |&(name, _): &(&String, _)| {
        let (traced, runs) = traced.get(name).copied().unwrap_or_default();
        let loaded = loaded.get(name).copied().unwrap_or_default();
        // A use may be in either log or in both.
        let value = traced.weight.max(loaded.weight) * (runs.successes + 1) as f64 / (runs.judged() + 2) as f64;
        let days_idle = traced.latest.max(loaded.latest).map(|at| time::days_between(at, now) as u64);
        Ranked { skill: name.clone(), value, uses: traced.count.max(loaded.count), runs, days_idle }
    };
    report.retire =
        live.iter().filter(|(name, it)| !protected.contains(name.as_str()) && !is_new(it)).map(rank).collect();
    report.retire.sort_by(|a, b| a.value.total_cmp(&b.value));
    report.retire.truncate(report.live - report.cap);
    report.retire.iter_mut().for_each(|it| it.value = rounded(it.value));
    Ok(report)
}
