//! The switches in front matter by which hosts keep a skill from the model, so that only a person can start it.

use serde_json::Value;

/// Claude Code's key, which Cursor and Copilot read too, then the other spellings that Kimi takes.
const DISABLING_KEYS: [&str; 3] = ["disable-model-invocation", "disableModelInvocation", "disable_model_invocation"];

pub(super) fn is_set_in(front_matter: &Value) -> bool {
    let is_disabled = DISABLING_KEYS.iter().any(|key| flag(&front_matter[key]) == Some(true));
    let is_off_in_opencode = flag(&front_matter["metadata"]["opencode/autoinvoke"]) == Some(false);
    // Devin lists who may start a skill. Other tools list keywords under the same key.
    let is_for_users_in_devin = front_matter["triggers"].as_array().is_some_and(|starters| *starters == ["user"]);
    is_disabled || is_off_in_opencode || is_for_users_in_devin
}

/// A yes or a no, in any of the ways that Claude Code takes one.
pub fn flag(value: &Value) -> Option<bool> {
    let word = match value {
        Value::String(text) => text.trim().to_ascii_lowercase(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        _ => return None,
    };
    match word.as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}
