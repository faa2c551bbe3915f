//! Undoing releases. This is for emergencies, so no fault in the library stops it. `aftermath` reports faults later.

pub mod aftermath;
mod history;

use std::collections::BTreeMap;

use semver::Version;

use super::Move;
use crate::library::{Library, ReleaseEvent, Releases, State};
use crate::report::phrase::quote;
use crate::report::{Error, Result};
use history::{ReleaseSlot, before_release, cause, ended_retirement, last_in_force, way_back};

pub struct Rollback {
    pub state: State,
    pub moves: Vec<Move>,
    pub warnings: Vec<Error>,
}

/// A rollback under way.
struct Undo<'a> {
    library: &'a Library,
    state: State,
    stamp: &'a ReleaseEvent,
    moves: BTreeMap<String, Move>,
    warnings: Vec<Error>,
}

/// One skill's part in undoing a release.
struct Reset {
    name: String,
    slot: ReleaseSlot,
    /// The stable version afterwards.
    target: Option<Version>,
}

/// Undoes the release of `bad`, or else the skill's last release in force. With `to`, undoes as many releases as it
/// takes to reach that version.
pub fn roll_back(
    library: &Library,
    name: &str,
    bad: Option<&Version>,
    to: Option<&Version>,
    stamp: &ReleaseEvent,
) -> Result<Rollback> {
    let state = library.require_state()?;
    let releases = state.skills.get(name).ok_or_else(|| never_released(name))?;
    let mut undo = Undo { library, state: state.clone(), stamp, moves: BTreeMap::new(), warnings: Vec::new() };
    match (bad, to) {
        (Some(bad), _) if !releases.was_released(bad) => return Err(never_released(&format!("{name}@{bad}"))),
        // It is undone already.
        (Some(bad), _) if !releases.live().any(|live| live == bad) => {}
        (Some(bad), Some(to)) if bad == to => {
            return Err(Error::new(format!("{bad} is both the bad version and the target")).hint("leave out --to"));
        }
        (_, Some(to)) => undo.all_after(name, to)?,
        (Some(bad), None) => undo.release(name, ReleaseSlot::of(releases, bad), None)?,
        (None, None) => match last_in_force(releases) {
            Some(slot) => undo.release(name, slot, None)?,
            None => return Err(Error::new(format!("{} is not live, so there is nothing to undo", quote(name)))),
        },
    }
    undo.record_missing_hashes();
    Ok(Rollback { state: undo.state, moves: undo.moves.into_values().collect(), warnings: undo.warnings })
}

