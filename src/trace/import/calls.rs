//! The calls in messages: OpenAI's chat and response items, Anthropic's blocks, and OpenTelemetry's parts.

use std::collections::{HashMap, VecDeque};

use serde_json::Value;

use super::message::{self, BLOCK_KEYS, arguments, blocks, first_of, set_answer, unpacked};
use super::unread;
use crate::run::{Role, Turn};
use crate::skill::template::as_text;
use crate::trace::{Call, Timestamp};

/// OpenAI's own tools. An item of the type `shell_call` has no name, and is a call of `shell`.
const BUILT_IN_TOOLS: [&str; 13] = [
    "apply_patch",
    "clock",
    "code_interpreter",
    "computer",
    "file_search",
    "image_generation",
    "local_shell",
    "program",
    "shell",
    "tool_search",
    "video_metadata",
    "video_read",
    "web_search",
];

/// The keys of such an item that hold its result.
const RESULT_KEYS: [&str; 3] = ["results", "outputs", "result"];
/// The keys of such an item that are neither arguments nor its result.
const BOOKKEEPING_KEYS: [&str; 6] = ["type", "id", "call_id", "status", "caller", "error"];

const ARGUMENT_KEYS: [&str; 5] = ["arguments", "input", "args", "parameters", "server_tool_call"];

/// The calls of a conversation, each joined to its answer.
#[derive(Default)]
pub(super) struct MessageCalls {
    pub list: Vec<Call>,
    /// The id of each in `list`.
    pub ids: Vec<String>,
    /// What was said between them.
    pub turns: Vec<Turn>,
    /// The kind of each call that could not be read.
    pub unread: Vec<String>,
    /// How many answers there were, with a call or without.
    pub answers: usize,
    /// Positions in `list`, by id. Some models use one id again and again, even within a message.
    unanswered: HashMap<String, VecDeque<usize>>,
}

impl MessageCalls {
    /// Call this before `add`, since a message's text comes before its calls.
    pub fn add_turn(&mut self, message: &Value) {
        let after_calls = self.list.len();
        if let Some(text) = message::user_text(message) {
            self.turns.push(Turn { role: Role::User, text, after_calls });
        } else if let Some(text) = message::assistant_text(message) {
            self.turns.push(Turn { role: Role::Assistant, text, after_calls });
        }
    }

    /// Adds the calls and answers in a message that was sent at this time.
    pub fn add(&mut self, message: &Value, at: Option<Timestamp>) {
        let earlier = self.list.len();
        let has_answer_blocks = blocks(message).any(unread::is_answer);
        match message["role"].as_str() {
            Some("tool") if message.get("parts").is_none() && !has_answer_blocks => {
                self.answer(&message["tool_call_id"], &message["content"], failure_flag(message));
            }
            Some("function") => self.answer(&message["name"], &message["content"], None),
            _ => {
                if !self.add_item(message) {
                    self.add_members(message);
                }
            }
        }
        for call in &mut self.list[earlier..] {
            call.at = at;
        }
    }

    fn add_members(&mut self, message: &Value) {
        let Value::Object(members) = message else {
            self.note_unread(message);
            return;
        };
        let mut unread_kind = unread::kind_of_call(message);
        let is_bare_item = message["role"].is_null();
        if unread_kind.is_none() && is_bare_item {
            unread_kind = unread::unknown_kind(message);
        }
        if let Some(kind) = unread_kind {
            self.unread.push(kind);
            return;
        }

        let earlier = self.list.len();
        for block in blocks(message) {
            if self.add_item(block) {
                continue;
            }
            if message["role"] == "assistant"
                && let Some(kind) = unread::unknown_kind(block)
            {
                self.unread.push(kind);
            } else {
                self.note_unread(block);
            }
        }
        for (key, member) in members {
            match (key.as_str(), member) {
                (key, Value::Array(_)) if BLOCK_KEYS.contains(&key) => {}
                ("tool_calls", _) => self.add_tool_calls(&unpacked(member), earlier),
                ("function_call", Value::Object(_)) => self.call(&member["name"], member),
                _ => unread::find_under(key, member, &mut |kind, _| self.unread.push(kind)),
            }
        }
    }

