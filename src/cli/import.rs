use std::path::PathBuf;

use clap::ValueHint;

use super::options::{FormatOption, LibraryOption, take_over};
use super::{Exit, json, output};
use crate::exchange::import::{Imported, import};
use crate::exchange::offer::SourceSelection;
use crate::exchange::source::ImportSource;
use crate::library::Transaction;
use crate::report::text::{GOOD, paint, printable};
use crate::report::{Error, Result};

/// Add SKILL.md skills to the library as drafts, with all their files
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillbook import .claude/skills
  skillbook import https://example.com/team/skills.git --ref v2.1 --skill release-notes")]
pub struct Args {
    /// A folder, searched to any depth; one SKILL.md; or a git repository's address
    #[arg(value_name = "PATH_OR_URL", value_hint = ValueHint::AnyPath)]
    source: String,
    /// The branch, tag or commit to take, and for `update` to follow [default: the repository's main branch]
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    /// Look only in this folder of the source
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
    /// Take only this skill (repeatable)
    #[arg(long = "skill", value_name = "NAME")]
    skills: Vec<String>,
    #[command(flatten)]
    format: FormatOption,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let layout = library.layout()?;
        layout.require_versioned()?;
        // Fetching may be slow, and a rollback must not wait for it.
        let source = ImportSource::open(&self.source, self.reference.as_deref())?;
        let (library, lock) = take_over(Transaction::begin(layout)?);
        let done =
            import(library, &source, &SourceSelection { path: self.path.as_deref(), skills: &self.skills }, &lock)?;
        output::warn_all(&done.warnings);
        for error in &done.errors {
            output::error(error);
        }
        let errors: Vec<_> = done.errors.iter().map(Error::to_string).collect();
        let result = json::Import { skills: &done.skills, errors: &errors, commit: done.commit.as_deref() };
        self.format.print(&result, || text(&result))?;
        Ok(Exit::fail_if(!errors.is_empty()))
    }
}

fn text(json::Import { skills, errors, commit }: &json::Import) -> String {
    let added: Vec<_> = skills.iter().filter(|imported| imported.added).collect();
    let mut text = String::new();
    for Imported { skill, version, .. } in &added {
        text += &format!("{} {}@{version}\n", paint(GOOD, "added"), printable(skill));
    }
    text += &format!("{} added, {} unchanged", added.len(), skills.len() - added.len());
    if !errors.is_empty() {
        text += &format!(", {} not imported", errors.len());
    }
    if let Some(commit) = commit {
        text += &format!(", at commit {commit:.12}");
    }
    text + if added.is_empty() { ".\n" } else { ". They are drafts until you `skillbook promote` them.\n" }
}
