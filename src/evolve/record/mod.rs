//! Adding runs to the log, once each, from the formats in which agents leave them.

mod chat;
mod claude_code;
mod outcome;
mod spans;

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use serde::Serialize;
use serde_json::Value;

pub use outcome::Outcomes;

use crate::library::Layout;
use crate::report::phrase::{list, quote, shorten};
use crate::report::{Error, Result};
use crate::search::MAX_INPUT_BYTES;
use crate::trace::{BadLines, History, LateOutcome, Line, Lines, Log, Outcome, Timestamp, Trace, Writer, digest};

const DROPPED_KEYS_NAMED: usize = 10;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub recorded: usize,
    /// How many of those have no outcome.
    pub unknown: usize,
    /// Runs that the log had already.
    pub duplicates: usize,
    /// Runs that the log had without an outcome, and that now have one.
    pub labelled: usize,
    pub bad_lines: usize,
}

/// A trace, and the `file:line` at which it starts.
type Placed = (Trace, String);

/// What the log has of a run: enough to tell whether a second record of it says something else.
#[derive(Clone, Copy)]
struct Stored {
    outcome: Outcome,
    calls: usize,
}

pub struct Recorder {
    traces: Writer<Trace>,
    late: Writer<LateOutcome>,
    stored: HashMap<u128, Stored>,
    outcomes: Outcomes,
    transcripts: claude_code::Transcripts,
    spans: spans::Spans,
    /// How often the current file has had each line that lacks an id. Equal lines of one file are separate runs.
    repeats: HashMap<u128, u32>,
    now: Timestamp,
    report: Report,
    bad: BadLines,
    contradicted: usize,
    without_input: usize,
    /// Keys that our format does not have. One may be a slip for a key that it has.
    dropped_keys: BTreeSet<String>,
    warnings: Vec<Error>,
}

impl Recorder {
    pub fn new(layout: &Layout, outcomes: Outcomes) -> Result<Self> {
        layout.require_versioned()?;
        // With the writers held, no other process can add a run between the look and the write.
        let (traces, late) = (Log::of(layout).writer()?, Log::of(layout).writer()?);
        let (history, mut stored) = (History::of(layout), HashMap::new());
        history.traces(|it| _ = stored.insert(it.identity(), Stored { outcome: it.outcome, calls: it.calls.len() }))?;
        Ok(Self {
            traces,
            late,
            stored,
            outcomes,
            transcripts: Default::default(),
            spans: Default::default(),
            repeats: HashMap::new(),
            now: Timestamp::now(),
            report: Report::default(),
            bad: BadLines::default(),
            contradicted: 0,
            without_input: 0,
            dropped_keys: BTreeSet::new(),
            warnings: history.warnings(),
        })
    }

    pub fn read(&mut self, mut lines: Lines) -> Result<()> {
        self.repeats.clear();
        let first = lines.next().map(|first| lines.join_rest(first?));
        for line in first.into_iter().chain(lines) {
            let line = line?;
            match line.parse() {
                Ok(Value::Array(items)) if chat::messages(&items).is_none() => {
                    items.into_iter().for_each(|item| self.take(item, &line));
                }
                Ok(value) => self.take(value, &line),
                Err(error) => self.bad.add(error),
            }
            self.traces.flush_if_full()?;
        }
        self.transcripts.finish().into_iter().for_each(|trace| self.store(trace));
        self.traces.flush()
    }

    /// Stores the runs that spanned files, and says what was done and what the user should know.
    pub fn finish(mut self) -> Result<(Report, Vec<Error>)> {
        self.spans.finish().into_iter().for_each(|trace| self.store(trace));
        self.traces.flush()?;
        self.late.flush()?;
        self.report.bad_lines = self.bad.count;
        self.warnings.extend(self.bad.warnings());
        self.warnings.extend(self.outcomes.warnings());
        if self.contradicted > 0 {
            let message = format!("the log has other calls or another outcome for {} of the runs", self.contradicted);
            self.warnings.push(Error::new(message).hint("it keeps what it had; give each run an `id` of its own"));
        }
        if self.without_input > 0 {
            let message = format!("no user message was found for {} of the runs", self.without_input);
            let hint = "`evolve mine` needs one; with OpenTelemetry, turn on the capture of message content";
            self.warnings.push(Error::new(message).hint(hint));
        }
        if !self.dropped_keys.is_empty() {
            let message =
                format!("a trace has no place for these keys, so they are not kept: {}", list(&self.dropped_keys));
            self.warnings.push(Error::new(message).hint("check their spelling, or put them under `context`"));
        }
        Ok((self.report, self.warnings))
    }