    /// The calls from `first_of_message` on came from this message's blocks. Some libraries list them here again.
    fn add_tool_calls(&mut self, written: &Value, first_of_message: usize) {
        let calls = match written {
            Value::Array(calls) => calls.as_slice(),
            Value::Null => &[],
            Value::String(text) if text.is_empty() => &[],
            one => std::slice::from_ref(one),
        };
        let in_blocks = self.ids[first_of_message..].to_vec();
        let is_new = |call: &&Value| call["id"].is_null() || !in_blocks.contains(&id_text(&call["id"]));
        // An earlier message's call that never got an answer must not take the answer to one of these.
        for call in calls.iter().filter(is_new) {
            self.unanswered.remove(&id_text(&call["id"]));
        }
        for call in calls.iter().filter(is_new) {
            let details = ["function", "custom"].into_iter().map(|key| &call[key]).find(|member| member.is_object());
            self.call(&call["id"], details.unwrap_or(call));
        }
    }

    /// Adds an item or block if it is a known kind of call or answer, and says whether it was.
    fn add_item(&mut self, item: &Value) -> bool {
        let Some(kind) = item["type"].as_str() else { return false };
        let id = first_of(item, &["call_id", "id"]);
        let tool = kind.strip_suffix("_call").unwrap_or(kind);
        match kind {
            "function_call" | "custom_tool_call" | "tool_call" | "server_tool_call" => self.call(id, item),
            "tool_use" | "server_tool_use" | "mcp_tool_use" => self.call(id, item),
            "mcp_call" => {
                self.call(id, item);
                self.answer_in_place(id, item, &item["output"]);
            }
            _ if BUILT_IN_TOOLS.contains(&tool) && (tool != kind || kind == "program") => self.built_in(id, tool, item),
            // The schema says `response`; the examples beside it, and so many libraries, say `result`.
            "tool_call_response" | "server_tool_call_response" => {
                self.answer(id, first_of(item, &["result", "response", kind]), failure_flag(item));
            }
            _ if kind.ends_with("tool_result") => {
                self.answer(&item["tool_use_id"], &item["content"], Some(message::is_failed_block(item)));
            }
            _ if kind.ends_with("_output") && unread::is_answer(item) => {
                self.answer(id, first_of(item, &["output", "result", "tools"]), failure_flag(item));
            }
            _ => return false,
        }
        true
    }

    fn note_unread(&mut self, value: &Value) {
        unread::find(value, &mut |kind, _| self.unread.push(kind));
    }

    fn call(&mut self, id: &Value, call: &Value) {
        match call["name"].as_str().filter(|name| !name.is_empty()) {
            // Some OpenAI models make this tool up, with the real calls as its arguments.
            Some("multi_tool_use.parallel") => self.unread.push("`multi_tool_use.parallel`".into()),
            Some(tool) => self.push(id, tool, first_of(call, &ARGUMENT_KEYS)),
            None => self.unread.push("no `name`".into()),
        }
    }

    fn built_in(&mut self, id: &Value, tool: &str, item: &Value) {
        match first_of(item, &["action", "operation", "arguments"]) {
            written @ Value::Object(_) => self.push(id, tool, written),
            _ => {
                let is_argument = |key: &str| !RESULT_KEYS.contains(&key) && !BOOKKEEPING_KEYS.contains(&key);
                let members = item.as_object().into_iter().flatten().filter(|(key, _)| is_argument(key));
                self.push(id, tool, &members.map(|(key, value)| (key.clone(), value.clone())).collect());
            }
        }
        self.answer_in_place(id, item, first_of(item, &RESULT_KEYS));
    }

    fn push(&mut self, id: &Value, tool: &str, written_arguments: &Value) {
        self.unanswered.entry(id_text(id)).or_default().push_back(self.list.len());
        self.ids.push(id_text(id));
        self.list.push(Call { tool: tool.into(), args: arguments(written_arguments), ..Call::default() });
    }

    /// A tool that the provider runs has its result or error in the item of its call.
    fn answer_in_place(&mut self, id: &Value, item: &Value, result: &Value) {
        if !item["error"].is_null() {
            self.answer(id, &item["error"], Some(true));
        } else if !result.is_null() || failure_flag(item) == Some(true) {
            self.answer(id, result, failure_flag(item));
        }
    }

    fn answer(&mut self, id: &Value, content: &Value, is_error: Option<bool>) {
        self.answers += 1;
        if let Some(position) = self.unanswered.get_mut(&id_text(id)).and_then(VecDeque::pop_front) {
            set_answer(&mut self.list[position], content, is_error);
        }
    }
}

fn id_text(id: &Value) -> String {
    if id.is_null() { String::new() } else { as_text(id.clone()) }
}

fn failure_flag(item: &Value) -> Option<bool> {
    if item["status"] == "failed" || item["status"] == "error" { Some(true) } else { item["is_error"].as_bool() }
}
