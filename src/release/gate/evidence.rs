//! The gate's check of what production says: about any canary, and about a version that a machine wrote.

use std::collections::HashMap;

use semver::Version;

use super::GateCheck;
use crate::library::config::EvolveConfig;
use crate::library::{Definition, Library, ReleaseEvent, Releases};
use crate::release::Plan;
use crate::report::{Error, Result};
use crate::trace::{LogReader, Tally, Timestamp, time};

/// Nothing, and no log is read, for a release with no canary and no machine-made version.
pub(super) fn check(library: &Library, plan: &Plan, warnings: &mut Vec<Error>) -> Result<Option<GateCheck>> {
    let unreleased = Releases::default();
    let case_of = |definition| EvidenceCase::of(definition, library, &unreleased, plan.canary);
    let cases: Vec<_> = plan.promotions.iter().copied().filter_map(case_of).collect();
    if cases.is_empty() {
        return Ok(None);
    }
    let tallies = tally_runs(library, plan, warnings)?;

    let settings = &library.config.evolve;
    let mut faults = Vec::new();
    let mut findings = Vec::new();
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
            faults
                .extend(case.unproven(own, settings).iter().map(|lack| format!("{label} is machine-made and {lack}")));
        }
        findings.push(record);
    }
    Ok(Some(GateCheck::new("evidence", faults, findings.join("; "))))
}

/// The outcomes of the recorded runs of each promoted skill, by name and version.
fn tally_runs(library: &Library, plan: &Plan, warnings: &mut Vec<Error>) -> Result<HashMap<(String, Version), Tally>> {
    let mut tallies = HashMap::<_, Tally>::new();
    let history = LogReader::of(&library.layout);
    history.traces(|trace| {
        // A run that only resembles a skill says nothing of how a version of it does.
        if !trace.inferred
            && let (Some(name), Some(version)) = (trace.skill, trace.version)
            && plan.promotes(&name)
        {
            tallies.entry((name, version)).or_default().add(trace.outcome);
        }
    })?;
    warnings.extend(history.warnings());
    Ok(tallies)
}

/// A promotion that needs evidence.
struct EvidenceCase<'a> {
    definition: &'a Definition,
    releases: &'a Releases,
    /// It is machine-made, and about to be stable for the first time.
    is_on_probation: bool,
}

impl<'a> EvidenceCase<'a> {
    fn of(
        definition: &'a Definition,
        library: &'a Library,
        unreleased: &'a Releases,
        percent: Option<u8>,
    ) -> Option<Self> {
        let releases = library.releases(&definition.name).unwrap_or(unreleased);
        let version = &definition.version;
        let running = releases.canary.as_ref().filter(|canary| canary.version == *version);
        // Giving a doubtful canary fewer sessions must always be possible.
        let shrinks = running.zip(percent).is_some_and(|(running, percent)| percent <= running.percent);
        if shrinks || releases.stable.as_ref() == Some(version) {
            return None;
        }
        let is_machine_made = definition.skill.as_ref().is_some_and(|skill| skill.auto_generated);
        let is_on_probation = is_machine_made && percent.is_none() && !releases.had(ReleaseEvent::PROMOTE, version);
        let has_been_canary = running.is_some() || releases.had(ReleaseEvent::CANARY, version);
        (is_on_probation || has_been_canary).then_some(Self { definition, releases, is_on_probation })
    }

    /// What a version on probation still lacks.
    fn unproven(&self, own: Tally, settings: &EvolveConfig) -> Vec<String> {
        let EvolveConfig { canary_days, canary_percent, canary_successes, .. } = *settings;
        let mut lacks = Vec::new();
        match self.days_as_canary(canary_percent) {
            days if days.unwrap_or(0.0) >= canary_days => {}
            Some(days) => {
                let rounded_down = (days * 10.0).floor() / 10.0;
                lacks.push(format!("needs {canary_days} days as a canary; it has had {rounded_down:.1}"));
            }
            None => {
                lacks.push(format!("needs {canary_days} days as a canary: promote it with `--canary {canary_percent}`"))
            }
        }
        if own.successes < canary_successes {
            lacks.push(format!("needs {canary_successes} recorded successes; it has {}", own.successes));
        }
        lacks
    }

    /// For how long, without a break, it has had at least this share of sessions.
    fn days_as_canary(&self, percent: u8) -> Option<f64> {
        let version = &self.definition.version;
        let canary = self.releases.canary.as_ref()?;
        if canary.version != *version || canary.percent < percent {
            return None;
        }
        let mut since = None;
        for event in self.releases.history.iter().rev() {
            let is_own = event.version.as_ref() == Some(version);
            let is_canary = event.action == ReleaseEvent::CANARY;
            if is_own && is_canary && event.percent >= Some(percent) {
                since = time::of_event(event).or(since);
            } else if is_own || is_canary {
                break;
            }
        }
        Some(time::days_between(since?, Timestamp::now()).max(0.0))
    }
}
