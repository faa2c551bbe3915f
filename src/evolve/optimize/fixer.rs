//! Takes the changes that one skill's runs bear out, and puts each in the queue as a next version.

use semver::Version;
use serde_json::Value;

use super::change::ProposedChange;
use super::run::SampledRun;
use super::support::ChangeSupport;
use super::{Examined, FixShortfall, contrast, habit};
use crate::diff::{self, Level};
use crate::evolve::queue::{Candidate, Evidence, Queue};
use crate::evolve::{rounded, scenarios, source_ids};
use crate::library::candidates::CandidateFiles;
use crate::library::write::Lock;
use crate::library::{Library, View};
use crate::lint;
use crate::report::{Finding, Result};
use crate::skill::Skill;
use crate::trace::{Trace, TraceOutcome};

const FIXES_A_SKILL: usize = 3;
/// How many runs a fix is written from.
const MODELS: usize = 50;
/// How many failures are tried as a scenario.
const FAILURES_TRIED: usize = 50;
const SCENARIOS: usize = 3;
/// Failures make up the rest.
const SCENARIOS_FROM_MODELS: usize = 2;

pub struct Fixer<'a> {
    pub library: &'a Library,
    pub view: &'a View,
    pub queue: &'a Queue,
    pub skill: &'a Skill,
    pub lock: &'a Lock,
}

impl Fixer<'_> {
    pub fn propose(&self, runs: &[SampledRun], examined: &mut Examined) -> Result<()> {
        self.remove_outdated_candidates()?;

        let runs: Vec<_> = runs.iter().collect();
        self.propose_from(contrast::changes(self.skill, &runs), &runs, examined)?;
        // A contrast with failures is a better lead than a habit, and both may point to the same fault.
        if !examined.explained {
            self.propose_from(habit::changes(self.skill, &runs, self.view, self.library.tools()?), &runs, examined)?;
        }
        if examined.explained {
            examined.shortfall = None;
        }
        Ok(())
    }

    /// A candidate is out of date once the version that it changes is no longer the stable one.
    fn remove_outdated_candidates(&self) -> Result<()> {
        for candidate in &self.queue.candidates {
            if candidate.skill == self.skill.name && candidate.base().is_some_and(|base| *base != self.skill.version) {
                CandidateFiles::of(&candidate.definition).remove()?;
            }
        }
        Ok(())
    }

    /// One fault shows in many changes at once. So the best is taken, the runs that it explains are set aside, and
    /// only what still stands out among the rest is proposed as well.
    fn propose_from(
        &self,
        mut changes: Vec<ProposedChange>,
        runs: &[&SampledRun],
        examined: &mut Examined,
    ) -> Result<()> {
        let significance = self.library.config.evolve.fix_significance;
        changes.retain(|change| ChangeSupport::of(change, runs).is_a_test());
        let tried = changes.len();
        examined.changes_tried += tried;

        let mut unexplained = runs.to_vec();
        for _ in 0..FIXES_A_SKILL {
            let Some(lead) = Lead::take_best(&mut changes, &unexplained, tried) else { break };
            if lead.p >= significance {
                lead.note_shortfall(significance, runs.len(), examined);
                break;
            }
            examined.explained = true;
            let models = models_of(&lead.change, &unexplained);
            let strays = unexplained.extract_if(.., |run| lead.change.is_followed_by(run) == Some(false));
            let failures: Vec<_> =
                strays.map(|run| &run.trace).filter(|trace| trace.outcome != TraceOutcome::Success).collect();
            self.propose_lead(&lead, &models, &failures, examined)?;
        }
        Ok(())
    }

    /// Queues the change, or notes why it cannot be. `failures` are those that did not do as it says.
    fn propose_lead(&self, lead: &Lead, models: &[&Trace], failures: &[&Trace], examined: &mut Examined) -> Result<()> {
        let change = &lead.change;
        let drafted = match self.why_not_again(change) {
            Some(why) => Err(why),
            None => self.draft(change, models, lead.evidence(&self.skill.version), examined),
        };
        match drafted {
            Ok(mut draft) => {
                // The case for a habit rests on the runs that kept it.
                let cited_models = if change.is_habit() { models } else { &[] };
                draft.json["source_trace"] = source_ids(failures.iter().chain(cited_models).copied()).into();
                draft.json["confidence"] = lead.support.with.interval().map(|[low, _]| rounded(low)).into();
                examined.candidates.push(self.save(draft, models, failures)?);
            }
            Err(why) => examined.notes.push(format!("the counts say to {change}, but {why}")),
        }
        Ok(())
    }

    /// Why the change is not proposed a second time, if it has been before.
    fn why_not_again(&self, change: &ProposedChange) -> Option<String> {
        let is_same = |name: &str, evidence: &Evidence, any_base: bool| {
            let Evidence::Fix { subject, base, .. } = evidence else { return false };
            name == self.skill.name && *subject == change.subject() && (any_base || *base == self.skill.version)
        };
        let mut candidates = self.queue.candidates.iter();
        if let Some(waiting) = candidates.find(|candidate| is_same(&candidate.skill, &candidate.evidence, false)) {
            return Some(format!("that awaits review already, as {}", waiting.version));
        }
        // A rejection holds for every version of the skill.
        let mut decisions = self.queue.decisions.iter();
        let decision = decisions.find(|decision| is_same(&decision.skill, &decision.evidence, !decision.accepted))?;
        let verdict = if decision.accepted { "accepted" } else { "rejected" };
        Some(format!("that was {verdict} as {}", decision.version))
    }

    fn draft(
        &self,
        change: &ProposedChange,
        models: &[&Trace],
        evidence: Evidence,
        examined: &Examined,
    ) -> Result<DraftFix, String> {
        let Self { library, skill, .. } = *self;
        let base = library.require(&skill.name, &skill.version).map_err(|error| error.message)?;
        let tools = library.tools().map_err(|error| error.message)?;
        let json = if base.bundle().is_none() { change.apply(skill, models, tools) } else { None };
        let mut json = json.ok_or("that must be written by hand")?;
        json["auto_generated"] = true.into();

        // Above every number that the skill has had, so that the fix is its latest version once accepted.
        let highest = self.queue.highest_version(library, skill, &examined.candidates);
        let mut numbered = |level: Level| {
            let version = diff::bumped_past(&skill.version, level, highest);
            if let Some(written) = json.get_mut("version") {
                *written = version.to_string().into();
            }
            Candidate::from_json(library, &skill.name, &version, &json, evidence.clone())
        };

        // The right bump is known only from a diff, which needs a candidate with some number.
        let trial = numbered(Level::Patch);
        let old_findings = lint::definition(library, base, self.view);
        let is_new = |found: &Finding| old_findings.iter().all(|old| old.message != found.message);
        if let Some(fault) = trial.lint_errors(library, self.view).into_iter().find(is_new) {
            return Err(format!("that would not pass lint: {}", fault.message));
        }
        let changes = diff::changes(skill, trial.definition.usable().map_err(|error| error.message)?);
        let version = numbered(diff::required_bump(&changes).unwrap_or(Level::Patch)).version;
        Ok(DraftFix { json, version, evidence })
    }

    /// Its scenarios are two successes that did as it says, and a failure as it would now go.
    fn save(&self, draft: DraftFix, models: &[&Trace], failures: &[&Trace]) -> Result<Candidate> {
        let candidate =
            Candidate::from_json(self.library, &self.skill.name, &draft.version, &draft.json, draft.evidence);
        let fixed = candidate.definition.usable()?;
        let mut set = Vec::new();
        self.add_scenarios(&mut set, SCENARIOS_FROM_MODELS, fixed, models);
        self.add_scenarios(&mut set, SCENARIOS, fixed, &failures[..failures.len().min(FAILURES_TRIED)]);
        candidate.save(&set, self.lock)?;
        Ok(candidate)
    }

    /// Adds to the set until it has the wanted size, or the traces run out.
    fn add_scenarios(&self, set: &mut Vec<Value>, wanted: usize, fixed: &Skill, traces: &[&Trace]) {
        for trace in traces {
            if set.len() >= wanted {
                break;
            }
            if let Some(scenario) = scenarios::from_trace(fixed, trace, self.view, set.len() + 1) {
                set.push(scenario);
            }
        }
    }
}

