//! One recorded task, with what its conversation knew when it began.

use crate::evolve::sessions::user_turns;
use crate::run::{Role, Turn};
use crate::skill::RESERVED_NAMES;
use crate::trace::mask::Mask;
use crate::trace::{Call, Timestamp, Trace};

#[derive(Clone)]
pub struct RecordedTask {
    /// It has only the user's turns, and only the calls that reached a tool.
    pub trace: Trace,
    pub earlier_calls: Vec<Call>,
    pub earlier_turns: Vec<Turn>,
    pub now: Option<Timestamp>,
}

impl RecordedTask {
    /// `now` is the time to take if the record has none.
    pub fn new(trace: &Trace, earlier: &[Trace], now: Option<Timestamp>) -> Self {
        let recorded = trace.calls.iter().find_map(|call| call.at).or(trace.at.filter(|_| !trace.undated));
        let mut trace = trace.clone();
        trace.context.retain(|name, _| !RESERVED_NAMES.contains(&name.as_str()));
        trace.turns.retain(|turn| turn.role == Role::User);
        remove_false_starts(&mut trace);
        let worked = earlier.iter().flat_map(|task| &task.calls).filter(|call| call.error.is_none() && !call.refused);
        Self {
            trace,
            earlier_calls: worked.cloned().collect(),
            earlier_turns: earlier.iter().flat_map(user_turns).collect(),
            now: recorded.or(now),
        }
    }

    /// All is masked as one trace, since a password in an earlier call may be repeated in a later message.
    pub fn masked(&self, mask: &Mask) -> Self {
        let mut trace = self.trace.clone();
        trace.calls.extend(self.earlier_calls.iter().cloned());
        trace.turns.extend(self.earlier_turns.iter().cloned());
        mask.trace(&mut trace);
        let earlier_calls = trace.calls.split_off(self.trace.calls.len());
        let earlier_turns = trace.turns.split_off(self.trace.turns.len());
        Self { trace, earlier_calls, earlier_turns, now: self.now }
    }

    /// The same task with its input moved to the earlier messages, for a scenario that does not test routing.
    pub fn without_input(&self) -> Self {
        let mut task = self.clone();
        let text = std::mem::take(&mut task.trace.input);
        task.earlier_turns.push(Turn { role: Role::User, text, after_calls: 0 });
        task
    }
}

fn remove_false_starts(trace: &mut Trace) {
    for position in (0..trace.calls.len()).rev() {
        if is_false_start(&trace.calls, position) {
            trace.calls.remove(position);
            for turn in trace.turns.iter_mut().filter(|turn| turn.after_calls > position) {
                turn.after_calls -= 1;
            }
        }
    }
}

/// A call that was stopped, or that failed and was then put right with other arguments. No flow makes either.
fn is_false_start(calls: &[Call], position: usize) -> bool {
    let call = &calls[position];
    let puts_right = |later: &Call| later.tool == call.tool && later.error.is_none() && later.args != call.args;
    call.refused || (call.error.is_some() && calls[position + 1..].iter().any(puts_right))
}
