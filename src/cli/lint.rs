use std::path::PathBuf;

use clap::ValueHint;
use clap_complete::engine::{ArgValueCandidates, CompletionCandidate};
use rayon::prelude::*;

use super::options::{FindingOptions, LibraryOption};
use super::{Exit, json, output};
use crate::lint::{self, LintReport, LintScope};
use crate::report::phrase::count;
use crate::report::{Result, Severity, display_path, text};

/// Check the definitions, their references and the release state
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillbook lint\n  skillbook lint .claude/skills --fix\n  skillbook lint --explain bare-word"
)]
pub struct Args {
    /// Check only these files and folders [default: the whole library]
    #[arg(value_name = "PATH", value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    /// First make the edits that are safe; a released version keeps its hash
    #[arg(long)]
    fix: bool,
    /// Say what a rule checks and why, and check nothing
    #[arg(long, value_name = "RULE", conflicts_with_all = ["paths", "fix"], add = rule_names())]
    explain: Option<String>,
    #[command(flatten)]
    output: FindingOptions,
}

fn rule_names() -> ArgValueCandidates {
    ArgValueCandidates::new(|| lint::rules().map(|rule| CompletionCandidate::new(rule.name)).collect())
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        if let Some(name) = &self.explain {
            let rule = lint::rule(name)?;
            let text =
                || format!("{} ({})\n\n{}\n", text::paint(text::STRONG, rule.name), rule.severity, rule.explanation);
            self.output.print(&json::Rule::of(rule), Vec::new, text)?;
            return Ok(Exit::Pass);
        }
        let mut report = LintReport::default();
        for scope in self.scopes(library)? {
            if self.fix {
                for path in scope.fix(&scope.open()?)? {
                    output::eprint(&format!("Fixed {}\n", text::printable(&display_path(&path))));
                }
            }
            // Freeing thousands of skills one by one just before the process ends would only cost time.
            report = report.merged(scope.check(Box::leak(Box::new(scope.open()?)))?);
        }
        self.output.print(&json::Lint::of(&report), || report.findings.clone(), || text(&report))?;
        Ok(Exit::fail_if(report.fails(self.output.strict)))
    }

    fn scopes(&self, library: &LibraryOption) -> Result<Vec<LintScope>> {
        if self.paths.is_empty() {
            return Ok(vec![LintScope::whole(library.layout()?)]);
        }
        let given = if library.folder.is_some() { Some(library.layout()?) } else { None };
        LintScope::of_paths(&self.paths, given.as_ref())
    }
}

pub(super) fn text(report: &LintReport) -> String {
    // Notes come first and without their source, so that what must be mended stays on the screen.
    let (notes, faults): (Vec<_>, Vec<_>) =
        report.findings.iter().partition(|finding| finding.severity == Severity::Note);
    let notes = notes.into_par_iter().map(text::brief_finding);
    let findings: String = notes.chain(faults.into_par_iter().map(text::finding)).map(|text| text + "\n").collect();
    let tally = text::tally(report.findings.iter().map(|finding| finding.severity));
    format!("{findings}Checked {}: {}.\n", count(report.files, "file"), tally.as_deref().unwrap_or("no findings"))
}
