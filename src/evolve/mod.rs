//! Learning from traces: collect them, find skills and fixes in them, and leave each decision to a person.

mod arguments;
pub mod attribute;
mod calls;
pub mod faults;
mod focus;
pub mod mine;
pub mod optimize;
pub mod precedents;
pub mod prune;
pub mod queue;
pub mod record;
mod recorded;
pub mod regression;
mod rehearsal;
pub mod review;
mod safety;
mod sample;
mod scenarios;
mod sequence;
mod sessions;
pub mod shadow;
pub mod stats;
mod verdicts;

use semver::Version;

use crate::library::{Library, ReleaseEvent};
use crate::trace::{Trace, mask, time};

/// For `source_trace`: enough ids to look into, and few enough to read past.
const SOURCE_IDS: usize = 5;

/// The version that a trace ran: the one that it names, else the one that was stable at the time.
pub fn version_of(library: &Library, trace: &Trace) -> Option<Version> {
    if trace.version.is_some() {
        return trace.version.clone();
    }
    let name = trace.skill.as_deref()?;
    let Some(releases) = library.releases(name) else { return Some(library.latest_of(name)?.version.clone()) };
    let mut version = releases.stable.as_ref();
    // Undo the events that came after the run, latest first.
    for event in releases.history.iter().rev() {
        if time::of_event(event).zip(trace.at).is_none_or(|(at, ran)| at <= ran) {
            break;
        }
        let was_stable = |other: &ReleaseEvent| other.action == ReleaseEvent::PROMOTE && other.version == event.version;
        version = match event.action.as_str() {
            ReleaseEvent::PROMOTE => event.previous.as_ref().or(version),
            ReleaseEvent::ROLLBACK | ReleaseEvent::RETIRE if releases.history.iter().any(was_stable) => {
                event.version.as_ref()
            }
            _ => version,
        };
    }
    version.cloned()
}

/// Rounds a rate or a score for people, and for files that git compares.
fn rounded(number: f64) -> f64 {
    (number * 1000.0).round() / 1000.0
}

/// The first few ids, masked so that they can go into git.
fn source_ids<'t>(traces: impl Iterator<Item = &'t Trace>) -> Vec<String> {
    // An id of digits alone would be masked like a phone number, and then name nothing.
    let is_hex = |id: &str| id.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    traces
        .filter_map(|trace| trace.id.as_ref())
        .map(|id| if is_hex(id) { id.clone() } else { mask::text(id) })
        .take(SOURCE_IDS)
        .collect()
}
