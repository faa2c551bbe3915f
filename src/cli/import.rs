use std::path::PathBuf;

use clap::ValueHint;

use super::options::{FormatOption, LibraryOption, take_over};
use super::{Verdict, json, output};
use crate::exchange::import::import;
use crate::exchange::offer::Part;
use crate::exchange::source::ImportSource;
use crate::library::Transaction;
use crate::report::text::{self, GOOD, paint, printable};
use crate::report::{Error, Result, Severity};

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
    pub(super) fn run(self, library: &LibraryOption) -> Result<Verdict> {
        let layout = library.layout()?;
        layout.require_versioned()?;
        // Fetching may be slow, and a rollback must not wait for it.
        let source = ImportSource::open(&self.source, self.reference.as_deref())?;
        let (library, lock) = take_over(Transaction::begin(layout)?);
        let done = import(library, &source, &Part { path: self.path.as_deref(), skills: &self.skills }, &lock)?;
        done.warnings.iter().for_each(output::warn);
        done.errors.iter().for_each(|error| output::eprint(&text::error(Severity::Error, error)));
        let errors: Vec<_> = done.errors.iter().map(Error::to_string).collect();
        let result = json::Import { skills: &done.skills, errors: &errors, commit: done.commit.as_deref() };
        self.format.print(&result, || {
            let added: Vec<_> = done.skills.iter().filter(|imported| imported.added).collect();
            let line = |it: &&crate::exchange::import::Imported| {
                format!("{} {}@{}\n", paint(GOOD, "added"), printable(&it.skill), it.version)
            };
            let mut text: String = added.iter().map(line).collect();
            text += &format!("{} added, {} unchanged", added.len(), done.skills.len() - added.len());
            text.extend((!errors.is_empty()).then(|| format!(", {} not imported", errors.len())));
            text.extend(done.commit.iter().map(|commit| format!(", at commit {commit:.12}")));
            text + if added.is_empty() { ".\n" } else { ". They are drafts until you `skillbook promote` them.\n" }
        })?;
        Ok(Verdict::fail_if(!errors.is_empty()))
    }
}
