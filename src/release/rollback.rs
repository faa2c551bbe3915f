//! The way back. It is for emergencies: it asks only that the versions it returns to are intact.

use std::collections::BTreeMap;

use semver::Version;

use super::Move;
use crate::library::{Event, Library, Releases, State};
use crate::report::phrase::{self, quote};
use crate::report::{Error, Result};

pub struct Rollback {
    pub state: State,
    pub moves: Vec<Move>,
    pub warnings: Vec<Error>,
}

/// A part of a skill's entry that a release set, and that a rollback can undo.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Slot {
    Stable,
    Canary,
    Retirement,
}

struct Undo<'a> {
    library: &'a Library,
    state: State,
    stamp: &'a Event,
    moves: BTreeMap<String, Move>,
    warnings: Vec<Error>,
}

/// Undoes the skill's last release in force, or that of `bad`; with `to`, as many as it takes to get there.
pub fn roll_back(
    library: &Library,
    name: &str,
    bad: Option<&Version>,
    to: Option<&Version>,
    stamp: &Event,
) -> Result<Rollback> {
    let state = library.require_state()?;
    let never_released = |what: String| {
        Error::new(format!("{} was never released", quote(&what))).hint("`skillbook list` shows what is live")
    };
    let releases = state.skills.get(name).ok_or_else(|| never_released(name.into()))?;
    let mut undo = Undo { library, state: state.clone(), stamp, moves: BTreeMap::new(), warnings: Vec::new() };
    match (bad, to) {
        (Some(bad), _) if !releases.was_released(bad) => return Err(never_released(format!("{name}@{bad}"))),
        (Some(bad), _) if !releases.live().any(|live| live == bad) => {}
        (Some(bad), Some(to)) if bad == to => {
            return Err(Error::new(format!("{bad} is both the bad version and the target")).hint("leave out --to"));
        }
        (_, Some(to)) => undo.all_after(name, to)?,
        (Some(bad), None) => {
            undo.release(name, if releases.stable.as_ref() == Some(bad) { Slot::Stable } else { Slot::Canary }, None)?;
        }
        (None, None) => {
            let not_live = || Error::new(format!("{} is not live, so there is nothing to undo", quote(name)));
            undo.release(name, last_in_force(releases).ok_or_else(not_live)?, None)?;
        }
    }
    let Undo { state: mut new_state, moves, mut warnings, .. } = undo;
    for (moved, releases) in &mut new_state.skills {
        if releases.stable != state.skills.get(moved).and_then(|old| old.stable.clone()) {
            let way_out = if moved == name { ", or name another version with --to" } else { "" };
            confirm_intact(library, moved, releases)
                .map_err(|error| error.hint(format!("restore it from git{way_out}")))?;
        }
    }
    warnings.extend(stranded_callers(library, state, &new_state, &moves));
    Ok(Rollback { state: new_state, moves: moves.into_values().collect(), warnings })
}

