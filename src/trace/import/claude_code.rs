//! Claude Code transcripts: an entry a line. A run is one prompt and all that follows, up to the next.

use indexmap::IndexMap;
use serde_json::Value;

use super::chat::{Calls, user_text};
use super::{Imported, Invocation};
use crate::trace::{Call, Line, Place, Timestamp, Trace, time};

/// How user entries that nobody typed begin.
const NOT_PROMPTS: [&str; 7] = [
    "[Request interrupted",
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "<system-reminder>",
];

pub(super) fn is_entry(line: &Value) -> bool {
    line["type"].is_string() && ["sessionId", "leafUuid", "messageId"].iter().any(|key| line.get(key).is_some())
}

struct Turn {
    trace: Trace,
    place: Place,
    calls: Calls,
    last_entry_at: Option<Timestamp>,
}

/// The open turn of each session, and of each subagent, whose entries may be mixed in with its parent's.
#[derive(Default)]
pub(super) struct Transcripts(IndexMap<String, Turn>);

impl Transcripts {
    /// Gives the run that this entry ends, if it starts another.
    pub fn add(&mut self, entry: &Value, line: &Line) -> Option<Imported> {
        let is_spoken = entry["type"] == "user" || entry["type"] == "assistant";
        if !is_spoken || entry["isMeta"] == true || entry["isCompactSummary"] == true {
            return None;
        }
        let thread = format!("{} {} {}", entry["sessionId"], entry["isSidechain"] == true, entry["agentId"]);
        let at = time::parse(&entry["timestamp"]);
        let Some(input) = user_text(&entry["message"]).and_then(|text| prompt(&text)) else {
            let turn = self.0.get_mut(&thread)?;
            // What is left of the user's entries is what nobody typed.
            if entry["type"] == "assistant" {
                turn.calls.add_turn(&entry["message"]);
            }
            turn.calls.add(&entry["message"], at);
            turn.last_entry_at = at.or(turn.last_entry_at);
            return None;
        };
        let text = |key: &str| entry[key].as_str().map(String::from);
        let trace = Trace { id: text("uuid"), session: text("sessionId"), at, input, ..Trace::default() };
        let turn = Turn { trace, place: line.place(), calls: Calls::default(), last_entry_at: None };
        self.0.insert(thread, turn)?.finish()
    }

    pub fn finish(&mut self) -> Vec<Imported> {
        self.0.drain(..).filter_map(|(_, turn)| turn.finish()).collect()
    }
}

impl Turn {
    /// Nothing for a prompt that the agent never took up, such as `/clear`.
    fn finish(self) -> Option<Imported> {
        let (mut trace, end) = (self.trace, self.last_entry_at?);
        trace.duration_ms = trace.at.map(|start| (end.as_millisecond() - start.as_millisecond()) as f64);
        // Loading a skill is how the run came to have one, and no step of it.
        let is_load = |call: &Call| call.tool == "Skill";
        let load_positions: Vec<usize> = (0..self.calls.list.len()).filter(|&n| is_load(&self.calls.list[n])).collect();
        trace.turns = self.calls.turns;
        for turn in &mut trace.turns {
            turn.after_calls -= load_positions.partition_point(|&position| position < turn.after_calls);
        }
        let typed = trace.input.strip_prefix('/').and_then(|command| command.split_whitespace().next());
        let mut invocations = Vec::from_iter(typed.map(|skill| Invocation { skill: skill.into(), after_calls: 0 }));
        for (earlier_loads, position) in load_positions.iter().enumerate() {
            if let Some(skill) = self.calls.list[*position].args.get("skill").and_then(Value::as_str) {
                invocations.push(Invocation { skill: skill.into(), after_calls: position - earlier_loads });
            }
        }
        let loads: Vec<_>;
        (loads, trace.calls) = self.calls.list.into_iter().partition(is_load);
        trace.skill = loads.iter().find_map(|load| Some(load.args.get("skill")?.as_str()?.into()));
        Some(Imported { trace, place: self.place, has_messages: true, content: None, invocations })
    }
}

/// The prompt as it was typed. A slash command is stored as tags.
fn prompt(text: &str) -> Option<String> {
    let tagged = |tag| Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0);
    match tagged("command-name").filter(|_| text.starts_with("<command-")) {
        Some(name) => Some(format!("{name} {}", tagged("command-args").unwrap_or_default()).trim().into()),
        None => (!NOT_PROMPTS.iter().any(|start| text.starts_with(start))).then(|| text.into()),
    }
}
