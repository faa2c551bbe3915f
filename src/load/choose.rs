//! Which skills a message needs.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::session::Task;
use crate::library::View;
use crate::search::Ranking;
use crate::skill::Skill;

pub(super) const MAX_TRIGGERED: usize = 3;
/// How many of the best matches of a message are looked at.
pub const RANKED: usize = 5;

#[derive(Debug, Clone)]
pub struct Loaded {
    pub skill: Arc<Skill>,
    pub reason: Reason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reason {
    Persistent,
    /// One of its keywords is in the message.
    Keyword,
    /// Its score reached its threshold.
    Score,
    /// An earlier message of the task triggered it.
    Session,
    /// The agent asked for it by name.
    Requested,
    /// A step of another loaded skill runs it.
    Called,
}

impl Reason {
    pub(super) fn triggered(keyword: Option<&str>) -> Self {
        if keyword.is_some() { Self::Keyword } else { Self::Score }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Persistent => "persistent",
            Self::Keyword => "keyword",
            Self::Score => "score",
            Self::Session => "session",
            Self::Requested => "requested",
            Self::Called => "called",
        }
    }
}

/// What a session's first message loads, where the view is what the session is served.
pub fn choose(view: &View, ranking: &Ranking) -> Vec<Loaded> {
    let triggered = ranking.hits.iter().filter(|hit| hit.triggered);
    let joining: Vec<_> = triggered.map(|hit| (&*hit.skill.name, Reason::triggered(hit.keyword.as_deref()))).collect();
    begin_task(view, |find| Task::default().join(&joining, find))
}

/// The persistent skills, this one, and the skills that those call.
pub fn choose_named(view: &View, named: Option<&Arc<Skill>>) -> Vec<Loaded> {
    let requested = named.map(|skill| Loaded { skill: Arc::clone(skill), reason: Reason::Requested });
    begin_task(view, |_| Vec::from_iter(requested))
}

type Find<'a> = &'a dyn Fn(&str) -> Option<Arc<Skill>>;

fn begin_task(view: &View, members: impl FnOnce(Find) -> Vec<Loaded>) -> Vec<Loaded> {
    let find = |name: &str| view.get(name).cloned();
    let mut loaded = persistent(view.persistent().into_iter().map(|skill| skill.name.as_str()), &find);
    loaded.extend(members(&find));
    with_callees(loaded, find)
}

pub(super) fn persistent<'a>(names: impl IntoIterator<Item = &'a str>, find: Find) -> Vec<Loaded> {
    let skills = names.into_iter().filter_map(find).filter(|skill| !skill.manual);
    skills.map(|skill| Loaded { skill, reason: Reason::Persistent }).collect()
}

impl Task {
    /// Its skills once these have joined. Those triggered longest ago make room, but not the one that began it.
    pub(super) fn join(&mut self, joining: &[(&str, Reason)], find: Find) -> Vec<Loaded> {
        let earlier = std::mem::take(&mut self.skills);
        let earlier: Vec<_> = earlier.iter().map(|(name, reason)| (name.as_str(), *reason)).collect();
        let mut members = IndexMap::new();
        for &(name, reason) in earlier.first().into_iter().chain(joining).chain(&earlier) {
            members.entry(name).or_insert(reason);
        }
        let readable = members.into_iter().filter_map(|(name, reason)| {
            let skill = find(name)?;
            if !skill.manual {
                return Some((skill, reason));
            }
            // It may have joined before its switch was set.
            let is_asked_for = reason == Reason::Requested || joining.contains(&(name, Reason::Requested));
            is_asked_for.then_some((skill, Reason::Requested))
        });
        let mut skills = Vec::new();
        for (skill, first_reason) in readable.take(MAX_TRIGGERED) {
            if !skill.persistent {
                self.skills.push((skill.name.clone(), first_reason));
            }
            let reason = joining.iter().find(|(name, _)| *name == skill.name).map_or(Reason::Session, |it| it.1);
            skills.push(Loaded { skill, reason });
        }
        skills.sort_by_key(|it| joining.iter().position(|(name, _)| *name == it.skill.name).unwrap_or(usize::MAX));
        skills
    }
}

/// A model cannot follow a `skill_call` to a skill that it has not seen. A call does not start a manual-only one.
pub(super) fn with_callees(mut loaded: Vec<Loaded>, find: impl Fn(&str) -> Option<Arc<Skill>>) -> Vec<Loaded> {
    let mut seen = HashSet::new();
    loaded.retain(|it| seen.insert(it.skill.name.clone()));
    let mut next = 0;
    while let Some(caller) = loaded.get(next).map(|it| Arc::clone(&it.skill)) {
        let callees = caller.callees().filter(|name| seen.insert(name.to_string())).filter_map(&find);
        loaded.extend(callees.filter(|skill| !skill.manual).map(|skill| Loaded { skill, reason: Reason::Called }));
        next += 1;
    }
    loaded
}
