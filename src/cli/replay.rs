use std::path::PathBuf;
use std::time::Duration;

use clap::{ValueEnum, ValueHint};
use serde::Serialize;

use super::options::{LibraryOption, ViewOptions, require_whole};
use super::{Verdict, output};
use crate::library::{Library, View};
use crate::replay::agent::Agent;
use crate::replay::coverage::{self, Blind, Coverage};
use crate::replay::mutate::{self, Mutation};
use crate::replay::{self, Replay, Report, Scenario, Status, Suite};
use crate::report::junit::{self, Case};
use crate::report::phrase::{count, quote};
use crate::report::text::{self, BAD, DOUBTFUL, FAINT, GOOD, STRONG, paint, printable};
use crate::report::{Error, Result, Severity, display_path};
use crate::search::Router;

/// Run the regression scenarios
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook replay --with refund_processing@1.2.0 --filter refund")]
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
    #[arg(long)]
    coverage: bool,
    /// Make small breaking edits in memory, and list those that no scenario notices
    #[arg(long)]
    mutate: bool,
    /// Run the scenarios against this shell command, which speaks the agent protocol
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["coverage", "mutate"])]
    agent: Option<String>,
    /// How often the agent runs each scenario
    #[arg(long, value_name = "N", default_value_t = 1, requires = "agent")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1000))]
    runs: u32,
    /// How long one run of the agent may take
    #[arg(long, value_name = "SECONDS", default_value_t = 30, requires = "agent")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text", display_order = 800)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Junit,
}

#[derive(Serialize)]
struct Results<'a> {
    #[serde(flatten)]
    report: &'a Report<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<Coverage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mutation: Option<Mutation>,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Verdict> {
        let library = library.open()?;
        let view = self.view.view(library)?;
        let scenarios = self.chosen_scenarios(library)?;
        let router = Router::new(library, &view)?;
        let report = self.replay(&Replay::new(&view, &router), &scenarios, library, &view)?;
        let results = Results {
            report: &report,
            coverage: self.coverage.then(|| coverage::measure(&view, &report)),
            mutation: self.mutate.then(|| mutate::measure(&view, &report)),
        };
        match self.format {
            Format::Text => output::print(&results.text())?,
            Format::Json => output::print_json(&results)?,
            Format::Junit => output::print_raw(&junit::render(report.scenarios.iter().map(case))?)?,
        }
        require_whole(&view)?;
        if report.skipped == report.total {
            return Err(Error::new("no scenario ran: all were skipped").hint("try --latest, or --with NAME@VERSION"));
        }
        Ok(Verdict::fail_if(report.failed > 0))
    }

    fn replay<'a>(
        &self,
        replay: &Replay<'a, '_>,
        scenarios: &'a [Scenario],
        library: &Library,
        view: &View,
    ) -> Result<Report<'a>> {
        let Some(command) = &self.agent else {
            let progress = output::progress(scenarios.len(), "replaying");
            return Ok(replay.run_all(scenarios, || progress.inc(1)));
        };
        let tools = library.tools()?;
        let policy = &view.policy(tools, library.config.guard.unlisted);
        let agent = Agent { command, runs: self.runs, timeout: Duration::from_secs(self.timeout), tools, policy };
        let progress = output::slow_progress(scenarios.len(), "running the agent");
        let verdicts =
            scenarios.iter().map(|scenario| replay.run_with_agent(scenario, &agent)).inspect(|_| progress.inc(1));
        Ok(Report::of(verdicts.collect::<Result<_>>()?))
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
        scenarios.retain(|it| {
            [Some(&*it.id), it.skill(), it.input.as_deref()].iter().flatten().any(|text| text.contains(filter))
        });
        if scenarios.is_empty() {
            let error = Error::new(format!("no scenario matches {}", quote(filter)));
            return Err(error.hint("--filter looks in each scenario's id, expected skill and input"));
        }
        Ok(scenarios)
    }
}

