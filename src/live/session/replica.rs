//! What a process has read of a session's file so far.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::{env, io};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::event::{SessionState, Ticket};
use super::snapshot::SessionSnapshot;
use crate::library::FileState;
use crate::load::Given;
use crate::policy::{History, SessionFacts};

#[derive(Default)]
pub(super) struct Replica {
    pub state: SessionState,
    /// Tells the file from a later one of the same name.
    pub header: Vec<u8>,
    pub bytes: u64,
    pub lines: usize,
    /// The snapshot that it was restored from.
    snapshot: Option<Arc<SessionSnapshot>>,
}

/// All of a replica but its calls.
#[derive(Serialize, Deserialize)]
struct ReplicaSummary {
    /// Another build may have other keys in its index.
    build: Value,
    header: Vec<u8>,
    bytes: u64,
    lines: usize,
    context: Map<String, Value>,
    input: Option<String>,
    skills_in_use: BTreeSet<String>,
    invoked: BTreeSet<String>,
    given: Given,
    tickets: BTreeMap<usize, Ticket>,
}

impl Replica {
    pub fn empty(header: Vec<u8>) -> Self {
        Self { bytes: header.len() as u64, lines: 1, header, ..Self::default() }
    }

    pub fn from_snapshot(path: &Path) -> Option<Self> {
        let snapshot = Arc::new(SessionSnapshot::read(path)?);
        let ReplicaSummary { build, header, bytes, lines, context, input, skills_in_use, invoked, given, tickets } =
            serde_json::from_slice(snapshot.summary()).ok()?;
        if build != this_build()? {
            return None;
        }
        let session = SessionFacts { context, input, skills_in_use, history: History::archived(snapshot.clone()) };
        let state = SessionState { session, invoked, given, tickets };
        Some(Self { state, header, bytes, lines, snapshot: Some(snapshot) })
    }

    pub fn write_snapshot(&self, path: &Path) -> io::Result<()> {
        let SessionState { session, invoked, given, tickets } = &self.state;
        let summary = ReplicaSummary {
            build: this_build().unwrap_or_default(),
            header: self.header.clone(),
            bytes: self.bytes,
            lines: self.lines,
            context: session.context.clone(),
            input: session.input.clone(),
            skills_in_use: session.skills_in_use.clone(),
            invoked: invoked.clone(),
            given: given.clone(),
            tickets: tickets.clone(),
        };
        SessionSnapshot::new(serde_json::to_vec(&summary)?, &session.history, self.snapshot.as_deref())?.write(path)
    }
}

fn this_build() -> Option<Value> {
    serde_json::to_value(FileState::of(&env::current_exe().ok()?)?).ok()
}
