//! A live skill's next version, with the calls that its runs made and its flow lacks. Nothing is taken out of it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use semver::Version;
use serde_json::{Value, json};

use super::dialogue::{nearly_all, was_confirmed, with_dialogue};
use super::rounds::is_aside;
use super::survey::TRACES_A_FLOW;
use crate::diff::{self, Level};
use crate::evolve::arguments::identifier;
use crate::evolve::calls::position;
use crate::evolve::optimize::{ProposedChange, siblings};
use crate::evolve::queue::{Candidate, Evidence, Queue};
use crate::evolve::rehearsal::NEEDS;
use crate::evolve::sample::Sample;
use crate::evolve::source_ids;
use crate::library::tools::has_side_effects;
use crate::library::{Library, Tools, View};
use crate::report::phrase::list;
use crate::skill::{Action, Skill, Step};
use crate::trace::{Tally, Trace, TraceOutcome};

/// At least one of a skill's successes in this many must make a call. A rarer call is a detour, and no variant.
const ONE_SUCCESS_IN: u64 = 10;
const BY_HAND: &str = "that must be written by hand";

/// The runs of one skill's job.
pub struct SkillRuns<'a> {
    skill: &'a Skill,
    /// The tools that get no new step: those that it calls already, and the side effects of other skills.
    settled: BTreeSet<&'a str>,
    all: Tally,
    /// For each tool that it lacks, the runs that called that tool.
    extras: BTreeMap<String, Tally>,
    /// Successes with such a tool.
    models: Sample<Trace>,
}

/// For each skill that has a flow.
pub fn empty_runs<'a>(view: &'a View, tools: Option<&Tools>) -> HashMap<&'a str, SkillRuns<'a>> {
    let tools_of = |skill: &'a Skill| skill.all_steps().filter_map(Step::tool);
    let all_tools = view.skills().iter().flat_map(|skill| tools_of(skill));
    let effects: BTreeSet<_> = all_tools.filter(|tool| has_side_effects(tools, tool)).collect();
    let runs = |skill: &'a Skill| {
        let reached = view.reach([skill.name.as_str()]).into_iter().filter_map(|name| view.find(name));
        let settled = reached.flat_map(tools_of).chain(effects.iter().copied()).collect();
        SkillRuns { skill, settled, all: Tally::default(), extras: BTreeMap::new(), models: Sample::new(TRACES_A_FLOW) }
    };
    view.skills().iter().filter(|skill| !skill.steps.is_empty()).map(|skill| (&*skill.name, runs(skill))).collect()
}

impl SkillRuns<'_> {
    pub fn add(&mut self, trace: Trace, tools: Option<&Tools>) {
        self.all.add(trace.outcome);
        let calls = trace.calls.iter().filter(|call| !is_aside(call, tools) && !call.refused);
        let extras: BTreeSet<_> = calls.map(|call| &*call.tool).filter(|tool| !self.settled.contains(tool)).collect();
        for &tool in &extras {
            self.extras.entry(tool.into()).or_default().add(trace.outcome);
        }
        if !extras.is_empty() && trace.outcome == TraceOutcome::Success {
            self.models.offer(|| with_dialogue(trace));
        }
    }

    /// The candidate and the runs that it was written from, or why it cannot be made. Nothing if there is nothing new.
    pub fn next_version(self, library: &Library, queue: &Queue) -> Result<Option<(Candidate, Vec<Trace>)>, String> {
        let base = self.skill;
        let settings = &library.config.evolve;
        let mut extras = self.extras;
        extras.retain(|tool, runs| {
            let is_proven =
                runs.successes >= settings.min_successes && runs.success_rate() >= Some(settings.min_success_rate);
            is_proven && ONE_SUCCESS_IN * runs.successes >= self.all.successes && !was_proposed(queue, base, tool)
        });
        let Some(&runs) = extras.values().min_by_key(|runs| runs.successes) else { return Ok(None) };

        let evidence = Evidence::Variant { base: base.version.clone(), added: extras.keys().cloned().collect(), runs };
        let mut models = self.models.into_vec();
        models.retain(|trace| trace.calls.iter().any(|call| extras.contains_key(&call.tool)));
        let additions =
            extras.iter().map(|(tool, runs)| Addition { tool, always: runs.successes == self.all.successes });
        match draft(library, queue, base, additions.collect(), &models, &evidence) {
            Ok(candidate) => Ok(Some((candidate, models))),
            Err(why) => Err(format!("runs of {} also call {}, but {why}", base.name, list(extras.keys()))),
        }
    }
}

/// Whether a variant that adds the tool to the skill is waiting, or has been decided on.
fn was_proposed(queue: &Queue, skill: &Skill, tool: &String) -> bool {
    let waiting = queue.candidates.iter().map(|candidate| (&candidate.skill, &candidate.evidence));
    let decided = queue.decisions.iter().map(|decision| (&decision.skill, &decision.evidence));
    waiting.chain(decided).any(|(name, evidence)| {
        *name == skill.name && matches!(evidence, Evidence::Variant { added, .. } if added.contains(tool))
    })
}

struct Addition<'a> {
    tool: &'a str,
    /// Whether every success of the skill called it.
    always: bool,
}

