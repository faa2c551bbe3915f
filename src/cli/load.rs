use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use super::options::{Format, FormatOption, LibraryOption};
use super::{Exit, output};
use crate::evolve::precedents;
use crate::load::{Delivery, LibrarySource, LoadOutput, Loader, LoaderSettings, Request, Size, hook};
use crate::report::phrase::{count, list};
use crate::report::text::printable;
use crate::report::{Error, Result, display_path};

/// Print the skills that a message needs, to put after it in an agent's prompt
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook load \"where is my parcel\" --session chat-42 --budget 2000")]
pub struct Args {
    /// The user's message
    #[arg(required_unless_present_any = ["done", "hook", "skill"], conflicts_with_all = ["done", "hook", "skill"])]
    text: Option<String>,
    /// Give this skill in full, such as one that was offered as a candidate
    #[arg(long, value_name = "NAME", conflicts_with_all = ["done", "hook"])]
    skill: Option<String>,
    /// Keep skills and their versions from one message of this conversation to the next
    #[arg(long, value_name = "ID", conflicts_with = "hook")]
    session: Option<String>,
    /// End the session's task, which unloads all but the persistent skills
    #[arg(long, requires = "session")]
    done: bool,
    /// Leave out whole skills to stay within this many tokens, by estimate
    #[arg(long, value_name = "TOKENS")]
    budget: Option<usize>,
    /// Add up to this many recorded runs that worked for like requests, masked, in what the budget leaves
    #[arg(long, value_name = "N", conflicts_with_all = ["done", "skill", "from"])]
    recall: Option<usize>,
    /// Act as Claude Code's UserPromptSubmit and SessionStart hook: read its event on stdin, and never block the prompt
    #[arg(long, conflicts_with_all = ["done", "format"])]
    hook: bool,
    #[command(flatten)]
    origin: OriginOptions,
    #[command(flatten)]
    format: FormatOption,
}

/// Which skills an agent draws on.
#[derive(clap::Args)]
pub struct OriginOptions {
    /// Use only the skills of this profile in config.yaml
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// Use the release published at s3://BUCKET/PREFIX instead of a local library
    #[arg(long, value_name = "URL")]
    pub from: Option<String>,
}

impl OriginOptions {
    pub fn source(&self, library: &LibraryOption) -> Result<LibrarySource> {
        match &self.from {
            Some(url) => LibrarySource::published(url),
            None => library.layout().map(LibrarySource::local),
        }
    }
}

/// Whether the command line is meant for the hook. A slip in it must not exit with 2, or the host erases the prompt.
pub fn is_hook_call() -> bool {
    let has = |word: &str| std::env::args_os().any(|argument| argument == word);
    // A slip in `guard --hook` must refuse, even if it names a profile or a folder called `load`.
    has("load") && has("--hook") && !has("guard")
}