struct DraftFix {
    json: Value,
    version: Version,
    evidence: Evidence,
}

/// The change that the runs speak for most strongly.
struct Lead<'a> {
    change: ProposedChange<'a>,
    support: ChangeSupport,
    /// How many changes it was the best of, at the start.
    tried: usize,
    /// Already multiplied by `tried`.
    p: f64,
}

impl<'a> Lead<'a> {
    fn take_best(changes: &mut Vec<ProposedChange<'a>>, runs: &[&SampledRun], tried: usize) -> Option<Self> {
        let scored = changes.iter().enumerate().map(|(position, change)| {
            let support = ChangeSupport::of(change, runs);
            (support.chance(), position, support)
        });
        let (chance, position, support) = scored.min_by(|(a, ..), (b, ..)| a.total_cmp(b))?;
        Some(Self { change: changes.remove(position), support, tried, p: chance * tried as f64 })
    }

    /// Records how many more runs would bear it out, unless another lead needs no more than that.
    fn note_shortfall(&self, significance: f64, runs: usize, examined: &mut Examined) {
        let Some(growth) = self.support.growth_needed(significance / self.tried as f64) else { return };
        let more = ((growth - 1.0) * runs as f64).ceil() as u64;
        if examined.shortfall.as_ref().is_none_or(|other| more < other.runs) {
            // The best of many contrasts on few runs is mostly chance, and not worth naming.
            let change = self.change.is_habit().then(|| self.change.to_string());
            examined.shortfall = Some(FixShortfall { runs: more, change });
        }
    }

    fn evidence(&self, base: &Version) -> Evidence {
        Evidence::Fix {
            base: base.clone(),
            subject: self.change.subject(),
            change: self.change.to_string(),
            with: self.support.with,
            without: self.support.without,
            // Rounded to two significant digits.
            p: format!("{:.1e}", self.p).parse().unwrap_or(self.p),
            tried: self.tried,
            habit: self.change.is_habit(),
        }
    }
}

/// The runs that did as the change says. If any of them succeeded, only the successes.
fn models_of<'r>(change: &ProposedChange, runs: &[&'r SampledRun]) -> Vec<&'r Trace> {
    let mut followers: Vec<_> = runs.iter().copied().filter(|run| change.is_followed_by(run) == Some(true)).collect();
    if followers.iter().any(|run| run.trace.outcome == TraceOutcome::Success) {
        followers.retain(|run| run.trace.outcome == TraceOutcome::Success);
    }
    // Those that broke no rule come first, since the first become its scenarios.
    followers.sort_by_key(|run| !run.denied.is_empty());
    followers.into_iter().take(MODELS).map(|run| &run.trace).collect()
}
