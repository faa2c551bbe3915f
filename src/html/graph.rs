//! Who calls whom, and who is confused with whom.

use std::collections::{BTreeMap, BTreeSet};

use super::versions::main_version;
use crate::conflicts::ConflictKind;
use crate::evolve::stats::Advice;
use crate::library::Library;
use crate::release::check::Findings;
use crate::replay::ScenarioStatus;
use crate::report::phrase::quote;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RelationKind {
    /// They compete for messages.
    Confused,
    /// Their flows disagree about a tool.
    Contradicts,
    Calls,
    /// By `next_skills`.
    LeadsTo,
}

impl RelationKind {
    pub const ALL: [Self; 4] = [Self::Calls, Self::LeadsTo, Self::Confused, Self::Contradicts];

    pub fn verb(self) -> &'static str {
        match self {
            Self::Calls => "calls",
            Self::LeadsTo => "leads to",
            Self::Confused => "is confused with",
            Self::Contradicts => "contradicts",
        }
    }

    /// The verb as seen from the other skill.
    fn passive(self) -> &'static str {
        match self {
            Self::Calls => "is called by",
            Self::LeadsTo => "follows",
            Self::Confused | Self::Contradicts => self.verb(),
        }
    }

    pub fn class(self) -> &'static str {
        match self {
            Self::Calls => "calls",
            Self::LeadsTo => "leads",
            Self::Confused => "confused",
            Self::Contradicts => "contradicts",
        }
    }

    pub fn has_direction(self) -> bool {
        matches!(self, Self::Calls | Self::LeadsTo)
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub kind: RelationKind,
    pub from: String,
    pub to: String,
}

#[derive(Default)]
pub struct Relations {
    /// Each with the first evidence found for it, if it needs any.
    pub edges: BTreeMap<Edge, Option<String>>,
    /// By skill, then by verb.
    pub neighbours: BTreeMap<String, BTreeMap<&'static str, BTreeSet<String>>>,
}

impl Relations {
    pub fn of(library: &Library, found: &Findings, advice: &[Advice]) -> Self {
        let mut relations = Self::default();
        for skill in library.names().filter_map(|name| main_version(library, name)?.skill.as_deref()) {
            for callee in skill.callees() {
                relations.add(RelationKind::Calls, &skill.name, callee, None);
            }
            for next in &skill.next_skills {
                relations.add(RelationKind::LeadsTo, &skill.name, next, None);
            }
        }
        for conflict in &found.conflicts {
            let kind = match conflict.kind {
                ConflictKind::TriggerOverlap | ConflictKind::Duplicate | ConflictKind::Shadowed => {
                    RelationKind::Confused
                }
                ConflictKind::FlowOrder | ConflictKind::GuardBypass => RelationKind::Contradicts,
            };
            let evidence = format!("{}: {}", conflict.kind.name(), conflict.evidence);
            relations.add(kind, &conflict.skills[0], &conflict.skills[1], Some(evidence));
        }
        for verdict in found.replay.with_status(ScenarioStatus::Failed) {
            if let (Some(expected), Some(taker)) = (verdict.scenario.skill(), verdict.skill) {
                let evidence = format!("the scenario {} goes to {taker}", quote(verdict.id));
                relations.add(RelationKind::Confused, expected, taker, Some(evidence));
            }
        }
        for advice in advice.iter().filter(|advice| advice.kind == Advice::LOADED_TOGETHER) {
            if let [first, second] = &advice.skills[..] {
                relations.add(RelationKind::Confused, first, second, Some(advice.message.clone()));
            }
        }
        relations
    }

    fn add(&mut self, kind: RelationKind, from: &str, to: &str, evidence: Option<String>) {
        if from == to {
            return;
        }
        let (from, to) = if kind.has_direction() || from < to { (from, to) } else { (to, from) };
        self.edges.entry(Edge { kind, from: from.into(), to: to.into() }).or_insert(evidence);
        for (skill, verb, other) in [(from, kind.verb(), to), (to, kind.passive(), from)] {
            self.neighbours.entry(skill.into()).or_default().entry(verb).or_default().insert(other.into());
        }
    }
}
