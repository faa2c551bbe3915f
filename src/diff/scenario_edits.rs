//! The scenarios that may prove less than they did: removed, skipped, weakened or changed.

use std::collections::HashMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::align::Alignment;
use super::values::{DifferenceKind, ValueDifference, differences};
use crate::library::{Library, View};
use crate::replay::{ExpectedRoute, Scenario, Suite};
use crate::report::phrase::list;

#[derive(Debug)]
pub struct ScenarioEdit {
    pub id: String,
    pub kind: EditKind,
    pub difference: ValueDifference,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum EditKind {
    Removed,
    Skipped,
    Weakened,
    Changed,
}

impl EditKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Removed => "removed",
            Self::Skipped => "skipped",
            Self::Weakened => "weakened",
            Self::Changed => "changed",
        }
    }
}

pub(super) struct SuiteEdits<'a> {
    pub edits: Vec<ScenarioEdit>,
    pub removed: Vec<&'a Scenario>,
}

/// A scenario, with what it sets up and expects as a value that can be compared.
struct ScenarioContent<'a> {
    scenario: &'a Scenario,
    value: Value,
    /// A trigger eval has no `versions` of its own: it goes with the version that it lies beside.
    is_eval: bool,
}

/// The lists of a scenario whose order means nothing.
const UNORDERED: [&str; 5] =
    ["/expect/never", "/expect/loaded", "/expect/reply", "/expect/reply_never", "/expect/rubric"];

/// The libraries and their suites are the old, then the new. `only` is the one skill whose scenarios count.
pub(super) fn diff<'a>(libraries: [&Library; 2], suites: [&'a Suite; 2], only: Option<&str>) -> SuiteEdits<'a> {
    let [old, new] = suites.map(contents);
    let alignment = align(&old, &new);
    let stable = libraries.map(Library::stable);
    let latest = libraries.map(Library::latest);

    let mut found = SuiteEdits { edits: Vec::new(), removed: Vec::new() };
    for (was, partner) in old.iter().zip(&alignment.forward) {
        if only.is_some_and(|name| was.scenario.skill().is_some_and(|tested| tested != name)) {
            continue;
        }
        let mut add =
            |kind, difference| found.edits.push(ScenarioEdit { id: was.scenario.id.clone(), kind, difference });
        let Some(is) = partner.map(|at| &new[at]) else {
            let doubt = if suites[1].errors.is_empty() { "" } else { ", or cannot be read" };
            let difference = ValueDifference::of_whole(format!("the scenario is removed{doubt}"));
            add(EditKind::Removed, ValueDifference { before: was.value.clone(), ..difference });
            found.removed.push(was.scenario);
            continue;
        };
        for difference in differences(&was.value, &is.value, |at| UNORDERED.contains(&at.as_str())) {
            let is_expectation = difference.path.starts_with("expect.");
            match difference.kind {
                DifferenceKind::Gained if is_expectation => {}
                DifferenceKind::Lost if is_expectation => add(EditKind::Weakened, difference),
                _ => add(EditKind::Changed, difference),
            }
        }
        if was.is_eval {
            continue;
        }
        let pair = [was.scenario, is.scenario];
        if let Some((kind, difference)) = change_of_versions(pair, libraries) {
            add(kind, difference);
        }
        if let Some(difference) = new_skip(pair, &stable, "stable").or_else(|| new_skip(pair, &latest, "latest")) {
            add(EditKind::Skipped, difference);
        }
    }
    found
}

/// A scenario that only got another id or moved to another file still proves the same.
fn align(old: &[ScenarioContent], new: &[ScenarioContent]) -> Alignment {
    let keys: [fn(&ScenarioContent) -> String; 3] = [
        |content| format!("{} {}", content.scenario.id, content.value),
        |content| content.value.to_string(),
        |content| content.scenario.id.clone(),
    ];
    let mut alignment = Alignment::new(old.len(), new.len());
    for key in keys {
        alignment.pair_by(|at| Some(key(&old[at])), |at| Some(key(&new[at])));
    }
    alignment
}

fn contents(suite: &Suite) -> Vec<ScenarioContent<'_>> {
    let mut files = HashMap::new();
    let mut contents = Vec::new();
    for scenario in &suite.scenarios {
        let file = files.entry(Arc::as_ptr(&scenario.document));
        let file = file.or_insert_with(|| scenario.document.value().unwrap_or_default());
        let written = file.pointer(scenario.at.as_str()).filter(|written| written.get("expect").is_some());
        let value = match written {
            Some(written) => essentials(written.clone(), scenario),
            None => {
                let should_trigger = matches!(scenario.route, ExpectedRoute::To(_));
                json!({"input": scenario.input, "expect": {"skill": scenario.skill(), "should_trigger": should_trigger}})
            }
        };
        contents.push(ScenarioContent { scenario, value, is_eval: written.is_none() });
    }
    contents
}

/// Drops the keys that are only for readers or are compared separately. Where a value has two spellings, picks one.
fn essentials(mut written: Value, scenario: &Scenario) -> Value {
    if let Some(members) = written.as_object_mut() {
        members.retain(|key, _| !["id", "description", "metadata", "versions", "$schema"].contains(&key.as_str()));
    }
    if let Some(expect) = written.get_mut("expect").and_then(Value::as_object_mut) {
        expect.retain(|key, value| key == "skill" || !value.is_null());
        if let Some(name) = scenario.skill() {
            expect.insert("skill".into(), name.into());
        }
        for call in expect.get_mut("tools").and_then(Value::as_array_mut).into_iter().flatten() {
            if call.is_string() {
                *call = json!({"tool": call.take()});
            }
        }
    }
    written.sort_all_objects();
    written
}

fn change_of_versions([old, new]: [&Scenario; 2], libraries: [&Library; 2]) -> Option<(EditKind, ValueDifference)> {
    let mut demands = new.versions.iter().filter(|demand| !old.versions.contains(demand)).peekable();
    demands.peek()?;

    let narrows = demands.any(|(name, range)| match (old.versions.iter().find(|(known, _)| known == name), range) {
        (Some((_, Some(earlier))), Some(range)) => {
            let mut known = libraries.iter().flat_map(|library| library.versions_of(name));
            known.any(|definition| earlier.contains(&definition.version) && !range.contains(&definition.version))
        }
        _ => true,
    });
    let [before, after] = [old, new].map(spell_versions);
    let (kind, verb) = if narrows { (EditKind::Weakened, "narrows") } else { (EditKind::Changed, "changes") };
    let message = format!("{verb} its versions: {before} → {after}");
    let difference = ValueDifference {
        path: "versions".into(),
        before: before.into(),
        after: after.into(),
        message,
        kind: DifferenceKind::Changed,
    };
    Some((kind, difference))
}

fn spell_versions(scenario: &Scenario) -> String {
    if scenario.versions.is_empty() {
        return "any".into();
    }
    list(scenario.versions.iter().map(|(name, range)| match range {
        Some(range) => format!("{name} {range}"),
        None => format!("{name} absent"),
    }))
}

fn new_skip([old, new]: [&Scenario; 2], [old_view, new_view]: &[View; 2], view_name: &str) -> Option<ValueDifference> {
    if old.reason_to_skip(old_view).is_some() {
        return None;
    }
    let reason = new.reason_to_skip(new_view)?;
    Some(ValueDifference::of_whole(format!("the {view_name} view now skips it: {reason}")))
}
