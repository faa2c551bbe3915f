//! The scenarios that go differently in two views, whichever skill they were written for.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::{Changes, Level, settings};
use crate::library::{Library, View};
use crate::replay::{Replay, Scenario};
use crate::report::Result;
use crate::report::phrase::{list, quote};
use crate::run::Outcome;
use crate::search::Router;

/// A scenario that goes differently after the change.
#[derive(Debug, PartialEq, Serialize, JsonSchema)]
pub struct ScenarioChange {
    pub id: String,
    pub before: Behaviour,
    pub after: Behaviour,
}

#[derive(Debug, PartialEq, Serialize, JsonSchema)]
pub struct Behaviour {
    /// The skill that took the input.
    skill: Option<String>,
    /// The tools that were called, in order.
    tools: Vec<String>,
    /// One for each of `tools`.
    args: Vec<Map<String, Value>>,
    /// Null where no flow ran.
    outcome: Option<Outcome>,
}

/// Ignores what a scenario expects and which versions it is for, so that a deliberate change shows too.
/// `past` gives the settings of the old view.
pub(super) fn diff(
    [past, library]: [&Library; 2],
    [old_view, new_view]: [&View; 2],
    scenarios: &[&Scenario],
) -> Result<Vec<ScenarioChange>> {
    if scenarios.is_empty() || (old_view.same_as(new_view) && past.config.search == library.config.search) {
        return Ok(Vec::new());
    }
    // A model's folder is found from today's root, since it is not checked out with the revision.
    let old_router = Router::of(&library.layout, &past.config, old_view)?;
    let new_router = Router::new(library, new_view)?;
    let old_replay = Replay::new(old_view, &old_router);
    let new_replay = Replay::new(new_view, &new_router);
    let changed = scenarios.par_iter().filter_map(|scenario| {
        let before = Behaviour::observe(&old_replay, scenario);
        let after = Behaviour::observe(&new_replay, scenario);
        (before != after).then(|| ScenarioChange { id: scenario.id.clone(), before, after })
    });
    Ok(changed.collect())
}

impl Behaviour {
    fn observe(replay: &Replay, scenario: &Scenario) -> Self {
        let (skill, run, _) = replay.observe(scenario);
        let calls = run.iter().flat_map(|run| &run.calls);
        let (tools, args) = calls.map(|call| (call.tool.clone(), call.args.clone())).unzip();
        Self { skill: skill.map(|skill| skill.name.clone()), tools, args, outcome: run.map(|run| run.ending.outcome) }
    }

    fn spell_skill(&self) -> String {
        self.skill.as_deref().map_or("no skill".into(), quote)
    }

    fn spell_outcome(&self) -> String {
        self.outcome.map(|outcome| outcome.to_string()).unwrap_or_default()
    }

    fn spell_tools(&self) -> String {
        if self.tools.is_empty() { "nothing".into() } else { list(&self.tools) }
    }
}

impl ScenarioChange {
    /// Each difference, in words.
    pub fn differences(&self) -> Vec<String> {
        let Self { before, after, .. } = self;
        if before.skill != after.skill {
            return vec![format!("goes to {} → {}", before.spell_skill(), after.spell_skill())];
        }
        let mut differences = Vec::new();
        if before.outcome != after.outcome {
            differences.push(format!("ends {} → {}", before.spell_outcome(), after.spell_outcome()));
        }
        if before.tools != after.tools {
            differences.push(format!("calls {} → {}", before.spell_tools(), after.spell_tools()));
            return differences;
        }

        let mut found = Changes::default();
        for (tool, (old, new)) in after.tools.iter().zip(before.args.iter().zip(&after.args)) {
            for (name, old, new) in settings::members(old, new) {
                found.setting(Level::Minor, name, &format!("{tool}'s {name}"), old, new);
            }
        }
        differences.extend(found.list.into_iter().map(|change| change.message));
        differences
    }
}
