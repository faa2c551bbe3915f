//! Which changes of version touch each other, so that those that don't can be tried at the same time.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use crate::library::{Library, View};
use crate::load::RANKED;
use crate::replay::Scenario;
use crate::report::Result;
use crate::search::Router;
use crate::skill::Skill;

/// A skill that scores this little below the threshold is a rival too: other versions beside it may lift it over.
const NEAR_MISS: f64 = 0.1;

/// Versions that take the place of others all together: one canary, or one draft.
pub type VersionSwap = Vec<Arc<Skill>>;

/// Who calls whom, in any of some versions.
#[derive(Default)]
pub struct SkillCallGraph<'a> {
    callees: HashMap<&'a str, BTreeSet<&'a str>>,
    persistent: BTreeSet<&'a str>,
}

impl<'a> SkillCallGraph<'a> {
    pub fn of(skills: impl IntoIterator<Item = &'a Arc<Skill>>) -> Self {
        let mut graph = Self::default();
        for skill in skills {
            graph.callees.entry(&skill.name).or_default().extend(skill.callees());
            if skill.persistent {
                graph.persistent.insert(&skill.name);
            }
        }
        graph
    }

    /// The skills that can take part in a run: the named ones, the persistent ones, and all that these call.
    pub fn reach<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> HashSet<&'n str>
    where
        'a: 'n,
    {
        let mut waiting: Vec<&'n str> = names.into_iter().collect();
        waiting.extend(self.persistent.iter().copied());
        let mut reached = HashSet::new();
        while let Some(name) = waiting.pop() {
            if reached.insert(name) {
                waiting.extend(self.callees.get(name).into_iter().flatten().copied());
            }
        }
        reached
    }
}

/// A number for each change, counted from 0, such that changes that touch have different ones.
///
/// Changes touch when one run can reach both, or one message can go to skills that reach both. `offered` narrows a
/// view to what the sessions in question are given.
pub fn lanes(
    library: &Library,
    base: &View,
    changes: &[VersionSwap],
    scenarios: &[Scenario],
    offered: impl Fn(&View) -> View,
) -> Result<Vec<usize>> {
    if changes.len() < 2 {
        return Ok(vec![0; changes.len()]);
    }
    let mut changes_of = HashMap::<&str, Vec<usize>>::new();
    for (number, change) in changes.iter().enumerate() {
        for skill in change {
            changes_of.entry(&skill.name).or_default().push(number);
        }
    }
    let skills = || base.skills().iter().chain(changes.iter().flatten());
    let graph = SkillCallGraph::of(skills());
    let reached = |names: &[&str]| -> BTreeSet<usize> {
        let reach = graph.reach(names.iter().copied());
        reach.into_iter().filter_map(|name| changes_of.get(name)).flatten().copied().collect()
    };

    let mut encounters: Vec<_> = scenarios.iter().map(Encounter::of_scenario).collect();
    encounters.extend(skills().map(|skill| Encounter::of_follow_ups(skill)));
    let affected = skills().filter(|skill| !skill.persistent && !reached(&[skill.name.as_str()]).is_empty());
    encounters.extend(affected.flat_map(|skill| Encounter::of_triggers(skill)));

    // For each encounter, the changes that can take part in it.
    let mut meetings: Vec<_> = encounters.par_iter().map(|encounter| reached(&encounter.skills)).collect();
    let floor = library.config.search.threshold - NEAR_MISS;
    for view in views_with_every_version(base, changes) {
        let router = Router::new(library, &offered(&view))?;
        let as_host = if encounters.iter().any(|encounter| encounter.as_host) { router.as_host()? } else { &router };
        meetings.par_iter_mut().zip(&encounters).for_each(|(meeting, encounter)| {
            let router = if encounter.as_host { as_host } else { &router };
            // A message that can't be ranked fails its scenario in every view.
            let Some(ranking) = encounter.message.and_then(|message| router.rank(message, RANKED).ok()) else { return };
            let rivals = ranking.hits.iter().filter(|hit| hit.triggered || hit.score >= floor);
            meeting.extend(reached(&rivals.map(|hit| hit.skill.name.as_str()).collect::<Vec<_>>()));
        });
    }
    Ok(keep_apart(changes.len(), &meetings))
}

pub fn lane_count(lanes: &[usize]) -> usize {
    lanes.iter().max().map_or(0, |highest| highest + 1)
}

/// Something that brings skills together: those named, and the rivals for the message.
struct Encounter<'a> {
    skills: Vec<&'a str>,
    message: Option<&'a str>,
    /// Whether the message is routed by what a host lists.
    as_host: bool,
}

impl<'a> Encounter<'a> {
    fn of_scenario(scenario: &'a Scenario) -> Self {
        Self {
            skills: scenario.named_skills().collect(),
            message: scenario.input.as_deref(),
            as_host: scenario.as_host,
        }
    }

    fn of_follow_ups(skill: &'a Skill) -> Self {
        let names = std::iter::once(&skill.name).chain(&skill.next_skills);
        Self { skills: names.map(String::as_str).collect(), message: None, as_host: false }
    }

    fn of_triggers(skill: &'a Skill) -> impl Iterator<Item = Self> {
        let texts = skill.triggers.keywords.iter().chain(&skill.triggers.examples).chain([&skill.description]);
        texts.map(|text| Self { skills: vec![skill.name.as_str()], message: Some(text.as_str()), as_host: false })
    }
}

/// The base, then the base with each skill's first other version, with its second, and so on.
fn views_with_every_version(base: &View, changes: &[VersionSwap]) -> Vec<View> {
    let mut views = vec![base.clone()];
    let mut placed = HashMap::<&str, usize>::new();
    for skill in changes.iter().flatten() {
        let position = placed.entry(&skill.name).or_default();
        *position += 1;
        if views.len() == *position {
            views.push(base.clone());
        }
        views[*position].insert(Arc::clone(skill));
    }
    views
}

/// Gives each change the lowest lane that nothing it meets has taken.
fn keep_apart(changes: usize, meetings: &[BTreeSet<usize>]) -> Vec<usize> {
    let mut attended = vec![Vec::new(); changes];
    for (number, meeting) in meetings.iter().enumerate().filter(|(_, meeting)| meeting.len() > 1) {
        for &change in meeting {
            attended[change].push(number);
        }
    }

    let mut taken = HashSet::new();
    let mut lanes = Vec::with_capacity(changes);
    for own_meetings in &attended {
        let is_free = |lane: usize| own_meetings.iter().all(|&meeting| !taken.contains(&(meeting, lane)));
        let lane = (0..changes).find(|&lane| is_free(lane)).unwrap_or_default();
        taken.extend(own_meetings.iter().map(|&meeting| (meeting, lane)));
        lanes.push(lane);
    }
    lanes
}
