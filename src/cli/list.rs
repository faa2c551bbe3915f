use std::collections::BTreeSet;

use semver::Version;
use serde::Serialize;

use super::options::{FormatOption, LibraryOption};
use super::{Verdict, output};
use crate::library::{Library, Standing};
use crate::report::{Result, phrase};

/// List the skills, with what is released and what is waiting
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook list --format json")]
pub struct Args {
    #[command(flatten)]
    format: FormatOption,
}

#[derive(Serialize)]
struct Listing<'a> {
    skills: Vec<Row<'a>>,
}

#[derive(Serialize)]
pub(super) struct Row<'a> {
    name: &'a str,
    stable: Option<&'a Version>,
    canary: Option<Canary<'a>>,
    versions: BTreeSet<&'a Version>,
    drafts: Vec<&'a Version>,
    withdrawn: Vec<&'a Version>,
    retired: bool,
}

#[derive(Serialize)]
struct Canary<'a> {
    version: &'a Version,
    percent: u8,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Verdict> {
        let library = library.open()?;
        let listed = library.state.iter().flat_map(|state| state.skills.keys().map(String::as_str));
        let names: BTreeSet<_> = library.names().chain(listed).collect();
        let listing = Listing { skills: names.into_iter().map(|name| Row::of(library, name)).collect() };
        self.format.print(&listing, || match listing.skills.is_empty() {
            true => "No skills yet. Write one with `skillbook new NAME`.\n".into(),
            false if library.layout.is_plain() => plain_table(library),
            false => release_table(&listing.skills),
        })?;
        Ok(Verdict::Pass)
    }
}

impl<'a> Row<'a> {
    pub(super) fn of(library: &'a Library, name: &'a str) -> Self {
        let definitions = library.versions_of(name).iter();
        let standing =
            |wanted| definitions.clone().filter(move |it| library.standing(it) == wanted).map(|it| &it.version);
        let releases = library.releases(name);
        let canary = releases.and_then(|releases| releases.canary.as_ref());
        Self {
            name,
            stable: releases.map_or_else(|| standing(Standing::Stable).next_back(), |it| it.stable.as_ref()),
            canary: canary.map(|canary| Canary { version: &canary.version, percent: canary.percent }),
            versions: definitions.clone().map(|definition| &definition.version).collect(),
            drafts: standing(Standing::Draft).collect(),
            withdrawn: releases.iter().flat_map(|releases| &releases.withdrawn).collect(),
            retired: releases.is_some_and(|releases| releases.retired),
        }
    }
}

fn release_table(rows: &[Row]) -> String {
    let cells = rows.iter().map(|row| {
        let no_stable = if row.retired { "retired" } else { "-" };
        [
            row.name.into(),
            row.stable.map_or_else(|| no_stable.into(), Version::to_string),
            row.canary.as_ref().map(|canary| format!("{} at {}%", canary.version, canary.percent)).unwrap_or_default(),
            phrase::list(&row.drafts),
            phrase::list(&row.withdrawn),
        ]
    });
    output::table(["skill", "stable", "canary", "drafts", "withdrawn"], cells)
}

fn plain_table(library: &Library) -> String {
    let cells = library
        .definitions()
        .map(|it| [it.name.clone(), it.version.to_string(), crate::report::display_path(&it.folder)]);
    output::table(["skill", "version", "folder"], cells)
}
