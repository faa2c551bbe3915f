//! Recurring successes, turned into candidate skills and into next versions of live ones.

mod dialogue;
mod draft;
mod flow;
mod job;
mod kinship;
mod loops;
mod naming;
mod profiles;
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
use crate::library::candidates::CandidateFiles;
use crate::library::tools::has_side_effects;
use crate::library::write::Lock;
use crate::library::{Library, View};
use crate::report::{Error, Result};
use crate::search::Router;
use crate::trace::{LogReader, Tally};
use flow::ChosenFlow;
use request::ActionWords;
use select::{Choice, Selector};
pub use shortfall::FlowShortfall;
use survey::{MiningSurvey, Successes};
use wording::Wording;

pub struct MineReport {
    pub traces: Tally,
    /// The new ones.
    pub candidates: Vec<Candidate>,
    /// The flows that met the settings, and that the queue had no room for.
    pub left_out: usize,
    /// The flows that came nearest to the settings.
    pub too_few: Vec<FlowShortfall>,
    pub warnings: Vec<Error>,
}

/// A new skill that is not saved yet, and what it was written from.
struct NewSkill<'a> {
    candidate: Candidate,
    chosen: &'a ChosenFlow,
    runs: &'a Successes,
}

struct Miner<'a> {
    library: &'a Library,
    history: &'a LogReader<'a>,
    lock: &'a Lock,
    queue: Queue,
    survey: MiningSurvey<'a>,
    /// The latest versions and the new skills that wait for review.
    view: View,
    /// The paths of chosen flows that do a skill's job, with that skill.
    owners: HashMap<Sequence, String>,
    report: MineReport,
}

pub fn mine<'a>(library: &'a Library, history: &'a LogReader<'a>, lock: &'a Lock) -> Result<MineReport> {
    let tools = library.tools()?;
    let settings = &library.config.evolve;
    let stable = library.stable();
    let mut queue = Queue::read(library)?;
    remove_outdated_variants(&mut queue, &stable)?;
    let mut view = library.latest();
    let waiting: Vec<_> = queue.candidates.iter().filter(|candidate| candidate.base().is_none()).collect();
    add_skills(&mut view, waiting.iter().copied());

    let mut survey = MiningSurvey::take(library, history)?;
    let groups = survey.groups()?;
    let taken = taken::paths(library, &view, &queue, &groups, &mut survey.names);
    let is_read = |tool| !has_side_effects(tools, survey.names.name(tool));
    let Choice { mut proven, mut unproven } =
        Selector::new(&groups, &survey.tallies, taken, &is_read, settings, survey.are_conversations()).choose();

    // A flow with a side effect that a skill already has would not become a new skill, however many runs it had.
    let has_a_skill = |tool| view.skills().iter().any(|skill| skill.step_calling(survey.names.name(tool)).is_some());
    unproven.retain(|chosen| !chosen.flow.tools().any(|tool| !is_read(tool) && has_a_skill(tool)));
    let too_few = shortfall::nearest(&unproven, &survey.names, settings);

    let room = settings.max_candidates.saturating_sub(waiting.len());
    let left_out = proven.len().saturating_sub(room);
    proven.truncate(room);

    let mut warnings = Vec::new();
    if tools.is_none() && !proven.is_empty() {
        let warning = Error::new("there is no tools.json, so every tool is taken to have side effects");
        warnings.push(warning.hint("mark the reads with `readOnlyHint`, and variants of a flow become one skill"));
    }
    let report = MineReport { traces: survey.outcomes, candidates: Vec::new(), left_out, too_few, warnings };

    let mut miner = Miner { library, history, lock, queue, survey, view, owners: HashMap::new(), report };
    if !proven.is_empty() {
        miner.new_skills(&proven)?;
    }
    miner.next_versions(&stable)?;
    Ok(miner.report)
}

/// A variant is out of date once the version that it adds to is no longer the stable one.
fn remove_outdated_variants(queue: &mut Queue, stable: &View) -> Result<()> {
    let is_outdated = |candidate: &mut Candidate| {
        let Evidence::Variant { base, .. } = &candidate.evidence else { return false };
        stable.get(&candidate.skill).is_none_or(|skill| skill.version != *base)
    };
    for candidate in queue.candidates.extract_if(.., is_outdated) {
        CandidateFiles::of(&candidate.definition).remove()?;
    }
    Ok(())
}

fn add_skills<'c>(view: &mut View, candidates: impl Iterator<Item = &'c Candidate>) {
    for skill in candidates.filter_map(|candidate| candidate.definition.skill.clone()) {
        view.insert(skill);
    }
}

