use super::options::{self, FindingOptions, LibraryOption, ViewOptions};
use super::{Exit, json, output};
use crate::conflicts::{self, Conflict};
use crate::report::{Result, text};
use crate::search::Router;

/// Find skills that compete for the same inputs or contradict each other
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook conflicts --latest")]
pub struct Args {
    #[command(flatten)]
    view: ViewOptions,
    #[command(flatten)]
    output: FindingOptions,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let library = library.open()?;
        let view = self.view.view(library)?;
        output::warn_all(conflicts::unknown_accepted(library));
        let found = &conflicts::find(library, &view, &Router::new(library, &view)?)?;
        let result = json::Conflicts { conflicts: found };
        self.output.print(&result, || found.iter().map(Conflict::finding).collect(), || text(found))?;
        options::require_whole(&view)?;
        Ok(Exit::fail_if(found.iter().any(|conflict| conflict.severity.fails(self.output.strict))))
    }
}

pub(super) fn text(conflicts: &[Conflict]) -> String {
    let findings: String = conflicts.iter().map(|conflict| text::finding(&conflict.finding()) + "\n").collect();
    match text::tally(conflicts.iter().map(|conflict| conflict.severity)) {
        Some(tally) => format!("{findings}Conflicts: {tally}.\n"),
        None => "No conflicts.\n".into(),
    }
}
