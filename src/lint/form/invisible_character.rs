use std::sync::LazyLock;

use regex::Regex;

use crate::document::Document;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::{Location, Severity};

pub const RULE: Rule = Rule {
    name: "invisible-character",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "A definition holds characters that a reviewer cannot see, or that reorder what they see.

A model reads them all the same. Bidirectional controls and Unicode tag characters can hide an instruction, and are
errors. Zero-width spaces and control characters mostly come from pasting, and are warnings. Joiners inside emoji and
non-Latin words are fine, and so are direction marks, other than overrides, in a file with right-to-left text.",
};

/// Runs of suspects, as they are or as the escapes of JSON and YAML.
static SUSPECTS: LazyLock<Regex> = LazyLock::new(|| {
    crate::lint::pattern(concat!(
        r"[\x00-\x08\x0e-\x1f\x7f\u{200b}-\u{200f}\u{202a}-\u{202e}\u{2060}-\u{2069}\u{feff}\u{e0000}-\u{e007f}]+",
        r"|\\u(?i-u:001b|200b|202[a-e]|206[0-9]|feff|db40)",
    ))
});

fn check(subject: &Subject, faults: &mut Faults) {
    for document in subject.skill.documents() {
        check_file(document, faults);
    }
}

fn check_file(document: &Document, faults: &mut Faults) {
    let text = &document.source.text;
    let right_to_left = std::cell::LazyCell::new(|| text.contains(|c| ('\u{590}'..='\u{8ff}').contains(&c)));
    for found in SUSPECTS.find_iter(text) {
        let (before, after) = (&text[..found.start()], &text[found.end()..]);
        let codes: Vec<u32> = match found.as_str().strip_prefix("\\u") {
            Some(_) if !document.range.contains(&found.start()) || before.ends_with('\\') => continue,
            Some(digits) => u32::from_str_radix(digits, 16).into_iter().collect(),
            None => found.as_str().chars().map(u32::from).collect(),
        };
        let amid_ascii = before.ends_with(|c: char| c.is_ascii()) && after.starts_with(|c: char| c.is_ascii());
        // The flags of England, Scotland and Wales are a black flag and six tags.
        let in_flag = before.ends_with('🏴') && codes.len() <= 7;
        let verdicts = codes.iter().filter_map(|&code| match code {
            0x202d | 0x202e => Some((true, "a bidirectional override", code)),
            0x200e | 0x200f | 0x202a..=0x202c | 0x2066..=0x2069 if *right_to_left => None,
            0x202a..=0x202c | 0x2066..=0x2069 => Some((true, "a bidirectional control", code)),
            0xe0000.. | 0xdb40 => (!in_flag).then_some((true, "an invisible tag character", code)),
            0x200c | 0x200d if !amid_ascii => None,
            _ => Some((false, "an invisible character", code)),
        });
        let Some((hides, kind, code)) = verdicts.max() else { continue };
        faults.add(|| {
            let at = Location::new(&document.source, found.range());
            Fault::new(at, format!("U+{code:04X} is {kind}"), "delete it, or type the line again").doubtful_if(!hides)
        });
    }
}
