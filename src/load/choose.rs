//! Which skills a message needs.

use std::collections::HashSet;
use std::sync::Arc;

use super::loaded::{FindSkill, LoadReason, Loaded};
use super::task::Task;
use crate::library::View;
use crate::search::Ranking;
use crate::skill::Skill;

/// How many of the best matches of a message are looked at.
pub const RANKED: usize = 5;

/// What a session's first message loads. `view` holds the versions that the session is served.
pub fn choose(view: &View, ranking: &Ranking) -> Vec<Loaded> {
    let triggered = ranking.hits.iter().filter(|hit| hit.triggered);
    let joining: Vec<_> =
        triggered.map(|hit| (&*hit.skill.name, LoadReason::triggered(hit.keyword.as_deref()))).collect();
    begin_task(view, |find| Task::default().join(&joining, find))
}

/// The persistent skills, this one, and the skills that those call.
pub fn choose_named(view: &View, named: Option<&Arc<Skill>>) -> Vec<Loaded> {
    let requested = named.map(|skill| Loaded { skill: Arc::clone(skill), reason: LoadReason::Requested });
    begin_task(view, |_| Vec::from_iter(requested))
}

fn begin_task(view: &View, members: impl FnOnce(FindSkill) -> Vec<Loaded>) -> Vec<Loaded> {
    let find = |name: &str| view.get(name).cloned();
    let mut loaded = persistent(view.persistent().into_iter().map(|skill| skill.name.as_str()), &find);
    loaded.extend(members(&find));
    with_callees(loaded, find)
}

pub(super) fn persistent<'a>(names: impl IntoIterator<Item = &'a str>, find: FindSkill) -> Vec<Loaded> {
    let skills = names.into_iter().filter_map(find).filter(|skill| !skill.manual);
    skills.map(|skill| Loaded { skill, reason: LoadReason::Persistent }).collect()
}

/// Adds the skills that these call, since a model cannot follow a `skill_call` to a skill that it has not seen.
/// A call does not start a manual-only skill.
pub(super) fn with_callees(mut loaded: Vec<Loaded>, find: impl Fn(&str) -> Option<Arc<Skill>>) -> Vec<Loaded> {
    let mut seen = HashSet::new();
    loaded.retain(|member| seen.insert(member.skill.name.clone()));
    let mut next = 0;
    while let Some(caller) = loaded.get(next).map(|member| Arc::clone(&member.skill)) {
        let callees = caller.callees().filter(|name| seen.insert(name.to_string())).filter_map(&find);
        loaded.extend(callees.filter(|skill| !skill.manual).map(|skill| Loaded { skill, reason: LoadReason::Called }));
        next += 1;
    }
    loaded
}
