use super::options::{FormatOption, LibraryOption};
use super::{Exit, complete, json, output};
use crate::library::Definition;
use crate::release::gate::GateCheck;
use crate::release::{self, Move, Plan, Release};
use crate::report::text::{BAD, DOUBTFUL, FAINT, GOOD, paint, printable};
use crate::report::{Error, Result, phrase};

/// Release versions, if they pass the gate
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillbook promote refund_processing@1.2.0 --dry-run
  skillbook promote --all
  skillbook promote new_name --retire old_name")]
pub struct Args {
    /// What to release together. A bare name means its one waiting version
    #[arg(required_unless_present = "all", value_name = "NAME[@VERSION]", add = complete::versions())]
    skills: Vec<String>,
    /// Release the latest draft of every skill that has one
    #[arg(long, conflicts_with = "skills")]
    all: bool,
    /// Give the versions to this share of sessions only
    #[arg(long, value_name = "PERCENT", value_parser = percent, conflicts_with = "retire")]
    canary: Option<u8>,
    /// Retire this skill in the same release (repeatable)
    #[arg(long, value_name = "OLD", add = complete::names())]
    retire: Vec<String>,
    #[command(flatten)]
    gate: GateOptions,
}

#[derive(clap::Args)]
pub struct GateOptions {
    /// Run the checks and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Release in spite of failed checks, which the history then names
    #[arg(long, requires = "reason")]
    force: bool,
    /// Why, for the history
    #[arg(long, value_name = "TEXT", value_parser = reason)]
    reason: Option<String>,
    #[command(flatten)]
    pub(super) format: FormatOption,
}

pub(super) enum Promote<'a> {
    Named(&'a [String]),
    AllDrafts,
}

fn percent(typed: &str) -> Result<u8, &'static str> {
    match typed.trim_end_matches('%').parse() {
        Ok(percent @ 1..=100) => Ok(percent),
        _ => Err("give a whole number from 1 to 100"),
    }
}

pub(super) fn reason(typed: &str) -> Result<String, &'static str> {
    if typed.trim().is_empty() { Err("the reason is empty") } else { Ok(typed.into()) }
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let promote = if self.all { Promote::AllDrafts } else { Promote::Named(&self.skills) };
        self.gate.release(library, promote, &self.retire, self.canary)
    }
}

impl GateOptions {
    pub(super) fn release(
        &self,
        library: &LibraryOption,
        promote: Promote,
        retire: &[String],
        canary: Option<u8>,
    ) -> Result<Exit> {
        let (library, lock) = library.open_to_change(self.dry_run)?;
        let promote = match promote {
            Promote::Named(typed) => typed.to_vec(),
            Promote::AllDrafts => library.latest_drafts().map(Definition::label).collect(),
        };
        let plan = Plan::new(library, &promote, retire, canary)?;
        let release = release::make(library, &plan, release::stamp(self.reason.clone()), self.force, lock.as_ref())?;
        output::warn_all(&release.ruling.warnings);
        let promoted = release.changes.iter().filter_map(|moved| library.definition(&moved.skill, moved.to.as_ref()?));
        for definition in promoted {
            output::warn_all(definition.files_left_out());
        }
        self.format.print(&json::Release::of(&release), || {
            let checks: String = release.ruling.checks.iter().map(|check| check_text(check, self.force)).collect();
            format!("{checks}\n{}", self.conclusion(&release))
        })?;
        let overridden = phrase::list(release.ruling.failed());
        if release.promoted && !overridden.is_empty() {
            output::warn(&Error::new(format!("the history records that this release overrode {overridden}")));
        }
        Ok(Exit::fail_if(release.refused))
    }

    fn conclusion(&self, Release { changes, canary, refused, .. }: &Release) -> String {
        if *refused {
            return format!("{} nothing was written\n", paint(BAD, "refused:"));
        }
        if changes.is_empty() {
            return "nothing to do: it is already so\n".into();
        }
        let line = |moved: &Move| {
            let verb = match moved.to {
                Some(_) if self.dry_run => "would promote",
                Some(_) => "promoted",
                None if self.dry_run => "would retire",
                None => "retired",
            };
            let share = canary.map(|percent| format!(" for {percent}% of sessions")).unwrap_or_default();
            format!("{} {}{share}\n", paint(GOOD, verb), describe(moved))
        };
        changes.iter().map(line).collect()
    }
}

/// "refund 1.1.0 → 1.2.0".
pub(super) fn describe(Move { skill, from, to }: &Move) -> String {
    let shown = |version: &Option<_>| version.as_ref().map_or("none".into(), semver::Version::to_string);
    format!("{} {} → {}", printable(skill), shown(from), shown(to))
}

pub(super) fn check_text(check: &GateCheck, force: bool) -> String {
    const SHOWN: usize = 20;
    let mark = if check.passed {
        paint(GOOD, "pass  ")
    } else if force {
        paint(DOUBTFUL, "forced")
    } else {
        paint(BAD, "FAIL  ")
    };
    let mut lines: Vec<_> = check.details.iter().map(|line| printable(line).into_owned()).collect();
    if lines.len() > SHOWN + 1 {
        let hidden = lines.len() - SHOWN;
        let last = lines.len() - 1;
        lines.splice(SHOWN - 1..last, [paint(FAINT, format!("and {hidden} more; --format json lists them"))]);
    }
    format!("{mark}  {:<9}  {}\n", check.name, lines.join(&format!("\n{:19}", "")))
}
