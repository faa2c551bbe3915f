//! The options that several commands share.

use std::path::{Path, PathBuf};

use clap::{ValueEnum, ValueHint};

use super::json::Output;
use super::{complete, output};
use crate::diff;
use crate::library::write::Lock;
use crate::library::{Layout, Library, Transaction, View};
use crate::report::phrase::{count, list};
use crate::report::{Error, Finding, Result, github, sarif};
use crate::skill::expression::parse_time;
use crate::trace::Lines;
use crate::trace::Timestamp;

#[derive(clap::Args)]
pub struct LibraryOption {
    /// The library's root [default: the nearest one at or above the current folder]
    #[arg(short = 'L', long = "library", env = "SKILLBOOK_LIBRARY", hide_env_values = true, global = true)]
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath, display_order = 900)]
    pub folder: Option<PathBuf>,
}

impl LibraryOption {
    pub fn layout(&self) -> Result<Layout> {
        Layout::find(self.folder.as_deref())
    }

    /// Opens the library, and names on stderr what could not be read.
    pub fn open(&self) -> Result<&'static Library> {
        let library = self.open_quietly()?;
        warn_of_unread(library);
        Ok(library)
    }

    /// For the commands that report unreadable files as findings.
    pub fn open_quietly(&self) -> Result<&'static Library> {
        Ok(keep(Library::open(self.layout()?)?))
    }

    /// Like `open`, with the right to change it unless this is a dry run.
    pub fn open_to_change(&self, is_dry_run: bool) -> Result<(&'static Library, Option<Lock>)> {
        if is_dry_run {
            return Ok((self.open()?, None));
        }
        let (library, lock) = take_over(Transaction::begin(self.layout()?)?);
        Ok((library, Some(lock)))
    }
}

/// Does for a transaction's library what [`LibraryOption::open`] does.
pub fn take_over(Transaction { library, lock }: Transaction) -> (&'static Library, Lock) {
    let library = keep(library);
    warn_of_unread(library);
    (library, lock)
}

/// Freeing thousands of skills one by one just before the process ends would only cost time.
fn keep(library: Library) -> &'static Library {
    Box::leak(Box::new(diff::number_drafts(library)))
}

/// Warns of the files that cannot be read, and says whether there were any.
pub fn warn_of_unread(library: &Library) -> bool {
    const SHOWN: usize = 5;
    let current = library.definitions().filter(|definition| library.standing(definition).is_current());
    let broken = current.filter_map(|definition| definition.usable().err());
    let live = library.state.iter().flat_map(|state| &state.skills);
    let live = live.flat_map(|(name, releases)| releases.live().map(move |version| (name, version)));
    let gone = live.filter(|(name, version)| library.definition(name, version).is_none());
    let gone = gone.map(|(name, version)| library.gone(name, version));
    let unread: Vec<Error> =
        broken.chain(gone).chain(library.strays.iter().cloned()).chain(library.layout.misnamed()).collect();
    output::warn_all(unread.iter().take(SHOWN));
    if unread.len() > SHOWN {
        let message = format!("{} cannot be read", count(unread.len() - SHOWN, "more file"));
        output::warn(&Error::new(message).hint("`skillbook lint` lists them all"));
    }
    !unread.is_empty()
}

#[derive(clap::Args)]
pub struct ViewOptions {
    /// Use each skill's highest version, drafts included, instead of its stable one
    #[arg(long)]
    pub latest: bool,
    /// Swap in this version of a skill (repeatable)
    #[arg(long, value_name = "NAME@VERSION", add = complete::versions())]
    pub with: Vec<String>,
}

impl ViewOptions {
    pub fn view(&self, library: &Library) -> Result<View> {
        let mut view = if self.latest { library.latest() } else { library.stable() };
        for typed in &self.with {
            view.swap_in(library.select(typed)?);
        }
        Ok(view)
    }
}

/// Ends a command that gives a verdict, when its view lacked a skill.
pub fn require_whole(view: &View) -> Result<()> {
    if view.gaps.is_empty() {
        return Ok(());
    }
    let places = view.gaps.iter().take(5).map(|gap| match &gap.error.location {
        Some(location) => format!("{} ({location})", gap.name),
        None => gap.name.clone(),
    });
    let message = format!("no verdict, because {} cannot be read: {}", count(view.gaps.len(), "skill"), list(places));
    Err(Error::new(message).hint("run `skillbook lint` and repair what it names"))
}

/// The FILE that stands for stdin.
const STDIN: &str = "-";

/// Refuses a mistyped name before any file is worked on.
pub fn require_files(files: &[PathBuf]) -> Result<()> {
    for file in files.iter().filter(|file| *file != Path::new(STDIN)) {
        file.metadata().map_err(|cause| Error::io("read", file, &cause))?;
    }
    Ok(())
}

pub fn open_lines(file: &Path) -> Result<Lines> {
    if file == Path::new(STDIN) { Ok(Lines::new(Path::new("stdin"), std::io::stdin())) } else { Lines::open(file) }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(clap::Args)]
pub struct FormatOption {
    /// How to print the result
    #[arg(long, value_enum, default_value = "text", display_order = 800)]
    pub format: Format,
}

impl FormatOption {
    /// Prints the result as JSON, or as the text that `text` makes.
    pub fn print(&self, result: &impl Output, text: impl FnOnce() -> String) -> Result<()> {
        match self.format {
            Format::Text => output::print(&text()),
            Format::Json => output::print_json(result),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FindingFormat {
    Text,
    Json,
    Sarif,
    Github,
}

/// For the commands whose result is findings in files.
#[derive(clap::Args)]
pub struct FindingOptions {
    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,
    /// How to print the result: `sarif` is for code scanning, `github` for annotations in GitHub Actions
    #[arg(long, value_enum, default_value = "text", display_order = 800)]
    pub format: FindingFormat,
}

impl FindingOptions {
    /// Prints the result as JSON, as the findings that `findings` gives, or as the text that `text` makes.
    pub fn print(
        &self,
        result: &impl Output,
        findings: impl FnOnce() -> Vec<Finding>,
        text: impl FnOnce() -> String,
    ) -> Result<()> {
        match self.format {
            FindingFormat::Text => output::print(&text()),
            FindingFormat::Json => output::print_json(result),
            FindingFormat::Sarif => output::print_raw(&format!("{:#}\n", sarif::log(&findings(), explanation))),
            FindingFormat::Github => output::print_raw(&github::annotations(&findings())),
        }
    }
}

/// Explains a lint rule, a kind of conflict, or the other findings that `check` has.
fn explanation(rule: &str) -> &'static str {
    if rule == crate::release::since::SMALL_BUMP {
        return "A skill's version rose less than its changes require.\n\n`skillbook diff --git` lists the changes.";
    }
    let of_lint = crate::lint::rules().find(|known| known.name == rule).map(|known| known.explanation);
    of_lint.or_else(|| crate::conflicts::explanation(rule)).unwrap_or(
        "A scenario does not get what it expects.\n\n`skillbook replay` shows the run. Mend the skill, or the scenario \
         if the change is meant.",
    )
}

#[derive(clap::Args)]
pub struct NowOption {
    /// The time of the calls whose record has none
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub now: Option<Timestamp>,
}

fn time(text: &str) -> Result<Timestamp, &'static str> {
    parse_time(text).ok_or("write a time such as 2026-01-05T09:00:00Z")
}
