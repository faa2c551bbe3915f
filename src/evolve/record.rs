//! Adding runs to the log, once each.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use schemars::JsonSchema;
use serde::Serialize;

use super::attribute::LibraryNames;
use crate::library::{Layout, Library};
use crate::report::{Error, Result};
use crate::search::MAX_INPUT_BYTES;
use crate::trace::import::{ImportedRun, Invocation, Labels, Outcomes, TraceImporter, made_up_id, typed_command};
use crate::trace::{BadLines, LateOutcome, Lines, Log, LogReader, LogWriter, Timestamp, Trace, TraceOutcome};

/// What was added to the log.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct RecordReport {
    /// How many runs were added.
    pub recorded: usize,
    /// How many of the added runs have no outcome.
    pub unknown: usize,
    /// Runs that the log had already.
    pub duplicates: usize,
    /// Runs that the log had without an outcome, and that now have one.
    pub labelled: usize,
    /// Lines that could not be read.
    pub bad_lines: usize,
    /// Calls in a form that could not be read.
    pub unread_calls: usize,
}

/// What the log has of a run: enough to tell whether a second record of it says something else.
#[derive(Clone, Copy)]
struct StoredRun {
    outcome: TraceOutcome,
    calls: usize,
}

impl StoredRun {
    fn of(trace: &Trace) -> Self {
        Self { outcome: trace.outcome, calls: trace.calls.len() }
    }
}

pub struct Recorder {
    importer: TraceImporter,
    appender: LogAppender,
    warnings: Vec<Error>,
}

/// Adds imported runs to the logs, and counts what happens to each.
struct LogAppender {
    layout: Layout,
    /// Read for the first run in which a host started a skill.
    names: Option<LibraryNames>,
    traces: LogWriter<Trace>,
    late: LogWriter<LateOutcome>,
    stored: HashMap<u128, StoredRun>,
    labels: Labels,
    /// How often the current file has had each line that lacks an id. Equal lines of one file are separate runs.
    repeats: HashMap<u128, u32>,
    now: Timestamp,
    report: RecordReport,
    /// Runs that are past a limit.
    bad: BadLines,
    contradicted: usize,
    without_input: usize,
}

impl Recorder {
    pub fn new(layout: &Layout, outcomes: Outcomes, labels: Labels) -> Result<Self> {
        layout.require_versioned()?;
        // With the writers held, no other process can add a run between the look and the write.
        let traces = Log::of(layout).writer()?;
        let late = Log::of(layout).writer()?;
        let history = LogReader::of(layout);
        let mut stored = HashMap::new();
        history.traces(|trace| {
            stored.insert(trace.identity(), StoredRun::of(&trace));
        })?;
        let appender = LogAppender {
            layout: layout.clone(),
            names: None,
            traces,
            late,
            stored,
            labels,
            repeats: HashMap::new(),
            now: Timestamp::now(),
            report: RecordReport::default(),
            bad: BadLines::default(),
            contradicted: 0,
            without_input: 0,
        };
        Ok(Self { importer: TraceImporter::new(outcomes), appender, warnings: history.warnings() })
    }

    pub fn read(&mut self, lines: Lines) -> Result<()> {
        self.appender.repeats.clear();
        self.importer.read(lines, |run| self.appender.add(run))?;
        self.appender.traces.flush()
    }

    /// Stores the runs that spanned files, and says what was done and what the user should know.
    pub fn finish(self) -> Result<(RecordReport, Vec<Error>)> {
        let Self { mut importer, mut appender, mut warnings } = self;
        importer.finish(|run| appender.add(run))?;
        appender.traces.flush()?;
        appender.late.flush()?;
        appender.report.bad_lines = importer.bad.count + appender.bad.count;
        appender.report.unread_calls = importer.unread.count;
        warnings.extend(importer.warnings());
        warnings.extend(appender.bad.warnings());
        warnings.extend(appender.labels.warning());
        if appender.contradicted > 0 {
            let message =
                format!("the log has other calls or another outcome for {} of the runs", appender.contradicted);
            warnings.push(Error::new(message).hint("it keeps what it had; give each run an `id` of its own"));
        }
        if appender.without_input > 0 {
            let message = format!("no user message was found for {} of the runs", appender.without_input);
            let hint =
                "`evolve mine` needs one: log each request with its reply, or have OpenTelemetry capture content";
            warnings.push(Error::new(message).hint(hint));
        }
        Ok((appender.report, warnings))
    }
}

impl LogAppender {
    fn first_in_library(&mut self, invocations: &[Invocation]) -> Result<Option<String>> {
        let names = match &mut self.names {
            Some(names) => names,
            None => self.names.insert(LibraryNames::of(Library::open(self.layout.clone())?.latest())),
        };
        Ok(invocations.iter().find_map(|invocation| names.in_library(&invocation.skill)))
    }

    fn add(&mut self, ImportedRun { mut trace, place, content, invocations, .. }: ImportedRun) -> Result<()> {
        if let Some(content) = content {
            let repeat = self.repeats.entry(content).or_default();
            *repeat += 1;
            trace.id = Some(made_up_id(content, *repeat));
        }
        // The skill is part of what makes two runs the same, and the log may have this one under the host's name.
        if !invocations.is_empty() && !self.stored.contains_key(&trace.identity()) {
            // What was typed may be one of the host's own commands, so it counts only if the library has it.
            let typed = typed_command(&trace.input);
            let loaded =
                invocations.iter().map(|invocation| &invocation.skill).find(|skill| Some(skill.as_str()) != typed);
            trace.skill = self.first_in_library(&invocations)?.or(trace.skill).or(loaded.cloned());
        }
        trace.outcome = self.labels.of(&trace).unwrap_or(trace.outcome);
        if trace.at.is_none() {
            trace.at = Some(self.now);
            trace.undated = true;
        }
        if let Err(why) = self.write(&trace) {
            self.bad.add(Error::new(format!("{place}: {why}")));
        }
        self.traces.flush_if_full()
    }

    /// Queues a new run, or a new outcome for a known one. An error says which limit the run is past.
    fn write(&mut self, trace: &Trace) -> Result<(), String> {
        if trace.input.len() > MAX_INPUT_BYTES {
            return Err("the input is longer than the limit of 1 MiB".into());
        }
        let new = StoredRun::of(trace);
        match self.stored.entry(trace.identity()) {
            Entry::Vacant(entry) => {
                self.traces.push(trace)?;
                entry.insert(new);
                self.report.recorded += 1;
                self.report.unknown += usize::from(new.outcome == TraceOutcome::Unknown);
                self.without_input += usize::from(trace.input.trim().is_empty());
            }
            Entry::Occupied(mut old)
                if old.get().outcome == TraceOutcome::Unknown && new.outcome != TraceOutcome::Unknown =>
            {
                old.get_mut().outcome = new.outcome;
                self.report.labelled += 1;
                self.late.push(&LateOutcome::of(trace))?;
            }
            Entry::Occupied(old) => {
                let agrees = new.outcome == TraceOutcome::Unknown || new.outcome == old.get().outcome;
                self.contradicted += usize::from(!agrees || old.get().calls != new.calls);
                self.report.duplicates += 1;
            }
        }
        Ok(())
    }
}
