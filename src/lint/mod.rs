//! The linter: one file per rule, each with its explanation, its default severity and its check.

mod bundled;
mod commonmark;
mod fix;
mod flow;
mod folder;
mod form;
mod hosts;
mod markdown;
mod rule;
mod scope;
mod state;
mod subject;
mod tools;
mod triggers;

use std::sync::{Arc, LazyLock};

use rayon::prelude::*;

pub use flow::too_many_steps::MOST_STEPS;
pub use rule::{Group, Rule};
pub use scope::LintScope;

use crate::library::{Definition, Library, Standing, View};
use crate::replay::Suite;
use crate::report::phrase::{did_you_mean, quote};
use crate::report::{Error, Finding, Result, Severity};
use crate::skill::Skill;
use rule::{Check, Edit, Fault, Faults};
use subject::Subject;

static GROUPS: [Group; 8] = [
    form::GROUP,
    flow::GROUP,
    tools::GROUP,
    triggers::GROUP,
    markdown::GROUP,
    folder::GROUP,
    hosts::GROUP,
    state::GROUP,
];

pub const LISTING_BUDGET: &str = markdown::listing_budget::RULE.name;
pub const MISSING_RELEASE: &str = state::missing_release::RULE.name;

/// How many names are searched for the one that was meant. No person writes more in one skill.
const MOST_CANDIDATES: usize = 500;

#[derive(Debug, Default)]
pub struct LintReport {
    /// How many definition files were checked.
    pub files: usize,
    pub findings: Vec<Finding>,
}

impl LintReport {
    fn new(files: usize, mut findings: Vec<Finding>) -> Self {
        fn key(finding: &Finding) -> (&std::ffi::OsStr, usize, &str, &str) {
            (finding.location.source.path.as_os_str(), finding.location.span.start, finding.rule, &finding.message)
        }
        findings.sort_by(|a, b| key(a).cmp(&key(b)));
        // A fault that two files share is raised by each.
        findings.dedup_by(|a, b| key(a) == key(b));
        Self { files, findings }
    }

    pub fn merged(mut self, other: Self) -> Self {
        self.findings.extend(other.findings);
        Self::new(self.files + other.files, self.findings)
    }

    pub fn fails(&self, strict: bool) -> bool {
        self.findings.iter().any(|finding| finding.severity.fails(strict))
    }
}

pub fn rules() -> impl Iterator<Item = &'static Rule> + Clone {
    GROUPS.iter().flat_map(|group| group.rules)
}

pub fn rule(name: &str) -> Result<&'static Rule> {
    rules().find(|rule| rule.name == name).ok_or_else(|| {
        let hint = did_you_mean(name, rules().map(|rule| rule.name));
        let hint = hint.unwrap_or_else(|| "a finding names its rule in brackets, as in `warning[bare-word]`".into());
        Error::new(format!("there is no rule named {}", quote(name))).hint(hint)
    })
}

/// Every finding in the library, by file and place.
pub fn library(library: &Library) -> Result<LintReport> {
    Ok(check(library, &library.definitions().collect::<Vec<_>>()))
}

/// The findings of these definitions, and those on the library as a whole.
fn check(library: &Library, definitions: &[&Definition]) -> LintReport {
    let stable = LazyLock::new(|| library.stable());
    let latest = LazyLock::new(|| library.latest());
    let with_canaries =
        LazyLock::new(|| library.state.as_ref().map(|state| library.canaries_in(state)).unwrap_or_default());
    let of_definition = |version: &&Definition| {
        // Nobody can mend it, and the skill's folder is checked instead.
        if version.is_only_in_git() {
            return edits_of_release(library, version);
        }
        let view: &View = match library.standing(version) {
            Standing::Stable => &stable,
            Standing::Canary => &with_canaries,
            // Drafts may be released together, so each may count on the others.
            Standing::Draft => &latest,
            // Hosts read the folder, whatever has become of its version.
            Standing::Superseded | Standing::Withdrawn if library.layout.is_in_place() => &latest,
            Standing::Superseded | Standing::Withdrawn => return edits_of_release(library, version),
        };
        definition(library, version, view)
    };
    let (mut findings, of_library): (Vec<_>, _) =
        rayon::join(|| definitions.par_iter().flat_map_iter(of_definition).collect(), || whole_library(library));
    findings.extend(of_library);
    LintReport::new(definitions.iter().filter(|definition| !definition.is_only_in_git()).count(), findings)
}

