//! The workflow commands that GitHub Actions turns into annotations.

use super::text::printable;
use super::{Finding, Severity};

pub fn annotations(findings: &[Finding]) -> String {
    findings.iter().map(annotation).collect()
}

fn annotation(finding: &Finding) -> String {
    let command = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let at = &finding.location;
    let mut lines = vec![data(&finding.message)];
    lines.extend(finding.related.iter().map(|other| format!("see also {}", data(&other.to_string()))));
    lines.extend(finding.hint.iter().map(|hint| format!("help: {}", data(hint))));
    let (file, line, column) = (property(&at.file()), at.line(), at.column());
    format!("::{command} file={file},line={line},col={column},title={}::{}\n", finding.rule, lines.join("%0A"))
}

/// `printable` leaves no line end with which a user's text could start a command of its own.
fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
