//! The library's name for a skill that a host knows by another, such as `plugin:name`.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::library::View;
use crate::trace::Trace;
use crate::trace::import::typed_command;

pub struct LibraryNames {
    view: View,
    /// Finding another name takes a look at every skill.
    found: RefCell<HashMap<String, Option<String>>>,
}

impl LibraryNames {
    pub fn of(view: View) -> Self {
        Self { view, found: RefCell::default() }
    }

    pub fn in_library(&self, name: &str) -> Option<String> {
        if let Some(known) = self.found.borrow().get(name) {
            return known.clone();
        }
        let known = self.view.known_to_agents_as(name).map(|skill| skill.name.clone());
        self.found.borrow_mut().insert(name.into(), known.clone());
        known
    }

    /// For a run that was recorded before the library had its skill. What the user typed is not inferred.
    pub fn rename(&self, trace: &mut Trace) {
        let name = match &trace.skill {
            Some(name) => Some(name.as_str()).filter(|name| self.view.get(name).is_none()),
            None => typed_command(&trace.input),
        };
        if let Some(known) = name.and_then(|name| self.in_library(name)) {
            trace.skill = Some(known);
        }
    }
}
