//! A trace in which the user speaks more than once, and the traces of its tasks.

use std::ops::Range;

use super::words::{Words, opening};
use crate::report::Result;
use crate::run::{Role, Turn};
use crate::search::Router;
use crate::trace::{Call, Trace};

pub struct Conversation {
    /// In order. The first is the trace's input.
    pub turns: Vec<Turn>,
    /// What each turn asks for. The assistant's ask for nothing.
    pub words: Vec<Words>,
    pub calls: Vec<Call>,
    /// The places of the user's turns.
    users: Vec<usize>,
    /// All else that the trace has.
    rest: Trace,
}

pub struct TaskSpan {
    /// Tasks that were asked for together share turns.
    pub turns: Range<usize>,
    /// Each call belongs to one task.
    pub calls: Range<usize>,
    /// The turn that asks for it, which becomes its input.
    pub request: usize,
    pub skill: Option<usize>,
}

impl Conversation {
    pub fn of(mut trace: Trace, router: &Router) -> Result<Self> {
        let calls = std::mem::take(&mut trace.calls);
        let mut turns = vec![Turn { role: Role::User, text: std::mem::take(&mut trace.input), after_calls: 0 }];
        turns.append(&mut trace.turns);
        // A logger may have left a turn's place out, or got it wrong.
        let mut reached = 0;
        for turn in &mut turns {
            reached = turn.after_calls.clamp(reached, calls.len());
            turn.after_calls = reached;
        }
        let read = |turn: &Turn| match turn.role {
            Role::User => Words::of(&turn.text, router),
            Role::Assistant => Ok(Words::default()),
        };
        let words = turns.iter().map(read).collect::<Result<_>>()?;
        let users = (0..turns.len()).filter(|&turn| turns[turn].role == Role::User).collect();
        Ok(Self { turns, words, calls, users, rest: trace })
    }

    /// How many turns came before this call.
    pub fn turns_before(&self, call: usize) -> usize {
        self.turns.partition_point(|turn| turn.after_calls <= call)
    }

    pub fn users_turns(&self, among: Range<usize>) -> impl DoubleEndedIterator<Item = usize> {
        let [start, end] = [among.start, among.end].map(|bound| self.users.partition_point(|&turn| turn < bound));
        self.users[start..end.max(start)].iter().copied()
    }

    pub fn split(self, tasks: &[TaskSpan]) -> Vec<Trace> {
        let mut calls = self.calls.into_iter();
        let mut traces = Vec::new();
        for (number, task) in tasks.iter().enumerate() {
            // Many tasks may share one long message, so only the first has all of it.
            let first_own = if number == 0 { 0 } else { tasks[number - 1].turns.end };
            let text_of = |position: usize| {
                let text = &self.turns[position].text;
                String::from(if position < first_own { opening(text) } else { text })
            };
            let mut trace = Trace { input: text_of(task.request), ..self.rest.clone() };
            trace.calls = calls.by_ref().take(task.calls.len()).collect();
            for position in task.turns.clone().filter(|&position| position != task.request) {
                let turn = &self.turns[position];
                let after_calls = turn.after_calls.clamp(task.calls.start, task.calls.end) - task.calls.start;
                trace.turns.push(Turn { role: turn.role, text: text_of(position), after_calls });
            }
            if tasks.len() > 1 {
                trace.session = trace.session.or(trace.id.clone());
                trace.id = trace.id.map(|id| format!("{id}#{}", number + 1));
                trace.at = trace.calls.first().and_then(|call| call.at).or(trace.at);
                trace.duration_ms = None;
            }
            traces.push(trace);
        }
        traces
    }
}
