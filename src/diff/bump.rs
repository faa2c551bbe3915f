//! Levels of change, and what a step from one version number to another announces.

use std::fmt;

use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Patch,
    Minor,
    Major,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Patch => "patch",
            Self::Minor => "minor",
            Self::Major => "major",
        })
    }
}

/// The bump that was made, or nothing unless `to` is the higher version.
///
/// Below 1.0.0 the first part that is not zero is the major one, as in Cargo and npm. A pre-release may still
/// change as much as its number announces: 2.0.0-rc.1 to 2.0.0 is major, and 1.1.0-rc.1 to 1.1.0 minor.
pub fn bump_between(from: &Version, to: &Version) -> Option<Level> {
    if to.cmp_precedence(from).is_le() {
        return None;
    }
    let [old, new] = [from, to].map(parts);
    let raised_part = match (0..3).find(|&part| old[part] != new[part]) {
        Some(part) => part,
        // Only the pre-release differs.
        None => new.iter().rposition(|&part| part > 0).unwrap_or(0),
    };
    Some(match raised_part.saturating_sub(major_part(from)) {
        0 => Level::Major,
        1 => Level::Minor,
        _ => Level::Patch,
    })
}

/// The lowest release above `from` that makes this bump.
pub fn bumped(from: &Version, level: Level) -> Version {
    let [major, minor, patch] = parts(from);
    let next = |part: u64| part.saturating_add(1);
    let smaller = [
        Version::new(major, minor, patch),
        Version::new(major, minor, next(patch)),
        Version::new(major, next(minor), 0),
    ];
    smaller.into_iter().find(|to| bump_between(from, to) >= Some(level)).unwrap_or(Version::new(next(major), 0, 0))
}

/// Like `bumped`, but also above `highest`, so that the result becomes the skill's latest version.
pub fn bumped_past(from: &Version, level: Level, highest: &Version) -> Version {
    bumped(from, level).max(bumped(highest, level.min(Level::Minor)))
}

fn parts(version: &Version) -> [u64; 3] {
    [version.major, version.minor, version.patch]
}

fn major_part(version: &Version) -> usize {
    parts(version).iter().position(|&part| part > 0).unwrap_or(2)
}

#[cfg(test)]
mod tests {
    use super::Level::{Major, Minor, Patch};
    use super::*;

    #[test]
    fn a_bump_is_read_from_the_numbers() {
        for (from, to, level) in [
            ("1.2.3", "2.0.0", Some(Major)),
            ("1.2.3", "1.3.0-rc.1", Some(Minor)),
            ("1.2.3", "1.2.4", Some(Patch)),
            ("1.2.3", "1.2.3+build", None),
            ("1.2.3", "1.1.9", None),
            ("0.2.3", "0.3.0", Some(Major)),
            ("0.2.3", "0.2.4", Some(Minor)),
            ("0.0.3", "0.0.4", Some(Major)),
            ("2.0.0-rc.1", "2.0.0", Some(Major)),
            ("1.1.0-rc.1", "1.1.0-rc.2", Some(Minor)),
        ] {
            assert_eq!(bump_between(&from.parse().unwrap(), &to.parse().unwrap()), level, "{from} to {to}");
        }
    }

    #[test]
    fn the_next_version_is_the_lowest_that_suffices() {
        for (from, level, next) in [
            ("1.2.3", Major, "2.0.0"),
            ("1.2.3", Patch, "1.2.4"),
            ("0.2.3", Major, "0.3.0"),
            ("1.1.0-a", Minor, "1.1.0"),
        ] {
            assert_eq!(bumped(&from.parse().unwrap(), level).to_string(), next);
        }
    }
}