/// The scenarios of a suite in which every one could be read.
pub(super) fn readable(mut suite: Suite) -> Result<Vec<Scenario>> {
    const SHOWN: usize = 10;
    if suite.errors.len() < 2 {
        return suite.errors.pop().map_or(Ok(suite.scenarios), Err);
    }
    suite.errors.iter().take(SHOWN).for_each(|error| output::eprint(&text::error(Severity::Error, error)));
    Err(Error::new(format!("the scenarios have {}", count(suite.errors.len(), "error")))
        .hint("`skillbook lint` lists them all"))
}

impl Results<'_> {
    fn text(&self) -> String {
        let mut text = failures(self.report);
        for verdict in self.report.with_status(Status::Skipped) {
            let reason = verdict.reason.as_deref().unwrap_or_default();
            text += &format!("{} {}: {}\n", paint(DOUBTFUL, "skipped"), printable(verdict.id), printable(reason));
        }
        if let Some(Coverage { total, covered, uncovered }) = &self.coverage {
            text += &blind_spots(uncovered, "unreached");
            text += &format!("coverage: {} steps, branches, guards and fallbacks reached\n", share(*covered, *total));
        }
        if let Some(Mutation { total, caught, missed }) = &self.mutation {
            text += &blind_spots(missed, "unnoticed");
            text += &format!("mutation: {} breaking edits caught\n", share(*caught, *total));
        }
        let rates = self.report.scenarios.iter().filter_map(|verdict| verdict.rate);
        if let (passes, runs @ 1..) =
            rates.fold((0, 0), |(passes, runs), rate| (passes + rate.passes, runs + rate.runs))
        {
            text += &format!("agent: {} runs passed\n", share(passes as usize, runs as usize));
        }
        text + &summary(self.report.passed, self.report.failed, self.report.skipped) + "\n"
    }
}

pub(super) fn failures(report: &Report) -> String {
    let describe = |verdict: &replay::Verdict| {
        let place = paint(FAINT, verdict.scenario.location());
        let mut text = format!("{} {}  {place}\n", paint(BAD, "FAILED"), paint(STRONG, verdict.id));
        text.extend(
            verdict
                .rate
                .filter(|rate| rate.runs > 1)
                .map(|rate| format!("  {} of {} runs passed\n", rate.passes, rate.runs)),
        );
        for failure in &verdict.failures {
            text += &format!("  {}\n", printable(&failure.message));
            text.extend(failure.notes.iter().map(|note| format!("    {}\n", printable(note))));
        }
        text + "\n"
    };
    report.with_status(Status::Failed).map(describe).collect()
}

/// "238 passed, 1 failed, 1 skipped".
pub(super) fn summary(passed: usize, failed: usize, skipped: usize) -> String {
    let mut parts = vec![format!("{} passed", count(passed, "scenario"))];
    parts.extend((failed > 0).then(|| format!("{failed} failed")));
    parts.extend((skipped > 0).then(|| format!("{skipped} skipped")));
    paint(if failed > 0 { BAD } else { GOOD }, parts.join(", "))
}

fn blind_spots(spots: &[Blind], label: &str) -> String {
    let line = |spot: &Blind| {
        format!("{} {}  {}\n", paint(DOUBTFUL, label), paint(FAINT, &spot.location), printable(&spot.message))
    };
    spots.iter().map(line).collect()
}

/// Rounded down, so that 100% means all.
fn share(part: usize, whole: usize) -> String {
    let percent = (part * 100).checked_div(whole).map(|percent| format!(" ({percent}%)"));
    format!("{part} of {whole}{}", percent.unwrap_or_default())
}

fn case<'a>(verdict: &'a replay::Verdict) -> Case<'a> {
    let lines = verdict.failures.iter().flat_map(|failure| std::iter::once(&failure.message).chain(&failure.notes));
    Case {
        name: verdict.id,
        class: verdict.scenario.skill().unwrap_or("routing"),
        location: verdict.scenario.location(),
        skipped: verdict.reason.as_deref(),
        failure: lines.map(String::as_str).collect(),
    }
}
