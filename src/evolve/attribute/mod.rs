//! Whose run a trace is, where it names no skill. Nothing of this is stored, so it follows the library as that changes.
//!
//! `deeds` are the calls that get something done, and `words` tell what a message asks for. From both, `cut` finds
//! the tasks of a `conversation`, and `choose` the skill of each.

mod choose;
mod conversation;
mod cut;
mod deeds;
mod words;

use std::cell::OnceCell;

use rayon::prelude::*;

use crate::library::{Library, View};
use crate::report::Result;
use crate::run::Role;
use crate::search::Router;
use crate::trace::{Attribute, History, Trace};
use choose::Chooser;
use conversation::Conversation;
use deeds::Flows;

/// The library's traces, a task at a time, each with its skill where that is known or can be inferred.
pub fn history(library: &Library) -> History<'_> {
    History::in_terms_of(library, Attribution { library, view: library.stable(), chooser: OnceCell::new() })
}

struct Attribution<'a> {
    library: &'a Library,
    view: View,
    /// Made for the first trace that names no skill.
    chooser: OnceCell<Chooser>,
}

impl Attribute for Attribution<'_> {
    fn tasks(&self, traces: Vec<Trace>) -> Result<Vec<Trace>> {
        let has_skills = !self.view.skills().is_empty();
        let is_open = |trace: &Trace| trace.skill.is_none() && (has_skills || is_conversation(trace));
        if !traces.iter().any(is_open) {
            return Ok(traces);
        }
        let chooser = self.chooser()?;
        let tasks: Vec<_> = traces.into_par_iter().map(|trace| tasks_of(trace, chooser)).collect::<Result<_>>()?;
        Ok(tasks.into_iter().flatten().collect())
    }
}

impl Attribution<'_> {
    fn chooser(&self) -> Result<&Chooser> {
        if let Some(chooser) = self.chooser.get() {
            return Ok(chooser);
        }
        let router = Router::new(self.library, &self.view)?;
        let flows = Flows::of(router.skills(), &self.view, self.library.tools()?);
        Ok(self.chooser.get_or_init(|| Chooser { router, flows }))
    }
}

fn is_conversation(trace: &Trace) -> bool {
    trace.turns.iter().any(|turn| turn.role == Role::User)
}

fn tasks_of(mut trace: Trace, chooser: &Chooser) -> Result<Vec<Trace>> {
    if trace.skill.is_some() {
        return Ok(vec![trace]);
    }
    if !is_conversation(&trace) {
        let skill = chooser.of_request(&trace.input, &trace.calls)?;
        chooser.mark(&mut trace, skill);
        return Ok(vec![trace]);
    }
    let conversation = Conversation::of(trace, &chooser.router)?;
    let tasks = cut::tasks(&conversation, chooser);
    let mut traces = conversation.split(&tasks);
    for (trace, task) in traces.iter_mut().zip(&tasks) {
        chooser.mark(trace, task.skill);
    }
    Ok(traces)
}
