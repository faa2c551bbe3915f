//! What a skill's history says about the way back.

use jiff::Timestamp;
use semver::Version;

use crate::library::{ReleaseEvent, Releases};

/// A part of a skill's entry that a release set, and that a rollback can undo.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ReleaseSlot {
    Stable,
    Canary,
    Retirement,
}

impl ReleaseSlot {
    /// The slot that holds a live version.
    pub fn of(releases: &Releases, live: &Version) -> Self {
        if releases.stable.as_ref() == Some(live) { Self::Stable } else { Self::Canary }
    }
}

/// Where in the history the slot got its present value. A state written by hand may not say.
fn position_of_cause(releases: &Releases, slot: ReleaseSlot) -> Option<usize> {
    let last = |action: &str, version: &Version| {
        releases.history.iter().rposition(|event| event.action == action && event.version.as_ref() == Some(version))
    };
    match slot {
        ReleaseSlot::Stable => last(ReleaseEvent::PROMOTE, releases.stable.as_ref()?),
        ReleaseSlot::Canary => last(ReleaseEvent::CANARY, &releases.canary.as_ref()?.version),
        ReleaseSlot::Retirement if releases.retired => {
            releases.history.iter().rposition(|event| event.action == ReleaseEvent::RETIRE)
        }
        ReleaseSlot::Retirement => None,
    }
}

/// The event that gave the slot its present value.
pub(super) fn cause(releases: &Releases, slot: ReleaseSlot) -> Option<&ReleaseEvent> {
    position_of_cause(releases, slot).map(|position| &releases.history[position])
}

pub(super) fn released_at(releases: &Releases, slot: ReleaseSlot) -> Option<Timestamp> {
    cause(releases, slot)?.at.as_ref()?.parse().ok()
}

/// The slot that was set last. Nothing for a skill that is neither live nor retired.
pub(super) fn last_in_force(releases: &Releases) -> Option<ReleaseSlot> {
    if releases.retired {
        return Some(ReleaseSlot::Retirement);
    }
    if releases.canary.is_none() {
        return releases.stable.is_some().then_some(ReleaseSlot::Stable);
    }
    match (position_of_cause(releases, ReleaseSlot::Stable), position_of_cause(releases, ReleaseSlot::Canary)) {
        (Some(stable), Some(canary)) if stable > canary => Some(ReleaseSlot::Stable),
        // Where the history is silent, the canary is taken to be the newer.
        _ => Some(ReleaseSlot::Canary),
    }
}

/// The versions that were stable before the present one and are not withdrawn, the most recent first.
pub(super) fn way_back(releases: &Releases) -> Vec<&Version> {
    let events = match (position_of_cause(releases, ReleaseSlot::Stable), &releases.stable) {
        (Some(promotion), _) => &releases.history[..=promotion],
        // The stable version was set by hand, so no event is known to come before it.
        (None, Some(_)) => &[],
        (None, None) => &releases.history[..],
    };
    let mut versions = Vec::new();
    for event in events.iter().rev() {
        if event.action == ReleaseEvent::PROMOTE || event.action == ReleaseEvent::RETIRE {
            versions.extend(&event.version);
            versions.extend(&event.previous);
        }
    }
    // A state written by hand may list hashes and no history.
    if let Some(stable) = &releases.stable {
        let lower = releases.released.keys().rev().filter(|version| *version < stable);
        versions.extend(lower.filter(|version| !releases.had(ReleaseEvent::CANARY, version)));
    }
    versions.retain(|version| !releases.withdrawn.contains(version) && !releases.live().any(|live| live == *version));
    versions
}

/// The version that was stable just before the release in this slot. Nothing if the skill was not live then.
pub(super) fn before_release(releases: &Releases, slot: ReleaseSlot) -> Option<Version> {
    if slot == ReleaseSlot::Stable && cause(releases, slot).is_none_or(|promotion| promotion.previous.is_none()) {
        return None;
    }
    way_back(releases).first().copied().cloned()
}

/// Whether the release in this slot brought the skill back from retirement.
pub(super) fn ended_retirement(releases: &Releases, slot: ReleaseSlot) -> bool {
    if slot == ReleaseSlot::Retirement {
        return false;
    }
    let Some(position) = position_of_cause(releases, slot) else { return false };
    for event in releases.history[..=position].iter().rev() {
        if event.action == ReleaseEvent::RETIRE {
            return true;
        }
        // The skill had a stable version then.
        if event.previous.is_some() {
            return false;
        }
    }
    false
}
