//! The question that an `llm_judge` step puts, and which answers it allows.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::report::phrase::{list, quote};
use crate::skill::answer_schema;
use crate::skill::template::as_text;

/// What a judge is asked.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub prompt: String,
    pub choices: Vec<String>,
    pub schema: Option<Value>,
    /// The step's id and its `output_key`, where it has them.
    pub keys: Vec<String>,
    pub is_in_loop: bool,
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
