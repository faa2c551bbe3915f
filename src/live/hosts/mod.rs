//! Real agents for `replay --host`. Each run has a scratch folder with the skills in it, and the mocks as tools.

mod claude;
mod codex;
mod mock_server;
mod mock_tools;
mod observer;
mod openai;
mod workspace;

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;

pub use mock_server::serve_mocks;

use super::model::ChatModel;
use crate::exchange::export::{self, HostedSkill};
use crate::library::{Library, Tools, View};
use crate::load::Loaded;
use crate::replay::Scenario;
use crate::replay::agent::{Agent, AgentAttempt};
use crate::replay::process::{Process, Silence};
use crate::report::phrase::shorten;
use crate::report::{Error, Result};
use crate::skill::prose;
use mock_tools::MockTools;
use observer::Observer;
use workspace::Workspace;

/// How much of a host's own message an error quotes.
const CHARACTERS_QUOTED: usize = 500;

pub enum HostKind {
    Claude,
    Codex,
    OpenAi(Box<ChatModel>),
}

pub struct HostSettings {
    pub kind: HostKind,
    /// The host's model, where the user names one.
    pub model: Option<String>,
    /// Passed to the host's program as they are.
    pub arguments: Vec<String>,
    pub skips_permissions: bool,
    /// For one run.
    pub timeout: Duration,
}

pub struct Host<'a> {
    settings: &'a HostSettings,
    view: &'a View,
    catalogue: Option<&'a Tools>,
    skills: Vec<HostedSkill<'a>>,
}

/// One run on a host.
struct HostTask<'a> {
    host: &'a Host<'a>,
    scenario: &'a Scenario,
    workspace: Workspace,
    tools: &'a MockTools,
    deadline: Instant,
}

impl HostKind {
    /// Where the host reads a project's skills.
    fn skills_folder(&self) -> &'static str {
        match self {
            Self::Claude => ".claude/skills",
            Self::Codex | Self::OpenAi(_) => ".agents/skills",
        }
    }

    /// Its program, and the npm package that has it.
    fn program(&self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::Claude => Some(("claude", "@anthropic-ai/claude-code")),
            Self::Codex => Some(("codex", "@openai/codex")),
            Self::OpenAi(_) => None,
        }
    }
}

impl<'a> Host<'a> {
    pub fn new(settings: &'a HostSettings, library: &'a Library, view: &'a View) -> Result<Self> {
        if let Some((program, package)) = settings.kind.program()
            && find_program(program).is_none()
        {
            let error = Error::new(format!("there is no `{program}` on the PATH"));
            return Err(error.hint(format!("install it, as with `npm install -g {package}`, and log in")));
        }
        Ok(Self { settings, view, catalogue: library.tools()?, skills: export::for_a_host(library, view)? })
    }

    fn run(&self, scenario: &Scenario, tools: &MockTools, observer: &mut Observer) -> Result<()> {
        let workspace = Workspace::prepare(scenario, &self.skills, self.settings.kind.skills_folder())?;
        let task =
            HostTask { host: self, scenario, workspace, tools, deadline: Instant::now() + self.settings.timeout };
        match &self.settings.kind {
            HostKind::Claude => claude::run(&task, observer),
            HostKind::Codex => codex::run(&task, observer),
            HostKind::OpenAi(model) => openai::run(model, &task, observer),
        }
    }
}

impl Agent for Host<'_> {
    fn attempt(&self, scenario: &Scenario, _: &[Loaded]) -> AgentAttempt {
        let tools = MockTools::of(self.catalogue, self.view, scenario);
        let mut observer = Observer::new(scenario, self.view, &tools);
        let ended = self.run(scenario, &tools, &mut observer);
        observer.finish(ended)
    }
}

