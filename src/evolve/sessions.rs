//! What a conversation had said and done before each of its tasks.

use indexmap::IndexMap;

use crate::run::{Role, Turn};
use crate::trace::Trace;

/// The tasks of one conversation are near each other in a log, so only the latest are remembered.
const SESSIONS_KEPT: usize = 64;
const TASKS_KEPT: usize = 20;

/// The least recently used first.
#[derive(Default)]
pub struct EarlierTasks(IndexMap<String, Vec<Trace>>);

impl EarlierTasks {
    /// The earlier tasks of the trace's session, oldest first.
    pub fn before(&self, trace: &Trace) -> &[Trace] {
        trace.session.as_ref().and_then(|session| self.0.get(session)).map_or(&[], Vec::as_slice)
    }

    pub fn add(&mut self, trace: Trace) {
        let Some(session) = trace.session.clone() else { return };
        let mut tasks = self.0.shift_remove(&session).unwrap_or_default();
        if tasks.len() == TASKS_KEPT {
            tasks.remove(0);
        }
        tasks.push(trace);
        if self.0.len() == SESSIONS_KEPT {
            self.0.shift_remove_index(0);
        }
        self.0.insert(session, tasks);
    }
}

/// What the user said in a run, the input first.
pub fn user_turns(trace: &Trace) -> impl Iterator<Item = Turn> {
    let input = Turn { role: Role::User, text: trace.input.clone(), after_calls: 0 };
    std::iter::once(input).chain(trace.turns.iter().filter(|turn| turn.role == Role::User).cloned())
}
