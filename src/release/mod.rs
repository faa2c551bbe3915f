//! Changing what is live: the gate that a release must pass, and the way back.

pub mod adopt;
pub mod check;
mod combination;
mod contact;
pub mod gate;
mod plan;
pub mod publish;
mod regressions;
pub mod rollback;
pub mod since;

use std::path::Path;

use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

pub use plan::Plan;

use crate::library::git::Git;
use crate::library::write::Lock;
use crate::library::{Library, ReleaseEvent};
use crate::report::Result;

/// What happens to one skill. No version means that it is not live.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Move {
    pub skill: String,
    #[schemars(with = "Option<String>")]
    pub from: Option<Version>,
    #[schemars(with = "Option<String>")]
    pub to: Option<Version>,
}

pub struct Release {
    /// Whether anything was written.
    pub promoted: bool,
    pub ruling: gate::Ruling,
    /// What was done, or would have been.
    pub changes: Vec<Move>,
    /// The share of sessions, for a canary.
    pub canary: Option<u8>,
    pub refused: bool,
}

/// Takes the plan through the gate. With no lock it is a dry run.
pub fn make(library: &Library, plan: &Plan, stamp: ReleaseEvent, force: bool, lock: Option<&Lock>) -> Result<Release> {
    let committed = library.committed(&plan.promotions)?;
    let ruling = gate::judge(library, plan)?;
    let failed = ruling.failed();
    let refused = !failed.is_empty() && !force;
    let mut release = Release { promoted: false, ruling, changes: plan.moves(), canary: plan.canary, refused };
    if refused {
        return Ok(release);
    }
    let mut state = plan.apply(&ReleaseEvent { forced: force.then_some(failed), ..stamp })?;
    committed.record_in(&mut state);
    let Some(lock) = lock else { return Ok(release) };
    if release.changes.is_empty() {
        library.save_registry(&state, lock)?;
    } else {
        committed.keep(&library.layout)?;
        library.save(&state, lock)?;
        release.promoted = true;
    }
    Ok(release)
}

/// A history event that says who, when and why, for a release to fill in.
pub fn stamp(reason: Option<String>) -> ReleaseEvent {
    let at = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
    ReleaseEvent { at: Some(at), by: author(), reason, ..ReleaseEvent::default() }
}

/// The name that git would put on a commit, else the login name.
fn author() -> Option<String> {
    let name = Git::at(Path::new(".")).author();
    name.or_else(|| ["USER", "USERNAME"].into_iter().find_map(|variable| std::env::var(variable).ok()))
}
