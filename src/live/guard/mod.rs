//! Judges and records the calls of an agent that calls its own tools.

pub mod hook;
pub mod lines;

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::rules::{Selection, SessionBinding, SessionRules};
use super::session::{LockedSession, StoredSessions};
use crate::library::Layout;
use crate::policy::Decision;
use crate::report::{Error, Result};

pub struct Guard {
    sessions: StoredSessions,
    rules: SessionRules,
}

impl Guard {
    pub fn new(layout: &Layout, selection: Selection) -> Self {
        Self { sessions: StoredSessions::new(layout), rules: SessionRules::new(layout, selection) }
    }

    fn judge(
        &self,
        locked: &mut LockedSession,
        tool: &str,
        args: &Map<String, Value>,
    ) -> Result<(Arc<SessionBinding>, Decision)> {
        let binding = self.rules.binding(locked, Some(tool))?;
        let decision = binding.policy.judge(locked.session(), tool, args, Some(Timestamp::now()));
        Ok((binding, decision))
    }
}

/// Why a call is refused when the fault is not the agent's.
fn cannot_judge(error: &Error) -> String {
    format!("skillbook cannot judge this call, so it is refused: {}", error.with_hint())
}

fn last_good_state(binding: &SessionBinding) -> Option<String> {
    let fault = binding.fault.as_ref()?;
    Some(format!("calls are judged by the library's last good state: {}", fault.with_hint()))
}
