//! Recurring successes, turned into candidate skills.

mod flow;
mod select;
mod survey;
mod wording;

use std::collections::{HashMap, HashSet};

use semver::Version;
use serde::Serialize;
use serde_json::{Value, json};

use super::arguments::{Known, StepWriter};
use super::queue::{Candidate, Evidence, Queue};
use super::sequence::{Sequence, ToolNames, calls_of};
use super::{rounded, scenarios};
use crate::library::tools::has_side_effects;
use crate::library::write::Lock;
use crate::library::{Library, Standing, Tools, View};
use crate::report::{Error, Result};
use crate::search::Router;
use crate::skill::Skill;
use crate::skill::flow::is_path;
use crate::text;
use crate::trace::mask;
use crate::trace::{History, Tally, Trace};
use select::{Chosen, Group, Selector};
use survey::Survey;
use wording::{Job, Wording};

/// Of each kind: for the flow, and for routing.
const SCENARIOS: usize = 3;

#[derive(Serialize)]
pub struct Report {
    pub traces: Tally,
    /// The new ones.
    pub candidates: Vec<Candidate>,
    /// The flows that met the settings, and that the queue had no room for.
    pub left_out: usize,
    #[serde(skip)]
    pub warnings: Vec<Error>,
}

pub fn mine(library: &Library, history: &History, lock: &Lock) -> Result<Report> {
    let (queue, tools, settings) = (Queue::read(library)?, library.tools()?, &library.config.evolve);
    let mut view = library.latest();
    let waiting: Vec<_> = queue.candidates.iter().filter(|candidate| candidate.base().is_none()).collect();
    waiting.iter().filter_map(|it| it.definition.skill.clone()).for_each(|skill| view.insert(skill));

    let mut survey = Survey::take(library, history)?;
    let groups = survey.groups()?;
    let taken = taken_paths(library, &view, &queue, &groups, &mut survey.names);
    let is_read = |tool| !has_side_effects(tools, survey.names.name(tool));
    let mut chosen = Selector::new(&groups, &survey.tallies, taken, &is_read, settings).choose();
    let room = settings.max_candidates.saturating_sub(waiting.len());
    let left_out = chosen.drain(room.min(chosen.len())..).count();
    let mut report = Report { traces: survey.outcomes, candidates: Vec::new(), left_out, warnings: Vec::new() };
    if chosen.is_empty() {
        return Ok(report);
    }
    if tools.is_none() {
        let warning = Error::new("there is no tools.json, so every tool is taken to have side effects");
        report
            .warnings
            .push(warning.hint("mark the reads with `readOnlyHint`, and variants of a flow become one skill"));
    }

    let successes = survey.successes(&chosen)?;
    let mut wording = Wording::new(library, &view, survey.background);
    let mut drafts = Vec::new();
    for (chosen, runs) in chosen.iter().zip(&successes) {
        let candidate = draft(library, tools, chosen, runs, &survey.names, &mut wording);
        match (candidate.lint_errors(library, &view).first(), candidate.definition.skill.clone()) {
            (None, Some(skill)) => {
                view.insert(skill);
                drafts.push((candidate, runs));
            }
            (fault, _) => {
                let why = fault.map(|it| it.message.as_str()).unwrap_or_default();
                let warning = Error::new(format!("left out {}, which would not pass lint: {why}", candidate.skill));
                report.warnings.push(Error { hint: fault.and_then(|it| it.hint.clone()), ..warning });
            }
        }
    }
    let router = Router::new(library, &view)?;
    for (candidate, runs) in drafts {
        candidate.save(&regression_set(candidate.definition.usable()?, runs, &view, &router), lock)?;
        report.candidates.push(candidate);
    }
    Ok(report)
}

/// The sequences that a skill already allows, that wait for review, or that a person has decided on.
fn taken_paths(
    library: &Library,
    view: &View,
    queue: &Queue,
    groups: &[Group],
    names: &mut ToolNames,
) -> HashSet<Sequence> {
    let mut taken = HashSet::new();
    for evidence in queue.candidates.iter().map(|it| &it.evidence).chain(queue.decisions.iter().map(|it| &it.evidence))
    {
        if let Evidence::Skill { paths, .. } = evidence {
            taken.extend(paths.iter().map(|path| path.iter().map(|tool| names.number(tool)).collect::<Sequence>()));
        }
    }
    // A retired skill counts: it was retired on purpose.
    let is_retired = |name| library.releases(name).is_some_and(|releases| releases.retired);
    let definitions =
        library.definitions().filter(|it| library.standing(it) != Standing::Superseded || is_retired(&it.name));
    let mut by_tool = HashMap::<Option<&str>, Vec<&Skill>>::new();
    for skill in definitions.filter_map(|definition| definition.skill.as_deref()) {
        let own: HashSet<_> = skill.all_steps().filter_map(|step| step.tool()).map(Some).collect();
        let keys = if skill.callees().next().is_some() { HashSet::from([None]) } else { own };
        keys.into_iter().for_each(|key| by_tool.entry(key).or_default().push(skill));
    }
    let is_a_skill = |sequence: &&Sequence| {
        let tools = names.names(sequence);
        let mut skills = [None, Some(tools[0])].into_iter().filter_map(|key| by_tool.get(&key)).flatten();
        skills.any(|skill| is_path(skill, &tools, &|name| view.get(name).map(|callee| &**callee)))
    };
    taken.extend(groups.iter().map(|group| &group.sequence).filter(is_a_skill).cloned());
    taken
}

