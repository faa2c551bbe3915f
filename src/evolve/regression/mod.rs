//! A regression set made from recorded runs.
//!
//! `survey` goes through the log, and `enact` leads each task's flow through it. Of the tasks that agree with their
//! flow, `pick` takes those that add something, and `write` proves that each passes. Files are only ever added: a
//! scenario that a change of the skill breaks must stay and fail.

mod answers;
mod calls;
mod enact;
mod mismatch;
mod pick;
mod survey;
mod task;
mod write;

use std::collections::HashMap;
use std::fs;

use schemars::JsonSchema;
use serde::Serialize;

pub use survey::{RunCounts, UnusableRuns};

use crate::library::write::{create_file, replace_file};
use crate::library::{Layout, Library};
use crate::replay::{Replay, ScenarioStatus, Suite};
use crate::report::{Error, Result, display_path};
use crate::search::Router;
use crate::trace::mask::Mask;
use crate::trace::{LogReader, Timestamp, digest};
use enact::Enactor;
use pick::{Contender, Course, KeptScenario, Picker, course_of};
use survey::RegressionSurvey;
use write::ScenarioWriter;

pub struct RegressionOptions<'a> {
    pub skill: Option<&'a str>,
    /// How many recorded scenarios there may be, those from earlier runs included.
    pub limit: Option<usize>,
    /// The time of the runs whose record has none.
    pub now: Option<Timestamp>,
}

impl RegressionOptions<'_> {
    fn includes(&self, skill: &str) -> bool {
        self.skill.is_none_or(|only| only == skill)
    }
}

/// The scenarios that were made from recorded runs.
#[derive(Serialize, JsonSchema)]
pub struct RegressionReport {
    #[serde(flatten)]
    pub counts: RunCounts,
    pub written: Vec<WrittenScenario>,
    /// How many recorded scenarios there were already.
    pub kept: usize,
    pub disagreements: Vec<UnusableRuns>,
    /// The runs whose record lacks something that the flow needs.
    pub incomplete: Vec<UnusableRuns>,
    /// The skills that still have no recorded scenario.
    pub without_scenario: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct WrittenScenario {
    pub id: String,
    pub skill: String,
    pub file: String,
    /// How many steps, and sides of them, no scenario reached before.
    pub newly_covered: usize,
}

pub fn record(library: &Library, history: &LogReader, options: &RegressionOptions) -> Result<RegressionReport> {
    let view = library.stable();
    let latest_view = library.latest();
    if let Some(name) = options.skill.filter(|name| view.get(name).is_none()) {
        return Err(Error::new(format!("{name} has no stable version")).hint("release one with `skillbook promote`"));
    }
    let mut suite = Suite::load(library, &[]);
    if !suite.errors.is_empty() {
        return Err(suite.errors.remove(0));
    }

    let enactor = Enactor { view: &view, persistent: view.persistent(), tools: library.tools()? };
    let mut survey = RegressionSurvey::of(library, history, &enactor, options.skill, options.now)?;
    mask_and_name(&mut survey.contenders, &library.layout, survey.seed)?;

    let router = Router::new(library, &view)?;
    let latest_router = Router::new(library, &latest_view)?;
    let stable = Replay::new(&view, &router);
    let latest = Replay::new(&latest_view, &latest_router);
    let ExistingScenarios { covered, recorded, mut served } =
        ExistingScenarios::replay(&suite, &stable, &library.layout, &survey.contenders, options);

    let writer = ScenarioWriter { library, enactor: &enactor, stable: &stable, latest: &latest };
    let mut picker = Picker::new(&survey.contenders, covered, &recorded);
    let mut written = Vec::new();
    while options.limit.is_none_or(|limit| recorded.len() + written.len() < limit)
        && let Some((Contender { id, skill, task, course }, input, newly_covered)) = picker.take_best()
    {
        let path = writer.path(id);
        if path.exists() || suite.scenarios.iter().any(|scenario| scenario.id == *id) {
            // Its owner has edited it into something else.
            picker.count(course, input);
            continue;
        }
        let Some(text) = writer.text(id, skill, task)? else {
            survey.counts.agreeing -= 1;
            survey.incomplete.add(skill, writer.lack(skill, task), &task.trace);
            continue;
        };
        create_file(&path, text.as_bytes())?;
        picker.count(course, input);
        served.push(&skill.name);
        written.push(WrittenScenario {
            id: id.clone(),
            skill: skill.name.clone(),
            file: display_path(&path),
            newly_covered,
        });
    }

    let names = view.competing().into_iter().map(|skill| skill.name.as_str());
    let wanting = names.filter(|name| !served.contains(name) && options.includes(name));
    Ok(RegressionReport {
        without_scenario: wanting.map(String::from).collect(),
        counts: survey.counts,
        written,
        kept: recorded.len(),
        disagreements: survey.disagreements.into_vec(),
        incomplete: survey.incomplete.into_vec(),
    })
}

/// What the library's scenarios test already.
#[derive(Default)]
struct ExistingScenarios<'a> {
    covered: Course,
    /// Those that were made from recorded runs, by id.
    recorded: HashMap<String, KeptScenario>,
    /// The skills that have a recorded scenario.
    served: Vec<&'a str>,
}

impl<'a> ExistingScenarios<'a> {
    fn replay(
        suite: &'a Suite,
        stable: &Replay<'a, '_>,
        layout: &Layout,
        contenders: &[Contender],
        options: &RegressionOptions,
    ) -> Self {
        let mut existing = Self::default();
        for verdict in stable.run_all(&suite.scenarios, || {}).scenarios {
            let scenario = verdict.scenario;
            let skill = scenario.skill().unwrap_or_default();
            let course = course_of(skill, verdict.run.as_ref());
            existing.covered.extend(course.iter().cloned());
            // One that was moved to another folder has kept its id.
            let is_recorded = scenario.document.source.path.starts_with(layout.recorded_scenarios())
                || contenders.iter().any(|contender| contender.id == scenario.id);
            if is_recorded && verdict.status != ScenarioStatus::Skipped && options.includes(skill) {
                let input = scenario.input.clone().unwrap_or_default();
                existing.recorded.insert(scenario.id.clone(), KeptScenario { input, course });
                existing.served.push(skill);
            }
        }
        existing
    }
}

fn mask_and_name(contenders: &mut [Contender], layout: &Layout, seed: u128) -> Result<()> {
    if contenders.is_empty() {
        return Ok(());
    }
    let mask = Mask::with_stand_ins(stand_in_key(layout, seed)?);
    for contender in contenders {
        contender.task = contender.task.masked(&mask);
        let trace = &contender.task.trace;
        // The hash is taken after masking, so it cannot confirm a guess at a masked value. Its top 40 bits are kept.
        let hash = digest(&(&contender.skill.name, &trace.id, &trace.input, &trace.calls)) >> 88;
        // The id is a file's name too.
        let name = contender.skill.name.replace(|c: char| !c.is_alphanumeric() && c != '-', "_");
        contender.id = format!("{name}-run-{hash:010x}");
    }
    Ok(())
}

/// The key is made from the log, so that the same log gives the same files anywhere. It is then stored, so that a
/// value keeps its stand-in as the log grows.
fn stand_in_key(layout: &Layout, seed: u128) -> Result<String> {
    let path = layout.private_folder("sessions")?.join("scenarios.key");
    if !path.exists() {
        replace_file(&path, format!("{seed:032x}").as_bytes())?;
    }
    fs::read_to_string(&path).map_err(|cause| Error::io("read", &path, &cause))
}
