//! What cannot work after a rollback. It runs once the rollback is saved, so it can neither delay nor stop one.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;

use super::history::{ReleaseSlot, released_at};
use crate::conflicts::{self, Conflict};
use crate::library::config::Profile;
use crate::library::{Definition, Library, State, View};
use crate::lint;
use crate::release::Move;
use crate::replay::{Replay, ScenarioStatus, Suite};
use crate::report::phrase::{count, list, quote, shorten};
use crate::report::{Error, Finding, Result, Severity};
use crate::search::Router;
use crate::skill::Skill;

const SCENARIOS_SHOWN: usize = 5;
const WAY_OUT: &str = "go further back with `skillbook rollback --to`, or release a fix";

/// The settings can turn a lint rule off, so the faults of these rules are looked for directly.
const RULES_CHECKED_DIRECTLY: [&str; 3] = ["edited-release", "unmet-requirement", "unknown-tool"];

/// What some sessions got before the rollback, and what they get now.
struct SessionGroup {
    /// Opens a message. Empty for the sessions that get the stable versions.
    setting: String,
    before: View,
    after: View,
}

struct Aftermath<'a> {
    library: &'a Library,
    old: &'a State,
    new: &'a State,
    moves: &'a [Move],
    warnings: Vec<Error>,
    /// So that a fault that several groups share is told once.
    told: HashSet<String>,
}

/// `library` holds the state after the rollback, and `old` is the one before it.
pub fn warnings(library: &Library, old: &State, moves: &[Move]) -> Vec<Error> {
    let Some(new) = &library.state else { return Vec::new() };
    if moves.is_empty() {
        return Vec::new();
    }
    let mut aftermath = Aftermath { library, old, new, moves, warnings: Vec::new(), told: HashSet::new() };
    let suite = Suite::load(library, &[]);
    aftermath.unreadable_checks(&suite);
    aftermath.pins();
    aftermath.stranded_callers();
    for group in aftermath.groups() {
        aftermath.restored_skills(&group);
        aftermath.broken_callers(&group);
        if let Err(error) = aftermath.conflicts_and_scenarios(&group, &suite) {
            aftermath.warn("", explained("conflicts and scenarios were not checked", error));
        }
    }
    aftermath.warnings
}

fn explained(what: &str, error: Error) -> Error {
    Error { message: format!("{what}: {}", error.message), ..error }
}

fn error_of(finding: Finding) -> Error {
    let message = format!("{} [{}]", finding.message, finding.rule);
    Error::new(message).at(finding.location)
}

impl<'a> Aftermath<'a> {
    fn warn(&mut self, setting: &str, warning: Error) {
        if self.told.insert(warning.to_string()) {
            self.warnings.push(Error { message: format!("{setting}{}", warning.message), ..warning });
        }
    }

    fn has_moved(&self, name: &str) -> bool {
        self.moves.iter().any(|moved| moved.skill == name)
    }

    fn groups(&self) -> Vec<SessionGroup> {
        let library = self.library;
        let [before, after] = [self.old, self.new].map(|state| library.stable_in(state));
        let mut groups = vec![SessionGroup { setting: String::new(), before, after }];
        let mut add = |setting: String, [before, after]: [View; 2]| {
            if !groups.iter().any(|known| known.after.same_as(&after)) {
                groups.push(SessionGroup { setting, before, after });
            }
        };
        add("with the running canaries, ".into(), [self.old, self.new].map(|state| library.canaries_in(state)));
        for (name, profile) in &library.config.profiles {
            let setting = format!("with the pins of the profile {}, ", quote(name));
            add(setting, [self.old, self.new].map(|state| self.pinned_view(state, profile)));
        }
        groups
    }

    fn pinned_view(&self, state: &State, profile: &Profile) -> View {
        let mut view = self.library.stable_in(state);
        for typed in &profile.skills {
            let Ok((name, Some(pin))) = self.library.target(typed) else { continue };
            let Some(releases) = state.skills.get(name) else { continue };
            let holds = releases.was_released(&pin) && !releases.withdrawn.contains(&pin) && !releases.retired;
            if holds && let Some(definition) = self.library.definition(name, &pin) {
                view.swap_in(definition);
            }
        }
        view
    }

    fn unreadable_checks(&mut self, suite: &Suite) {
        if let Err(error) = self.library.tools() {
            self.warn("", explained("the tools were not checked", error));
        }
        if let Some(first) = suite.errors.first() {
            let what = format!("not every scenario was run, because of {}", count(suite.errors.len(), "error"));
            self.warn("", explained(&what, first.clone()));
        }
    }