fn draft(
    library: &Library,
    tools: Option<&Tools>,
    Chosen { flow, runs: tally, other_jobs }: &Chosen,
    runs: &[(Sequence, Trace)],
    names: &ToolNames,
    wording: &mut Wording,
) -> Candidate {
    let steps: Vec<_> = flow.0.iter().map(|slot| (names.name(slot.tool), slot.optional)).collect();
    let effects = steps.iter().map(|it| it.0).filter(|tool| has_side_effects(tools, tool)).collect();
    let inputs = runs.iter().map(|(_, trace)| mask::input(trace).split_whitespace().collect::<Vec<_>>().join(" "));
    let passed = runs.iter().flat_map(|(_, trace)| &trace.calls).flat_map(|call| call.args.values());
    let short_texts = passed.filter_map(Value::as_str).filter(|text| text.split(' ').count() <= 3 && text.len() <= 40);
    let job = Job { steps, effects, inputs: inputs.collect(), values: short_texts.flat_map(text::phrases).collect() };
    let (name, triggers) = wording.name_and_triggers(&job);

    let known = runs.iter().map(|(_, trace)| Known { input: trace.input.clone(), ..Known::default() }).collect();
    let spare_steps = flow::MAX_STEPS - job.steps.len();
    let mut writer = StepWriter { runs: known, tools, taken: HashSet::new(), inputs: Vec::new(), spare_steps };
    let aligned: Vec<_> = runs.iter().map(|(sequence, trace)| (flow.align(sequence), calls_of(trace))).collect();
    let write = |(position, &(tool, optional)): (usize, _)| {
        let calls: Vec<_> = aligned.iter().map(|(places, calls)| Some(calls[places.as_ref()?[position]?])).collect();
        writer.write(tool, optional, &calls)
    };
    let steps: Vec<_> = job.steps.iter().enumerate().flat_map(write).collect();

    let version = Version::new(1, 0, 0);
    let definition = json!({
        "name": name,
        "version": version,
        "description": wording::description(&job, &triggers),
        "triggers": triggers,
        "inputs": writer.inputs,
        "steps": steps,
        "fallback": {"on_tool_failure": "reply_and_escalate", "on_step_timeout": "reply_and_escalate"},
        "auto_generated": true,
        "source_trace": super::source_ids(runs.iter().map(|(_, trace)| trace)),
        "confidence": tally.interval().map(|[low, _]| rounded(low)),
    });
    let paths = flow.paths().iter().map(|path| names.names(path).into_iter().map(String::from).collect()).collect();
    let evidence = Evidence::Skill { paths, runs: *tally, other_jobs: *other_jobs };
    Candidate::from_json(library, &name, &version, &definition, evidence)
}

/// The router has the other candidates too, so these scenarios still pass once those are accepted.
fn regression_set(skill: &Skill, runs: &[(Sequence, Trace)], view: &View, router: &Router) -> Vec<Value> {
    let mut traces: Vec<_> = runs.iter().collect();
    traces.sort_by_key(|(sequence, trace)| {
        (trace.calls.iter().any(|it| it.error.is_some()), std::cmp::Reverse(sequence.len()))
    });
    let (mut set, mut inputs) = (Vec::new(), HashSet::new());
    for (_, trace) in traces {
        if set.len() < SCENARIOS && !inputs.contains(&trace.input) {
            set.extend(
                scenarios::from_trace(skill, trace, view, set.len() + 1).inspect(|_| _ = inputs.insert(&trace.input)),
            );
        }
    }
    // Scores shift with the rest of the library; a keyword does not.
    let is_taken = |input: &&String| {
        let ranking = router.rank(input, 1).ok();
        ranking.is_some_and(|it| it.routed().is_some_and(|hit| hit.skill.name == skill.name && hit.keyword.is_some()))
    };
    let taken = skill.triggers.examples.iter().filter(is_taken).take(SCENARIOS);
    set.extend(taken.zip(1..).map(|(input, number)| scenarios::of_routing(skill, input, number)));
    set
}
