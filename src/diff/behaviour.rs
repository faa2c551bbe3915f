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

/// What a scenario expects and which versions it is for do not matter here: a deliberate change must show too.
/// `past` gives the settings of the first view.
pub(super) fn diff(
    [past, library]: [&Library; 2],
    views: [&View; 2],
    scenarios: &[&Scenario],
) -> Result<Vec<ScenarioChange>> {
    if scenarios.is_empty() || (views[0].same_as(views[1]) && past.config.search == library.config.search) {
        return Ok(Vec::new());
    }
    // A model's folder is found from today's root, since it is not checked out with the revision.
    let routers = [Router::of(&library.layout, &past.config, views[0])?, Router::new(library, views[1])?];
    let replays = [0, 1].map(|side| Replay::new(views[side], &routers[side]));
    let changed = scenarios.par_iter().filter_map(|scenario| {
        let [before, after] = replays.each_ref().map(|replay| {
            let (skill, run, _) = replay.observe(scenario);
            let (tools, args) =
                run.iter().flat_map(|run| &run.calls).map(|it| (it.tool.clone(), it.args.clone())).unzip();
            Behaviour {
                skill: skill.map(|it| it.name.clone()),
                tools,
                args,
                outcome: run.map(|run| run.ending.outcome),
            }
        });
        (before != after).then(|| ScenarioChange { id: scenario.id.clone(), before, after })
    });
    Ok(changed.collect())
}

impl ScenarioChange {
    /// Each difference, in words.
    pub fn differences(&self) -> Vec<String> {
        let (before, after) = (&self.before, &self.after);
        let both = |spell: fn(&Behaviour) -> String| format!("{} → {}", spell(before), spell(after));
        if before.skill != after.skill {
            return vec![format!("goes to {}", both(|it| it.skill.as_deref().map_or("no skill".into(), quote)))];
        }
        let mut found = Changes::default();
        let mut differences = Vec::new();
        if before.outcome != after.outcome {
            differences.push(format!("ends {}", both(|it| it.outcome.map(|it| it.to_string()).unwrap_or_default())));
        }
        if before.tools != after.tools {
            differences.push(format!(
                "calls {}",
                both(|it| if it.tools.is_empty() { "nothing".into() } else { list(&it.tools) })
            ));
            return differences;
        }
        for (tool, (old, new)) in after.tools.iter().zip(before.args.iter().zip(&after.args)) {
            for (name, old, new) in settings::members(old, new) {
                found.setting(Level::Minor, name, &format!("{tool}'s {name}"), old, new);
            }
        }
        differences.into_iter().chain(found.0.into_iter().map(|change| change.message)).collect()
    }
}
