use std::fs;
use std::path::PathBuf;

use clap::ValueHint;

use super::options::{LibraryOption, NowOption};
use super::{Exit, output};
use crate::html::{self, Overview};
use crate::report::phrase::count;
use crate::report::text::{printable, tally};
use crate::report::{Error, Result, display_path};

/// Show the library in one HTML file: what needs attention, flows, releases and use
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook report --out report.html")]
pub struct Args {
    /// The file to write
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, default_value = "skillbook-report.html")]
    out: PathBuf,
    #[command(flatten)]
    time: NowOption,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let library = library.open_quietly()?;
        let overview = Overview::of(library, self.time.now)?;
        output::warn_all(&overview.warnings);
        fs::write(&self.out, html::render(&overview)).map_err(|cause| Error::io("write", &self.out, &cause))?;

        let file = display_path(&self.out);
        let skills = count(library.names().count(), "skill");
        let issues = tally(overview.issues.iter().map(|issue| issue.severity));
        let issues = issues.as_deref().unwrap_or("nothing needs attention");
        output::print(&format!("wrote {}: {skills}, {issues}\n", printable(&file)))?;
        Ok(Exit::Pass)
    }
}
