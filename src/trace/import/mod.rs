//! Reads runs from the formats in which agents leave them, a line at a time.

mod chat;
mod claude_code;
mod outcome;
mod spans;

use std::collections::BTreeSet;

use serde_json::Value;

pub use outcome::{Labels, Outcomes};

use super::{BadLines, Line, Lines, Place, Trace, digest};
use crate::report::phrase::{list, quote, shorten};
use crate::report::{Error, Result};

const DROPPED_KEYS_NAMED: usize = 10;

pub struct Imported {
    pub trace: Trace,
    /// Where its record starts.
    pub place: Place,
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

pub struct Importer {
    outcomes: Outcomes,
    pub bad: BadLines,
    transcripts: claude_code::Transcripts,
    spans: spans::Spans,
    /// Keys that our format does not have. One may be a slip for a key that it has.
    dropped_keys: BTreeSet<String>,
}

impl Importer {
    pub fn new(outcomes: Outcomes) -> Self {
        Self {
            outcomes,
            bad: BadLines::default(),
            transcripts: claude_code::Transcripts::default(),
            spans: spans::Spans::default(),
            dropped_keys: BTreeSet::new(),
        }
    }

    /// Visits each run of a file as soon as it is complete. A line that cannot be read is added to `bad`.
    pub fn read(&mut self, mut lines: Lines, mut visit: impl FnMut(Imported) -> Result<()>) -> Result<()> {
        let first = lines.next().map(|first| lines.join_rest(first?));
        for line in first.into_iter().chain(lines) {
            let line = line?;
            let records = match line.parse() {
                Ok(Value::Array(items)) if chat::messages(&items).is_none() => items,
                Ok(value) => vec![value],
                Err(error) => {
                    self.bad.add(error);
                    continue;
                }
            };
            for record in records {
                match self.convert(record, &line) {
                    Ok(runs) => runs.into_iter().try_for_each(&mut visit)?,
                    Err(why) => self.bad.add(line.error(&why)),
                }
            }
        }
        self.transcripts.finish().into_iter().try_for_each(visit)
    }

    /// Visits the runs that might have gone on in another file.
    pub fn finish(&mut self, visit: impl FnMut(Imported) -> Result<()>) -> Result<()> {
        self.spans.finish().into_iter().try_for_each(visit)
    }

    pub fn warnings(self) -> Vec<Error> {
        let mut warnings: Vec<Error> = self.bad.warnings().chain(self.outcomes.warning()).collect();
        if !self.dropped_keys.is_empty() {
            let message =
                format!("a trace has no place for these keys, so they are not kept: {}", list(&self.dropped_keys));
            warnings.push(Error::new(message).hint("check their spelling, or put them under `context`"));
        }
        warnings
    }

    /// The runs that this line completes.
    fn convert(&mut self, mut value: Value, line: &Line) -> Result<Vec<Imported>, String> {
        let is_ours = value.get("calls").is_some();
        if !is_ours && spans::is_export(&value) {
            return self.spans.add(&value, line, &mut self.outcomes);
        }
        if !is_ours && claude_code::is_entry(&value) {
            return Ok(self.transcripts.add(&value, line).into_iter().collect());
        }
        let outcome = self.outcomes.in_field(|path| outcome::at_path(&value, path))?;
        let lacks_id = value.get("id").is_none_or(|id| id.is_null() || id == "");
        let content = lacks_id.then(|| digest(&value));
        let messages = if is_ours { None } else { chat::find(&value) };
        let is_chat = messages.is_some();
        let mut trace = match messages {
            Some(messages) => chat::trace(&value, messages),
            None if is_ours || value.get("input").is_some() => {
                value["outcome"] = Value::Null;
                let trace = serde_ignored::deserialize(value, |path| self.note_dropped(&path));
                trace.map_err(|why| shorten(&why.to_string(), 200))?
            }
            None => return Err("this is no trace, conversation, Claude Code entry or OpenTelemetry span".into()),
        };
        trace.outcome = outcome;
        let has_messages = is_chat || !trace.turns.is_empty();
        Ok(vec![Imported { trace, place: line.place(), has_messages, content, invocations: Vec::new() }])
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
