//! Gathers each session's calls into traces. A long session becomes several, which `audit` joins by `session`.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::caller::random_id;
use crate::library::Layout;
use crate::live::masked_log::{GATEWAY_PREFIX, MaskedLog};
use crate::live::session::LockedSession;
use crate::load::{LoadReason, Loaded};
use crate::policy::Answer;
use crate::report::Result;
use crate::report::phrase::shorten;
use crate::run::{self, Role};
use crate::serve::mutex::lock;
use crate::trace::{Call, Timestamp, Trace};

const IDLE_LIMIT: Duration = Duration::from_secs(5 * 60);

/// A trace is written when it has this much and no call is in flight.
const FULL_CALLS: usize = 500;
const FULL_BYTES: usize = 1 << 20;
/// Or else when it has this much, so that it stays within the longest line that the log takes.
const OVERFULL_BYTES: usize = 4 << 20;

const MAX_RESULT_BYTES: usize = 256 << 10;
const MAX_INPUT_CHARACTERS: usize = 4096;

pub struct TraceRecorder {
    open: Mutex<HashMap<String, OpenTrace>>,
    /// Held from taking a part until it is written, so that a session's traces are in order.
    writing: Mutex<MaskedLog>,
}

/// What a session has done since its last trace was written.
struct OpenTrace {
    trace: Trace,
    /// For each call in flight, by its number in the session, its place in the trace.
    in_flight: HashMap<usize, usize>,
    bytes: usize,
    touched: Instant,
}

impl OpenTrace {
    fn begin(session: &str) -> Self {
        let trace = Trace { at: Some(Timestamp::now()), session: Some(session.into()), ..Trace::default() };
        Self { trace, in_flight: HashMap::new(), bytes: 0, touched: Instant::now() }
    }

    fn has_calls(&self) -> bool {
        !self.trace.calls.is_empty()
    }

    /// Takes out the calls before the first that is in flight.
    fn take_settled(&mut self) -> Trace {
        let settled = self.in_flight.values().min().copied().unwrap_or(self.trace.calls.len());
        let calls = self.trace.calls.drain(..settled).collect();
        let turns = self.trace.turns.extract_if(.., |said| said.after_calls < settled).collect();
        for later_turn in &mut self.trace.turns {
            later_turn.after_calls -= settled;
        }
        for place in self.in_flight.values_mut() {
            *place -= settled;
        }
        Trace { calls, turns, ..self.trace.clone() }
    }

    fn is_idle(&self) -> bool {
        self.in_flight.is_empty() && self.touched.elapsed() > IDLE_LIMIT
    }

    fn is_full(&self) -> bool {
        let has_enough = self.trace.calls.len() >= FULL_CALLS || self.bytes >= FULL_BYTES;
        (has_enough && self.in_flight.is_empty()) || self.bytes >= OVERFULL_BYTES
    }
}

impl TraceRecorder {
    pub fn new(layout: &Layout) -> Self {
        Self { open: Mutex::default(), writing: Mutex::new(MaskedLog::new(layout)) }
    }

    /// The trace is of the first message, and of the first skill that was chosen for it.
    pub fn note_task(&self, locked: &LockedSession, input: Option<&str>, given: &[Loaded]) {
        self.edit(locked.id(), |part| {
            if part.trace.input.is_empty() {
                part.trace.input = shorten(input.unwrap_or_default(), MAX_INPUT_CHARACTERS);
            }
            let chosen = given.iter().find(|loaded| loaded.reason != LoadReason::Persistent);
            if part.trace.skill.is_none()
                && let Some(chosen) = chosen
            {
                part.trace.skill = Some(chosen.skill.name.clone());
                part.trace.version = Some(chosen.skill.version.clone());
                part.trace.reason = Some(chosen.reason.word().into());
            }
        });
    }

