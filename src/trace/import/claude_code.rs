//! Claude Code's transcripts and its `stream-json` output: an entry a line.
//! A run is one prompt and all that follows, up to the next.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde_json::Value;

use super::calls::Calls;
use super::loads::{self, Load, typed_command};
use super::message::{first_of, user_text};
use super::unread::{self, Unread};
use super::{Imported, Invocation};
use crate::report::phrase::quote;
use crate::trace::{Call, Line, Place, Timestamp, Trace, digest, time};

const SKILL_TOOL: &str = "Skill";

/// How user entries that nobody typed begin.
const NOT_PROMPTS: [&str; 14] = [
    "[Request interrupted",
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification",
    "<system-reminder>",
    "<agent-message",
    "<cross-session-message",
    "<teammate-message",
    "Another Claude session sent a message",
    "[SYSTEM NOTIFICATION",
    "Stop hook feedback:",
    "This session is being continued from a previous conversation",
];

pub(super) fn is_entry(line: &Value) -> bool {
    let has = |keys: &[&str]| !first_of(line, keys).is_null();
    let is_streamed = has(&["session_id"]) && has(&["uuid", "subtype", "message"]);
    let is_marked = has(&["sessionId", "leafUuid", "messageId"]) || is_streamed;
    // A chat log may have a `type` and a session too.
    line["type"].is_string() && is_marked && !line["messages"].is_array()
}

struct Turn {
    trace: Trace,
    place: Place,
    calls: Calls,
    /// The prompt is the user's: not missing, and not what an agent wrote to its subagent.
    has_users_prompt: bool,
    is_taken_up: bool,
    last_entry_at: Option<Timestamp>,
}

#[derive(Default)]
pub(super) struct Transcripts {
    /// The open turn of each session, and of each subagent, whose entries may be mixed in with its parent's.
    open: IndexMap<String, Turn>,
    /// The calls that entries of other types tell of, by id. A message, perhaps in a subagent's file, may have them too.
    mentioned: IndexMap<String, (String, Place)>,
    /// The hash of the id of each call in a message.
    read_calls: HashSet<u128>,
}

impl Transcripts {
    /// Gives the run that this entry ends.
    pub fn add(&mut self, entry: &Value, line: &Line) -> Result<Option<Imported>, String> {
        let session = first_of(entry, &["sessionId", "session_id"]);
        let agent = first_of(entry, &["agentId", "parent_tool_use_id"]);
        let is_subagent = entry["isSidechain"] == true || entry["parent_tool_use_id"].is_string();
        let thread = format!("{session} {is_subagent} {agent}");
        let message = &entry["message"];
        match entry["type"].as_str().unwrap_or_default() {
            "user" | "assistant" if message.is_object() => {}
            // These repeat a message piece by piece.
            "stream_event" => return Ok(None),
            "result" => return self.end(&thread, entry),
            kind => {
                self.note_mentions(kind, entry, line);
                return Ok(None);
            }
        }
        let is_typed = ["isMeta", "isSynthetic", "isCompactSummary"].iter().all(|flag| entry[flag] != true);
        let input = user_text(message).filter(|_| is_typed).and_then(|text| typed_prompt(&text));
        let at = time::parse(&entry["timestamp"]);
        let begin = |input: String| {
            let (id, session) = (entry["uuid"].as_str().map(String::from), session.as_str().map(String::from));
            Turn {
                has_users_prompt: !input.is_empty() && !is_subagent,
                trace: Trace { id, session, at, input, ..Trace::default() },
                place: line.place(),
                calls: Calls::default(),
                is_taken_up: false,
                last_entry_at: None,
            }
        };
        if let Some(input) = input {
            return Ok(self.open.insert(thread, begin(input)).and_then(Turn::finish));
        }
        // What is left of the user's entries is what nobody typed.
        let turn = if entry["type"] == "assistant" {
            // `stream-json` leaves the prompt out, and a transcript may begin after it.
            let turn = self.open.entry(thread).or_insert_with(|| begin(String::new()));
            turn.calls.add_turn(message);
            turn.is_taken_up = true;
            turn
        } else {
            let Some(turn) = self.open.get_mut(&thread) else { return Ok(None) };
            turn
        };
        let earlier = turn.calls.ids.len();
        turn.calls.add(message, at);
        turn.last_entry_at = at.or(turn.last_entry_at);
        self.read_calls.extend(turn.calls.ids[earlier..].iter().map(digest));
        Ok(None)
    }