    fn pins(&mut self) {
        let library = self.library;
        for (profile_name, profile) in &library.config.profiles {
            for typed in &profile.skills {
                let Ok((name, pin)) = library.target(typed) else { continue };
                let Some(moved) = self.moves.iter().find(|moved| moved.skill == name) else { continue };
                let is_withdrawn =
                    |pin| library.releases(name).is_some_and(|releases| releases.withdrawn.contains(pin));
                let fault = match (&pin, &moved.to) {
                    (_, None) => format!("lists {name}, which has no stable version now"),
                    (Some(pin), Some(_)) if is_withdrawn(pin) => {
                        format!("pins {name}@{pin}, which is withdrawn, so the pin is ignored")
                    }
                    (Some(pin), Some(to)) if pin != to => format!("pins {name}@{pin}, so its agents do not get {to}"),
                    (_, Some(_)) => continue,
                };
                let warning = Error::new(format!("the profile {} {fault}", quote(profile_name)));
                self.warn("", warning.hint("change the profile in the library's settings"));
            }
        }
    }

    fn stranded_callers(&mut self) {
        for moved in self.moves {
            let skill = &moved.skill;
            let Some(was) = self.old.skills.get(skill) else { continue };
            if was.stable.is_none() || was.stable == moved.to {
                continue;
            }
            let stranded = self.callers_stranded_by(moved, released_at(was, ReleaseSlot::Stable));
            if !stranded.is_empty() {
                let message = format!("the version of {skill} that was withdrawn is called by {}", list(stranded));
                let hint = "run `skillbook replay`, and roll the callers back too if they fail";
                self.warn("", Error::new(message).hint(hint));
            }
        }
    }

    /// The labels of the live callers that may never have run with the version that they get now.
    fn callers_stranded_by(&self, moved: &Move, withdrawn_released_at: Option<Timestamp>) -> Vec<String> {
        let mut stranded = Vec::new();
        for (name, releases) in &self.new.skills {
            for version in releases.live() {
                let Some(definition) = self.library.definition(name, version) else { continue };
                let Some(caller) = &definition.skill else { continue };
                if !caller.callees().any(|callee| callee == moved.skill) {
                    continue;
                }
                // A caller released before the withdrawn version has already run with the restored one.
                let is_older = match (released_at(releases, ReleaseSlot::of(releases, version)), withdrawn_released_at)
                {
                    (Some(caller), Some(withdrawn)) => caller < withdrawn,
                    _ => false,
                };
                if moved.to.is_none() || !(is_older || self.has_moved(name)) {
                    stranded.push(caller.label());
                }
            }
        }
        stranded
    }

    /// Each version that was returned to, and every skill that it runs.
    fn restored_skills(&mut self, group: &SessionGroup) {
        for moved in self.moves {
            let Some(version) = &moved.to else { continue };
            let what = format!("{}@{version} may not work", moved.skill);
            let Some(restored) = self.library.definition(&moved.skill, version) else {
                self.warn("", explained(&what, self.library.gone(&moved.skill, version)));
                continue;
            };
            let mut seen = HashSet::from([moved.skill.as_str()]);
            let mut pending = vec![restored];
            while let Some(definition) = pending.pop() {
                for fault in self.faults_of(definition, &group.after) {
                    let hint = fault.hint.clone().unwrap_or(WAY_OUT.into());
                    self.warn(&group.setting, explained(&what, fault).hint(hint));
                }
                let callees = definition.skill.iter().flat_map(|skill| skill.callees());
                let unseen = callees.filter(|callee| seen.insert(callee));
                pending.extend(unseen.filter_map(|callee| self.definition_of(group.after.find(callee)?)));
            }
        }
    }