fn draft(
    library: &Library,
    queue: &Queue,
    base: &Skill,
    additions: Vec<Addition>,
    models: &[Trace],
    evidence: &Evidence,
) -> Result<Candidate, String> {
    let tools = library.tools().map_err(|error| error.message)?;
    if base.folder().is_some() {
        return Err(BY_HAND.into());
    }
    let as_candidate = |json: &mut Value, version: &Version| {
        if let Some(written) = json.get_mut("version") {
            *written = version.to_string().into();
        }
        Candidate::from_json(library, &base.name, version, json, evidence.clone())
    };

    // The definition is read again after each edit, since the next edit needs to know where the steps are now.
    let mut skill = base.clone();
    let mut json = Value::Null;
    for Addition { tool, always } in additions {
        let models: Vec<_> = models.iter().filter(|trace| trace.calls.iter().any(|call| call.tool == tool)).collect();
        if has_side_effects(tools, tool) && replaces_a_side_effect(base, &models, tools) {
            return Err(format!("they call {tool} in place of the skill's own side effects, and {BY_HAND}"));
        }
        let change = place(tool, &skill, &models, tools).ok_or(BY_HAND)?;
        json = change.apply(&skill, &models, tools).ok_or(BY_HAND)?;
        let longer = as_candidate(&mut json, &base.version).definition.skill.ok_or(BY_HAND)?;
        let_runs_skip(&mut json, &longer, tool, always, tools).ok_or(BY_HAND)?;
        let mut edited = as_candidate(&mut json, &base.version).definition.skill.ok_or(BY_HAND)?;
        if has_side_effects(tools, tool) && needs_a_confirm(base, tool, &models) {
            json = ProposedChange::Confirm { before: tool }.apply(&edited, &models, tools).ok_or(BY_HAND)?;
            edited = as_candidate(&mut json, &base.version).definition.skill.ok_or(BY_HAND)?;
        }
        skill = Skill::clone(&edited);
    }
    if base.inputs.as_ref().is_some_and(Vec::is_empty) && skill.inputs != base.inputs {
        return Err(format!("it takes no inputs, and would need {}", list(skill.inputs.iter().flatten())));
    }
    json["auto_generated"] = true.into();
    json["source_trace"] = source_ids(models.iter()).into();
    Ok(as_candidate(&mut json, &next_number(library, queue, base, &skill)))
}

/// Whether these runs went without the skill's own side effects. A flow that did both could pay twice.
fn replaces_a_side_effect(skill: &Skill, models: &[&Trace], tools: Option<&Tools>) -> bool {
    let own: Vec<_> = skill.all_steps().filter_map(Step::tool).filter(|tool| has_side_effects(tools, tool)).collect();
    let did_both = models.iter().filter(|trace| trace.calls.iter().any(|call| own.contains(&call.tool.as_str())));
    !own.is_empty() && !nearly_all(did_both.count(), models.len())
}

/// Whether users were asked before the call, and the flow has no question that explains it.
fn needs_a_confirm(skill: &Skill, tool: &str, models: &[&Trace]) -> bool {
    let confirmed =
        models.iter().filter(|trace| position(trace, tool).is_some_and(|call| was_confirmed(trace, call, 0)));
    let has_one = skill.all_steps().any(|step| matches!(step.action, Action::Confirm { .. }));
    !has_one && nearly_all(confirmed.count(), models.len())
}

/// Lets a run go without the tool's new step, unless that is a side effect that every run had.
fn let_runs_skip(json: &mut Value, skill: &Skill, tool: &str, always: bool, tools: Option<&Tools>) -> Option<()> {
    let (steps, index) = siblings(json, &skill.step_calling(tool)?.at)?;
    if !has_side_effects(tools, tool) {
        // Otherwise the runs that go without it, which are allowed today, would be refused.
        steps[index]["optional"] = true.into();
    } else if !always {
        let guarded = only_if_needed(tool, steps[index].take());
        steps.splice(index..=index, guarded);
    }
    Some(())
}

/// A large enough bump from the base, and above every version that the skill has or that is waiting.
fn next_number(library: &Library, queue: &Queue, base: &Skill, changed: &Skill) -> Version {
    let level = diff::required_bump(&diff::changes(base, changed)).unwrap_or(Level::Minor);
    diff::bumped_past(&base.version, level, queue.highest_version(library, base, &[]))
}

/// Puts the tool beside the step that most runs had next to it.
/// A side effect goes just before the skill's own next one, so that the guards ahead of that come first.
fn place<'a>(tool: &'a str, skill: &Skill, models: &[&'a Trace], tools: Option<&Tools>) -> Option<ProposedChange<'a>> {
    let has_a_step = |other: &&str| skill.step_calling(other).is_some();
    let mut before = BTreeMap::<&str, usize>::new();
    let mut after = BTreeMap::<&str, usize>::new();
    for trace in models {
        let (earlier, later) = trace.calls.split_at(position(trace, tool)?);
        let later_steps = || later.iter().map(|call| call.tool.as_str()).filter(has_a_step);
        let next_effect = if has_side_effects(tools, tool) {
            later_steps().find(|other| has_side_effects(tools, other))
        } else {
            None
        };
        if let Some(next) = next_effect.or_else(|| later_steps().next()) {
            *before.entry(next).or_default() += 1;
        } else if let Some(previous) = earlier.iter().map(|call| call.tool.as_str()).rfind(has_a_step) {
            *after.entry(previous).or_default() += 1;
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
