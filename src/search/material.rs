//! All that the router reads of a skill.

use std::collections::HashSet;

use serde::Serialize;

use super::description::Description;
use crate::skill::Skill;
use crate::text::{Script, normalize, words};

/// With this many examples a skill is as well described as it gets.
const PLENTY_OF_EXAMPLES: f32 = 8.0;

/// The reranker learns only from skills with this many examples. It would starve those with fewer.
const ENOUGH_TO_LEARN: usize = 3;

/// The cache is keyed by this, so it can't outlive a change that matters.
#[derive(Serialize)]
pub struct Material<'a> {
    pub name: &'a str,
    pub version: String,
    pub priority: i64,
    pub threshold: Option<f64>,
    /// The name and description, then the examples, then perhaps the keywords as one text.
    pub texts: Vec<String>,
    pub examples: usize,
    /// What the description says the skill is not for.
    pub not_for: String,
    pub keywords: Vec<String>,
    pub exclusions: &'a [String],
}

impl<'a> Material<'a> {
    pub fn of(skill: &'a Skill) -> Self {
        let triggers = &skill.triggers;
        let about = [Some(&skill.description), skill.when_to_use.as_ref()].into_iter().flatten();
        let Description { topic, not_for, quoted } =
            Description::parse(&about.map(String::as_str).collect::<Vec<_>>().join("\n"));
        // The quoted phrases are in the topic already; a second mention gives them more weight.
        let summary = format!("{}: {topic} {}", skill.name.replace(['_', '-'], " "), quoted.join(", "));
        let mut texts = vec![summary.trim_end().into()];
        texts.extend(triggers.examples.iter().cloned());
        let examples: HashSet<_> = triggers.examples.iter().collect();
        let keywords: Vec<_> =
            triggers.keywords.iter().filter(|it| !examples.contains(it)).map(String::as_str).collect();
        texts.extend((!keywords.is_empty()).then(|| keywords.join(", ")));
        Self {
            name: &skill.name,
            version: skill.version.to_string(),
            priority: skill.priority,
            threshold: triggers.semantic_threshold,
            texts,
            examples: triggers.examples.len(),
            not_for: not_for.join(", "),
            keywords: triggers
                .keywords
                .iter()
                .cloned()
                .chain(quoted.into_iter().filter(|it| is_specific(it)))
                .collect(),
            exclusions: &triggers.exclusions,
        }
    }

    /// From 0, for a description alone, to 1.
    pub fn richness(&self) -> f32 {
        (self.examples as f32 / PLENTY_OF_EXAMPLES).min(1.0)
    }

    pub fn can_be_learnt(&self) -> bool {
        self.examples >= ENOUGH_TO_LEARN
    }

    /// Whether this text stands for a message that only its score would catch.
    pub fn is_sample(&self, text: usize) -> bool {
        (1..=self.examples).contains(&text) && !self.keywords.contains(&self.texts[text])
    }
}

/// Whether a quoted phrase may trigger a skill by itself: two words or four unspaced characters, not all common.
pub fn is_specific(phrase: &str) -> bool {
    let phrase = normalize(phrase);
    let size: usize = words(&phrase).map(|word| if word.script == Script::Spaced { 2 } else { 1 }).sum();
    size >= 4 && words(&phrase).any(|word| !word.is_common)
}