impl Undo<'_> {
    fn all_after(&mut self, name: &str, target: &Version) -> Result<()> {
        self.require_once_stable(name, target)?;
        if self.state.skills[name].canary.is_some() {
            self.release(name, ReleaseSlot::Canary, None)?;
        }
        while self.state.skills[name].stable.as_ref() != Some(target) {
            let releases = &self.state.skills[name];
            let slot = if releases.retired { ReleaseSlot::Retirement } else { ReleaseSlot::Stable };
            let next = way_back(releases).into_iter().find(|version| *version >= target).unwrap_or(target);
            self.release(name, slot, Some(next.clone()))?;
        }
        Ok(())
    }

    /// A target that was never stable would go live without passing the gate.
    fn require_once_stable(&self, name: &str, target: &Version) -> Result<()> {
        let releases = &self.state.skills[name];
        let refuse = |why: &str| {
            let message = format!("{} {why}", quote(&format!("{name}@{target}")));
            Err(Error::new(message).hint("only `skillbook promote` makes such a version live"))
        };
        let predates_record = releases.predates_record(target);
        if releases.withdrawn.contains(target) || !(releases.was_released(target) || predates_record) {
            return refuse("is a draft or was withdrawn");
        }
        if releases.canary.as_ref().is_some_and(|canary| canary.version == *target) {
            return Err(Error::new(format!("{target} is the canary")).hint("`skillbook promote` makes it stable"));
        }
        if releases.stable.as_ref() == Some(target) || way_back(releases).contains(&target) {
            return Ok(());
        }
        if !predates_record {
            return refuse("was never stable");
        }
        // With neither a record nor a file, the version is a typo.
        self.library.require(name, target).map(drop)
    }

    /// Undoes one release: in this skill, and in those released with it where it is still in force.
    fn release(&mut self, name: &str, slot: ReleaseSlot, target: Option<Version>) -> Result<()> {
        let releases = &self.state.skills[name];
        let shared_key = cause(releases, slot).and_then(|event| event.release.clone());
        let may_leave_service = shared_key.is_some() || slot == ReleaseSlot::Canary || ended_retirement(releases, slot);
        let target = match target {
            Some(target) => Some(target),
            None if may_leave_service => before_release(releases, slot),
            None => match way_back(releases).first() {
                Some(&earlier) => Some(earlier.clone()),
                None => return Err(self.nothing_earlier(name)),
            },
        };
        let mut resets = vec![Reset { name: name.into(), slot, target }];
        if let Some(key) = shared_key {
            resets.extend(self.companions(name, &key));
        }
        if resets.iter().all(|reset| self.undoes_a_first_release(reset)) {
            return Err(self.nothing_earlier(name));
        }
        for reset in resets {
            self.apply(reset);
        }
        Ok(())
    }

    /// The other skills in which the release with this key is still in force. Warns of those that have moved on.
    fn companions(&mut self, name: &str, key: &str) -> Vec<Reset> {
        let is_in_release = |event: &ReleaseEvent| event.release.as_deref() == Some(key);
        let mut resets = Vec::new();
        for (other, releases) in self.state.skills.iter().filter(|(other, _)| *other != name) {
            let mut slots = [ReleaseSlot::Canary, ReleaseSlot::Stable, ReleaseSlot::Retirement].into_iter();
            if let Some(slot) = slots.find(|slot| cause(releases, *slot).is_some_and(is_in_release)) {
                resets.push(Reset { name: other.clone(), slot, target: before_release(releases, slot) });
                continue;
            }
            let events = releases.history.iter().filter(|event| is_in_release(event));
            if events.flat_map(|event| &event.version).any(|version| !releases.withdrawn.contains(version)) {
                let message = format!("{other} was released with {name} but has changed since, so it stays as it is");
                self.warnings.push(Error::new(message).hint("run `skillbook replay` to see whether they still fit"));
            }
        }
        resets
    }

    fn undoes_a_first_release(&self, reset: &Reset) -> bool {
        let releases = &self.state.skills[&reset.name];
        reset.slot == ReleaseSlot::Stable && reset.target.is_none() && !ended_retirement(releases, reset.slot)
    }

    fn apply(&mut self, Reset { name, slot, target }: Reset) {
        let releases = self.state.skills.entry(name.clone()).or_default();
        let retires_again = target.is_none() && ended_retirement(releases, slot);
        let withdrawn = match slot {
            ReleaseSlot::Canary => releases.canary.take().map(|canary| canary.version),
            ReleaseSlot::Stable | ReleaseSlot::Retirement => std::mem::replace(&mut releases.stable, target),
        };
        releases.retired = retires_again && releases.live().next().is_none();
        releases.withdrawn.extend(withdrawn.clone());
        releases.history.push(ReleaseEvent {
            action: ReleaseEvent::ROLLBACK.into(),
            version: withdrawn.clone(),
            previous: releases.stable.clone(),
            ..self.stamp.clone()
        });
        let moved = self.moves.entry(name.clone()).or_insert(Move { skill: name, from: withdrawn, to: None });
        moved.to = releases.stable.clone();
    }

    /// A version from before the record gets its hash now. A recorded hash stays, so that an edit still shows.
    fn record_missing_hashes(&mut self) {
        for Move { skill, to, .. } in self.moves.values() {
            let (Some(version), Some(releases)) = (to, self.state.skills.get_mut(skill)) else { continue };
            let Some(definition) = self.library.definition(skill, version) else { continue };
            if let Ok(hash) = self.library.confirm_unedited(definition) {
                releases.released.entry(version.clone()).or_insert(hash);
            }
        }
    }

    fn nothing_earlier(&self, name: &str) -> Error {
        let releases: &Releases = &self.state.skills[name];
        let error = Error::new(format!("{} has no earlier release to return to", quote(name)));
        if releases.retired {
            return error.hint(format!("`skillbook promote {name}@VERSION` makes it live"));
        }
        let mut hint = format!("to take it out of service, run `skillbook retire {name}`");
        if let Some(older) = self.library.versions_of(name).iter().rfind(|file| releases.predates_record(&file.version))
        {
            hint += &format!("; to use an older file that has no record, add --to {}", older.version);
        }
        error.hint(hint)
    }
}

fn never_released(what: &str) -> Error {
    Error::new(format!("{} was never released", quote(what))).hint("`skillbook list` shows what is live")
}
