//! All that the router reads of a skill.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde::Serialize;

use super::description::Description;
use crate::skill::{Skill, Triggers};
use crate::text::{Script, normalize, words};

/// With this many examples a skill is as well described as it gets.
const PLENTY_OF_EXAMPLES: f32 = 8.0;

/// The reranker learns only from skills with this many examples. It would starve those with fewer.
const ENOUGH_TO_LEARN: usize = 3;

/// In characters. Claude Code lists no more of a description and its `when_to_use` together.
const LONGEST_LISTING: usize = 1536;

/// Which of two questions a router answers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RoutingQuestion {
    /// All of a skill counts.
    WhatToLoad,
    /// Only what a host lists counts, so that a good body can't hide a bad description.
    WhatAHostPicks,
}

/// The cached index is keyed by this, so it is rebuilt only after a change that affects routing.
#[derive(Serialize)]
pub struct Material<'a> {
    pub name: &'a str,
    pub priority: i64,
    pub threshold: Option<f64>,
    /// The name and description, then the examples, then perhaps the keywords as one text.
    pub texts: Vec<String>,
    pub examples: usize,
    /// What the description says the skill is not for.
    pub not_for: String,
    pub keywords: Vec<String>,
    pub exclusions: &'a [String],
    /// Not part of the key: bodies have an index of their own, so editing one retrains nothing.
    #[serde(skip)]
    pub body: Option<&'a str>,
}

impl<'a> Material<'a> {
    pub fn of(skill: &'a Skill) -> Self {
        Self::from_parts(skill, &listing(skill), &skill.triggers)
    }

    /// What a host lists of a SKILL.md. Any other skill reaches an agent through skillbook, so it keeps its triggers.
    pub fn listed(skill: &'a Skill) -> Self {
        static NO_TRIGGERS: LazyLock<Triggers> = LazyLock::new(Triggers::default);
        if skill.folder().is_none() {
            return Self { body: None, ..Self::of(skill) };
        }
        let listing: String = listing(skill).chars().take(LONGEST_LISTING).collect();
        Self { priority: 0, body: None, ..Self::from_parts(skill, &listing, &NO_TRIGGERS) }
    }

    fn from_parts(skill: &'a Skill, listing: &str, triggers: &'a Triggers) -> Self {
        let Description { topic, not_for, quoted } = Description::parse(listing);
        // The quoted phrases are in the topic already; a second mention gives them more weight.
        let summary = format!("{}: {topic} {}", skill.name.replace(['_', '-'], " "), quoted.join(", "));
        let mut texts = vec![summary.trim_end().into()];
        texts.extend(triggers.examples.iter().cloned());
        let examples: HashSet<_> = triggers.examples.iter().collect();
        let keywords: Vec<_> =
            triggers.keywords.iter().filter(|keyword| !examples.contains(keyword)).map(String::as_str).collect();
        if !keywords.is_empty() {
            texts.push(keywords.join(", "));
        }
        let specific_quotations = quoted.into_iter().filter(|phrase| is_specific(phrase));
        Self {
            name: &skill.name,
            priority: skill.priority,
            threshold: triggers.semantic_threshold,
            texts,
            examples: triggers.examples.len(),
            not_for: not_for.join(", "),
            keywords: triggers.keywords.iter().cloned().chain(specific_quotations).collect(),
            exclusions: &triggers.exclusions,
            body: body_of(skill),
        }
    }

    pub fn example_texts(&self) -> &[String] {
        &self.texts[1..=self.examples]
    }

    /// From 0, for a description alone, to 1.
    pub fn richness(&self) -> f32 {
        (self.examples as f32 / PLENTY_OF_EXAMPLES).min(1.0)
    }

    /// From 0 to 1. Examples show better than a body how users ask, so each takes over a share.
    pub fn reliance_on_body(&self) -> f32 {
        if self.body.is_some() { 1.0 - self.richness() } else { 0.0 }
    }

    pub fn can_be_learnt(&self) -> bool {
        self.examples >= ENOUGH_TO_LEARN
    }

    /// Whether this text stands for a message that only its score would catch.
    pub fn is_sample(&self, text: usize) -> bool {
        (1..=self.examples).contains(&text) && !self.keywords.contains(&self.texts[text])
    }
}

fn listing(skill: &Skill) -> String {
    match &skill.when_to_use {
        Some(when_to_use) => format!("{}\n{when_to_use}", skill.description),
        None => skill.description.clone(),
    }
}

/// The skill's instructions, if the router reads them.
pub fn body_of(skill: &Skill) -> Option<&str> {
    if (skill.triggers.examples.len() as f32) < PLENTY_OF_EXAMPLES { skill.instructions.as_deref() } else { None }
}

/// Whether a quoted phrase may trigger a skill by itself: two words or four unspaced characters, not all common.
pub fn is_specific(phrase: &str) -> bool {
    let phrase = normalize(phrase);
    let size: usize = words(&phrase).map(|word| if word.script == Script::Spaced { 2 } else { 1 }).sum();
    size >= 4 && words(&phrase).any(|word| !word.is_common)
}
