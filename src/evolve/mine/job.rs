//! What a mined flow is for, as far as its name and triggers need to know.

use std::collections::HashSet;

use rust_stemmers::{Algorithm, Stemmer};

use super::request::VAGUE_VERBS;
use crate::evolve::arguments::identifier;

const VAGUE_WORDS: [&str; 9] = ["check", "find", "get", "list", "most", "name", "read", "search", "user"];

pub struct Job<'a> {
    pub steps: Vec<JobStep<'a>>,
    /// The tools with side effects.
    pub effects: Vec<&'a str>,
    /// What its users asked for, masked.
    pub inputs: Vec<String>,
    /// The phrases that were passed to tools: names of people and things, which say nothing of the job.
    pub values: HashSet<String>,
}

pub struct JobStep<'a> {
    pub tool: &'a str,
    pub optional: bool,
}

impl Job<'_> {
    pub fn calls(&self, tool: &str) -> bool {
        self.steps.iter().any(|step| step.tool == tool)
    }

    /// Whether the phrase ends or starts with a word of a tool's name, in any form.
    pub fn is_about(&self, phrase: &str) -> bool {
        let stemmer = Stemmer::create(Algorithm::English);
        let first = stemmer.stem(phrase.split(' ').next().unwrap_or_default());
        let last = stemmer.stem(phrase.rsplit(' ').next().unwrap_or_default());
        let ends = [first, last];
        let is_an_end = |word: &str| !VAGUE_WORDS.contains(&word) && ends.contains(&stemmer.stem(word));
        self.steps.iter().any(|step| identifier(step.tool).split('_').any(is_an_end))
    }

    /// Whether the word is the verb of one of its aims, like `refund` in `refund_order`.
    pub fn is_for(&self, word: &str) -> bool {
        !VAGUE_VERBS.contains(&word) && self.aims().iter().any(|tool| identifier(tool).split('_').next() == Some(word))
    }

    /// The tools that the job is done for: those with side effects, or else its last required read.
    pub fn aims(&self) -> Vec<&str> {
        if self.effects.is_empty() {
            let last_read = self.steps.iter().rfind(|step| !step.optional);
            return last_read.map(|step| step.tool).into_iter().collect();
        }
        let mut seen = HashSet::new();
        self.effects.iter().copied().filter(|tool| seen.insert(*tool)).collect()
    }
}
