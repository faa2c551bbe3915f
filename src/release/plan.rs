//! One release: which versions go live, which skills leave, and the state that results.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use super::Move;
use crate::library::{Canary, Definition, Library, ReleaseEvent, Releases, State, View, hash};
use crate::report::phrase::{self, quote};
use crate::report::{Error, Result};
use crate::skill::Skill;

/// How much of a hash names a release.
const KEY_DIGITS: usize = 12;

#[derive(Debug)]
pub struct Plan<'a> {
    pub promotions: Vec<&'a Definition>,
    pub retirements: BTreeSet<&'a str>,
    /// The percent of sessions, when the promotions are canaries.
    pub canary: Option<u8>,
    library: &'a Library,
    state: &'a State,
}

impl<'a> Plan<'a> {
    /// From `NAME[@VERSION]` and `NAME` as typed.
    pub fn new(library: &'a Library, promote: &[String], retire: &[String], canary: Option<u8>) -> Result<Self> {
        let state = library.require_state()?;
        let retirements: BTreeSet<_> = retire.iter().map(|typed| library.name_of(typed)).collect::<Result<_>>()?;
        let mut promotions = BTreeMap::new();
        for typed in promote {
            let definition = match library.target(typed)? {
                (name, Some(version)) => library.require(name, &version)?,
                (name, None) => the_one_waiting(library, name)?,
            };
            let name = definition.name.as_str();
            let earlier = promotions.insert(name, definition);
            if retirements.contains(name) || earlier.is_some_and(|earlier| earlier.version != definition.version) {
                return Err(Error::new(format!("{} is named twice", quote(name))).hint("name each skill once"));
            }
            if canary.is_some()
                && library.releases(name).is_some_and(|releases| releases.stable.as_ref() == Some(&definition.version))
            {
                let message = format!("{} is stable, so it cannot be a canary", quote(&definition.label()));
                return Err(Error::new(message).hint("name a draft; `skillbook list` shows them"));
            }
        }

        // Canaries that passed the gate together were only ever tried together, so they move together.
        let keys: BTreeSet<_> =
            promotions.values().filter_map(|definition| as_canary(library, definition)?.release.as_ref()).collect();
        for (name, releases) in state.skills.iter().filter(|(name, _)| !retirements.contains(name.as_str())) {
            if let Some(Canary { version, release: Some(key), .. }) = &releases.canary
                && keys.contains(key)
                && !promotions.contains_key(name.as_str())
            {
                promotions.insert(name, library.require(name, version)?);
            }
        }
        Ok(Self { promotions: promotions.into_values().collect(), retirements, canary, library, state })
    }

    pub fn promotes(&self, name: &str) -> bool {
        self.promotions.iter().any(|definition| definition.name == name)
    }

    /// Whether this very version is among the promotions.
    pub fn releases(&self, skill: &Skill) -> bool {
        self.promotions.iter().any(|definition| definition.name == skill.name && definition.version == skill.version)
    }

    /// The stable files with the release made on top, whatever the loader would serve for them.
    pub fn view(&self) -> View {
        let mut view = self.library.stable();
        for definition in &self.promotions {
            view.swap_in(definition);
        }
        for name in &self.retirements {
            view.remove(name);
        }
        view
    }

    /// Leaves out what is already as asked.
    pub fn moves(&self) -> Vec<Move> {
        let promoted = self.promotions.iter().map(|definition| (definition.name.as_str(), Some(&definition.version)));
        let retired = self.retirements.iter().map(|&name| (name, None));
        let mut moves = Vec::new();
        for (name, to) in promoted.chain(retired) {
            let releases = self.state.skills.get(name);
            if !releases.is_some_and(|releases| self.is_done(releases, to)) {
                let from = releases.and_then(|releases| releases.stable.clone());
                moves.push(Move { skill: name.into(), from, to: to.cloned() });
            }
        }
        moves
    }

    /// Whether a skill is already as the plan asks. `to` is missing for a retirement.
    fn is_done(&self, releases: &Releases, to: Option<&Version>) -> bool {
        let Some(to) = to else { return releases.retired };
        match self.canary {
            Some(percent) => {
                releases.canary.as_ref().is_some_and(|canary| canary.version == *to && canary.percent == percent)
            }
            None => releases.stable.as_ref() == Some(to),
        }
    }

