//! Next versions for skills that fail too often, with one change each.

mod change;
mod contrast;
mod facts;
mod unused;

use std::collections::{BTreeMap, HashMap, HashSet};

use semver::Version;
use serde::Serialize;
use serde_json::Value;

use super::queue::{Candidate, Evidence, Queue};
use super::sample::{Sample, lightened};
use super::{rounded, scenarios, source_ids, version_of};
use crate::diff::{self, Level};
use crate::library::candidates::Files;
use crate::library::write::Lock;
use crate::library::{Library, View};
use crate::lint;
use crate::report::{Finding, Result};
use crate::skill::Skill;
use crate::trace::{History, Outcome, Tally, Trace};
pub(super) use change::Change;
use contrast::Support;

/// The runs held in memory: for one skill at most, and for all together.
const RUNS_A_SKILL: usize = 2000;
const RUNS_IN_ALL: usize = 30_000;
/// Enough for the look at unused reads.
const RUNS_A_HEALTHY_SKILL: usize = 20;
const FIXES_A_SKILL: usize = 3;

#[derive(Serialize)]
pub struct Report {
    /// Those that have traces.
    pub skills: Vec<Examined>,
}

#[derive(Serialize)]
pub struct Examined {
    pub skill: String,
    pub version: Version,
    pub runs: Tally,
    pub failing: bool,
    pub changes_tried: usize,
    /// Whether the counts support some change, new or not.
    pub explained: bool,
    /// The new ones.
    pub candidates: Vec<Candidate>,
    pub notes: Vec<String>,
}

struct Run {
    trace: Trace,
    /// By the tool that they came before.
    facts: HashMap<String, facts::Facts>,
}

/// Looks at the stable versions of these skills, or of all when none is named.
pub fn optimize(library: &Library, names: &[&str], history: &History, lock: &Lock) -> Result<Report> {
    let (queue, view, settings) = (Queue::read(library)?, library.stable(), &library.config.evolve);
    let skill_of = |trace: &Trace| {
        let skill = view.get(trace.skill.as_deref().filter(|name| names.is_empty() || names.contains(name))?)?;
        (version_of(library, trace)? == skill.version).then_some(skill.name.as_str())
    };
    let mut tallies = BTreeMap::<&str, Tally>::new();
    history.traces(|trace| {
        skill_of(&trace).into_iter().for_each(|it| tallies.entry(it).or_default().add(trace.outcome))
    })?;

    let is_failing = |tally: &Tally| tally.fails_more_than(settings.max_failure_rate);
    let share = (RUNS_IN_ALL / tallies.values().filter(|it| is_failing(it)).count().max(1)).clamp(100, RUNS_A_SKILL);
    let sample = |tally| Sample::new(if is_failing(tally) { share } else { RUNS_A_HEALTHY_SKILL });
    let mut samples: HashMap<_, _> = tallies.iter().map(|(&name, tally)| (name, sample(tally))).collect();
    history.traces(|trace| {
        if let Some(sample) =
            skill_of(&trace).and_then(|it| samples.get_mut(it)).filter(|_| trace.outcome != Outcome::Unknown)
        {
            sample.offer(|| lightened(trace));
        }
    })?;

    let callees: HashSet<_> = view.skills().iter().flat_map(|skill| skill.callees()).collect();
    let mut skills = Vec::new();
    for (skill, tally) in tallies.iter().filter_map(|(name, tally)| Some((view.get(name)?, tally))) {
        let (name, version, failing) = (skill.name.clone(), skill.version.clone(), is_failing(tally));
        let traces = samples.remove(name.as_str()).map(Sample::into_vec).unwrap_or_default();
        let runs: Vec<_> = traces.into_iter().map(|trace| Run::new(skill, trace)).collect();
        let mut examined = Examined {
            skill: name,
            version,
            runs: *tally,
            failing,
            changes_tried: 0,
            explained: false,
            candidates: vec![],
            notes: vec![],
        };
        if failing {
            Fixer { library, view: &view, queue: &queue, skill, lock }.propose(&runs, &mut examined)?;
        }
        // What a callee reads is handed to its callers.
        let unused =
            unused::reads(skill, &runs, library.tools()?).into_iter().filter(|_| !callees.contains(&*skill.name));
        let note = |step: &crate::skill::Step| {
            format!("{}: the result of {} is never used", skill.locate(&step.at), step.tool().unwrap_or_default())
        };
        examined.notes.extend(unused.map(note));
        skills.push(examined);
    }
    Ok(Report { skills })
}

impl Run {
    fn new(skill: &Skill, trace: Trace) -> Self {
        let tools = skill.all_steps().filter_map(|step| step.tool());
        Self {
            facts: tools.filter_map(|tool| Some((tool.into(), facts::before(tool, skill, &trace)?))).collect(),
            trace,
        }
    }
}

struct Fixer<'a> {
    library: &'a Library,
    view: &'a View,
    queue: &'a Queue,
    skill: &'a Skill,
    lock: &'a Lock,
}

