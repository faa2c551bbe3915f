//! The options of `replay` that put a real agent in place of the engine.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use clap::{ArgGroup, ValueEnum, ValueHint};

use crate::cli::{complete, output};
use crate::library::{Library, View};
#[cfg(feature = "serve")]
pub use crate::live::hosts::serve_mocks;
#[cfg(feature = "serve")]
use crate::live::{hosts, model::ChatModel};
use crate::replay::agent::{Agent, CommandAgent, Trial};
use crate::replay::rubric::Grader;
use crate::replay::{Replay, ReplayReport, Scenario, ScenarioResult, ScenarioStatus};
use crate::report::{Error, Result};
use crate::trace::{Timestamp, Trace, TraceOutcome};

#[derive(clap::Args)]
#[command(next_help_heading = "Real agents", group = ArgGroup::new("real").args(["agent", "host"]))]
pub struct AgentOptions {
    /// Run the scenarios on this host, in a scratch folder
    #[arg(long, value_enum)]
    host: Option<HostName>,
    /// Run the scenarios against this shell command, which speaks the agent protocol
    #[arg(long, value_name = "COMMAND")]
    agent: Option<String>,
    /// The model that grades rubrics, and that `--host openai` runs, at OPENAI_BASE_URL and with OPENAI_API_KEY
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// The model that the host runs [default: the host's own, or that of --model]
    #[arg(long, value_name = "NAME", requires = "host")]
    host_model: Option<String>,
    /// Pass this on to the host's program, as in --host-arg=--allowedTools=Bash (repeatable)
    #[arg(long, value_name = "ARG", requires = "host", allow_hyphen_values = true)]
    host_arg: Vec<String>,
    /// Turn off the host's permission checks and sandbox. The agent can then do whatever you can
    #[arg(long, requires = "host")]
    dangerously_skip_permissions: bool,
    /// How often the agent runs each scenario
    #[arg(long, value_name = "N", default_value_t = 1, requires = "real")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1000))]
    runs: u32,
    /// How many runs go at once [default: 4 on a host, 1 with --agent]
    #[arg(long, value_name = "N", requires = "real", value_parser = clap::value_parser!(u8).range(1..=64))]
    jobs: Option<u8>,
    /// How long one run may take [default: 300 on a host, 30 with --agent]
    #[arg(long, value_name = "SECONDS", requires = "real")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: Option<u64>,
    /// Run everything again with this version swapped in, and say whether the pass rates differ (repeatable)
    #[arg(long, value_name = "NAME@VERSION", requires = "real", add = complete::versions())]
    pub compare: Vec<String>,
    /// Add the runs to this file as traces, for `audit` and `evolve record`
    #[arg(long, value_name = "FILE", requires = "real", value_hint = ValueHint::FilePath)]
    record: Option<PathBuf>,
    /// How a host starts the server of a run's mocks
    #[arg(long, hide = true)]
    pub serve_mocks: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum HostName {
    Claude,
    Codex,
    Openai,
}

impl AgentOptions {
    pub fn is_chosen(&self) -> bool {
        self.agent.is_some() || self.host.is_some()
    }

    pub fn view_to_compare(&self, library: &Library, view: &View) -> Result<Option<View>> {
        if self.compare.is_empty() {
            return Ok(None);
        }
        let mut other = view.clone();
        for typed in &self.compare {
            other.swap_in(library.select(typed)?);
        }
        Ok(Some(other))
    }

