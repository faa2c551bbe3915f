//! How a call went.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::skill::template::as_text;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Returns(Value),
    Error(String),
    Timeout,
    /// It was sent, and nothing has come back yet.
    Pending,
    /// It was made, and the record does not have its result.
    Unrecorded,
}

impl Answer {
    /// Reads a result as tools really give it: JSON in a string, an MCP result, or a list of content blocks.
    pub fn from_result(mut result: Value) -> Self {
        if !is_mcp_result(&result) {
            return Self::Returns(unwrap_text(result));
        }
        let content = result.get_mut("content").map(Value::take).unwrap_or_default();
        if result["isError"] == true {
            return Self::Error(text_of_blocks(&content).unwrap_or_else(|| as_text(content)));
        }
        match result["structuredContent"].take() {
            Value::Null => Self::Returns(unwrap_text(content)),
            structured => Self::Returns(unwrap_structured(structured, &content)),
        }
    }

    /// An error that only says that no answer came counts as a timeout, since the call may still have taken effect.
    pub fn from_error(error: String) -> Self {
        // Hosts and logs have no field that marks these errors, so only their words tell.
        const UNANSWERED: [&str; 3] = ["timed out", "timeout", "connection closed"];
        let lower_case = error.to_lowercase();
        if UNANSWERED.iter().any(|words| lower_case.contains(words)) { Self::Timeout } else { Self::Error(error) }
    }

    /// Whether the call did its work, or may have.
    pub fn may_have_acted(&self) -> bool {
        !matches!(self, Self::Error(_))
    }
}

fn is_mcp_result(value: &Value) -> bool {
    const KEYS: [&str; 5] = ["content", "structuredContent", "isError", "_meta", "resultType"];
    let Value::Object(members) = value else { return false };
    let has_blocks =
        value["content"].as_array().is_some_and(|blocks| blocks.iter().all(|block| block["type"].is_string()));
    members.keys().all(|key| KEYS.contains(&key.as_str())) && (has_blocks || members.contains_key("structuredContent"))
}

/// Structured content must be a map, so the official Python SDK puts any other value under `result`.
fn unwrap_structured(mut structured: Value, content: &Value) -> Value {
    let has_only_result = structured.as_object().is_some_and(|members| members.keys().eq(["result"]));
    if has_only_result && unwrap_text(content.clone()) != structured {
        return unwrap_text(structured["result"].take());
    }
    structured
}

fn unwrap_text(value: Value) -> Value {
    let value = match text_of_blocks(&value) {
        Some(text) => Value::String(text),
        None => value,
    };
    match &value {
        Value::String(text) => serde_json::from_str(text).unwrap_or(value),
        _ => value,
    }
}

/// The text of a list that holds nothing but MCP text blocks.
fn text_of_blocks(value: &Value) -> Option<String> {
    const KEYS: [&str; 4] = ["type", "text", "annotations", "_meta"];
    let mut texts = Vec::new();
    for block in value.as_array()? {
        if block["type"] != "text" || !block.as_object()?.keys().all(|key| KEYS.contains(&key.as_str())) {
            return None;
        }
        texts.push(block["text"].as_str()?);
    }
    if texts.is_empty() { None } else { Some(texts.join("\n")) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_result_is_the_same_however_it_is_wrapped() {
        let order = json!({"status": "paid"});
        let blocks = json!([{"type": "text", "text": order.to_string()}]);
        for wrapped in [
            order.clone(),
            order.to_string().into(),
            blocks.clone(),
            json!({"content": blocks, "isError": false}),
            json!({"content": [], "structuredContent": order}),
            json!({"content": blocks, "structuredContent": {"result": order.to_string()}}),
        ] {
            assert_eq!(Answer::from_result(wrapped.clone()), Answer::Returns(order.clone()), "{wrapped}");
        }
        let failure = json!({"content": [{"type": "text", "text": "no such order"}], "isError": true});
        assert_eq!(Answer::from_result(failure), Answer::Error("no such order".into()));
    }

    #[test]
    fn data_that_only_resembles_a_wrapper_is_kept() {
        for data in [json!("paid"), json!([]), json!({"content": "hello"}), json!({"content": [], "page": 1})] {
            assert_eq!(Answer::from_result(data.clone()), Answer::Returns(data));
        }
    }
}
