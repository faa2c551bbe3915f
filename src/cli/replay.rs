mod agents;
mod results;

use std::path::PathBuf;

use clap::{ValueEnum, ValueHint};

use super::options::{LibraryOption, ViewOptions, require_whole};
use super::{Exit, output};
use crate::library::Library;
use crate::replay::agent::TrialComparison;
use crate::replay::{Replay, ReplayReport, Scenario, Suite, coverage, mutate};
use crate::report::phrase::{count, quote};
use crate::report::{Error, Result, display_path, junit};
use crate::search::Router;
use agents::AgentOptions;
use results::Results;
pub(super) use results::{failures, summary};

/// Run the regression scenarios
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillbook replay --with refund_processing@1.2.0 --filter refund
  skillbook replay --host claude --runs 5 --filter refund")]
pub struct Args {
    /// Read scenarios from this file or folder instead of the library's own (repeatable)
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    scenarios: Vec<PathBuf>,
    /// Run only the scenarios whose id, expected skill or input contains this text
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    #[command(flatten)]
    view: ViewOptions,
    /// List the steps, branches, guards and fallbacks that no scenario reaches
    #[arg(long, conflicts_with = "real")]
    coverage: bool,
    /// Make small breaking edits in memory, and list those that no scenario notices
    #[arg(long, conflicts_with = "real")]
    mutate: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text", display_order = 800)]
    format: ReplayFormat,
    #[command(flatten)]
    agents: AgentOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum ReplayFormat {
    Text,
    Json,
    Junit,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        if let Some(file) = &self.agents.serve_mocks {
            agents::serve_mocks(file)?;
            return Ok(Exit::Pass);
        }
        let library = library.open()?;
        let view = self.view.view(library)?;
        let scenarios = self.chosen_scenarios(library)?;
        let other_view = self.agents.view_to_compare(library, &view)?;
        let grader = self.agents.grader()?;
        let replay = |view, is_recorded| -> Result<ReplayReport> {
            let router = Router::new(library, view)?;
            let replay = Replay::new(view, &router).with_grader(grader.as_deref());
            if self.agents.is_chosen() {
                // Runs cost money, so first make sure that they can give a verdict.
                require_whole(view)?;
                return self.agents.run(&replay, &scenarios, library, view, is_recorded);
            }
            let progress = output::progress(scenarios.len(), "replaying");
            Ok(replay.run_all(&scenarios, || progress.inc(1)))
        };
        let report = replay(&view, true)?;
        let other_report = other_view.as_ref().map(|other| replay(other, false)).transpose()?;
        let results = Results {
            report: &report,
            agent: results::agent_totals(&report),
            comparison: other_report.map(|other| TrialComparison::of(&report, &other, self.agents.compare.clone())),
            coverage: self.coverage.then(|| coverage::measure(&view, &report)),
            mutation: self.mutate.then(|| mutate::measure(&view, &report)),
        };
        match self.format {
            ReplayFormat::Text => output::print(&results.text())?,
            ReplayFormat::Json => output::print_json(&results.json())?,
            ReplayFormat::Junit => output::print_raw(&junit::render(report.scenarios.iter().map(results::case))?)?,
        }
        for caveat in results.caveats() {
            output::warn(&Error::new(caveat));
        }
        require_whole(&view)?;
        require_verdict(&results, &scenarios)?;
        Ok(Exit::fail_if(report.failed > 0))
    }

    fn chosen_scenarios(&self, library: &Library) -> Result<Vec<Scenario>> {
        let suite = if self.scenarios.is_empty() {
            Suite::with_task_evals(library)
        } else {
            Suite::load(library, &self.scenarios)
        };
        let mut scenarios = readable(suite)?;
        if scenarios.is_empty() {
            let folder = self.scenarios.first().cloned().unwrap_or_else(|| library.layout.scenarios());
            let error = Error::new(format!("there is no scenario in {}", display_path(&folder)));
            return Err(error.hint("write some there as .yaml, .json or .jsonl, or name others with --scenarios"));
        }
        let Some(filter) = &self.filter else { return Ok(scenarios) };
        scenarios.retain(|scenario| {
            [Some(&*scenario.id), scenario.skill(), scenario.input.as_deref()]
                .iter()
                .flatten()
                .any(|text| text.contains(filter))
        });
        if scenarios.is_empty() {
            let error = Error::new(format!("no scenario matches {}", quote(filter)));
            return Err(error.hint("--filter looks in each scenario's id, expected skill and input"));
        }
        Ok(scenarios)
    }
}

/// Ends the command if a run ended in an error, or if no scenario ran.
fn require_verdict(results: &Results, scenarios: &[Scenario]) -> Result<()> {
    let errors = results.errors();
    if errors > 0 {
        let error = Error::new(format!("no verdict, because {} ended in an error", count(errors, "run")));
        return Err(error.hint("such a run says nothing about the skills: mend its cause, and replay"));
    }
    if results.report.skipped == results.report.total {
        let hint = if scenarios.iter().any(Scenario::needs_a_model) {
            "try --host, and --model for a rubric"
        } else {
            "try --latest, or --with NAME@VERSION"
        };
        return Err(Error::new("no scenario ran: all were skipped").hint(hint));
    }
    Ok(())
}

/// The suite's scenarios, or an error if any could not be read.
pub(super) fn readable(mut suite: Suite) -> Result<Vec<Scenario>> {
    const SHOWN: usize = 10;
    if suite.errors.len() < 2 {
        return match suite.errors.pop() {
            Some(only) => Err(only),
            None => Ok(suite.scenarios),
        };
    }
    for error in suite.errors.iter().take(SHOWN) {
        output::error(error);
    }
    Err(Error::new(format!("the scenarios have {}", count(suite.errors.len(), "error")))
        .hint("`skillbook lint` lists them all"))
}
