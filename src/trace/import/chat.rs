//! Lists of messages: OpenAI's chat and response items, Anthropic's blocks, and OpenTelemetry's parts.

use std::collections::{HashMap, VecDeque};

use serde_json::{Map, Value};

use crate::run::{Role, Turn};
use crate::skill::template::as_text;
use crate::skill::version;
use crate::trace::{Call, Timestamp, Trace, time};

pub(super) fn messages(items: &[Value]) -> Option<&[Value]> {
    Some(items).filter(|items| items.iter().any(|item| item["role"].is_string()))
}

/// The messages of a line: the line itself, or its longest list of them, whatever a logger called it.
pub(super) fn find(line: &Value) -> Option<&[Value]> {
    match line {
        Value::Array(items) => messages(items),
        Value::Object(members) => members.values().filter_map(find).max_by_key(|list| list.len()),
        _ => None,
    }
}

/// A whole conversation is one run, and its first user message is the input.
pub(super) fn trace(line: &Value, messages: &[Value]) -> Trace {
    let text = |key: &str| line.get(key).filter(|value| !value.is_null()).cloned().map(as_text);
    let opening = messages.iter().position(|message| user_text(message).is_some());
    let mut calls = Calls::default();
    for (position, message) in messages.iter().enumerate() {
        if opening.is_some_and(|opening| position > opening) {
            calls.add_turn(message);
        }
        calls.add(message, time::parse(message.get("at").unwrap_or(&message["timestamp"])));
    }
    Trace {
        id: text("id").filter(|id| !id.is_empty()),
        at: time::parse(&line["at"]),
        session: text("session"),
        input: messages.iter().find_map(user_text).unwrap_or_default(),
        version: text("skill").and(text("version")).and_then(|text| version::parse(&text)),
        skill: text("skill"),
        context: line["context"].as_object().cloned().unwrap_or_default(),
        calls: calls.list,
        turns: calls.turns,
        ..Trace::default()
    }
}

/// What the user typed. Anthropic sends tool results as user messages too, and those are not that.
pub(super) fn user_text(message: &Value) -> Option<String> {
    let is_typed = message["role"] == "user" && !blocks(message).any(|block| block["type"] == "tool_result");
    let text = is_typed.then(|| text_of(message.get("content").or(message.get("parts"))?))??;
    Some(text).filter(|text| !text.trim().is_empty())
}

fn assistant_text(message: &Value) -> Option<String> {
    if message["role"] != "assistant" {
        return None;
    }
    text_of(message.get("content").or(message.get("parts"))?).filter(|text| !text.trim().is_empty())
}

fn blocks(message: &Value) -> impl Iterator<Item = &Value> {
    ["content", "parts"].into_iter().filter_map(|key| message[key].as_array()).flatten()
}

/// A text, or the texts among a list of blocks.
fn text_of(content: &Value) -> Option<String> {
    let Value::Array(blocks) = content else { return content.as_str().map(String::from) };
    let texts =
        blocks.iter().filter(|block| matches!(block["type"].as_str(), Some("text" | "input_text" | "output_text")));
    let texts: Vec<_> = texts.filter_map(|block| block["text"].as_str().or(block["content"].as_str())).collect();
    (!texts.is_empty()).then(|| texts.join("\n"))
}

/// The calls of a conversation, each joined to its answer.
#[derive(Default)]
pub(super) struct Calls {
    pub list: Vec<Call>,
    /// The id of each in `list`.
    pub ids: Vec<String>,
    /// What was said between them.
    pub turns: Vec<Turn>,
    /// Positions in `list`, by id. Some models use one id again and again, even within a message.
    unanswered: HashMap<String, VecDeque<usize>>,
}

impl Calls {
    /// A message's text comes before its calls, so this comes before `add`.
    pub fn add_turn(&mut self, message: &Value) {
        let after_calls = self.list.len();
        if let Some(text) = user_text(message) {
            self.turns.push(Turn { role: Role::User, text, after_calls });
        } else if let Some(text) = assistant_text(message) {
            self.turns.push(Turn { role: Role::Assistant, text, after_calls });
        }
    }

    /// Adds the calls and answers in a message that was sent at this time.
    pub fn add(&mut self, message: &Value, at: Option<Timestamp>) {
        let earlier = self.list.len();
        let tool_calls = message["tool_calls"].as_array().into_iter().flatten();
        // An earlier message's call that never got an answer must not take the answer to one of these.
        tool_calls.clone().for_each(|call| _ = self.unanswered.remove(call["id"].as_str().unwrap_or_default()));
        tool_calls.for_each(|call| self.call(&call["id"], call.get("function").or(call.get("custom")).unwrap_or(call)));
        self.call(&message["function_call"]["name"], &message["function_call"]);
        match message["role"].as_str() {
            Some("tool") if message.get("parts").is_none() => self.answer(&message["tool_call_id"], message, "content"),
            Some("function") => self.answer(&message["name"], message, "content"),
            _ => {}
        }
        for item in std::iter::once(message).chain(blocks(message)) {
            match item["type"].as_str().unwrap_or_default() {
                "function_call" | "custom_tool_call" => self.call(&item["call_id"], item),
                "function_call_output" | "custom_tool_call_output" => self.answer(&item["call_id"], item, "output"),
                "tool_use" | "server_tool_use" | "mcp_tool_use" | "tool_call" => self.call(&item["id"], item),
                // The schema says `response`; the examples beside it, and so many libraries, say `result`.
                "tool_call_response" if item.get("result").is_some() => self.answer(&item["id"], item, "result"),
                "tool_call_response" => self.answer(&item["id"], item, "response"),
                kind if kind.ends_with("tool_result") => self.answer(&item["tool_use_id"], item, "content"),
                _ => {}
            }
        }
        for call in &mut self.list[earlier..] {
            call.at = at;
        }
    }

    fn call(&mut self, id: &Value, call: &Value) {
        let Some(tool) = call["name"].as_str() else { return };
        let id = id.as_str().unwrap_or_default();
        self.unanswered.entry(id.into()).or_default().push_back(self.list.len());
        self.ids.push(id.into());
        let args = arguments(call.get("arguments").unwrap_or(&call["input"]));
        self.list.push(Call { tool: tool.into(), args, ..Call::default() });
    }

    fn answer(&mut self, id: &Value, holder: &Value, key: &str) {
        let waiting = self.unanswered.get_mut(id.as_str().unwrap_or_default());
        if let Some(position) = waiting.and_then(VecDeque::pop_front) {
            set_answer(&mut self.list[position], &holder[key], holder["is_error"].as_bool());
        }
    }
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
        Value::String(text) => {
            let opening = text.trim_start().split([':', '：', '\n']).next().unwrap_or_default();
            let is_exception = !opening.contains(' ') && (opening.ends_with("Error") || opening.ends_with("Exception"));
            let first_word = opening.split(' ').next().unwrap_or_default().to_lowercase();
            is_exception || ["error", "traceback", "错误"].contains(&first_word.as_str())
        }
        other => !matches!(&other["error"], Value::Null | Value::Bool(false)) && other["error"] != "",
    };
    match is_error.unwrap_or(reads_as_error) {
        true => call.error = Some(as_text(result)).filter(|text| !text.is_empty()).or(Some("error".into())),
        false => call.result = result,
    }
}
