//! Takes the changes that one skill's runs bear out, and puts each in the queue as a next version.

use semver::Version;
use serde_json::Value;

use super::change::Change;
use super::support::Support;
use super::{Examined, Run, Shortfall, contrast, habit};
use crate::diff::{self, Level};
use crate::evolve::queue::{Candidate, Evidence, Queue};
use crate::evolve::{rounded, scenarios, source_ids};
use crate::library::candidates::Files;
use crate::library::write::Lock;
use crate::library::{Library, View};
use crate::lint;
use crate::report::{Finding, Result};
use crate::skill::Skill;
use crate::trace::{Outcome, Trace};

const FIXES_A_SKILL: usize = 3;

pub struct Fixer<'a> {
    pub library: &'a Library,
    pub view: &'a View,
    pub queue: &'a Queue,
    pub skill: &'a Skill,
    pub lock: &'a Lock,
}

impl Fixer<'_> {
    pub fn propose(&self, runs: &[Run], examined: &mut Examined) -> Result<()> {
        let is_stale =
            |it: &&Candidate| it.skill == self.skill.name && it.base().is_some_and(|it| *it != self.skill.version);
        self.queue.candidates.iter().filter(is_stale).try_for_each(|it| Files::of(&it.definition).remove())?;

        let runs: Vec<_> = runs.iter().collect();
        self.propose_from(contrast::changes(self.skill, &runs), &runs, examined)?;
        // A fault that failures point to is the better lead, and may be the same one.
        if !examined.explained {
            self.propose_from(habit::changes(self.skill, &runs, self.view, self.library.tools()?), &runs, examined)?;
        }
        if examined.explained {
            examined.shortfall = None;
        }
        Ok(())
    }

    /// One fault shows in many changes at once. So the best is taken, the runs that it explains are set aside, and
    /// only what still stands out among the rest is proposed as well.
    fn propose_from(&self, mut changes: Vec<Change>, runs: &[&Run], examined: &mut Examined) -> Result<()> {
        let mut unexplained = runs.to_vec();
        changes.retain(|change| Support::of(change, runs).is_a_test());
        let (tried, significance) = (changes.len(), self.library.config.evolve.fix_significance);
        examined.changes_tried += tried;
        for _ in 0..FIXES_A_SKILL {
            let supports = changes.iter().map(|change| Support::of(change, &unexplained)).map(|it| (it, it.chance()));
            let Some((best, (support, chance))) = supports.enumerate().min_by(|a, b| a.1.1.total_cmp(&b.1.1)) else {
                break;
            };
            let (change, p) = (&changes.remove(best), chance * tried as f64);
            if p >= significance {
                if let Some(growth) = support.growth_needed(significance / tried as f64) {
                    let more = ((growth - 1.0) * runs.len() as f64).ceil() as u64;
                    if examined.shortfall.as_ref().is_none_or(|other| more < other.runs) {
                        // The best of many contrasts on few runs is mostly chance, and not worth naming.
                        let change = change.is_habit().then(|| change.to_string());
                        examined.shortfall = Some(Shortfall { runs: more, change });
                    }
                }
                break;
            }
            examined.explained = true;
            let mut followers: Vec<_> =
                unexplained.iter().filter(|run| change.is_followed_by(run) == Some(true)).collect();
            if followers.iter().any(|run| run.trace.outcome == Outcome::Success) {
                followers.retain(|run| run.trace.outcome == Outcome::Success);
            }
            // Those that broke no rule come first, since the first become its scenarios.
            followers.sort_by_key(|run| !run.denied.is_empty());
            let models: Vec<_> = followers.into_iter().take(50).map(|run| &run.trace).collect();
            let evidence = Evidence::Fix {
                base: self.skill.version.clone(),
                subject: change.subject(),
                change: change.to_string(),
                with: support.with,
                without: support.without,
                p: format!("{p:.1e}").parse().unwrap_or(p),
                tried,
                habit: change.is_habit(),
            };
            let strays: Vec<_> = unexplained.extract_if(.., |run| change.is_followed_by(run) == Some(false)).collect();
            let failures = strays.iter().map(|run| &run.trace).filter(|trace| trace.outcome != Outcome::Success);
            match self.history_of(change).map_or_else(|| self.draft(change, &models, evidence, examined), Err) {
                Ok(mut draft) => {
                    draft.json["source_trace"] =
                        source_ids(failures.clone().chain(models.iter().copied().filter(|_| change.is_habit()))).into();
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
