//! What a message says, and the values that calls and answers carry.

use serde_json::{Map, Value};

use crate::skill::template::as_text;
use crate::trace::Call;

/// What the user typed. Anthropic also sends tool results as user messages, and those do not count.
pub(super) fn user_text(message: &Value) -> Option<String> {
    if message["role"] != "user" || blocks(message).any(|block| block["type"] == "tool_result") {
        return None;
    }
    spoken_text(message)
}

pub(super) fn assistant_text(message: &Value) -> Option<String> {
    if message["role"] == "assistant" { spoken_text(message) } else { None }
}

fn spoken_text(message: &Value) -> Option<String> {
    text_of(message.get("content").or(message.get("parts"))?).filter(|text| !text.trim().is_empty())
}

/// The keys under which a message has its list of blocks.
pub(super) const BLOCK_KEYS: [&str; 2] = ["content", "parts"];

pub(super) fn blocks(message: &Value) -> impl Iterator<Item = &Value> {
    BLOCK_KEYS.into_iter().filter_map(|key| message[key].as_array()).flatten()
}

/// A text, or the texts among a list of blocks.
fn text_of(content: &Value) -> Option<String> {
    let Value::Array(blocks) = content else { return content.as_str().map(String::from) };
    let texts =
        blocks.iter().filter(|block| matches!(block["type"].as_str(), Some("text" | "input_text" | "output_text")));
    let texts: Vec<_> = texts.filter_map(|block| block["text"].as_str().or(block["content"].as_str())).collect();
    (!texts.is_empty()).then(|| texts.join("\n"))
}

/// The value of the first of these keys that has one.
pub(super) fn first_of<'v>(item: &'v Value, keys: &[&str]) -> &'v Value {
    keys.iter().map(|key| &item[key]).find(|value| !value.is_null()).unwrap_or(&Value::Null)
}

/// An object, or JSON text that holds one. A model may write anything there, which is then kept as it is.
pub(super) fn arguments(written: &Value) -> Map<String, Value> {
    match unpacked(written) {
        Value::Object(members) => members,
        Value::Null => Map::new(),
        Value::String(text) if text.trim().is_empty() => Map::new(),
        other => Map::from_iter([("input".into(), other)]),
    }
}

/// What JSON text stands for; any other value as it is.
pub(super) fn unpacked(value: &Value) -> Value {
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| value.clone())
}

/// Where the format has no flag for an error, its usual spellings stand in.
pub(super) fn set_answer(call: &mut Call, content: &Value, is_error: Option<bool>) {
    let result = unpacked(&text_of(content).map_or_else(|| content.clone(), Value::from));
    let reads_as_error = match &result {
        Value::String(text) => opens_like_an_error(text),
        other if other["isError"] == true => true,
        other => !matches!(&other["error"], Value::Null | Value::Bool(false)) && other["error"] != "",
    };
    if !is_error.unwrap_or(reads_as_error) {
        call.result = result;
    } else if result.is_null() || result == "" {
        call.error = Some("error".into());
    } else {
        call.error = Some(as_text(result));
    }
}

/// Anthropic flags a failure. Only a hosted tool's error block and a plain `Error:` count without the flag.
pub(super) fn is_failed_block(block: &Value) -> bool {
    let content = &block["content"];
    block["is_error"].as_bool().unwrap_or_else(|| {
        content["type"].as_str().is_some_and(|kind| kind.ends_with("_error"))
            || text_of(content).is_some_and(|text| text.starts_with("Error:"))
    })
}

/// "Error: …", "KeyError: …" and "Error calling …" do. "Error rate is 0.1%" does not.
fn opens_like_an_error(text: &str) -> bool {
    const AFTER_ERROR: [&str; 11] =
        ["in", "on", "at", "from", "while", "when", "with", "occurred", "code", "the", "no"];
    let opening = text.trim_start().split([':', '：', '\n']).next().unwrap_or_default();
    let mut words = opening.split_whitespace();
    let Some(first) = words.next() else { return false };
    match (first.to_lowercase().as_str(), words.next()) {
        ("error" | "traceback" | "错误", None) => true,
        (_, None) => first.ends_with("Error") || first.ends_with("Exception"),
        ("traceback", Some(second)) => second.starts_with('('),
        ("error", Some(second)) => {
            !second.starts_with(char::is_lowercase) || second.ends_with("ing") || AFTER_ERROR.contains(&second)
        }
        (first, Some(_)) => first == "错误",
    }
}
