//! A session as of some line of its file, in a form that needs almost no parsing.
//!
//! Each hook is a new process. With a snapshot it reads only the later lines, and only the calls that its rules look at.
//! A snapshot is derived from the session's file, so one that is missing or damaged costs only time.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fmt, io};

use crate::library::mode::Mode;
use crate::library::write::{Durability, atomically};
use crate::policy::{Archive, Call, History};
use crate::search::store::{self, Array, Lists, stored};

pub(super) const EXTENSION: &str = "snapshot";

pub(super) struct SessionSnapshot {
    /// All but the calls, as JSON.
    summary: Array<u8>,
    /// Each as JSON.
    calls: Lists<u8>,
    /// The keys of the history's index, sorted, and what is under each.
    keys: Array<u64>,
    numbers: Lists<usize>,
}

stored!(SessionSnapshot { summary, calls, keys, numbers });

impl SessionSnapshot {
    /// `earlier` is the snapshot that the history was restored from. Calls that were never parsed are copied from it.
    pub fn new(summary: Vec<u8>, history: &History, earlier: Option<&Self>) -> io::Result<Self> {
        let mut calls = Vec::new();
        for number in 0..history.calls().len() {
            calls.push(match (history.calls().unpacked(number), earlier) {
                (None, Some(earlier)) => earlier.calls.get(number).to_vec(),
                (call, _) => serde_json::to_vec(&call)?,
            });
        }

        let mut index = BTreeMap::new();
        if let Some(earlier) = earlier {
            index.extend(earlier.keys.iter().enumerate().map(|(position, key)| (*key, earlier.numbers.get(position))));
        }
        index.extend(history.index_since_archive());

        Ok(Self {
            summary: summary.into(),
            calls: calls.into_iter().collect(),
            keys: index.keys().copied().collect::<Vec<_>>().into(),
            numbers: index.values().collect(),
        })
    }

    pub fn read(path: &Path) -> Option<Self> {
        store::read(path)
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        atomically(path, Mode::PRIVATE, Durability::Derived, |file| store::write(self, file))
    }

    pub fn summary(&self) -> &[u8] {
        &self.summary
    }
}

impl Archive for SessionSnapshot {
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

impl fmt::Debug for SessionSnapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a snapshot of {} calls", self.calls.len())
    }
}
