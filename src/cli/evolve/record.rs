use std::path::PathBuf;

use crate::cli::options::{FormatOption, LibraryOption, open_lines, require_files};
use crate::cli::{Exit, output};
use crate::evolve::record::{RecordReport, Recorder};
use crate::report::Result;
use crate::report::phrase::count;
use crate::trace::Lines;
use crate::trace::import::{Labels, Outcomes};

/// Add traces to the library's log, once each
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillbook evolve record traces.jsonl
  skillbook evolve record chats.jsonl --outcome-field reward")]
pub struct Args {
    /// JSON Lines of traces, OpenAI or Anthropic conversations, Claude Code or Codex sessions, or OTLP spans; `-` is stdin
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
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        require_files(&self.files)?;
        let labels = match &self.labels {
            Some(file) => Labels::read(Lines::open(file)?)?,
            None => Labels::default(),
        };
        let mut recorder = Recorder::new(&library.layout()?, Outcomes::new(self.outcome_field), labels)?;
        for file in &self.files {
            recorder.read(open_lines(file)?)?;
        }
        let (report, warnings) = recorder.finish()?;
        output::warn_all(&warnings);
        self.format.print(&report, || text(&report))?;
        Ok(Exit::fail_if(report.bad_lines > 0 || report.unread_calls > 0))
    }
}

fn text(report: &RecordReport) -> String {
    let parts = [
        (report.duplicates, format!("{} recorded before", report.duplicates)),
        (report.labelled, format!("{} now given an outcome", report.labelled)),
        (report.bad_lines, format!("{} passed over", count(report.bad_lines, "bad line"))),
        (report.unread_calls, format!("{} not read", count(report.unread_calls, "call"))),
    ];
    let rest: String = parts.iter().filter(|(number, _)| *number > 0).map(|(_, part)| format!(", {part}")).collect();
    let unknown = match report.unknown {
        0 => String::new(),
        unknown => format!("{unknown} with no outcome; to add it, record again with --outcome-field or --labels\n"),
    };
    format!("recorded {}{rest}\n{unknown}", count(report.recorded, "trace"))
}