    fn end(&mut self, thread: &str, result: &Value) -> Result<Option<Imported>, String> {
        match self.open.shift_remove(thread) {
            Some(turn) => Ok(turn.finish()),
            None if result["num_turns"].as_u64().is_some_and(|turns| turns > 1) => {
                Err("this result has none of its calls: run Claude Code with `--output-format stream-json --verbose`"
                    .into())
            }
            None => Ok(None),
        }
    }

    fn note_mentions(&mut self, kind: &str, entry: &Value, line: &Line) {
        unread::find(entry, &mut |_, call| {
            let id = first_of(call, &["toolUseId", "toolUseID", "tool_use_id", "id"]).as_str();
            let id = id.map_or_else(|| self.mentioned.len().to_string(), String::from);
            self.mentioned.entry(id).or_insert_with(|| (format!("an entry of the type {}", quote(kind)), line.place()));
        });
    }

    /// The runs that the end of a file ends.
    pub fn finish(&mut self) -> Vec<Imported> {
        self.open.drain(..).filter_map(|(_, turn)| turn.finish()).collect()
    }

    /// Once every file is read.
    pub fn count_unread(&mut self, unread: &mut Unread) {
        for (_, (kind, place)) in self.mentioned.drain(..).filter(|(id, _)| !self.read_calls.contains(&digest(id))) {
            unread.add(&kind, &place);
        }
    }
}

impl Turn {
    /// Nothing for a prompt that the agent never took up, such as `/clear`.
    fn finish(self) -> Option<Imported> {
        if !self.is_taken_up {
            return None;
        }
        let mut trace = self.trace;
        let period = trace.at.zip(self.last_entry_at);
        trace.duration_ms = period.map(|(start, end)| (end.as_millisecond() - start.as_millisecond()) as f64);
        (trace.calls, trace.turns, trace.unread) = (self.calls.list, self.calls.turns, self.calls.unread);
        // The other ways to start a skill may name none, which takes a library to tell.
        trace.skill = trace.calls.iter().find_map(skill_argument).map(String::from);
        let typed = typed_command(&trace.input).map(|skill| Invocation { skill: skill.into(), after_calls: 0 });
        let invocations = loads::take(&mut trace, Vec::from_iter(typed), load_in);
        let content = (trace.id.is_none() && trace.input.is_empty()).then(|| digest(&trace));
        Some(Imported { trace, place: self.place, has_messages: self.has_users_prompt, content, invocations })
    }
}

fn load_in(call: &Call) -> Load {
    if call.tool != SKILL_TOOL {
        return Load::from_server(call);
    }
    Load { skills: Vec::from_iter(skill_argument(call).map(String::from)), is_all: true }
}

fn skill_argument(call: &Call) -> Option<&str> {
    call.args.get("skill").filter(|_| call.tool == SKILL_TOOL)?.as_str()
}

/// The prompt as it was typed. A slash command is stored as tags.
pub fn typed_prompt(mut text: &str) -> Option<String> {
    // The host may put its reminders before what was typed.
    while let Some((_, rest)) =
        text.strip_prefix("<system-reminder>").and_then(|it| it.split_once("</system-reminder>"))
    {
        text = rest.trim_start();
    }
    if text.is_empty() {
        return None;
    }
    let tagged = |tag| Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0);
    match tagged("command-name").filter(|_| text.starts_with("<command-")) {
        Some(name) => Some(format!("{name} {}", tagged("command-args").unwrap_or_default()).trim().into()),
        None => (!NOT_PROMPTS.iter().any(|start| text.starts_with(start))).then(|| text.into()),
    }
}
