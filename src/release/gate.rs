//! What a release must pass. Problems that other skills already had do not count against it.

use std::cell::LazyCell;
use std::collections::HashSet;

use serde::Serialize;

use super::Plan;
use crate::library::{Definition, Event, Library, View};
use crate::replay::{Replay, Status, Suite, Verdict};
use crate::report::phrase::{self, count, shorten};
use crate::report::{Error, Result, Severity};
use crate::search::Router;
use crate::{conflicts, diff, lint};

#[derive(Debug, Clone, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub passed: bool,
    /// What failed, or else what was checked.
    pub details: Vec<String>,
}

impl Check {
    pub fn new(name: &'static str, faults: Vec<String>, if_passed: impl Into<String>) -> Self {
        Self {
            name,
            passed: faults.is_empty(),
            details: if faults.is_empty() { vec![if_passed.into()] } else { faults },
        }
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Ruling {
    pub checks: Vec<Check>,
    #[serde(skip)]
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

/// The router of the stable view, which only a failure needs: to tell whether it is new.
type OldRouter<'a> = dyn Fn() -> Result<&'a Router> + 'a;

pub fn judge(library: &Library, plan: &Plan) -> Result<Ruling> {
    let (before, after) = (&library.stable(), &plan.view());
    let mut gate = Gate { library, plan, before, after, warnings: Vec::new() };
    let mut checks = vec![gate.lint()];
    // Whatever else was checked would be checked without the very skill in question.
    if plan.promotions.iter().all(|definition| definition.skill.is_some()) {
        let router = Router::new(library, after)?;
        let old_router = LazyCell::new(|| Router::new(library, before));
        let old_router = || old_router.as_ref().map_err(Clone::clone);
        if !plan.promotions.is_empty() {
            checks.extend([gate.tools()?, gate.version()]);
        }
        checks.extend((!plan.retirements.is_empty()).then(|| gate.callers()));
        checks.extend([gate.conflicts(&router, &old_router)?, gate.scenarios(&router, &old_router)?]);
        checks.extend(super::evidence::check(library, plan, &mut gate.warnings)?);
    }
    Ok(Ruling { checks, warnings: gate.warnings })
}

impl Gate<'_> {
    fn lint(&self) -> Check {
        let findings = self.plan.promotions.iter().flat_map(|it| lint::definition(self.library, it, self.after));
        let errors = findings.filter(|it| it.severity == Severity::Error && it.rule != "unmet-requirement");
        let mut faults: Vec<_> = errors.map(|it| format!("{}: {} [{}]", it.location, it.message, it.rule)).collect();
        let has_findings = !faults.is_empty();
        let gaps = self.after.gaps.iter().filter(|gap| !(has_findings && self.plan.promotes(&gap.name)));
        faults.extend(gaps.map(|gap| format!("{} cannot be read: {}", gap.name, gap.error)));
        Check::new("lint", faults, "no error")
    }

    fn tools(&self) -> Result<Check> {
        let Some(tools) = self.library.tools()? else {
            return Ok(Check::new("tools", Vec::new(), "not checked: there is no tools.json"));
        };
        let skills = self.plan.promotions.iter().filter_map(|definition| definition.skill.as_deref());
        let unmet =
            skills.flat_map(|skill| tools.unmet(skill).into_iter().map(|(_, why)| format!("{}: {why}", skill.label())));
        Ok(Check::new("tools", unmet.collect(), "every requirement is met"))
    }

    fn version(&self) -> Check {
        let faults = self.plan.promotions.iter().flat_map(|definition| self.understated_bump(definition));
        Check::new("version", faults.collect(), "the bump is large enough")
    }

    fn understated_bump(&self, definition: &Definition) -> Vec<String> {
        let when_retired = || {
            let version = self.library.releases(&definition.name)?.retired_version()?;
            self.library.definition(&definition.name, version).filter(|_| *version < definition.version)?.skill.as_ref()
        };
        let old = self.before.get(&definition.name).or_else(when_retired);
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
        if let Some(edited) = baseline.as_ref().ok().and_then(|it| self.library.edit_of(it)) {
            return vec![format!("{edited}, so the bump cannot be checked; restore it from git")];
        }
        let with_files = baseline.and_then(|it| diff::changes_with_files(it, definition));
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

    /// Canaries are live too, so their calls count.
    fn callers(&self) -> Check {
        let staying = self.library.names().filter(|name| !self.plan.retirements.contains(name));
        let canaries = staying.filter_map(|name| {
            let canary = self.library.releases(name)?.canary.as_ref()?;
            let is_replaced = self.after.get(name).is_some_and(|skill| skill.version >= canary.version);
            self.library.definition(name, &canary.version).filter(|_| !is_replaced)?.skill.as_ref()
        });
        let faults = self.after.skills().iter().chain(canaries).flat_map(|skill| {
            let calls = skill.all_steps().filter_map(|step| Some((step, step.callee()?)));
            let broken = calls.filter(|(_, callee)| self.plan.retirements.contains(callee));
            broken.map(|(step, callee)| {
                format!("{}: {} calls {callee}", skill.locate(&step.at.key("skill")), skill.label())
            })
        });
        Check::new("callers", faults.collect(), "no live skill calls what is retired")
    }

    fn conflicts(&self, router: &Router, old_router: &OldRouter) -> Result<Check> {
        let errors = |view, router| -> Result<Vec<_>> {
            let all = conflicts::find(self.library, view, router)?;
            Ok(all.into_iter().filter(|conflict| conflict.severity == Severity::Error).collect())
        };
        let mut new = errors(self.after, router)?;
        if !new.is_empty() {
            let old: HashSet<_> =
                errors(self.before, old_router()?)?.iter().map(conflicts::Conflict::identity).collect();
            new.retain(|conflict| !old.contains(&conflict.identity()));
        }
        let findings = new.iter().map(conflicts::Conflict::finding);
        Ok(Check::new("conflicts", findings.map(|it| format!("{} [{}]", it.message, it.rule)).collect(), "none is new"))
    }

    fn scenarios(&mut self, router: &Router, old_router: &OldRouter) -> Result<Check> {
        let suite = Suite::load(self.library, &[]);
        let report = Replay::new(self.after, router).run_all(&suite.scenarios, || {});
        let mut faults: Vec<_> = suite.errors.iter().map(Error::to_string).collect();
        let mut failed_before = 0;
        for verdict in report.with_status(Status::Failed) {
            if !self.is_own(verdict)
                && Replay::new(self.before, old_router()?).run(verdict.scenario).status == Status::Failed
            {
                failed_before += 1;
                continue;
            }
            faults.extend(describe(verdict, ""));
        }
        if faults.is_empty() {
            faults = self.broken_for_canaries(&suite)?;
        }
        let tested: HashSet<_> = report.scenarios.iter().filter_map(|verdict| verdict.skill).collect();
        for untested in self.plan.promotions.iter().filter(|definition| !tested.contains(definition.name.as_str())) {
            let warning = Error::new(format!("no scenario tests {}", untested.label()));
            self.warnings.push(warning.hint("add one, so that the gate can tell when the skill breaks"));
        }
        let mut check = Check::new("scenarios", faults, format!("{} passed", count(report.passed, "scenario")));
        if failed_before > 0 {
            check.details.push(format!("{} of other skills failed before too", count(failed_before, "scenario")));
        }
        let lapsed = report.with_status(Status::Skipped).filter(|it| it.scenario.reason_to_skip(self.before).is_none());
        let lapsed = phrase::list(lapsed.map(|verdict| shorten(verdict.id, 200)));
        check.details.extend((!lapsed.is_empty()).then(|| format!("no longer applying: {lapsed}")));
        Ok(check)
    }

    /// Sessions in a running canary get the release too, beside other versions than the stable ones.
    fn broken_for_canaries(&self, suite: &Suite) -> Result<Vec<String>> {
        let Ok(state) = self.plan.apply(&Event::default()) else { return Ok(Vec::new()) };
        let after = self.library.canaries_in(&state);
        if after.same_as(self.after) {
            return Ok(Vec::new());
        }
        let router = Router::new(self.library, &after)?;
        let report = Replay::new(&after, &router).run_all(&suite.scenarios, || {});
        if report.failed == 0 {
            return Ok(Vec::new());
        }
        let before = self.library.canaries_in(self.library.require_state()?);
        let old_router = Router::new(self.library, &before)?;
        let is_new = |it: &&Verdict| Replay::new(&before, &old_router).run(it.scenario).status != Status::Failed;
        let broken = report.with_status(Status::Failed).filter(is_new);
        Ok(broken.flat_map(|verdict| describe(verdict, "with the running canaries, ")).collect())
    }

    fn is_own(&self, verdict: &Verdict) -> bool {
        verdict
            .scenario
            .skill()
            .or(verdict.run.as_ref().and(verdict.skill))
            .is_some_and(|name| self.plan.promotes(name))
    }
}

fn describe(failed: &Verdict, setting: &str) -> [String; 2] {
    let why = failed.failures.first().map(|failure| failure.message.as_str()).unwrap_or_default();
    [format!("{} ({})", failed.id, failed.scenario.location()), format!("  {setting}{why}")]
}
