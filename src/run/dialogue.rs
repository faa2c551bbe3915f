//! Reads values from what a user or a model has said.

use regex::Regex;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::Question;
use crate::report::phrase::{list, quote};
use crate::skill::answer_schema;
use crate::skill::template::as_text;

/// The last match in a message. Letters and digits that were typed full-width count as their ASCII forms.
pub fn last_match(pattern: &Regex, message: &str) -> Option<String> {
    let mut plain = String::with_capacity(message.len());
    for c in message.chars() {
        if matches!(c, '０'..='９' | 'Ａ'..='Ｚ' | 'ａ'..='ｚ' | '－') {
            plain.extend(c.nfkc());
        } else {
            plain.push(c);
        }
    }
    pattern.find_iter(&plain).filter(|found| !found.is_empty()).last().map(|found| found.as_str().into())
}

impl Question {
    /// The value that an answer gives the flow, or why it is not allowed.
    pub fn accept(&self, answer: Value) -> Result<Value, String> {
        if let Some(schema) = &self.schema {
            answer_schema::validate(schema, &answer)
                .map_err(|why| format!("the judge's answer does not fit its schema: {why}"))?;
        }
        if self.choices.is_empty() {
            return Ok(answer);
        }
        let text = as_text(answer);
        if !self.choices.contains(&text) {
            return Err(format!("the answer {} is not one of {}", quote(&text), list(&self.choices)));
        }
        Ok(text.into())
    }
}
