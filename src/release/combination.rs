//! The combinations of versions that sessions can be given, as few views as cover them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use semver::Version;

use super::contact::{self, SkillCallGraph, VersionSwap};
use crate::conflicts::Conflict;
use crate::library::{Library, View};
use crate::lint;
use crate::load::{Audience, Servable};
use crate::replay::{ExpectedRoute, Replay, ReplayReport, Scenario, ScenarioResult};
use crate::report::phrase::{self, count};
use crate::report::{Error, Finding, Result};
use crate::search::Router;
use crate::skill::Skill;

/// Every mix of this many canaries is 256 views.
const MOST_TOUCHING_CANARIES: usize = 8;
const MOST_VERSIONS_NAMED: usize = 8;

// The names of the views that others are based on.
const STABLE: &str = "stable";
pub const LATEST: &str = "latest";
pub const STABLE_AND_LATEST: &str = "stable and latest";

/// One view to try, and where it comes from.
pub struct Combination {
    pub view: View,
    /// With the skills that its profile never loads.
    whole: View,
    /// "stable", "latest" or "profile NAME".
    pub base: String,
    pub profile: Option<String>,
    /// The releases whose canaries it is in.
    pub canaries: Vec<String>,
    /// The canaries or drafts that it has in place of the base's versions.
    swapped_in: Vec<Arc<Skill>>,
    /// Its pins and fallbacks, by skill.
    remarks: Arc<BTreeMap<String, String>>,
    /// The ids of the scenarios that name no skill, and whose input is for a skill outside its profile.
    foreign: Arc<HashSet<String>>,
}

/// What the sessions of a library can be given.
#[derive(Default)]
pub struct LiveCombinations {
    /// The first is stable, with no profile and no canary.
    pub combinations: Vec<Combination>,
    /// Where there are too many to try them all.
    pub refusals: Vec<Error>,
    /// Versions that sessions should have, and that can't be tried because their released text is not here.
    pub lost: BTreeSet<(String, Version)>,
}

impl LiveCombinations {
    pub fn of(library: &Library, scenarios: &[Scenario]) -> Result<Self> {
        let servable = Servable::of(library)?;
        let everyone = servable.audience(None);
        let mut live = Self::default();
        live.add(library, None, &everyone, scenarios, HashSet::new())?;
        if library.config.profiles.is_empty() {
            return Ok(live);
        }
        let takers = takers(library, &everyone.current, scenarios)?;
        for (name, profile) in &library.config.profiles {
            let audience = servable.audience(Some(profile));
            let mut foreign = HashSet::new();
            for (id, taker) in &takers {
                if taker.as_ref().is_none_or(|skill| audience.outside.contains(skill)) {
                    foreign.insert(id.clone());
                }
            }
            live.add(library, Some(name), &audience, scenarios, foreign)?;
        }
        Ok(live)
    }

    fn add(
        &mut self,
        library: &Library,
        profile: Option<&str>,
        audience: &Audience,
        scenarios: &[Scenario],
        foreign: HashSet<String>,
    ) -> Result<()> {
        let skills = || audience.current.skills().iter().chain(audience.canaries.values().flatten());
        let own = skills().map(|skill| skill.name.as_str()).filter(|name| !audience.outside.contains(*name));
        let loadable = SkillCallGraph::of(skills()).reach(own);
        let running =
            audience.canaries.iter().filter(|(_, skills)| skills.iter().any(|skill| loadable.contains(&*skill.name)));
        let (keys, changes): (Vec<&String>, Vec<VersionSwap>) =
            running.map(|(key, skills)| (key, skills.clone())).unzip();

        let offered = |view: &View| view.without(&audience.outside);
        let mut lanes = contact::lanes(library, &audience.current, &changes, scenarios, offered)?;
        if lanes.iter().any(|&lane| lane >= MOST_TOUCHING_CANARIES) {
            self.refusals.push(too_many_canaries(profile, &changes, &lanes));
            lanes.fill(0);
        }

        let remarks = Arc::new(audience.remarks.clone());
        let foreign = Arc::new(foreign);
        for mix in mixes(&lanes) {
            let canaries = mix.into_iter().map(|number| keys[number].clone()).collect();
            let combination = Combination::served(profile, audience, canaries);
            self.combinations.push(Combination { remarks: remarks.clone(), foreign: foreign.clone(), ..combination });
        }
        self.lost.extend(audience.lost.iter().cloned());
        Ok(())
    }
}

