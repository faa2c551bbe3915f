//! Claude Code's transcripts and its `stream-json` output: an entry a line.
//! A run is one prompt and all that follows, up to the next.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde_json::Value;

use super::calls::MessageCalls;
use super::loads::{self, SkillLoad, typed_command};
use super::message::{first_of, user_text};
use super::unread::{self, Unread};
use super::{ImportedRun, Invocation};
use crate::report::phrase::quote;
use crate::trace::{Call, Line, LinePlace, Timestamp, Trace, digest, time};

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

struct TranscriptRun {
    trace: Trace,
    place: LinePlace,
    calls: MessageCalls,
    /// The prompt is the user's: not missing, and not what an agent wrote to its subagent.
    has_users_prompt: bool,
    is_taken_up: bool,
    last_entry_at: Option<Timestamp>,
}

/// A call in an entry that is not a message.
struct Mention {
    kind: String,
    place: LinePlace,
}

#[derive(Default)]
pub(super) struct Transcripts {
    /// The open run of each session, and of each subagent, whose entries may be mixed in with its parent's.
    open: IndexMap<String, TranscriptRun>,
    /// By the call's id. A message, perhaps in a subagent's file, may have the same call.
    mentioned: IndexMap<String, Mention>,
    /// The hash of the id of each call in a message.
    read_calls: HashSet<u128>,
}

impl Transcripts {
    /// Gives the run that this entry ends.
    pub fn add(&mut self, entry: &Value, line: &Line) -> Result<Option<ImportedRun>, String> {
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
        let input = if is_typed { user_text(message).and_then(|text| typed_prompt(&text)) } else { None };
        let at = time::parse(&entry["timestamp"]);
        let begin = |input: String| TranscriptRun {
            has_users_prompt: !input.is_empty() && !is_subagent,
            trace: Trace {
                id: entry["uuid"].as_str().map(String::from),
                session: session.as_str().map(String::from),
                at,
                input,
                ..Trace::default()
            },
            place: line.place(),
            calls: MessageCalls::default(),
            is_taken_up: false,
            last_entry_at: None,
        };
        if let Some(input) = input {
            return Ok(self.open.insert(thread, begin(input)).and_then(TranscriptRun::finish));
        }

        let run = if entry["type"] == "assistant" {
            // `stream-json` leaves the prompt out, and a transcript may begin after it.
            let run = self.open.entry(thread).or_insert_with(|| begin(String::new()));
            run.calls.add_turn(message);
            run.is_taken_up = true;
            run
        } else {
            // A user entry that nobody typed, such as a tool's result.
            let Some(run) = self.open.get_mut(&thread) else { return Ok(None) };
            run
        };
        let earlier = run.calls.ids.len();
        run.calls.add(message, at);
        run.last_entry_at = at.or(run.last_entry_at);
        self.read_calls.extend(run.calls.ids[earlier..].iter().map(digest));
        Ok(None)
    }

    fn end(&mut self, thread: &str, result: &Value) -> Result<Option<ImportedRun>, String> {
        match self.open.shift_remove(thread) {
            Some(run) => Ok(run.finish()),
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
            self.mentioned.entry(id).or_insert_with(|| Mention {
                kind: format!("an entry of the type {}", quote(kind)),
                place: line.place(),
            });
        });
    }

    /// The runs that the end of a file ends.
    pub fn finish(&mut self) -> Vec<ImportedRun> {
        self.open.drain(..).filter_map(|(_, run)| run.finish()).collect()
    }

    /// Once every file is read.
    pub fn count_unread(&mut self, unread: &mut Unread) {
        for (id, mention) in self.mentioned.drain(..) {
            if !self.read_calls.contains(&digest(&id)) {
                unread.add(&mention.kind, &mention.place);
            }
        }
    }
}

impl TranscriptRun {
    /// Nothing for a prompt that the agent never took up, such as `/clear`.
    fn finish(self) -> Option<ImportedRun> {
        if !self.is_taken_up {
            return None;
        }
        let mut trace = self.trace;
        let period = trace.at.zip(self.last_entry_at);
        trace.duration_ms = period.map(|(start, end)| (end.as_millisecond() - start.as_millisecond()) as f64);
        trace.calls = self.calls.list;
        trace.turns = self.calls.turns;
        trace.unread = self.calls.unread;
        // Only the `Skill` tool is sure to name a skill. For the other ways to start one, it takes a library to tell.
        trace.skill = trace.calls.iter().find_map(skill_argument).map(String::from);
        let typed = typed_command(&trace.input).map(|skill| Invocation { skill: skill.into(), after_calls: 0 });
        let invocations = loads::take(&mut trace, Vec::from_iter(typed), load_in);
        let content = (trace.id.is_none() && trace.input.is_empty()).then(|| digest(&trace));
        Some(ImportedRun { trace, place: self.place, has_messages: self.has_users_prompt, content, invocations })
    }
}

fn load_in(call: &Call) -> SkillLoad {
    if call.tool != SKILL_TOOL {
        return SkillLoad::from_server(call);
    }
    SkillLoad { skills: Vec::from_iter(skill_argument(call).map(String::from)), only_loads: true }
}

fn skill_argument(call: &Call) -> Option<&str> {
    if call.tool == SKILL_TOOL { call.args.get("skill")?.as_str() } else { None }
}

/// The prompt as it was typed. A slash command is stored as tags.
pub fn typed_prompt(mut text: &str) -> Option<String> {
    // The host may put its reminders before what was typed.
    while let Some((_, rest)) =
        text.strip_prefix("<system-reminder>").and_then(|inside| inside.split_once("</system-reminder>"))
    {
        text = rest.trim_start();
    }
    if text.is_empty() {
        return None;
    }
    let tagged = |tag| Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0);
    if text.starts_with("<command-")
        && let Some(name) = tagged("command-name")
    {
        return Some(format!("{name} {}", tagged("command-args").unwrap_or_default()).trim().into());
    }
    if NOT_PROMPTS.iter().any(|start| text.starts_with(start)) { None } else { Some(text.into()) }
}
