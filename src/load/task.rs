//! The skills that stay with a conversation until its task ends.

use std::collections::BTreeSet;
use std::time::SystemTime;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::catalog::Lineup;
use super::loaded::{FindSkill, LoadReason, Loaded};
use crate::skill::Skill;

pub(super) const MAX_TRIGGERED: usize = 3;

#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Task {
    /// The message that began it.
    pub input: Option<String>,
    pub began: Option<SystemTime>,
    /// The task's first skill, then the others, most recently triggered first. Each has the reason that it joined.
    pub skills: Vec<(String, LoadReason)>,
    /// The versions whose text the agent was given.
    pub given: Lineup,
    /// The skills in `given` whose text the agent has since lost.
    #[serde(default)]
    pub lost: BTreeSet<String>,
}

impl Task {
    pub(super) fn has_skill(&self, name: &str) -> bool {
        self.skills.iter().any(|(member, _)| member == name)
    }

    pub(super) fn has_text_of(&self, skill: &Skill) -> bool {
        self.given.get(&skill.name) == Some(&skill.version) && !self.lost.contains(&skill.name)
    }

    /// Adds skills to the task, and gives all that it now has, the joining ones first.
    /// When there are too many, the one triggered longest ago leaves. The task's first skill always stays.
    pub(super) fn join(&mut self, joining: &[(&str, LoadReason)], find: FindSkill) -> Vec<Loaded> {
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
            // The skill may have joined before it was made manual-only.
            let is_asked_for = reason == LoadReason::Requested || joining.contains(&(name, LoadReason::Requested));
            is_asked_for.then_some((skill, LoadReason::Requested))
        });
        let mut skills = Vec::new();
        for (skill, first_reason) in readable.take(MAX_TRIGGERED) {
            if !skill.persistent {
                self.skills.push((skill.name.clone(), first_reason));
            }
            let reason = match joining.iter().find(|(name, _)| *name == skill.name) {
                Some(&(_, reason)) => reason,
                None => LoadReason::Session,
            };
            skills.push(Loaded { skill, reason });
        }

        let place_among_joining = |loaded: &Loaded| joining.iter().position(|(name, _)| *name == loaded.skill.name);
        skills.sort_by_key(|loaded| place_among_joining(loaded).unwrap_or(usize::MAX));
        skills
    }
}
