//! The JSON of `promote`, `retire` and `rollback`.

use schemars::JsonSchema;
use serde::Serialize;

use crate::release::gate::GateCheck;
use crate::release::{self, Move};

/// What the gate found, and what was released or retired.
#[derive(Serialize, JsonSchema)]
pub struct Release<'a> {
    /// Whether anything was written.
    promoted: bool,
    /// The checks of the gate.
    checks: &'a [GateCheck],
    /// What was done, or would have been.
    changes: &'a [Move],
    /// The percentage of sessions, for a canary.
    canary: Option<u8>,
}

/// What was rolled back.
#[derive(Serialize, JsonSchema)]
pub struct Rollback<'a> {
    /// Empty if there was nothing to do.
    pub changes: &'a [Move],
    /// The folders that were put back. Only with `--restore`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restored: Option<&'a [String]>,
}

impl<'a> Release<'a> {
    pub fn of(release: &'a release::Release) -> Self {
        Self {
            promoted: release.promoted,
            checks: &release.ruling.checks,
            changes: &release.changes,
            canary: release.canary,
        }
    }
}
