//! Who calls whom, and who is confused with whom.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};

use super::parts::{link, links, message};
use super::survey::main_version;
use super::{Survey, arcs};
use crate::conflicts::Kind as ConflictKind;
use crate::evolve::stats::Advice;
use crate::library::Library;
use crate::release::check::Findings;
use crate::replay::Status;
use crate::report::phrase::quote;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// They compete for messages.
    Confused,
    /// Their flows disagree about a tool.
    Contradicts,
    Calls,
    /// By `next_skills`.
    LeadsTo,
}

impl Kind {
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
    pub kind: Kind,
    pub from: String,
    pub to: String,
}

#[derive(Default)]
pub struct Relations {
    /// Each with the first evidence found for it, if it needs any.
    edges: BTreeMap<Edge, Option<String>>,
    /// By skill, then by verb.
    neighbours: BTreeMap<String, BTreeMap<&'static str, BTreeSet<String>>>,
}

impl Relations {
    pub fn of(library: &Library, found: &Findings, advice: &[Advice]) -> Self {
        let mut relations = Self::default();
        for skill in library.names().filter_map(|name| main_version(library, name)?.skill.as_deref()) {
            skill.callees().for_each(|callee| relations.add(Kind::Calls, &skill.name, callee, None));
            skill.next_skills.iter().for_each(|next| relations.add(Kind::LeadsTo, &skill.name, next, None));
        }
        for conflict in &found.conflicts {
            let kind = match conflict.kind {
                ConflictKind::TriggerOverlap | ConflictKind::Duplicate | ConflictKind::Shadowed => Kind::Confused,
                ConflictKind::FlowOrder | ConflictKind::GuardBypass => Kind::Contradicts,
            };
            let evidence = format!("{}: {}", conflict.kind.name(), conflict.evidence);
            relations.add(kind, &conflict.skills[0], &conflict.skills[1], Some(evidence));
        }
        for verdict in found.replay.with_status(Status::Failed) {
            if let (Some(expected), Some(taker)) = (verdict.scenario.skill(), verdict.skill) {
                let evidence = format!("the scenario {} goes to {taker}", quote(verdict.id));
                relations.add(Kind::Confused, expected, taker, Some(evidence));
            }
        }
        for advice in advice.iter().filter(|advice| advice.kind == "loaded-together") {
            if let [first, second] = &advice.skills[..] {
                relations.add(Kind::Confused, first, second, Some(advice.message.clone()));
            }
        }
        relations
    }

    fn add(&mut self, kind: Kind, from: &str, to: &str, evidence: Option<String>) {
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

pub fn page(survey: &Survey) -> Markup {
    let (library, edges) = (survey.library, &survey.relations.edges);
    html! {
        h1 { "Relations" }
        @if edges.is_empty() {
            p.empty { "No skill calls another, and none is confused with another." }
        } @else {
            div.picture { (arcs::diagrams(library, edges.keys().collect())) }
            ul.issues {
                @for (edge, evidence) in edges {
                    li.row {
                        (link(library, &edge.from)) " " (edge.kind.verb()) " " (link(library, &edge.to))
                        @if let Some(evidence) = evidence { " " small { (message(evidence)) } }
                    }
                }
            }
        }
    }
}

pub fn of_skill(survey: &Survey, name: &str) -> Markup {
    html! {
        @if let Some(neighbours) = survey.relations.neighbours.get(name) {
            h2 { "Relations" }
            ul.issues { @for (verb, others) in neighbours { li { (verb) " " (links(survey.library, others)) } } }
        }
    }
}
