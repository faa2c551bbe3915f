//! Writes the traces of live traffic: masked, to a log that is rotated.

use std::io::{self, Write};

use rmcp::transport::common::server_side_http::session_id;

use crate::library::{Layout, lock};
use crate::report::{Error, Result};
use crate::trace::mask::Mask;
use crate::trace::{Log, Trace};

/// These mark the ids of the traces that rotation may delete. Those that a user put in the log are kept.
pub const GATEWAY_PREFIX: &str = "gateway-";
pub const RUN_PREFIX: &str = "skillbook-run-";

pub struct MaskedLog {
    layout: Layout,
    /// Made at the first write.
    mask: Option<Mask>,
}

impl MaskedLog {
    pub fn new(layout: &Layout) -> Self {
        Self { layout: layout.clone(), mask: None }
    }

    /// Nothing is written into a plain folder.
    pub fn append(&mut self, mut trace: Trace) -> Result<()> {
        if self.layout.is_plain() {
            return Ok(());
        }
        let mask = match &mut self.mask {
            Some(mask) => mask,
            none => none.insert(Mask::with_stand_ins(mask_key(&self.layout)?)),
        };
        mask.trace(&mut trace);
        let log = Log::of(&self.layout);
        // The trace is written even if the log cannot be rotated.
        let rotated = log.rotate_if_full(may_expire);
        log.append(&trace).and(rotated)
    }
}

fn may_expire(trace: &Trace) -> bool {
    trace.id.as_ref().is_some_and(|id| id.starts_with(GATEWAY_PREFIX) || id.starts_with(RUN_PREFIX))
}

/// The key is stored, so that a value keeps its stand-in after a restart. It is kept apart from the log, which may be
/// passed around.
fn mask_key(layout: &Layout) -> Result<String> {
    let path = layout.private_folder("sessions")?.join("mask.key");
    let read_or_make = || -> io::Result<String> {
        let mut file = lock::wait_for_private(&path)?;
        let mut key = io::read_to_string(&file)?;
        if key.is_empty() {
            // A random UUID.
            key = session_id().to_string();
            file.write_all(key.as_bytes())?;
        }
        Ok(key)
    };
    read_or_make().map_err(|cause| Error::io("open", &path, &cause))
}
