use std::path::{Path, PathBuf};

use crate::cli::options::{FormatOption, LibraryOption};
use crate::cli::{Verdict, output};
use crate::evolve::record::{Outcomes, Recorder, Report};
use crate::report::phrase::count;
use crate::report::{Error, Result};
use crate::trace::Lines;

/// Add traces to the library's log, once each
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillbook evolve record traces.jsonl
  skillbook evolve record chats.jsonl --outcome-field reward")]
pub struct Args {
    /// JSON Lines of traces, OpenAI or Anthropic conversations, Claude Code transcripts or OTLP spans; `-` is stdin
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Take each outcome from this field, dotted path or span attribute
    #[arg(long, value_name = "NAME")]
    outcome_field: Option<String>,
    /// Take outcomes from this file of {"id", "outcome"} lines
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    #[command(flatten)]
    format: FormatOption,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Verdict> {
        let is_stdin = |file: &Path| file == Path::new("-");
        for file in self.files.iter().filter(|file| !is_stdin(file)) {
            file.metadata().map_err(|cause| Error::io("read", file, &cause))?;
        }
        let outcomes = Outcomes::new(self.outcome_field, self.labels.as_deref().map(Lines::open).transpose()?)?;
        let mut recorder = Recorder::new(&library.layout()?, outcomes)?;
        for file in &self.files {
            recorder.read(if is_stdin(file) {
                Lines::new(Path::new("stdin"), std::io::stdin())
            } else {
                Lines::open(file)?
            })?;
        }
        let (report, warnings) = recorder.finish()?;
        warnings.iter().for_each(output::warn);
        self.format.print(&report, || text(&report))?;
        Ok(Verdict::fail_if(report.bad_lines > 0))
    }
}

fn text(report: &Report) -> String {
    let parts = [
        (report.duplicates, format!("{} recorded before", report.duplicates)),
        (report.labelled, format!("{} now given an outcome", report.labelled)),
        (report.bad_lines, format!("{} passed over", count(report.bad_lines, "bad line"))),
    ];
    let rest: String = parts.iter().filter(|(number, _)| *number > 0).map(|(_, part)| format!(", {part}")).collect();
    let unknown = match report.unknown {
        0 => String::new(),
        unknown => format!("{unknown} with no outcome; to add it, record again with --outcome-field or --labels\n"),
    };
    format!("recorded {}{rest}\n{unknown}", count(report.recorded, "trace"))
}
