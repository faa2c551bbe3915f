//! Reads runs from the formats in which agents leave them, a line at a time.

mod calls;
mod chat;
mod claude_code;
mod codex;
mod loads;
mod message;
mod outcome;
pub mod skill_use;
mod span_calls;
mod spans;
mod unread;

use std::collections::BTreeSet;

use serde_json::Value;

pub use claude_code::typed_prompt;
pub use loads::typed_command;
pub use outcome::{Labels, Outcomes};
pub use unread::Unread;

use super::{BadLines, Line, LinePlace, Lines, Trace, digest};
use crate::report::phrase::{count, list, quote, shorten};
use crate::report::{Error, Result};

const DROPPED_KEYS_NAMED: usize = 10;

pub struct ImportedRun {
    pub trace: Trace,
    /// Where its record starts.
    pub place: LinePlace,
    /// Whether the record has all that the user said. A trace with no `turns` may have left that out.
    pub has_messages: bool,
    /// For a record with no id: a hash of it, from which [`made_up_id`] makes one.
    pub content: Option<u128>,
    /// In order. Empty where the format tells only the trace's one `skill`.
    pub invocations: Vec<Invocation>,
}

/// A skill that the model or the user started, under the host's name for it.
pub struct Invocation {
    pub skill: String,
    /// How many of the trace's calls came before.
    pub after_calls: usize,
}

/// The id of a record that has none. `repeat` counts the equal records of a file, from 1.
pub fn made_up_id(content: u128, repeat: u32) -> String {
    format!("{:016x}", digest(&(content, repeat)) as u64)
}

pub struct TraceImporter {
    outcomes: Outcomes,
    pub bad: BadLines,
    pub unread: Unread,
    transcripts: claude_code::Transcripts,
    rollout: codex::Rollout,
    spans: spans::SpanReader,
    /// Keys that our format does not have. One may be a slip for a key that it has.
    dropped_keys: BTreeSet<String>,
    dropped_turns: Option<DroppedTurns>,
}

/// The turns, in traces of our own format, that have some other shape.
struct DroppedTurns {
    count: usize,
    first: LinePlace,
}

impl TraceImporter {
    pub fn new(outcomes: Outcomes) -> Self {
        Self {
            outcomes,
            bad: BadLines::default(),
            unread: Unread::default(),
            transcripts: claude_code::Transcripts::default(),
            rollout: codex::Rollout::default(),
            spans: spans::SpanReader::default(),
            dropped_keys: BTreeSet::new(),
            dropped_turns: None,
        }
    }

    /// Visits each run of a file as soon as it is complete. A line that cannot be read is added to `bad`.
    pub fn read(&mut self, mut lines: Lines, mut visit: impl FnMut(ImportedRun) -> Result<()>) -> Result<()> {
        let first = lines.next().map(|first| lines.join_rest(first?));
        for line in first.into_iter().chain(lines) {
            let line = line?;
            let records = match line.parse() {
                Ok(Value::Array(items)) if !chat::has_messages(&items) => items,
                Ok(value) => vec![value],
                Err(error) => {
                    self.bad.add(error);
                    continue;
                }
            };
            for record in records {
                match self.convert(record, &line) {
                    Ok(runs) => self.hand_over(runs, &mut visit)?,
                    Err(why) => self.bad.add(line.error(&why)),
                }
            }
        }
        let mut runs = self.transcripts.finish();
        runs.extend(self.rollout.finish());
        self.hand_over(runs, visit)
    }

    /// Visits the runs that might have gone on in another file.
    pub fn finish(&mut self, visit: impl FnMut(ImportedRun) -> Result<()>) -> Result<()> {
        self.transcripts.count_unread(&mut self.unread);
        let runs = self.spans.finish();
        self.hand_over(runs, visit)
    }

    fn hand_over(&mut self, runs: Vec<ImportedRun>, visit: impl FnMut(ImportedRun) -> Result<()>) -> Result<()> {
        for run in &runs {
            for kind in &run.trace.unread {
                self.unread.add(kind, &run.place);
            }
        }
        runs.into_iter().try_for_each(visit)
    }

