//! What a rule is, what it is given, and how it speaks.

use std::ops::Range;

use super::subject::Subject;
use crate::document::ProblemKind;
use crate::library::{Definition, Library};
use crate::replay::Suite;
use crate::report::{Error, Location, Severity};

/// Enough to act on in one file. Past this a rule only counts, so that a huge file costs no more than reading it.
const MOST_IN_A_FILE: usize = 100;

pub struct Rule {
    pub name: &'static str,
    pub severity: Severity,
    /// Markdown. The first paragraph is one sentence that sums it up.
    pub explanation: &'static str,
    pub(super) check: Check,
}

pub struct Group {
    #[cfg_attr(not(test), expect(dead_code, reason = "read by the test that writes docs/rules.md"))]
    pub title: &'static str,
    pub rules: &'static [Rule],
}

/// What a rule looks at.
pub(super) enum Check {
    /// Each version, whether or not it can be read.
    Definition(fn(&Library, &Definition, &mut Faults)),
    /// Each version that can be read.
    Skill(fn(&Subject, &mut Faults)),
    Library(fn(&Library, &mut Faults)),
    Scenarios(fn(&Library, &Suite, &mut Faults)),
}

/// A finding, before the settings have had their say.
pub(super) struct Fault {
    pub location: Location,
    pub message: String,
    pub hint: Option<String>,
    pub related: Vec<Location>,
    /// Lowers the rule's severity for this one fault.
    pub at_most: Severity,
    /// The skill whose ignores apply, for a rule on the whole library.
    pub skill: Option<String>,
    pub edit: Option<Edit>,
    pub extent: Option<usize>,
}

/// What `--fix` does about a fault.
#[derive(Debug, Clone)]
pub(super) struct Edit {
    pub span: Range<usize>,
    pub text: String,
    /// Whether only the spelling changes, so that a release keeps its hash.
    pub keeps_value: bool,
}

impl Fault {
    pub fn new(location: Location, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            location,
            message: message.into(),
            hint: Some(hint.into()),
            related: Vec::new(),
            at_most: Severity::Error,
            skill: None,
            edit: None,
            extent: None,
        }
    }

    /// An error met while reading `file`.
    pub fn of_error(error: &Error, file: &std::path::Path) -> Self {
        let location = error.location.clone().unwrap_or_else(|| Location::of_file(file));
        Self { hint: error.hint.clone(), ..Self::new(location, &error.message, "") }
    }

    pub fn related(mut self, others: impl IntoIterator<Item = Location>) -> Self {
        self.related.extend(others);
        self
    }

    /// Something may make it right, so it is at most a warning.
    pub fn doubtful_if(self, doubtful: bool) -> Self {
        if doubtful { Self { at_most: self.at_most.min(Severity::Warning), ..self } } else { self }
    }

    pub fn doubtful(self) -> Self {
        self.doubtful_if(true)
    }

    /// It seldom does harm, so it is a note.
    pub fn minor_if(self, minor: bool) -> Self {
        if minor { Self { at_most: Severity::Note, ..self } } else { self }
    }

    pub fn about(self, skill: &str) -> Self {
        Self { skill: Some(skill.into()), ..self }
    }

    /// For a fault that comes in degrees, so that `check --since` can tell whether it grew.
    pub fn of_extent(self, extent: usize) -> Self {
        Self { extent: Some(extent), ..self }
    }

    pub fn fixed_by(self, edit: Option<Edit>) -> Self {
        Self { edit, ..self }
    }
}

impl Edit {
    pub fn new(span: Range<usize>, text: impl Into<String>) -> Self {
        Self { span, text: text.into(), keeps_value: false }
    }
}

/// What one rule found in one place.
pub(super) struct Faults {
    found: Vec<Fault>,
    room: usize,
    in_this_file: usize,
}

impl Faults {
    pub fn limited() -> Self {
        Self { found: Vec::new(), room: MOST_IN_A_FILE, in_this_file: 0 }
    }

    pub fn unlimited() -> Self {
        Self { room: usize::MAX, ..Self::limited() }
    }

    pub fn add(&mut self, fault: impl FnOnce() -> Fault) {
        self.in_this_file += 1;
        if self.in_this_file <= self.room {
            self.found.push(fault());
        }
    }

    /// Passes on the reader's problems of one kind, each with the edit that `fix` finds for it.
    pub fn add_problems(
        &mut self,
        definition: &Definition,
        wanted: fn(&ProblemKind) -> bool,
        fix: impl Fn(&ProblemKind, &Location) -> Option<Edit>,
    ) {
        for problem in definition.problems.iter().filter(|problem| wanted(&problem.kind)) {
            self.add(|| {
                let fault = Fault::of_error(&problem.error, &definition.path);
                let edit = fix(&problem.kind, &fault.location);
                fault.fixed_by(edit)
            });
        }
    }

    /// For a rule that goes on to another file, which gets room of its own.
    pub fn end_file(&mut self) {
        let left_out = std::mem::take(&mut self.in_this_file).saturating_sub(self.room);
        if left_out > 0
            && let Some(last) = self.found.last_mut()
        {
            last.message += &format!(" (and {left_out} more like it in this file)");
        }
    }

    pub fn finish(mut self) -> Vec<Fault> {
        self.end_file();
        self.found
    }
}
