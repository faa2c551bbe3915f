//! What a release would break, in any combination that a session could then be given.

use std::cell::{LazyCell, OnceCell};
use std::collections::HashSet;

use indexmap::IndexMap;

use super::Plan;
use super::combination::{Combination, LiveCombinations, placed};
use super::contact::SkillCallGraph;
use crate::conflicts::{self, Conflict, ConflictKind};
use crate::library::{Library, View};
use crate::load::Servable;
use crate::replay::{Replay, Scenario, ScenarioResult, ScenarioStatus};
use crate::report::{Error, Finding, Result, Severity};
use crate::search::Router;
use crate::skill::Skill;

/// Each fault is kept once, from the simplest combination that has it.
#[derive(Default)]
pub(super) struct Regressions {
    /// By the place and the rule.
    pub calls: IndexMap<(String, &'static str), String>,
    /// By the place of the call.
    pub calls_of_retired: IndexMap<String, String>,
    pub conflicts: IndexMap<(ConflictKind, [String; 2]), String>,
    /// Two lines for each scenario, by its id.
    pub scenarios: IndexMap<String, [String; 2]>,
    /// Why some combinations could not be tried.
    pub untried: Vec<String>,
    pub warnings: Vec<Error>,
    /// Ids of scenarios.
    pub passed: HashSet<String>,
    pub failed_before: HashSet<String>,
    /// The labels of the versions that took some scenario's input.
    pub tested: HashSet<String>,
}

/// `after` is the library once the plan is carried out.
pub(super) fn find(library: &Library, after: &Library, plan: &Plan, scenarios: &[Scenario]) -> Result<Regressions> {
    let live = LiveCombinations::of(after, scenarios)?;
    let mut found = Regressions::default();
    for refusal in &live.refusals {
        found.untried.push(format!("{}; {}", refusal.message, refusal.hint.as_deref().unwrap_or_default()));
    }
    found.note_lost(after, plan, &live);
    let servable = LazyCell::new(|| Servable::of(library));
    for combination in &live.combinations {
        let earlier = || Ok(counterpart(library, servable.as_ref().map_err(Clone::clone)?, plan, combination));
        let before = Counterpart { library, make: &earlier, combination: OnceCell::new(), router: OnceCell::new() };
        let router = Router::new(after, &combination.view)?;
        found.add_calls(after, plan, combination, &before)?;
        found.add_conflicts(combination, &router, &before)?;
        found.add_scenarios(plan, combination, &router, scenarios, &before)?;
    }
    Ok(found)
}

/// What the same sessions have today. A canary that the plan moves is left out, so that its faults count as new.
fn counterpart(library: &Library, servable: &Servable, plan: &Plan, combination: &Combination) -> Combination {
    let profile = combination.profile.as_deref();
    let audience = servable.audience(profile.and_then(|name| library.config.profiles.get(name)));
    let stays = |key: &&String| {
        audience.canaries.get(*key).is_some_and(|skills| !skills.iter().any(|skill| plan.releases(skill)))
    };
    Combination::served(profile, &audience, combination.canaries.iter().filter(stays).cloned().collect())
}

/// What a combination's sessions have today. It is built only when there is a fault, to tell whether that is new.
struct Counterpart<'a> {
    library: &'a Library,
    make: &'a dyn Fn() -> Result<Combination>,
    combination: OnceCell<Result<Combination>>,
    router: OnceCell<Result<Router>>,
}

impl Counterpart<'_> {
    fn combination(&self) -> Result<&Combination> {
        self.combination.get_or_init(self.make).as_ref().map_err(Clone::clone)
    }

    fn view_and_router(&self) -> Result<(&View, &Router)> {
        let view = &self.combination()?.view;
        Ok((view, self.router.get_or_init(|| Router::new(self.library, view)).as_ref().map_err(Clone::clone)?))
    }
}

impl Regressions {
    /// Sessions elsewhere may still have the original of an edited release. With no copy of it here, a plan that
    /// touches it can't be tested.
    fn note_lost(&mut self, after: &Library, plan: &Plan, live: &LiveCombinations) {
        if live.lost.is_empty() {
            return;
        }
        let released = after.definitions().filter(|definition| after.may_be_pinned(definition));
        let graph = SkillCallGraph::of(released.flat_map(|definition| &definition.skill));
        let runs = after.names().map(|name| graph.reach([name]));
        let changed = runs.filter(|run| run.iter().any(|name| plan.promotes(name) || plan.retirements.contains(name)));
        let touched: HashSet<_> = changed.flatten().collect();
        for (name, version) in &live.lost {
            let fault = format!("{name}@{version} is not as it was released, and there is no copy to test with");
            if touched.contains(name.as_str()) {
                self.untried.push(format!("{fault}; restore it from git"))
            } else {
                self.warnings.push(Error::new(fault).hint("restore it from git"))
            }
        }
    }

