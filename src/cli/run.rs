use std::path::PathBuf;

use clap::ValueHint;
use serde_json::{Map, Value};

use super::Exit;
use super::load::OriginOptions;
use super::options::{FormatOption, LibraryOption, ViewOptions};
use crate::report::{Error, Result};

/// Follow the flow that a message triggers, on real tools, to its end or next question
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook run \"refund order A1001\" --session chat-42 --upstream servers.json\n
The next run in the session gives the user's answer. Exit 1 if the run failed, the fate of a call is unknown,
or no skill takes the message.")]
pub struct Args {
    /// The user's message
    #[arg(required_unless_present = "done", conflicts_with = "done")]
    text: Option<String>,
    /// The conversation, in which a run waits for the next message
    #[arg(long, value_name = "ID")]
    session: String,
    /// The MCP servers that have the tools, as {"mcpServers": …}
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    upstream: Option<PathBuf>,
    /// The model that answers `llm_judge` steps, at OPENAI_BASE_URL and with OPENAI_API_KEY
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Set keys of the session's context, from a JSON object
    #[arg(long, value_name = "JSON", value_parser = parse_context)]
    context: Option<Map<String, Value>>,
    /// Run this skill, whatever the message triggers
    #[arg(long, value_name = "NAME")]
    skill: Option<String>,
    /// How long to wait for each answer of a tool or of the model
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Give up the session's run
    #[arg(long)]
    done: bool,
    #[command(flatten)]
    origin: OriginOptions,
    #[command(flatten)]
    view: ViewOptions,
    #[command(flatten)]
    format: FormatOption,
}

fn parse_context(text: &str) -> Result<Map<String, Value>, String> {
    serde_json::from_str(text).map_err(|cause| format!(r#"{cause}; write an object such as {{"user_id": "u1"}}"#))
}

#[cfg(not(feature = "serve"))]
impl Args {
    pub(super) fn run(self, _: &LibraryOption) -> Result<Exit> {
        Err(Error::new("this build of skillbook cannot call tools").hint("build it with the `serve` feature"))
    }
}

#[cfg(feature = "serve")]
mod execute {
    use std::time::Duration;

    use super::{Args, Error, Exit, LibraryOption, Result};
    use crate::cli::options::{Format, require_whole};
    use crate::cli::output;
    use crate::live::run::{AvailableSkills, RunOptions, RunReport, Runner};
    use crate::load::{Loader, LoaderSettings};
    use crate::report::phrase::list;
    use crate::report::text::printable;
    use crate::run::Outcome;

    impl Args {
        pub(in crate::cli) fn run(self, library: &LibraryOption) -> Result<Exit> {
            if self.text.as_ref().is_some_and(|text| text.trim().is_empty()) {
                return Err(Error::new("the input is empty").hint("give the user's message"));
            }
            let offer = self.offer(library)?;
            let options = RunOptions {
                session: &self.session,
                skill: self.skill.as_deref(),
                context: self.context.clone().unwrap_or_default(),
                upstream: self.upstream.as_deref(),
                model: self.model.as_deref(),
                timeout: Duration::from_secs(self.timeout.into()),
                warn: output::warn,
            };
            let report = Runner::open(&offer, options)?.take(self.text.as_deref(), |report| self.show(report))?;
            Ok(Exit::fail_if(match report.outcome {
                None => !self.done,
                Some(outcome) => outcome == Outcome::Failed || !report.unknown.is_empty(),
            }))
        }

        fn offer(&self, library: &LibraryOption) -> Result<AvailableSkills> {
            let mut trial = None;
            if self.view.latest || !self.view.with.is_empty() {
                if self.origin.profile.is_some() || self.origin.from.is_some() {
                    let error = Error::new("--latest and --with try the whole local library");
                    return Err(error.hint("leave out --profile and --from"));
                }
                let library = library.open()?;
                let view = self.view.view(library)?;
                require_whole(&view)?;
                trial = Some((library, view));
            }
            let source = self.origin.source(library)?;
            if let Some(trouble) = source.sync()? {
                output::warn(&Error::new(trouble));
            }
            let _held = source.hold()?;
            let loader =
                Loader::open(&source.layout, LoaderSettings::read(&source.layout)?, self.origin.profile.as_deref())?;
            Ok(AvailableSkills { loader, trial })
        }

        fn show(&self, report: &RunReport) -> Result<()> {
            self.format.print(report, || replies(report))?;
            match (&report.skill, &report.version, report.outcome) {
                (Some(skill), Some(version), Some(outcome)) => {
                    if self.format.format == Format::Text {
                        let status = format!("{skill}@{version}: {outcome}{}", particulars(report));
                        output::eprint(&format!("{}\n", printable(&status)));
                    }
                }
                _ if self.done => output::eprint("This session has no run to give up.\n"),
                _ => output::warn(
                    &Error::new("no run is waiting in this session, and the message triggers no skill")
                        .hint("`skillbook search --explain` shows why; --skill names one"),
                ),
            }
            Ok(())
        }
    }

    /// Replies quote users and tools, so even a pipe gets them without control characters.
    fn replies(report: &RunReport) -> String {
        let lines = report.replies.iter().flat_map(|reply| reply.lines());
        lines.map(|line| format!("{}\n", printable(line))).collect()
    }

    fn particulars(report: &RunReport) -> String {
        let mut text = String::new();
        if let Some(reason) = &report.reason {
            text += &format!(": {reason}");
        }
        if !report.tools.is_empty() {
            text += &format!(" (called {})", list(&report.tools));
        }
        text
    }
}
