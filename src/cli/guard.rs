use std::io;
use std::path::Path;
use std::time::Duration;
use std::{panic, process, thread};

use super::options::{LibraryOption, ViewOptions};
use super::{Exit, json, output};
use crate::live::guard::{Guard, hook, lines};
use crate::live::rules::Selection;
use crate::report::Result;
use crate::trace::Lines;

/// The host lets a call through when its hook times out, so the hook gives up first.
const HOOK_PATIENCE: Duration = Duration::from_secs(20);

/// Judge an agent's tool calls before it makes them, by JSON lines or as a hook
#[derive(clap::Args)]
#[command(after_help = r#"Example:
  echo '{"session": "chat-42", "tool": "process_refund", "args": {"order_id": "A1"}}' | skillbook guard"#)]
pub struct Args {
    /// Act as Claude Code's tool hooks: read one event on stdin, and refuse the call if anything goes wrong
    #[arg(long)]
    hook: bool,
    /// Use only the skills of this profile in config.yaml
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    #[command(flatten)]
    view: ViewOptions,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let selection = Selection { latest: self.view.latest, with: self.view.with, profile: self.profile };
        if self.hook {
            answer_hook(library, selection)?;
        } else {
            answer_lines(&Guard::new(&library.layout()?, selection))?;
        }
        Ok(Exit::Pass)
    }
}

fn answer_lines(guard: &Guard) -> Result<()> {
    for line in Lines::new(Path::new("stdin"), io::stdin()) {
        output::print_raw(&json::line(&lines::answer(guard, &line?))?)?;
        if output::reader_has_left() {
            break;
        }
    }
    Ok(())
}

fn answer_hook(library: &LibraryOption, selection: Selection) -> Result<()> {
    panic::set_hook(Box::new(|panic| refuse_and_exit(&panic.to_string())));
    thread::spawn(|| {
        thread::sleep(HOOK_PATIENCE);
        refuse_and_exit(&format!("it has no verdict after {} seconds", HOOK_PATIENCE.as_secs()));
    });
    let event = hook::GuardHookEvent::read(io::stdin())?;
    // Freeing a long session just before the process ends would only cost time.
    let guard = library.layout().map(|layout| &*Box::leak(Box::new(Guard::new(&layout, selection))));
    match hook::reply(guard, &event)? {
        Some(reply) => output::print_raw(&format!("{reply}\n")),
        None => Ok(()),
    }
}

/// Of the exit codes, only 2 makes the host refuse the call.
fn refuse_and_exit(why: &str) -> ! {
    output::eprint(&format!("skillbook refuses the call: {why}\n"));
    process::exit(2)
}
