//! A record that holds a conversation: a list of messages under any key, or a request beside its reply.

use std::collections::HashSet;

use serde_json::Value;

use super::calls::MessageCalls;
use super::message::{assistant_text, first_of, user_text};
use super::unread;
use crate::report::phrase::quote;
use crate::skill::template::as_text;
use crate::skill::version;
use crate::trace::{Trace, digest, time};

/// Tags in which some models write a call into their text.
const CALL_TAGS: [&str; 3] = ["tool_call", "function_calls", "function_call"];

pub(super) fn has_messages(items: &[Value]) -> bool {
    items.iter().any(|item| item["role"].is_string())
}

fn is_call_or_answer(item: &Value) -> bool {
    item["type"].is_string() && (unread::kind_of_call(item).is_some() || unread::is_answer(item))
}

/// A response's items, even if none is of a known type.
fn is_output(key: &str, items: &[Value]) -> bool {
    key == "output" && !items.is_empty() && items.iter().all(|item| item["type"].is_string())
}

/// Messages, and the key that they are under.
#[derive(Clone, Copy, Default)]
struct MessageList<'v> {
    key: &'v str,
    items: &'v [Value],
}

#[derive(Default)]
pub(super) struct ChatRecord<'v> {
    /// The lists in which the user speaks, or that a request sends.
    requests: Vec<MessageList<'v>>,
    /// What the model gave back.
    replies: Vec<MessageList<'v>>,
    /// The user's message, where a request has it in place of a list.
    prompt: Option<String>,
    /// The request goes on from a conversation that the provider keeps.
    is_continued: bool,
    /// The kinds of the calls that lie outside any message.
    unread: Vec<String>,
}

impl<'v> ChatRecord<'v> {
    pub fn find(record: &'v Value) -> Option<Self> {
        let mut found = Self::default();
        match record {
            Value::Object(members) => {
                for (key, member) in members {
                    found.gather(key, member);
                }
            }
            other => found.gather("", other),
        }
        // One message or event of a longer log is no run.
        let is_whole_reply = |list: &MessageList| {
            found.prompt.is_some()
                || record.get("choices").is_some()
                || list.key == "output"
                || list.key != "message" && list.key != "payload" && has_messages(list.items)
        };
        if found.requests.is_empty() && !found.replies.iter().any(is_whole_reply) { None } else { Some(found) }
    }

    fn gather(&mut self, key: &'v str, value: &'v Value) {
        self.is_continued |= (key == "previous_response_id" || key == "conversation") && value.is_string();
        if self.prompt.is_none() && (key == "input" || key == "prompt") {
            self.prompt = value.as_str().map(String::from).or_else(|| user_text(value));
        }
        if unread::holds_data(key) {
            return;
        }
        if unread::is_call_key(key) {
            unread::find_under(key, value, &mut |kind, _| self.unread.push(kind));
            return;
        }
        match value {
            Value::Array(items)
                if has_messages(items) || items.iter().any(is_call_or_answer) || is_output(key, items) =>
            {
                let is_request = key == "input" || items.iter().any(|item| item["role"] == "user");
                let lists = if is_request { &mut self.requests } else { &mut self.replies };
                lists.push(MessageList { key, items });
            }
            Value::Array(items) => {
                for item in items {
                    self.gather(key, item);
                }
            }
            Value::Object(_) if value["role"] == "assistant" || is_call_or_answer(value) => {
                self.replies.push(MessageList { key, items: std::slice::from_ref(value) });
            }
            Value::Object(members) => match unread::kind_of_call(value) {
                Some(kind) => self.unread.push(kind),
                None => {
                    for (key, member) in members {
                        self.gather(key, member);
                    }
                }
            },
            // Loggers often keep a body as JSON text.
            Value::String(text) if text.starts_with(['{', '[']) => {
                let inner = serde_json::from_str(text).unwrap_or_default();
                let kind = || format!("JSON text under {}", quote(key));
                unread::find(&inner, &mut |_, _| self.unread.push(kind()));
            }
            _ => {}
        }
    }

