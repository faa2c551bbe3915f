//! A library's traces as they now stand, with the outcomes that became known after they were stored.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{BadLines, Log, Record, Retrieval, Trace, TraceOutcome};
use crate::library::{Layout, Library};
use crate::policy::tool_names;
use crate::report::{Error, Result};

/// The outcome of a trace that was stored without one. Logs are only added to, so it has a file of its own.
#[derive(Debug, Serialize, Deserialize)]
pub struct LateOutcome {
    /// The trace's [`Trace::identity`], in hexadecimal.
    trace: String,
    outcome: TraceOutcome,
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

/// Infers the skill of each trace that names none. It is a trait because the router is in a later module.
pub trait Attribute {
    /// The tasks in these traces, in order, each as a trace of its own.
    fn tasks(&self, traces: Vec<Trace>) -> Result<Vec<Trace>>;

    /// Says if the skills were inferred without something that would have helped.
    fn warning(&self) -> Option<Error>;
}

/// Reads the logs as often as a job needs, since they may be larger than memory.
pub struct LogReader<'a> {
    layout: &'a Layout,
    /// The names that a recorded `mcp__SERVER__NAME` may stand for.
    known_tools: HashSet<&'a str>,
    attribution: Option<Box<dyn Attribute + 'a>>,
    /// The bad lines of each file. A second pass replaces them, so that none is reported twice.
    bad: RefCell<HashMap<&'static str, BadLines>>,
    other_warnings: RefCell<Vec<Error>>,
}

impl<'a> LogReader<'a> {
    pub fn of(layout: &'a Layout) -> Self {
        Self {
            layout,
            known_tools: HashSet::new(),
            attribution: None,
            bad: RefCell::default(),
            other_warnings: RefCell::default(),
        }
    }

    /// Gives each call's tool the name that the library has for it. The log keeps the host's.
    /// A conversation is given as its tasks, which share a `session`.
    pub fn in_terms_of(library: &'a Library, attribution: impl Attribute + 'a) -> Self {
        let skills = library.definitions().filter_map(|definition| definition.skill.as_deref());
        // The jobs that need the catalogue fail on one that cannot be read.
        let listed =
            library.tools().ok().flatten().into_iter().flat_map(|tools| tools.by_name.keys().map(String::as_str));
        let known_tools = skills.flat_map(|skill| skill.tools_named()).chain(listed).collect();
        Self { known_tools, attribution: Some(Box::new(attribution)), ..Self::of(&library.layout) }
    }

    pub fn traces(&self, mut visit: impl FnMut(Trace)) -> Result<()> {
        let late = self.late_outcomes()?;
        let bad = Log::<Trace>::of(self.layout).read_batches(|mut traces| {
            for trace in &mut traces {
                if trace.outcome == TraceOutcome::Unknown && !late.is_empty() {
                    trace.outcome = late.get(&trace.identity()).copied().unwrap_or_default();
                }
                self.rename_tools(trace);
            }
            if let Some(attribution) = &self.attribution {
                traces = attribution.tasks(traces)?;
            }
            for trace in traces {
                visit(trace);
            }
            Ok(())
        })?;
        self.bad.borrow_mut().insert(Trace::FILE, bad);
        Ok(())
    }

    /// By the identity of the trace.
    fn late_outcomes(&self) -> Result<HashMap<u128, TraceOutcome>> {
        let mut outcomes = HashMap::new();
        self.read(|late: LateOutcome| {
            if let Ok(identity) = u128::from_str_radix(&late.trace, 16) {
                outcomes.insert(identity, late.outcome);
            }
        })?;
        Ok(outcomes)
    }

    fn rename_tools(&self, trace: &mut Trace) {
        for call in &mut trace.calls {
            let known = tool_names(&call.tool).find_map(|name| self.known_tools.get(name));
            if let Some(name) = known.filter(|name| **name != call.tool) {
                call.tool = (*name).into();
            }
        }
    }

    pub fn retrievals(&self, visit: impl FnMut(Retrieval)) -> Result<()> {
        self.read(visit)
    }

    fn read<T: Record>(&self, visit: impl FnMut(T)) -> Result<()> {
        let bad = Log::of(self.layout).read(visit)?;
        self.bad.borrow_mut().insert(T::FILE, bad);
        Ok(())
    }

    /// For a job that could not use all that it read.
    pub fn warn(&self, warning: Error) {
        self.other_warnings.borrow_mut().push(warning);
    }

    /// What was passed over.
    pub fn warnings(&self) -> Vec<Error> {
        let mut bad = self.bad.take();
        let files = [Trace::FILE, LateOutcome::FILE, Retrieval::FILE].into_iter();
        let lines = files.filter_map(|file| bad.remove(file)).flat_map(BadLines::warnings);
        let of_attribution = self.attribution.as_ref().and_then(|attribution| attribution.warning());
        lines.chain(of_attribution).chain(self.other_warnings.take()).collect()
    }
}