    fn add_calls(
        &mut self,
        after: &Library,
        plan: &Plan,
        combination: &Combination,
        before: &Counterpart,
    ) -> Result<()> {
        let is_retired = |name: &str| plan.retirements.contains(name);
        for skill in combination.view.skills() {
            for step in skill.all_steps() {
                let Some(callee) = step.callee().filter(|callee| is_retired(callee)) else { continue };
                let at = skill.locate(&step.at.key("skill")).to_string();
                let fault = placed(&combination.name_for([&*skill.name]), &format!("{} calls {callee}", skill.label()));
                self.calls_of_retired.entry(at.clone()).or_insert(format!("{at}: {fault}"));
            }
        }
        let mut broken = combination.broken_calls(after);
        broken.retain(|(caller, _)| !caller.callees().any(is_retired));
        if broken.is_empty() {
            return Ok(());
        }
        let identity = |finding: &Finding| (finding.location.to_string(), finding.rule);
        let old = before.combination()?.broken_calls(before.library);
        let old: HashSet<_> = old.iter().map(|(_, finding)| identity(finding)).collect();
        for (caller, finding) in broken.iter().filter(|(_, finding)| !old.contains(&identity(finding))) {
            let fault = placed(&combination.name_for([&*caller.name]), &finding.message);
            self.calls.entry(identity(finding)).or_insert(format!("{}: {fault} [{}]", finding.location, finding.rule));
        }
        Ok(())
    }

    fn add_conflicts(&mut self, combination: &Combination, router: &Router, before: &Counterpart) -> Result<()> {
        let errors = |view: &View, router: &Router| -> Result<Vec<_>> {
            let all = conflicts::find(before.library, view, router)?;
            Ok(all.into_iter().filter(|conflict| conflict.severity == Severity::Error).collect())
        };
        let mut found = errors(&combination.view, router)?;
        found.retain(|conflict| !self.conflicts.contains_key(&conflict.identity()));
        if found.is_empty() {
            return Ok(());
        }
        let (old_view, old_router) = before.view_and_router()?;
        let old: HashSet<_> = errors(old_view, old_router)?.iter().map(Conflict::identity).collect();
        for conflict in found.iter().filter(|conflict| !old.contains(&conflict.identity())) {
            let fault = placed(&combination.name_for_conflict(conflict), &conflict.message);
            self.conflicts.insert(conflict.identity(), format!("{fault} [{}]", conflict.kind.name()));
        }
        Ok(())
    }

    fn add_scenarios(
        &mut self,
        plan: &Plan,
        combination: &Combination,
        router: &Router,
        scenarios: &[Scenario],
        before: &Counterpart,
    ) -> Result<()> {
        let report = combination.replay(router, scenarios, || {});
        let takers = report.scenarios.iter().filter_map(|verdict| combination.view.find(verdict.skill?));
        self.tested.extend(takers.filter(|skill| plan.releases(skill)).map(Skill::label));
        self.passed.extend(report.with_status(ScenarioStatus::Passed).map(|verdict| verdict.id.to_string()));
        let mut failed: Vec<_> = report.with_status(ScenarioStatus::Failed).collect();
        failed.retain(|verdict| !self.scenarios.contains_key(verdict.id));
        if failed.is_empty() {
            return Ok(());
        }
        let (old_view, old_router) = before.view_and_router()?;
        let old_replay = Replay::new(old_view, old_router);
        for verdict in failed {
            if !is_own(plan, &combination.view, verdict)
                && old_replay.run(verdict.scenario).status == ScenarioStatus::Failed
            {
                self.failed_before.insert(verdict.id.into());
                continue;
            }
            let why = verdict.failures.first().map(|failure| failure.message.as_str()).unwrap_or_default();
            let why = placed(&combination.name_for_verdict(verdict), why);
            let lines = [format!("{} ({})", verdict.id, verdict.scenario.location()), format!("  {why}")];
            self.scenarios.insert(verdict.id.into(), lines);
        }
        Ok(())
    }
}

/// Whether the scenario is that of a version being released.
fn is_own(plan: &Plan, view: &View, verdict: &ScenarioResult) -> bool {
    let mut wanted = verdict.scenario.route.wanted().iter().map(String::as_str);
    let wanted_and_promoted = wanted.find(|name| plan.promotes(name));
    let skill_that_ran = if verdict.run.is_some() { verdict.skill } else { None };
    let owner = verdict.scenario.skill().or(wanted_and_promoted).or(skill_that_ran);
    owner.and_then(|name| view.find(name)).is_some_and(|skill| plan.releases(skill))
}