impl Undo<'_> {
    fn all_after(&mut self, name: &str, target: &Version) -> Result<()> {
        let releases = &self.state.skills[name];
        let predates_record = releases.predates_record(target);
        if releases.withdrawn.contains(target) || !(releases.was_released(target) || predates_record) {
            let message = format!("{} is a draft or was withdrawn", quote(&format!("{name}@{target}")));
            return Err(Error::new(message).hint("only `skillbook promote` makes such a version live"));
        }
        if releases.canary.as_ref().is_some_and(|canary| canary.version == *target) {
            return Err(Error::new(format!("{target} is the canary")).hint("`skillbook promote` makes it stable"));
        }
        if !(predates_record || releases.stable.iter().chain(way_back(releases)).any(|it| it == target)) {
            let message = format!("{} was never stable", quote(&format!("{name}@{target}")));
            return Err(Error::new(message).hint("only `skillbook promote` makes such a version live"));
        }
        if releases.canary.is_some() {
            self.release(name, Slot::Canary, None)?;
        }
        while self.state.skills[name].stable.as_ref() != Some(target) {
            let releases = &self.state.skills[name];
            let slot = if releases.retired { Slot::Retirement } else { Slot::Stable };
            let on_the_way = way_back(releases).find(|version| *version >= target);
            self.release(name, slot, Some(on_the_way.unwrap_or(target).clone()))?;
        }
        Ok(())
    }

    /// Undoes one release: in this skill, and in those released with it where it is still in force.
    fn release(&mut self, name: &str, slot: Slot, target: Option<Version>) -> Result<()> {
        let releases = &self.state.skills[name];
        let key = cause(releases, slot).and_then(|(_, event)| event.release.clone());
        let has_fixed_return = key.is_some() || ended_retirement(releases, slot);
        let target = match (target, way_back(releases).next()) {
            (Some(target), _) => Some(target),
            _ if has_fixed_return || slot == Slot::Canary => before_release(releases, slot),
            (None, Some(earlier)) => Some(earlier.clone()),
            (None, None) => return Err(nothing_earlier(self.library, name, releases)),
        };
        let mut undone = vec![(name.to_string(), slot, target)];
        for (other, releases) in self.state.skills.iter().filter(|(other, _)| key.is_some() && *other != name) {
            let shares_key = |slot: &Slot| cause(releases, *slot).is_some_and(|(_, event)| event.release == key);
            if let Some(slot) = [Slot::Canary, Slot::Stable, Slot::Retirement].into_iter().find(shares_key) {
                undone.push((other.clone(), slot, before_release(releases, slot)));
            } else if releases.history.iter().any(|event| {
                event.release == key && event.version.as_ref().is_some_and(|it| !releases.withdrawn.contains(it))
            }) {
                let message = format!("{other} was released with {name} but has changed since, so it stays as it is");
                self.warnings.push(Error::new(message).hint("run `skillbook replay` to see whether they still fit"));
            }
        }
        let was_first_release = |(name, slot, target): &(String, Slot, Option<Version>)| {
            *slot == Slot::Stable && target.is_none() && !ended_retirement(&self.state.skills[name], *slot)
        };
        if undone.iter().all(was_first_release) {
            return Err(nothing_earlier(self.library, name, releases));
        }
        undone.into_iter().for_each(|(name, slot, target)| self.reset(name, slot, target));
        Ok(())
    }

    fn reset(&mut self, name: String, slot: Slot, target: Option<Version>) {
        let releases = self.state.skills.entry(name.clone()).or_default();
        let retired = target.is_none() && ended_retirement(releases, slot);
        let left = match slot {
            Slot::Canary => releases.canary.take().map(|canary| canary.version),
            Slot::Stable | Slot::Retirement => std::mem::replace(&mut releases.stable, target),
        };
        releases.retired = retired && releases.live().next().is_none();
        releases.withdrawn.extend(left.clone());
        let (version, previous) = (left.clone(), releases.stable.clone());
        releases.history.push(Event { action: Event::ROLLBACK.into(), version, previous, ..self.stamp.clone() });
        let moved = self.moves.entry(name.clone()).or_insert(Move { skill: name, from: left, to: None });
        moved.to = releases.stable.clone();
    }
}

/// The event that gave the slot its present value, and its place in the history.
fn cause(releases: &Releases, slot: Slot) -> Option<(usize, &Event)> {
    let (action, version) = match slot {
        Slot::Stable => (Event::PROMOTE, Some(releases.stable.as_ref()?)),
        Slot::Canary => (Event::CANARY, Some(&releases.canary.as_ref()?.version)),
        Slot::Retirement => (releases.retired.then_some(Event::RETIRE)?, None),
    };
    let mut events = releases.history.iter().enumerate();
    events.rfind(|(_, event)| event.action == action && (version.is_none() || event.version.as_ref() == version))
}

/// Where the history is silent, a canary is taken to be newer than the stable version.
fn last_in_force(releases: &Releases) -> Option<Slot> {
    let position = |slot| cause(releases, slot).map(|(position, _)| position);
    match (&releases.stable, &releases.canary) {
        _ if releases.retired => Some(Slot::Retirement),
        (Some(_), Some(_)) if position(Slot::Canary).is_some_and(|at| position(Slot::Stable) > Some(at)) => {
            Some(Slot::Stable)
        }
        (_, Some(_)) => Some(Slot::Canary),
        (stable, None) => stable.as_ref().map(|_| Slot::Stable),
    }
}