/// For each scenario that expects a flow without naming one skill: its id, and the skill that takes its input.
fn takers(library: &Library, view: &View, scenarios: &[Scenario]) -> Result<Vec<(String, Option<String>)>> {
    let is_open = |scenario: &&Scenario| {
        matches!(scenario.route, ExpectedRoute::Anywhere | ExpectedRoute::NotTo(_) | ExpectedRoute::ToAnyOf(_))
            && scenario.expect.concerns_the_flow()
    };
    let open: Vec<_> = scenarios.iter().filter(is_open).collect();
    if open.is_empty() {
        return Ok(Vec::new());
    }
    let router = Router::new(library, view)?;
    let replay = Replay::new(view, &router);
    let mut takers = Vec::new();
    for scenario in open {
        let (taker, _) = replay.route(scenario);
        takers.push((scenario.id.clone(), taker.map(|skill| skill.name.clone())));
    }
    Ok(takers)
}

fn too_many_canaries(profile: Option<&str>, changes: &[VersionSwap], lanes: &[usize]) -> Error {
    let excess = changes.iter().zip(lanes).filter(|(_, lane)| **lane >= MOST_TOUCHING_CANARIES);
    let excess = phrase::list(excess.flat_map(|(skills, _)| skills).map(|skill| skill.label()));
    let place = profile.map(|name| format!(" in profile {name}")).unwrap_or_default();
    Error::new(format!(
        "the canaries that touch each other{place} pass the limit of {MOST_TOUCHING_CANARIES} at {excess}, \
         so not every mix can be tried"
    ))
    .hint("promote or roll back some, or release them together as one canary")
}

/// The sets of canaries to try, the smallest first.
fn mixes(lanes: &[usize]) -> Vec<Vec<usize>> {
    let canaries = || 0..lanes.len();
    let has_bit = |number: usize, bit: usize| (number >> bit) & 1 == 1;
    let mut mixes = BTreeSet::<Vec<usize>>::new();

    // Every mix of the lanes.
    for lanes_on in 0..1_usize << contact::lane_count(lanes) {
        mixes.insert(canaries().filter(|&canary| has_bit(lanes_on, lanes[canary])).collect());
    }
    // Two skills can affect each other without meeting, as when they share a tool. So each of any two canaries is also
    // tried without the other. Any two numbers differ in some bit, so a split by each bit does that.
    for bit in 0..lanes.len().next_power_of_two().ilog2() as usize {
        let (with_bit, without_bit) = canaries().partition(|&canary| has_bit(canary, bit));
        mixes.insert(with_bit);
        mixes.insert(without_bit);
    }

    let mut mixes: Vec<_> = mixes.into_iter().collect();
    mixes.sort_by_key(Vec::len);
    mixes
}

impl Combination {
    /// What a session gets if it belongs to this audience and is in these canaries.
    pub fn served(profile: Option<&str>, audience: &Audience, canaries: Vec<String>) -> Self {
        let swapped_in = canaries.iter().filter_map(|key| audience.canaries.get(key)).flatten().cloned().collect();
        let base = match profile {
            Some(name) => format!("profile {name}"),
            None => STABLE.into(),
        };
        let all = Self::of(base, &audience.current, swapped_in);
        Self { view: all.whole.without(&audience.outside), profile: profile.map(String::from), canaries, ..all }
    }