    fn take(&mut self, value: Value, line: &Line) {
        match self.convert(value, line) {
            Ok(traces) => traces.into_iter().for_each(|trace| self.store(trace)),
            Err(why) => self.bad.add(line.error(&why)),
        }
    }

    /// The runs that this line completes.
    fn convert(&mut self, mut value: Value, line: &Line) -> Result<Vec<Placed>, String> {
        let is_ours = value.get("calls").is_some();
        if !is_ours && spans::is_export(&value) {
            return self.spans.add(&value, line, &mut self.outcomes);
        }
        if !is_ours && claude_code::is_entry(&value) {
            return Ok(self.transcripts.add(&value, line).into_iter().collect());
        }
        let outcome = self.outcomes.in_field(|path| outcome::at_path(&value, path))?;
        let made_up_id = value.get("id").is_none_or(|id| id.is_null() || id == "").then(|| self.id_for(&value));
        let mut trace = match chat::find(&value).filter(|_| !is_ours) {
            Some(messages) => chat::trace(&value, messages),
            None if is_ours || value.get("input").is_some() => {
                value["outcome"] = Value::Null;
                let trace = serde_ignored::deserialize(value, |path| self.note_dropped(&path));
                trace.map_err(|why| shorten(&why.to_string(), 200))?
            }
            None => return Err("this is no trace, conversation, Claude Code entry or OpenTelemetry span".into()),
        };
        (trace.id, trace.outcome) = (trace.id.or(made_up_id), outcome);
        Ok(vec![(trace, line.place())])
    }

    fn note_dropped(&mut self, path: &serde_ignored::Path) {
        if let serde_ignored::Path::Map { key, .. } = path
            && self.dropped_keys.len() < DROPPED_KEYS_NAMED
            && !self.outcomes.reads(key)
        {
            self.dropped_keys.insert(quote(key));
        }
    }

    fn id_for(&mut self, value: &Value) -> String {
        let content = digest(value);
        let repeat = self.repeats.entry(content).or_default();
        *repeat += 1;
        format!("{:016x}", digest(&(content, *repeat)) as u64)
    }

    fn store(&mut self, (mut trace, place): Placed) {
        trace.outcome = self.outcomes.label_of(&trace).unwrap_or(trace.outcome);
        trace.at.get_or_insert(self.now);
        let new = Stored { outcome: trace.outcome, calls: trace.calls.len() };
        let written = match self.stored.entry(trace.identity()) {
            _ if trace.input.len() > MAX_INPUT_BYTES => Err("the input is longer than the limit of 1 MiB".into()),
            Entry::Vacant(entry) => self.traces.push(&trace).map(|()| {
                entry.insert(new);
                self.report.recorded += 1;
                self.report.unknown += usize::from(new.outcome == Outcome::Unknown);
                self.without_input += usize::from(trace.input.trim().is_empty());
            }),
            Entry::Occupied(mut old) if old.get().outcome == Outcome::Unknown && new.outcome != Outcome::Unknown => {
                old.get_mut().outcome = new.outcome;
                self.report.labelled += 1;
                self.late.push(&LateOutcome::of(&trace))
            }
            Entry::Occupied(old) => {
                let agrees = [Outcome::Unknown, old.get().outcome].contains(&new.outcome);
                self.contradicted += usize::from(!agrees || old.get().calls != new.calls);
                self.report.duplicates += 1;
                Ok(())
            }
        };
        written.unwrap_or_else(|why| self.bad.add(Error::new(format!("{place}: {why}"))));
    }
}
