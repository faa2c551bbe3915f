//! A session as of some line of its file, in a form that needs almost no parsing.
//!
//! Each hook is a new process. With a snapshot it reads only the later lines, and only the calls that its rules look at.
//! A snapshot is derived from the session's file, so one that is missing or damaged costs only time.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::{env, fmt, io};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::event::{SessionState, Ticket};
use super::file::Replica;
use crate::library::FileState;
use crate::load::Given;
use crate::policy::{Archive, Call, History, Session};
use crate::search::store::{self, Array, Lists, stored};

pub(super) const EXTENSION: &str = "snapshot";

pub(super) struct Snapshot {
    /// A [`Summary`], as JSON.
    summary: Array<u8>,
    /// Each as JSON.
    calls: Lists<u8>,
    /// The keys of the history's index, sorted, and what is under each.
    keys: Array<u64>,
    numbers: Lists<usize>,
}

stored!(Snapshot { summary, calls, keys, numbers });

/// All of a replica but its calls.
#[derive(Serialize, Deserialize)]
struct Summary {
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

pub(super) fn read(path: &Path) -> Option<Replica> {
    let snapshot: Arc<Snapshot> = Arc::new(store::read(path)?);
    let Summary { build, header, bytes, lines, context, input, skills_in_use, invoked, given, tickets } =
        serde_json::from_slice(&snapshot.summary).ok()?;
    if build != this_build()? {
        return None;
    }
    let session = Session { context, input, skills_in_use, history: History::archived(snapshot.clone()) };
    Some(Replica {
        state: SessionState { session, invoked, given, tickets },
        header,
        bytes,
        lines,
        snapshot: Some(snapshot),
    })
}

pub(super) fn write(path: &Path, replica: &Replica) -> io::Result<()> {
    let SessionState { session, invoked, given, tickets } = &replica.state;
    let summary = Summary {
        build: this_build().unwrap_or_default(),
        header: replica.header.clone(),
        bytes: replica.bytes,
        lines: replica.lines,
        context: session.context.clone(),
        input: session.input.clone(),
        skills_in_use: session.skills_in_use.clone(),
        invoked: invoked.clone(),
        given: given.clone(),
        tickets: tickets.clone(),
    };
    let earlier = replica.snapshot.as_deref();
    let mut calls = Vec::new();
    for number in 0..session.history.calls().len() {
        calls.push(match (session.history.calls().unpacked(number), earlier) {
            (None, Some(earlier)) => earlier.calls.get(number).to_vec(),
            (call, _) => serde_json::to_vec(&call)?,
        });
    }
    let mut index = BTreeMap::new();
    if let Some(earlier) = earlier {
        index.extend(earlier.keys.iter().enumerate().map(|(position, key)| (*key, earlier.numbers.get(position))));
    }
    index.extend(session.history.index_since_archive());
    let snapshot = Snapshot {
        summary: serde_json::to_vec(&summary)?.into(),
        calls: calls.into_iter().collect(),
        keys: index.keys().copied().collect::<Vec<_>>().into(),
        numbers: index.values().collect(),
    };

    // Only its owner can read a temporary file.
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    store::write(&snapshot, file.as_file_mut())?;
    file.persist(path)?;
    Ok(())
}

fn this_build() -> Option<Value> {
    serde_json::to_value(FileState::of(&env::current_exe().ok()?)?).ok()
}

impl Archive for Snapshot {
    fn call_count(&self) -> usize {
        self.calls.len()
    }

    fn call(&self, number: usize) -> Call {
        serde_json::from_slice(self.calls.get(number)).expect("this build wrote it, and its checksum holds")
    }

    fn numbers(&self, key: u64) -> &[usize] {
        match self.keys.binary_search(&key) {
            Ok(position) => self.numbers.get(position),
            Err(_) => &[],
        }
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a snapshot of {} calls", self.calls.len())
    }
}
