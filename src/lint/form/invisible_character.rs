use std::ops::Range;
use std::sync::Arc;

use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::{Location, Severity, Source};

pub const RULE: Rule = Rule {
    name: "invisible-character",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "A definition, or a text file beside a SKILL.md, holds characters that a reviewer cannot see, or that reorder what they see.

A model reads them all the same. Bidirectional controls and Unicode tag characters can hide an instruction, and are
errors. Zero-width spaces and control characters mostly come from pasting, and are warnings. Joiners inside emoji and
non-Latin words are fine, and so are direction marks, other than overrides, in a file with right-to-left text.
A file beside a SKILL.md gets one warning at most.",
};

/// A run of suspect characters, named for the worst of them.
struct SuspectRun {
    span: Range<usize>,
    worst: Suspect,
}

/// The fields are in this order so that the greatest is the worst.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Suspect {
    /// Whether it can hide an instruction.
    hides: bool,
    kind: &'static str,
    code: u32,
}

impl SuspectRun {
    fn fault(&self, source: &Arc<Source>) -> Fault {
        let at = Location::new(source, self.span.clone());
        let message = format!("U+{:04X} is {}", self.worst.code, self.worst.kind);
        Fault::new(at, message, "delete it, or type the line again").doubtful_if(!self.worst.hides)
    }
}

fn check(subject: &Subject, faults: &mut Faults) {
    for document in subject.skill.documents() {
        for run in runs_in(&document.source.text, document.range.clone()) {
            faults.add(|| run.fault(&document.source));
        }
        faults.end_file();
    }
    let bundled = subject.bundled();
    for source in &bundled.texts {
        // An escape in a script is there for a reviewer to see.
        let runs = runs_in(&source.text, 0..0);
        if runs.is_empty() || !bundled.is_kept(&source.path) {
            continue;
        }
        // Pasted documentation and logs can have hundreds of the harmless kind.
        let (hiding, pasted): (Vec<_>, Vec<_>) = runs.into_iter().partition(|run| run.worst.hides);
        if let Some(first) = pasted.first() {
            let mut fault = first.fault(source).of_extent(pasted.len());
            if pasted.len() > 1 {
                fault.message += &format!(" ({} such places in this file)", pasted.len());
            }
            faults.add(|| fault);
        }
        for run in hiding {
            faults.add(|| run.fault(source));
        }
        faults.end_file();
    }
}

/// `data` is the part of the text that is JSON or YAML, where an escape counts as its character.
fn runs_in(text: &str, data: Range<usize>) -> Vec<SuspectRun> {
    let right_to_left = std::cell::LazyCell::new(|| text.contains(|c| ('\u{590}'..='\u{8ff}').contains(&c)));
    let mut runs = Vec::new();
    for (span, codes) in suspects(text).into_iter().chain(escaped_suspects(text, data)) {
        let before = &text[..span.start];
        let after = &text[span.end..];
        let amid_ascii = before.ends_with(|c: char| c.is_ascii()) && after.starts_with(|c: char| c.is_ascii());
        // The flags of England, Scotland and Wales are a black flag and six tags.
        let in_flag = before.ends_with('🏴') && codes.len() <= 7;
        let judge = |&code: &u32| {
            let hiding = |kind| Some(Suspect { hides: true, kind, code });
            match code {
                0x202d | 0x202e => hiding("a bidirectional override"),
                0x200e | 0x200f | 0x202a..=0x202c | 0x2066..=0x2069 if *right_to_left => None,
                0x202a..=0x202c | 0x2066..=0x2069 => hiding("a bidirectional control"),
                0xe0000.. | 0xdb40 if in_flag => None,
                0xe0000.. | 0xdb40 => hiding("an invisible tag character"),
                0x200c | 0x200d if !amid_ascii => None,
                _ => Some(Suspect { hides: false, kind: "an invisible character", code }),
            }
        };
        if let Some(worst) = codes.iter().filter_map(judge).max() {
            runs.push(SuspectRun { span, worst });
        }
    }
    runs
}

fn is_suspect(c: char) -> bool {
    matches!(c,
        '\x00'..='\x08' | '\x0e'..='\x1f' | '\x7f' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

/// The first byte, in UTF-8, of every character that `is_suspect` takes.
fn may_start_suspect(byte: u8) -> bool {
    matches!(byte, 0x00..=0x08 | 0x0e..=0x1f | 0x7f | 0xe2 | 0xef | 0xf3)
}

fn suspects(text: &str) -> Vec<(Range<usize>, Vec<u32>)> {
    const BLOCK: usize = 64;
    let mut runs: Vec<(Range<usize>, Vec<u32>)> = Vec::new();
    for (number, block) in text.as_bytes().chunks(BLOCK).enumerate() {
        // Unlike `any`, a fold has no early exit, so the compiler tests many bytes at once.
        if !block.iter().fold(false, |found, &byte| found | may_start_suspect(byte)) {
            continue;
        }
        for (offset, _) in block.iter().enumerate().filter(|&(_, &byte)| may_start_suspect(byte)) {
            let start = number * BLOCK + offset;
            let Some(c) = text[start..].chars().next().filter(|&c| is_suspect(c)) else { continue };
            let end = start + c.len_utf8();
            match runs.last_mut() {
                Some((span, codes)) if span.end == start => {
                    span.end = end;
                    codes.push(c.into());
                }
                _ => runs.push((start..end, vec![c.into()])),
            }
        }
    }
    runs
}

/// 0xdb40 is the first half of a tag character in UTF-16.
fn escaped_suspects(text: &str, data: Range<usize>) -> impl Iterator<Item = (Range<usize>, Vec<u32>)> {
    text[data.clone()].match_indices('\\').filter_map(move |(offset, _)| {
        let start = data.start + offset;
        let span = start..start + r"\u0000".len();
        let code = u32::from_str_radix(text.get(span.clone())?.strip_prefix(r"\u")?, 16).ok()?;
        let is_suspect = matches!(code, 0x1b | 0x200b | 0x202a..=0x202e | 0x2060..=0x2069 | 0xfeff | 0xdb40);
        (is_suspect && !text[..start].ends_with('\\')).then(|| (span, vec![code]))
    })
}
