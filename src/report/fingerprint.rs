//! The `primaryLocationLineHash` by which GitHub follows an alert as lines move. It must equal what the `upload-sarif`
//! action computes, which warns otherwise.

use std::collections::HashMap;

const WINDOW: usize = 100;
const BASE: u64 = 37;
const END_OF_FILE: u16 = u16::MAX;

/// For each line, a hash of the 100 UTF-16 units from its start, blanks aside, and a count of the lines with that hash.
pub fn of_lines(text: &str) -> Vec<String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace([' ', '\t'], "");
    let mut units: Vec<u16> = text.encode_utf16().collect();
    let later_starts = (1..=units.len()).filter(|start| units[start - 1] == u16::from(b'\n'));
    let starts: Vec<usize> = std::iter::once(0).chain(later_starts).collect();
    units.push(END_OF_FILE);
    units.extend([0; WINDOW]);
    let mut seen: HashMap<u64, usize> = HashMap::new();
    let mut fingerprints = Vec::with_capacity(starts.len());
    for start in starts {
        let window = units[start..start + WINDOW].iter();
        let hash = window.fold(0, |hash: u64, unit| hash.wrapping_mul(BASE).wrapping_add(u64::from(*unit)));
        let times = seen.entry(hash).or_default();
        *times += 1;
        fingerprints.push(format!("{hash:x}:{times}"));
    }
    fingerprints
}

#[cfg(test)]
mod tests {
    use super::of_lines;

    /// The expected values are those in the tests of github/codeql-action.
    #[test]
    fn fingerprints_are_those_of_the_upload_action() {
        assert_eq!(of_lines(""), ["c129715d7a2bc9a3:1"]);
        let expected = ["271789c17abda88f:1", "54703d4cd895b18:1", "180aee12dab6264:1", "a23a3dc5e078b07b:1"];
        assert_eq!(of_lines(" a\nb\n  \t\tc\n d"), expected);
        assert_eq!(of_lines("a\r\nb\r\nc\r\nd"), expected);
    }
}