    pub fn of(base: String, view: &View, swapped_in: Vec<Arc<Skill>>) -> Self {
        let mut view = view.clone();
        for skill in &swapped_in {
            view.insert(Arc::clone(skill));
        }
        Self {
            whole: view.clone(),
            view,
            base,
            profile: None,
            canaries: Vec::new(),
            swapped_in,
            remarks: Arc::default(),
            foreign: Arc::default(),
        }
    }

    pub fn name(&self) -> String {
        self.name_with(self.swapped_in.iter().map(|skill| skill.label()).collect())
    }

    /// Its name with only the versions that bear on these skills.
    pub fn name_for<'a>(&'a self, skills: impl IntoIterator<Item = &'a str>) -> String {
        let persistent = self.view.persistent().into_iter().map(|skill| &*skill.name);
        let reach = self.view.reach(skills.into_iter().chain(persistent));
        let swapped = |name: &str| self.swapped_in.iter().find(|skill| skill.name == name).map(|skill| skill.label());
        let versions: Vec<_> =
            reach.into_iter().filter_map(|name| swapped(name).or_else(|| self.remarks.get(name).cloned())).collect();
        if versions.is_empty() { self.name() } else { self.name_with(versions) }
    }

    pub fn name_for_verdict(&self, verdict: &ScenarioResult) -> String {
        self.name_for(verdict.scenario.named_skills().chain(verdict.skill))
    }

    pub fn name_for_conflict(&self, conflict: &Conflict) -> String {
        self.name_for(conflict.skills.iter().map(String::as_str))
    }

    fn name_with(&self, versions: Vec<String>) -> String {
        let shown = phrase::list(versions.iter().take(MOST_VERSIONS_NAMED));
        match versions.len() {
            0 => self.base.clone(),
            1..=MOST_VERSIONS_NAMED => format!("{} with {shown}", self.base),
            all => format!("{} with {shown} and {}", self.base, count(all - MOST_VERSIONS_NAMED, "other")),
        }
    }

    /// `done` is called after each scenario.
    pub fn replay<'a>(
        &'a self,
        router: &Router,
        scenarios: &'a [Scenario],
        done: impl Fn() + Sync,
    ) -> ReplayReport<'a> {
        let mut verdicts = Replay::new(&self.view, router).run_all(scenarios, done).scenarios;
        for verdict in verdicts.iter_mut().filter(|verdict| self.foreign.contains(verdict.id)) {
            *verdict = ScenarioResult::skipped(verdict.scenario, "its input is for a skill outside the profile".into());
        }
        ReplayReport::of(verdicts)
    }

    /// The lint errors in the calls between its skills, each with the caller.
    pub fn broken_calls(&self, library: &Library) -> Vec<(&Skill, Finding)> {
        let mut errors = Vec::new();
        for caller in self.view.skills().iter().filter(|skill| skill.callees().next().is_some()) {
            for error in lint::calls(library, caller, &self.whole) {
                errors.push((caller.as_ref(), error));
            }
        }
        errors
    }
}

/// Says where a fault is, unless that is plain stable.
pub fn placed(combination: &str, fault: &str) -> String {
    match combination {
        STABLE | STABLE_AND_LATEST => fault.into(),
        _ => format!("in {combination}, {fault}"),
    }
}

#[cfg(test)]
mod tests {
    use super::mixes;

    #[test]
    fn canaries_that_never_meet_take_few_mixes_and_every_two_are_tried_in_all_four_ways() {
        let mixes = mixes(&[0; 40]);
        assert_eq!(mixes.len(), 14);
        for (a, b) in (0..40).flat_map(|a| (0..a).map(move |b| (a, b))) {
            for wanted in [[false, false], [false, true], [true, false], [true, true]] {
                assert!(mixes.iter().any(|mix| [mix.contains(&a), mix.contains(&b)] == wanted), "{a} and {b}");
            }
        }
    }
}
