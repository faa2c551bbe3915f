//! The linter: one file per rule, each with its explanation, its default severity and its check.

mod flow;
mod form;
mod rule;
mod state;
mod subject;
mod tools;

use std::sync::LazyLock;

use rayon::prelude::*;
use serde::Serialize;

pub use rule::{Group, Rule};

use crate::library::{Definition, Library, Standing, View};
use crate::report::{Finding, Result, Severity};
use rule::{Check, Edit, Fault, Faults};
use subject::Subject;

pub static GROUPS: [Group; 4] = [form::GROUP, flow::GROUP, tools::GROUP, state::GROUP];

/// The JSON of `lint`.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// How many definition files were checked.
    pub files: usize,
    pub findings: Vec<Finding>,
}

impl Report {
    fn new(files: usize, mut findings: Vec<Finding>) -> Self {
        fn key(it: &Finding) -> (&std::ffi::OsStr, usize, &str, &str) {
            (it.location.source.path.as_os_str(), it.location.span.start, it.rule, &it.message)
        }
        findings.sort_by(|a, b| key(a).cmp(&key(b)));
        // A fault that two files share is raised by each.
        findings.dedup_by(|a, b| key(a) == key(b));
        Self { files, findings }
    }

    pub fn fails(&self, strict: bool) -> bool {
        self.findings.iter().any(|finding| finding.severity.fails(strict))
    }
}

pub fn rules() -> impl Iterator<Item = &'static Rule> + Clone {
    GROUPS.iter().flat_map(|group| group.rules)
}

/// Every finding in the library, by file and place.
pub fn library(library: &Library) -> Result<Report> {
    let (stable, latest) = (LazyLock::new(|| library.stable()), LazyLock::new(|| library.latest()));
    let with_canaries = LazyLock::new(|| {
        let mut view = stable.clone();
        let canaries = library.definitions().filter(|it| library.standing(it) == Standing::Canary);
        canaries.for_each(|canary| view.swap_in(canary));
        view
    });
    let of_definition = |it: &&Definition| match library.standing(it) {
        Standing::Stable => definition(library, it, &stable),
        Standing::Canary => definition(library, it, &with_canaries),
        // Drafts may be released together, so each may count on the others.
        Standing::Draft => definition(library, it, &latest),
        Standing::Superseded | Standing::Withdrawn => {
            let raised = raise([&state::edited_release::RULE], library, it, &View::default());
            raised.into_iter().map(|(finding, _)| finding).collect()
        }
    };
    let definitions: Vec<_> = library.definitions().collect();
    let (mut findings, of_library): (Vec<_>, _) =
        rayon::join(|| definitions.par_iter().flat_map_iter(of_definition).collect(), || whole_library(library));
    findings.extend(of_library);
    Ok(Report::new(definitions.len(), findings))
}

/// One version's own findings, whatever its standing, with references resolved in `view`.
pub fn definition(library: &Library, definition: &Definition, view: &View) -> Vec<Finding> {
    let findings = raise(rules(), library, definition, view).into_iter().map(|(finding, _)| finding);
    Report::new(1, findings.collect()).findings
}

fn raise(
    rules: impl IntoIterator<Item = &'static Rule>,
    library: &Library,
    definition: &Definition,
    view: &View,
) -> Vec<(Finding, Option<Edit>)> {
    let subject = Subject::new(library, definition, view);
    let released = library.releases(&definition.name).is_some_and(|it| it.was_released(&definition.version));
    let mut raised = Vec::new();
    for rule in rules.into_iter().filter(|rule| library.config.lint.applies(rule.name, Some(&definition.name))) {
        let mut faults = Faults::of_file();
        match (&rule.check, &subject) {
            (Check::Definition(check), _) => check(library, definition, &mut faults),
            (Check::Skill(check), Some(subject)) => check(subject, &mut faults),
            _ => {}
        }
        for mut fault in faults.finish() {
            let keeps_hash = |edit: &Edit| edit.keeps_value && definition.bundle().is_none();
            let edit = fault.edit.take().filter(|edit| !released || keeps_hash(edit));
            raised.push((finding(library, rule, fault), edit));
        }
    }
    raised
}

fn whole_library(library: &Library) -> Vec<Finding> {
    let settings = &library.config.lint;
    let mut findings = Vec::new();
    for rule in rules().filter(|rule| settings.applies(rule.name, None)) {
        let Check::Library(check) = rule.check else { continue };
        let mut faults = Faults::of_library();
        check(library, &mut faults);
        let wanted = faults.finish().into_iter().filter(|fault| settings.applies(rule.name, fault.skill.as_deref()));
        findings.extend(wanted.map(|fault| finding(library, rule, fault)));
    }
    findings
}

fn finding(library: &Library, rule: &Rule, fault: Fault) -> Finding {
    let Fault { location, message, hint, related, doubtful, .. } = fault;
    let by_default = if doubtful { rule.severity.min(Severity::Warning) } else { rule.severity };
    let severity = library.config.lint.severity(rule.name).unwrap_or(by_default);
    Finding { rule: rule.name, severity, message, hint, location, related }
}
