//! Recurring successes, turned into candidate skills and into next versions of live ones.

mod dialogue;
mod draft;
mod flow;
mod kinship;
mod loops;
mod naming;
mod request;
pub(super) mod rounds;
mod select;
mod shortfall;
mod steps;
mod survey;
mod taken;
mod variant;
mod wording;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::queue::{Candidate, Evidence, Queue};
use super::safety::{self, Traffic};
use super::sequence::Sequence;
use crate::library::candidates::Files;
use crate::library::tools::has_side_effects;
use crate::library::write::Lock;
use crate::library::{Library, View};
use crate::report::{Error, Result};
use crate::search::Router;
use crate::trace::{LogReader, Tally, Trace};
use request::Actions;
use select::{Choice, Chosen, Selector};
pub use shortfall::Shortfall;
use survey::Survey;
use wording::Wording;

pub struct MineReport {
    pub traces: Tally,
    /// The new ones.
    pub candidates: Vec<Candidate>,
    /// The flows that met the settings, and that the queue had no room for.
    pub left_out: usize,
    /// The flows that came nearest to the settings.
    pub too_few: Vec<Shortfall>,
    pub warnings: Vec<Error>,
}

type Successes = Vec<(Sequence, Trace)>;

struct Miner<'a> {
    library: &'a Library,
    history: &'a LogReader<'a>,
    lock: &'a Lock,
    queue: Queue,
    survey: Survey<'a>,
    /// The latest versions and the new skills that wait for review.
    view: View,
    /// The paths of chosen flows that do a skill's job, with that skill.
    owners: HashMap<Sequence, String>,
    report: MineReport,
}

pub fn mine<'a>(library: &'a Library, history: &'a LogReader<'a>, lock: &'a Lock) -> Result<MineReport> {
    let (tools, settings, stable) = (library.tools()?, &library.config.evolve, library.stable());
    let mut queue = Queue::read(library)?;
    let is_overtaken = |it: &mut Candidate| matches!(&it.evidence, Evidence::Variant { base, .. } if stable.get(&it.skill).is_none_or(|it| it.version != *base));
    queue.candidates.extract_if(.., is_overtaken).try_for_each(|it| Files::of(&it.definition).remove())?;
    let mut view = library.latest();
    let waiting: Vec<_> = queue.candidates.iter().filter(|candidate| candidate.base().is_none()).collect();
    waiting.iter().filter_map(|it| it.definition.skill.clone()).for_each(|skill| view.insert(skill));

    let mut survey = Survey::take(library, history)?;
    let groups = survey.groups()?;
    let taken = taken::paths(library, &view, &queue, &groups, &mut survey.names);
    let is_read = |tool| !has_side_effects(tools, survey.names.name(tool));
    let Choice { mut proven, mut unproven } =
        Selector::new(&groups, &survey.tallies, taken, &is_read, settings, survey.are_conversations()).choose();
    // More runs would not make these new skills.
    let has_a_skill =
        |tool| !is_read(tool) && view.skills().iter().any(|it| it.step_calling(survey.names.name(tool)).is_some());
    unproven.retain(|it| !it.flow.0.iter().any(|slot| has_a_skill(slot.tool)));
    let too_few = shortfall::nearest(&unproven, &survey.names, settings);
    let room = settings.max_candidates.saturating_sub(waiting.len());
    let left_out = proven.drain(room.min(proven.len())..).count();
    let mut report =
        MineReport { traces: survey.outcomes, candidates: Vec::new(), left_out, too_few, warnings: Vec::new() };
    if tools.is_none() && !proven.is_empty() {
        let warning = Error::new("there is no tools.json, so every tool is taken to have side effects");
        report
            .warnings
            .push(warning.hint("mark the reads with `readOnlyHint`, and variants of a flow become one skill"));
    }

    let mut miner = Miner { library, history, lock, queue, survey, view, owners: HashMap::new(), report };
    if !proven.is_empty() {
        miner.new_skills(&proven)?;
    }
    miner.next_versions(&stable)?;
    Ok(miner.report)
}