impl HostTask<'_> {
    /// The user's first message. A scenario with no input tests its skill and not the choice of it.
    fn prompt(&self) -> String {
        let name = || self.tested_skills().first().map_or("", |hosted| &hosted.folder);
        self.scenario.input.clone().unwrap_or_else(|| format!("Use the skill {}.", name()))
    }

    /// What a real deployment would tell the agent beside the user's words. Empty if there is nothing.
    fn briefing(&self) -> String {
        let scenario = self.scenario;
        let mut parts = Vec::new();
        if let Some(now) = scenario.now {
            parts.push(format!("The time now is {now}."));
        }
        if !scenario.context.is_empty() {
            parts.push(format!("The context of this conversation: {}", json!(scenario.context)));
        }
        for call in scenario.earlier_calls.calls().to_vec() {
            let result = call.past().map(|past| past.result.to_string()).unwrap_or_default();
            parts.push(format!("Earlier in it you called {} with {}, and got {result}.", call.tool, json!(call.args)));
        }
        for skill in self.host.view.persistent() {
            parts.push(format!("Always follow this:\n{}", prose::body(skill)));
        }
        parts.join("\n\n")
    }

    /// The skills that the scenario names, and that the host has to choose or leave alone.
    fn tested_skills(&self) -> Vec<&HostedSkill<'_>> {
        let is_tested =
            |name: &String| self.scenario.skill() == Some(name) || self.scenario.route.wanted().contains(name);
        self.host.skills.iter().filter(|hosted| is_tested(&hosted.skill.name)).collect()
    }

    /// A run proves nothing about routing if the model was never offered the skill.
    fn require_on_offer(&self, is_offered: impl Fn(&HostedSkill) -> bool) -> Result<()> {
        let is_missing = |hosted: &HostedSkill| !hosted.skill.manual && !is_offered(hosted);
        let tested = self.tested_skills();
        let missing = if tested.is_empty() && self.host.skills.iter().all(is_missing) {
            self.host.skills.first()
        } else {
            tested.into_iter().find(|hosted| is_missing(hosted))
        };
        match missing {
            Some(hosted) => Err(Error::new(format!("the host did not offer the skill {} to its model", hosted.folder))
                .hint("`skillbook lint` names what makes a host drop a skill")),
            None => Ok(()),
        }
    }

    /// The host's program, in the scratch folder.
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(find_program(program).unwrap_or(program.into()));
        // Claude Code refuses to start inside itself, and a hook of the user's must not find the real library.
        command.current_dir(self.workspace.folder()).env_remove("CLAUDECODE").env_remove("SKILLBOOK_LIBRARY");
        command.env("PWD", self.workspace.folder());
        command
    }

    fn start(&self, command: &mut Command) -> Result<Process> {
        let program = command.get_program().to_string_lossy().into_owned();
        Process::start(command, self.deadline).map_err(|cause| Error::new(format!("cannot start {program}: {cause}")))
    }

    /// Why a host stopped talking before it had finished, in its own words where it has any.
    fn silenced(&self, silence: Silence, mut process: Process, last_complaint: Option<String>) -> Error {
        let error = match silence {
            Silence::TimedOut => self.timed_out(),
            Silence::Ended => Error::new(format!("the host {} before it had finished", process.ending())),
        };
        let stderr = process.stop();
        let first_error = stderr.iter().find(|line| line.to_lowercase().starts_with("error"));
        let last_words = if silence == Silence::Ended { stderr.last() } else { None };
        match last_complaint.as_ref().or(first_error).or(last_words) {
            Some(words) => {
                Error { message: format!("{}: {}", error.message, shorten(words, CHARACTERS_QUOTED)), ..error }
            }
            None => error,
        }
    }

    fn timed_out(&self) -> Error {
        Error::new(format!("the host timed out after {} s", self.host.settings.timeout.as_secs()))
            .hint("raise --timeout")
    }
}

/// As a whole path, since the program is started in another folder. npm installs a `.cmd` file on Windows.
fn find_program(name: &str) -> Option<PathBuf> {
    let endings: &[&str] = if cfg!(windows) { &[".exe", ".cmd"] } else { &[""] };
    let path = std::env::var_os("PATH")?;
    let mut files = std::env::split_paths(&path)
        .flat_map(|folder| endings.iter().map(move |end| folder.join(format!("{name}{end}"))));
    std::path::absolute(files.find(|file| file.is_file())?).ok()
}
