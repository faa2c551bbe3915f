use serde_json::json;

use super::options::{FormatOption, LibraryOption, warn_of_unread};
use super::promote::describe;
use super::{Verdict, complete, output};
use crate::library::{Config, Library, parse_version};
use crate::release::{self, rollback::aftermath, rollback::roll_back};
use crate::report::text::{GOOD, paint, printable};
use crate::report::{Error, Result};

/// Undo a skill's last release at once, with no gate
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook rollback refund_processing@1.1.0 --reason \"double refunds\"")]
pub struct Args {
    /// The skill. With the bad version named, the command is safe to repeat
    #[arg(value_name = "NAME[@BAD]", add = complete::versions())]
    skill: String,
    /// Go back to this version, undoing every release after it
    #[arg(long, value_name = "VERSION", add = complete::versions_of_named_skill())]
    to: Option<String>,
    /// Why, for the history
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    #[command(flatten)]
    format: FormatOption,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Verdict> {
        let layout = library.layout()?;
        let lock = layout.lock()?;
        let mut library = Library::open_with(layout, Config::default())?;
        warn_of_unread(&library);
        let (name, bad) = library.target(&self.skill)?;
        let to = self.to.as_deref().map(parse_version).transpose()?;
        let done = roll_back(&library, name, bad.as_ref(), to.as_ref(), &release::stamp(self.reason))?;
        if done.moves.is_empty() {
            library.save_registry(&done.state, &lock)?;
        } else {
            library.save(&done.state, &lock)?;
        }
        drop(lock);
        done.warnings.iter().for_each(output::warn);
        self.format.print(&json!({"changes": done.moves}), || match (&done.moves[..], bad) {
            ([], Some(bad)) => format!("nothing to do: {}@{bad} is not live\n", printable(name)),
            ([], None) => format!("nothing to do: {} is at that version\n", printable(name)),
            (moves, _) => moves.iter().map(|it| format!("{} {}\n", paint(GOOD, "rolled back"), describe(it))).collect(),
        })?;
        if !done.moves.is_empty() {
            let old = library.state.replace(done.state).unwrap_or_default();
            read_settings(&mut library);
            aftermath::warnings(&library, &old, &done.moves).iter().for_each(output::warn);
        }
        Ok(Verdict::Pass)
    }
}

fn read_settings(library: &mut Library) {
    match Config::read(&library.layout.config_file()) {
        Ok(config) => library.config = config,
        Err(error) => {
            let message = format!("the result was checked without the settings and their pins: {}", error.message);
            output::warn(&Error { message, ..error });
        }
    }
}