impl Miner<'_> {
    fn new_skills(&mut self, chosen: &[Chosen]) -> Result<()> {
        let (library, views) = (self.library, safety::views(self.library));
        let (live, successes) = (library.stable(), self.survey.successes(chosen)?);
        let (traffic, router) = (Traffic::of(library, &live, self.history)?, Router::new(library, &live)?);
        let called: BTreeSet<_> = self.survey.background.iter().flat_map(|(tools, _)| tools).cloned().collect();
        let catalogue = library.tools()?;
        let effects: Vec<_> =
            called.into_iter().filter(|tool| catalogue.is_some() && has_side_effects(catalogue, tool)).collect();
        let mut wording = Wording::new(library, &self.view, &traffic, std::mem::take(&mut self.survey.background));
        let mut drafts = Vec::new();
        for (chosen, runs) in chosen.iter().zip(&successes) {
            let tools: Vec<_> = chosen.flow.0.iter().map(|slot| self.survey.names.name(slot.tool)).collect();
            let actions = Actions::of(&tools, &effects);
            let (requests, taker) =
                sort_requests(runs.iter().filter_map(|(_, trace)| request::of(trace, &actions)), &router)?;
            if let Some(owner) = taker {
                self.hand_over(chosen, &owner, format!("its requests go to {owner}"));
                continue;
            }
            let Some(candidate) = draft::new_skill(library, chosen, runs, requests, &self.survey.names, &mut wording)?
            else {
                self.leave_out(
                    chosen,
                    "every name for it is taken",
                    "accept or reject the candidates that are like it",
                );
                continue;
            };
            if let Some(fault) = candidate.lint_errors(library, &self.view).first() {
                let hint = fault.hint.clone().unwrap_or("write the skill by hand".into());
                self.leave_out(chosen, &format!("it would not pass lint: {}", fault.message), &hint);
                continue;
            }
            let skill = candidate.definition.usable()?.clone();
            if let Some(bypass) = safety::bypasses(&skill, &views, library.tools()?).first() {
                self.hand_over(chosen, &bypass.owner.name, bypass.to_string());
                continue;
            }
            drafts.push((candidate, chosen, runs));
        }
        self.drop_thieves(&mut drafts, &live, &traffic)?;

        drafts.iter().filter_map(|(it, ..)| it.definition.skill.clone()).for_each(|skill| self.view.insert(skill));
        let router = Router::new(library, &self.view)?;
        for (candidate, _, runs) in drafts {
            let scenarios = draft::regression_set(candidate.definition.usable()?, runs, &self.view, &router);
            candidate.save(&scenarios, self.lock)?;
            self.report.candidates.push(candidate);
        }
        Ok(())
    }

    /// What a dropped one took may go to another, so this goes on until none takes any.
    fn drop_thieves(
        &mut self,
        drafts: &mut Vec<(Candidate, &Chosen, &Successes)>,
        live: &View,
        traffic: &Traffic,
    ) -> Result<()> {
        while traffic.messages().next().is_some() {
            let mut view = live.clone();
            drafts.iter().filter_map(|(it, ..)| it.definition.skill.clone()).for_each(|skill| view.insert(skill));
            let thefts = traffic.thefts(&Router::new(self.library, &view)?)?;
            let thieves: Vec<_> = drafts.extract_if(.., |(it, ..)| thefts.contains_key(&it.skill)).collect();
            if thieves.is_empty() {
                break;
            }
            for (candidate, chosen, _) in thieves {
                self.leave_out(
                    chosen,
                    &thefts[&candidate.skill].to_string(),
                    "write it by hand, with narrower triggers",
                );
            }
        }
        Ok(())
    }

    fn leave_out(&mut self, chosen: &Chosen, why: &str, hint: &str) {
        let tools: Vec<_> = chosen.flow.0.iter().map(|slot| self.survey.names.name(slot.tool)).collect();
        self.report.warnings.push(Error::new(format!("no new skill for {}: {why}", tools.join(" → "))).hint(hint));
    }

    /// The flow's runs count as the skill's own, towards its next version.
    fn hand_over(&mut self, chosen: &Chosen, owner: &str, why: String) {
        self.owners.extend(chosen.flow.paths().into_iter().map(|path| (path, owner.to_string())));
        self.leave_out(chosen, &why, &format!("these runs count towards the next version of {owner}"));
    }

    fn next_versions(&mut self, stable: &View) -> Result<()> {
        let (library, tools) = (self.library, self.library.tools()?);
        let mut runs = variant::empty_runs(stable, tools);
        if runs.is_empty() {
            return Ok(());
        }
        self.history.traces(|trace| {
            let adopter = self.survey.sequence(&trace).and_then(|sequence| self.owners.get(&sequence));
            if let Some(runs) = adopter.or(trace.skill.as_ref()).and_then(|name| runs.get_mut(name.as_str())) {
                runs.add(trace, tools);
            }
        })?;
        let in_order: BTreeMap<_, _> = runs.into_iter().collect();
        for proposal in in_order.into_values().filter_map(|runs| runs.next_version(library, &self.queue)) {
            match proposal {
                Ok((candidate, models)) => {
                    let scenarios = draft::flow_scenarios(candidate.definition.usable()?, models.iter(), stable);
                    candidate.save(&scenarios, self.lock)?;
                    self.report.candidates.push(candidate);
                }
                Err(why) => {
                    self.report.warnings.push(Error::new(why).hint("add the step by hand, if it belongs there"))
                }
            }
        }
        Ok(())
    }
}

/// The requests that no live skill takes, and the skill that takes most of them all, if one does.
fn sort_requests(requests: impl Iterator<Item = String>, router: &Router) -> Result<(Vec<String>, Option<String>)> {
    let requests: Vec<_> = requests.collect();
    let (total, mut free, mut takers) = (requests.len(), Vec::new(), BTreeMap::<String, usize>::new());
    for request in requests {
        match safety::taker(router, &request)? {
            Some(skill) => *takers.entry(skill).or_default() += 1,
            None => free.push(request),
        }
    }
    let most = takers.into_iter().max_by_key(|(_, taken)| *taken).map(|(skill, _)| skill);
    let is_taken = 2 * free.len() < total;
    Ok((free, most.filter(|_| is_taken)))
}
