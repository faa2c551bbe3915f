mod mine;
mod optimize;
mod prune;
mod record;
mod review;
mod scenarios;
mod stats;

use super::options::LibraryOption;
use super::{Exit, output};
use crate::library::Library;
use crate::report::Result;
use crate::trace::{LogReader, Tally};

/// Learn from traces: find new skills and fixes, for a person to accept
#[derive(clap::Args)]
#[command(after_help = "Example:
  skillbook evolve record traces.jsonl
  skillbook evolve mine
  skillbook evolve review")]
pub struct Args {
    #[command(subcommand)]
    command: EvolveCommand,
}

#[derive(clap::Subcommand)]
enum EvolveCommand {
    Record(record::Args),
    Stats(stats::Args),
    Scenarios(scenarios::Args),
    Mine(mine::Args),
    Optimize(optimize::Args),
    Review(review::Args),
    Prune(prune::Args),
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        match self.command {
            EvolveCommand::Record(args) => args.run(library),
            EvolveCommand::Stats(args) => args.run(library),
            EvolveCommand::Scenarios(args) => args.run(library),
            EvolveCommand::Mine(args) => args.run(library),
            EvolveCommand::Optimize(args) => args.run(library),
            EvolveCommand::Review(args) => args.run(library),
            EvolveCommand::Prune(args) => args.run(library),
        }
    }
}

const NO_TRACES: &str = "no traces are recorded yet; add some with `skillbook evolve record FILE`\n";

/// Does a job on the logs, and names on stderr the lines that it had to pass over.
fn with_history<T>(library: &Library, job: impl FnOnce(&LogReader) -> Result<T>) -> Result<T> {
    library.layout.require_versioned()?;
    let history = crate::evolve::attribute::history(library);
    let result = job(&history);
    output::warn_all(history.warnings());
    result
}

fn percent(rate: f64) -> String {
    format!("{:.0}%", rate * 100.0)
}

/// "18 of 20".
fn successes(runs: Tally) -> String {
    format!("{} of {}", runs.successes, runs.judged())
}