    fn definition_of(&self, skill: &Skill) -> Option<&'a Definition> {
        self.library.definition(&skill.name, &skill.version)
    }

    fn faults_of(&self, definition: &Definition, view: &View) -> Vec<Error> {
        let mut faults = Vec::from_iter(self.library.confirm_unedited(definition).err());
        let Some(skill) = &definition.skill else { return faults };
        let mut missing_callees = Vec::new();
        for step in skill.all_steps() {
            let Some(callee) = step.callee().filter(|callee| view.get(callee).is_none()) else { continue };
            let is_gap = view.gaps.iter().any(|gap| gap.name == callee);
            let (why, hint) = if is_gap {
                ("cannot be read", "restore its file from git".into())
            } else {
                ("is not live", format!("bring it back with `skillbook rollback {callee}` or `skillbook promote`"))
            };
            let at = skill.locate(&step.at.key("skill"));
            missing_callees.push(at.to_string());
            faults.push(Error::new(format!("{} calls {callee}, which {why}", skill.label())).hint(hint).at(at));
        }
        faults.extend(self.tool_faults(definition, skill));
        for finding in lint::definition(self.library, definition, view) {
            let is_told = RULES_CHECKED_DIRECTLY.contains(&finding.rule)
                || missing_callees.contains(&finding.location.to_string());
            if finding.severity == Severity::Error && !is_told {
                faults.push(error_of(finding));
            }
        }
        faults
    }

    fn tool_faults(&self, definition: &Definition, skill: &Skill) -> Vec<Error> {
        let Ok(Some(tools)) = self.library.tools() else { return Vec::new() };
        let mut faults = Vec::new();
        for (_, why) in tools.unmet(skill) {
            faults.push(Error::new(why).at(definition.location()));
        }
        let called: BTreeSet<_> = skill.all_steps().filter_map(|step| step.tool()).collect();
        for tool in called {
            if !tools.by_name.contains_key(tool) && !skill.required_tools.contains_key(tool) {
                let message = format!("{} calls {}, which tools.json does not list", skill.label(), quote(tool));
                faults.push(Error::new(message).at(definition.location()));
            }
        }
        faults
    }

    /// What lint finds in a caller now and did not before, such as an input that the older callee needs.
    fn broken_callers(&mut self, group: &SessionGroup) {
        for caller in group.after.skills() {
            if self.has_moved(&caller.name) || !caller.callees().any(|callee| self.has_moved(callee)) {
                continue;
            }
            let Some(definition) = self.definition_of(caller) else { continue };
            let before = lint::definition(self.library, definition, &group.before);
            for finding in lint::definition(self.library, definition, &group.after) {
                if finding.severity >= Severity::Warning && !before.iter().any(|old| old.message == finding.message) {
                    let warning = explained(&format!("the caller {} may not work", caller.label()), error_of(finding));
                    self.warn(&group.setting, warning.hint("roll it back too, or release a fix"));
                }
            }
        }
    }

    fn conflicts_and_scenarios(&mut self, group: &SessionGroup, suite: &Suite) -> Result<()> {
        let old_router = Router::new(self.library, &group.before)?;
        let router = Router::new(self.library, &group.after)?;
        self.failing_scenarios(group, suite, &old_router, &router);
        self.new_conflicts(group, &old_router, &router)
    }

    fn failing_scenarios(&mut self, group: &SessionGroup, suite: &Suite, old_router: &Router, router: &Router) {
        let SessionGroup { setting, before, after } = group;
        let old_replay = Replay::new(before, old_router);
        let report = Replay::new(after, router).run_all(&suite.scenarios, || {});
        let mut failures = Vec::new();
        for verdict in report.with_status(ScenarioStatus::Failed) {
            let is_own = verdict.scenario.skill().or(verdict.skill).is_some_and(|name| self.has_moved(name));
            if is_own || old_replay.run(verdict.scenario).status != ScenarioStatus::Failed {
                let why = verdict.failures.first().map_or("", |failure| &failure.message);
                failures.push(format!("the scenario {} fails: {}", quote(verdict.id), shorten(why, 300)));
            }
        }
        let hint = "`skillbook replay` shows each failure";
        for failure in failures.iter().take(SCENARIOS_SHOWN) {
            self.warn(setting, Error::new(failure).hint(hint));
        }
        if failures.len() > SCENARIOS_SHOWN {
            self.warn(setting, Error::new(format!("{} scenarios fail in all", failures.len())).hint(hint));
        }
    }

    fn new_conflicts(&mut self, group: &SessionGroup, old_router: &Router, router: &Router) -> Result<()> {
        let SessionGroup { setting, before, after } = group;
        let errors = |view, router| -> Result<Vec<Conflict>> {
            let all = conflicts::find(self.library, view, router)?;
            Ok(all.into_iter().filter(|conflict| conflict.severity == Severity::Error).collect())
        };
        let mut new = errors(after, router)?;
        if !new.is_empty() {
            let old: HashSet<_> = errors(before, old_router)?.iter().map(Conflict::identity).collect();
            new.retain(|conflict| !old.contains(&conflict.identity()));
        }
        for conflict in new {
            let warning = explained("there is a conflict now", error_of(conflict.finding()));
            self.warn(setting, warning.hint("`skillbook conflicts` explains it"));
        }
        Ok(())
    }
}