    /// Adds a call, with its number in the session unless it was refused. A user's consent becomes two turns before it.
    pub fn add(&self, locked: &LockedSession, call: Call, number: Option<usize>, agreed_to: Option<String>) {
        self.edit(locked.id(), |part| {
            let place = part.trace.calls.len();
            if let Some(question) = agreed_to {
                part.trace.turns.push(run::Turn { role: Role::Assistant, text: question, after_calls: place });
                part.trace.turns.push(run::Turn { role: Role::User, text: "yes".into(), after_calls: place });
            }
            if let Some(number) = number {
                part.in_flight.insert(number, place);
            }
            part.trace.context.clone_from(&locked.session().context);
            part.bytes += size(&call);
            part.trace.calls.push(call);
        });
    }

    /// Adds the call's result or error. It gets neither if its fate is unknown, or if its trace is already written.
    pub fn settle(&self, session: &str, number: usize, answer: &Answer) {
        let mut open = lock(&self.open);
        let Some(part) = open.get_mut(session) else { return };
        let Some(place) = part.in_flight.remove(&number) else { return };
        let bytes = size(answer);
        if bytes <= MAX_RESULT_BYTES {
            let call = &mut part.trace.calls[place];
            match answer {
                Answer::Returns(result) => call.result = result.clone(),
                Answer::Error(error) => call.error = Some(error.clone()),
                Answer::Timeout | Answer::Pending | Answer::Unrecorded => {}
            }
            part.bytes += bytes;
        }
        part.touched = Instant::now();
    }

    pub fn has_calls(&self, session: &str) -> bool {
        lock(&self.open).get(session).is_some_and(OpenTrace::has_calls)
    }

    pub fn is_full(&self, session: &str) -> bool {
        lock(&self.open).get(session).is_some_and(OpenTrace::is_full)
    }

    /// Writes a finished task. The calls that were seen replace any that the model lists.
    pub fn finish(&self, session: &str, mut reported: Trace) -> Result<()> {
        let mut log = lock(&self.writing);
        let part = lock(&self.open).remove(session);
        if let Some(OpenTrace { trace: seen, .. }) = part.filter(OpenTrace::has_calls) {
            reported = Trace { calls: seen.calls, turns: seen.turns, context: seen.context, ..reported };
        }
        append(&mut log, reported)
    }

    pub fn write_session(&self, session: &str) -> Result<()> {
        self.write_where(|id, _| id == session)
    }

    pub fn write_idle(&self) -> Result<()> {
        self.write_where(|_, part| part.is_idle())
    }

    pub fn write_all(&self) -> Result<()> {
        self.write_where(|_, _| true)
    }

    pub fn write_settled(&self) -> Result<()> {
        let mut log = lock(&self.writing);
        let traces: Vec<_> = lock(&self.open).values_mut().map(OpenTrace::take_settled).collect();
        let mut written = Ok(());
        for trace in traces.into_iter().filter(|trace| !trace.calls.is_empty()) {
            written = written.and(append(&mut log, trace));
        }
        written
    }

    /// One that fails does not stop the rest.
    fn write_where(&self, is_due: impl Fn(&str, &OpenTrace) -> bool) -> Result<()> {
        let mut log = lock(&self.writing);
        let due: Vec<_> = lock(&self.open).extract_if(|session, part| is_due(session, part)).collect();
        let mut written = Ok(());
        for (_, part) in due {
            if part.has_calls() {
                written = written.and(append(&mut log, part.trace));
            }
        }
        written
    }

    fn edit(&self, session: &str, change: impl FnOnce(&mut OpenTrace)) {
        let mut open = lock(&self.open);
        let part = open.entry(session.into()).or_insert_with(|| OpenTrace::begin(session));
        part.touched = Instant::now();
        change(part);
    }
}

fn append(log: &mut MaskedLog, trace: Trace) -> Result<()> {
    log.append(Trace { id: Some(format!("{GATEWAY_PREFIX}{}", random_id())), ..trace })
}

fn size(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |bytes| bytes.len())
}
