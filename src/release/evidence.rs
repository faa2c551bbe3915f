//! The gate's check of what production says: about any canary, and about a version that a machine wrote.

use std::collections::HashMap;

use semver::Version;

use super::Plan;
use super::gate::Check;
use crate::library::config::EvolveConfig;
use crate::library::{Definition, Library, ReleaseEvent, Releases};
use crate::report::{Error, Result};
use crate::trace::{LogReader, Tally, Timestamp, time};

/// Nothing for a release that has neither, which then need not read the logs.
pub(super) fn check(library: &Library, plan: &Plan, warnings: &mut Vec<Error>) -> Result<Option<Check>> {
    let unreleased = Releases::default();
    let case_of = |definition| Case::of(definition, library, &unreleased, plan.canary);
    let cases: Vec<_> = plan.promotions.iter().copied().filter_map(case_of).collect();
    if cases.is_empty() {
        return Ok(None);
    }
    let mut tallies = HashMap::<(String, Version), Tally>::new();
    let history = LogReader::of(&library.layout);
    history.traces(|trace| {
        // A run that only resembles a skill says nothing of how a version of it does.
        if let Some(key) = trace.skill.filter(|name| !trace.inferred && plan.promotes(name)).zip(trace.version) {
            tallies.entry(key).or_default().add(trace.outcome);
        }
    })?;
    warnings.extend(history.warnings());

    let (settings, mut faults, mut findings) = (&library.config.evolve, Vec::new(), Vec::new());
    for case in cases {
        let tally = |version: &Version| tallies.get(&(case.definition.name.clone(), version.clone())).copied();
        let own = tally(&case.definition.version).unwrap_or_default();
        let stable = case.releases.stable.as_ref().and_then(tally).unwrap_or_default();
        let label = case.definition.label();
        let mut record = format!("{label} succeeded in {} of {} recorded runs", own.successes, own.judged());
        if stable.judged() > 0 {
            record += &format!(", and stable in {} of {}", stable.successes, stable.judged());
        }
        let chance = own.chance_of_being_worse_than(stable);
        if chance < settings.canary_significance {
            faults.push(format!("{record}: it is significantly worse (p = {chance:.1e}); roll it back"));
        }
        if case.is_on_probation {
            faults.extend(case.unproven(own, settings).map(|lack| format!("{label} is machine-made and {lack}")));
        }
        findings.push(record);
    }
    Ok(Some(Check::new("evidence", faults, findings.join("; "))))
}

struct Case<'a> {
    definition: &'a Definition,
    releases: &'a Releases,
    /// It is machine-made, and about to be stable for the first time.
    is_on_probation: bool,
}

impl<'a> Case<'a> {
    fn of(definition: &'a Definition, library: &'a Library, none: &'a Releases, percent: Option<u8>) -> Option<Self> {
        let (releases, version) = (library.releases(&definition.name).unwrap_or(none), &definition.version);
        let running = releases.canary.as_ref().filter(|canary| canary.version == *version);
        // Giving a doubtful canary fewer sessions must always be possible.
        let shrinks = running.zip(percent).is_some_and(|(running, percent)| percent <= running.percent);
        if shrinks || releases.stable.as_ref() == Some(version) {
            return None;
        }
        let is_machine_made = definition.skill.as_ref().is_some_and(|skill| skill.auto_generated);
        let is_on_probation = is_machine_made && percent.is_none() && !releases.had(ReleaseEvent::PROMOTE, version);
        (is_on_probation || running.is_some() || releases.had(ReleaseEvent::CANARY, version)).then_some(Self {
            definition,
            releases,
            is_on_probation,
        })
    }

    fn unproven(&self, own: Tally, settings: &EvolveConfig) -> impl Iterator<Item = String> {
        let EvolveConfig { canary_days, canary_percent, canary_successes, .. } = *settings;
        let time = match self.days_as_canary(canary_percent) {
            days if days.unwrap_or(0.0) >= canary_days => None,
            Some(days) => {
                Some(format!("needs {canary_days} days as a canary; it has had {:.1}", (days * 10.0).floor() / 10.0))
            }
            None => Some(format!("needs {canary_days} days as a canary: promote it with `--canary {canary_percent}`")),
        };
        let successes = (own.successes < canary_successes)
            .then(|| format!("needs {canary_successes} recorded successes; it has {}", own.successes));
        time.into_iter().chain(successes)
    }

    /// For how long, without a break, it has had at least this share of sessions.
    fn days_as_canary(&self, percent: u8) -> Option<f64> {
        let version = &self.definition.version;
        self.releases.canary.as_ref().filter(|canary| canary.version == *version && canary.percent >= percent)?;
        let is_own = |event: &ReleaseEvent| event.version.as_ref() == Some(version);
        let events = self.releases.history.iter().rev().filter(|it| is_own(it) || it.action == ReleaseEvent::CANARY);
        let run =
            events.take_while(|it| is_own(it) && it.action == ReleaseEvent::CANARY && it.percent >= Some(percent));
        let since = run.filter_map(time::of_event).last()?;
        Some(time::days_between(since, Timestamp::now()).max(0.0))
    }
}
