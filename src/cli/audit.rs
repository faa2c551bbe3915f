mod summary;

use std::path::PathBuf;

use clap::ValueHint;

use super::options::{self, Format, FormatOption, LibraryOption, NowOption, ViewOptions};
use super::{Exit, json, output};
use crate::library::Library;
use crate::report::{Error, Result};
use crate::trace::audit::{Audit, AuditCounts, AuditViolation};
use crate::trace::import::{ImportedRun, Outcomes, TraceImporter};
use crate::trace::{Log, Trace};
use summary::{AuditSummary, PassedOver};

/// Find the calls in recorded conversations that the skills would have refused
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillbook audit chats.jsonl --now 2026-01-05T09:00:00Z
  skillbook audit --with refund_processing@1.2.0")]
pub struct Args {
    /// Files in any format that `evolve record` reads; `-` is stdin [default: the library's log]
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    time: NowOption,
    #[command(flatten)]
    view: ViewOptions,
    #[command(flatten)]
    format: FormatOption,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let library = library.open()?;
        let view = self.view.view(library)?;
        options::require_whole(&view)?;
        if view.skills().is_empty() {
            return Err(Error::new("there is no live skill to judge by").hint("try --latest, or --with NAME@VERSION"));
        }
        let files = if self.files.is_empty() { log_files(library)? } else { self.files };
        options::require_files(&files)?;

        let policy = view.policy(library.tools()?, library.config.guard.unlisted);
        let mut audit = Audit::new(&view, policy, self.time.now);
        let mut printer = match self.format.format {
            Format::Text => Printer::Text(AuditSummary::default()),
            Format::Json => Printer::Json(json::AuditStream::default()),
        };
        let mut importer = TraceImporter::new(Outcomes::ignored());
        let mut judge =
            |run: ImportedRun| audit.judge(run)?.into_iter().try_for_each(|violation| printer.add(violation));
        let read = files.iter().try_for_each(|file| importer.read(options::open_lines(file)?, &mut judge));
        let read = read.and_then(|()| importer.finish(&mut judge));
        if output::reader_has_left() {
            // Only a violation is printed this early, so the verdict is known.
            return Ok(Exit::Fail);
        }
        read?;

        let passed_over = PassedOver { bad_lines: importer.bad.count, unread_calls: importer.unread.count };
        output::warn_all(importer.warnings());
        output::warn_all(audit.warnings());
        printer.finish(audit.counts, passed_over)?;
        Ok(Exit::fail_if(audit.counts.denied_calls > 0 || passed_over.is_any()))
    }
}

fn log_files(library: &Library) -> Result<Vec<PathBuf>> {
    let files = Log::<Trace>::of(&library.layout).files();
    if files.is_empty() {
        return Err(Error::new("the library has no traces").hint("name a file of them: `skillbook audit FILE`"));
    }
    Ok(files)
}

/// There may be more violations than fit in memory, so neither form keeps them. That is why JSON has its counts last.
enum Printer {
    Text(AuditSummary),
    Json(json::AuditStream),
}

impl Printer {
    fn add(&mut self, violation: AuditViolation) -> Result<()> {
        match self {
            Self::Text(summary) => summary.add(violation),
            Self::Json(stream) => {
                output::print_raw(&stream.violation(&violation)?)?;
                if output::reader_has_left() {
                    return Err(Error::new("the output is closed"));
                }
            }
        }
        Ok(())
    }

    fn finish(self, counts: AuditCounts, passed_over: PassedOver) -> Result<()> {
        match self {
            Self::Text(summary) => output::print(&summary.text(counts, passed_over)),
            Self::Json(stream) => {
                let AuditCounts { traces, calls, .. } = counts;
                let PassedOver { bad_lines, unread_calls } = passed_over;
                output::print_raw(&stream.end(json::AuditTotals { traces, calls, bad_lines, unread_calls })?)
            }
        }
    }
}
