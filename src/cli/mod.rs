//! One file per command: arguments in, a report out.

mod complete;
mod completions;
mod conflicts;
mod lint;
mod list;
mod options;
mod output;
mod replay;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::report::{Result, Severity, text};
use options::LibraryOption;

/// Lint, test, release and roll back a library of agent skills
#[derive(Parser)]
#[command(name = "skillbook", version, max_term_width = 110, after_help = HELP)]
struct Cli {
    #[command(flatten)]
    library: LibraryOption,
    #[command(subcommand)]
    command: Command,
}

const HELP: &str = "Example:
  skillbook check

Exit codes: 0 fine; 1 errors found, a scenario failed or the gate refused; 2 the job could not be done.";

#[derive(Subcommand)]
enum Command {
    Lint(lint::Args),
    #[command(visible_alias = "conflict-detect")]
    Conflicts(conflicts::Args),
    Replay(replay::Args),
    List(list::Args),
    Completions(completions::Args),
}

/// The answer of a command that did its job.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Pass,
    Fail,
}

impl Verdict {
    fn fail_if(failed: bool) -> Self {
        if failed { Self::Fail } else { Self::Pass }
    }
}

pub fn main() -> ExitCode {
    complete::answer_shell();
    match run(Cli::parse()) {
        Ok(Verdict::Pass) => ExitCode::SUCCESS,
        Ok(Verdict::Fail) => ExitCode::from(1),
        Err(error) => {
            output::eprint(&text::error(Severity::Error, &error));
            ExitCode::from(2)
        }
    }
}

fn run(Cli { library, command }: Cli) -> Result<Verdict> {
    match command {
        Command::Lint(args) => args.run(&library),
        Command::Replay(args) => args.run(&library),
        Command::Conflicts(args) => args.run(&library),
        Command::List(args) => args.run(&library),
        Command::Completions(args) => args.run(),
    }
}