    /// A whole conversation is one run, and its first user message is the input.
    pub fn into_trace(mut self, record: &Value) -> Trace {
        let longest = (0..self.requests.len()).max_by_key(|&position| self.requests[position].items.len());
        let main = longest.map(|position| self.requests.remove(position)).unwrap_or_default();
        let opening = main.items.iter().position(|message| user_text(message).is_some());
        let mut calls = MessageCalls::default();
        for (position, message) in main.items.iter().enumerate() {
            add_message(&mut calls, message, opening.is_some_and(|opening| position > opening));
        }
        self.add_other_lists(main, &mut calls);
        if !self.is_continued {
            let orphans = calls.answers.saturating_sub(calls.list.len() + calls.unread.len());
            calls.unread.extend(std::iter::repeat_n("a result with no call before it".into(), orphans));
        }

        let text = |key: &str| record.get(key).filter(|value| !value.is_null()).cloned().map(as_text);
        Trace {
            id: text("id").filter(|id| !id.is_empty()),
            at: time::parse(&record["at"]),
            session: text("session"),
            input: main.items.iter().find_map(user_text).or(self.prompt).unwrap_or_default(),
            version: text("skill").and(text("version")).and_then(|text| version::parse(&text)),
            skill: text("skill"),
            context: record["context"].as_object().cloned().unwrap_or_default(),
            calls: calls.list,
            turns: calls.turns,
            unread: calls.unread,
            ..Trace::default()
        }
    }

    fn add_other_lists(&mut self, main: MessageList, calls: &mut MessageCalls) {
        calls.unread.append(&mut self.unread);
        if self.requests.is_empty() && self.replies.is_empty() {
            return;
        }
        let mut known: HashSet<_> = identities(calls).collect();
        // If the main list ends as a request does, it lacks the reply. An equal call in the reply is then a second call.
        let ends_as_request = main.items.last().is_some_and(|last| last["role"] == "user" || unread::is_answer(last));
        if ends_as_request && self.requests.is_empty() {
            known.clear();
        }
        for reply in &self.replies {
            let own = calls_of(reply.items);
            let is_copy = !own.list.is_empty() && identities(&own).all(|call| known.contains(&call));
            if is_copy {
                calls.unread.extend(own.unread);
                continue;
            }
            for message in reply.items {
                add_message(calls, message, true);
            }
            // Without an id, nothing says that an equal call in another reply is this one.
            known.extend(identities(&own).zip(&own.ids).filter(|(_, id)| !id.is_empty()).map(|(call, _)| call));
        }

        known.extend(identities(calls));
        for other in &self.requests {
            let own = calls_of(other.items);
            let missed = identities(&own).filter(|call| !known.contains(call)).count() + own.unread.len();
            let kind = format!("a second conversation, under {}", quote(other.key));
            calls.unread.extend(std::iter::repeat_n(kind, missed));
        }
    }
}

fn add_message(calls: &mut MessageCalls, message: &Value, is_turn: bool) {
    if is_turn {
        calls.add_turn(message);
    }
    let earlier = calls.list.len();
    calls.add(message, time::parse(first_of(message, &["at", "timestamp"])));
    if calls.list.len() == earlier
        && let Some(text) = assistant_text(message)
    {
        for tag in CALL_TAGS {
            let written = text.matches(&format!("</{tag}>")).count();
            calls.unread.extend((0..written).map(|_| format!("`<{tag}>` in a message's text")));
        }
    }
}

fn calls_of(messages: &[Value]) -> MessageCalls {
    let mut calls = MessageCalls::default();
    for message in messages {
        add_message(&mut calls, message, false);
    }
    calls
}

/// What makes a call the same in two places of one record.
fn identities(calls: &MessageCalls) -> impl Iterator<Item = u128> {
    calls.ids.iter().zip(&calls.list).map(|(id, call)| digest(&(id, &call.tool, &call.args)))
}
