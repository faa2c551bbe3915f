//! The JSON of `diff`.

use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;
use serde_json::Value;

use crate::diff::{self, EditKind, Level, ScenarioChange, SkillAbility, SkillChange};

/// What changed between two versions of a skill, or in a library since a git revision.
#[derive(Serialize, JsonSchema)]
pub struct Diff<'a> {
    /// A version or a revision. Null for a skill that has no release.
    from: Option<&'a str>,
    /// What it is compared with.
    to: &'a str,
    /// The highest that any skill requires.
    required_bump: Bump,
    /// The new abilities of every skill.
    abilities: &'a [SkillAbility],
    /// The changes of every skill.
    changes: &'a [SkillChange],
    /// The scenarios in which behaviour differs.
    scenarios: &'a [ScenarioChange],
    /// The skills that changed.
    skills: Vec<SkillDiff<'a>>,
    /// Empty unless the comparison is with a revision.
    scenario_edits: Vec<ScenarioEdit<'a>>,
    /// Empty unless the comparison is with a revision.
    settings: Vec<SettingChange<'a>>,
}

/// The part of the version number that must rise.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Bump {
    None,
    Patch,
    Minor,
    Major,
}

#[derive(Serialize, JsonSchema)]
struct SkillDiff<'a> {
    name: &'a str,
    /// The old version, if there is one.
    from: Option<String>,
    /// The new version, if there is one.
    to: Option<String>,
    /// Whether this is a change of what is released, rather than of the latest version.
    release: bool,
    required_bump: Bump,
    /// The unified diff of the files. Only with `--text`.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<&'a str>,
}

/// A change to a scenario.
#[derive(Serialize, JsonSchema)]
struct ScenarioEdit<'a> {
    /// The scenario's id.
    id: &'a str,
    kind: EditKind,
    #[serde(flatten)]
    difference: Difference<'a>,
}

/// A change to a file that bears on the whole library.
#[derive(Serialize, JsonSchema)]
struct SettingChange<'a> {
    /// Its name, without the folder.
    file: &'a str,
    #[serde(flatten)]
    difference: Difference<'a>,
}

#[derive(Serialize, JsonSchema)]
struct Difference<'a> {
    /// Such as `search.threshold`. Empty where it is about the whole.
    path: &'a str,
    /// The old value, or null.
    before: &'a Value,
    /// The new value, or null.
    after: &'a Value,
    message: &'a str,
}

impl<'a> Diff<'a> {
    pub fn of(report: &'a diff::DiffReport) -> Self {
        let scenario_edits = report.scenario_edits.iter().map(|edit| ScenarioEdit {
            id: &edit.id,
            kind: edit.kind,
            difference: Difference::of(&edit.difference),
        });
        let settings = report
            .settings
            .iter()
            .map(|change| SettingChange { file: &change.file, difference: Difference::of(&change.difference) });
        Self {
            from: report.from.as_deref(),
            to: &report.to,
            required_bump: Bump::of(report.required_bump),
            abilities: &report.abilities,
            changes: &report.changes,
            scenarios: &report.scenarios,
            skills: report.skills.iter().map(SkillDiff::of).collect(),
            scenario_edits: scenario_edits.collect(),
            settings: settings.collect(),
        }
    }
}

impl Bump {
    fn of(level: Option<Level>) -> Self {
        match level {
            None => Self::None,
            Some(Level::Patch) => Self::Patch,
            Some(Level::Minor) => Self::Minor,
            Some(Level::Major) => Self::Major,
        }
    }
}

impl<'a> SkillDiff<'a> {
    fn of(skill: &'a diff::SkillDiff) -> Self {
        Self {
            name: &skill.name,
            from: skill.from.as_ref().map(Version::to_string),
            to: skill.to.as_ref().map(Version::to_string),
            release: skill.release,
            required_bump: Bump::of(skill.required_bump),
            text: skill.text.as_deref(),
        }
    }
}

impl<'a> Difference<'a> {
    fn of(difference: &'a diff::ValueDifference) -> Self {
        let diff::ValueDifference { path, before, after, message, .. } = difference;
        Self { path, before, after, message }
    }
}
