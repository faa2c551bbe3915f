//! Executes a flow for real, a message at a time. Between messages the run is a file, so any process can go on with it.
//!
//! A message is stored with the run until the user has been shown what came of it. A run that is found with a message
//! was therefore interrupted, and the next message is never taken as the answer to a question that nobody saw.

mod driver;
mod skills;
mod store;
mod tools;

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;
use serde_json::{Map, Value};

pub use skills::AvailableSkills;

use super::masked_log::{MaskedLog, RUN_PREFIX};
use super::model::ChatModel;
use super::session::{LockedSession, StoredSessions};
use crate::report::phrase::{list, quote};
use crate::report::{Error, Result};
use crate::run::{Cause, Machine, Outcome, Response, Role};
use crate::trace::Trace;
use driver::{Driver, Halt};
use store::{RunFile, StoredRun, UnknownCall};
use tools::ToolServers;

pub struct RunOptions<'a> {
    pub session: &'a str,
    /// The skill to begin with, in place of the one that the message triggers.
    pub skill: Option<&'a str>,
    pub context: Map<String, Value>,
    pub upstream: Option<&'a Path>,
    pub model: Option<&'a str>,
    /// For each call of a tool or of the model.
    pub timeout: Duration,
    pub warn: fn(&Error),
}

/// What came of one message. With no skill, there was nothing to run.
#[derive(Default, Serialize, JsonSchema)]
pub struct RunReport {
    pub skill: Option<String>,
    #[schemars(with = "Option<String>")]
    pub version: Option<Version>,
    pub outcome: Option<Outcome>,
    /// What to say to the user.
    pub replies: Vec<String>,
    /// The tools that were called for this message, in order.
    pub tools: Vec<String>,
    /// Why it ended, where the outcome does not say it all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The calls whose fate is unknown, if there are any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unknown: Vec<UnknownCall>,
}

/// The right to act in a session, which one process has at a time.
pub struct Runner<'a> {
    available: &'a AvailableSkills,
    options: RunOptions<'a>,
    sessions: StoredSessions,
    run_file: RunFile,
    model: Option<ChatModel>,
    servers: Option<ToolServers>,
}

impl<'a> Runner<'a> {
    pub fn open(available: &'a AvailableSkills, options: RunOptions<'a>) -> Result<Self> {
        let model = options.model.map(|name| ChatModel::from_environment(name, options.timeout)).transpose()?;
        let servers = options.upstream.map(|file| ToolServers::read(file, options.timeout)).transpose()?;
        let run_file = RunFile::claim(available.layout(), options.session)?;
        Ok(Self { available, options, sessions: StoredSessions::new(available.layout()), run_file, model, servers })
    }

    /// Goes on until the run ends or needs the user, and gives `show` the result. Without a message, the
    /// run is given up.
    pub fn take(mut self, message: Option<&str>, show: impl FnOnce(&RunReport) -> Result<()>) -> Result<RunReport> {
        let stored = self.run_file.read(self.options.warn)?;
        self.lock_session()?.set_context(self.options.context.clone())?;
        let run = match (stored, message) {
            (Some(run), _) => Some(self.resume(run, message)?),
            (None, Some(message)) => self.begin(message)?,
            (None, None) => None,
        };
        let Some(run) = run else {
            let report = RunReport::default();
            show(&report)?;
            return Ok(report);
        };
        self.run_file.write(&run)?;
        // Servers may be slow to end. End them first, so that the process exits right after it shows a question.
        self.servers = None;

        let report = report_of(&run);
        if report.outcome == Some(Outcome::Waiting) {
            show(&report)?;
            self.run_file.write(&run.shown())?;
        } else {
            if let Err(error) = self.log(&run) {
                (self.options.warn)(&error);
            }
            show(&report)?;
            self.run_file.clear()?;
        }
        Ok(report)
    }

