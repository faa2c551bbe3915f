use std::collections::BTreeSet;

use super::options::{FormatOption, LibraryOption};
use super::{Exit, json, output};
use crate::library::Library;
use crate::report::{Result, phrase};

/// List the skills, with what is released and what is waiting
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook list --format json")]
pub struct Args {
    #[command(flatten)]
    format: FormatOption,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let library = library.open()?;
        let listed = library.state.iter().flat_map(|state| state.skills.keys().map(String::as_str));
        let names: BTreeSet<_> = library.names().chain(listed).collect();
        let listing = json::List { skills: names.into_iter().map(|name| json::Versions::of(library, name)).collect() };
        self.format.print(&listing, || {
            if listing.skills.is_empty() {
                "No skills yet. Write one with `skillbook new NAME`.\n".into()
            } else if library.layout.is_plain() {
                plain_table(library)
            } else {
                release_table(&listing.skills)
            }
        })?;
        Ok(Exit::Pass)
    }
}

fn release_table(rows: &[json::Versions]) -> String {
    let cells = rows.iter().map(|row| {
        let no_stable = if row.retired { "retired" } else { "-" };
        [
            row.name.into(),
            row.stable.as_deref().unwrap_or(no_stable).into(),
            row.canary.as_ref().map(|canary| format!("{} at {}%", canary.version, canary.percent)).unwrap_or_default(),
            phrase::list(&row.drafts),
            phrase::list(&row.withdrawn),
        ]
    });
    output::table(["skill", "stable", "canary", "drafts", "withdrawn"], cells)
}

fn plain_table(library: &Library) -> String {
    let cells = library.definitions().map(|definition| {
        [definition.name.clone(), definition.version.to_string(), crate::report::display_path(&definition.folder)]
    });
    output::table(["skill", "version", "folder"], cells)
}
