//! A skill that an agent is given, and why.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::skill::Skill;

/// Looks up a skill by name. It gives nothing for one that cannot be served.
pub(super) type FindSkill<'a> = &'a dyn Fn(&str) -> Option<Arc<Skill>>;

#[derive(Debug, Clone)]
pub struct Loaded {
    pub skill: Arc<Skill>,
    pub reason: LoadReason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum LoadReason {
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

impl LoadReason {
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
