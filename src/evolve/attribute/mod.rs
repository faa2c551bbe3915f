//! Infers the skill of a trace that names none. The result is never stored, so it changes when the library does.
//!
//! `deeds` are the calls that get something done, and `words` tell what a message asks for. From both, `cut` finds
//! the tasks of a `conversation`, and `choose` the skill of each.

mod choose;
mod conversation;
mod cut;
mod deeds;
mod names;
mod words;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::{DefaultHasher, Hash, Hasher};

use rayon::prelude::*;

use crate::library::{Library, View};
use crate::report::{Error, Result};
use crate::run::Role;
use crate::search::Router;
use crate::trace::{Attribute, LogReader, Trace};
use choose::Chooser;
use conversation::Conversation;
use deeds::Flows;
pub use names::LibraryNames;
use words::OwnWords;

/// The library's traces, a task at a time, each with its skill where that is known or can be inferred.
pub fn history(library: &Library) -> LogReader<'_> {
    let attribution = Attribution {
        library,
        view: library.stable(),
        names: LibraryNames::of(library.latest()),
        chooser: OnceCell::new(),
        chosen: RefCell::default(),
    };
    LogReader::in_terms_of(library, attribution)
}

struct Attribution<'a> {
    library: &'a Library,
    view: View,
    names: LibraryNames,
    /// Made for the first trace that names no skill.
    chooser: OnceCell<Chooser>,
    /// The skill of each single request in a batch, by the batch's hash. It is kept since a job may read the log again.
    chosen: RefCell<HashMap<u64, Vec<Option<u32>>>>,
}

impl Attribute for Attribution<'_> {
    fn tasks(&self, mut traces: Vec<Trace>) -> Result<Vec<Trace>> {
        for trace in &mut traces {
            self.names.rename(trace);
        }
        let has_skills = !self.view.skills().is_empty();
        let is_open = |trace: &Trace| trace.skill.is_none() && (has_skills || is_conversation(trace));
        if !traces.iter().any(is_open) {
            return Ok(traces);
        }
        let chooser = self.chooser()?;
        self.mark_requests(&mut traces, chooser)?;
        if !traces.iter().any(is_unnamed_conversation) {
            return Ok(traces);
        }
        let tasks: Vec<_> = traces.into_par_iter().map(|trace| tasks_of(trace, chooser)).collect::<Result<_>>()?;
        Ok(tasks.into_iter().flatten().collect())
    }

    fn warning(&self) -> Option<Error> {
        // With no chooser, nothing was inferred.
        self.chooser.get()?;
        let fault = self.library.tools().err()?;
        Some(fault.hint("until it is mended, skills are inferred without knowing which tools have side effects"))
    }
}

impl Attribution<'_> {
    fn mark_requests(&self, traces: &mut [Trace], chooser: &Chooser) -> Result<()> {
        let requests: Vec<_> =
            traces.iter_mut().filter(|trace| trace.skill.is_none() && !is_conversation(trace)).collect();
        let mut hasher = DefaultHasher::new();
        for request in &requests {
            (&request.input, request.calls.len()).hash(&mut hasher);
            for call in &request.calls {
                call.tool.hash(&mut hasher);
            }
        }
        let choose =
            |request: &&mut Trace| Ok(chooser.of_request(&request.input, &request.calls)?.map(|skill| skill as u32));
        let mut chosen = self.chosen.borrow_mut();
        let skills = match chosen.entry(hasher.finish()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(requests.par_iter().map(choose).collect::<Result<_>>()?),
        };
        for (request, skill) in requests.into_iter().zip(skills) {
            chooser.mark(request, skill.map(|skill| skill as usize));
        }
        Ok(())
    }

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

pub(super) fn is_conversation(trace: &Trace) -> bool {
    trace.turns.iter().any(|turn| turn.role == Role::User)
}

fn is_unnamed_conversation(trace: &Trace) -> bool {
    trace.skill.is_none() && is_conversation(trace)
}

fn tasks_of(trace: Trace, chooser: &Chooser) -> Result<Vec<Trace>> {
    if !is_unnamed_conversation(&trace) {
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
