//! A regression set made from recorded runs.
//!
//! A `survey` of the log has each `task` `enact`ed by its flow. Of those that agree, `pick` takes the ones that add
//! something, and `write` proves that each passes. Files are only added: one that a change of the skill breaks must
//! stay and fail.

mod answers;
mod calls;
mod enact;
mod pick;
mod survey;
mod task;
mod write;

use std::collections::HashMap;
use std::fs;

use schemars::JsonSchema;
use serde::Serialize;

pub use survey::{Counts, Group};

use crate::library::write::{create_file, replace_file};
use crate::library::{Layout, Library};
use crate::replay::{Replay, Status, Suite};
use crate::report::{Error, Result, display_path};
use crate::search::Router;
use crate::trace::mask::Mask;
use crate::trace::{LogReader, Timestamp, digest};
use enact::Stage;
use pick::{Contender, Course, Picker, course_of};
use survey::Survey;
use write::Writer;

pub struct Options<'a> {
    pub skill: Option<&'a str>,
    /// How many recorded scenarios there may be, those from earlier runs included.
    pub limit: Option<usize>,
    /// The time of the runs whose record has none.
    pub now: Option<Timestamp>,
}

/// The scenarios that were made from recorded runs.
#[derive(Serialize, JsonSchema)]
pub struct RegressionReport {
    #[serde(flatten)]
    pub counts: Counts,
    pub written: Vec<Written>,
    /// How many recorded scenarios there were already.
    pub kept: usize,
    pub disagreements: Vec<Group>,
    /// The runs whose record lacks something that the flow needs.
    pub incomplete: Vec<Group>,
    /// The skills that still have no recorded scenario.
    pub without_scenario: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Written {
    pub id: String,
    pub skill: String,
    pub file: String,
    /// How many steps, and sides of them, no scenario reached before.
    pub newly_covered: usize,
}

pub fn record(library: &Library, history: &LogReader, options: &Options) -> Result<RegressionReport> {
    let (view, latest) = (library.stable(), library.latest());
    if let Some(name) = options.skill.filter(|name| view.get(name).is_none()) {
        return Err(Error::new(format!("{name} has no stable version")).hint("release one with `skillbook promote`"));
    }
    let mut suite = Suite::load(library, &[]);
    if !suite.errors.is_empty() {
        return Err(suite.errors.remove(0));
    }
    let stage = Stage { view: &view, persistent: view.persistent(), tools: library.tools()? };
    let mut survey = Survey::of(library, history, &stage, options.skill, options.now)?;
    mask_and_name(&mut survey.contenders, &library.layout, survey.seed)?;

    let (router, latest_router) = (Router::new(library, &view)?, Router::new(library, &latest)?);
    let (stable, latest) = (Replay::new(&view, &router), Replay::new(&latest, &latest_router));
    let (mut covered, mut recorded, mut served) = (Course::new(), HashMap::new(), Vec::new());
    for verdict in stable.run_all(&suite.scenarios, || {}).scenarios {
        let (scenario, skill) = (verdict.scenario, verdict.scenario.skill().unwrap_or_default());
        let course = course_of(skill, verdict.run.as_ref());
        covered.extend(course.iter().cloned());
        // One that was moved to another folder has kept its id.
        let is_recorded = scenario.document.source.path.starts_with(library.layout.recorded_scenarios())
            || survey.contenders.iter().any(|contender| contender.id == scenario.id);
        if is_recorded && verdict.status != Status::Skipped && options.skill.is_none_or(|only| only == skill) {
            recorded.insert(scenario.id.clone(), (scenario.input.clone().unwrap_or_default(), course));
            served.push(skill);
        }
    }

    let writer = Writer { library, stage: &stage, stable: &stable, latest: &latest };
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
            survey.incomplete.add(skill, "a form that passes once it is masked and routed".into(), &task.trace);
            continue;
        };
        create_file(&path, text.as_bytes())?;
        picker.count(course, input);
        served.push(&skill.name);
        written.push(Written { id: id.clone(), skill: skill.name.clone(), file: display_path(&path), newly_covered });
    }

    let names = view.competing().into_iter().map(|skill| skill.name.as_str());
    let wanting = names.filter(|name| !served.contains(name) && options.skill.is_none_or(|only| only == *name));
    Ok(RegressionReport {
        without_scenario: wanting.map(String::from).collect(),
        counts: survey.counts,
        written,
        kept: recorded.len(),
        disagreements: survey.disagreements.into_vec(),
        incomplete: survey.incomplete.into_vec(),
    })
}

fn mask_and_name(contenders: &mut [Contender], layout: &Layout, seed: u128) -> Result<()> {
    if contenders.is_empty() {
        return Ok(());
    }
    let mask = Mask::with_stand_ins(stand_in_key(layout, seed)?);
    for contender in contenders {
        contender.task = contender.task.masked(&mask);
        let trace = &contender.task.trace;
        // A hash of what is masked, so that it confirms no guess. The id is a file's name too, hence its letters.
        let hash = digest(&(&contender.skill.name, &trace.id, &trace.input, &trace.calls)) >> 88;
        let name = contender.skill.name.replace(|c: char| !c.is_alphanumeric() && c != '-', "_");
        contender.id = format!("{name}-run-{hash:010x}");
    }
    Ok(())
}

/// It is made from the log, so that the same log gives the same files anywhere, and then kept, so that a value keeps
/// its stand-in as the log grows.
fn stand_in_key(layout: &Layout, seed: u128) -> Result<String> {
    let path = layout.private_folder("sessions")?.join("scenarios.key");
    if !path.exists() {
        replace_file(&path, format!("{seed:032x}").as_bytes())?;
    }
    fs::read_to_string(&path).map_err(|cause| Error::io("read", &path, &cause))
}
