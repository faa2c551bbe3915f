use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::{Location, Severity};

pub const RULE: Rule = Rule {
    name: "hidden-front-matter",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: "Something stands before the first `---` of a SKILL.md: a blank line or a byte order mark.

skillbook reads such a file, but Codex refuses it. Claude Code garbles UTF-16, and after a blank line takes `---` for
the description.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    if !subject.is_markdown() {
        return;
    }
    let source = &subject.skill.document.source;
    let first_line = || Location::new(source, source.line_span(1));
    if !source.text.starts_with("---") {
        let message = "the file starts with a blank line, so Codex refuses it and Claude Code loses its description";
        faults.add(|| Fault::new(first_line(), message, "make `---` the first line"));
    }
    // Decoding drops the mark, so a file that is as long as its text need not be opened again.
    if subject.metadata().is_some_and(|file| file.len() == source.text.len() as u64) {
        return;
    }
    let message = match marked_encoding(&source.path) {
        None => return,
        Some(encoding) if encoding == UTF_8 => "the file starts with a byte order mark, so Codex refuses it",
        Some(_) => "the file is UTF-16, so Codex refuses it and Claude Code garbles it",
    };
    faults.add(|| Fault::new(first_line(), message, "save it as UTF-8 without a byte order mark"));
}

fn marked_encoding(path: &Path) -> Option<&'static Encoding> {
    let mut start = [0; 3];
    File::open(path).ok()?.read_exact(&mut start).ok()?;
    Encoding::for_bom(&start).map(|(encoding, _)| encoding)
}