impl Miner<'_> {
    fn new_skills(&mut self, flows: &[ChosenFlow]) -> Result<()> {
        let live = self.library.stable();
        let successes = self.survey.successes(flows)?;
        let traffic = Traffic::of(self.library, &live, self.history)?;
        let mut drafts = self.draft_skills(flows, &successes, &live, &traffic)?;
        self.drop_thieves(&mut drafts, &live, &traffic)?;

        add_skills(&mut self.view, drafts.iter().map(|draft| &draft.candidate));
        let router = Router::new(self.library, &self.view)?;
        for NewSkill { candidate, runs, .. } in drafts {
            let scenarios = draft::regression_set(candidate.definition.usable()?, runs, &self.view, &router);
            candidate.save(&scenarios, self.lock)?;
            self.report.candidates.push(candidate);
        }
        Ok(())
    }

    /// A flow that cannot become a skill gets a warning instead.
    fn draft_skills<'c>(
        &mut self,
        flows: &'c [ChosenFlow],
        successes: &'c [Successes],
        live: &View,
        traffic: &Traffic,
    ) -> Result<Vec<NewSkill<'c>>> {
        let library = self.library;
        let views = safety::views(library);
        let router = Router::new(library, live)?;
        let effects = self.known_side_effects()?;
        let mut wording = Wording::new(library, &self.view, traffic, std::mem::take(&mut self.survey.background));

        let mut drafts = Vec::new();
        for (chosen, runs) in flows.iter().zip(successes) {
            let words = ActionWords::of(&chosen.flow.tool_names(&self.survey.names), &effects);
            let requests = runs.iter().filter_map(|(_, trace)| request::of(trace, &words)).collect();
            let requests = match route_requests(requests, &router)? {
                Routing::Free(requests) => requests,
                Routing::TakenBy(owner) => {
                    self.hand_over(chosen, &owner, format!("its requests go to {owner}"));
                    continue;
                }
            };

            let candidate = draft::new_skill(library, chosen, runs, requests, &self.survey.names, &mut wording)?;
            let Some(candidate) = candidate else {
                let hint = "accept or reject the candidates that are like it";
                self.leave_out(chosen, "every name for it is taken", hint);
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
            drafts.push(NewSkill { candidate, chosen, runs });
        }
        Ok(drafts)
    }

    /// The tools in the log that have side effects. With no catalogue, none is known to.
    fn known_side_effects(&self) -> Result<Vec<String>> {
        let Some(catalogue) = self.library.tools()? else { return Ok(Vec::new()) };
        let called: BTreeSet<_> = self.survey.background.iter().flat_map(|run| &run.tools).collect();
        Ok(called.into_iter().filter(|tool| has_side_effects(Some(catalogue), tool)).cloned().collect())
    }

    /// Drops the drafts that would take messages from live skills. Once one is dropped, another draft may take
    /// the same messages, so this repeats until none does.
    fn drop_thieves(&mut self, drafts: &mut Vec<NewSkill>, live: &View, traffic: &Traffic) -> Result<()> {
        if traffic.messages().next().is_none() {
            return Ok(());
        }
        loop {
            let mut view = live.clone();
            add_skills(&mut view, drafts.iter().map(|draft| &draft.candidate));
            let thefts = traffic.thefts(&Router::new(self.library, &view)?)?;
            let thieves: Vec<_> = drafts.extract_if(.., |draft| thefts.contains_key(&draft.candidate.skill)).collect();
            if thieves.is_empty() {
                return Ok(());
            }
            for thief in thieves {
                let why = thefts[&thief.candidate.skill].to_string();
                self.leave_out(thief.chosen, &why, "write it by hand, with narrower triggers");
            }
        }
    }

    fn leave_out(&mut self, chosen: &ChosenFlow, why: &str, hint: &str) {
        let tools = chosen.flow.tool_names(&self.survey.names).join(" → ");
        self.report.warnings.push(Error::new(format!("no new skill for {tools}: {why}")).hint(hint));
    }

    /// Counts the flow's runs as the owner's, towards its next version.
    fn hand_over(&mut self, chosen: &ChosenFlow, owner: &str, why: String) {
        self.owners.extend(chosen.flow.paths().into_iter().map(|path| (path, owner.to_string())));
        self.leave_out(chosen, &why, &format!("these runs count towards the next version of {owner}"));
    }

    fn next_versions(&mut self, stable: &View) -> Result<()> {
        let tools = self.library.tools()?;
        let mut runs_by_skill = variant::empty_runs(stable, tools);
        if runs_by_skill.is_empty() {
            return Ok(());
        }
        self.history.traces(|trace| {
            let owner = self.survey.sequence(&trace).and_then(|sequence| self.owners.get(&sequence));
            if let Some(name) = owner.or(trace.skill.as_ref())
                && let Some(runs) = runs_by_skill.get_mut(name.as_str())
            {
                runs.add(trace, tools);
            }
        })?;

        let in_order: BTreeMap<_, _> = runs_by_skill.into_iter().collect();
        for runs in in_order.into_values() {
            match runs.next_version(self.library, &self.queue) {
                Ok(Some((candidate, models))) => {
                    let scenarios = draft::flow_scenarios(candidate.definition.usable()?, models.iter(), stable);
                    candidate.save(&scenarios, self.lock)?;
                    self.report.candidates.push(candidate);
                }
                Ok(None) => {}
                Err(why) => {
                    self.report.warnings.push(Error::new(why).hint("add the step by hand, if it belongs there"));
                }
            }
        }
        Ok(())
    }
}

/// Where the router sends a flow's requests today.
enum Routing {
    /// Live skills take more than half of them, and this skill takes the most.
    TakenBy(String),
    /// The requests that no live skill takes.
    Free(Vec<String>),
}

fn route_requests(requests: Vec<String>, router: &Router) -> Result<Routing> {
    let total = requests.len();
    let mut free = Vec::new();
    let mut takers = BTreeMap::<String, usize>::new();
    for request in requests {
        match safety::taker(router, &request)? {
            Some(skill) => *takers.entry(skill).or_default() += 1,
            None => free.push(request),
        }
    }
    Ok(match takers.into_iter().max_by_key(|(_, taken)| *taken) {
        Some((skill, _)) if 2 * free.len() < total => Routing::TakenBy(skill),
        _ => Routing::Free(free),
    })
}
