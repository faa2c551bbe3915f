//! A trace in which the user speaks more than once, and the traces of its tasks.

use std::ops::Range;

use super::words::Words;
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
    /// All else that the trace has.
    rest: Trace,
}

pub struct Task {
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
        Ok(Self { turns, words, calls, rest: trace })
    }

    /// How many turns came before this call.
    pub fn turns_before(&self, call: usize) -> usize {
        self.turns.partition_point(|turn| turn.after_calls <= call)
    }

    pub fn users_turns(&self, among: Range<usize>) -> impl DoubleEndedIterator<Item = usize> {
        among.filter(|&turn| self.turns[turn].role == Role::User)
    }

    pub fn split(self, tasks: &[Task]) -> Vec<Trace> {
        let (mut calls, mut traces) = (self.calls.into_iter(), Vec::new());
        for (number, task) in tasks.iter().enumerate() {
            let mut trace = self.rest.clone();
            trace.input = self.turns[task.request].text.clone();
            trace.calls = calls.by_ref().take(task.calls.len()).collect();
            for position in task.turns.clone().filter(|&position| position != task.request) {
                let turn = &self.turns[position];
                let after_calls = turn.after_calls.clamp(task.calls.start, task.calls.end) - task.calls.start;
                trace.turns.push(Turn { after_calls, ..turn.clone() });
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