    pub fn run<'a>(
        &self,
        replay: &Replay<'a, '_>,
        scenarios: &'a [Scenario],
        library: &Library,
        view: &View,
        is_recorded: bool,
    ) -> Result<ReplayReport<'a>> {
        let tools = library.tools()?;
        let record = if is_recorded { self.record.as_ref() } else { None };
        // A path that can't be written must be found out before the runs are paid for.
        if let Some(file) = record {
            append(file, "")?;
        }
        let run = |agent: &dyn Agent| {
            let started = Timestamp::now();
            let applying = scenarios.iter().filter(|scenario| scenario.reason_to_skip(view).is_none());
            let progress = output::slow_progress(applying.count() * self.runs as usize, "running the agent");
            let traces = Mutex::new(String::new());
            let observe = |verdict: &ScenarioResult, number| {
                progress.inc(1);
                if record.is_some()
                    && let Some(trace) = trace_of(verdict, number, started)
                {
                    *traces.lock().unwrap_or_else(PoisonError::into_inner) +=
                        &format!("{}\n", serde_json::json!(trace));
                }
            };
            let trial = Trial {
                agent,
                policy: &view.policy(tools, library.config.guard.unlisted),
                runs: self.runs,
                jobs: self.jobs(),
                transcripts: &library.layout.transcripts().join(started.strftime("%Y%m%d-%H%M%S%.3f").to_string()),
                observe: &observe,
            };
            let report = replay.run_with_agent(scenarios, &trial)?;
            if let Some(file) = record {
                append(file, &traces.lock().unwrap_or_else(PoisonError::into_inner))?;
            }
            Ok(report)
        };
        match &self.agent {
            Some(command) => run(&CommandAgent { command, timeout: self.timeout(), view, tools }),
            None => self.on_host(library, view, run),
        }
    }

    fn jobs(&self) -> usize {
        let default = if self.host.is_some() { 4 } else { 1 };
        self.jobs.unwrap_or(default).into()
    }

    fn timeout(&self) -> Duration {
        let default = if self.agent.is_some() { 30 } else { 300 };
        Duration::from_secs(self.timeout.unwrap_or(default))
    }
}

/// A run that ended in an error tells nothing, and is left out.
fn trace_of(verdict: &ScenarioResult, number: u32, started: Timestamp) -> Option<Trace> {
    let outcome = match verdict.status {
        ScenarioStatus::Passed => TraceOutcome::Success,
        ScenarioStatus::Failed => TraceOutcome::Failure,
        ScenarioStatus::Skipped => TraceOutcome::Unknown,
        ScenarioStatus::Error => return None,
    };
    let id = format!("replay-{}-{}-{number}", started.as_millisecond(), verdict.id);
    Some(Trace { id: Some(id), at: verdict.scenario.now.or(Some(started)), outcome, ..verdict.run.as_ref()?.into() })
}

fn append(path: &Path, lines: &str) -> Result<()> {
    let file = File::options().create(true).append(true).open(path);
    file.and_then(|mut file| file.write_all(lines.as_bytes())).map_err(|cause| Error::io("write", path, &cause))
}

#[cfg(feature = "serve")]
impl AgentOptions {
    pub fn grader(&self) -> Result<Option<Box<dyn Grader>>> {
        /// Not --timeout, which is for a whole run and may be short on purpose.
        const GRADING_TIMEOUT: Duration = Duration::from_secs(300);
        let Some(name) = &self.model else { return Ok(None) };
        Ok(Some(Box::new(ChatModel::from_environment(name, GRADING_TIMEOUT)?)))
    }

    fn on_host<T>(&self, library: &Library, view: &View, run: impl FnOnce(&dyn Agent) -> Result<T>) -> Result<T> {
        let kind = match self.host {
            Some(HostName::Claude) => hosts::HostKind::Claude,
            Some(HostName::Codex) => hosts::HostKind::Codex,
            Some(HostName::Openai) | None => {
                let name = self.host_model.as_ref().or(self.model.as_ref());
                let name =
                    name.ok_or_else(|| Error::new("--host openai needs a model").hint("name one with --model"))?;
                hosts::HostKind::OpenAi(Box::new(ChatModel::from_environment(name, self.timeout())?))
            }
        };
        let settings = hosts::HostSettings {
            kind,
            model: self.host_model.clone(),
            arguments: self.host_arg.clone(),
            skips_permissions: self.dangerously_skip_permissions,
            timeout: self.timeout(),
        };
        run(&hosts::Host::new(&settings, library, view)?)
    }
}

#[cfg(not(feature = "serve"))]
pub fn serve_mocks(_: &Path) -> Result<()> {
    Err(no_hosts())
}

#[cfg(not(feature = "serve"))]
impl AgentOptions {
    pub fn grader(&self) -> Result<Option<Box<dyn Grader>>> {
        if self.model.is_some() { Err(no_hosts()) } else { Ok(None) }
    }

    fn on_host<T>(&self, _: &Library, _: &View, _: impl FnOnce(&dyn Agent) -> Result<T>) -> Result<T> {
        Err(no_hosts())
    }
}

#[cfg(not(feature = "serve"))]
fn no_hosts() -> Error {
    Error::new("this build of skillbook has no hosts or models").hint("build it with the `serve` feature")
}
