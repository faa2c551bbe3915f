//! The successes that `load --recall` chooses from. They are cached, so that a message need not wait for the log.

use std::time::SystemTime;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::attribute;
use super::focus::informs;
use super::sequence::collapsed;
use super::sessions::EarlierTasks;
use super::verdicts::Auditor;
use crate::document::MIB;
use crate::library::tools::has_side_effects;
use crate::library::write::{create_ignored_folder, replace_derived_file};
use crate::library::{Layout, Library, Tools};
use crate::load::{Loader, Precedent};
use crate::report::Result;
use crate::report::phrase::shorten;
use crate::trace::{Call, LateOutcome, Log, Trace, TraceOutcome, mask};

/// How many different requests are kept. Each one adds to the time that every message takes.
const KEPT: usize = 2000;
const INPUT_CHARACTERS: usize = 200;
const CALLS_SHOWN: usize = 20;
/// A larger log takes too long to read after each new run, so it is read again once it has grown by a tenth.
const SMALL_LOG_BYTES: u64 = 4 * MIB;

#[derive(Serialize, Deserialize)]
struct CachedPrecedents {
    basis: CacheBasis,
    precedents: Vec<Precedent>,
}

/// What the cached precedents were made from.
#[derive(PartialEq, Serialize, Deserialize)]
struct CacheBasis {
    program: String,
    lineup: String,
    log_bytes: u64,
    log_changed: Option<SystemTime>,
}

impl CacheBasis {
    fn of(loader: &Loader) -> Self {
        let files = [Log::<Trace>::of(&loader.layout).files(), Log::<LateOutcome>::of(&loader.layout).files()].concat();
        let states: Vec<_> = files.iter().filter_map(|file| file.metadata().ok()).collect();
        Self {
            program: env!("CARGO_PKG_VERSION").into(),
            lineup: loader.lineup_id().into(),
            log_bytes: states.iter().map(|state| state.len()).sum(),
            log_changed: states.iter().filter_map(|state| state.modified().ok()).max(),
        }
    }

    fn will_do_for(&self, now: &Self) -> bool {
        let has_grown_a_little = self.log_bytes > SMALL_LOG_BYTES
            && (self.log_bytes + 1..self.log_bytes + self.log_bytes / 10).contains(&now.log_bytes);
        self == now || has_grown_a_little && self.program == now.program && self.lineup == now.lineup
    }
}

/// The latest first. The lines of the log that cannot be read are named in `warnings` when it is read.
pub fn of(loader: &Loader, warnings: &mut Vec<String>) -> Result<Vec<Precedent>> {
    let layout = &loader.layout;
    let basis = CacheBasis::of(loader);
    if basis.log_bytes == 0 {
        return Ok(Vec::new());
    }
    let path = layout.cache().join("precedents.json");
    let cached = std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice::<CachedPrecedents>(&bytes).ok());
    if let Some(cached) = cached.filter(|cached| cached.basis.will_do_for(&basis)) {
        return Ok(cached.precedents);
    }
    let fresh = CachedPrecedents { basis, precedents: read_log(layout, warnings)? };
    // A cache that cannot be written costs time, and changes no answer.
    if create_ignored_folder(&layout.cache()).is_ok() {
        replace_derived_file(&path, serde_json::json!(fresh).to_string().as_bytes()).ok();
    }
    Ok(fresh.precedents)
}

fn read_log(layout: &Layout, warnings: &mut Vec<String>) -> Result<Vec<Precedent>> {
    let library = Library::open(layout.clone())?;
    let view = library.stable();
    let history = attribute::history(&library);
    let tools = library.tools()?;
    let mut auditor = Auditor::of_sample(&library, &view, None)?;
    let mut latest = IndexMap::new();
    let mut sessions = EarlierTasks::default();
    history.traces(|trace| {
        // A success that broke a rule is no example to follow.
        let is_lawful = auditor.denials(&trace).is_some_and(|denials| denials.is_empty());
        if is_lawful && let Some(precedent) = precedent_in(&trace, sessions.before(&trace), tools) {
            let key = (precedent.input.replace(char::is_numeric, ""), precedent.calls.clone());
            latest.shift_remove(&key);
            latest.insert(key, precedent);
            if latest.len() == 2 * KEPT {
                latest.drain(..KEPT);
            }
        }
        sessions.add(trace);
    })?;
    auditor.finish()?;
    warnings.extend(history.warnings().iter().map(ToString::to_string));
    Ok(latest.into_values().rev().take(KEPT).collect())
}

fn precedent_in(trace: &Trace, earlier: &[Trace], tools: Option<&Tools>) -> Option<Precedent> {
    if trace.outcome != TraceOutcome::Success || !trace.unread.is_empty() || trace.input.trim().is_empty() {
        return None;
    }
    let worked = trace.calls.iter().filter(|call| call.error.is_none() && !call.refused);
    // Without the lookups that it took over from an earlier task, a run would seem to have acted blindly.
    let was_relied_on = |read: &&Call| trace.calls.iter().any(|call| call.tool != read.tool && informs(read, call));
    let is_a_read = |call: &&Call| !has_side_effects(tools, &call.tool);
    let taken_over = earlier.iter().flat_map(|task| &task.calls).filter(is_a_read).filter(was_relied_on);
    let calls = collapsed(taken_over.chain(worked).map(signature));
    // Mask before shortening: an address that is cut in half would not be recognised.
    let input = shorten(&mask::input(trace), INPUT_CHARACTERS);
    (1..=CALLS_SHOWN).contains(&calls.len()).then(|| Precedent { input, skill: trace.skill.clone(), calls })
}

/// The tool and the names of its arguments, as in `refund(order_id, amount)`.
fn signature(call: &Call) -> String {
    let names: Vec<_> = call.args.keys().map(String::as_str).collect();
    shorten(&mask::text(&format!("{}({})", call.tool, names.join(", "))), INPUT_CHARACTERS)
}
