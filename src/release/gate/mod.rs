//! What a release must pass. Problems that other skills already had do not count against it.

mod evidence;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::Plan;
use super::regressions::{self, Regressions};
use crate::library::{Definition, Library, ReleaseEvent, View};
use crate::replay::Suite;
use crate::report::phrase::{self, count, shorten};
use crate::report::{Error, Result, Severity};
use crate::skill::Skill;
use crate::{diff, lint};

/// One check that a release or a candidate must pass.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct GateCheck {
    pub name: &'static str,
    pub passed: bool,
    /// What failed, or else what was checked.
    pub details: Vec<String>,
}

impl GateCheck {
    pub fn new(name: &'static str, faults: Vec<String>, if_passed: impl Into<String>) -> Self {
        Self {
            name,
            passed: faults.is_empty(),
            details: if faults.is_empty() { vec![if_passed.into()] } else { faults },
        }
    }
}

#[derive(Debug, Default)]
pub struct Ruling {
    pub checks: Vec<GateCheck>,
    pub warnings: Vec<Error>,
}

impl Ruling {
    pub fn failed(&self) -> Vec<String> {
        self.checks.iter().filter(|check| !check.passed).map(|check| check.name.into()).collect()
    }
}

struct Gate<'a> {
    library: &'a Library,
    plan: &'a Plan<'a>,
    before: &'a View,
    after: &'a View,
    warnings: Vec<Error>,
}

pub fn judge(library: &Library, plan: &Plan) -> Result<Ruling> {
    let before = &library.stable();
    let after = &plan.view();
    let mut gate = Gate { library, plan, before, after, warnings: Vec::new() };
    // A skill that can't be read is missing from the view, so the other checks would say nothing about it.
    if plan.promotions.iter().any(|definition| definition.skill.is_none()) {
        return Ok(Ruling { checks: vec![gate.lint(&Regressions::default())], warnings: Vec::new() });
    }
    let state = match plan.apply(&ReleaseEvent::default()) {
        Ok(state) => state,
        // The release can't be made, so there is nothing to try. Lint gives the reason, unless that rule is off.
        Err(error) => {
            let lint = gate.lint(&Regressions::default());
            return if lint.passed { Err(error) } else { Ok(Ruling { checks: vec![lint], warnings: Vec::new() }) };
        }
    };

    let suite = Suite::load(library, &[]);
    let mut found = regressions::find(library, &library.with_state(state), plan, &suite.scenarios)?;
    gate.warnings.append(&mut found.warnings);

    let mut checks = vec![gate.lint(&found)];
    if !plan.promotions.is_empty() {
        checks.extend([gate.tools()?, gate.version()]);
    }
    if !plan.retirements.is_empty() {
        let faults = found.calls_of_retired.values().cloned().collect();
        checks.push(GateCheck::new("callers", faults, "no live skill calls what is retired"));
        gate.warn_of_profiles();
    }
    checks.push(GateCheck::new("conflicts", found.conflicts.values().cloned().collect(), "none is new"));
    checks.push(gate.scenarios(&suite, &found));
    if !found.untried.is_empty() {
        checks.push(GateCheck { name: "coverage", passed: false, details: found.untried });
    }
    checks.extend(evidence::check(library, plan, &mut gate.warnings)?);
    Ok(Ruling { checks, warnings: gate.warnings })
}

