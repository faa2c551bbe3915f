//! Versions and ranges, as loosely as people write them.

use std::fmt;

use semver::{Version, VersionReq};

/// `1`, `v1.2` and `1.2.0-rc.1` are all versions; missing parts are zero.
pub fn parse(text: &str) -> Option<Version> {
    let text = text.trim();
    let text = text.strip_prefix(['v', 'V']).unwrap_or(text);
    let (numbers, suffix) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
    let padding = ".0".repeat(2usize.saturating_sub(numbers.matches('.').count()));
    Version::parse(&format!("{numbers}{padding}{suffix}")).ok()
}

/// `>=1.1`, `>=1, <2` or `^1.2`. A bare `1.2` means any 1.2.x, and a bare `1.2.0` only itself.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Range(VersionReq);

impl Range {
    pub fn parse(text: &str) -> Option<Self> {
        let mut comparators = Vec::new();
        let mut operator = String::new();
        for word in text.split([',', ' ']).filter(|word| !word.is_empty()) {
            let (symbols, number) = word.split_at(word.find(|c| !"<>=^~".contains(c)).unwrap_or(word.len()));
            operator += symbols;
            if !number.is_empty() {
                let exact = (operator.is_empty() && !number.contains(['*', 'x'])) || operator == "==";
                comparators.push(format!("{}{}", if exact { "=" } else { &operator }, number.trim_start_matches('v')));
                operator.clear();
            }
        }
        if !operator.is_empty() {
            return None;
        }
        VersionReq::parse(&comparators.join(",")).ok().map(Self)
    }

    pub fn is_any(&self) -> bool {
        self.0 == VersionReq::STAR
    }

    /// A pre-release fits where its release would: a draft `1.1.0-rc.1` must face the scenarios of 1.1.0.
    pub fn contains(&self, version: &Version) -> bool {
        self.0.matches(version) || self.0.matches(&Version::new(version.major, version.minor, version.patch))
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_versions_are_padded() {
        assert_eq!(parse("v1.10"), Some(Version::new(1, 10, 0)));
        assert_eq!(parse("2"), Some(Version::new(2, 0, 0)));
        assert_eq!(parse("1.2.3.4"), None);
    }

    #[test]
    fn ranges_mean_what_they_say() {
        let fits = |range, version| Range::parse(range).unwrap().contains(&parse(version).unwrap());
        assert!(fits(">= 1.1 <2", "1.5") && fits("*", "3") && fits("1.2", "1.2.7") && fits(">=1.1", "1.1.0-rc.1"));
        assert!(!fits("1.1.0", "1.2.0") && !fits(">=1, <2", "2"));
        assert_eq!(Range::parse("newest"), None);
    }
}
