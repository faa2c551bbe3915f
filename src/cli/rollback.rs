use std::collections::BTreeSet;

use super::options::{FormatOption, LibraryOption, warn_of_unread};
use super::promote::describe;
use super::{Exit, complete, json, output};
use crate::library::{Config, Library, Replacement, Transaction, parse_version};
use crate::release::rollback::{Rollback, aftermath, roll_back};
use crate::release::{self, Move};
use crate::report::text::{GOOD, paint, printable};
use crate::report::{Error, Result, display_path};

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
    /// For a library in place: also put the skills' folders back, unless that would lose uncommitted work
    #[arg(long)]
    restore: bool,
    /// Why, for the history
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    #[command(flatten)]
    format: FormatOption,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let layout = library.layout()?;
        if self.restore && layout.is_tree() {
            let error = Error::new("--restore is for a library in place; a tree keeps each version's own files");
            return Err(error.hint("leave it out, and `skillbook export` afterwards"));
        }
        let Transaction { mut library, lock } = Transaction::begin_in_emergency(layout)?;
        warn_of_unread(&library);
        let (name, bad) = library.target(&self.skill)?;
        let to = self.to.as_deref().map(parse_version).transpose()?;
        let done = roll_back(&library, name, bad.as_ref(), to.as_ref(), &release::stamp(self.reason))?;
        let restorations = if self.restore { restorations(&library, name, &done)? } else { Vec::new() };
        if done.moves.is_empty() {
            library.save_registry(&done.state, &lock)?;
        } else {
            library.save(&done.state, &lock)?;
        }
        restorations.iter().try_for_each(Replacement::carry_out)?;
        drop(lock);

        output::warn_all(&done.warnings);
        let restored: Vec<_> = restorations.iter().map(|restoration| display_path(&restoration.folder)).collect();
        let result = json::Rollback { changes: &done.moves, restored: self.restore.then_some(restored.as_slice()) };
        self.format.print(&result, || {
            let mut text = String::new();
            for moved in &done.moves {
                text += &format!("{} {}\n", paint(GOOD, "rolled back"), describe(moved));
            }
            for folder in &restored {
                text += &format!("{} {}; commit it\n", paint(GOOD, "restored"), printable(folder));
            }
            if !text.is_empty() {
                return text;
            }
            match bad {
                Some(bad) => format!("nothing to do: {}@{bad} is not live\n", printable(name)),
                None => format!("nothing to do: {} is at that version\n", printable(name)),
            }
        })?;

        for moved in done.moves.iter().filter(|moved| !self.restore || moved.to.is_none()) {
            if let Some(warning) = folder_left_behind(&library, moved) {
                output::warn(&warning);
            }
        }
        if !done.moves.is_empty() {
            let old = library.state.replace(done.state).unwrap_or_default();
            read_settings(&mut library);
            output::warn_all(aftermath::warnings(&library, &old, &done.moves));
        }
        Ok(Exit::Pass)
    }
}

/// For the skill that was named, whether or not it moved, and for those that moved with it.
fn restorations(library: &Library, named: &str, done: &Rollback) -> Result<Vec<Replacement>> {
    let names: BTreeSet<&str> = done.moves.iter().map(|moved| moved.skill.as_str()).chain([named]).collect();
    let mut restorations = Vec::new();
    for name in names {
        let Some(stable) = done.state.skills.get(name).and_then(|releases| releases.stable.as_ref()) else { continue };
        let restoration = library.restoration(name, stable).map_err(|error| {
            error.hint("nothing was written: commit or stash that work, or roll back without --restore")
        })?;
        restorations.push(restoration);
    }
    restorations.retain(Replacement::is_needed);
    Ok(restorations)
}

/// Hosts that read a skill's folder know nothing of versions.json.
fn folder_left_behind(library: &Library, moved: &Move) -> Option<Error> {
    let folder = library.folder_of(&moved.skill).filter(|folder| Some(&folder.version) != moved.to.as_ref())?;
    let warning = Error::new(format!("hosts that read {} are not rolled back", display_path(&folder.folder)));
    Some(match &moved.to {
        Some(version) => warning.hint(format!("run `skillbook rollback {} --to {version} --restore`", moved.skill)),
        None => warning.hint("remove the folder; git still has it"),
    })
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
