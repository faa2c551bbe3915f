//! A library's traces as they now stand, with the outcomes that became known after they were stored.

use std::cell::RefCell;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{BadLines, Log, Outcome, Record, Retrieval, Trace};
use crate::library::Layout;
use crate::report::{Error, Result};

/// The outcome of a trace that was stored without one. Logs are only added to, so it has a file of its own.
#[derive(Debug, Serialize, Deserialize)]
pub struct LateOutcome {
    /// The trace's [`Trace::identity`], in hexadecimal.
    trace: String,
    outcome: Outcome,
}

impl Record for LateOutcome {
    const FILE: &'static str = "outcomes.jsonl";
}

impl LateOutcome {
    pub fn of(trace: &Trace) -> Self {
        Self { trace: format!("{:032x}", trace.identity()), outcome: trace.outcome }
    }
}

impl Trace {
    /// What makes two records the same run. The id alone would not do: each of two files may count from 1.
    pub fn identity(&self) -> u128 {
        digest(&(&self.id, &self.input, &self.skill, &self.version))
    }
}

/// A hash of a value's JSON that no release or machine changes.
pub fn digest(value: &impl Serialize) -> u128 {
    let hash = Sha256::digest(serde_json::to_vec(value).unwrap_or_default());
    hash.iter().take(16).fold(0, |number, &byte| number << 8 | u128::from(byte))
}

/// Reads the logs as often as a job needs, since they may be larger than memory.
pub struct History<'a> {
    layout: &'a Layout,
    /// By file, so that a second pass does not name them twice.
    bad: RefCell<HashMap<&'static str, BadLines>>,
}

impl<'a> History<'a> {
    pub fn of(layout: &'a Layout) -> Self {
        Self { layout, bad: RefCell::default() }
    }

    pub fn traces(&self, mut visit: impl FnMut(Trace)) -> Result<()> {
        let mut late = HashMap::new();
        self.read(|it: LateOutcome| late.extend(u128::from_str_radix(&it.trace, 16).map(|key| (key, it.outcome))))?;
        self.read(|mut trace: Trace| {
            if trace.outcome == Outcome::Unknown && !late.is_empty() {
                trace.outcome = late.get(&trace.identity()).copied().unwrap_or_default();
            }
            visit(trace);
        })
    }

    pub fn retrievals(&self, visit: impl FnMut(Retrieval)) -> Result<()> {
        self.read(visit)
    }

    fn read<T: Record>(&self, visit: impl FnMut(T)) -> Result<()> {
        let bad = Log::of(self.layout).read(visit)?;
        self.bad.borrow_mut().insert(T::FILE, bad);
        Ok(())
    }

    /// The lines that were passed over.
    pub fn warnings(&self) -> Vec<Error> {
        let mut bad = self.bad.take();
        let files = [Trace::FILE, LateOutcome::FILE, Retrieval::FILE].into_iter();
        files.filter_map(|file| bad.remove(file)).flat_map(BadLines::warnings).collect()
    }
}