    pub fn warnings(self) -> Vec<Error> {
        let mut warnings: Vec<Error> =
            self.bad.warnings().chain(self.unread.warnings()).chain(self.outcomes.warning()).collect();
        if !self.dropped_keys.is_empty() {
            let message =
                format!("a trace has no place for these keys, so they are not kept: {}", list(&self.dropped_keys));
            warnings.push(Error::new(message).hint("check their spelling, or put them under `context`"));
        }
        if let Some(dropped) = self.dropped_turns {
            let message = format!("{}: {} not kept, from here on", dropped.first, count(dropped.count, "turn"));
            let hint = r#"write each as {"role": "user" or "assistant", "text": "…", "after_calls": 0}"#;
            warnings.push(Error::new(message).hint(hint));
        }
        warnings
    }

    /// The runs that this line completes.
    fn convert(&mut self, value: Value, line: &Line) -> Result<Vec<ImportedRun>, String> {
        let is_ours = value.get("calls").is_some();
        if !is_ours && spans::is_export(&value) {
            return self.spans.add(&value, line, &mut self.outcomes);
        }
        if !is_ours && claude_code::is_entry(&value) {
            return Ok(self.transcripts.add(&value, line)?.into_iter().collect());
        }
        if !is_ours && self.rollout.has_line(&value) {
            return Ok(self.rollout.add(&value, line)?.into_iter().collect());
        }

        let outcome = self.outcomes.in_field(|path| outcome::at_path(&value, path))?;
        let lacks_id = value.get("id").is_none_or(|id| id.is_null() || id == "");
        let content = lacks_id.then(|| digest(&value));
        let conversation = if is_ours { None } else { chat::ChatRecord::find(&value) };
        let is_chat = conversation.is_some();
        let mut trace = match conversation {
            Some(conversation) => conversation.into_trace(&value),
            None if is_ours || value.get("input").is_some() => self.own_trace(value, line)?,
            None if value.get("resourceLogs").is_some() => {
                return Err("OpenTelemetry logs are not read: export spans, with the messages as attributes".into());
            }
            None => {
                return Err("this is no trace, conversation, Claude Code or Codex entry or OpenTelemetry span".into());
            }
        };
        trace.outcome = outcome;
        let has_messages = if is_chat { !trace.input.is_empty() } else { !trace.turns.is_empty() };
        Ok(vec![ImportedRun { trace, place: line.place(), has_messages, content, invocations: Vec::new() }])
    }

    /// Reads a record in our own format, apart from its outcome.
    fn own_trace(&mut self, mut value: Value, line: &Line) -> Result<Trace, String> {
        let unread = unread_in_trace(&value);
        let turns_written = value["turns"].as_array().map_or(0, Vec::len);
        // `Outcomes` reads it, and knows more spellings than `Trace` does.
        value["outcome"] = Value::Null;
        let trace = serde_ignored::deserialize(value, |path| self.note_dropped(&path));
        let mut trace: Trace = trace.map_err(|why| shorten(&why.to_string(), 200))?;
        trace.unread.extend(unread);
        if turns_written > trace.turns.len() {
            let dropped = self.dropped_turns.get_or_insert_with(|| DroppedTurns { count: 0, first: line.place() });
            dropped.count += turns_written - trace.turns.len();
        }
        Ok(trace)
    }

    fn note_dropped(&mut self, path: &serde_ignored::Path) {
        if let serde_ignored::Path::Map { key, .. } = path
            && self.dropped_keys.len() < DROPPED_KEYS_NAMED
            && !self.outcomes.reads(key)
        {
            self.dropped_keys.insert(quote(key));
        }
    }
}

/// Finds the calls and arguments that a trace of our own format has under the wrong keys, and gives the kind of each.
fn unread_in_trace(trace: &Value) -> Vec<String> {
    let calls = trace["calls"].as_array().map_or(&[][..], Vec::as_slice);
    let mut kinds = Vec::new();
    let others = trace.as_object().into_iter().flatten().filter(|(key, _)| *key != "calls" && *key != "judge");
    for (key, member) in others {
        unread::find_under(key, member, &mut |_, _| kinds.push(format!("{} beside `calls`", quote(key))));
    }
    // These may be copies of those in `calls`, so only the surplus counts.
    kinds.truncate(kinds.len().saturating_sub(calls.len()));
    for call in calls.iter().filter(|call| call["args"].is_null()) {
        let has_arguments = |key: &&str| !message::arguments(&call[key]).is_empty();
        let key = ["arguments", "input", "parameters", "params", "kwargs"].into_iter().find(has_arguments);
        if let Some(key) = key {
            kinds.push(format!("`{key}` in place of `args`"));
        }
    }
    kinds
}