pub(super) fn excuse_misused_hook(misuse: &clap::Error) -> Exit {
    excuse_hook(&Error::new(misuse.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ")));
    Exit::Pass
}

/// Tells the user of the hook's host what went wrong, and lets the prompt through.
fn excuse_hook(error: &Error) {
    output::warn(error);
    let reply = hook::warning(&format!("no skills were loaded: {error}"));
    output::print_raw(&format!("{reply:#}\n")).ok();
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        crate::search::expect_one_message();
        if self.hook {
            self.run_hook(library).unwrap_or_else(|error| excuse_hook(&error));
            return Ok(Exit::Pass);
        }
        let answer = self.answer(library, self.session.as_deref(), self.text.as_deref(), |loader, request| {
            match (&self.text, &self.skill) {
                (Some(input), _) => loader.find(input, request),
                (None, Some(name)) => loader.by_name(name, request),
                (None, None) => Ok(loader.finish(request)?.0),
            }
        })?;
        if self.format.format == Format::Json {
            output::print_json(&LoadOutput::of(&answer))?;
            return Ok(Exit::Pass);
        }
        if io::stdout().is_terminal() {
            output::print(&answer.text.lines().map(|line| format!("{}\n", printable(line))).collect::<String>())?
        } else {
            output::print_raw(&answer.text)?
        }
        let skills = count(answer.skills.len(), "skill");
        let Delivery { tokens, tokens_all, .. } = &answer;
        output::eprint(&format!("Loaded {skills}: about {tokens} tokens, against {tokens_all} for all of them.\n"));
        if let Some(recalled) = &answer.recalled {
            output::eprint(&format!("Recalled {} that worked for a like request.\n", count(recalled.len(), "run")));
        }
        if !answer.candidates.is_empty() {
            let candidates = count(answer.candidates.len(), "candidate");
            output::eprint(&format!("Offered {candidates}: `load --skill NAME` gives one in full.\n"));
        }
        Ok(Exit::Pass)
    }

    fn run_hook(&self, library: &LibraryOption) -> Result<()> {
        let Some(event) = hook::LoadHookEvent::read(io::stdin())? else { return Ok(()) };
        let session = event.session.as_deref();
        let answer = self.answer(library, session, event.prompt(), |loader, request| event.ask(loader, request))?;
        let command = self.command_to_load(library, session);
        let reply = event.reply(&answer, Size::budget(self.budget).tokens, &command);
        output::print_raw(&format!("{reply:#}\n"))
    }

    /// The command that gives a skill from the same library to the same session, up to the skill's name.
    fn command_to_load(&self, library: &LibraryOption, session: Option<&str>) -> String {
        // The agent's shell may be in another folder by then.
        let whole = |path: &Path| display_path(&std::path::absolute(path).unwrap_or_else(|_| path.into()));
        let program = PathBuf::from(std::env::args_os().next().unwrap_or_else(|| "skillbook".into()));
        let is_found_by_name = program.components().count() == 1;
        let mut words = vec![if is_found_by_name { display_path(&program) } else { whole(&program) }, "load".into()];
        let options = [
            ("--library", library.folder.as_deref().map(whole)),
            ("--from", self.origin.from.clone()),
            ("--profile", self.origin.profile.clone()),
            ("--session", session.map(String::from)),
        ];
        for (flag, value) in options {
            if let Some(value) = value {
                words.extend([flag.into(), value]);
            }
        }
        words.push("--skill".into());
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| "skillbook load --skill".into())
    }

    fn answer(
        &self,
        library: &LibraryOption,
        session: Option<&str>,
        message: Option<&str>,
        ask: impl FnOnce(&Loader, Request) -> Result<Delivery>,
    ) -> Result<Delivery> {
        let source = self.origin.source(library)?;
        let degraded = source.sync()?.into_iter().collect();
        let _held = source.hold()?;
        let loader =
            Loader::open(&source.layout, LoaderSettings::read(&source.layout)?, self.origin.profile.as_deref())?;
        // Freeing the catalog just before the process ends would only cost time.
        let loader = Box::leak(Box::new(loader));
        if loader.is_empty() {
            output::warn(
                &Error::new("no skill is stable, so there is none to load")
                    .hint("release one with `skillbook promote`"),
            );
        }
        let characters = if self.hook { hook::BLOCK_CHARACTERS } else { usize::MAX };
        let room = Size { characters, ..Size::budget(self.budget) };
        let request = Request { session, room, is_remembered: self.hook, degraded };
        let mut answer = ask(loader, request)?;
        if let Some(most) = self.recall
            && most > 0
            && let Some(message) = message
        {
            // The skills are what the agent needs, so they are given whatever is wrong with the log.
            let recalled = precedents::of(loader, &mut answer.degraded)
                .and_then(|precedents| loader.recall(message, precedents, most, room, &mut answer));
            if let Err(error) = recalled {
                answer.degraded.push(format!("nothing is recalled: {error}"));
            }
        }
        warn_of(&answer);
        Ok(answer)
    }
}

fn warn_of(answer: &Delivery) {
    const SHOWN: usize = 10;
    for message in answer.degraded.iter().take(SHOWN) {
        output::warn(&Error::new(message));
    }
    if answer.degraded.len() > SHOWN {
        let message = format!("and {}", count(answer.degraded.len() - SHOWN, "more problem"));
        output::warn(&Error::new(message).hint("--format json lists them all"));
    }
    if !answer.left_out.is_empty() {
        let names = list(answer.left_out.iter().map(|loaded| &loaded.skill.name));
        output::warn(&Error::new(format!("left out to keep within the budget: {names}")));
    }
}
