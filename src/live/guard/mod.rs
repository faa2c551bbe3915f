//! Judges and records the calls of an agent that calls its own tools.

pub mod hook;
pub mod lines;

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::rules::{Binding, Rules, Selection};
use super::session::{LockedSession, Sessions};
use crate::library::Layout;
use crate::policy::Decision;
use crate::report::{Error, Result};

pub struct Guard {
    sessions: Sessions,
    rules: Rules,
}

impl Guard {
    pub fn new(layout: &Layout, selection: Selection) -> Self {
        Self { sessions: Sessions::new(layout), rules: Rules::new(layout, selection) }
    }

    fn judge(
        &self,
        turn: &mut LockedSession,
        tool: &str,
        args: &Map<String, Value>,
    ) -> Result<(Arc<Binding>, Decision)> {
        let binding = self.rules.binding(turn, Some(tool))?;
        let decision = binding.policy.judge(turn.session(), tool, args, Some(Timestamp::now()));
        Ok((binding, decision))
    }
}

/// Why a call is refused when the fault is not the agent's.
fn cannot_judge(error: &Error) -> String {
    format!("skillbook cannot judge this call, so it is refused: {}", error.with_hint())
}

fn last_good_state(binding: &Binding) -> Option<String> {
    let fault = binding.fault.as_ref()?;
    Some(format!("calls are judged by the library's last good state: {}", fault.with_hint()))
}
