use super::options::{FindingOptions, LibraryOption};
use super::{Exit, json, output};
use crate::conflicts::{self, Conflict};
use crate::lint;
use crate::release::check::{self, Findings, ReplayCounts};
use crate::release::since::{self, Unchanged};
use crate::replay::{self, ScenarioStatus, Suite};
use crate::report::text::{BAD, GOOD, paint, printable, tally};
use crate::report::{Error, Finding, Result, Severity, phrase, text};

/// Lint, then look for conflicts and replay on stable and on latest: the CI step
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillbook check --strict --format github
  skillbook check --since origin/main")]
pub struct Args {
    /// Fail only on what is worse than at this git revision, and on a version that rose too little
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    #[command(flatten)]
    output: FindingOptions,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let library = library.open_quietly()?;
        output::warn_all(conflicts::unknown_accepted(library));
        let suite = if self.since.is_some() { Suite::with_task_evals(library) } else { Suite::load(library, &[]) };
        let (linted, trials) = rayon::join(|| lint::library(library), || check::trials(library, &suite));
        let linted = linted?;
        let trials = trials?;
        let calls = check::broken_calls(library, &trials, &linted.findings);
        let mut linted = linted.merged(lint::LintReport { files: 0, findings: calls });
        let progress = output::progress(suite.scenarios.len() * trials.all().count(), "replaying");
        let mut found = check::run(library, &trials, &suite, || progress.inc(1))?;
        progress.finish_and_clear();

        let since = match &self.since {
            Some(revision) => Some(since::keep_only_worse(library, revision, &mut linted, &mut found)?),
            None => None,
        };
        let strict = self.output.strict;
        let failed = linted.fails(strict)
            || match since {
                // An unreadable file is a lint finding, and so is excused if it is old. A missing release never is.
                Some(_) => found.has_fault(strict) || !trials.refusals.is_empty(),
                None => found.fails(strict),
            };

        let result = json::Check::of(&linted, &found, since.as_ref());
        let text = || details(&linted, &found) + &summary(&linted, &found, since.as_ref(), failed);
        self.output.print(&result, || all_findings(&linted, &found), text)?;
        for refusal in &trials.refusals {
            output::error(refusal);
        }
        if found.replay.total == 0 && suite.errors.is_empty() {
            let hint = format!("write some in {}", crate::report::display_path(&library.layout.scenarios()));
            output::warn(&Error::new("there are no scenarios yet, so nothing was replayed").hint(hint));
        } else if found.skipped_all() && since.is_none() {
            let error =
                Error::new("no scenario ran: each was skipped in every view").hint("`skillbook replay` says why");
            output::error(&error);
        }
        Ok(Exit::fail_if(failed))
    }
}

fn all_findings(linted: &lint::LintReport, found: &Findings) -> Vec<Finding> {
    let conflicts = found.conflicts.iter().map(Conflict::finding);
    let failures = found.replay.with_status(ScenarioStatus::Failed).map(failure_finding);
    linted.findings.iter().cloned().chain(conflicts).chain(failures).collect()
}

fn failure_finding(verdict: &replay::ScenarioResult) -> Finding {
    let failures = verdict.failures.iter().map(|failure| failure.message.as_str());
    let notes: Vec<_> = verdict.failures.iter().flat_map(|failure| failure.notes.clone()).collect();
    Finding {
        rule: "failed-scenario",
        severity: Severity::Error,
        message: format!("{}: {}", verdict.id, failures.collect::<Vec<_>>().join("; ")),
        hint: Some(notes.join("; ")).filter(|hint| !hint.is_empty()),
        location: verdict.scenario.location(),
        related: Vec::new(),
        extent: None,
    }
}

/// Notes are only counted here, so that what matters stands out in a CI log.
fn details(linted: &lint::LintReport, found: &Findings) -> String {
    let findings = linted.findings.iter().cloned().chain(found.conflicts.iter().map(Conflict::finding));
    let shown = findings.filter(|finding| finding.severity > Severity::Note);
    shown.map(|finding| text::finding(&finding) + "\n").collect::<String>() + &super::replay::failures(&found.replay)
}

fn summary(linted: &lint::LintReport, found: &Findings, since: Option<&Unchanged>, failed: bool) -> String {
    let lint_tally = tally(linted.findings.iter().map(|finding| finding.severity));
    let conflict_tally = tally(found.conflicts.iter().map(|conflict| conflict.severity));
    let mut lines = vec![
        format!(
            "lint       {}, {}",
            phrase::count(linted.files, "file"),
            lint_tally.as_deref().unwrap_or("no findings")
        ),
        format!("conflicts  {}", conflict_tally.as_deref().unwrap_or("none")),
    ];
    if let Some(Unchanged { revision, findings, conflicts, scenarios }) = since {
        let replay = &found.replay;
        lines.push(format!(
            "replay     {}",
            super::replay::summary(replay.passed, replay.failed, replay.skipped - scenarios)
        ));
        let old = [(findings, "finding"), (conflicts, "conflict"), (scenarios, "failing scenario")];
        let old = phrase::list(old.map(|(number, noun)| phrase::count(*number, noun)));
        lines.push(format!("not shown  no worse than at {}: {old}", printable(revision)));
    } else {
        for ReplayCounts { name, passed, failed, skipped } in &found.views {
            lines.push(format!(
                "replay     {} in {}",
                super::replay::summary(*passed, *failed, *skipped),
                printable(name)
            ));
        }
    }
    lines.push(if failed { paint(BAD, "check failed") } else { paint(GOOD, "check passed") });
    lines.join("\n") + "\n"
}
