//! A live skill's next version, with the calls that its runs made and its flow lacks. Nothing is taken out of it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use semver::Version;
use serde_json::{Value, json};

use super::rounds::is_aside;
use super::survey::{TRACES_A_FLOW, with_dialogue};
use crate::diff::{self, Level};
use crate::evolve::arguments::{AGREEMENT, identifier};
use crate::evolve::optimize::ProposedChange;
use crate::evolve::queue::{Candidate, Evidence, Queue};
use crate::evolve::rehearsal::NEEDS;
use crate::evolve::sample::Sample;
use crate::evolve::source_ids;
use crate::library::tools::has_side_effects;
use crate::library::{Library, Tools, View};
use crate::report::phrase::list;
use crate::skill::{Skill, Step};
use crate::trace::{Outcome, Tally, Trace};

/// A call that fewer of a skill's successes made than one in so many is a detour, and no variant.
const ONE_SUCCESS_IN: u64 = 10;

/// The runs of one skill's job.
pub struct Runs<'a> {
    skill: &'a Skill,
    /// The tools that it may be given no step for: its own, and the side effects of other skills.
    settled: BTreeSet<&'a str>,
    all: Tally,
    /// By each tool that it lacks.
    extras: BTreeMap<String, Tally>,
    /// Successes with such a tool.
    models: Sample<Trace>,
}

/// For each skill that has a flow.
pub fn empty_runs<'a>(view: &'a View, tools: Option<&Tools>) -> HashMap<&'a str, Runs<'a>> {
    let tools_of = |skill: &'a Skill| skill.all_steps().filter_map(Step::tool);
    let all_tools = view.skills().iter().flat_map(|skill| tools_of(skill));
    let effects: BTreeSet<_> = all_tools.filter(|tool| has_side_effects(tools, tool)).collect();
    let runs = |skill: &'a Skill| {
        let reached = view.reach([skill.name.as_str()]).into_iter().filter_map(|name| view.find(name));
        let settled = reached.flat_map(tools_of).chain(effects.iter().copied()).collect();
        Runs { skill, settled, all: Tally::default(), extras: BTreeMap::new(), models: Sample::new(TRACES_A_FLOW) }
    };
    view.skills().iter().filter(|skill| !skill.steps.is_empty()).map(|skill| (&*skill.name, runs(skill))).collect()
}

impl Runs<'_> {
    pub fn add(&mut self, trace: Trace, tools: Option<&Tools>) {
        self.all.add(trace.outcome);
        let calls = trace.calls.iter().filter(|call| !is_aside(call, tools) && !call.refused);
        let extras: BTreeSet<_> = calls.map(|call| &*call.tool).filter(|tool| !self.settled.contains(tool)).collect();
        extras.iter().for_each(|&tool| self.extras.entry(tool.into()).or_default().add(trace.outcome));
        if !extras.is_empty() && trace.outcome == Outcome::Success {
            self.models.offer(|| with_dialogue(trace));
        }
    }

    /// The candidate and the runs that it was written from, or why it cannot be made. Nothing if there is nothing new.
    pub fn next_version(self, library: &Library, queue: &Queue) -> Option<Result<(Candidate, Vec<Trace>), String>> {
        let (base, settings) = (self.skill, &library.config.evolve);
        let waiting = queue.candidates.iter().map(|it| (&it.skill, &it.evidence));
        let proposed: Vec<_> = waiting.chain(queue.decisions.iter().map(|it| (&it.skill, &it.evidence))).collect();
        let was_proposed = |tool: &String| {
            proposed.iter().any(|(skill, evidence)| {
                **skill == base.name && matches!(evidence, Evidence::Variant { added, .. } if added.contains(tool))
            })
        };
        let mut extras = self.extras;
        extras.retain(|tool, runs| {
            let is_proven =
                runs.successes >= settings.min_successes && runs.success_rate() >= Some(settings.min_success_rate);
            is_proven && ONE_SUCCESS_IN * runs.successes >= self.all.successes && !was_proposed(tool)
        });
        let runs = *extras.values().min_by_key(|runs| runs.successes)?;
        let evidence = Evidence::Variant { base: base.version.clone(), added: extras.keys().cloned().collect(), runs };
        let mut models = self.models.into_vec();
        models.retain(|trace| trace.calls.iter().any(|call| extras.contains_key(&call.tool)));
        let shares = extras.iter().map(|(tool, runs)| (&**tool, runs.successes as f64 / self.all.successes as f64));
        let candidate = draft(library, queue, base, shares.collect(), &models, &evidence);
        let explained = |why| format!("runs of {} also call {}, but {why}", base.name, list(extras.keys()));
        Some(candidate.map(|candidate| (candidate, models)).map_err(explained))
    }
}