impl Gate<'_> {
    fn lint(&self, found: &Regressions) -> GateCheck {
        let findings =
            self.plan.promotions.iter().flat_map(|definition| lint::definition(self.library, definition, self.after));
        // The `tools` check reports unmet requirements.
        let errors =
            findings.filter(|finding| finding.severity == Severity::Error && finding.rule != "unmet-requirement");
        let mut calls = found.calls.clone();
        let mut faults = Vec::new();
        for error in errors {
            calls.shift_remove(&(error.location.to_string(), error.rule));
            faults.push(format!("{}: {} [{}]", error.location, error.message, error.rule));
        }
        let has_findings = !faults.is_empty();
        let gaps = self.after.gaps.iter().filter(|gap| !(has_findings && self.plan.promotes(&gap.name)));
        faults.extend(gaps.map(|gap| format!("{} cannot be read: {}", gap.name, gap.error)));
        faults.extend(calls.into_values());
        GateCheck::new("lint", faults, "no error")
    }

    fn tools(&self) -> Result<GateCheck> {
        let Some(tools) = self.library.tools()? else {
            return Ok(GateCheck::new("tools", Vec::new(), "not checked: there is no tools.json"));
        };
        let skills = self.plan.promotions.iter().filter_map(|definition| definition.skill.as_deref());
        let unmet =
            skills.flat_map(|skill| tools.unmet(skill).into_iter().map(|(_, why)| format!("{}: {why}", skill.label())));
        Ok(GateCheck::new("tools", unmet.collect(), "every requirement is met"))
    }

    fn version(&self) -> GateCheck {
        let faults = self.plan.promotions.iter().flat_map(|definition| self.understated_bump(definition));
        GateCheck::new("version", faults.collect(), "the bump is large enough")
    }

    fn understated_bump(&self, definition: &Definition) -> Vec<String> {
        if let Some(declared) = definition.declared_version()
            && self.library.layout.is_in_place()
            && *declared != definition.version
            && definition.from_git.is_none()
        {
            let (name, needed) = (&definition.name, &definition.version);
            return vec![format!("{name} declares {declared}, which is no new version; its changes need {needed}")];
        }
        let old = self.before.get(&definition.name).or_else(|| self.retired_predecessor(definition));
        let (Some(old), Some(new)) = (old, &definition.skill) else { return Vec::new() };
        if new.version < old.version {
            return vec![format!(
                "{} is below the stable {}; to go back, use `rollback --to`",
                new.label(),
                old.version
            )];
        }

        let baseline = self.library.require(&old.name, &old.version);
        // Against an edited file, whatever the edit removed would seem never to have been there.
        if let Ok(baseline) = &baseline
            && let Some(edited) = self.library.edit_of(baseline)
        {
            return vec![format!("{edited}, so the bump cannot be checked; restore it from git")];
        }
        let with_files = baseline.and_then(|baseline| diff::changes_with_files(baseline, definition));
        let changes = with_files.unwrap_or_else(|_| diff::changes(old, new));
        let made = diff::bump_between(&old.version, &new.version);
        let Some(needed) = diff::required_bump(&changes).filter(|needed| Some(*needed) > made) else {
            return Vec::new();
        };
        let reasons =
            changes.iter().filter(|change| change.level == needed).map(|change| format!("  {}", change.message));
        let headline = format!("{} needs a {needed} bump from {}:", new.label(), old.version);
        std::iter::once(headline).chain(reasons).collect()
    }

    /// The version at which the skill was retired, if it is below this one.
    fn retired_predecessor(&self, definition: &Definition) -> Option<&Arc<Skill>> {
        let version = self.library.releases(&definition.name)?.retired_version()?;
        if *version >= definition.version {
            return None;
        }
        self.library.definition(&definition.name, version)?.skill.as_ref()
    }

    fn warn_of_profiles(&mut self) {
        for (profile, settings) in &self.library.config.profiles {
            let named = settings.skills.iter().filter_map(|typed| self.library.target(typed).ok());
            for (name, _) in named.filter(|(name, _)| self.plan.retirements.contains(name)) {
                let warning = Error::new(format!("the profile {profile} names {name}, and loses it"));
                self.warnings.push(warning.hint("take it out of the profile; a pin does not outlast a retirement"));
            }
        }
    }

    fn scenarios(&mut self, suite: &Suite, found: &Regressions) -> GateCheck {
        let mut faults: Vec<_> = suite.errors.iter().map(Error::to_string).collect();
        faults.extend(found.scenarios.values().flatten().cloned());
        for untested in self.plan.promotions.iter().filter(|definition| !found.tested.contains(&definition.label())) {
            let warning = Error::new(format!("no scenario tests {}", untested.label()));
            self.warnings.push(warning.hint("add one, so that the gate can tell when the skill breaks"));
        }
        let passed = count(found.passed.difference(&found.failed_before).count(), "scenario");
        let mut check = GateCheck::new("scenarios", faults, format!("{passed} passed"));
        let failed_before = found.failed_before.iter().filter(|id| !found.scenarios.contains_key(*id)).count();
        if failed_before > 0 {
            check.details.push(format!("{} of other skills failed before too", count(failed_before, "scenario")));
        }
        let skipped = suite.scenarios.iter().filter(|scenario| scenario.reason_to_skip(self.after).is_some());
        let lapsed = skipped.filter(|scenario| scenario.reason_to_skip(self.before).is_none());
        let lapsed = phrase::list(lapsed.map(|scenario| shorten(&scenario.id, 200)));
        if !lapsed.is_empty() {
            check.details.push(format!("no longer applying: {lapsed}"));
        }
        check
    }
}
