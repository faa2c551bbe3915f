//! Whose run a trace is, where it names no skill. Nothing of this is stored, so it follows the library as that changes.
//!
//! `deeds` are the calls that get something done, and `words` tell what a message asks for. From both, `cut` finds
//! the tasks of a `conversation`, and `choose` the skill of each.

mod choose;
mod conversation;
mod cut;
mod deeds;
mod names;
mod words;

use std::cell::OnceCell;

use rayon::prelude::*;

use crate::library::{Library, View};
use crate::report::{Error, Result};
use crate::run::Role;
use crate::search::Router;
use crate::trace::{Attribute, History, Trace};
use choose::Chooser;
use conversation::Conversation;
use deeds::Flows;
pub use names::Names;
use words::OwnWords;

/// The library's traces, a task at a time, each with its skill where that is known or can be inferred.
pub fn history(library: &Library) -> History<'_> {
    let (view, names) = (library.stable(), Names::of(library.latest()));
    History::in_terms_of(library, Attribution { library, view, names, chooser: OnceCell::new() })
}

struct Attribution<'a> {
    library: &'a Library,
    view: View,
    names: Names,
    /// Made for the first trace that names no skill.
    chooser: OnceCell<Chooser>,
}

impl Attribute for Attribution<'_> {
    fn tasks(&self, mut traces: Vec<Trace>) -> Result<Vec<Trace>> {
        traces.iter_mut().for_each(|trace| self.names.rename(trace));
        let has_skills = !self.view.skills().is_empty();
        let is_open = |trace: &Trace| trace.skill.is_none() && (has_skills || is_conversation(trace));
        if !traces.iter().any(is_open) {
            return Ok(traces);
        }
        let chooser = self.chooser()?;
        let tasks: Vec<_> = traces.into_par_iter().map(|trace| tasks_of(trace, chooser)).collect::<Result<_>>()?;
        Ok(tasks.into_iter().flatten().collect())
    }

    fn warning(&self) -> Option<Error> {
        self.chooser.get()?;
        let fault = self.library.tools().err()?;
        Some(fault.hint("until it is mended, skills are inferred without knowing which tools have side effects"))
    }
}

impl Attribution<'_> {
    fn chooser(&self) -> Result<&Chooser> {
        if let Some(chooser) = self.chooser.get() {
            return Ok(chooser);
        }
        // A model would take hours over a large log, and may not be on this machine.
        let mut config = self.library.config.clone();
        config.search.model = None;
        let router = Router::of(&self.library.layout, &config, &self.view)?;
        let flows = Flows::of(router.skills(), &self.view, self.library.tools().ok().flatten());
        let own_words = OwnWords::of(router.skills());
        Ok(self.chooser.get_or_init(|| Chooser { router, flows, own_words }))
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
