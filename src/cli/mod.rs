//! One file per command: arguments in, a report out.

mod audit;
mod check;
mod complete;
mod completions;
mod conflicts;
mod diff;
mod evolve;
mod export;
mod guard;
mod help;
mod import;
mod index;
mod init;
mod json;
mod lint;
mod list;
mod load;
mod new;
mod options;
mod output;
mod promote;
mod publish;
mod replay;
mod report;
mod retire;
mod rollback;
mod run;
mod search;
mod serve;
mod show;
mod tune;
mod update;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::report::Result;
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

const HELP: &str = "Examples:
  skillbook check
  skillbook help promote

Exit codes: 0 fine; 1 errors found, a scenario failed or the gate refused; 2 the job could not be done.";

#[derive(Subcommand)]
enum Command {
    Check(check::Args),
    Lint(lint::Args),
    #[command(visible_alias = "conflict-detect")]
    Conflicts(conflicts::Args),
    Diff(diff::Args),
    Replay(replay::Args),
    Audit(audit::Args),
    Promote(promote::Args),
    Rollback(rollback::Args),
    Retire(retire::Args),
    List(list::Args),
    Show(show::Args),
    Init(init::Args),
    New(new::Args),
    Index(index::Args),
    Import(import::Args),
    Update(update::Args),
    Export(export::Args),
    Search(search::Args),
    Tune(tune::Args),
    Load(load::Args),
    Serve(serve::Args),
    Guard(guard::Args),
    Run(run::Args),
    Publish(publish::Args),
    Evolve(evolve::Args),
    Report(report::Args),
    Completions(completions::Args),
}

/// How a command that did its job ends: with exit code 0 or 1.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Pass,
    Fail,
}

impl Exit {
    fn fail_if(failed: bool) -> Self {
        if failed { Self::Fail } else { Self::Pass }
    }
}

pub fn main() -> ExitCode {
    complete::answer_shell();
    let matches = help::grouped_by_task(Cli::command()).try_get_matches();
    let outcome = match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => run(cli),
        Err(misuse) if misuse.use_stderr() && load::is_hook_call() => Ok(load::excuse_misused_hook(&misuse)),
        Err(misuse) => misuse.exit(),
    };
    match outcome {
        Ok(Exit::Pass) => ExitCode::SUCCESS,
        Ok(Exit::Fail) => ExitCode::from(1),
        Err(error) => {
            output::error(&error);
            ExitCode::from(2)
        }
    }
}

fn run(Cli { library, command }: Cli) -> Result<Exit> {
    match command {
        Command::Check(args) => args.run(&library),
        Command::Lint(args) => args.run(&library),
        Command::Replay(args) => args.run(&library),
        Command::Conflicts(args) => args.run(&library),
        Command::Audit(args) => args.run(&library),
        Command::Promote(args) => args.run(&library),
        Command::Rollback(args) => args.run(&library),
        Command::Retire(args) => args.run(&library),
        Command::Diff(args) => args.run(&library),
        Command::List(args) => args.run(&library),
        Command::Show(args) => args.run(&library),
        Command::Init(args) => args.run(&library),
        Command::New(args) => args.run(&library),
        Command::Index(args) => args.run(&library),
        Command::Import(args) => args.run(&library),
        Command::Update(args) => args.run(&library),
        Command::Export(args) => args.run(&library),
        Command::Search(args) => args.run(&library),
        Command::Tune(args) => args.run(&library),
        Command::Load(args) => args.run(&library),
        Command::Serve(args) => args.run(&library),
        Command::Guard(args) => args.run(&library),
        Command::Run(args) => args.run(&library),
        Command::Publish(args) => args.run(&library),
        Command::Evolve(args) => args.run(&library),
        Command::Report(args) => args.run(&library),
        Command::Completions(args) => args.run(),
    }
}

#[cfg(all(test, feature = "default"))]
#[test]
fn the_man_pages_are_current() {
    let folder = tempfile::tempdir().unwrap();
    clap_mangen::generate_to(Cli::command(), folder.path()).unwrap();
    for page in std::fs::read_dir(folder.path()).unwrap().map(Result::unwrap) {
        let text = std::fs::read_to_string(page.path()).unwrap();
        crate::generated::assert_current(&format!("docs/man/{}", page.file_name().display()), &text);
    }
}