/// The versions that were stable before the present one and are not withdrawn, the most recent first.
fn way_back(releases: &Releases) -> impl Iterator<Item = &Version> {
    let end =
        cause(releases, Slot::Stable).map_or(if releases.stable.is_some() { 0 } else { usize::MAX }, |(at, _)| at + 1);
    let events = releases.history.iter().take(end).rev();
    let releases_and_retirements =
        events.filter(|event| [Event::PROMOTE, Event::RETIRE].contains(&event.action.as_str()));
    let recorded = releases_and_retirements.flat_map(|event| event.version.iter().chain(&event.previous));
    // A state written by hand may list hashes and no history.
    let hashed = releases
        .released
        .keys()
        .rev()
        .filter(move |version| Some(*version) < releases.stable.as_ref() && !releases.had(Event::CANARY, version));
    recorded
        .chain(hashed)
        .filter(|version| !releases.withdrawn.contains(version) && !releases.live().any(|live| live == *version))
}

/// Where a skill goes when a release is undone, if one that was not live before it may not be live after.
fn before_release(releases: &Releases, slot: Slot) -> Option<Version> {
    let was_live = slot != Slot::Stable || cause(releases, slot).is_some_and(|(_, event)| event.previous.is_some());
    way_back(releases).next().filter(|_| was_live).cloned()
}

/// Whether the release in this slot brought the skill back from retirement.
fn ended_retirement(releases: &Releases, slot: Slot) -> bool {
    let Some((at, _)) = cause(releases, slot).filter(|_| slot != Slot::Retirement) else { return false };
    let last = releases.history[..=at].iter().rfind(|event| event.action == Event::RETIRE || event.previous.is_some());
    last.is_some_and(|event| event.action == Event::RETIRE)
}

fn nothing_earlier(library: &Library, name: &str, releases: &Releases) -> Error {
    let unrecorded = library.versions_of(name).iter().rfind(|it| releases.predates_record(&it.version));
    let older = unrecorded.map(|it| format!("; to use an older file that has no record, add --to {}", it.version));
    let hint = match releases.retired {
        true => format!("`skillbook promote {name}@VERSION` makes it live"),
        false => format!("to take it out of service, run `skillbook retire {name}`{}", older.unwrap_or_default()),
    };
    Error::new(format!("{} has no earlier release to return to", quote(name))).hint(hint)
}

fn confirm_intact(library: &Library, name: &str, releases: &mut Releases) -> Result<()> {
    let Some(version) = releases.stable.clone() else { return Ok(()) };
    let hash = library.require(name, &version).and_then(|definition| library.confirm_unedited(definition));
    let explain =
        |error: Error| Error { message: format!("cannot return to {name}@{version}: {}", error.message), ..error };
    releases.released.insert(version.clone(), hash.map_err(explain)?);
    Ok(())
}

/// A caller released before the withdrawn version has already run with what it gets now. Any other has not.
fn stranded_callers(library: &Library, old: &State, new: &State, moves: &BTreeMap<String, Move>) -> Vec<Error> {
    let released_at = |state: &State, name: &str, slot| cause(state.skills.get(name)?, slot)?.1.at.clone();
    let live = new.skills.iter().flat_map(|(name, releases)| {
        let slot = |version| if releases.stable.as_ref() == Some(version) { Slot::Stable } else { Slot::Canary };
        releases.live().filter_map(move |it| Some((library.definition(name, it)?.skill.as_ref()?, slot(it))))
    });
    let live: Vec<_> = live.collect();
    let changed = moves
        .values()
        .filter(|moved| old.skills.get(&moved.skill).is_some_and(|it| it.stable.is_some() && it.stable != moved.to));
    let warn = |Move { skill, to, .. }: &Move| {
        let callers = live.iter().filter(|(caller, _)| caller.callees().any(|callee| callee == skill));
        let withdrawn_at = released_at(old, skill, Slot::Stable);
        let is_older = |name: &str, slot| released_at(new, name, slot).is_some_and(|at| Some(at) < withdrawn_at);
        let stranded = callers.filter(|(caller, slot)| {
            to.is_none() || !(is_older(&caller.name, *slot) || moves.contains_key(&caller.name))
        });
        let stranded = Some(phrase::list(stranded.map(|(it, _)| it.label()))).filter(|list| !list.is_empty())?;
        let message = format!("the version of {skill} that was withdrawn is called by {stranded}");
        Some(Error::new(message).hint("run `skillbook replay`, and roll the callers back too if they fail"))
    };
    changed.filter_map(warn).collect()
}