/// `extras` has each tool with the share of the skill's successes that called it.
fn draft(
    library: &Library,
    queue: &Queue,
    base: &Skill,
    extras: Vec<(&str, f64)>,
    models: &[Trace],
    evidence: &Evidence,
) -> Result<Candidate, String> {
    const BY_HAND: &str = "that must be written by hand";
    let tools = library.tools().map_err(|error| error.message)?;
    let written = |json: &mut Value, version: &Version| {
        json.get_mut("version").into_iter().for_each(|written| *written = version.to_string().into());
        Candidate::from_json(library, &base.name, version, json, evidence.clone())
    };
    let (mut skill, mut json) = (base.clone(), Value::Null);
    for (tool, share) in extras {
        let models: Vec<_> = models.iter().filter(|it| it.calls.iter().any(|call| call.tool == tool)).collect();
        let change = place(tool, &skill, &models, tools).filter(|_| base.folder().is_none()).ok_or(BY_HAND)?;
        json = change.apply(&skill, &models, tools).ok_or(BY_HAND)?;
        let longer = written(&mut json, &base.version).definition.skill.ok_or(BY_HAND)?;
        let (list, index) = longer.step_calling(tool).and_then(|it| it.at.as_str().rsplit_once('/')).ok_or(BY_HAND)?;
        let steps = json.pointer_mut(list).and_then(Value::as_array_mut).ok_or(BY_HAND)?;
        let index: usize = index.parse().map_err(|_| BY_HAND)?;
        if !has_side_effects(tools, tool) {
            // Otherwise the runs that go without it, which are allowed today, would be refused.
            steps[index]["optional"] = true.into();
        } else if share < AGREEMENT {
            let guarded = only_if_needed(tool, steps[index].take());
            steps.splice(index..=index, guarded);
        }
        skill = (*written(&mut json, &base.version).definition.skill.ok_or(BY_HAND)?).clone();
    }
    if base.inputs.as_ref().is_some_and(Vec::is_empty) && skill.inputs != base.inputs {
        return Err(format!("it takes no inputs, and would need {}", list(skill.inputs.iter().flatten())));
    }
    json["auto_generated"] = true.into();
    json["source_trace"] = source_ids(models.iter()).into();

    let level = diff::required_bump(&diff::changes(base, &skill)).unwrap_or(Level::Minor);
    let waiting = queue.candidates.iter().filter(|it| it.skill == base.name).map(|it| &it.version);
    let highest = waiting.chain(library.highest_version(&base.name)).max().unwrap_or(&base.version);
    let version = diff::bumped(&base.version, level).max(diff::bumped(highest, level.min(Level::Minor)));
    Ok(written(&mut json, &version))
}

/// Beside the step that most runs had next to it. A side effect waits until the skill's own are past their guards.
fn place<'a>(tool: &'a str, skill: &Skill, models: &[&'a Trace], tools: Option<&Tools>) -> Option<ProposedChange<'a>> {
    let (mut before, mut after) = (BTreeMap::<&str, usize>::new(), BTreeMap::<&str, usize>::new());
    for trace in models {
        let (earlier, later) = trace.calls.split_at(trace.calls.iter().position(|call| call.tool == tool)?);
        let is_anchor = |other: &&str| skill.step_calling(other).is_some();
        let is_effect = |other: &&str| has_side_effects(tools, other);
        let later = || later.iter().map(|call| call.tool.as_str()).filter(is_anchor);
        let next = later().find(|other| is_effect(&tool) && is_effect(other)).or(later().next());
        match (next, earlier.iter().map(|call| call.tool.as_str()).rfind(is_anchor)) {
            (Some(next), _) => *before.entry(next).or_default() += 1,
            (None, Some(previous)) => *after.entry(previous).or_default() += 1,
            (None, None) => {}
        }
    }
    let inserts = before.into_iter().map(|(before, runs)| (runs, ProposedChange::Insert { tool, before }));
    let appends = after.into_iter().map(|(after, runs)| (runs, ProposedChange::Append { tool, after }));
    inserts.chain(appends).max_by_key(|(runs, _)| *runs).map(|(_, change)| change)
}

/// A side effect that only some runs had is never made by default: the model decides.
fn only_if_needed(tool: &str, step: Value) -> [Value; 2] {
    let answer = format!("{NEEDS}{}", identifier(tool));
    let prompt = format!("Does this request call for {} as well?", identifier(tool));
    let judge = json!({"type": "llm_judge", "prompt": prompt, "choices": ["yes", "no"], "output_key": answer});
    [judge, json!({"type": "condition", "condition": format!("{answer} == 'yes'"), "then": [step]})]
}
