//! A regular expression in a skill.

use std::sync::OnceLock;

use regex::{Regex, RegexBuilder};

use crate::document::MIB;

/// Compiled on first use, since most commands read a skill without running it.
#[derive(Debug, Clone)]
pub struct Pattern {
    text: String,
    compiled: OnceLock<Result<Regex, String>>,
}

impl Pattern {
    pub fn new(text: String) -> Self {
        Self { text, compiled: OnceLock::new() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The compiled form, or one line on what is wrong with it.
    pub fn regex(&self) -> Result<&Regex, String> {
        let compiled = self.compiled.get_or_init(|| {
            RegexBuilder::new(&self.text).size_limit(10 * MIB as usize).build().map_err(|error| {
                // The lines before the last draw the pattern with a caret under the fault.
                let explanation = error.to_string();
                explanation.lines().last().unwrap_or_default().trim_start_matches("error: ").to_string()
            })
        });
        compiled.as_ref().map_err(String::clone)
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}
