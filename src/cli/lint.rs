use super::Verdict;
use super::options::{FindingOptions, LibraryOption};
use crate::lint::{self, Report};
use crate::report::phrase::count;
use crate::report::{Result, text};

/// Check the definitions, their references and the release state
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook lint --strict")]
pub struct Args {
    #[command(flatten)]
    output: FindingOptions,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Verdict> {
        let report = lint::library(library.open_quietly()?)?;
        self.output.print(&report, || report.findings.clone(), || text(&report))?;
        Ok(Verdict::fail_if(report.fails(self.output.strict)))
    }
}

pub(super) fn text(report: &Report) -> String {
    let findings: String = report.findings.iter().map(|finding| text::finding(finding) + "\n").collect();
    let tally = text::tally(report.findings.iter().map(|finding| finding.severity));
    format!("{findings}Checked {}: {}.\n", count(report.files, "file"), tally.as_deref().unwrap_or("no findings"))
}
