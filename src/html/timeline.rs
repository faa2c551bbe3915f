//! A skill's history as the stretches of time for which each version was live.

use semver::Version;

use crate::library::{ReleaseEvent, Releases};
use crate::trace::{Timestamp, time};

#[derive(Debug, PartialEq)]
pub struct Stretch<'a> {
    pub version: &'a Version,
    /// The share of sessions, for a canary.
    pub percent: Option<u8>,
    pub from: Timestamp,
    /// Missing while it lasts.
    pub until: Option<Timestamp>,
}

/// An event that has no time cannot be placed, and is passed over.
pub fn stretches(releases: &Releases) -> Vec<Stretch<'_>> {
    let mut ended = Vec::new();
    let mut stable: Option<Stretch> = None;
    let mut canary: Option<Stretch> = None;
    for event in &releases.history {
        let Some(at) = time::of_event(event) else { continue };
        let begin = |version, percent| Stretch { version, percent, from: at, until: None };
        let version = event.version.as_ref();
        let is_of_canary = canary.as_ref().is_some_and(|running| Some(running.version) == version);
        let mut ending = Vec::new();
        match event.action.as_str() {
            ReleaseEvent::PROMOTE => {
                ending.extend(stable.take());
                ending.extend(canary.take_if(|running| Some(running.version) <= version));
                stable = version.map(|version| begin(version, None));
            }
            ReleaseEvent::CANARY => {
                ending.extend(canary.take());
                canary = version.map(|version| begin(version, Some(event.percent.unwrap_or_default())));
            }
            ReleaseEvent::ROLLBACK if is_of_canary => ending.extend(canary.take()),
            ReleaseEvent::ROLLBACK => {
                ending.extend(stable.take());
                stable = event.previous.as_ref().map(|version| begin(version, None));
            }
            ReleaseEvent::RETIRE => ending.extend(stable.take().into_iter().chain(canary.take())),
            _ => {}
        }
        ended.extend(ending.into_iter().map(|stretch| Stretch { until: Some(at), ..stretch }));
    }
    ended.into_iter().chain(stable).chain(canary).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_rollback_ends_a_canary_or_brings_back_the_version_before() {
        let history = json!([
            {"action": "promote", "version": "1.0.0", "at": "2026-01-01T00:00:00Z"},
            {"action": "canary", "version": "1.1.0", "percent": 10, "at": "2026-01-02T00:00:00Z"},
            {"action": "rollback", "version": "1.1.0", "previous": "1.0.0", "at": "2026-01-03T00:00:00Z"},
            {"action": "canary", "version": "1.2.0", "percent": 50, "at": "2026-01-04T00:00:00Z"},
            {"action": "promote", "version": "1.2.0", "previous": "1.0.0", "at": "2026-01-05T00:00:00Z"},
            {"action": "rollback", "version": "1.2.0", "previous": "1.0.0", "at": "2026-01-06T00:00:00Z"},
        ]);
        let releases: Releases = serde_json::from_value(json!({"stable": "1.0.0", "history": history})).unwrap();
        let day = |at: Timestamp| at.strftime("%-d").to_string();
        let describe = |it: &Stretch| {
            format!("{} {:?} {}-{}", it.version, it.percent, day(it.from), it.until.map(day).unwrap_or_default())
        };
        let found: Vec<_> = stretches(&releases).iter().map(describe).collect();
        let expected =
            ["1.1.0 Some(10) 2-3", "1.0.0 None 1-5", "1.2.0 Some(50) 4-5", "1.2.0 None 5-6", "1.0.0 None 6-"];
        assert_eq!(found, expected);
    }
}