impl Fixer<'_> {
    /// One fault shows in many changes at once. So the best is taken, the runs that it explains are set aside, and
    /// only what still stands out among the rest is proposed as well.
    fn propose(&self, runs: &[Run], examined: &mut Examined) -> Result<()> {
        let mut unexplained: Vec<_> = runs.iter().collect();
        let mut changes = contrast::changes(self.skill, &unexplained);
        changes.retain(|change| Support::of(change, &unexplained).is_a_test());
        examined.changes_tried = changes.len();
        let is_stale =
            |it: &&Candidate| it.skill == self.skill.name && it.base().is_some_and(|it| *it != self.skill.version);
        self.queue.candidates.iter().filter(is_stale).try_for_each(|it| Files::of(&it.definition).remove())?;

        for _ in 0..FIXES_A_SKILL {
            let supports = changes.iter().map(|change| (change, Support::of(change, &unexplained)));
            let Some((change, support)) = supports.min_by(|a, b| a.1.chance.total_cmp(&b.1.chance)) else { break };
            let p = support.chance * changes.len() as f64;
            if p >= self.library.config.evolve.fix_significance {
                break;
            }
            examined.explained = true;
            let follows =
                |run: &&&Run| run.trace.outcome == Outcome::Success && change.is_followed_by(run) == Some(true);
            let models: Vec<_> = unexplained.iter().filter(follows).take(50).map(|run| &run.trace).collect();
            let evidence = Evidence::Fix {
                base: self.skill.version.clone(),
                subject: change.subject(),
                change: change.to_string(),
                with: support.with,
                without: support.without,
                p: format!("{p:.1e}").parse().unwrap_or(p),
                tried: changes.len(),
            };
            let strays: Vec<_> = unexplained.extract_if(.., |run| change.is_followed_by(run) == Some(false)).collect();
            let failures = strays.iter().map(|run| &run.trace).filter(|trace| trace.outcome != Outcome::Success);
            match self.history_of(change).map_or_else(|| self.draft(change, &models, evidence, examined), Err) {
                Ok(mut draft) => {
                    draft.json["source_trace"] = source_ids(failures.clone()).into();
                    draft.json["confidence"] = support.with.interval().map(|[low, _]| rounded(low)).into();
                    examined.candidates.push(self.save(draft, &models, failures)?);
                }
                Err(why) => examined.notes.push(format!("the counts say to {change}, but {why}")),
            }
        }
        Ok(())
    }

    /// Why the change is not proposed a second time, if it has been before.
    fn history_of(&self, change: &Change) -> Option<String> {
        let is_same = |name: &str, evidence: &Evidence, any_base: bool| {
            matches!(evidence, Evidence::Fix { subject, base, .. }
                if name == self.skill.name && *subject == change.subject() && (any_base || *base == self.skill.version))
        };
        let waiting = self.queue.candidates.iter().find(|it| is_same(&it.skill, &it.evidence, false));
        let decided = self.queue.decisions.iter().find(|it| is_same(&it.skill, &it.evidence, !it.accepted));
        let decided = decided
            .map(|it| format!("that was {} as {}", if it.accepted { "accepted" } else { "rejected" }, it.version));
        waiting.map(|it| format!("that awaits review already, as {}", it.version)).or(decided)
    }

    fn draft(
        &self,
        change: &Change,
        models: &[&Trace],
        evidence: Evidence,
        examined: &Examined,
    ) -> Result<Draft, String> {
        let (library, skill) = (self.library, self.skill);
        let base = library.require(&skill.name, &skill.version).map_err(|error| error.message)?;
        let tools = library.tools().map_err(|error| error.message)?;
        let json = change.apply(skill, models, tools).filter(|_| base.bundle().is_none());
        let mut json = json.ok_or("that must be written by hand")?;
        json["auto_generated"] = true.into();

        // Above every number that the skill has had, so that the fix is its latest version once accepted.
        let proposed = self.queue.candidates.iter().chain(&examined.candidates).filter(|it| it.skill == skill.name);
        let known = library.highest_version(&skill.name).into_iter();
        let highest = known.chain(proposed.map(|it| &it.version)).max().unwrap_or(&skill.version);
        let mut numbered = |level: Level| {
            let version = diff::bumped(&skill.version, level).max(diff::bumped(highest, level.min(Level::Minor)));
            json.get_mut("version").into_iter().for_each(|written| *written = version.to_string().into());
            Candidate::from_json(library, &skill.name, &version, &json, evidence.clone())
        };
        let trial = numbered(Level::Patch);
        let old = lint::definition(library, base, self.view);
        let is_new = |found: &Finding| old.iter().all(|it| it.message != found.message);
        if let Some(fault) = trial.lint_errors(library, self.view).into_iter().find(is_new) {
            return Err(format!("that would not pass lint: {}", fault.message));
        }
        let changes = diff::changes(skill, trial.definition.usable().map_err(|error| error.message)?);
        let version = numbered(diff::required_bump(&changes).unwrap_or(Level::Patch)).version;
        Ok(Draft { json, version, evidence })
    }

    /// Its scenarios are two successes that did as it says, and a failure as it would now go.
    fn save<'t>(
        &self,
        draft: Draft,
        models: &[&'t Trace],
        failures: impl Iterator<Item = &'t Trace>,
    ) -> Result<Candidate> {
        let candidate =
            Candidate::from_json(self.library, &self.skill.name, &draft.version, &draft.json, draft.evidence);
        let (fixed, mut set) = (candidate.definition.usable()?, Vec::new());
        for (traces, wanted) in [(models.to_vec(), 2), (failures.take(50).collect(), 3)] {
            for trace in traces {
                set.extend(
                    (set.len() < wanted)
                        .then(|| scenarios::from_trace(fixed, trace, self.view, set.len() + 1))
                        .flatten(),
                );
            }
        }
        candidate.save(&set, self.lock).map(|()| candidate)
    }
}

struct Draft {
    json: Value,
    version: Version,
    evidence: Evidence,
}
