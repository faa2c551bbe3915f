//! The workflow commands that GitHub Actions turns into annotations.

use super::repository::RepositoryPaths;
use super::text::{printable, tally};
use super::{Finding, Location, Severity, display_path};

/// How many annotations of each severity GitHub shows for one step. The rest are only in the log.
const MOST_SHOWN: usize = 10;

pub fn annotations(findings: &[Finding]) -> String {
    let mut paths = RepositoryPaths::default();
    let annotations = findings.iter().map(|finding| annotation(finding, &mut paths));
    overflow(findings).into_iter().chain(annotations).collect()
}

/// A notice that some findings are not shown. It goes first, so that GitHub shows it.
fn overflow(findings: &[Finding]) -> Option<String> {
    let severities = || findings.iter().map(|finding| finding.severity);
    let overflows = |severity| severities().filter(|other| *other == severity).count() > MOST_SHOWN;
    if ![Severity::Error, Severity::Warning, Severity::Note].into_iter().any(overflows) {
        return None;
    }
    let all = tally(severities())?;
    Some(format!(
        "::notice title=skillbook::{all}. GitHub shows {MOST_SHOWN} of each kind; the step's log has them all.\n"
    ))
}

fn annotation(finding: &Finding, paths: &mut RepositoryPaths) -> String {
    let mut file = |at: &Location| display_path(paths.of(&at.source.path));
    let command = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let at = &finding.location;
    let mut lines = vec![data(&finding.message)];
    lines.extend(finding.related.iter().map(|other| format!("see also {}:{}", data(&file(other)), other.line())));
    lines.extend(finding.hint.iter().map(|hint| format!("help: {}", data(hint))));
    let file = property(&file(at));
    let line = at.line();
    let column = at.column();
    format!("::{command} file={file},line={line},col={column},title={}::{}\n", finding.rule, lines.join("%0A"))
}

/// `printable` leaves no line end with which a user's text could start a command of its own.
fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
