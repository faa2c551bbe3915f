//! What `audit` says of the runs in the log, as they are read.

use std::collections::BTreeSet;

use crate::document::MIB;
use crate::library::{Layout, Library, View};
use crate::policy::Verdict;
use crate::report::phrase::count;
use crate::report::{Error, Result};
use crate::text;
use crate::trace::audit::{Audit, AuditViolation};
use crate::trace::import::ImportedRun;
use crate::trace::{LinePlace, Log, Timestamp, Trace};

use super::sample::scramble;

/// Judging a run costs several times more than reading it, so a sample judges about this much of a log.
const SAMPLE_BYTES: u64 = 16 * MIB;

pub struct Auditor<'a> {
    audit: Audit<'a>,
    /// One session in so many is judged.
    one_in: u64,
    has_rules: bool,
    seen: u64,
    undecided_calls: usize,
    failure: Option<Error>,
}

impl<'a> Auditor<'a> {
    /// `now` is the time of the runs whose record has none.
    pub fn of_all(library: &Library, view: &'a View, now: Option<Timestamp>) -> Result<Self> {
        let policy = view.policy(library.tools()?, library.config.guard.unlisted);
        Ok(Self {
            audit: Audit::new(view, policy, now),
            one_in: 1,
            has_rules: !view.skills().is_empty(),
            seen: 0,
            undecided_calls: 0,
            failure: None,
        })
    }

    /// Judges all of a small log, and of a large one the same sample each time.
    pub fn of_sample(library: &Library, view: &'a View, now: Option<Timestamp>) -> Result<Self> {
        let one_in = log_bytes(&library.layout).div_ceil(SAMPLE_BYTES).max(1);
        Ok(Self { one_in, ..Self::of_all(library, view, now)? })
    }

    /// The rules that the run broke, in the order of its calls. Nothing if it is outside the sample.
    pub fn denials(&mut self, trace: &Trace) -> Option<Vec<AuditViolation>> {
        self.seen += 1;
        // A session is taken whole: with only a part, an agent would be blamed for lookups that it did make.
        let lot = trace.session.as_ref().map_or(self.seen, |session| text::hash(session.chars()));
        if !scramble(lot).is_multiple_of(self.one_in) {
            return None;
        }
        if !self.has_rules {
            return Some(Vec::new());
        }
        let run = ImportedRun {
            trace: trace.clone(),
            place: LinePlace::default(),
            has_messages: !trace.turns.is_empty(),
            content: None,
            invocations: Vec::new(),
        };
        match self.audit.judge(run) {
            Ok(mut violations) => {
                let undecided = violations.iter().filter(|violation| violation.verdict == Verdict::Unknown);
                self.undecided_calls += undecided.map(|violation| violation.call).collect::<BTreeSet<_>>().len();
                violations.retain(|violation| violation.verdict == Verdict::Deny);
                Some(violations)
            }
            Err(error) => {
                self.failure = Some(error);
                None
            }
        }
    }

    /// Fails if some run could not be judged. Gives a warning if a rule could not be decided for some calls.
    pub fn finish(self) -> Result<Option<Error>> {
        if let Some(error) = self.failure {
            return Err(error);
        }
        if self.undecided_calls == 0 {
            return Ok(None);
        }
        let calls = count(self.undecided_calls, "call");
        let message = format!("a rule could not be decided for {calls}, so more rules may be broken than are counted");
        Ok(Some(
            Error::new(message).hint("`skillbook audit` says what the records lack; if it is the time, give --now"),
        ))
    }
}

fn log_bytes(layout: &Layout) -> u64 {
    Log::<Trace>::of(layout).files().iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
}
