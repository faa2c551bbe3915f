//! Calls in a form that no reader knows. They are found by their looks, so that none is dropped in silence.

use indexmap::IndexMap;
use serde_json::Value;

use crate::report::Error;
use crate::report::phrase::{count, quote, shorten};
use crate::trace::LinePlace;

const KINDS_NAMED: usize = 20;

/// Keys that hold calls, in one vendor's or library's format. Without case and separators.
const CALL_KEYS: [&str; 7] =
    ["toolcall", "toolcalls", "tooluse", "tooluses", "functioncall", "functioncalls", "toolinvocations"];

/// Keys that hold what may be called, or data, and never a call.
const DATA_KEYS: [&str; 8] = ["tools", "functions", "tool_choice", "context", "usage", "arguments", "args", "caller"];

/// Items that resemble a call, and at which nothing is run.
const NOT_CALLS: [&str; 2] = ["mcp_approval_request", "mcp_list_tools"];

/// Words in the types of the items and blocks that are known to run nothing, as in `output_text` or `mcp_list_tools`.
const INERT_WORDS: [&str; 24] = [
    "approval",
    "audio",
    "blob",
    "citation",
    "compaction",
    "document",
    "fallback",
    "file",
    "image",
    "list",
    "listing",
    "message",
    "reasoning",
    "reference",
    "refusal",
    "source",
    "step",
    "structured",
    "text",
    "thinking",
    "tools",
    "upload",
    "uri",
    "video",
];

/// How many calls were not read, with the number and the first place of each kind.
#[derive(Default)]
pub struct Unread {
    pub count: usize,
    kinds: IndexMap<String, Occurrences>,
}

struct Occurrences {
    calls: usize,
    first: LinePlace,
}

impl Unread {
    pub(super) fn add(&mut self, kind: &str, place: &LinePlace) {
        self.count += 1;
        let has_room = self.kinds.len() < KINDS_NAMED || self.kinds.contains_key(kind);
        let kind = if has_room { kind } else { "other kinds" };
        self.kinds.entry(kind.into()).or_insert_with(|| Occurrences { calls: 0, first: place.clone() }).calls += 1;
    }

    pub(super) fn warnings(self) -> impl Iterator<Item = Error> {
        self.kinds.into_iter().map(|(kind, Occurrences { calls, first })| {
            Error::new(format!("{first}: {} not read: {}", count(calls, "call"), shorten(&kind, 200)))
                .hint(r#"convert these runs to traces, with each call as {"tool", "args", "result"} in `calls`"#)
        })
    }
}

pub(super) fn holds_data(key: &str) -> bool {
    DATA_KEYS.contains(&key)
}

/// What to call this object, if it looks like a call.
pub(super) fn kind_of_call(item: &Value) -> Option<String> {
    let has = |keys: &[&str]| keys.iter().any(|key| !item[key].is_null());
    let Some(kind) = ["type", "part_kind", "kind", "role"].into_iter().find_map(|key| item[key].as_str()) else {
        let key = ["tool", "tool_name", "toolName"].into_iter().find(|key| item[key].is_string())?;
        return has(&["arguments", "args", "input", "tool_input"]).then(|| format!("an object with {}", quote(key)));
    };
    if NOT_CALLS.contains(&kind) || is_answer(item) {
        return None;
    }
    let is_named_so = ["call", "tooluse", "invocation"].iter().any(|end| folded(kind).ends_with(end));
    let has_arguments = has(&["arguments", "args", "input"]) && has(&["name", "tool", "tool_name", "toolName"]);
    let has_call_id = has(&["call_id", "toolCallId"]);
    (is_named_so || has_arguments || has_call_id).then(|| format!("the type {}", quote(kind)))
}

/// What to call a part of a model's output whose type is not known. It may be a call, whatever it looks like.
pub(super) fn unknown_kind(item: &Value) -> Option<String> {
    let kind = item["type"].as_str()?;
    let is_inert = is_answer(item) || kind.split(['_', '-']).any(|word| INERT_WORDS.contains(&word));
    (!is_inert).then(|| format!("the type {}", quote(kind)))
}

pub(super) fn is_answer(item: &Value) -> bool {
    let is_named_so = |kind: &str| ["output", "result", "response", "return"].iter().any(|end| kind.ends_with(end));
    let has_call_id =
        ["call_id", "tool_call_id", "tool_use_id", "toolCallId"].iter().any(|key| item.get(key).is_some());
    let kind = item["type"].as_str().unwrap_or_default();
    let is_of_tool = has_call_id || kind.contains("call") || kind.contains("tool");
    item["role"] == "tool" || item["role"] == "function" || is_named_so(kind) && is_of_tool
}

/// Visits whatever looks like a call in a value, with a name for its kind.
pub(super) fn find<'v>(value: &'v Value, visit: &mut impl FnMut(String, &'v Value)) {
    match value {
        Value::Array(items) => {
            for item in items {
                find(item, visit);
            }
        }
        Value::Object(members) if !is_answer(value) => match kind_of_call(value) {
            Some(kind) => visit(kind, value),
            None => {
                for (key, member) in members {
                    find_under(key, member, visit);
                }
            }
        },
        _ => {}
    }
}

/// Like `find`, for one member of an object.
pub(super) fn find_under<'v>(key: &str, member: &'v Value, visit: &mut impl FnMut(String, &'v Value)) {
    if holds_data(key) {
        return;
    }
    let calls = match member {
        Value::Array(items) => items.as_slice(),
        Value::Object(members) if !members.is_empty() => std::slice::from_ref(member),
        Value::String(text) if text.starts_with("[{") || text.starts_with("{\"") => std::slice::from_ref(member),
        _ => return,
    };
    if is_call_key(key) {
        for call in calls {
            visit(format!("the key {}", quote(key)), call);
        }
    } else {
        find(member, visit);
    }
}

pub(super) fn is_call_key(key: &str) -> bool {
    CALL_KEYS.contains(&folded(key).as_str())
}

fn folded(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}