    fn lock_session(&self) -> Result<LockedSession<'_>> {
        self.sessions.lock(self.options.session)
    }

    fn begin(&self, message: &str) -> Result<Option<StoredRun>> {
        let RunOptions { session, skill, warn, .. } = self.options;
        let Some((skill, mut view)) = self.available.choose(message, skill, session, warn)? else { return Ok(None) };
        let mut locked = self.lock_session()?;
        locked.set_input(message)?;
        self.available.add_binding_skills(&mut view, locked.session())?;
        let machine = Machine::start(&skill, message, &locked.session().context);
        drop(locked);

        let mut run = StoredRun::new(machine, &view, message);
        let outcome = Driver::new(self, &view, &mut run)?.drive(None);
        self.account_for(&run, outcome)?;
        Ok(Some(run))
    }

    fn resume(&self, mut run: StoredRun, message: Option<&str>) -> Result<StoredRun> {
        let mut view = run.view()?;
        let withdrawn = self.available.withdrawn_among(&view)?;
        let mut locked = self.lock_session()?;
        // This write also keeps the session from expiring before the run does. The session holds the run's lookups.
        locked.set_input(&run.machine.run().input)?;
        self.available.add_binding_skills(&mut view, locked.session())?;
        drop(locked);
        if let (Some(wanted), Some((running, _))) = (self.options.skill, &run.machine.run().skill)
            && wanted != running
        {
            let error = Error::new(format!("this session is in the middle of a run of {}", quote(running)));
            return Err(error.hint("leave out --skill to go on with it, or give it up with --done"));
        }

        let interrupted = run.message.clone();
        if interrupted.is_none() {
            run.message = message.map(String::from);
        }
        let mut driver = Driver::new(self, &view, &mut run)?;
        let response = match (&interrupted, message) {
            (Some(earlier), message) => {
                if message.is_some_and(|message| message.trim() != earlier.trim()) {
                    let warning = format!("the run was interrupted at {}, so this message is not used", quote(earlier));
                    (self.options.warn)(&Error::new(warning));
                    // The new message may be a change of mind.
                    driver.may_act = false;
                }
                driver.recover()?
            }
            (None, Some(message)) => Some(Response::Message(message.into())),
            (None, None) => None,
        };
        driver.halt = match (message, withdrawn) {
            (None, _) => Some(Halt { outcome: Outcome::Stopped, why: "the run was given up".into() }),
            (Some(_), Some(label)) => {
                Some(Halt { outcome: Outcome::Failed, why: format!("{label} was withdrawn after the run began") })
            }
            (Some(_), None) => None,
        };
        let outcome = driver.drive(response);
        self.account_for(&run, outcome)?;
        Ok(run)
    }

    /// Warns of each call whose fate is unknown. An error gets hints on what was called and how to go on.
    fn account_for(&self, run: &StoredRun, outcome: Result<()>) -> Result<()> {
        for call in &run.unknown {
            let tool = quote(&call.tool);
            let args = Value::from(call.args.clone());
            let warning = Error::new(format!("the fate of {tool} with {args} is unknown: {}", call.why));
            (self.options.warn)(&warning.hint("find out whether it took effect; this session will not send it again"));
        }
        outcome.map_err(|error| {
            let called = report_of(run).tools;
            let mut hints = Vec::from_iter(error.hint.clone());
            if !called.is_empty() {
                hints.push(format!("called so far: {}", list(&called)));
            }
            hints.push(format!("to go on, send {} again", quote(run.message.as_deref().unwrap_or_default())));
            error.hint(hints.join("; "))
        })
    }

    fn log(&self, run: &StoredRun) -> Result<()> {
        if !self.available.loader.keeps_logs() {
            return Ok(());
        }
        MaskedLog::new(self.available.layout()).append(Trace {
            // The same each time, so that a run which is logged again after a kill can be told from a second one.
            id: Some(format!("{RUN_PREFIX}{}", run.began.as_nanosecond())),
            at: Some(Timestamp::now()),
            session: Some(self.options.session.into()),
            ..Trace::from(run.machine.run())
        })
    }
}

/// What the user has not been shown yet.
fn report_of(stored: &StoredRun) -> RunReport {
    let run = stored.machine.run();
    let (skill, version) = run.skill.clone().unzip();
    let said = run.turns.iter().skip(stored.turns_shown).filter(|turn| turn.role == Role::Assistant);
    let reason = match (&run.ending.cause, stored.unknown.last()) {
        (Some(Cause::ToolTimedOut { tool }), Some(call)) if call.tool == *tool => {
            Some(format!("the fate of {} is unknown", quote(tool)))
        }
        (cause, _) => cause.as_ref().map(Cause::to_string),
    };
    RunReport {
        skill,
        version,
        outcome: Some(run.ending.outcome),
        replies: said.map(|turn| turn.text.clone()).collect(),
        tools: run.calls.iter().skip(stored.calls_shown).map(|call| call.tool.clone()).collect(),
        reason,
        unknown: stored.unknown.clone(),
    }
}
