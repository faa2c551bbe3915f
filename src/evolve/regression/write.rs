//! The text of a recorded scenario, proved to pass before it is stored.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::enact::{Enactment, Enactor};
use super::mismatch::Mismatch;
use super::task::RecordedTask;
use crate::document::yaml;
use crate::library::Library;
use crate::policy::Answer;
use crate::replay::{Replay, ScenarioStatus, Suite};
use crate::report::Result;
use crate::run::Role;
use crate::skill::Skill;

const HEADER: &str = "# From a recorded run. Edit it as you like: `skillbook evolve scenarios` never changes a file.\n";
/// A larger file is no use to someone who reviews it.
const MAX_BYTES: usize = 256 << 10;

pub struct ScenarioWriter<'a> {
    pub library: &'a Library,
    pub enactor: &'a Enactor<'a>,
    pub stable: &'a Replay<'a, 'a>,
    /// The drafts, on which `check` runs the scenarios too.
    pub latest: &'a Replay<'a, 'a>,
}

impl ScenarioWriter<'_> {
    /// Named for the scenario, since the name of a skill need not be one that a file may have.
    pub fn path(&self, id: &str) -> PathBuf {
        self.library.layout.recorded_scenarios().join(format!("{id}.yaml"))
    }

    /// The strongest form of the masked task that passes. A form with the input also tests routing, and one with `>=`
    /// also tests later versions.
    pub fn text(&self, id: &str, skill: &Skill, task: &RecordedTask) -> Result<Option<String>> {
        for task in [task.clone(), task.without_input()] {
            // A null holds a key's place in the file until its value is known.
            let mut scenario = json!({"id": id, "input": task.trace.input, "versions": null});
            if !skill.steps.is_empty() {
                let Ok(enactment) = self.enactor.enact(skill, task.clone()) else { continue };
                add_flow(&mut scenario, &task, enactment);
            }
            scenario["expect"]["skill"] = skill.name.as_str().into();
            scenario["metadata"]["trace"] = crate::evolve::source_ids([&task.trace].into_iter()).pop().into();
            scenario["metadata"]["inferred"] = if task.trace.inferred { true.into() } else { Value::Null };
            for comparison in [">=", "="] {
                scenario["versions"] = format!("{comparison}{}", skill.version).into();
                drop_blanks(&mut scenario["metadata"]);
                drop_blanks(&mut scenario);
                let text = format!("{HEADER}{}", yaml::write(&[&scenario])?);
                if text.len() <= MAX_BYTES && self.passes(id, &text) {
                    return Ok(Some(text));
                }
            }
        }
        Ok(None)
    }

    /// What a task lacks, if `text` gave nothing for it.
    pub fn lack(&self, skill: &Skill, task: &RecordedTask) -> String {
        match self.enactor.enact(skill, task.clone()) {
            Err(Mismatch::Lacks(what)) => format!("{what}, once personal data is masked"),
            Err(Mismatch::Disagrees(why)) => format!("its personal data; once that is masked, {why}"),
            Ok(_) => format!("a scenario under {} KiB that passes in `skillbook replay`", MAX_BYTES >> 10),
        }
    }

    fn passes(&self, id: &str, text: &str) -> bool {
        let Some(scenario) = Suite::scenario_in(self.library, self.path(id), text) else { return false };
        self.stable.run(&scenario).status == ScenarioStatus::Passed
            && self.latest.run(&scenario).status != ScenarioStatus::Failed
    }
}

fn add_flow(scenario: &mut Value, task: &RecordedTask, enactment: Enactment) {
    let Enactment { run, confirmed, earlier_calls, judge, assumed } = enactment;
    let mut mocks = IndexMap::<&str, Vec<Value>>::new();
    let mut expected = Vec::new();
    for (call, args) in run.calls.iter().zip(confirmed) {
        mocks.entry(&call.tool).or_default().push(match &call.answer {
            Answer::Error(error) => json!({"error": error}),
            Answer::Returns(result) => json!({"returns": result}),
            Answer::Unrecorded | Answer::Timeout | Answer::Pending => json!({"returns": null}),
        });
        expected.push(if args.is_empty() { json!(call.tool) } else { json!({"tool": call.tool, "args": args}) });
    }
    let as_written = |(tool, mut answers): (&str, Vec<Value>)| {
        (tool.to_string(), if answers.len() == 1 { answers.remove(0) } else { answers.into() })
    };
    let earlier = earlier_calls.iter().map(|call| json!({"tool": call.tool, "args": call.args, "result": call.result}));
    let turns = run.turns.iter().filter(|turn| turn.role == Role::User);

    scenario["turns"] = turns.map(|turn| turn.text.as_str()).collect();
    scenario["now"] = task.now.map(|now| now.to_string()).into();
    scenario["context"] = run.context.clone().into();
    scenario["earlier_calls"] = earlier.collect();
    scenario["mocks"] = mocks.into_iter().map(as_written).collect();
    scenario["judge"] = judge.into_iter().collect();
    scenario["expect"] = json!({"skill": null, "tools": expected, "outcome": run.ending.outcome});
    scenario["metadata"]["assumed"] = assumed.into_iter().collect();
}

fn drop_blanks(object: &mut Value) {
    let blanks = [json!(null), json!(""), json!([]), json!({})];
    if let Value::Object(members) = object {
        members.retain(|_, member| !blanks.contains(member));
    }
}