fn edits_of_release(library: &Library, definition: &Definition) -> Vec<Finding> {
    let raised = raise([&state::edited_release::RULE], library, definition, &View::default(), Faults::limited);
    raised.into_iter().map(|(finding, _)| finding).collect()
}

/// One version's own findings, whatever its standing, with references resolved in `view`.
pub fn definition(library: &Library, definition: &Definition, view: &View) -> Vec<Finding> {
    let findings = raise(rules(), library, definition, view, Faults::limited).into_iter().map(|(finding, _)| finding);
    LintReport::new(1, findings.collect()).findings
}

/// The errors in a version's calls of the other skills of `view`. The version may be a copy, with no file in the library.
pub fn calls(library: &Library, skill: &Arc<Skill>, view: &View) -> Vec<Finding> {
    let rules = [&flow::unknown_skill::RULE, &flow::call_cycle::RULE];
    let raised = raise(rules, library, &Definition::of(skill), view, Faults::limited);
    raised.into_iter().map(|(finding, _)| finding).filter(|finding| finding.severity == Severity::Error).collect()
}

/// Runs the rules on one version. Each finding comes with the edit that `--fix` would make, if any.
fn raise(
    rules: impl IntoIterator<Item = &'static Rule>,
    library: &Library,
    definition: &Definition,
    view: &View,
    new_faults: fn() -> Faults,
) -> Vec<(Finding, Option<Edit>)> {
    let subject = Subject::new(library, definition, view);
    let mut raised = Vec::new();
    for rule in rules.into_iter().filter(|rule| library.config.lint.applies(rule.name, Some(&definition.name))) {
        let mut faults = new_faults();
        match (&rule.check, &subject) {
            (Check::Definition(check), _) => check(library, definition, &mut faults),
            (Check::Skill(check), Some(subject)) => check(subject, &mut faults),
            _ => {}
        }
        for mut fault in faults.finish() {
            let edit = fault.edit.take().filter(|edit| may_fix(library, definition, &fault, edit));
            if edit.is_some()
                && let Some(hint) = &mut fault.hint
            {
                *hint += " (try `skillbook lint --fix`)";
            }
            raised.push((finding(library, rule, fault), edit));
        }
    }
    raised
}

fn may_fix(library: &Library, definition: &Definition, fault: &Fault, edit: &Edit) -> bool {
    // `--fix` rewrites the definition file alone, never its sidecar.
    if fault.location.source.path != definition.path {
        return false;
    }
    let keeps_hash = edit.keeps_value && definition.bundle().is_none();
    keeps_hash || !is_released(library, definition)
}

/// Whether its files must stay as they are. In place, editing a skill's folder only starts a draft.
fn is_released(library: &Library, definition: &Definition) -> bool {
    if library.layout.is_in_place() {
        return definition.is_only_in_git();
    }
    library.releases(&definition.name).is_some_and(|releases| releases.was_released(&definition.version))
}

fn whole_library(library: &Library) -> Vec<Finding> {
    let suite = std::cell::LazyCell::new(|| Suite::load(library, &[]));
    let settings = &library.config.lint;
    let mut findings = Vec::new();
    for rule in rules().filter(|rule| settings.applies(rule.name, None)) {
        let mut faults = Faults::unlimited();
        match rule.check {
            Check::Library(check) => check(library, &mut faults),
            Check::Scenarios(check) => check(library, &suite, &mut faults),
            Check::Definition(_) | Check::Skill(_) => continue,
        }
        let wanted = faults.finish().into_iter().filter(|fault| settings.applies(rule.name, fault.skill.as_deref()));
        findings.extend(wanted.map(|fault| finding(library, rule, fault)));
    }
    findings
}

fn finding(library: &Library, rule: &Rule, fault: Fault) -> Finding {
    let Fault { location, message, hint, related, at_most, extent, .. } = fault;
    let by_default = rule.severity.min(at_most);
    let severity = library.config.lint.severity(rule.name).unwrap_or(by_default);
    Finding { rule: rule.name, severity, message, hint, location, related, extent }
}

/// "did you mean …?", looked for among the first candidates only.
fn suggestion<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    did_you_mean(typed, candidates.into_iter().take(MOST_CANDIDATES))
}

#[cfg(test)]
mod generated;
