//! Which skills a message needs.

use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::json;

use crate::library::View;
use crate::search::Ranking;
use crate::skill::Skill;

pub const MAX_TRIGGERED: usize = 3;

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

impl Serialize for Loaded {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        json!({"skill": self.skill.name, "version": self.skill.version, "reason": self.reason.word()})
            .serialize(serializer)
    }
}

/// The persistent skills, then the first three triggered, then the skills that those call.
pub fn choose(view: &View, ranking: &Ranking) -> Vec<Loaded> {
    let persistent = view.skills().iter().filter(|skill| skill.persistent);
    let persistent = persistent.map(|skill| Loaded { skill: Arc::clone(skill), reason: Reason::Persistent });
    let triggered = ranking.hits.iter().filter(|hit| hit.triggered).take(MAX_TRIGGERED);
    let triggered = triggered
        .map(|hit| Loaded { skill: Arc::clone(&hit.skill), reason: Reason::triggered(hit.keyword.as_deref()) });
    with_callees(persistent.chain(triggered).collect(), |name| view.get(name).cloned())
}

/// The persistent skills, this one, and the skills that those call.
pub fn choose_named(view: &View, named: Option<&Arc<Skill>>) -> Vec<Loaded> {
    let persistent = view.skills().iter().filter(|skill| skill.persistent).map(|skill| (skill, Reason::Persistent));
    let all = persistent.chain(named.map(|skill| (skill, Reason::Requested)));
    let loaded = all.map(|(skill, reason)| Loaded { skill: Arc::clone(skill), reason });
    with_callees(loaded.collect(), |name| view.get(name).cloned())
}

/// A model cannot follow a `skill_call` to a skill that it has not seen.
pub(super) fn with_callees(mut loaded: Vec<Loaded>, find: impl Fn(&str) -> Option<Arc<Skill>>) -> Vec<Loaded> {
    let mut seen = HashSet::new();
    loaded.retain(|it| seen.insert(it.skill.name.clone()));
    let mut next = 0;
    while let Some(caller) = loaded.get(next).map(|it| Arc::clone(&it.skill)) {
        let callees = caller.callees().filter(|name| seen.insert(name.to_string())).filter_map(&find);
        loaded.extend(callees.map(|skill| Loaded { skill, reason: Reason::Called }));
        next += 1;
    }
    loaded
}