    /// The state after the release. `stamp` says who, when and why.
    pub fn apply(&self, stamp: &ReleaseEvent) -> Result<State> {
        let mut state = self.state.clone();
        let moves = self.moves();
        let key = self.key(&moves);
        let stamp = ReleaseEvent { release: (moves.len() > 1).then(|| key.clone()), ..stamp.clone() };
        for Move { skill, from, to } in moves {
            let releases = state.skills.entry(skill.clone()).or_default();
            // A version made live by hand has no hash yet, and a rollback will want to know that it is intact.
            for version in releases.live().cloned().collect::<Vec<_>>() {
                if let Some(hash) = self.library.definition(&skill, &version).and_then(|live| live.hash().ok()) {
                    releases.released.entry(version).or_insert(hash);
                }
            }
            let (action, version) = match to {
                Some(version) => {
                    self.promote(self.library.require(&skill, &version)?, releases, &key)?;
                    let action = if self.canary.is_some() { ReleaseEvent::CANARY } else { ReleaseEvent::PROMOTE };
                    (action, Some(version))
                }
                None => {
                    releases.stable = None;
                    releases.canary = None;
                    releases.retired = true;
                    (ReleaseEvent::RETIRE, from.clone())
                }
            };
            let previous = if action == ReleaseEvent::PROMOTE { from } else { None };
            releases.history.push(ReleaseEvent {
                action: action.into(),
                version,
                previous,
                percent: self.canary,
                ..stamp.clone()
            });
        }
        Ok(state)
    }

    fn promote(&self, definition: &Definition, releases: &mut Releases, key: &str) -> Result<()> {
        // Not even --force releases what cannot be read, or gives a released version a second meaning.
        let version = definition.version.clone();
        releases.released.insert(version.clone(), self.library.confirm_unedited(definition)?);
        releases.withdrawn.remove(&version);
        releases.retired = false;
        match self.canary {
            Some(percent) => {
                let other = releases.canary.take().map(|canary| canary.other).unwrap_or_default();
                releases.canary = Some(Canary { version, percent, release: Some(key.into()), other });
            }
            None => {
                // A hotfix below the canary leaves it running; a release at or above it ends it.
                releases.canary.take_if(|canary| canary.version <= version);
                releases.stable = Some(version);
            }
        }
        Ok(())
    }

    /// Names the release. A running canary keeps its name, which decides the sessions that are in it.
    fn key(&self, moves: &[Move]) -> String {
        let running = self
            .promotions
            .iter()
            .find_map(|definition| Some(as_canary(self.library, definition)?.key(&definition.name)));
        if self.canary.is_some()
            && let Some(running) = running
        {
            return running;
        }
        let labels = moves.iter().map(|moved| format!("{}@{}", moved.skill, phrase::list(&moved.to)));
        hash::of_bytes(phrase::list(labels).as_bytes()).trim_start_matches("sha256:")[..KEY_DIGITS].into()
    }
}

/// The running canary, if it is this version.
fn as_canary<'a>(library: &'a Library, definition: &Definition) -> Option<&'a Canary> {
    library.releases(&definition.name)?.canary.as_ref().filter(|canary| canary.version == definition.version)
}

fn the_one_waiting<'a>(library: &'a Library, name: &str) -> Result<&'a Definition> {
    let mut waiting: Vec<_> = library.waiting(name).collect();
    waiting.dedup_by_key(|definition| &definition.version);
    let releases = library.releases(name);
    let retired_at = releases.and_then(Releases::retired_version);
    match (&waiting[..], retired_at) {
        ([only], _) => Ok(only),
        ([], Some(version)) => library.require(name, version),
        ([], None) => {
            let hint = match releases.and_then(|releases| releases.withdrawn.last()) {
                Some(version) => format!("a withdrawn version must be named, as in {name}@{version}"),
                None if library.layout.is_in_place() => "its folder is as released: edit it, and commit".into(),
                None => format!("start one with `skillbook new {name} --from`"),
            };
            Err(Error::new(format!("{} has no version waiting", quote(name))).hint(hint))
        }
        (several, _) => Err(Error::new(format!("{} has several versions waiting", quote(name)))
            .hint(format!("name one of {}", phrase::list(several.iter().map(|definition| definition.label()))))),
    }
}
